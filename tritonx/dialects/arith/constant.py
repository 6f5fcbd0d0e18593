"""`arith.constant`"""

from typing import Any, Self

from xdsl.dialect_interfaces.constant_materialization import ConstantMaterializationInterface
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.layout_rules import AnyLayout
from tritonx.ir.constants import DenseAttr, Scalar
from tritonx.ir.definitions.constraints import Kind, require
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import Constant
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import element_of, is_integer

_LITERAL: Kind[Scalar | DenseAttr] = Kind(
    "a number or dense<...>", lambda found: type(found) in (IntegerAttr, FloatAttr, DenseAttr)
)


class ConstantOp(Op):
    name = "arith.constant"
    value = prop_def(_LITERAL)
    result = result_def()
    traits = traits_def(Constant(), Pure(), AnyLayout())

    def __init__(self, value: Scalar | DenseAttr) -> None:
        self.assemble(value=value, result=value.type)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries, start = reader.dictionary(), reader.pos
        value: Any = reader.attribute()
        if not _LITERAL.accepts(value):
            reader.fail(f"expected {_LITERAL.description}", start)
        entries["value"] = value
        return cls.make((), (value.type,), entries)

    def spell(self, writer: Writer) -> str:
        attributes = writer.attr_dict(self, ("value",)) if self.attributes else ""
        return f"{attributes} {writer.attribute(self.properties['value'])}"

    def result_name(self) -> str:
        value = self.properties.get("value")
        if type(value) is not IntegerAttr:
            return "cst"
        if type(value.type) is not IntegerType:
            return f"c{value.value.data}"
        if (width := value.type.bitwidth) == 1:
            return "true" if value.value.data else "false"
        return f"c{value.value.data}_i{width}"

    def verify_(self) -> None:
        require(self.value.type == self.result.type, "a value of the result's type")
        element = element_of(self.result.type)
        require(type(element) is not IntegerType or is_integer(element), "a signless integer type")


class MaterializeConstant(ConstantMaterializationInterface):
    """Lets xDSL's folder turn a folded attribute into an op."""

    def materialize_constant(self, value: Attribute, type: Attribute) -> Operation | None:
        return ConstantOp.make((), (type,), {"value": value}) if _LITERAL.accepts(value) else None


def integer_behind(value: SSAValue) -> IntegerAttr[Any] | None:
    """The attribute of a scalar integer constant; None for any other value."""
    op = value.owner
    if not isinstance(op, Operation) or op.name != ConstantOp.name:
        return None
    return found if type(found := op.properties["value"]) is IntegerAttr else None
