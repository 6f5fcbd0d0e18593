"""Arithmetic on each element. Where MLIR leaves a result undefined, it is some fixed value."""

import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal

import numpy as np
from xdsl.ir import Operation, SSAValue

from tritonx.dialects import arith, tt
from tritonx.dialects.arith.choices import FLOAT_PREDICATES, INTEGER_PREDICATES
from tritonx.dialects.arith.flags import ROUNDING
from tritonx.dialects.tt import attributes
from tritonx.dialects.tt.types import pointee_like
from tritonx.interpreter.machine import (
    Machine,
    Meaning,
    Meanings,
    attribute,
    result_dtype,
    same_value,
)
from tritonx.interpreter.numbers import (
    BOOL,
    Array,
    constant,
    dtype_of,
    fused_multiply_add,
    largest,
    round_exactly,
    round_to,
    round_toward_zero,
    signed,
    unsigned,
    widen,
    width_of,
    wrap,
)
from tritonx.ir.types import element_of

Function = Callable[..., Array]

MEANINGS = Meanings()


def _quotient(x: Array, y: Array) -> Array:
    return (x - np.fmod(x, y)) // y


def _ceiling_quotient(x: Array, y: Array) -> Array:
    return x // y + (x % y != 0)


def high_product(x: Array, y: Array) -> Array:
    """The upper half of the product of unsigned integers."""
    half = width_of(x.dtype) // 2
    low = (1 << half) - 1
    carry = (x >> half) * (y & low) + ((x & low) * (y & low) >> half)
    middle = (x & low) * (y >> half) + (carry & low)
    return (x >> half) * (y >> half) + (carry >> half) + (middle >> half)


def count_ones(x: Array) -> Array:
    bits = np.unpackbits(np.ascontiguousarray(x).reshape(-1, 1).view(np.uint8), axis=1)
    return bits.sum(axis=1).reshape(x.shape)


def count_leading_zeros(x: Array) -> Array:
    for shift in (1, 2, 4, 8, 16, 32):
        x = x | x >> shift
    return count_ones(~x)


def _extreme(pick: Function, join_signs: Function) -> Function:
    """NumPy does not promise that -0 is less than +0."""
    return lambda x, y: np.where(
        x == y, join_signs(unsigned(x), unsigned(y)).view(x.dtype), pick(x, y)
    )


maximum, minimum = _extreme(np.maximum, operator.and_), _extreme(np.minimum, operator.or_)
max_number, min_number = _extreme(np.fmax, operator.and_), _extreme(np.fmin, operator.or_)

_SIGNED: dict[str, Function] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": _quotient,
    "arith.remsi": np.fmod,
    "arith.floordivsi": operator.floordiv,
    "arith.ceildivsi": _ceiling_quotient,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.shrsi": operator.rshift,
    "arith.extsi": lambda x: x,
    "arith.index_cast": lambda x: x,
    "math.absi": np.abs,
}
_UNSIGNED: dict[str, Function] = {
    "arith.divui": operator.floordiv,
    "arith.remui": operator.mod,
    "arith.ceildivui": _ceiling_quotient,
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
    "arith.shli": operator.lshift,
    "arith.shrui": operator.rshift,
    "arith.extui": lambda x: x,
    "arith.trunci": lambda x: x,
    "arith.index_castui": lambda x: x,
    "math.ctpop": count_ones,
    "math.ctlz": count_leading_zeros,
    "math.cttz": lambda x: count_ones(~x & (x - 1)),
    "tt.mulhiui": high_product,
}
_BITWISE: dict[str, Function] = {
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
}
_EXACT: dict[str, Function] = {
    "arith.remf": np.fmod,
    "arith.negf": operator.neg,
    "arith.maximumf": maximum,
    "arith.minimumf": minimum,
    "arith.maxnumf": max_number,
    "arith.minnumf": min_number,
    "arith.extf": lambda x: x,
    "math.absf": np.abs,
    "math.isnan": np.isnan,
    "math.isinf": np.isinf,
    "math.isfinite": np.isfinite,
    "math.clampf": lambda x, low, high: maximum(minimum(x, high), low),
    "tt.precise_divf": operator.truediv,
    "tt.approx_divf": operator.truediv,
    "tt.precise_sqrt": np.sqrt,
}


