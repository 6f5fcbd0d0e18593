"""A layout in a few plain words."""

from xdsl.ir import Attribute

from tritonx.dialects.encodings import (
    DistributedEncoding,
    DotOperandEncoding,
    MmaEncoding,
    SliceEncoding,
    layout_of,
)
from tritonx.dialects.encodings.base import contiguous_run
from tritonx.ir.types import encoding_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, WARP


def describe(tensor_type: Attribute) -> str:
    """Such as "MMA accumulator" or "8 contiguous elements a thread along dim 1, 4x8 lanes"."""
    encoding = encoding_of(tensor_type)
    if not isinstance(encoding, DistributedEncoding):
        return "no layout" if encoding is None else "an unknown layout"
    return _role(encoding) or _distribution(layout_of(tensor_type))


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
    counts = (1 << sum(bool(b[each]) for b in lanes) for each in range(len(layout.out_dims)))
    grid = f"{'x'.join(map(str, counts))} lanes"
    if run > 1:
        return f"{held} along dim {dim}, {grid}"
    stepped = [each for basis in lanes for each, step in enumerate(basis) if step]
    if not stepped:
        return "all lanes of a warp hold the same elements"
    return f"single elements, {grid} running along dim {stepped[0]}"
