"""What the encodings of buffers have in common."""

from typing import ClassVar

from xdsl.ir import Attribute

from tritonx.dialects.encodings.base import Encoding
from tritonx.dialects.encodings.fields import Bases
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout

OFFSET, PARTITION = "offset", "partition"

Padding = tuple[tuple[int, int], ...]
"""Pairs of an interval and of the number of elements left empty after each such interval."""


class MemoryEncoding(Encoding):
    """Lays out a buffer. Its layout maps an address and a block to an element, padding aside."""

    MEMORY_SPACE: ClassVar[Attribute]

    @property
    def cta_bases(self) -> Bases:
        """For each bit of a CTA's index, which part of the buffer it selects."""
        raise NotImplementedError

    @property
    def padding(self) -> Padding:
        return ()

    def view_layout(self, shape: Shape, allocated: Shape, element_bits: int) -> LinearLayout:
        """The layout of a view. That is its allocation's, if swizzling may depend on all of it."""
        return self.linear_layout(allocated)

    def verify_buffer(self, shape: Shape, allocated: Shape, element_bits: int) -> None:
        """Raises `VerifyException` unless a view can have this encoding. Shapes include stages."""


class SharedMemorySpace(Record):
    """`#ttg.shared_memory`"""

    name = "ttg.shared_memory"
    ALIAS = "smem"


class SharedEncoding(MemoryEncoding):
    """Lays out a buffer of shared memory, whose addresses are offsets in elements."""

    ALIAS = "shared"
    MEMORY_SPACE: ClassVar[Attribute] = SharedMemorySpace()

    @property
    def alignment(self) -> int:
        """In bytes."""
        return 16
