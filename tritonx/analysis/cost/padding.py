"""The end of a tile that a constant mask cuts off, as in `tl.arange(0, 1024) < 768`.

The compiler drops all work on a register that holds padding in every thread. With 4 adjacent
elements for each of 32 threads that is a quarter of the registers, and with 16 it is none.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from xdsl.ir import Operation

from tritonx.analysis.cost.samples import Sampler, bits_by_dim
from tritonx.dialects import arith, tt, ttg
from tritonx.ir.internals import defining_op
from tritonx.ir.types import Shape, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import REGISTER

Bounds = frozenset[tuple[tuple[int, int], int]]
"""Where the padding starts, for each dimension (counted from the end) and size that has any."""


def find_bounds(ops: Iterable[Operation], samples: Sampler) -> Bounds:
    """A guess: if a range is compared with one constant alone, it pads all tensors of its size."""
    compared: dict[tuple[int, int], set[int]] = defaultdict(set)
    for op in ops:
        if isinstance(op, arith.CmpIOp) and isinstance(op.rhs.owner, arith.ConstantOp):
            source = defining_op(op.lhs)
            while isinstance(source, tt.ExpandDimsOp | ttg.ConvertLayoutOp | arith.ExtSIOp):
                source = defining_op(source.operands[0])
            if isinstance(source, tt.MakeRangeOp) and source.start.value.data == 0:
                size = max(shape := shape_of(op.lhs.type))
                bound = samples[op.rhs].numbers[0] if op.relation.endswith("lt") else size
                compared[shape.index(size) - len(shape), size].add(bound)
    alone = ((key, min(bounds)) for key, bounds in compared.items() if len(bounds) == 1)
    return frozenset((key, bound) for key, bound in alone if key[1] / 2 < bound < key[1])


@lru_cache(maxsize=4096)
def used_shares(bounds: Bounds, shape: Shape, layout: LinearLayout) -> tuple[float, float]:
    """The share of a tensor's elements that are no padding, and of the registers that hold any."""
    elements = registers = 1.0
    for dim, (size, bits) in enumerate(zip(shape, bits_by_dim(shape)), -len(shape)):
        if bound := dict(bounds).get((dim, size)):
            first_thread = {0}
            for basis in layout.flat_bases(REGISTER):
                first_thread |= {index ^ (basis >> bits.start) % size for index in first_thread}
            elements *= bound / size
            registers *= sum(index < bound for index in first_thread) / len(first_thread)
    return elements, registers
