"""The ops of the `cf` dialect."""

from typing import Self

from xdsl.dialects.builtin import StringAttr, i1
from xdsl.ir import SSAValue
from xdsl.irdl import prop_def, traits_def

from tritonx.dialects.branching import Edge, MultiWayOp, OneWayOp, TwoWayOp, read_edge, spell_edge
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.effects import Writes
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import is_integer


def _read_case(reader: Reader) -> Edge:
    reader.expect(":")
    return read_edge(reader)


class BranchOp(OneWayOp):
    name = "cf.br"


class CondBranchOp(TwoWayOp):
    name = "cf.cond_br"


class SwitchOp(MultiWayOp):
    name = "cf.switch"

    @classmethod
    def read(cls, reader: Reader) -> Self:
        flag = reader.operand()
        reader.expect(":")
        flag_type = reader.type()
        if not is_integer(flag_type):
            reader.fail("expected a flag of an integer type", reader.op_start)
        reader.expect(",")
        reader.expect("[")
        reader.expect_word("default")
        default, cases = _read_case(reader), []
        while reader.accept(","):
            cases.append((reader.integer(), _read_case(reader)))
        reader.expect("]")
        op = cls(reader.resolve(flag, flag_type), default, cases)
        op.attributes.update(reader.dictionary())
        return op

    def spell(self, writer: Writer) -> str:
        labelled = [("default", self.edges()[0]), *self.cases()]
        lines = ",".join(f"{writer.newline}  {k}: {spell_edge(e, writer)}" for k, e in labelled)
        end = writer.newline if len(labelled) > 1 else ""
        flag = f"{writer.value(self.flag)} : {writer.attribute(self.flag.type)}"
        return f" {flag}, [{lines}{end}]{writer.attr_dict(self, self.properties)}"


class AssertOp(Op):
    name = "cf.assert"
    arg = operand_def(i1)
    msg = prop_def(StringAttr)
    traits = traits_def(Writes())
    assembly_format = "$arg `,` $msg attr-dict"

    def __init__(self, arg: SSAValue, message: str) -> None:
        self.assemble(arg=arg, msg=StringAttr(message))
