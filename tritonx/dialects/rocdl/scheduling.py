"""Barriers, waits and scheduling hints. They declare no effects, so any is possible."""

from typing import Self

from xdsl.dialects.builtin import i16
from xdsl.ir import OpaqueSyntaxAttribute
from xdsl.irdl import prop_def

from tritonx.dialects.families import BareOp, define_ops
from tritonx.dialects.keywords import WordsOrNumber
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import I32, IntOf
from tritonx.ir.definitions.operations import Op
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

    @classmethod
    def from_bits(cls, bits: int) -> Self:
        return cls(tuple(kind for i, kind in enumerate(_INSTRUCTION_KINDS) if bits >> i & 1))

    @property
    def bits(self) -> int:
        """LLVM's number for the mask, which Triton writes before 3.9."""
        return sum(1 << _INSTRUCTION_KINDS.index(kind) for kind in self.kinds)

    def spell(self, writer: AttributeWriter) -> str:
        return " all" if self.kinds == _INSTRUCTION_KINDS else f" {'|'.join(self.kinds) or 'none'}"


_MASK = WordsOrNumber("a mask of instruction kinds", SchedGroupMaskAttr)


class SchedBarrierOp(Op):
    name = "rocdl.sched.barrier"
    mask = prop_def(_MASK)
    assembly_format = "$mask attr-dict"


class SchedGroupBarrierOp(Op):
    name = "rocdl.sched.group.barrier"
    mask = prop_def(_MASK)
    size = prop_def(I32)
    group_id = prop_def(I32, prop_name="groupId")
    assembly_format = "$mask `,` $size `,` $groupId attr-dict"


class IglpOptOp(Op):
    name = "rocdl.iglp.opt"
    variant = prop_def(I32)
    assembly_format = "$variant attr-dict"


class SetPrioOp(Op):
    name = "rocdl.s.setprio"
    priority = prop_def(IntOf(i16))
    assembly_format = "$priority attr-dict"


class SBarrierOp(Op):
    name = "rocdl.s.barrier"
    assembly_format = "attr-dict"


class SWaitcntOp(Op):
    name = "rocdl.s.waitcnt"
    bitfield = prop_def(I32)
    assembly_format = "$bitfield attr-dict"


class SSleepOp(Op):
    name = "rocdl.s.sleep"
    count = prop_def(I32)
    assembly_format = "$count attr-dict"


class BarrierSignalOp(Op):
    name = "rocdl.s.barrier.signal"
    id = prop_def(I32)
    assembly_format = "`id` `=` $id attr-dict"


class BarrierWaitOp(Op):
    name = "rocdl.s.barrier.wait"
    id = prop_def(IntOf(i16))
    assembly_format = "`id` `=` $id attr-dict"


class _Wait(Op):
    count = prop_def(IntOf(i16))
    assembly_format = "$count attr-dict"


_COUNTERS = ("ds", "load", "store", "exp", "async", "tensor")
FAMILIES = define_ops(
    "rocdl.",
    {
        BareOp: "barrier asyncmark wave.barrier",
        _Wait: ["wait.asyncmark", *(f"s.wait.{counter}cnt" for counter in _COUNTERS)],
    },
)
