"""Matrix products. Floats are multiplied and summed in f64, whatever precision the op asks for."""

from typing import Any

import ml_dtypes
import numpy as np
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from tritonx.dialects.tt.attributes import SCALED_FORMAT
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.machine import Machine, Meanings, attribute, number, result_dtype
from tritonx.interpreter.numbers import Array, is_floating, round_to, unsigned

MEANINGS = Meanings()

_PRODUCTS_PER_STEP = 1 << 16
_E2M1 = np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float64)
_FORMATS = {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}


@MEANINGS.of("tt.dot")
def dot(op: Operation, machine: Machine, left: Array, right: Array, total: Array) -> Array:
    machine.spend(total.size * left.shape[-1] // _PRODUCTS_PER_STEP)
    # Sums of products of 8- and 16-bit integers are exact in f64 too, and BLAS makes it quick.
    exact = np.float64 if is_floating(left.dtype) or left.itemsize <= 2 else np.int64
    product = left.astype(exact, order="C") @ right.astype(exact, order="C")
    if is_floating(total.dtype):
        return round_to(product + total.astype(np.float64), total.dtype)
    return (product.astype(np.int64) + total).astype(total.dtype)


def _unpack_fp4(packed: Array, axis: int) -> Array:
    """The low half of each byte comes first."""
    packed = unsigned(packed).swapaxes(axis, -1)
    pairs = np.stack((_E2M1[packed & 15], _E2M1[packed >> 4]), axis=-1)
    return pairs.reshape(*packed.shape[:-1], -1).swapaxes(axis, -1)


@MEANINGS.of("ttg.fp4_to_fp")
def _fp4_to_float(op: Operation, _: Machine, packed: Array) -> Array:
    return round_to(_unpack_fp4(packed, number(op, "axis")), result_dtype(op))


def _scaled(values: Array, scales: Array, kind: IntegerAttr[Any], packed_along_k: int) -> Array:
    """One operand of a scaled dot, given with K last."""
    format = SCALED_FORMAT.word(kind)
    if format == "e2m1":
        values = _unpack_fp4(values, -1 if packed_along_k else -2)
    elif not is_floating(values.dtype):
        if format not in _FORMATS:
            raise InterpreterError(f"the type {format} of tt.dot_scaled is not supported")
        values = values.view(_FORMATS[format])
    values = values.astype(np.float64)
    if scales is None:
        return values
    if not is_floating(scales.dtype):
        scales = scales.view(ml_dtypes.float8_e8m0fnu)
    group = values.shape[-1] // scales.shape[-1]
    return values * scales.astype(np.float64).repeat(group, axis=-1)


@MEANINGS.of("tt.dot_scaled")
def _scaled_dot(
    op: Operation, machine: Machine, left: Array, right: Array, total: Array, *scales: Array
) -> Array:
    left_scales = None if op.a_scale is None else scales[0]  # pyright: ignore
    right_scales = None if op.b_scale is None else scales[-1]  # pyright: ignore
    left = _scaled(left, left_scales, attribute(op, "a_elem_type"), number(op, "lhs_k_pack", 1))
    right = _scaled(
        right.swapaxes(-1, -2),
        right_scales,
        attribute(op, "b_elem_type"),
        number(op, "rhs_k_pack", 1),
    )
    return dot(op, machine, left, right.swapaxes(-1, -2), total)
