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
from tritonx.ir.definitions.operations import Op, op_definition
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


@op_definition
class SincosOp(_OfOneFloat):
    name = "math.sincos"
    sin = result_def()
    cos = result_def()
    traits = traits_def(SameType("operand", "sin", "cos"))

    def result_names(self) -> tuple[str, ...]:
        return "sin", "cos"


@op_definition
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


@op_definition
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


@op_definition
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


@op_definition
class AbsFOp(FloatUnaryOp):
    name = "math.absf"


@op_definition
class AcosOp(FloatUnaryOp):
    name = "math.acos"


@op_definition
class AcoshOp(FloatUnaryOp):
    name = "math.acosh"


@op_definition
class AsinOp(FloatUnaryOp):
    name = "math.asin"


@op_definition
class AsinhOp(FloatUnaryOp):
    name = "math.asinh"


@op_definition
class AtanOp(FloatUnaryOp):
    name = "math.atan"


@op_definition
class AtanhOp(FloatUnaryOp):
    name = "math.atanh"


@op_definition
class CbrtOp(FloatUnaryOp):
    name = "math.cbrt"


@op_definition
class CeilOp(FloatUnaryOp):
    name = "math.ceil"


@op_definition
class CosOp(FloatUnaryOp):
    name = "math.cos"


@op_definition
class CoshOp(FloatUnaryOp):
    name = "math.cosh"


@op_definition
class ErfOp(FloatUnaryOp):
    name = "math.erf"


@op_definition
class ErfcOp(FloatUnaryOp):
    name = "math.erfc"


@op_definition
class ExpOp(FloatUnaryOp):
    name = "math.exp"


@op_definition
class Exp2Op(FloatUnaryOp):
    name = "math.exp2"


@op_definition
class ExpM1Op(FloatUnaryOp):
    name = "math.expm1"


@op_definition
class FloorOp(FloatUnaryOp):
    name = "math.floor"


@op_definition
class LogOp(FloatUnaryOp):
    name = "math.log"


@op_definition
class Log10Op(FloatUnaryOp):
    name = "math.log10"


@op_definition
class Log1pOp(FloatUnaryOp):
    name = "math.log1p"


@op_definition
class Log2Op(FloatUnaryOp):
    name = "math.log2"


@op_definition
class RoundOp(FloatUnaryOp):
    name = "math.round"


@op_definition
class RoundEvenOp(FloatUnaryOp):
    name = "math.roundeven"


@op_definition
class RsqrtOp(FloatUnaryOp):
    name = "math.rsqrt"


@op_definition
class SinOp(FloatUnaryOp):
    name = "math.sin"


@op_definition
class SinhOp(FloatUnaryOp):
    name = "math.sinh"


@op_definition
class SqrtOp(FloatUnaryOp):
    name = "math.sqrt"


@op_definition
class TanOp(FloatUnaryOp):
    name = "math.tan"


@op_definition
class TanhOp(FloatUnaryOp):
    name = "math.tanh"


@op_definition
class TruncOp(FloatUnaryOp):
    name = "math.trunc"


@op_definition
class Atan2Op(FloatBinaryOp):
    name = "math.atan2"


@op_definition
class CopySignOp(FloatBinaryOp):
    name = "math.copysign"


@op_definition
class PowFOp(FloatBinaryOp):
    name = "math.powf"


@op_definition
class IsFiniteOp(_FloatTest):
    name = "math.isfinite"


@op_definition
class IsInfOp(_FloatTest):
    name = "math.isinf"


@op_definition
class IsNaNOp(_FloatTest):
    name = "math.isnan"


@op_definition
class IsNormalOp(_FloatTest):
    name = "math.isnormal"


@op_definition
class AbsIOp(_IntegerUnary):
    name = "math.absi"


@op_definition
class CountLeadingZerosOp(_IntegerUnary):
    name = "math.ctlz"


@op_definition
class CountTrailingZerosOp(_IntegerUnary):
    name = "math.cttz"


@op_definition
class CtPopOp(_IntegerUnary):
    name = "math.ctpop"


@op_definition
class IPowIOp(IntegerBinaryOp):
    name = "math.ipowi"
    traits = traits_def(Pure())
