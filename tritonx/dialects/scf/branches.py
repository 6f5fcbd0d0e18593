"""The ops that run one of their regions once."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects.builtin import UnitAttr, i1, i64
from xdsl.ir import Attribute, Region, SSAValue, Use
from xdsl.irdl import opt_prop_def, prop_def, region_def, traits_def, var_region_def, var_result_def
from xdsl.traits import RecursivelySpeculatable, RecursiveMemoryEffect

from tritonx.dialects.arith.constant import integer_behind
from tritonx.dialects.checks import require_types
from tritonx.dialects.scf.terminators import (
    ConditionOp,
    YieldOp,
    read_yielding_region,
    require_ending,
    terminator_of,
)
from tritonx.ir.constants import UNIT, int_array, ints_of
from tritonx.ir.definitions.constraints import I64_ARRAY, require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.internals import blocks_in, operand_uses
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.ties import Tie, TiedOp
from tritonx.ir.types import INDEX


class _Choice(TiedOp, Op):
    outputs = var_result_def()
    traits = traits_def(RecursiveMemoryEffect(), RecursivelySpeculatable())

    def ties(self) -> list[Tie]:
        return [self._tie(slot) for slot in range(len(self.results))]

    def tie_into(self, target: Any) -> Tie | None:
        return self._tie(target.index)

    def tie_from(self, source: Use) -> Tie | None:
        return None if source.operation is self else self._tie(source.index)

    def _tie(self, slot: int) -> Tie:
        sources = tuple([operand_uses(terminator_of(region))[slot] for region in self.regions])
        return Tie(self, sources, (self.results[slot],))

    def _verify_branch(self, region: Region) -> None:
        require_ending(region, YieldOp, self.result_types)
        require(not region.block.args, "regions without arguments")


class IfOp(_Choice):
    """`else_region` may have no block if there are no results."""

    name = "scf.if"
    condition = operand_def(i1)
    then_region = region_def()
    else_region = region_def()

    def __init__(
        self,
        condition: SSAValue,
        result_types: Sequence[Attribute],
        then_region: Region,
        else_region: Region | None = None,
    ) -> None:
        self.assemble(
            condition=condition,
            outputs=result_types,
            then_region=then_region,
            else_region=Region() if else_region is None else else_region,
        )

    @property
    def then_yield(self) -> YieldOp:
        return terminator_of(self.regions[0])

    @property
    def else_yield(self) -> YieldOp | None:
        return terminator_of(self.regions[1]) if self.regions[1].first_block else None

    def regions_never_run(self) -> tuple[Region, ...]:
        if (truth := integer_behind(self.condition)) is None:
            return ()
        return (self.else_region if truth.value.data else self.then_region,)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        condition = reader.resolve(reader.operand(), i1)
        types = reader.result_types() if reader.accept("->") else []
        then_region = read_yielding_region(reader)
        else_region = read_yielding_region(reader) if reader.accept_word("else") else Region()
        return cls.make((condition,), types, reader.dictionary(), (then_region, else_region))

    def spell(self, writer: Writer) -> str:
        types = f" -> ({writer.types_of(self.results)})" if self.results else ""
        regions = " else ".join(
            writer.region(region, terminators=bool(types))
            for region in self.regions
            if region.first_block is not None
        )
        return f" {writer.value(self.condition)}{types} {regions}{writer.attr_dict(self)}"

    def verify_(self) -> None:
        self._verify_branch(self.then_region)
        if self.else_region.first_block is not None:
            self._verify_branch(self.else_region)
        else:
            require(not self.results, "an else region, since there are results")


class IndexSwitchOp(_Choice):
    name = "scf.index_switch"
    arg = operand_def(INDEX)
    cases = prop_def(I64_ARRAY)
    default_region = region_def()
    case_regions = var_region_def()

    @classmethod
    def read(cls, reader: Reader) -> Self:
        arg, entries = reader.resolve(reader.operand(), INDEX), reader.dictionary()
        types = reader.types() if reader.accept("->") else []
        keys, regions = [], []
        while reader.accept_word("case"):
            start = reader.pos
            keys.append(reader.integer())
            if not -(2**63) <= keys[-1] < 2**63:
                reader.fail("expected a case that fits i64", start)
            regions.append(read_yielding_region(reader))
        reader.expect_word("default")
        entries["cases"] = int_array(tuple(keys), i64)
        return cls.make((arg,), types, entries, (read_yielding_region(reader), *regions))

    def spell(self, writer: Writer) -> str:
        text = f" {writer.value(self.arg)}{writer.attr_dict(self, ('cases',))}"
        text += f" -> {writer.types_of(self.results)} " if self.results else " "
        for key, region in zip(ints_of(self.cases), self.case_regions):
            text += f"{writer.newline}case {key} {writer.region(region)}"
        default = writer.region(self.default_region, terminators=bool(self.results))
        return f"{text}{writer.newline}default {default}"

    def verify_(self) -> None:
        keys = ints_of(self.cases)
        require(len(keys) == len(self.case_regions), "one region for each case")
        require(len(set(keys)) == len(keys), "cases that differ from each other")
        for region in self.regions:
            self._verify_branch(region)


class ExecuteRegionOp(Op):
    name = "scf.execute_region"
    outputs = var_result_def()
    no_inline = opt_prop_def(UnitAttr)
    body = region_def()
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(self, result_types: Sequence[Attribute], body: Region) -> None:
        self.assemble(outputs=result_types, body=body)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        types = reader.result_types() if reader.accept("->") else []
        flags = {"no_inline": UNIT} if reader.accept_word("no_inline") else {}
        body = reader.region()
        return cls.make((), types, reader.dictionary() | flags, (body,))

    def spell(self, writer: Writer) -> str:
        text = f" -> {writer.result_types(self.result_types)}" if self.results else ""
        text += " no_inline" if self.no_inline is not None else ""
        return f"{text} {writer.region(self.body)}{writer.attr_dict(self, ('no_inline',))}"

    def verify_(self) -> None:
        blocks = blocks_in(self.body)
        require(blocks and not blocks[0].args, "an entry block without arguments")
        for last in (block.last_op for block in blocks):
            require(type(last) is not ConditionOp, "no scf.condition outside scf.while")
            if type(last) is YieldOp:
                require_types(last.operand_types, self.result_types, "the values of its scf.yield")
