"""Branches between blocks. They work as those of `cf` do."""

from typing import Self

from xdsl.irdl import opt_prop_def, traits_def
from xdsl.traits import IsTerminator

from tritonx.dialects.branching import Edge, MultiWayOp, OneWayOp, TwoWayOp, read_edge, spell_edge
from tritonx.dialects.llvm.attributes import LoopAnnotationAttr
from tritonx.dialects.llvm.types import INTEGER
from tritonx.ir.constants import int_attr
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operations import Op
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer


class BrOp(OneWayOp):
    name = "llvm.br"
    loop_annotation = opt_prop_def(LoopAnnotationAttr)


class CondBrOp(TwoWayOp):
    name = "llvm.cond_br"
    loop_annotation = opt_prop_def(LoopAnnotationAttr)


class SwitchOp(MultiWayOp):
    """`llvm.switch %flag : i32, ^default [0: ^zero, 1: ^one(%x : f32)]`"""

    name = "llvm.switch"

    @classmethod
    def read(cls, reader: Reader) -> Self:
        def case() -> tuple[int, Edge]:
            key = reader.integer()
            reader.expect(":")
            return key, read_edge(reader)

        operand = reader.operand()
        reader.expect(":")
        flag = reader.resolve(operand, reader.type())
        require(INTEGER.accepts(flag.type), "an integer to switch on")
        reader.expect(",")
        op = cls(flag, read_edge(reader), reader.list_in("[", "]", case))
        op.attributes.update(reader.dictionary())
        return op

    def spell(self, writer: Writer) -> str:
        flag = self.flag
        cases = ",".join(
            f"{writer.newline}  {int_attr(key, flag.type).value.data}: {spell_edge(edge, writer)}"
            for key, edge in self.cases()
        )
        return (
            f" {writer.value(flag)} : {writer.attribute(flag.type)}, "
            f"{spell_edge(self.edges()[0], writer)} [{cases}{writer.newline}]"
            f"{writer.attr_dict(self, self.properties)}"
        )


class UnreachableOp(Op):
    name = "llvm.unreachable"
    traits = traits_def(IsTerminator())
    assembly_format = "attr-dict"
