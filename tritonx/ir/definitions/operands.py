"""xDSL's operand definitions, typed so that an operand has the type of its constraint."""

from typing import TYPE_CHECKING

from typing_extensions import TypeVar
from xdsl.ir import Attribute, SSAValue, SSAValues
from xdsl.irdl import IRDLAttrConstraint

__all__ = ["operand_def", "opt_operand_def", "var_operand_def"]

if TYPE_CHECKING:
    _T = TypeVar("_T", bound=Attribute, default=Attribute)

    _Constraint = IRDLAttrConstraint[_T] | None

    def operand_def(constraint: _Constraint[_T] = None) -> SSAValue[_T]: ...

    def opt_operand_def(constraint: _Constraint[_T] = None) -> SSAValue[_T] | None: ...

    def var_operand_def(constraint: _Constraint[_T] = None) -> SSAValues[SSAValue[_T]]: ...

else:
    from xdsl.irdl import operand_def, opt_operand_def, var_operand_def
