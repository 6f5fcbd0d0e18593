"""What a load or a store costs on an Intel GPU, given its layout.

A 2D block load moves a whole rectangle for a warp in one message, if the layout puts the
rectangle where the hardware delivers it. Any other load gathers each thread's elements.
"""

from dataclasses import dataclass
from math import prod

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Operation

from tritonx.dialects.encodings import BlockedEncoding, layout_of
from tritonx.dialects.encodings.base import contiguous_run
from tritonx.ir.types import bit_width, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import BLOCK, LANE, REGISTER

BLOCK_IO = "ttig.block_io"
"""Marks a load that may use 2D block I/O, and says which dimension is contiguous in memory."""

_MAX_HEIGHT = 32
_MAX_ROW_BITS, _MAX_TRANSPOSED_ROW_BITS = 512, 256
_DWORD_BITS, _QWORD_BITS = 32, 64
_TRANSPOSED_QWORD_HEIGHT = 8
_MAX_BLOCKS = 4
_REGISTER_FILE_ROW_BITS = 512
_VECTOR_BITS = 128

_Step = tuple[int, int]
"""A basis that moves along one dimension: that dimension, and how far."""


def lane_dimension(tensor_type: Attribute) -> int | None:
    """The dimension along which lane 1 is the neighbour of lane 0, if there is one."""
    lanes = _steps(layout_of(tensor_type), LANE)
    return lanes[0][0] if lanes and lanes[0] else None


