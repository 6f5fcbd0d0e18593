"""Pointers and tensor descriptors, and the kinds of type that Triton's ops accept."""

from typing import Any, Self

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerType, TensorType, i1, i32, i64
from xdsl.ir import Attribute, TypeAttribute

from tritonx.ir.definitions.attributes import ParametrizedRecord
from tritonx.ir.definitions.constraints import Kind, require, tensor_of
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter, spell_shape
from tritonx.ir.types import (
    Shape,
    element_of,
    encoding_of,
    integer_type,
    is_float,
    is_integer,
    is_tensor,
    shape_of,
    tensor_type,
    with_element,
)

_GLOBAL = "global"
_ADDRESS_SPACES = (_GLOBAL, "descriptor", "constant")
_FLOAT_NAMES = ("f8E4M3FN", "f8E4M3FNUZ", "f8E5M2", "f8E5M2FNUZ", "f16", "bf16", "f32", "f64")
_INTEGER_WIDTHS = (1, 4, 8, 16, 32, 64)


class PointerType(ParametrizedRecord, TypeAttribute):
    """`!tt.ptr<f32>` or `!tt.ptr<f32, "constant">`. Triton 3.8 numbers the address spaces."""

    name = "tt.ptr"
    pointee: Attribute
    address_space: str | int = _GLOBAL

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        pointee, space = reader.type(), _GLOBAL
        if reader.accept(","):
            space = reader.string() if reader.peek('"') else reader.integer()
        reader.expect(">")
        return cls(pointee, _GLOBAL if space == 1 else space)

    def spell(self, writer: AttributeWriter) -> str:
        space = self.address_space
        suffix = "" if space == _GLOBAL else f', "{space}"' if type(space) is str else f", {space}"
        return f"<{writer.attribute(self.pointee)}{suffix}>"

    def verify(self) -> None:
        pointee, space = element_of(self.pointee), self.address_space
        require(
            type(pointee) in (IntegerType, PointerType) or is_float(pointee),
            "a pointer to an integer or a float",
        )
        require(
            type(space) is int or space in _ADDRESS_SPACES,
            f"an address space among {', '.join(_ADDRESS_SPACES)}",
        )


class AnyTensorDescType(ParametrizedRecord, TypeAttribute):
    """The descriptor of a tensor in global memory that is accessed one block at a time."""

    shape: Shape
    element_type: Attribute
    shared_layout: Attribute | None = None
    wraps_tensor: bool = False
    """Whether it is written as in Triton 3.6 and 3.7, around the block's tensor type."""

    @property
    def block_type(self) -> TensorType:
        """The type of one block, whose integers have no sign."""
        element = self.element_type
        if isinstance(element, IntegerType):
            element = integer_type(element.width.data)
        return tensor_type(self.shape, element)

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        shape, element = reader.shape(), reader.type()
        if is_tensor(element) and not shape:
            found = cls(shape_of(element), element_of(element), encoding_of(element), True)
        else:
            found = cls(shape, element, reader.attribute() if reader.accept(",") else None)
        reader.expect(">")
        return found

    def spell(self, writer: AttributeWriter) -> str:
        text = spell_shape(self.shape) + writer.attribute(self.element_type)
        if self.shared_layout is not None:
            text += f", {writer.attribute(self.shared_layout)}"
        return f"<tensor<{text}>>" if self.wraps_tensor else f"<{text}>"

    def verify(self) -> None:
        require(DYNAMIC_INDEX not in self.shape, "a block of static shape")
        require(not is_tensor(self.element_type), "a scalar element type")


class TensorDescType(AnyTensorDescType):
    """`!tt.tensordesc<128x64xf16, #shared>`"""

    name = "tt.tensordesc"


def pointee_like(pointers: Attribute) -> Attribute:
    """What loading through a pointer, or a tensor of them, gives."""
    element = element_of(pointers)
    return with_element(pointers, element.pointee) if type(element) is PointerType else pointers


def mask_like(pointers: Attribute) -> Attribute:
    """The type of a mask for a load or a store."""
    return with_element(pointers if is_tensor(pointers) else pointee_like(pointers), i1)


def pointer_like(values: Attribute) -> Attribute:
    return with_element(values, PointerType(element_of(values)))


def scalar_or_tensor(element: Kind[Any]) -> Kind[Attribute]:
    return Kind(
        f"{element.description}, or a tensor of such",
        lambda found: element.accepts(found.element_type if is_tensor(found) else found),
    )


FLOAT = Kind[Attribute](
    "a float of 8 to 64 bits", lambda found: is_float(found) and found.name in _FLOAT_NAMES
)
INTEGER = Kind[Attribute](
    "i1, i4, i8, i16, i32 or i64",
    lambda found: is_integer(found) and found.width.data in _INTEGER_WIDTHS,
)
POINTER = Kind[Attribute]("a pointer", lambda found: type(found) is PointerType)
NUMBER = Kind[Attribute](
    "an integer or a float", lambda found: INTEGER.accepts(found) or FLOAT.accepts(found)
)
SCALAR = Kind[Attribute](
    "an integer, a float or a pointer",
    lambda found: type(found) is PointerType or NUMBER.accepts(found),
)

FLOAT_LIKE, FLOAT_TENSOR = scalar_or_tensor(FLOAT), tensor_of(FLOAT)
INT_LIKE, INT_TENSOR = scalar_or_tensor(INTEGER), tensor_of(INTEGER)
POINTER_LIKE, POINTER_TENSOR = scalar_or_tensor(POINTER), tensor_of(POINTER)
BOOL_LIKE = scalar_or_tensor(Kind("i1", lambda found: found == i1))
I32_LIKE = scalar_or_tensor(Kind("i32", lambda found: found == i32))
I64_LIKE = scalar_or_tensor(Kind("i64", lambda found: found == i64))
NUMBER_TENSOR = tensor_of(NUMBER)
TENSOR = tensor_of(SCALAR)
SCALAR_OR_TENSOR = scalar_or_tensor(SCALAR)
ANY_DESCRIPTOR = Kind[AnyTensorDescType](
    "a tensor descriptor", lambda found: isinstance(found, AnyTensorDescType)
)
