"""Triton's numbers in NumPy. Integers are held as signed, `i1` as bool, and pointers as int64."""

from collections.abc import Callable
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import lru_cache
from math import prod
from typing import Any

import ml_dtypes
import numpy as np
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from tritonx.dialects.tt.types import PointerType
from tritonx.interpreter.errors import InterpreterError
from tritonx.ir.constants import DenseAttr, Scalar, bits_of
from tritonx.ir.types import element_of, is_tensor

Array = Any
"""A NumPy array, or a NumPy scalar."""
DType = np.dtype[Any]

BOOL, ADDRESS = np.dtype(np.bool_), np.dtype(np.int64)
_F32, _F64 = np.dtype(np.float32), np.dtype(np.float64)

_MAX_ELEMENTS = 1 << 24
_EXACT_DIGITS = 3000
_BITS_BEYOND_TF32 = 13

_INTEGERS: dict[int, DType] = {1: BOOL} | {8 * n: np.dtype(f"i{n}") for n in (1, 2, 4, 8)}
_FLOATS: dict[str, DType] = {
    "f16": np.dtype(np.float16),
    "f32": _F32,
    "f64": _F64,
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "f8E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8E5M2FNUZ": np.dtype(ml_dtypes.float8_e5m2fnuz),
    "f8E4M3FNUZ": np.dtype(ml_dtypes.float8_e4m3fnuz),
}
_NAMED = _FLOATS | dict.fromkeys(("index", "llvm.ptr"), ADDRESS)
_FLOAT_DTYPES = frozenset(_FLOATS.values())
_UNSIGNED: dict[int, DType] = {n: np.dtype(f"u{n}") for n in (1, 2, 4, 8)}


def dtype_of(value_type: Attribute) -> DType:
    """The NumPy type of a scalar, or of a tensor's elements."""
    element = element_of(value_type)
    if type(element) is IntegerType:
        dtype = _INTEGERS.get(element.width.data)
    elif type(element) is PointerType:
        dtype = None if is_tensor(element.pointee) else ADDRESS
    else:
        dtype = _NAMED.get(element.name)
    if dtype is None:
        raise InterpreterError(f"the type {element} is not supported")
    return dtype


def require_size(*shape: int) -> None:
    if min(shape, default=1) < 1:
        raise InterpreterError("tensors that are empty or of dynamic shape are not supported")
    if prod(shape) > _MAX_ELEMENTS:
        raise InterpreterError(f"tensors of more than {_MAX_ELEMENTS} elements are not supported")


def is_floating(dtype: DType) -> bool:
    return dtype in _FLOAT_DTYPES


def width_of(dtype: DType) -> int:
    return 1 if dtype == BOOL else 8 * dtype.itemsize


def constant(attribute: Scalar | DenseAttr) -> Array:
    """The value of an integer, float or dense attribute."""
    dtype = dtype_of(attribute.type)
    if not isinstance(attribute, DenseAttr):
        return _UNSIGNED[dtype.itemsize].type(bits_of(attribute)).view(dtype)
    bits = [bits_of(element) for element in attribute.elements]
    values = np.array(bits, _UNSIGNED[dtype.itemsize]).view(dtype)
    if len(bits) == 1:
        return np.broadcast_to(values[0], attribute.shape)
    return values.reshape(attribute.shape)


def unsigned(values: Array) -> Array:
    """The bits of each element."""
    return values.view(_UNSIGNED[values.dtype.itemsize])


def signed(values: Array) -> Array:
    """Integers as signed, for which `true` is -1."""
    return -values.astype(np.int8) if values.dtype == BOOL else values


def wrap(values: Array, dtype: DType) -> Array:
    """The low bits of integers."""
    if values.dtype == dtype:
        return values
    return (values & 1).astype(BOOL) if dtype == BOOL else values.astype(dtype)


def widen(values: Array) -> Array:
    """Floats in a type that NumPy computes with, where a basic op and one rounding are exact."""
    return values if values.dtype.itemsize >= 4 else values.astype(_F32)


