"""MLIR's `ub` dialect: values and places that a program must not depend on."""

from xdsl.ir import Attribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import IsTerminator, Pure

from tritonx.dialects.context import collect_dialect
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import Constant


class PoisonAttr(Record):
    """`#ub.poison`"""

    name = "ub.poison"


POISON = PoisonAttr()


class PoisonOp(Op):
    name = "ub.poison"
    value = prop_def(PoisonAttr, POISON)
    result = result_def()
    traits = traits_def(Constant(), Pure())
    assembly_format = "attr-dict (`<` qualified($value)^ `>`)? `:` type($result)"

    def __init__(self, result_type: Attribute) -> None:
        self.assemble(result=result_type)


class UnreachableOp(Op):
    name = "ub.unreachable"
    traits = traits_def(IsTerminator())
    assembly_format = "attr-dict"

    def __init__(self) -> None:
        self.assemble()


DIALECT = collect_dialect("ub", globals())
