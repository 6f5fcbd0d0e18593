"""Matrix products. Floats are multiplied and summed in f64, and then rounded once."""

import ml_dtypes
import numpy as np
from xdsl.dialects.builtin import IntegerAttr

from tritonx.dialects import tt, ttg
from tritonx.dialects.tt.attributes import INPUT_PRECISION, SCALED_FORMAT
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.machine import Machine, Meanings, result_dtype
from tritonx.interpreter.numbers import Array, is_floating, round_to, round_to_tf32, unsigned, widen
from tritonx.ir.constants import TRUE

MEANINGS = Meanings()

_PRODUCTS_PER_STEP = 1 << 16
_E2M1 = np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float64)
_FORMATS = {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
_CORRECTIONS = {
    "tf32x3": ((1, 0), (0, 1)),
    "bf16x3": ((1, 0), (0, 1)),
    "bf16x6": ((1, 1), (2, 0), (0, 2), (1, 0), (0, 1)),
}
"""Which parts of the two operands are multiplied, before the largest two are."""


def multiply_add(machine: Machine, left: Array, right: Array, total: Array) -> Array:
    machine.spend(total.size * left.shape[-1] // _PRODUCTS_PER_STEP)
    # Sums of products of 8- and 16-bit integers are exact in f64 too, and BLAS makes it quick.
    exact = np.float64 if is_floating(left.dtype) or left.itemsize <= 2 else np.int64
    product = left.astype(exact, order="C") @ right.astype(exact, order="C")
    if is_floating(total.dtype):
        return round_to(product + total.astype(np.float64), total.dtype)
    return (product.astype(np.int64) + total).astype(total.dtype)


@MEANINGS.of(tt.DotOp)
def _dot(op: tt.DotOp, machine: Machine, left: Array, right: Array, total: Array) -> Array:
    """`tf32x3`, `bf16x3` and `bf16x6` stand for sums of narrower dots, which a pass spells out."""
    precision = INPUT_PRECISION.word(op.input_precision)
    if precision not in _CORRECTIONS or left.dtype != np.float32:
        return multiply_add(machine, left, right, total)
    lefts, rights = _split(left, precision), _split(right, precision)
    result = np.zeros_like(total)
    for i, j in _CORRECTIONS[precision]:
        result = multiply_add(machine, lefts[i], rights[j], result)
    # An infinite operand leaves NaN as its remainder.
    result = np.where(np.isnan(result), np.zeros_like(result), result)
    return multiply_add(machine, lefts[0], rights[0], result) + total


def _split(values: Array, precision: str) -> list[Array]:
    """Parts that add up to the values, the largest first."""
    if precision == "tf32x3":
        high = round_to_tf32(values)
        return [high, values - high]
    parts: list[Array] = []
    for _ in range(3):
        parts.append(values.astype(ml_dtypes.bfloat16))
        values = values - widen(parts[-1])
    return parts


def unpack_fp4(packed: Array, axis: int) -> Array:
    """The low half of each byte comes first."""
    packed = unsigned(packed).swapaxes(axis, -1)
    pairs = np.stack((_E2M1[packed & 15], _E2M1[packed >> 4]), axis=-1)
    return pairs.reshape(*packed.shape[:-1], -1).swapaxes(axis, -1)


@MEANINGS.of(ttg.Fp4ToFpOp)
def _fp4_to_float(op: ttg.Fp4ToFpOp, _: Machine, packed: Array) -> Array:
    return round_to(unpack_fp4(packed, op.axis.value.data), result_dtype(op))


def scale(values: Array, scales: Array) -> Array:
    """Each scale is for a block of values. One that is an integer holds a power of two, as E8M0."""
    if not is_floating(scales.dtype):
        scales = scales.view(ml_dtypes.float8_e8m0fnu)
    scales = scales.astype(np.float64)
    for axis in range(-scales.ndim, 0):
        scales = scales.repeat(values.shape[axis] // scales.shape[axis], axis)
    return values.astype(np.float64) * scales


def decode(values: Array, scales: Array, kind: IntegerAttr, packed_along_k: bool) -> Array:
    """One operand of a scaled dot, given with K last. It may have no scales."""
    format = SCALED_FORMAT.word(kind)
    if format == "e2m1":
        values = unpack_fp4(values, -1 if packed_along_k else -2)
    elif not is_floating(values.dtype):
        if format not in _FORMATS:
            raise InterpreterError(f"the type {format} of a scaled dot is not supported")
        values = values.view(_FORMATS[format])
    return values if scales is None else scale(values, scales)


@MEANINGS.of(tt.DotScaledOp)
def _scaled_dot(
    op: tt.DotScaledOp,
    machine: Machine,
    a: Array,
    b: Array,
    total: Array,
    a_scale: Array,
    b_scale: Array,
) -> Array:
    a = decode(a, a_scale, op.a_elem_type, op.lhs_k_pack == TRUE)
    b = decode(b.swapaxes(-1, -2), b_scale, op.b_elem_type, op.rhs_k_pack == TRUE)
    return multiply_add(machine, a, b.swapaxes(-1, -2), total)
