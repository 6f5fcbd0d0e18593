"""Quick questions about builtin types, and tensor types that share their parts."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import TypeGuard, cast

from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    FixedBitwidthType,
    IndexType,
    IntAttr,
    IntegerType,
    NoneAttr,
    Signedness,
    TensorType,
    VectorType,
    i1,
    i8,
    i16,
    i32,
    i64,
)
from xdsl.ir import Attribute

from tritonx.ir.internals import unchecked

Shape = tuple[int, ...]

INDEX = IndexType()
_NO_ENCODING = NoneAttr()
_COMMON_INTEGERS: dict[int, IntegerType] = {1: i1, 8: i8, 16: i16, 32: i32, 64: i64}
_FLOAT_CLASSES = frozenset(getattr(AnyFloat, "__args__", ()))


def integer_type(width: int) -> IntegerType:
    return _COMMON_INTEGERS.get(width) or IntegerType(width)


def tensor_type(
    shape: Sequence[int], element: Attribute, encoding: Attribute | None = None
) -> TensorType:
    """Like `TensorType`, but usually one object for equal types, which makes `==` quick."""
    return _tensor_type(tuple(shape), element, encoding)


@lru_cache(maxsize=4096)
def _tensor_type(shape: Shape, element: Attribute, encoding: Attribute | None) -> TensorType:
    return unchecked(
        TensorType,
        shape=_shape_attribute(shape),
        element_type=element,
        encoding=_NO_ENCODING if encoding is None else encoding,
        _dimensions=shape,
    )


@lru_cache(maxsize=1024)
def _shape_attribute(shape: Shape) -> ArrayAttr[IntAttr]:
    return ArrayAttr([IntAttr(size) for size in shape])


def is_tensor(attribute: Attribute) -> TypeGuard[TensorType]:
    return type(attribute) is TensorType


def is_integer(attribute: Attribute) -> TypeGuard[IntegerType]:
    """True for a signless integer type, the only kind that `arith` computes with."""
    return type(attribute) is IntegerType and attribute.signedness.data is Signedness.SIGNLESS


def is_float(attribute: Attribute) -> TypeGuard[AnyFloat]:
    return type(attribute) in _FLOAT_CLASSES


def shape_of(attribute: Attribute) -> Shape:
    """The shape of a tensor or a vector; `()` for any other type."""
    if type(attribute) is TensorType:
        return attribute.__dict__.get("_dimensions") or attribute.get_shape()
    return attribute.get_shape() if type(attribute) is VectorType else ()


def element_count(attribute: Attribute) -> int:
    return prod(shape_of(attribute))


def element_of(attribute: Attribute) -> Attribute:
    """The element type of a tensor or a vector; any other type itself."""
    if type(attribute) is TensorType or type(attribute) is VectorType:
        return attribute.element_type
    return attribute


def encoding_of(attribute: Attribute) -> Attribute | None:
    if type(attribute) is TensorType and type(attribute.encoding) is not NoneAttr:
        return attribute.encoding
    return None


def with_element(attribute: Attribute, element: Attribute) -> Attribute:
    """The type of the same shape and encoding; for a scalar, `element` itself."""
    if type(attribute) is TensorType:
        return _tensor_type(shape_of(attribute), element, encoding_of(attribute))
    if type(attribute) is VectorType:
        return VectorType(element, attribute.shape, attribute.scalable_dims)
    return element


def with_encoding(tensor: Attribute, encoding: Attribute | None) -> TensorType:
    return _tensor_type(shape_of(tensor), element_of(tensor), encoding)


def bool_like(attribute: Attribute) -> Attribute:
    return with_element(attribute, i1)


def bit_width(attribute: Attribute) -> int:
    """The bits of one element. Indices and pointers count 64."""
    element = element_of(attribute)
    if type(element) is IntegerType or type(element) in _FLOAT_CLASSES:
        return cast(FixedBitwidthType, element).bitwidth
    return 64
