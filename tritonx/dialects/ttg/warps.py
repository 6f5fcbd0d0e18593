"""Warp specialization: groups of warps that run different code side by side."""

from __future__ import annotations

from typing import Self, cast

from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.ir import Block, Region
from xdsl.irdl import (
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_region_def,
    var_result_def,
)
from xdsl.traits import (
    IsolatedFromAbove,
    IsTerminator,
    Pure,
    RecursivelySpeculatable,
    RecursiveMemoryEffect,
)

from tritonx.dialects.checks import require_types
from tritonx.dialects.tt.base import declared_num_warps, enclosing
from tritonx.dialects.ttg.base import GpuOp
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.definitions.constraints import I32_ARRAY, require
from tritonx.ir.definitions.operands import var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.linear.bits import is_power_of_two

WARPS_PER_GROUP = 4
_MAX_WARPS = 1 << 30


def require_warp_groups(op: GpuOp) -> None:
    warps = declared_num_warps(op)
    require(
        warps is None or warps % WARPS_PER_GROUP == 0,
        f"the number of warps to be a multiple of {WARPS_PER_GROUP}, found {warps}",
    )


class WarpSpecializeOp(GpuOp):
    """Runs the default region on the present warps, and each partition on warps of its own.

    Only the partitions are isolated from above, so they sit in an op inside the second region.
    """

    name = "ttg.warp_specialize"
    default_passthrough = var_result_def()
    default_region = region_def()
    partition_op_holder = region_def("single_block")
    partition_num_warps = prop_def(I32_ARRAY, prop_name="partitionNumWarps")
    warp_group_start_ids = opt_prop_def(I32_ARRAY, prop_name="warpGroupStartIds")
    requested_registers = opt_prop_def(I32_ARRAY, prop_name="requestedRegisters")
    actual_registers = opt_prop_def(I32_ARRAY, prop_name="actualRegisters")
    traits = traits_def(RecursiveMemoryEffect(), RecursivelySpeculatable())

    @property
    def partitions(self) -> WarpSpecializePartitionsOp:
        return cast(WarpSpecializePartitionsOp, self.partition_op_holder.block.first_op)

    def verify_(self) -> None:
        require(self.default_region.blocks, "a default region with at least one block")
        require(
            isinstance(self.partitions, WarpSpecializePartitionsOp),
            "only a ttg.warp_specialize.partitions in the second region",
        )
        warps, count = ints_of(self.partition_num_warps), len(self.partitions.regions)
        require(len(warps) == count, f"{count} numbers of warps, one for each partition")
        require(
            all(map(is_power_of_two, warps)),
            f"numbers of warps that are powers of two, found {list(warps)}",
        )
        starts = self.warp_group_start_ids
        require(
            starts is None or len(ints_of(starts)) == count,
            f"{count} warpGroupStartIds, one for each partition",
        )
        require(not is_specialized(self), "not to be inside another ttg.warp_specialize")
        require_warp_groups(self)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        captures = reader.list_in("(", ")", reader.operand)
        entries = reader.keyword_dictionary()
        reader.expect_word("default")
        default, partitions, warps = reader.region(), [], []
        start = reader.pos
        location = reader.location_at(start)
        while reader.accept_word(f"partition{len(warps)}"):
            arguments = reader.list_in("(", ")", reader.argument)
            warps.append(parse_num_warps(reader))
            partitions.append(reader.region(arguments, isolated=True))
        reader.expect(":")
        capture_types, result_types = reader.signature()
        holder = WarpSpecializePartitionsOp.make(
            reader.resolve_all(captures, capture_types), (), regions=partitions
        )
        holder.location, reader.offsets[holder] = location, start
        entries["partitionNumWarps"] = int_array(tuple(warps))
        return cls.make((), result_types, entries, (default, Region(Block([holder]))))

    def spell(self, writer: Writer) -> str:
        captures = self.partitions.explicit_captures
        attributes = writer.attr_dict(self, ("partitionNumWarps",), keyword=True)
        lines = [
            f"({writer.values(captures)}){attributes}",
            f"default {writer.region(self.default_region, entry_arguments=False)}",
        ]
        for index, warps in enumerate(ints_of(self.partition_num_warps)):
            region = self.partitions.regions[index]
            arguments = ", ".join(map(writer.argument, region.blocks[0].args))
            body = writer.region(region, entry_arguments=False)
            lines.append(f"partition{index}({arguments}) num_warps({warps}) {body}")
        signature = writer.signature([value.type for value in captures], self.result_types)
        return f"{writer.newline.join(lines)} : {signature}"


def parse_num_warps(reader: Reader) -> int:
    reader.expect_word("num_warps")
    reader.expect("(")
    start, warps = reader.pos, reader.integer()
    if abs(warps) > _MAX_WARPS:
        reader.fail("expected a number of warps that fits i32", start)
    reader.expect(")")
    return warps


def is_specialized(op: GpuOp) -> bool:
    """Whether the op is anywhere inside a `ttg.warp_specialize`."""
    return any(isinstance(outer, WarpSpecializeOp) for outer in enclosing(op.parent_op()))


class WarpSpecializePartitionsOp(Op):
    """The partitions of a `ttg.warp_specialize`. Each takes all the captures as its arguments."""

    name = "ttg.warp_specialize.partitions"
    explicit_captures = var_operand_def()
    partition_regions = var_region_def()
    traits = traits_def(
        IsolatedFromAbove(), IsTerminator(), RecursiveMemoryEffect(), RecursivelySpeculatable()
    )

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), WarpSpecializeOp), "to be in a ttg.warp_specialize")
        captured = tuple(self.operand_types)
        for index, region in enumerate(self.regions):
            require(region.blocks, f"partition {index} to have at least one block")
            require_types(region.blocks[0].arg_types, captured, f"partition {index}'s arguments")


class WarpYieldOp(GpuOp):
    """Ends the default region, and gives the results of the `ttg.warp_specialize`."""

    name = "ttg.warp_yield"
    values = var_operand_def()
    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "($values^)? attr-dict (`:` type($values)^)?"

    def verify_(self) -> None:
        parent = self.parent_op()
        require(
            isinstance(parent, WarpSpecializeOp), "to end the default region of a warp_specialize"
        )
        require_types(
            self.operand_types, cast(WarpSpecializeOp, parent).result_types, "the operands"
        )


class WarpReturnOp(GpuOp):
    name = "ttg.warp_return"
    traits = traits_def(IsTerminator(), Pure())
    assembly_format = "attr-dict"

    def verify_(self) -> None:
        require(isinstance(self.parent_op(), WarpSpecializePartitionsOp), "to end a partition")


class WarpIdOp(GpuOp):
    name = "ttg.warp_id"
    result = result_def(i32)
    omit_uniform_hint = opt_prop_def(UnitAttr, prop_name="omitUniformHint")
    traits = traits_def(Pure())
    assembly_format = "attr-dict"
