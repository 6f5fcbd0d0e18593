"""Layouts whose outputs are a tensor's dimensions, named dim0, dim1, ..."""

from collections.abc import Iterable, Sequence

from tritonx.linear.layout import LinearLayout

REGISTER, LANE, WARP, BLOCK = "register", "lane", "warp", "block"
HARDWARE = (REGISTER, LANE, WARP, BLOCK)
"""The inputs of a distributed layout. A block is one CTA of a cluster."""


def dim_name(dim: int) -> str:
    return f"dim{dim}"


def dim_names(rank: int) -> list[str]:
    return [dim_name(dim) for dim in range(rank)]


def named_shape(shape: Sequence[int]) -> dict[str, int]:
    return dict(zip(dim_names(len(shape)), shape))


def shape_of(layout: LinearLayout) -> tuple[int, ...]:
    sizes = layout.out_dims
    return tuple(sizes[name] for name in dim_names(len(sizes)))


def row_major(rank: int) -> tuple[int, ...]:
    """The dimensions from the fastest varying, the last, to the slowest."""
    return tuple(reversed(range(rank)))


def along(in_dim: str, size: int, dim: int) -> LinearLayout:
    """`size` values of an input side by side along one dimension."""
    return LinearLayout.identity(size, in_dim, dim_name(dim))


def copies(in_dim: str, size: int, dim: int) -> LinearLayout:
    """`size` values of an input that all hold the same."""
    return LinearLayout.zeros(size, in_dim, dim_name(dim))


def grid(
    in_dim: str, sizes: Sequence[int], order: Iterable[int], broadcast: int | None = None
) -> LinearLayout:
    """An input spread over a grid of `sizes`, fastest along `order[0]`.

    Along the dimension `broadcast`, the grid's cells hold copies.
    """
    layout = LinearLayout.empty()
    for dim in order:
        layout *= (copies if dim == broadcast else along)(in_dim, sizes[dim], dim)
    return layout


def with_order(layout: LinearLayout, order: Iterable[int]) -> LinearLayout:
    """The same map with its outputs listed in `order`, which is the order that it grows in."""
    return layout.transpose_outs([dim_name(dim) for dim in order])


def grow_to(layout: LinearLayout, shape: Sequence[int]) -> LinearLayout:
    """Repeat a layout over its first input, output by output, until it covers `shape`."""
    first, sizes = next(iter(layout.in_dims)), named_shape(shape)
    for name, size in layout.out_dims.items():
        if sizes[name] > size:
            layout *= LinearLayout.identity(sizes[name] // size, first, name)
    return layout


def shrink_to(layout: LinearLayout, shape: Sequence[int]) -> LinearLayout:
    """Turn whatever reaches beyond `shape` into a broadcast."""
    sizes = named_shape(shape)
    for name, size in layout.out_dims.items():
        if sizes[name] < size:
            layout = layout.resize_out(name, sizes[name])
    return layout


def reshape(layout: LinearLayout, shape: Sequence[int]) -> LinearLayout:
    """The layout after a row-major reshape that moves no data."""
    flat = with_order(layout, row_major(len(layout.out_dims)))
    reshaped = flat.reshape_outs(dict(reversed(named_shape(shape).items())))
    return with_order(reshaped, range(len(shape)))


def select_dims(layout: LinearLayout, dims: Sequence[int]) -> LinearLayout:
    """The layout whose dimension `i` is `dims[i]` of this one: a transposition or projection."""
    shape = shape_of(layout)
    kept = layout.sublayout(layout.in_dims, [dim_name(dim) for dim in dims])
    return with_order(kept, dims).reshape_outs(named_shape([shape[dim] for dim in dims]))


def is_permutation(layout: LinearLayout) -> bool:
    """Whether, broadcasts aside, each bit of the outputs comes from exactly one input bit."""
    columns = sorted(c for name in layout.in_dims for c in layout.flat_bases(name) if c)
    bits = sum(size.bit_length() - 1 for size in layout.out_dims.values())
    return columns == [1 << bit for bit in range(bits)]
