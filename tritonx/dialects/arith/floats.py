"""Floating-point arithmetic."""

from xdsl.ir import SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Commutative, Pure

from tritonx.dialects.arith.flags import (
    FASTMATH_CLAUSE,
    FLOATS,
    ROUNDING,
    STRICT_MATH,
    FastMathAttr,
)
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType


class FastMathOp(Op):
    fastmath = prop_def(FastMathAttr, STRICT_MATH)
    traits = traits_def(Pure(), Elementwise())


class FloatUnaryOp(FastMathOp):
    operand = operand_def(FLOATS)
    result = result_def()
    traits = traits_def(SameType("operand", "result"))
    assembly_format = f"$operand {FASTMATH_CLAUSE} attr-dict `:` type($result)"

    def __init__(self, operand: SSAValue, fastmath: FastMathAttr = STRICT_MATH) -> None:
        self.assemble(operand=operand, fastmath=fastmath)


class FloatBinaryOp(FastMathOp):
    lhs = operand_def(FLOATS)
    rhs = operand_def(FLOATS)
    result = result_def()
    traits = traits_def(SameType("lhs", "rhs", "result"))
    assembly_format = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($result)"

    def __init__(self, lhs: SSAValue, rhs: SSAValue, fastmath: FastMathAttr = STRICT_MATH) -> None:
        self.assemble(lhs=lhs, rhs=rhs, fastmath=fastmath)


class _Rounded(FloatBinaryOp):
    rounding = opt_prop_def(ROUNDING, prop_name="roundingmode")
    assembly_format = f"$lhs `,` $rhs ($rounding^)? {FASTMATH_CLAUSE} attr-dict `:` type($result)"


class NegFOp(FloatUnaryOp):
    name = "arith.negf"


class FlushDenormalsOp(FloatUnaryOp):
    name = "arith.flush_denormals"


class AddFOp(_Rounded):
    name = "arith.addf"
    traits = traits_def(Commutative())


class SubFOp(_Rounded):
    name = "arith.subf"


class MulFOp(_Rounded):
    name = "arith.mulf"
    traits = traits_def(Commutative())


class DivFOp(_Rounded):
    name = "arith.divf"


class RemFOp(FloatBinaryOp):
    name = "arith.remf"


class MaximumFOp(FloatBinaryOp):
    name = "arith.maximumf"
    traits = traits_def(Commutative())


class MinimumFOp(FloatBinaryOp):
    name = "arith.minimumf"
    traits = traits_def(Commutative())


class MaxNumFOp(FloatBinaryOp):
    name = "arith.maxnumf"
    traits = traits_def(Commutative())


class MinNumFOp(FloatBinaryOp):
    name = "arith.minnumf"
    traits = traits_def(Commutative())
