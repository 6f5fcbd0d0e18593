"""`nvws`: ops that exist only while NVIDIA's back end divides a loop among groups of warps.

An *aref* is a ring of buffers that a producer fills and consumers read, each between an `enter`
and an `exit`. The ops that synchronize declare no effects, so any is possible.
"""

from typing import ClassVar, Self

from xdsl.dialects.builtin import ArrayAttr, i1, i32
from xdsl.ir import Attribute, TypeAttribute
from xdsl.irdl import (
    AttrSizedOperandSegments,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_region_def,
    var_result_def,
)
from xdsl.traits import HasParent, IsTerminator, Pure, RecursiveMemoryEffect

from tritonx.dialects.checks import require_types
from tritonx.dialects.context import collect_dialect
from tritonx.dialects.families import define_ops
from tritonx.dialects.keywords import WordAttr
from tritonx.dialects.tt.types import INT_TENSOR, TensorDescType
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.dialects.ttg.warps import parse_num_warps
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import I32, I32_ARRAY, Keywords, Kind, require, tensor_of
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.signature import Parts
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, Reads, Writes
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer

__all__ = ["DIALECT"]


class ArefType(Record, TypeAttribute):
    """`!nvws.aref<[!ttg.memdesc<...>, ...]>`"""

    name = "nvws.aref"
    buffers: tuple[Attribute, ...]

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        buffers = reader.list_in("[", "]", reader.type)
        reader.expect(">")
        return cls(tuple(buffers))

    def spell(self, writer: AttributeWriter) -> str:
        return f"<[{', '.join(map(writer.attribute, self.buffers))}]>"


class TokenType(Record, TypeAttribute):
    name = "nvws.token"


class AsyncOpAttr(WordAttr):
    name = "nvws.async_op"
    WORDS: ClassVar = ("none", "tma_load", "tc5mma", "tmem_copy", "cp_async", "wgmma", "clc")


class _BufferTypes:
    """Takes no text: the buffers have the types that the aref lists."""

    @staticmethod
    def read(reader: Reader, parts: Parts) -> None:
        (aref,) = parts.types["result"]
        parts.types["buffers"] = aref.buffers if isinstance(aref, ArefType) else ()

    @staticmethod
    def spell(op: Op, writer: Writer) -> str:
        return ""


class ArefCreateOp(Op):
    name = "nvws.aref.create"
    buffers = var_operand_def(MemDescType)
    result = result_def(ArefType)
    traits = traits_def(Pure())
    custom_directives = (_BufferTypes,)  # pyright: ignore[reportAssignmentType]
    assembly_format = "$buffers attr-dict `:` type($result) `` custom<_BufferTypes>(type($buffers))"

    def verify_(self) -> None:
        require_types(self.operand_types, self.result.type.buffers, "the buffers")


class ArefPhiOp(Op):
    name = "nvws.aref.phi"
    local = operand_def()
    remote = operand_def()
    result = result_def()
    traits = traits_def(Pure(), SameType("local", "remote", "result"))
    assembly_format = "$local `,` $remote attr-dict `:` type($result)"


class _Enter(Op):
    aref = operand_def(ArefType)
    stage = opt_operand_def(i32)
    phase = opt_operand_def(i32)
    buffers = var_result_def(MemDescType)
    token = result_def(ASYNC_TOKEN)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "$aref (`[` $stage^ `,` $phase `]`)? attr-dict `:` type($aref) `->` type(results)"
    )

    def result_names(self) -> tuple[str, ...]:
        return *("buffers" for _ in self.buffers), "token"


class _Entered(Op):
    aref = operand_def(ArefType)
    token = operand_def(ASYNC_TOKEN)
    stage = opt_operand_def(i32)


class _Exit(_Entered):
    async_ops = prop_def(ArrayAttr)
    assembly_format = (
        "$aref (`[` $stage^ `]`)? `,` $token $async_ops attr-dict `:` type($aref) `,` type($token)"
    )


class ArefBufferOp(_Entered):
    name = "nvws.aref.buffer"
    buffers = var_result_def(MemDescType)
    assembly_format = (
        "$aref (`[` $stage^ `]`)? `,` $token attr-dict"
        " `:` type($aref) `,` type($token) `->` type(results)"
    )


