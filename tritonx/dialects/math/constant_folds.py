"""Folds of the `math` dialect on constants."""

import math
from collections.abc import Callable
from typing import Any

from xdsl.ir import Operation

from tritonx.dialects.arith.float_patterns import is_denormal
from tritonx.dialects.arith.folding import evaluate, fold_floats, fold_integers
from tritonx.dialects.math import operators as ops
from tritonx.ir.constants import Scalar, bool_attr, float_attr
from tritonx.ir.rewrite.rules import Folded, Rules
from tritonx.ir.types import bit_width, element_of

RULES = Rules()


def _to_whole(round_finite: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(round_finite(x), x) if math.isfinite(x) else x


def _half_away_from_zero(x: float) -> int:
    fraction, whole = math.modf(abs(x))
    return int(whole) + (fraction >= 0.5)


def _square_root(x: float) -> float:
    """Refuses all that has a minus sign, zero included."""
    return math.sqrt(x if math.copysign(1, x) > 0 else -1)


def _logarithm(function: Callable[[float], float], pole: float = 0) -> Callable[[float], float]:
    return lambda x: -math.inf if x == pole and math.copysign(1, x - pole) > 0 else function(x)


def _growing(function: Callable[[float], float]) -> Callable[[float], float]:
    def saturating(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.copysign(math.inf, function(math.copysign(1, x)))

    return saturating


_EXACT: dict[type[Operation], Callable[..., float]] = {
    ops.AbsFOp: math.fabs,
    ops.CopySignOp: math.copysign,
    ops.CeilOp: _to_whole(math.ceil),
    ops.FloorOp: _to_whole(math.floor),
    ops.RoundEvenOp: _to_whole(round),
}
_FROM_LIBM: dict[type[Operation], Callable[..., float]] = {
    ops.AcosOp: math.acos,
    ops.AcoshOp: math.acosh,
    ops.AsinOp: math.asin,
    ops.AsinhOp: math.asinh,
    ops.AtanOp: math.atan,
    ops.Atan2Op: lambda y, x: math.atan2(y, x) if x or y else math.nan,
    ops.AtanhOp: math.atanh,
    ops.CbrtOp: math.cbrt,
    ops.CosOp: math.cos,
    ops.CoshOp: _growing(math.cosh),
    ops.ErfOp: math.erf,
    ops.ErfcOp: math.erfc,
    ops.ExpOp: _growing(math.exp),
    ops.Exp2Op: _growing(math.exp2),
    ops.ExpM1Op: _growing(math.expm1),
    ops.LogOp: _logarithm(math.log),
    ops.Log2Op: _logarithm(math.log2),
    ops.Log10Op: _logarithm(math.log10),
    ops.Log1pOp: _logarithm(math.log1p, pole=-1),
    ops.PowFOp: math.pow,
    ops.FPowIOp: math.pow,
    ops.RoundOp: _to_whole(_half_away_from_zero),
    ops.SinOp: math.sin,
    ops.SinhOp: _growing(math.sinh),
    ops.SqrtOp: _square_root,
    ops.TanOp: math.tan,
    ops.TanhOp: math.tanh,
    ops.TruncOp: _to_whole(math.trunc),
}


@RULES.fold(*_EXACT)
def _exact(op: Operation) -> Folded:
    return fold_floats(op, _EXACT[type(op)])


def _fold_with_libm(op: Operation, function: Callable[..., float], result: int = 0) -> Any:
    """Folds f32 and f64, as MLIR does, but not where the function is undefined."""

    def compute(*numbers: float) -> float | None:
        try:
            return function(*numbers) if bit_width(op.results[0].type) in (32, 64) else None
        except (ValueError, ArithmeticError):
            return None

    return fold_floats(op, compute, result)


@RULES.fold(*_FROM_LIBM)
def _from_libm(op: Operation) -> Folded:
    return _fold_with_libm(op, _FROM_LIBM[type(op)])


@RULES.fold(ops.RsqrtOp)
def _reciprocal_root(op: ops.RsqrtOp) -> Folded:
    def in_two_steps(x: float) -> float:
        root = float_attr(_square_root(x), element_of(op.result.type)).value.data
        return 1 / root if root else math.inf

    return _fold_with_libm(op, in_two_steps)


@RULES.fold(ops.SincosOp)
def _sine_and_cosine(op: Operation) -> Folded:
    sine = _fold_with_libm(op, math.sin)
    return None if sine is None else [sine, _fold_with_libm(op, math.cos, result=1)]


_TESTS: dict[type[Operation], Callable[[float], bool]] = {
    ops.IsFiniteOp: math.isfinite,
    ops.IsInfOp: math.isinf,
    ops.IsNaNOp: math.isnan,
}


@RULES.fold(*_TESTS)
def _classify(op: Operation) -> Folded:
    return evaluate(op, lambda scalar: bool_attr(_TESTS[type(op)](scalar.value.data)))


@RULES.fold(ops.IsNormalOp)
def _is_normal(op: Operation) -> Folded:
    def classify(scalar: Scalar) -> Scalar | None:
        number, denormal = scalar.value.data, is_denormal(scalar)
        return None if denormal is None else bool_attr(0 < abs(number) < math.inf and not denormal)

    return evaluate(op, classify)


_BIT_COUNTS: dict[type[Operation], Callable[[int, int], int]] = {
    ops.CtPopOp: lambda bits, width: bits.bit_count(),
    ops.CountLeadingZerosOp: lambda bits, width: width - bits.bit_length(),
    ops.CountTrailingZerosOp: lambda bits, width: (bits & -bits or 1 << width).bit_length() - 1,
}


@RULES.fold(*_BIT_COUNTS)
def _count_bits(op: Operation) -> Folded:
    count, width = _BIT_COUNTS[type(op)], bit_width(op.results[0].type)
    return fold_integers(op, lambda bits: count(bits, width), signed=False)


@RULES.fold(ops.AbsIOp)
def _magnitude(op: Operation) -> Folded:
    return fold_integers(op, int.__abs__)


@RULES.fold(ops.IPowIOp)
def _integer_power(op: Operation) -> Folded:
    def power(base: int, exponent: int) -> int | None:
        if exponent >= 0 or abs(base) == 1:
            return pow(base, abs(exponent), 1 << bit_width(op.results[0].type))
        return 0 if base else None

    return fold_integers(op, power)
