"""Integer arithmetic."""

from xdsl.dialects.builtin import IntegerAttr, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Commutative, ConditionallySpeculatable, ConstantLike, NoMemoryEffect, Pure

from tritonx.dialects.arith.flags import INTEGERS, MAY_OVERFLOW, OVERFLOW_CLAUSE, OverflowAttr
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.constants import DenseAttr
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.types import bool_like


class _MayTrap(NoMemoryEffect, ConditionallySpeculatable):
    """A division is safe to run early only if its divisor is a positive constant."""

    @classmethod
    def is_speculatable(cls, op: Operation) -> bool:
        divisor = ConstantLike.get_constant_value(op.operands[1])
        numbers = divisor.elements if isinstance(divisor, DenseAttr) else (divisor,)
        return all(isinstance(each, IntegerAttr) and each.value.data > 0 for each in numbers)


class _OnIntegers(Op):
    lhs = operand_def(INTEGERS)
    rhs = operand_def(INTEGERS)
    traits = traits_def(Elementwise())

    def __init__(self, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(lhs=lhs, rhs=rhs)


class IntegerBinaryOp(_OnIntegers):
    result = result_def()
    traits = traits_def(SameType("lhs", "rhs", "result"))
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


class _Wrapping(IntegerBinaryOp):
    overflow = prop_def(OverflowAttr, MAY_OVERFLOW, prop_name="overflowFlags")
    traits = traits_def(Pure())
    assembly_format = f"$lhs `,` $rhs {OVERFLOW_CLAUSE} attr-dict `:` type($result)"

    def __init__(self, lhs: SSAValue, rhs: SSAValue, overflow: OverflowAttr = MAY_OVERFLOW) -> None:
        self.assemble(lhs=lhs, rhs=rhs, overflow=overflow)


class _Truncating(IntegerBinaryOp):
    is_exact = opt_prop_def(UnitAttr, prop_name="isExact")
    assembly_format = "$lhs `,` $rhs (`exact` $is_exact^)? attr-dict `:` type($result)"


class _WideProduct(_OnIntegers):
    low = result_def()
    high = result_def()
    traits = traits_def(SameType("lhs", "rhs", "low", "high"), Pure(), Commutative())
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs)"

    def result_names(self) -> tuple[str, ...]:
        return "low", "high"


class _WithCarry(_OnIntegers):
    result = result_def()
    carry = result_def()
    traits = traits_def(
        SameType("lhs", "rhs", "result"), DerivedType("carry", "result", bool_like), Pure()
    )
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result) `,` type($carry)"


class AddIOp(_Wrapping):
    name = "arith.addi"
    traits = traits_def(Commutative())


class SubIOp(_Wrapping):
    name = "arith.subi"


class MulIOp(_Wrapping):
    name = "arith.muli"
    traits = traits_def(Commutative())


class ShLIOp(_Wrapping):
    name = "arith.shli"


class ShRSIOp(_Truncating):
    name = "arith.shrsi"
    traits = traits_def(Pure())


class ShRUIOp(_Truncating):
    name = "arith.shrui"
    traits = traits_def(Pure())


class DivSIOp(_Truncating):
    name = "arith.divsi"
    traits = traits_def(_MayTrap())


class DivUIOp(_Truncating):
    name = "arith.divui"
    traits = traits_def(_MayTrap())


class CeilDivSIOp(IntegerBinaryOp):
    name = "arith.ceildivsi"
    traits = traits_def(_MayTrap())


class CeilDivUIOp(IntegerBinaryOp):
    name = "arith.ceildivui"
    traits = traits_def(_MayTrap())


class FloorDivSIOp(IntegerBinaryOp):
    name = "arith.floordivsi"
    traits = traits_def(_MayTrap())


class RemSIOp(IntegerBinaryOp):
    name = "arith.remsi"
    traits = traits_def(_MayTrap())


class RemUIOp(IntegerBinaryOp):
    name = "arith.remui"
    traits = traits_def(_MayTrap())


class AndIOp(IntegerBinaryOp):
    name = "arith.andi"
    traits = traits_def(Pure(), Commutative())


class OrIOp(IntegerBinaryOp):
    name = "arith.ori"
    traits = traits_def(Pure(), Commutative())


class XOrIOp(IntegerBinaryOp):
    name = "arith.xori"
    traits = traits_def(Pure(), Commutative())


class MaxSIOp(IntegerBinaryOp):
    name = "arith.maxsi"
    traits = traits_def(Pure(), Commutative())


class MaxUIOp(IntegerBinaryOp):
    name = "arith.maxui"
    traits = traits_def(Pure(), Commutative())


class MinSIOp(IntegerBinaryOp):
    name = "arith.minsi"
    traits = traits_def(Pure(), Commutative())


class MinUIOp(IntegerBinaryOp):
    name = "arith.minui"
    traits = traits_def(Pure(), Commutative())


class MulSIExtendedOp(_WideProduct):
    name = "arith.mulsi_extended"


class MulUIExtendedOp(_WideProduct):
    name = "arith.mului_extended"


class AddUIExtendedOp(_WithCarry):
    name = "arith.addui_extended"
    traits = traits_def(Commutative())

    def result_names(self) -> tuple[str, ...]:
        return "sum", "overflow"


class SubUIExtendedOp(_WithCarry):
    name = "arith.subui_extended"

    def result_names(self) -> tuple[str, ...]:
        return "diff", "borrow"
