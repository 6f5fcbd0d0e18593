"""Ops that make another view of a buffer, and move no data."""

from math import prod
from typing import cast

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.encodings.memory import MemoryEncoding, SharedEncoding
from tritonx.dialects.encodings.shared_linear import transposed_shared
from tritonx.dialects.tt.base import declared_num_warps
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.reinterpretation import verify_reinterpretation
from tritonx.dialects.ttg.rules import require_same_element
from tritonx.dialects.ttg.types import MemDescType, memdesc_of
from tritonx.ir.constants import ints_of
from tritonx.ir.definitions.constraints import I32_ARRAY, require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import Shape
from tritonx.linear import tensors

VIEW_TYPES = "attr-dict `:` qualified(type($src)) `->` qualified(type($result))"


def verify_part(src: SSAValue, result: SSAValue) -> None:
    """The rules for any view of a part of a buffer."""
    require_same_element(src, result)
    require(memdesc_of(src).encoding is memdesc_of(result).encoding, "the source's encoding")


def verify_slice(src: SSAValue, result: SSAValue) -> None:
    """The rules for a part that has all the dimensions of its source."""
    verify_part(src, result)
    source, view = memdesc_of(src), memdesc_of(result)
    require(view.rank == source.rank, f"a result of the source's rank, {source.rank}")
    require(
        view.alloc_shape == source.alloc_shape,
        f"the result to name the source's allocation, {list(source.alloc_shape)}",
    )


def _require_same_kind(source: MemDescType, view: MemDescType) -> None:
    require(view.memory_space is source.memory_space, "the source's memory space")
    require(view.mutable == source.mutable, "a result that is mutable just if the source is")


class MemDescIndexOp(GpuOp):
    """One stage of a buffer."""

    name = "ttg.memdesc_index"
    src = operand_def(MemDescType)
    index = operand_def(i32)
    result = result_def(MemDescType)
    traits = traits_def(Pure())
    assembly_format = f"$src `[` $index `]` {VIEW_TYPES}"

    def verify_(self) -> None:
        verify_part(self.src, self.result)
        source, view = self.src.type, self.result.type
        require(
            view.shape == source.shape[1:] == source.tile_shape,
            f"a source with stages and a result that is one of them, {list(source.tile_shape)}",
        )
        require(
            len(source.alloc_shape) == source.rank and not source.is_partial_tile,
            "a source whose stages are whole tiles of its allocation",
        )
        # Triton 3.5 names the allocation of all stages, and its modules state their warps.
        is_older = view.alloc_shape == source.alloc_shape and declared_num_warps(self) is not None
        require(
            view.alloc_shape == view.shape or is_older, "a result whose allocation is the one stage"
        )


class _ViewOp(GpuOp):
    src = operand_def(MemDescType)
    result = result_def(MemDescType)
    traits = traits_def(Pure())
    assembly_format = f"$src {VIEW_TYPES}"


class MemDescSubsliceOp(_ViewOp):
    """The part of a buffer of shared memory that starts at `offsets`."""

    name = "ttg.memdesc_subslice"
    offsets = prop_def(I32_ARRAY)
    assembly_format = f"$src `` $offsets {VIEW_TYPES}"

    def verify_(self) -> None:
        verify_slice(self.src, self.result)
        source, view, offsets = self.src.type, self.result.type, ints_of(self.offsets)
        encoding = source.encoding
        require(isinstance(encoding, SharedEncoding), "a buffer of shared memory")
        require(len(offsets) == source.rank, f"{source.rank} offsets, found {len(offsets)}")
        for offset, size, whole in zip(offsets, view.shape, source.shape):
            require(
                0 <= offset <= whole - size,
                f"a slice within the source, but {size} elements from {offset} leave its {whole}",
            )
        if view.shape == source.shape:
            return
        require(
            not encoding.padding or encoding.rank == source.rank, "a padded source without stages"
        )
        for dim, offset in enumerate(offsets[-encoding.rank :]):
            size = view.tile_shape[dim]
            require(offset % size == 0, f"the offset {offset} to be a multiple of the size {size}")
        _require_unswizzled_cuts(source, view)


def _require_unswizzled_cuts(source: MemDescType, view: MemDescType) -> None:
    """The choice of a slice must add to the address, not mix with the bits within the slice."""
    addresses = source.layout.pseudo_invert().bases
    for dim, (size, whole) in enumerate(zip(view.tile_shape, source.tile_shape)):
        cuts = addresses[tensors.dim_name(dim)][size.bit_length() - 1 : whole.bit_length() - 1]
        require(
            all(address[0].bit_count() <= 1 for address in cuts),
            f"a slice that holds whole swizzling patterns, but {size} elements cut through one",
        )


class MemDescTransOp(_ViewOp):
    """The view whose dimension `i` is dimension `order[i]` of the source."""

    name = "ttg.memdesc_trans"
    order = prop_def(I32_ARRAY)

    def verify_(self) -> None:
        require_same_element(self.src, self.result)
        source, view, order = self.src.type, self.result.type, ints_of(self.order)
        _require_same_kind(source, view)
        unchanged = tuple(range(source.rank))
        require(tuple(sorted(order)) == unchanged, f"an order of the {source.rank} dimensions")
        shape = tuple(source.shape[dim] for dim in order)
        require(view.shape == shape, f"a result of shape {list(shape)}")
        outer, inner = source.alloc_shape[: -source.rank], source.alloc_shape[-source.rank :]
        allocated = outer + tuple(inner[dim] for dim in order)
        require(view.alloc_shape == allocated, f"a result in an allocation of {list(allocated)}")
        wanted = source.encoding
        if order != unchanged:
            require(isinstance(wanted, SharedEncoding), "a buffer of shared memory")
            require(wanted.rank == source.rank, "a source without stages")
            wanted = transposed_shared(cast(SharedEncoding, wanted), inner, order)
        require(
            wanted is view.encoding or _alike(wanted, view.encoding, view.tile_shape),
            f"an encoding equivalent to {spell(wanted)}",
        )


def _alike(first: MemoryEncoding, second: MemoryEncoding, shape: Shape) -> bool:
    return (
        first.rank == second.rank
        and first.padding == second.padding
        and first.linear_layout(shape) == second.linear_layout(shape)
    )


class MemDescReshapeOp(_ViewOp):
    """The same elements, in row-major order, under another shape."""

    name = "ttg.memdesc_reshape"

    def verify_(self) -> None:
        require_same_element(self.src, self.result)
        source, view = self.src.type, self.result.type
        _require_same_kind(source, view)
        count = prod(source.shape)
        require(prod(view.shape) == count, f"a result with the source's {count} elements")
        require(source.alloc_shape[-source.rank :] == source.shape, "a source that is not a slice")
        allocated = source.alloc_shape[: -source.rank] + view.shape
        require(view.alloc_shape == allocated, f"a result in an allocation of {list(allocated)}")
        if source.shape == source.tile_shape and view.shape == view.tile_shape:
            require(
                view.encoding.padding == source.encoding.padding
                and view.layout == tensors.reshape(source.layout, view.shape),
                "an encoding that leaves every element at its address",
            )


class MemDescReinterpretOp(_ViewOp):
    """The same bytes, under another shape, element type or encoding."""

    name = "ttg.memdesc_reinterpret"

    def verify_(self) -> None:
        source, view = self.src.type, self.result.type
        _require_same_kind(source, view)
        verify_reinterpretation(source, view)
