"""A layout in a few plain words."""

from xdsl.ir import Attribute

from tritonx.dialects.encodings import (
    DistributedEncoding,
    DotOperandEncoding,
    MmaEncoding,
    SliceEncoding,
    layout_of,
)
from tritonx.dialects.encodings.base import contiguous_run, has_layout
from tritonx.ir.types import encoding_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, WARP


def describe(tensor_type: Attribute) -> str:
    """Such as "MMA accumulator" or "8 contiguous elements a thread along dim 1, 4x8 lanes"."""
    encoding = encoding_of(tensor_type)
    if not isinstance(encoding, DistributedEncoding):
        return "no layout" if encoding is None else "an unknown layout"
    return _role(encoding) or _distribution(layout_of(tensor_type))


def contrast(one: Attribute, other: Attribute) -> tuple[str, str]:
    """Describes two tensor types, in more detail where the usual words would be the same."""
    first, second = describe(one), describe(other)
    if first != second or not (has_layout(one) and has_layout(other)):
        return first, second
    if layout_of(one) == layout_of(other):
        return first, second
    first, second = (
        f"{first}; spread over {_counted(layout, WARP)} of {_counted(layout, LANE)}"
        for layout in map(layout_of, (one, other))
    )
    return first, second if first != second else f"{second}, in another order"


def misalignment(vector_bytes: int, alignment: int) -> str:
    return (
        f"misaligned: padding leaves its {vector_bytes} bytes aligned to only {alignment}, which "
        f"costs more than most conflicts, so pad by a multiple of {vector_bytes} bytes"
    )


def _counted(layout: LinearLayout, unit: str) -> str:
    grid = _grid(layout, unit)
    return f"{grid} {unit}{'s' * (grid != '1')}"


def _grid(layout: LinearLayout, unit: str) -> str:
    """How many lanes or warps lie along each dimension, such as `4x8`."""
    dims = range(len(layout.out_dims))
    return "x".join(str(1 << sum(bool(b[dim]) for b in layout.bases[unit])) for dim in dims)


def _role(encoding: DistributedEncoding) -> str | None:
    if isinstance(encoding, MmaEncoding):
        return "MMA accumulator"
    if isinstance(encoding, DotOperandEncoding):
        unit = "" if isinstance(encoding.parent, MmaEncoding) else " for scalar FMAs"
        return f"dot operand {'AB'[encoding.op_idx]}{unit}"
    if isinstance(encoding, SliceEncoding) and (whole := _role(encoding.parent)):
        return f"{whole} without dim {encoding.dim}"
    return None


def _distribution(layout: LinearLayout) -> str:
    dim, run = contiguous_run(layout)
    held = f"{run} contiguous elements a thread"
    if len(layout.out_dims) == 1:
        free = layout.free_variables()
        holders = 1 << free[LANE].bit_count() + free[WARP].bit_count()
        copies = f", each in {holders} threads" if holders > 1 else ""
        return (held if run > 1 else "single elements") + copies
    lanes = layout.bases[LANE]
    grid = _counted(layout, LANE)
    if run > 1:
        return f"{held} along dim {dim}, {grid}"
    stepped = [each for basis in lanes for each, step in enumerate(basis) if step]
    if not stepped:
        return "all lanes of a warp hold the same elements"
    return f"single elements, {grid} running along dim {stepped[0]}"
