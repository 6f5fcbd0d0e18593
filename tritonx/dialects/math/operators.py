"""The ops of the `math` dialect."""

from xdsl.ir import SSAValue
from xdsl.irdl import opt_prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.arith.flags import FASTMATH_CLAUSE, FLOATS, INTEGERS, ROUNDING
from tritonx.dialects.arith.floats import FastMathOp, FloatBinaryOp, FloatUnaryOp
from tritonx.dialects.arith.integers import IntegerBinaryOp
from tritonx.dialects.checks import require_same_shape
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.types import bool_like


class _IntegerUnary(Op):
    operand = operand_def(INTEGERS)
    result = result_def()
    traits = traits_def(SameType("operand", "result"), Pure(), Elementwise())
    assembly_format = "$operand attr-dict `:` type($result)"

    def __init__(self, operand: SSAValue) -> None:
        self.assemble(operand=operand)


class _OfOneFloat(FastMathOp):
    operand = operand_def(FLOATS)
    assembly_format = f"$operand {FASTMATH_CLAUSE} attr-dict `:` type($operand)"

    def __init__(self, operand: SSAValue) -> None:
        self.assemble(operand=operand)


class _FloatTest(_OfOneFloat):
    result = result_def()
    traits = traits_def(DerivedType("result", "operand", bool_like))


class SincosOp(_OfOneFloat):
    name = "math.sincos"
    sin = result_def()
    cos = result_def()
    traits = traits_def(SameType("operand", "sin", "cos"))

    def result_names(self) -> tuple[str, ...]:
        return "sin", "cos"


class FmaOp(FastMathOp):
    """`a * b + c`, rounded once."""

    name = "math.fma"
    a = operand_def(FLOATS)
    b = operand_def(FLOATS)
    c = operand_def(FLOATS)
    result = result_def()
    rounding = opt_prop_def(ROUNDING, prop_name="roundingmode")
    traits = traits_def(SameType("a", "b", "c", "result"))
    assembly_format = (
        f"$a `,` $b `,` $c ($rounding^)? {FASTMATH_CLAUSE} attr-dict `:` type($result)"
    )

    def __init__(self, a: SSAValue, b: SSAValue, c: SSAValue) -> None:
        self.assemble(a=a, b=b, c=c)


class ClampFOp(FastMathOp):
    name = "math.clampf"
    value = operand_def(FLOATS)
    min = operand_def(FLOATS)
    max = operand_def(FLOATS)
    result = result_def()
    traits = traits_def(SameType("value", "min", "max", "result"))
    assembly_format = (
        f"$value `to` ` ` `[` $min `,` $max `]` {FASTMATH_CLAUSE} attr-dict `:` type($result)"
    )

    def __init__(self, value: SSAValue, low: SSAValue, high: SSAValue) -> None:
        self.assemble(value=value, min=low, max=high)


class FPowIOp(FastMathOp):
    name = "math.fpowi"
    lhs = operand_def(FLOATS)
    rhs = operand_def(INTEGERS)
    result = result_def()
    traits = traits_def(SameType("lhs", "result"))
    assembly_format = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs) `,` type($rhs)"

    def __init__(self, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(lhs=lhs, rhs=rhs)

    def verify_(self) -> None:
        require_same_shape(self.lhs.type, self.rhs.type)


class AbsFOp(FloatUnaryOp):
    name = "math.absf"


class AcosOp(FloatUnaryOp):
    name = "math.acos"


class AcoshOp(FloatUnaryOp):
    name = "math.acosh"


class AsinOp(FloatUnaryOp):
    name = "math.asin"


class AsinhOp(FloatUnaryOp):
    name = "math.asinh"


class AtanOp(FloatUnaryOp):
    name = "math.atan"


class AtanhOp(FloatUnaryOp):
    name = "math.atanh"


class CbrtOp(FloatUnaryOp):
    name = "math.cbrt"


class CeilOp(FloatUnaryOp):
    name = "math.ceil"


class CosOp(FloatUnaryOp):
    name = "math.cos"


class CoshOp(FloatUnaryOp):
    name = "math.cosh"


class ErfOp(FloatUnaryOp):
    name = "math.erf"


class ErfcOp(FloatUnaryOp):
    name = "math.erfc"


class ExpOp(FloatUnaryOp):
    name = "math.exp"


class Exp2Op(FloatUnaryOp):
    name = "math.exp2"


class ExpM1Op(FloatUnaryOp):
    name = "math.expm1"


class FloorOp(FloatUnaryOp):
    name = "math.floor"


class LogOp(FloatUnaryOp):
    name = "math.log"


class Log10Op(FloatUnaryOp):
    name = "math.log10"


class Log1pOp(FloatUnaryOp):
    name = "math.log1p"


class Log2Op(FloatUnaryOp):
    name = "math.log2"


class RoundOp(FloatUnaryOp):
    name = "math.round"


class RoundEvenOp(FloatUnaryOp):
    name = "math.roundeven"


class RsqrtOp(FloatUnaryOp):
    name = "math.rsqrt"


class SinOp(FloatUnaryOp):
    name = "math.sin"


class SinhOp(FloatUnaryOp):
    name = "math.sinh"


class SqrtOp(FloatUnaryOp):
    name = "math.sqrt"


class TanOp(FloatUnaryOp):
    name = "math.tan"


class TanhOp(FloatUnaryOp):
    name = "math.tanh"


class TruncOp(FloatUnaryOp):
    name = "math.trunc"


class Atan2Op(FloatBinaryOp):
    name = "math.atan2"


class CopySignOp(FloatBinaryOp):
    name = "math.copysign"


class PowFOp(FloatBinaryOp):
    name = "math.powf"


class IsFiniteOp(_FloatTest):
    name = "math.isfinite"


class IsInfOp(_FloatTest):
    name = "math.isinf"


class IsNaNOp(_FloatTest):
    name = "math.isnan"


class IsNormalOp(_FloatTest):
    name = "math.isnormal"


class AbsIOp(_IntegerUnary):
    name = "math.absi"


class CountLeadingZerosOp(_IntegerUnary):
    name = "math.ctlz"


class CountTrailingZerosOp(_IntegerUnary):
    name = "math.cttz"


class CtPopOp(_IntegerUnary):
    name = "math.ctpop"


class IPowIOp(IntegerBinaryOp):
    name = "math.ipowi"
    traits = traits_def(Pure())