def _each(function: Callable[[float], float]) -> Function:
    return np.vectorize(function, otypes=[np.float64])


MATH: dict[str, Function] = {
    **{
        name: getattr(np, name)
        for names in (
            ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt"),
            ("sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil", "trunc", "copysign"),
        )
        for name in names
    },
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "round": lambda x: np.where(
        np.abs(x - np.trunc(x)) >= 0.5, np.trunc(x) + np.sign(x), np.trunc(x)
    ),
    "roundeven": np.rint,
    "powf": np.power,
    "fpowi": np.power,
}
"""Computed in f64, and then rounded."""


def on_signed(function: Function) -> Meaning:
    return lambda op, _, *values: wrap(function(*map(signed, values)), result_dtype(op))


def on_unsigned(function: Function) -> Meaning:
    return lambda op, _, *values: wrap(function(*map(unsigned, values)), result_dtype(op))


def _on_bits(function: Function) -> Meaning:
    return lambda op, _, x, y: function(x, y)


def _on_floats(function: Function) -> Meaning:
    return lambda op, _, *values: round_to(function(*map(widen, values)), result_dtype(op))


def on_doubles(function: Function) -> Meaning:
    # NumPy has separate code for strided arrays, whose last bit can differ.
    return lambda op, _, *values: round_to(
        function(*[value.astype(np.float64, order="C") for value in values]), result_dtype(op)
    )


def _rounding(nearest: Meaning, exact: Callable[..., Decimal]) -> Meaning:
    """For an op with a rounding mode. `nearest` is the quick way to the usual one."""

    def meaning(op: Operation, machine: Machine, *values: Array) -> Array:
        mode = attribute(op, "roundingmode")
        if mode is None or (word := ROUNDING.word(mode)) == "to_nearest_even":
            return nearest(op, machine, *values)
        if word == "toward_zero" and exact is Context.create_decimal:
            return round_toward_zero(values[0], result_dtype(op))
        machine.spend(values[0].size)
        return round_exactly(exact, word, result_dtype(op), *values)

    return meaning


def fma(op: Operation, _: Machine, x: Array, y: Array, z: Array) -> Array:
    return fused_multiply_add(x, y, z)


_CONVERT = _rounding(_on_floats(lambda x: x), Context.create_decimal)
MEANINGS.update(
    {
        "arith.addf": _rounding(_on_floats(operator.add), Context.add),
        "arith.subf": _rounding(_on_floats(operator.sub), Context.subtract),
        "arith.mulf": _rounding(_on_floats(operator.mul), Context.multiply),
        "arith.divf": _rounding(_on_floats(operator.truediv), Context.divide),
        "math.fma": _rounding(fma, Context.fma),
        "arith.truncf": _CONVERT,
        "arith.convertf": _CONVERT,
    }
)
MEANINGS.update({name: on_signed(function) for name, function in _SIGNED.items()})
MEANINGS.update({name: on_unsigned(function) for name, function in _UNSIGNED.items()})
MEANINGS.update({name: _on_bits(function) for name, function in _BITWISE.items()})
MEANINGS.update({name: _on_floats(function) for name, function in _EXACT.items()})
MEANINGS.update({f"math.{name}": on_doubles(function) for name, function in MATH.items()})
MEANINGS.update({"tt.int_to_ptr": same_value, "tt.ptr_to_int": same_value})


@MEANINGS.of("arith.cmpi")
def _compare_integers(op: Operation, _: Machine, x: Array, y: Array) -> Array:
    """The last two letters of a predicate name the order; the one before says how to read it."""
    relation = INTEGER_PREDICATES.word(attribute(op, "predicate"))
    read = unsigned if relation[0] == "u" else signed
    return getattr(operator, relation[-2:])(read(x), read(y))


