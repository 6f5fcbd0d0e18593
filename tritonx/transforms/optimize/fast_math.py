"""Approximate math on `f32`. Each pattern states its error, and all flush subnormals to zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import e, log2, pi

from xdsl.dialects.builtin import f32, i32
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.analysis.gpus import gpu_of
from tritonx.dialects import arith, math, tt
from tritonx.ir.internals import ops_under
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.types import element_of, shape_of
from tritonx.transforms.building import Builder
from tritonx.transforms.optimize.kernels import KernelPass, apply_once
from tritonx.transforms.optimize.maxima import MergeMaximum

_ERFC_EXPONENT = (1.627889, 0.91850937, 0.14866563, -0.029590039, 0.0029441569)
"""`erfc(x)` is near `2^-(c1 x + c2 x^2 + ...)` for x >= 0. A minimax fit of the absolute error."""
_SINE = (1, -0.166665939, 0.00833251984, -0.000198095175, 2.69921133e-06, -2.03018469e-08)
_COSINE = 1, -0.499999894, 0.0416664686, -1.38876546e-3, 2.47661209e-5, -2.70389641e-7, 1.7092022e-9
"""Minimax fits of `sin(x) / x` and `cos(x)` in the powers of `x^2`, for sizes up to 1.03 pi."""
_TURN_HIGH = 6.2831854820251465
"""The `f32` that is nearest to 2 pi."""
_ROUNDER = 1.5 * 2**23
"""Adding this to an `f32` leaves no bits for its fraction."""
_SIGN_BIT = -(2**31)


@dataclass(frozen=True)
class FastMathPass(KernelPass):
    """Approximates `exp`, `erf`, `tanh`, `sin`, `cos` and division. This changes results."""

    name = "triton-fast-math"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        calls = (op for op in ops_under(kernel) if isinstance(op, tt.ExternElementwiseOp))
        uses_libdevice = any(call.symbol.data.startswith("__nv_") for call in calls)
        divide = FastDivision(uses_libdevice or gpu_of(kernel).capability > 0)
        patterns = FastExp(), FastErf(), FastTanh(divide), FastSine(), MergeMaximum(), divide
        return apply_once(kernel.body, rewriter, *patterns)


def argument_of(op: Operation, function: str) -> SSAValue | None:
    """The operand of an op that applies this function to `f32`, from `math` or a library."""
    names = f"math.{function}", f"__nv_{function}f", f"__ocml_{function}_f32"
    name = op.symbol.data if isinstance(op, tt.ExternElementwiseOp) else op.name
    is_match = name in names and len(op.operands) == 1 and op.result_types[0] == op.operand_types[0]
    return op.operands[0] if is_match and element_of(op.result_types[0]) == f32 else None


def _exp(build: Builder, x: SSAValue, factor: float = 1) -> SSAValue:
    return build(math.Exp2Op(build(arith.MulFOp(x, build.constant(factor * log2(e), x.type)))))


def _polynomial(build: Builder, coefficients: Sequence[float], x: SSAValue) -> SSAValue:
    total, *lower = (build.constant(each, x.type) for each in reversed(coefficients))
    for coefficient in lower:
        total = build(math.FmaOp(total, x, coefficient))
    return total


def _with_sign_of(build: Builder, magnitude: SSAValue, x: SSAValue) -> SSAValue:
    bits, sign = (build(tt.BitcastOp(each, i32)) for each in (magnitude, x))
    sign = build(arith.AndIOp(sign, build.constant(_SIGN_BIT, sign.type)))
    return build(tt.BitcastOp(build(arith.OrIOp(bits, sign)), f32))


class FastExp(RewritePattern):
    """The relative error is below `(3 + |x|) * 2^-23`."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (x := argument_of(op, "exp")) is not None:
            replace(rewriter, op, _exp(Builder(rewriter, op), x))


class FastErf(RewritePattern):
    """The absolute error is below 1e-6."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (x := argument_of(op, "erf")) is None:
            return
        build = Builder(rewriter, op)
        size = build(math.AbsFOp(x))
        exponent = _polynomial(build, [-each for each in _ERFC_EXPONENT], size)
        tail = build(math.Exp2Op(build(arith.MulFOp(exponent, size))))
        magnitude = build(arith.SubFOp(build.constant(1, x.type), tail))
        replace(rewriter, op, _with_sign_of(build, magnitude, x))


@dataclass(frozen=True)
class FastDivision(RewritePattern):
    """The relative error is below `2^-21`, if the divisor's size is between 2^-126 and 2^126."""

    has_libdevice: bool

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.DivFOp, rewriter: PatternRewriter) -> None:
        if element_of(op.result.type) != f32 or op.rounding is not None:
            return
        build, spread = Builder(rewriter, op), op.rhs.owner
        if isinstance(spread, tt.SplatOp | tt.BroadcastOp):
            reciprocal = self.quotient(build, build.constant(1, spread.src.type), spread.src)
            factor = build(type(spread)(reciprocal, shape_of(op.result.type)))
            replace(rewriter, op, arith.MulFOp(op.lhs, factor))
        elif self.has_libdevice:
            replace(rewriter, op, self.quotient(build, op.lhs, op.rhs))

    def quotient(self, build: Builder, a: SSAValue, b: SSAValue) -> SSAValue:
        if self.has_libdevice:
            return build(tt.ExternElementwiseOp("__nv_fast_fdividef", (a, b), f32))
        return build(arith.DivFOp(a, b))


@dataclass(frozen=True)
class FastTanh(RewritePattern):
    """The absolute error is below 1e-6."""

    divide: FastDivision

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (x := argument_of(op, "tanh")) is None:
            return
        build = Builder(rewriter, op)
        one, two = build.constant(1, x.type), build.constant(2, x.type)
        rest = self.divide.quotient(build, two, build(arith.AddFOp(_exp(build, x, 2), one)))
        replace(rewriter, op, arith.SubFOp(one, rest))


class FastSine(RewritePattern):
    """`sin` and `cos`. The absolute error is below 2e-6 if the argument's size is below 1e6."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        is_sine = argument_of(op, "sin") is not None
        if (x := argument_of(op, "sin" if is_sine else "cos")) is None:
            return
        build = Builder(rewriter, op)
        rounder = build.constant(_ROUNDER, x.type)
        shifted = build(math.FmaOp(x, build.constant(0.5 / pi, x.type), rounder))
        turns = build(arith.SubFOp(shifted, rounder))
        for part in (_TURN_HIGH, 2 * pi - _TURN_HIGH):
            x = build(math.FmaOp(turns, build.constant(-part, x.type), x))
        series = _polynomial(build, _SINE if is_sine else _COSINE, build(arith.MulFOp(x, x)))
        replace(rewriter, op, arith.MulFOp(series, x) if is_sine else series)