def round_to(values: Array, dtype: DType) -> Array:
    """Rounds floats once, to the nearest and ties to even."""
    if values.dtype == dtype:
        return values
    if values.dtype.itemsize < 4:
        values = widen(values)
    elif values.dtype.itemsize > 4 > dtype.itemsize:
        # ml_dtypes goes through f32, which would round twice.
        near = values.astype(_F32)
        values = _to_odd(near, values - near)
    return values.astype(dtype)


def _to_odd(near: Array, error: Array) -> Array:
    """Moves an inexact result to the neighbour with an odd last bit; rounding on is then exact."""
    moves = (error != 0) & np.isfinite(near) & (unsigned(near) & 1 == 0)
    direction = np.copysign(np.inf, error).astype(near.dtype)
    return np.where(moves, np.nextafter(near, direction), near)


@lru_cache(maxsize=len(_FLOATS))
def largest(dtype: DType) -> float:
    return float(ml_dtypes.finfo(dtype).max)


def round_toward_zero(values: Array, dtype: DType) -> Array:
    wide = values.astype(_F64)
    near = round_to(
        np.where(np.isinf(wide), wide, wide.clip(-largest(dtype), largest(dtype))), dtype
    )
    # Floats of one sign are ordered as their bits are.
    lower = (unsigned(near) - (np.abs(near.astype(_F64)) > np.abs(wide))).view(dtype)
    return np.where(lower.astype(_F64) == 0, round_to(wide * 0, dtype), lower)


def round_to_tf32(values: Array) -> Array:
    """To the nearest, and ties away from zero. The result is still an f32."""
    bits = (unsigned(values) + (1 << _BITS_BEYOND_TF32 - 1)) >> _BITS_BEYOND_TF32
    return np.where(np.isnan(values), values, (bits << _BITS_BEYOND_TF32).view(_F32))


def fused_multiply_add(x: Array, y: Array, z: Array) -> Array:
    if x.dtype == _F64:
        return round_exactly(Context.fma, "to_nearest_even", _F64, x, y, z)
    product, addend = x.astype(_F64) * y.astype(_F64), z.astype(_F64)
    total = product + addend
    share = total - product
    error = (product - (total - share)) + (addend - share)
    return round_to(_to_odd(total, error), x.dtype)


def round_exactly(
    operation: Callable[..., Decimal], mode: str, dtype: DType, *operands: Array
) -> Array:
    """Applies a method of `decimal.Context`, and rounds once in one of MLIR's modes. It is slow."""
    # The digits hold any sum or product exactly, so this rounding only picks the sign of a zero.
    rounding = ROUND_FLOOR if mode == "downward" else ROUND_HALF_EVEN
    context = Context(_EXACT_DIGITS, rounding, traps=[])

    def compute(*values: float) -> float:
        exact = operation(context, *map(Decimal.from_float, values))
        near = round_to(np.float64(exact), dtype)
        if mode == "to_nearest_even" or not exact.is_finite() or exact == float(near):
            return float(near)
        other = np.nextafter(near, dtype.type(np.inf if exact > float(near) else -np.inf))
        low, high = sorted((float(near), float(other)))
        if mode == "to_nearest_away":
            middle = context.divide(context.add(*map(Decimal.from_float, (low, high))), 2)
            return max(low, high, key=abs) if exact == middle else float(near)
        return {"downward": low, "upward": high, "toward_zero": min(low, high, key=abs)}[mode]

    return round_to(np.vectorize(compute, [_F64])(*(x.astype(_F64) for x in operands)), dtype)


def is_nan(values: Array) -> Array:
    return np.isnan(values) if is_floating(values.dtype) else np.zeros(values.shape, BOOL)


def scramble(bits: Array) -> Array:
    """A hash of each uint64: the finalizer of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def fractions_of(hashes: Array) -> Array:
    """An f32 in (0, 1] for each hash."""
    return ((hashes >> 40).astype(np.int32) + 1).astype(_F32) * np.float32(2**-24)