@MEANINGS.of("arith.cmpf")
def _compare_floats(op: Operation, _: Machine, x: Array, y: Array) -> Array:
    relation, x, y = FLOAT_PREDICATES.word(attribute(op, "predicate")), widen(x), widen(y)
    if relation in ("false", "ord", "uno", "true"):
        if_numbers = relation in ("ord", "true")
    else:
        if_numbers = getattr(operator, relation[-2:])(x, y)
    if_nan = relation[0] == "u" or relation == "true"
    return np.where(np.isnan(x) | np.isnan(y), if_nan, if_numbers)[()]


@MEANINGS.of("arith.addui_extended")
def _add_with_carry(op: Operation, _: Machine, x: Array, y: Array) -> list[Array]:
    total = wrap(unsigned(x) + unsigned(y), x.dtype)
    return [total, unsigned(total) < unsigned(x)]


@MEANINGS.of("arith.mului_extended", "arith.mulsi_extended")
def _multiply_in_full(op: Operation, _: Machine, x: Array, y: Array) -> list[Array]:
    left, right = unsigned(x), unsigned(y)
    high = high_product(left, right)
    if op.name == "arith.mulsi_extended":
        high = high - (x < 0) * right - (y < 0) * left
    return [wrap(left * right, x.dtype), wrap(high, x.dtype)]


@MEANINGS.of(arith.ConstantOp)
def _constant(op: arith.ConstantOp, _: Machine) -> Array:
    return constant(op.value)


@MEANINGS.of("arith.select")
def _select(
    op: Operation, machine: Machine, condition: Array, first: Array, second: Array
) -> Array:
    if condition.ndim == 0:
        return first if condition else second
    machine.require_arrived(op, (first, second))
    return np.where(condition, first, second)


@MEANINGS.of("arith.bitcast", "tt.bitcast")
def _bitcast(op: Operation, _: Machine, x: Array) -> Array:
    return x.view(result_dtype(op))


@MEANINGS.of("arith.sitofp", "arith.uitofp")
def _integer_to_float(op: Operation, _: Machine, x: Array) -> Array:
    x = signed(x) if op.name.endswith("sitofp") else unsigned(x)
    return round_to(x.astype(np.longdouble if x.itemsize == 8 else np.float64), result_dtype(op))


@MEANINGS.of("arith.fptosi", "arith.fptoui")
def _float_to_integer(op: Operation, _: Machine, x: Array) -> Array:
    """Saturates, and gives 0 for NaN, as GPUs do."""
    dtype, x = result_dtype(op), np.nan_to_num(x.astype(np.float64))
    if dtype == BOOL:
        return np.trunc(x) != 0
    target = np.dtype(f"{'i' if op.name.endswith('si') else 'u'}{dtype.itemsize}")
    low, high = np.iinfo(target).min, np.iinfo(target).max
    return np.where(x >= high, target.type(high), np.maximum(x, low).astype(target)).view(dtype)


@MEANINGS.of(tt.FpToFpOp)
def _convert_float(op: tt.FpToFpOp, _: Machine, x: Array) -> Array:
    dtype = result_dtype(op)
    if dtype.itemsize == 1:
        # GPUs convert to 8-bit floats with saturation.
        x = np.clip(widen(x), -largest(dtype), largest(dtype))
    rounding = round_toward_zero if op.rounding == attributes.ROUNDING["rtz"] else round_to
    return rounding(x, dtype)


@MEANINGS.of(tt.ClampFOp)
def _clamp(op: tt.ClampFOp, _: Machine, x: Array, low: Array, high: Array) -> Array:
    keeps_nan = op.propagate_nan.value.data
    raised, lowered = (maximum, minimum) if keeps_nan else (max_number, min_number)
    return round_to(lowered(raised(widen(x), widen(low)), widen(high)), x.dtype)


@MEANINGS.of(tt.AddPtrOp)
def _advance(op: tt.AddPtrOp, _: Machine, pointers: Array, offsets: Array) -> Array:
    return advance(op.ptr, pointers, offsets)


def advance(operand: SSAValue, pointers: Array, offsets: Array) -> Array:
    """Adds offsets, in elements, to the pointers that `operand` has."""
    size = dtype_of(pointee_like(element_of(operand.type))).itemsize
    return pointers + signed(offsets).astype(np.int64) * size
