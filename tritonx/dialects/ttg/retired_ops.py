"""Ops of `ttg`, `ttng` and `amdg` that Triton 3.9 no longer has."""

from typing import Self

from xdsl.dialects.builtin import i32
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.tt.attributes import SCALED_FORMAT
from tritonx.dialects.tt.older_syntax import OlderOp
from tritonx.dialects.tt.types import TENSOR
from tritonx.dialects.ttg.rules import require_same_element
from tritonx.dialects.ttg.types import MemDescType
from tritonx.dialects.ttg.views import VIEW_TYPES
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import BOOL, I32, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter


class MemDescSubviewOp(OlderOp):
    """Triton 3.4's `memdesc_index` and `memdesc_subslice` in one: the part at `offsets`."""

    name = "ttg.memdesc_subview"
    src = operand_def(MemDescType)
    offsets = var_operand_def(i32)
    result = result_def(MemDescType)
    traits = traits_def(Pure())
    assembly_format = f"$src `[` $offsets `]` {VIEW_TYPES}"

    def verify_(self) -> None:
        require_same_element(self.src, self.result)
        whole, part = self.src.type, self.result.type
        require(len(self.offsets) == whole.rank, f"{whole.rank} offsets")
        require(
            whole.rank - part.rank in (0, 1)
            and all(size <= most for size, most in zip(part.shape, whole.shape[-part.rank :])),
            "a result that is a part of the source, or of one of its stages",
        )


class LocalBarrierOp(OlderOp):
    name = "ttg.local_barrier"
    assembly_format = "attr-dict"


class ClusterArriveOp(OlderOp):
    name = "ttng.cluster_arrive"
    relaxed = opt_prop_def(BOOL)
    assembly_format = "attr-dict"


class ClusterWaitOp(OlderOp):
    name = "ttng.cluster_wait"
    assembly_format = "attr-dict"


class MemoryCounterWaitOp(OlderOp):
    name = "amdg.memory_counter_wait"
    load = opt_prop_def(I32)
    store = opt_prop_def(I32)
    ds = opt_prop_def(I32)
    assembly_format = (
        "oilist(`load` `(` $load `)` | `store` `(` $store `)` | `ds` `(` $ds `)`) attr-dict"
    )


class ScheduleHintAttr(Record):
    name = "amdg.SchedHintVariant"
    variant: str

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        variant = reader.word()
        reader.expect(">")
        return cls(variant)

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{self.variant}>"


class InstructionSchedHintOp(OlderOp):
    name = "amdg.instruction_sched_hint"
    variant = prop_def(ScheduleHintAttr)
    assembly_format = "attr-dict"


class UpcastMXFPOp(OlderOp):
    name = "amdg.upcast_mxfp"
    src = operand_def(TENSOR)
    scale = operand_def(TENSOR)
    result = result_def(TENSOR)
    fp_type = prop_def(SCALED_FORMAT)
    fast_math = prop_def(BOOL, prop_name="fastMath")
    traits = traits_def(Pure())
    assembly_format = (
        "$src `,` $scale `fp_type` `=` $fp_type attr-dict"
        " `:` type($src) `,` type($scale) `->` type($result)"
    )
