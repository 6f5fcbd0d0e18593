"""The scheduling ops of MLIR's `rocdl` dialect, which AMD's back end leaves in TTGIR."""

from typing import Any, Self

from xdsl.dialects.builtin import i16, i32
from xdsl.ir import Attribute, OpaqueSyntaxAttribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.ir.attributes import Record
from tritonx.ir.constraints import I32, IntOf, ShortForm
from tritonx.ir.operations import Op, collect_dialect, op_definition
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter

_INSTRUCTION_KINDS = (
    *("non_mem_non_sideeffect", "valu", "salu", "mfma_wmma"),
    *("all_vmem", "vmem_read", "vmem_write", "all_ds", "ds_read", "ds_write"),
    *("transcendental", "ldsdma"),
)


class SchedGroupMaskAttr(Record, OpaqueSyntaxAttribute):
    """`#rocdl<sched_group_mask valu|salu>`: the instructions that may cross a barrier."""

    name = "rocdl.sched_group_mask"
    kinds: tuple[str, ...]

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        words = ("none", "all", *_INSTRUCTION_KINDS)
        named = [reader.choice(words)]
        while reader.accept("|"):
            named.append(reader.choice(words))
        return cls(tuple(kind for kind in _INSTRUCTION_KINDS if kind in named or "all" in named))

    def spell(self, writer: AttributeWriter) -> str:
        return " all" if self.kinds == _INSTRUCTION_KINDS else f" {'|'.join(self.kinds) or 'none'}"


class _Mask(ShortForm[Attribute]):
    """Keywords, or the number that stands for them before Triton 3.9."""

    def __init__(self) -> None:
        super().__init__(
            "a mask of instruction kinds",
            lambda found: type(found) is SchedGroupMaskAttr or I32.accepts(found),
        )

    def follows(self, reader: AttributeReader) -> bool:
        return True

    def read(self, reader: AttributeReader) -> Attribute:
        return (I32 if I32.follows(reader) else SchedGroupMaskAttr).read(reader)

    def spell(self, attribute: Any, writer: AttributeWriter) -> str:
        if type(attribute) is SchedGroupMaskAttr:
            return attribute.spell(writer).lstrip()
        return I32.spell(attribute, writer)


@op_definition
class SchedBarrierOp(Op):
    name = "rocdl.sched.barrier"
    mask = prop_def(_Mask())
    assembly_format = "$mask attr-dict"


@op_definition
class SchedGroupBarrierOp(Op):
    name = "rocdl.sched.group.barrier"
    mask = prop_def(_Mask())
    size = prop_def(I32)
    group_id = prop_def(I32, prop_name="groupId")
    assembly_format = "$mask `,` $size `,` $groupId attr-dict"


@op_definition
class IglpOptOp(Op):
    name = "rocdl.iglp.opt"
    variant = prop_def(I32)
    assembly_format = "$variant attr-dict"


@op_definition
class SetPrioOp(Op):
    name = "rocdl.s.setprio"
    priority = prop_def(IntOf(i16))
    assembly_format = "$priority attr-dict"


@op_definition
class SBarrierOp(Op):
    name = "rocdl.s.barrier"
    assembly_format = "attr-dict"


@op_definition
class ThreadIdXOp(Op):
    name = "rocdl.workitem.id.x"
    res = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($res)"


DIALECT = collect_dialect("rocdl", globals())