def coalesced_store_encoding(
    tensor_type: Attribute, num_warps: int, threads_per_warp: int
) -> BlockedEncoding:
    """The encoding that Intel's coalescing gives to the value of a descriptor store."""
    shape, blocks = shape_of(tensor_type), layout_of(tensor_type).flat_bases(BLOCK)
    threads = num_warps * threads_per_warp << sum(map(bool, blocks))
    vector = max(1, min(prod(shape) // threads, _VECTOR_BITS // bit_width(tensor_type)))
    sizes = (*(1 for _ in shape[1:]), vector)
    return BlockedEncoding.spread(shape, num_warps, threads_per_warp, 1 << len(blocks), sizes)


def gather_messages(tensor_type: Attribute) -> int:
    """An estimate of the messages that a load of this type sends without block I/O."""
    return prod(shape_of(tensor_type)) // contiguous_run(layout_of(tensor_type))[1]


def block_messages(load: Operation, tensor_type: Attribute) -> int | None:
    """The block messages that `load` would send for a result of this type; None if none fits."""
    shape, layout = shape_of(tensor_type), layout_of(tensor_type)
    mode, fast = load.attributes.get(BLOCK_IO), lane_dimension(tensor_type)
    if mode is not None and fast is not None and len(shape) >= 2:
        contiguous = len(shape) - (2 if mode == StringAttr("column_major") else 1)
        rectangle = _Rectangle(layout, bit_width(tensor_type), fast, contiguous)
        if message := rectangle.message("ttig.one_matrix_per_load" in load.attributes):
            rows, columns = shape[message.row_dim], shape[fast]
            return max(1, rows // message.height) * max(1, columns // message.width)
    return None


@dataclass(frozen=True)
class _Message:
    row_dim: int
    height: int
    width: int


class _Rectangle:
    """Grows the rectangle of one message, a bit of a register or of a lane at a time."""

    def __init__(self, layout: LinearLayout, bits: int, fast: int, contiguous: int) -> None:
        self.bits, self.fast, self.contiguous = bits, fast, contiguous
        self.transposed = fast != contiguous
        self.lanes = _steps(layout, LANE)
        self.unused = _steps(layout, REGISTER)
        self.used: list[_Step | None] = []
        self.extent = [1] * len(layout.out_dims)
        qwords = self.transposed and bits == _QWORD_BITS
        self.max_height = _TRANSPOSED_QWORD_HEIGHT if qwords else _MAX_HEIGHT
        self.max_row = (_MAX_TRANSPOSED_ROW_BITS if self.transposed else _MAX_ROW_BITS) // bits

    def message(self, one_matrix: bool) -> _Message | None:
        """None if no block load delivers the layout."""
        if self.bits > _QWORD_BITS:
            return None
        word_bits = _DWORD_BITS if self.transposed else _QWORD_BITS
        packed = self._grow(self.contiguous, max(1, word_bits // self.bits))
        if self.transposed and packed * self.bits < word_bits:
            return None
        if not self._add_lanes(may_interleave=packed == 1):
            return None
        spanned = [dim for dim, size in enumerate(self.extent) if size > 1 and dim != self.fast]
        if len(spanned) > 1:
            return None
        if self.transposed:
            return self._transposed_message(spanned, packed, one_matrix)
        return self._plain_message(spanned, packed)

    def _grow(self, dim: int, limit: int) -> int:
        """Takes the registers that continue the rectangle along `dim`; returns by what factor."""
        before = self.extent[dim]
        for step in list(self.unused):
            if step == (dim, self.extent[dim]) and self.extent[dim] < limit:
                self.unused.remove(step)
                self.used.append(step)
                self.extent[dim] *= 2
        return self.extent[dim] // before

    def _add_lanes(self, may_interleave: bool) -> bool:
        for step in self.lanes:
            if step is None:
                return False
            dim, distance = step
            if may_interleave and dim != self.fast and distance != self.extent[dim]:
                # The hardware can interleave narrow rows into dwords, which Intel calls VNNI.
                may_interleave = False
                rows = self._grow(dim, self.extent[dim] * max(1, _DWORD_BITS // self.bits))
                if rows * self.bits != _DWORD_BITS:
                    return False
            if distance != self.extent[dim]:
                return False
            self.extent[dim] *= 2
        return True

    def _row_dim(self, spanned: list[int], default: int) -> int:
        stepped = (step[0] for step in self.unused if step and step[0] != self.fast)
        return spanned[0] if spanned else next(stepped, default)

    def _plain_message(self, spanned: list[int], packed: int) -> _Message | None:
        last = len(self.extent) - 1
        row_dim = self._row_dim(spanned, default=last - 1 if self.fast == last else last)
        width = self.extent[self.fast]
        if self.extent[row_dim] > self.max_height or not self._row_fits(width, packed):
            return None
        self._grow(row_dim, self.max_height)
        height = self.extent[row_dim]
        if height * width * self.bits >= _REGISTER_FILE_ROW_BITS:
            self._grow(self.fast, min(self.max_row, _MAX_BLOCKS * width))
        return _Message(row_dim, height, self.extent[self.fast])

    def _transposed_message(
        self, spanned: list[int], packed: int, one_matrix: bool
    ) -> _Message | None:
        row_dim = self._row_dim(spanned, default=self.contiguous)
        if row_dim != self.contiguous or self.extent[self.fast] > self.max_height:
            return None
        if not one_matrix and self.extent[row_dim] == packed:
            self._grow(self.fast, self.max_height)
        self._grow(row_dim, self.max_row)
        height, width = self.extent[self.fast], self.extent[row_dim]
        if self.bits == _QWORD_BITS and height != _TRANSPOSED_QWORD_HEIGHT:
            return None
        # The hardware hands out each word, then the words down a column, then the next column.
        along_row = [(row_dim, 1 << bit) for bit in range(width.bit_length() - 1)]
        down_column = [(self.fast, 1 << bit) for bit in range(height.bit_length() - 1)]
        in_word = packed.bit_length() - 1
        delivered = [*along_row[:in_word], *down_column, *along_row[in_word:]]
        held = [*self.used[:in_word], *self.lanes, *self.used[in_word:]]
        fits = held == delivered and self._row_fits(width, packed)
        return _Message(row_dim, height, width) if fits else None

    def _row_fits(self, width: int, packed: int) -> bool:
        return packed * self.bits >= 8 and _DWORD_BITS // self.bits <= width <= self.max_row


def _steps(layout: LinearLayout, in_dim: str) -> list[_Step | None]:
    moves = ([move for move in enumerate(basis) if move[1]] for basis in layout.bases[in_dim])
    return [each[0] if len(each) == 1 else None for each in moves]
