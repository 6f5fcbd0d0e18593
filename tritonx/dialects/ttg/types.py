"""The types of TritonGPU."""

from functools import cached_property
from math import prod
from typing import Any, Self, cast

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, SSAValue, TypeAttribute

from tritonx.dialects.encodings.memory import MemoryEncoding
from tritonx.ir.definitions.attributes import ParametrizedRecord, Record
from tritonx.ir.definitions.constraints import Kind, require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter, spell, spell_shape
from tritonx.ir.types import Shape, bit_width, element_of, encoding_of, is_tensor, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.bits import is_power_of_two


class AsyncTokenType(Record, TypeAttribute):
    """`!ttg.async.token`: orders asynchronous ops."""

    name = "ttg.async.token"


ASYNC_TOKEN = AsyncTokenType()


class MemDescType(ParametrizedRecord, TypeAttribute):
    """`!ttg.memdesc<2x64x32xf16, #shared, #smem, mutable, 2x64x64>`: a view of a buffer.

    The encoding lays out the last dimensions, a *tile*. A dimension before them counts the
    *stages* of a pipeline, each with a tile of its own. `alloc_shape` is that of the whole buffer.
    """

    name = "ttg.memdesc"
    shape: Shape
    element_type: Attribute
    encoding: MemoryEncoding
    memory_space: Attribute
    mutable: bool
    alloc_shape: Shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def _is_barrier_ring(self) -> bool:
        """Triton 3.4 has `3xi64` where later versions have three stages, `3x1xi64`."""
        allocated = self.alloc_shape
        is_odd = not is_power_of_two(allocated[0])
        return len(allocated) == 1 and self.element_type == i64 and is_odd

    @property
    def tile_shape(self) -> Shape:
        return (1,) if self._is_barrier_ring else self.shape[-self.encoding.rank :]

    @property
    def alloc_tile_shape(self) -> Shape:
        return (1,) if self._is_barrier_ring else self.alloc_shape[-self.encoding.rank :]

    @property
    def stages(self) -> int:
        return prod(self.shape) // prod(self.tile_shape)

    @property
    def is_partial_tile(self) -> bool:
        return self.tile_shape != self.alloc_tile_shape

    @cached_property
    def layout(self) -> LinearLayout:
        """The element of a tile at each address, padding aside."""
        return self.encoding.view_layout(
            self.tile_shape, self.alloc_tile_shape, bit_width(self.element_type)
        )

    def verify(self) -> None:
        shape, allocated, encoding = self.shape, self.alloc_shape, self.encoding
        bits = bit_width(self.element_type)
        require(shape, "a buffer with at least one dimension")
        require(bits > 0 and bits % 8 == 0, f"elements of whole bytes, found {bits} bits")
        require(min(shape + allocated) > 0, "every size of a buffer to be known and positive")
        require(len(allocated) >= len(shape), "the allocation to have every dimension of the view")
        require(
            isinstance(encoding, MemoryEncoding),
            f"an encoding of shared or tensor memory, found {spell(encoding)}",
        )
        require(
            self.rank - encoding.rank in (0, 1),
            f"{encoding.rank} dimensions as in the encoding, or one more for stages, "
            f"found {self.rank}",
        )
        for sizes in (self.tile_shape, self.alloc_tile_shape):
            require(
                all(map(is_power_of_two, sizes)),
                f"sizes that are powers of two, found {list(sizes)}",
            )
        require(
            all(size <= whole for size, whole in zip(shape, allocated[-self.rank :])),
            f"a view that fits its allocation {list(allocated)}, found {list(shape)}",
        )
        require(
            self.memory_space is encoding.MEMORY_SPACE,
            f"the memory space {spell(encoding.MEMORY_SPACE)} for this encoding",
        )
        encoding.verify_buffer(shape, allocated, bits)

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        shape, element = reader.shape(), reader.type()
        reader.expect(",")
        encoding: Any = reader.attribute()
        reader.expect(",")
        space, more = reader.attribute(), reader.accept(",")
        mutable = more and reader.accept_word("mutable")
        if mutable:
            more = reader.accept(",")
        allocated = (*reader.shape(), reader.integer()) if more else shape
        reader.expect(">")
        return cls(shape, element, encoding, space, mutable, allocated)

    def spell(self, writer: AttributeWriter) -> str:
        fields = [*map(writer.attribute, (self.element_type, self.encoding, self.memory_space))]
        if self.mutable:
            fields.append("mutable")
        if self.alloc_shape != self.shape:
            fields.append("x".join(map(str, self.alloc_shape)))
        return f"<{spell_shape(self.shape)}{', '.join(fields)}>"


TENSOR_OR_MEMDESC: Kind[Attribute] = Kind(
    "a tensor or a memdesc", lambda found: is_tensor(found) or isinstance(found, MemDescType)
)


def memdesc_of(value: SSAValue) -> MemDescType:
    """The type of an operand or result that its op constrains to be a memdesc."""
    return cast(MemDescType, value.type)


def contents_of(value: SSAValue) -> tuple[Shape, Attribute, Attribute | None]:
    """The shape, element type and encoding of a tensor or a memdesc."""
    found = value.type
    if isinstance(found, MemDescType):
        return found.shape, found.element_type, found.encoding
    return shape_of(found), element_of(found), encoding_of(found)
