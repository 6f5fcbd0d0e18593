"""When `ttg.memdesc_reinterpret` stays within the memory that its source owns."""

from itertools import count

from tritonx.dialects.encodings.memory import OFFSET, PARTITION
from tritonx.dialects.encodings.tensor_memory import COLUMN, COLUMN_BITS, ROW, rows_used
from tritonx.dialects.ttg.rules import bits_of_ctas_left_out
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.definitions.constraints import require
from tritonx.ir.types import bit_width
from tritonx.linear import LinearLayout
from tritonx.linear.bits import Span


def verify_reinterpretation(source: MemDescType, view: MemDescType) -> None:
    whole = source.encoding.linear_layout(source.alloc_tile_shape)
    require(
        PARTITION not in whole.in_dims and PARTITION not in view.layout.in_dims,
        "buffers that are not partitioned",
    )
    require(
        _padding_in_bytes(source) == _padding_in_bytes(view), "the source's padding, byte for byte"
    )
    require(not view.is_partial_tile, "a result that is not a slice")
    if source.is_partial_tile:
        require(not source.encoding.padding, "a padded source not to be a slice")
        require(not bits_of_ctas_left_out(source), "a source that has a part in every CTA")
    address, unit = OFFSET, "bytes"
    if COLUMN in whole.in_dims:
        address, unit = COLUMN, "columns"
        _verify_rows(source, view, whole)
    needed, owned = _footprint(view, address), _footprint(source, address)
    if source.is_partial_tile:
        run = _contiguous_addresses(source, whole, address)
        if run < whole.in_dims[address]:
            owned = _units(run, source, address)
    require(
        needed <= owned,
        f"a result within the {owned} contiguous {unit} of the source, but it takes {needed}",
    )


def _padding_in_bytes(view: MemDescType) -> list[tuple[int, int]]:
    size = bit_width(view.element_type) // 8
    return [(interval * size, padding * size) for interval, padding in view.encoding.padding]


def _verify_rows(source: MemDescType, view: MemDescType, whole: LinearLayout) -> None:
    rows = zip(whole.flat_bases(ROW), source.layout.flat_bases(ROW), view.layout.flat_bases(ROW))
    require(
        rows_used(view.layout) <= rows_used(source.layout)
        and not any(allocated and not visible and used for allocated, visible, used in rows),
        "a result within the rows of tensor memory that the source has",
    )


def _units(elements: int, view: MemDescType, address: str) -> int:
    """Rounded up to bytes of shared memory, or to columns of tensor memory."""
    return -(-elements * bit_width(view.element_type) // (COLUMN_BITS if address == COLUMN else 8))


def _footprint(view: MemDescType, address: str) -> int:
    tile = view.encoding.linear_layout(view.alloc_tile_shape)
    return _units(tile.in_dims[address], view, address) * view.stages


def _contiguous_addresses(view: MemDescType, whole: LinearLayout, address: str) -> int:
    """How many addresses from its start a slice owns. Those that hold no element count too."""
    addresses = whole.pseudo_invert().sublayout(whole.out_dims, [address])
    owned = [1 << bit for bit, basis in enumerate(whole.flat_bases(address)) if not basis]
    for dim, size in zip(whole.out_dims, view.tile_shape):
        owned += addresses.flat_bases(dim)[: size.bit_length() - 1]
    span = Span(owned)
    return next(1 << bit for bit in count() if span.solve(1 << bit) is None)