class WarpGroupOp(Op):
    """Runs each region on warps of its own. Unlike in `ttg.warp_specialize`, none is isolated."""

    name = "nvws.warp_group"
    outputs = var_result_def()
    partitions = var_region_def()
    num_warps = prop_def(I32_ARRAY, prop_name="numWarps")
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        require(len(ints_of(self.num_warps)) == len(self.regions), "warps for each partition")

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries, warps, regions = reader.keyword_dictionary(), [], []
        while reader.accept_word(f"partition{len(warps)}"):
            warps.append(parse_num_warps(reader))
            regions.append(reader.region())
        # Older versions leave out the types, which are those that the first partition yields.
        last = regions[0].last_block.last_op if regions and regions[0].last_block else None
        yielded = last.operand_types if isinstance(last, WarpGroupYieldOp) else ()
        types = reader.result_types() if reader.accept("->") else yielded
        return cls.make((), types, entries | {"numWarps": int_array(tuple(warps))}, regions)

    def spell(self, writer: Writer) -> str:
        lines = [writer.attr_dict(self, ("numWarps",), keyword=True)]
        for index, (warps, region) in enumerate(zip(ints_of(self.num_warps), self.regions)):
            body = writer.region(region, entry_arguments=False)
            lines.append(f"partition{index} num_warps({warps}) {body}")
        arrow = f" -> {writer.result_types(self.result_types)}"
        return writer.newline.join(lines) + (arrow if self.results else "")


class WarpGroupYieldOp(Op):
    name = "nvws.warp_group.yield"
    values = var_operand_def()
    traits = traits_def(Pure(), IsTerminator(), HasParent(WarpGroupOp))
    assembly_format = "($values^)? attr-dict (`:` type($values)^)?"


class WarpGroupReturnOp(Op):
    name = "nvws.warp_group.return"
    traits = traits_def(Pure(), IsTerminator(), HasParent(WarpGroupOp))
    assembly_format = "attr-dict"


_TOKENS = tensor_of(Kind("an !nvws.token", lambda found: found is TokenType()))
_LOAD_TYPES = Keywords(("none", "asyncLoadOp", "tmaLoadOp", "localStoreOp", "TmemLoadOp"))


class CreateTokenOp(Op):
    name = "nvws.create_token"
    result = result_def(_TOKENS)
    num_buffers = prop_def(I32, prop_name="numBuffers")
    load_type = prop_def(_LOAD_TYPES, prop_name="loadType")
    assembly_format = "attr-dict `:` type($result)"


class _Signal(Op):
    token = operand_def(_TOKENS)
    idx = operand_def(i32)
    assembly_format = "operands attr-dict `:` type(operands)"


class _Wait(Op):
    token = operand_def(_TOKENS)
    idx = operand_def(i32)
    phase = operand_def(i1)
    assembly_format = _Signal.assembly_format


class CLCTryCancelOp(Op):
    name = "nvws.clc_try_cancel"
    result = operand_def(MemDescType)
    assembly_format = "$result attr-dict `:` qualified(type($result))"


class _Load(Op):
    tx_count = prop_def(I32, prop_name="txCount")
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes(SHARED_MEMORY))


class DescriptorLoadOp(_Load):
    name = "nvws.descriptor_load"
    desc = operand_def(TensorDescType)
    indices = var_operand_def(i32)
    result = operand_def(MemDescType)
    cache_policy = opt_prop_def(prop_name="cachePolicy")
    assembly_format = "$desc `[` $indices `]` $txCount $result attr-dict `:` type(operands)"


class DescriptorGatherOp(_Load):
    name = "nvws.descriptor_gather"
    desc = operand_def(TensorDescType)
    x_offsets = operand_def(INT_TENSOR)
    y_offset = operand_def(i32)
    result = operand_def(MemDescType)
    assembly_format = (
        "$desc `[` $x_offsets `,` $y_offset `]` $txCount $result attr-dict `:` type(operands)"
    )


_FAMILIES = {
    _Enter: "aref.get.enter aref.put.enter",
    _Exit: "aref.get.exit aref.put.exit",
    _Signal: "producer_commit consumer_release",
    _Wait: "producer_acquire consumer_wait",
}

DIALECT = collect_dialect("nvws", globals(), define_ops("nvws.", _FAMILIES))
