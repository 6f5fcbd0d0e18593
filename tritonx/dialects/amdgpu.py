"""`amdgpu`: what Triton 3.4 and 3.5 call `amdg`. Each op is a subclass of today's."""

from typing import Self

from xdsl.ir import Attribute

from tritonx.dialects.amdg import older_forms, registers, synchronization
from tritonx.dialects.context import collect_dialect
from tritonx.dialects.tt.older_syntax import renamed, respelled
from tritonx.dialects.ttg import retired_ops
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter

__all__ = ["DIALECT"]


class OpIdxAttr(Record):
    """`#amdgpu.OpIdx<1>`: which operand of a dot an op works for."""

    name = "amdgpu.OpIdx"
    index: int

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        index = reader.integer()
        reader.expect(">")
        return cls(index)

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{self.index}>"


class InstCounterAttr(Record):
    """`#amdgpu.InstCounter<4, vector<8xf16>>`: how many instructions move data of a type."""

    name = "amdgpu.InstCounter"
    count: int
    moved: Attribute

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        count = reader.integer()
        reader.expect(",")
        moved = reader.type()
        reader.expect(">")
        return cls(count, moved)

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{self.count}, {writer.attribute(self.moved)}>"


class ScheduleHintAttr(retired_ops.ScheduleHintAttr):
    name = "amdgpu.SchedHintVariant"


_SAME_BUT_FOR_PREFIX = (
    *older_forms.BUFFER_OPS,
    registers.ExtractSliceOp,
    registers.ConcatOp,
    registers.InThreadTransposeOp,
    synchronization.CondBarrierOp,
    retired_ops.InstructionSchedHintOp,
    retired_ops.UpcastMXFPOp,
)
_MISSPELLED = respelled(
    registers.LocalLoadPackedTransposedOp, name="amdgpu.local_load_packed_tranposed"
)

DIALECT = collect_dialect("amdgpu", globals(), renamed(_SAME_BUT_FOR_PREFIX, "amdgpu"))
