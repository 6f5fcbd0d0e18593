"""`proton_gpu`: the counters and buffers that Proton's marks are lowered to."""

from typing import Self

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, TypeAttribute
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.families import define_ops
from tritonx.dialects.proton import START_OR_END, MarkOp
from tritonx.dialects.tt.types import INTEGER, POINTER
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import I32, Keywords
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter

__all__ = ["DIALECT"]

_METRIC = Keywords(["cycle"])
_GRANULARITIES = (
    *("thread", "cta"),
    *(f"{unit}{count}" for unit in ("warp", "warp_group") for count in ("", "_2", "_4", "_8")),
)


class GlobalMemorySpace(Record):
    name = "proton_gpu.global_memory"


class SegmentType(Record, TypeAttribute):
    """`!proton_gpu.segment<1024, #smem, warp, [0, 1]>`: a buffer for measurements."""

    name = "proton_gpu.segment"
    size: int
    memory_space: Attribute
    granularity: str
    selected: tuple[int, ...] = ()

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        size = reader.integer()
        reader.expect(",")
        space = reader.attribute()
        reader.expect(",")
        granularity = reader.choice(_GRANULARITIES)
        selected = reader.integers() if reader.accept(",") else ()
        reader.expect(">")
        return cls(size, space, granularity, selected)

    def spell(self, writer: AttributeWriter) -> str:
        selected = f", {list(self.selected)}" if self.selected else ""
        return f"<{self.size}, {writer.attribute(self.memory_space)}, {self.granularity}{selected}>"


class SegmentAllocOp(Op):
    name = "proton_gpu.segment_alloc"
    buffer = operand_def()
    segment = result_def(SegmentType)
    traits = traits_def(Pure())
    assembly_format = "$buffer attr-dict `:` type($buffer) `->` type($segment)"


class ReadCounterOp(Op):
    name = "proton_gpu.read_counter"
    counter = result_def(INTEGER)
    metric = prop_def(_METRIC, _METRIC["cycle"])
    assembly_format = "attr-dict `:` type($counter)"


class CircularStoreOp(MarkOp):
    name = "proton_gpu.circular_store"
    segment = operand_def(SegmentType)
    counter = operand_def(INTEGER)
    dynamic_scope_id = opt_operand_def(i32)
    scope_id = opt_prop_def(I32, prop_name="scopeId")
    assembly_format = (
        f"{START_OR_END} $segment `,` $counter (`,` $dynamic_scope_id^)? attr-dict"
        " `:` qualified(type($segment)) `,` type($counter)"
    )


class _OnScratch(Op):
    scratch = operand_def(POINTER)
    assembly_format = "operands attr-dict `:` type(operands)"


class _OnSegment(Op):
    segment = operand_def(SegmentType)
    scratch = operand_def(POINTER)
    assembly_format = _OnScratch.assembly_format


_FAMILIES = {_OnScratch: "initialize init_ctx", _OnSegment: "finalize save_ctx restore_ctx"}

DIALECT = collect_dialect("proton_gpu", globals(), define_ops("proton_gpu.", _FAMILIES))
