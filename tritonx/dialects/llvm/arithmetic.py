"""Arithmetic, comparisons and `select`, on scalars and vectors."""

from typing import Any

from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i1, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Commutative, NoMemoryEffect, Pure

from tritonx.dialects.llvm.attributes import FAST_MATH, NO_FAST_MATH, NO_FLAGS, OVERFLOW, words
from tritonx.dialects.llvm.types import FLOAT_LIKE, INTEGER_LIKE, POINTER_LIKE, VALUE
from tritonx.ir.definitions.constraints import Keywords, Kind, require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import bool_like

_ONE_TYPE = SameType("lhs", "rhs", "res")


class _IntegerOp(Op):
    lhs = operand_def(INTEGER_LIKE)
    rhs = operand_def()
    res = result_def()
    traits = traits_def(_ONE_TYPE)
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($res)"

    def __init__(self, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(lhs=lhs, rhs=rhs)


class _PureIntegerOp(_IntegerOp):
    traits = traits_def(Pure())


class _OverflowingOp(_PureIntegerOp):
    overflow_flags = prop_def(OVERFLOW, NO_FLAGS, prop_name="overflowFlags")
    assembly_format = (
        "$lhs `,` $rhs (`overflow` `<` $overflow_flags^ `>`)? attr-dict `:` type($res)"
    )


class _ExactOp(_IntegerOp):
    is_exact = opt_prop_def(UnitAttr, prop_name="isExact")
    assembly_format = "(`exact` $is_exact^)? $lhs `,` $rhs attr-dict `:` type($res)"


class _Division(Op):
    """Dividing by zero is undefined, so these cannot be run speculatively."""

    traits = traits_def(_ONE_TYPE, NoMemoryEffect())


class _Commutative(Op):
    traits = traits_def(_ONE_TYPE, Pure(), Commutative())


class FastMathOp(Op):
    fastmath_flags = prop_def(FAST_MATH, NO_FAST_MATH, prop_name="fastmathFlags")


class _FloatOp(FastMathOp):
    lhs = operand_def(FLOAT_LIKE)
    rhs = operand_def()
    res = result_def()
    traits = traits_def(_ONE_TYPE, Pure())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($res)"

    def __init__(self, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(lhs=lhs, rhs=rhs)


class AddOp(_Commutative, _OverflowingOp):
    name = "llvm.add"


class SubOp(_OverflowingOp):
    name = "llvm.sub"


class MulOp(_Commutative, _OverflowingOp):
    name = "llvm.mul"


class ShlOp(_OverflowingOp):
    name = "llvm.shl"


class UDivOp(_Division, _ExactOp):
    name = "llvm.udiv"


class SDivOp(_Division, _ExactOp):
    name = "llvm.sdiv"


class URemOp(_Division, _IntegerOp):
    name = "llvm.urem"


class SRemOp(_Division, _IntegerOp):
    name = "llvm.srem"


class LShrOp(_PureIntegerOp, _ExactOp):
    name = "llvm.lshr"


class AShrOp(_PureIntegerOp, _ExactOp):
    name = "llvm.ashr"


class AndOp(_PureIntegerOp):
    name = "llvm.and"


class XOrOp(_PureIntegerOp):
    name = "llvm.xor"


class FAddOp(_FloatOp):
    name = "llvm.fadd"


class FSubOp(_FloatOp):
    name = "llvm.fsub"


class FMulOp(_FloatOp):
    name = "llvm.fmul"


class FDivOp(_FloatOp):
    name = "llvm.fdiv"


class FRemOp(_FloatOp):
    name = "llvm.frem"


class OrOp(_PureIntegerOp):
    name = "llvm.or"
    is_disjoint = opt_prop_def(UnitAttr, prop_name="isDisjoint")
    assembly_format = "(`disjoint` $is_disjoint^)? $lhs `,` $rhs attr-dict `:` type($res)"


class FNegOp(FastMathOp):
    name = "llvm.fneg"
    operand = operand_def(FLOAT_LIKE)
    res = result_def()
    traits = traits_def(SameType("operand", "res"), Pure())
    assembly_format = "$operand attr-dict `:` type($res)"

    def __init__(self, operand: SSAValue) -> None:
        self.assemble(operand=operand)


class FreezeOp(Op):
    name = "llvm.freeze"
    val = operand_def(VALUE)
    res = result_def()
    traits = traits_def(SameType("val", "res"), Pure())
    assembly_format = "$val attr-dict `:` type($res)"


class _Predicates(Keywords):
    def spell(self, attribute: IntegerAttr[Any], writer: AttributeWriter) -> str:
        return f'"{self.word(attribute)}"'


INTEGER_PREDICATES = _Predicates(words("eq ne slt sle sgt sge ult ule ugt uge"), i64)
FLOAT_PREDICATES = _Predicates(
    words("_false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true"), i64
)
_INTEGER_OR_POINTER = Kind[Attribute](
    "an integer or an !llvm.ptr, or a vector of such",
    lambda found: INTEGER_LIKE.accepts(found) or POINTER_LIKE.accepts(found),
)


class _Comparison(Op):
    res = result_def()
    traits = traits_def(SameType("lhs", "rhs"), DerivedType("res", "lhs", bool_like), Pure())
    assembly_format = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs)"


class ICmpOp(_Comparison):
    name = "llvm.icmp"
    lhs = operand_def(_INTEGER_OR_POINTER)
    rhs = operand_def()
    predicate = prop_def(INTEGER_PREDICATES)

    def __init__(self, predicate: str, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(predicate=INTEGER_PREDICATES[predicate], lhs=lhs, rhs=rhs)


class FCmpOp(_Comparison, FastMathOp):
    name = "llvm.fcmp"
    lhs = operand_def(FLOAT_LIKE)
    rhs = operand_def()
    predicate = prop_def(FLOAT_PREDICATES)

    def __init__(self, predicate: str, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(predicate=FLOAT_PREDICATES[predicate], lhs=lhs, rhs=rhs)


class SelectOp(FastMathOp):
    name = "llvm.select"
    condition = operand_def()
    true_value = operand_def(VALUE)
    false_value = operand_def()
    res = result_def()
    traits = traits_def(SameType("true_value", "false_value", "res"), Pure())
    assembly_format = (
        "$condition `,` $true_value `,` $false_value attr-dict `:` type($condition) `,` type($res)"
    )

    def __init__(self, condition: SSAValue, true_value: SSAValue, false_value: SSAValue) -> None:
        self.assemble(condition=condition, true_value=true_value, false_value=false_value)

    def verify_(self) -> None:
        require(
            self.condition.type in (i1, bool_like(self.res.type)),
            "a condition of type i1, or one i1 for each element",
        )
