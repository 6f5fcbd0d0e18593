"""Buffers of shared memory and tensor memory, which find races between the ops that use them.

Elements lie where their encoding puts them, padding aside, so that `ttg.memdesc_reinterpret` sees
the right bytes. An allocation has one *plane* for each CTA and each row of tensor memory, and the
stages of a pipeline follow each other within every plane.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import prod
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects.encodings.memory import OFFSET, MemoryEncoding
from tritonx.dialects.encodings.tensor_memory import COLUMN
from tritonx.dialects.ttg.types import MemDescType
from tritonx.interpreter.clocks import Barrier, Event, Partition
from tritonx.interpreter.errors import Hazard, InterpreterError
from tritonx.interpreter.numbers import Array, DType, dtype_of, require_size
from tritonx.ir.errors import Invalid
from tritonx.ir.types import Shape
from tritonx.linear.tensors import dim_names

_WIDEST_ELEMENT = 8


class _Use(NamedTuple):
    """Of the accesses that agree in all this, only the latest matters."""

    timeline: object
    writes: bool
    footprint: int


@dataclass(eq=False)
class _Storage:
    data: Array
    plane_bytes: int
    accesses: dict[_Use, tuple[Operation, Event]] = field(default_factory=dict)
    barriers: dict[int, Barrier | None] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Buffer:
    """The value of a `!ttg.memdesc`."""

    storage: _Storage
    dtype: DType
    places: Array
    """The index in `elements` of each element of this view."""
    stray_index: Operation | None = None
    """The op that made this view from an index out of range, if one did."""

    @staticmethod
    def allocate(type: MemDescType) -> Buffer:
        dtype, allocated = dtype_of(type.element_type), type.alloc_shape[-type.rank :]
        require_size(*allocated)
        tile = _tile(type.encoding, type.alloc_tile_shape)
        plane_bytes = tile.width * prod(allocated[: -type.encoding.rank]) * dtype.itemsize
        plane_bytes += -plane_bytes % _WIDEST_ELEMENT
        storage = _Storage(np.zeros(tile.plane_count * plane_bytes, np.uint8), plane_bytes)
        return Buffer(storage, dtype, _places(type, plane_bytes // dtype.itemsize))

    def reinterpret(self, type: MemDescType) -> Buffer:
        dtype = dtype_of(type.element_type)
        places = _places(type, self.storage.plane_bytes // dtype.itemsize)
        places = places + self._start // dtype.itemsize
        if places.max() >= self.storage.data.size // dtype.itemsize:
            raise InterpreterError("a view that leaves its allocation is not supported")
        return replace(self, dtype=dtype, places=places)

    def view(self, places: Array) -> Buffer:
        return Buffer(self.storage, self.dtype, places, self.stray_index)

    @property
    def elements(self) -> Array:
        return self.storage.data.view(self.dtype)

    def get(self) -> Array:
        return self.elements.take(self.places)

    def set(self, values: Array) -> None:
        self.elements[self.places] = values

    @property
    def barrier(self) -> Barrier | None:
        return self.storage.barriers.get(self._start)

    def hold(self, barrier: Barrier | None) -> None:
        self.storage.barriers[self._start] = barrier

    def access(self, op: Operation, partition: Partition, event: Event, verb: str) -> None:
        """Notes that `op` has the buffer until `event`. Any `verb` but "reads" is a write."""
        use = _Use(event.timeline, verb != "reads", self._footprint)
        # Of the asynchronous units, only the tensor core is sure to work in order.
        in_order = event.timeline if event.timeline is partition.tensor_core else None
        for other, (other_op, end) in self.storage.accesses.items():
            if (
                (use.writes or other.writes)
                and other.timeline is not in_order
                and not partition.clock.covers(end)
                and use.footprint & other.footprint
            ):
                doing = "writing" if other.writes else "reading"
                summary = f"{op.name} {verb} a buffer that {other_op.name} may still be {doing}"
                raise Hazard(summary, other_op, op)
        self.storage.accesses[use] = op, event

    def forget(self, kind: type[Operation]) -> None:
        """From now on, nothing races with the accesses that ops of this kind have made."""
        accesses = self.storage.accesses
        for use in [use for use, (op, _) in accesses.items() if isinstance(op, kind)]:
            del accesses[use]

    @property
    def _start(self) -> int:
        return int(self.places.flat[0]) * self.dtype.itemsize

    @cached_property
    def _footprint(self) -> int:
        """One bit for each byte of the view."""
        size, first = self.dtype.itemsize, int(self.places.min())
        span = int(self.places.max()) + 1 - first
        if span == self.places.size:
            return (1 << span * size) - 1 << first * size
        held = np.zeros(span, np.bool_)
        held[self.places - first] = True
        bits = np.packbits(held.repeat(size), bitorder="little")
        return int.from_bytes(bits.tobytes(), "little") << first * size


class _Tile(NamedTuple):
    planes: Array
    offsets: Array
    """The plane of each element, and its offset there."""
    plane_count: int
    width: int


@lru_cache(maxsize=64)
def _tile(encoding: MemoryEncoding, shape: Shape) -> _Tile:
    try:
        layout = encoding.linear_layout(shape)
    except Invalid as error:
        raise InterpreterError(f"a buffer has no layout: {error.message}") from None
    along = COLUMN if COLUMN in layout.in_dims else OFFSET
    inverse = layout.pseudo_invert().transpose_outs(sorted(layout.in_dims, key=along.__ne__))
    addresses = np.zeros(1, np.int64)
    for dim in reversed(dim_names(len(shape))):
        for basis in inverse.flat_bases(dim):
            addresses = np.concatenate((addresses, addresses ^ basis))
    width = layout.in_dims[along]
    planes, offsets = np.divmod(addresses.reshape(shape), width)
    return _Tile(planes, offsets, prod(layout.in_dims.values()) // width, width)


@lru_cache(maxsize=64)
def _places(type: MemDescType, plane_elements: int) -> Array:
    tile = _tile(type.encoding, type.alloc_tile_shape)
    places = (tile.planes * plane_elements + tile.offsets)[*map(slice, type.tile_shape)]
    return np.add.outer(np.arange(type.stages) * tile.width, places).reshape(type.shape)
