"""Numbers as attributes: exact bit patterns, and dense tensors whose splats cost nothing."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from xdsl.dialects.builtin import (
    AnyFloat,
    DenseArrayBase,
    FloatAttr,
    FloatData,
    IndexType,
    IntAttr,
    IntegerAttr,
    IntegerType,
    Signedness,
    UnitAttr,
    i1,
    i32,
)
from xdsl.ir import Attribute, BuiltinAttribute

from tritonx.ir.errors import Invalid
from tritonx.ir.internals import unchecked
from tritonx.ir.interning import Parametrized
from tritonx.ir.types import bit_width, element_count, element_of, is_float, shape_of

if TYPE_CHECKING:
    from xdsl.printer import Printer

__all__ = ["DenseAttr", "float_attr", "int_attr"]

Scalar = IntegerAttr[Any] | FloatAttr[Any]

UNIT = UnitAttr()

_IEEE_FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52, "f8E5M2": 2}
_DOUBLE_FRACTION_BITS = 52
_ONE_NAN_FOR_EACH_SIGN = "f8E4M3FN"


@lru_cache(maxsize=4096, typed=True)
def int_attr(value: int, type: Attribute = i32) -> IntegerAttr[Any]:
    """The integer or index constant. A signless type takes a value that fits with or without sign.

    As in xDSL, all but unsigned types hold their value as signed, so `true` is -1.
    """
    if not isinstance(type, IntegerType | IndexType):
        raise Invalid(f"expected an integer or index type, found {type}")
    if not hasattr(value, "__index__"):
        raise Invalid(f"expected an integer, found {value!r}")
    value, width = operator.index(value), bit_width(type)
    sign = type.signedness.data if isinstance(type, IntegerType) else Signedness.SIGNLESS
    lowest, end = sign.value_range(width)
    if not lowest <= value < max(end, 1):
        raise Invalid(f"{value} is out of range for {type}")
    return wrapped_int_attr(value, type)


@lru_cache(maxsize=4096)
def wrapped_int_attr(value: int, type: Attribute) -> IntegerAttr[Any]:
    """The constant with the value's low bits."""
    width = bit_width(type)
    value &= (1 << width) - 1
    unsigned = isinstance(type, IntegerType) and type.signedness.data is Signedness.UNSIGNED
    if not unsigned and width and value >> (width - 1):
        value -= 1 << width
    return unchecked(IntegerAttr, value=IntAttr(value), type=type)


TRUE, FALSE = int_attr(1, i1), int_attr(0, i1)


def bool_attr(value: bool) -> IntegerAttr[Any]:
    return TRUE if value else FALSE


def float_attr(value: float, type: Attribute) -> FloatAttr[Any]:
    """The float constant, rounded to the type."""
    if not is_float(type):
        raise Invalid(f"expected a float type, found {type}")
    if not hasattr(value, "__float__"):
        raise Invalid(f"expected a number, found {value!r}")
    return unchecked(FloatAttr, value=FloatData(type.round(float(value))), type=type)


def float_from_bits(bits: int, type: Attribute) -> FloatAttr[Any]:
    """The float constant with this bit pattern. A NaN keeps its sign and payload."""
    float_type = cast(AnyFloat, type)
    (value,) = float_type.unpack(bits.to_bytes(float_type.compile_time_size, "little"), 1)
    if math.isnan(value) and (fraction := _IEEE_FRACTION_BITS.get(type.name)):
        payload = (bits & ((1 << fraction) - 1)) << (_DOUBLE_FRACTION_BITS - fraction)
        double = bits >> (float_type.bitwidth - 1) << 63 | 0x7FF << _DOUBLE_FRACTION_BITS | payload
        (value,) = struct.unpack("<d", double.to_bytes(8, "little"))
    elif math.isnan(value) and type.name == _ONE_NAN_FOR_EACH_SIGN:
        value = math.copysign(value, -1 if bits >> 7 else 1)
    return unchecked(FloatAttr, value=FloatData(value), type=type)


def scalar_from_bits(bits: int, type: Attribute) -> Scalar:
    return float_from_bits(bits, type) if is_float(type) else wrapped_int_attr(bits, type)


def bits_of(scalar: Scalar) -> int:
    """The bit pattern of a constant, as an unsigned number."""
    width = bit_width(scalar.type)
    if isinstance(scalar, IntegerAttr):
        return scalar.value.data & ((1 << width) - 1)
    value = scalar.value.data
    if math.isnan(value) and (fraction := _IEEE_FRACTION_BITS.get(scalar.type.name)):
        double = int.from_bytes(struct.pack("<d", value), "little")
        payload = double >> (_DOUBLE_FRACTION_BITS - fraction) & ((1 << fraction) - 1)
        exponent = (1 << (width - 1 - fraction)) - 1
        return double >> 63 << (width - 1) | exponent << fraction | payload
    if math.isnan(value) and scalar.type.name == _ONE_NAN_FOR_EACH_SIGN:
        return 0xFF if math.copysign(1, value) < 0 else 0x7F
    return int.from_bytes(scalar.type.pack((value,)), "little")


@lru_cache(maxsize=4096)
def int_array(values: tuple[int, ...], type: IntegerType = i32) -> DenseArrayBase[Any]:
    """`array<i32: 1, 2>`"""
    return DenseArrayBase.from_list(type, values)


def ints_of(array: Attribute) -> tuple[int, ...]:
    """The values of an `array<i32: 1, 2>`, unpacked only once."""
    cached = vars(array)
    if "_values" not in cached:
        cached["_values"] = cast(DenseArrayBase[IntegerType], array).get_values()
    return cached["_values"]


class DenseAttr(Parametrized, BuiltinAttribute):  # pyright: ignore[reportIncompatibleMethodOverride]
    """`dense<...> : tensor<...>`, with row-major elements. A splat holds only one."""

    name = "dense"
    type: Attribute
    elements: tuple[Scalar, ...]

    @staticmethod
    def of(type: Attribute, elements: Sequence[Scalar | float]) -> DenseAttr:
        """The constant with these attributes or numbers; a splat if there is one, or all agree."""
        element, count = element_of(type), element_count(type)
        if element is type:
            raise Invalid(f"expected a tensor or vector type, found {type}")
        if len(elements) not in (1, count):
            raise Invalid(f"expected 1 or {count} elements, found {len(elements)}")
        scalars = [_as_scalar(each, element) for each in elements]
        uniform = all(scalar == scalars[0] for scalar in scalars)
        return DenseAttr(type, tuple(scalars[:1] if uniform else scalars))

    @property
    def splat(self) -> Scalar | None:
        return self.elements[0] if len(self.elements) == 1 else None

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.type)

    def print_builtin(self, printer: Printer) -> None:
        def print_rows(elements: Sequence[Scalar], shape: Sequence[int]) -> None:
            if not shape:
                return elements[0].print_without_type(printer)
            size = len(elements) // shape[0]
            rows = [elements[start : start + size] for start in range(0, len(elements), size)]
            with printer.in_square_brackets():
                printer.print_list(rows, lambda row: print_rows(row, shape[1:]))

        printer.print_string("dense<")
        if self.elements:
            print_rows(self.elements, self.shape if self.splat is None else ())
        printer.print_string("> : ")
        printer.print_attribute(self.type)


def _as_scalar(value: Any, element: Attribute) -> Scalar:
    if type(value) is not IntegerAttr and type(value) is not FloatAttr:
        return float_attr(value, element) if is_float(element) else int_attr(value, element)
    if value.type is not element and value.type != element:
        raise Invalid(f"expected an element of type {element}, found {value}")
    return value
