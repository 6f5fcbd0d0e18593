"""Library calls and inline assembly.

Common symbols have their true meaning. Any other pure one is a hash of its text and operands, so
two modules agree if they apply the same function to the same values.
"""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from tritonx.dialects import tt
from tritonx.interpreter import elementwise
from tritonx.interpreter.elementwise import MATH, on_doubles, on_unsigned
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.machine import Machine, Meaning, Meanings, result_dtype
from tritonx.interpreter.numbers import (
    Array,
    dtype_of,
    fractions_of,
    is_floating,
    is_nan,
    round_to,
    round_to_tf32,
    scramble,
    unsigned,
    wrap,
)
from tritonx.ir.types import shape_of

MEANINGS = Meanings()

_SYMBOL = re.compile(
    r"__nv_(?:fast_)?(?P<nvidia>\w+)|__(?:ocml|triton_hip)_(?P<amd>\w+?)(?:_f\d\d)?|__imf_(\w+)"
)
_OPAQUE_INTEGERS = 1 << 7
_TO_TF32 = "cvt.rna.tf32.f32 $0, $1;"
"""Triton itself adds this assembly, to split the operands of a `tf32x3` dot."""

_FLOAT_FUNCTIONS = MATH | {
    "pow": np.power,
    "powi": np.power,
    "pown": np.power,
    "exp10": lambda x: np.power(10.0, x),
    "rint": np.rint,
    "nearbyint": np.rint,
    "fabs": np.abs,
    "fmod": np.fmod,
    "fmax": elementwise.max_number,
    "fmin": elementwise.min_number,
    "fdivide": np.divide,
    "hypot": np.hypot,
    "isnan": np.isnan,
    "isinf": np.isinf,
    "finite": np.isfinite,
    "isfinite": np.isfinite,
    "signbit": np.signbit,
}
_INTEGER_FUNCTIONS = {
    "popc": elementwise.count_ones,
    "popcll": elementwise.count_ones,
    "clz": elementwise.count_leading_zeros,
    "clzll": elementwise.count_leading_zeros,
    "umulhi": elementwise.high_product,
    "umul64hi": elementwise.high_product,
}
_BINARY = frozenset(
    ("pow", "powf", "powi", "pown", "fpowi", "fmod", "fmax", "fmin", "fdivide", "hypot", "atan2"),
) | {"copysign", "umulhi", "umul64hi"}
_PREDICATES = ("isnan", "isinf", "finite", "isfinite", "signbit")


def _library_function(op: tt.ExternElementwiseOp, operands: Sequence[Array]) -> Meaning | None:
    """None unless the symbol is known, and is called as its library declares it."""
    symbol = _SYMBOL.fullmatch(op.symbol.data)
    if symbol is None or not operands:
        return None
    spelled = symbol[symbol.lastindex or 0]
    # A last letter may give the precision: `erf` is for doubles, and `erff` for floats.
    for name in (spelled, spelled.removesuffix("f"), spelled.removesuffix("d")):
        floating = is_floating(operands[0].dtype)
        if name == "fma" and len(operands) == 3 and floating:
            return elementwise.fma
        if len(operands) != 1 + (name in _BINARY):
            continue
        gives_float = is_floating(result_dtype(op))
        if floating and name in _FLOAT_FUNCTIONS and gives_float != (name in _PREDICATES):
            return on_doubles(_FLOAT_FUNCTIONS[name])
        if not floating and not gives_float and name in _INTEGER_FUNCTIONS:
            return on_unsigned(_INTEGER_FUNCTIONS[name])
    return None


def _opaque(
    op: tt.ExternElementwiseOp | tt.ElementwiseInlineAsmOp, text: str, operands: Sequence[Array]
) -> list[Array]:
    if not op.pure.value.data:
        raise InterpreterError(f"{op.name} is not supported unless it is pure")
    state = np.uint64(zlib.crc32(text.encode(errors="surrogateescape")))
    for operand in operands:
        if not hasattr(operand, "dtype"):
            raise InterpreterError(f"{op.name} is supported only on numbers and pointers")
        state = scramble(state + np.where(is_nan(operand), 1, unsigned(operand)).astype(np.uint64))
    results: list[Array] = []
    for result in op.results:
        state, dtype = scramble(state + np.uint64(1)), dtype_of(result.type)
        if is_floating(dtype):
            values = round_to(fractions_of(state), dtype)
        else:
            values = wrap(state % _OPAQUE_INTEGERS, dtype)
        results.append(np.broadcast_to(values, shape_of(result.type) or values.shape))
    return results


@MEANINGS.of(tt.ExternElementwiseOp)
def _call_library(op: tt.ExternElementwiseOp, machine: Machine, *operands: Array) -> Array:
    if known := _library_function(op, operands):
        return known(op, machine, *operands)
    return _opaque(op, op.symbol.data, operands)


@MEANINGS.of(tt.ElementwiseInlineAsmOp)
def _assembly(op: tt.ElementwiseInlineAsmOp, _: Machine, *operands: Array) -> list[Array]:
    if op.asm_string.data == _TO_TF32 and [*map(dtype_of, op.operand_types)] == [np.float32]:
        return [round_to_tf32(*operands)]
    text = f"{op.asm_string.data}{op.constraints.data}{op.packed_element.value.data}"
    return _opaque(op, text, operands)
