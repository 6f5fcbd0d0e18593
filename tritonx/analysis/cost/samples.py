"""How each tensor changes from element to element, found by trying a few of its elements.

A layout assigns the bits of an element's index to registers, lanes and warps. So it is enough to
know what each single bit does. For the 4x8 pointers `base + rows * 100 + columns // 2` to `f32`:

    bit of the index   row 1   row 2   column 1   column 2   column 4
    stride in bytes      400     800          0          4          8

Axis info proves facts, and finds no contiguity in these columns. Samples only guess, but they see
that the lanes of a warp which run along a row stay within one sector.

Bits are numbered as in `LinearLayout.flat_bases`: those of the first dimension are the lowest.
"""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import pointee_bytes
from tritonx.dialects import arith, scf, tt, ttg
from tritonx.dialects.layout_rules import SameLayout, layout_rule
from tritonx.ir.constants import DenseAttr, ints_of
from tritonx.ir.ties import tie_into
from tritonx.ir.types import Shape, element_of, is_float, shape_of

_UNKNOWN_SCALAR = 4096
"""Stands for a size or a stride that only the launch gives. Any number larger than most tiles
and divisible by 16 would do."""

_WORD = 1 << 63

_COMPARISONS: dict[str, Callable[..., int]] = {
    **{"eq": operator.eq, "ne": operator.ne, "lt": operator.lt},
    **{"le": operator.le, "gt": operator.gt, "ge": operator.ge},
}
_FUNCTIONS: dict[type[Operation], Callable[..., int]] = {
    arith.AddIOp: operator.add,
    arith.SubIOp: operator.sub,
    arith.MulIOp: lambda a, b: (a * b + _WORD) % (2 * _WORD) - _WORD,
    arith.AndIOp: operator.and_,
    arith.OrIOp: operator.or_,
    arith.XOrIOp: operator.xor,
    arith.ShLIOp: lambda a, b: (a << b % 64) % _WORD,
    arith.SelectOp: lambda condition, a, b: a if condition else b,
    **dict.fromkeys((arith.ShRSIOp, arith.ShRUIOp), lambda a, b: a >> b % 64),
    **dict.fromkeys((arith.DivSIOp, arith.DivUIOp), lambda a, b: a // (b or 1)),
    **dict.fromkeys((arith.RemSIOp, arith.RemUIOp), lambda a, b: a % (b or 1)),
    **dict.fromkeys((arith.MinSIOp, arith.MinUIOp), min),
    **dict.fromkeys((arith.MaxSIOp, arith.MaxUIOp), max),
    **dict.fromkeys((arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp), int),
    **dict.fromkeys((tt.BitcastOp, tt.IntToPtrOp, tt.PtrToIntOp), int),
}


class Samples(NamedTuple):
    varying: int
    """A mask of the bits that the value may depend on. A compiler keeps one copy over the rest."""
    numbers: tuple[int, ...]
    """The first element, then the element at each single bit."""

    @property
    def strides(self) -> list[int]:
        return [number - self.numbers[0] for number in self.numbers[1:]]


class Sampler:
    """The samples of each value under some ops, which must come in program order."""

    def __init__(self, ops: Sequence[Operation], facts: AxisInfoAnalysis) -> None:
        self._facts = facts
        self._samples: dict[SSAValue, Samples] = {}
        for op in ops:
            for result in op.results:
                self._samples[result] = self._without_constant_runs(result, self._of(op, result))

    def __getitem__(self, value: SSAValue) -> Samples:
        if value not in self._samples:
            self._samples[value] = self._without_constant_runs(value, self._of_argument(value))
        return self._samples[value]

    def _of_argument(self, value: SSAValue) -> Samples:
        """A loop is sampled on its first trip."""
        unknown = _unknown(shape_of(value.type))
        tie = tie_into(value)
        if tie is not None and (first := tie.sources[0]).operation is tie.op:
            return unknown._replace(numbers=self[tie.op.operands[first.index]].numbers)
        loop = value.owner.parent_op()
        is_counter = isinstance(loop, scf.ForOp) and value is loop.induction_var
        return _uniform(0, ()) if is_counter else unknown

    def _of(self, op: Operation, result: SSAValue) -> Samples:
        shape = shape_of(result.type)
        if isinstance(op, arith.ConstantOp):
            number = op.value.splat if isinstance(op.value, DenseAttr) else op.value
            if number is not None:
                return _uniform(number.value.data if isinstance(number, IntegerAttr) else 0, shape)
        elif isinstance(op, tt.GetProgramIdOp):
            return _uniform(0, shape)
        elif isinstance(op, tt.MakeRangeOp):
            varying, places = _unknown(shape)
            return Samples(varying, tuple(op.start.value.data + place for place in places))
        elif (origins := _origins(op, shape)) is not None:
            varying, (first, *others) = self[op.operands[0]]
            return Samples(
                sum((varying >> old & 1) << new for new, old in enumerate(origins) if old >= 0),
                (first, *(others[old] if old >= 0 else first for old in origins)),
            )
        elif op.operands and not op.regions and isinstance(layout_rule(op), SameLayout):
            return self._of_elementwise(op, result)
        return _unknown(shape)

    def _of_elementwise(self, op: Operation, result: SSAValue) -> Samples:
        shape, varying = shape_of(result.type), 0
        for operand in op.operands:
            varying |= self[operand].varying
        function = None if is_float(element_of(result.type)) else _function_of(op)
        if function is None:
            # Indices that were loaded are taken to be in order, as they most often nearly are.
            samples = _unknown(shape, varying)
            # The compiler merges no loads, even of one address.
            is_load = isinstance(op, tt.LoadOp)
            return samples._replace(varying=_unknown(shape).varying) if is_load else samples
        count = len(_unknown(shape).numbers)
        columns = ((self[operand].numbers * count)[:count] for operand in op.operands)
        samples = Samples(varying, tuple(map(function, *columns)))
        if isinstance(op, arith.RemSIOp | arith.RemUIOp) and not self[op.rhs].varying:
            # A remainder repeats, and the compiler computes what follows from it only once.
            moving = sum(1 << bit for bit, stride in enumerate(samples.strides) if stride)
            return samples._replace(varying=varying & moving)
        return samples

    def _without_constant_runs(self, value: SSAValue, samples: Samples) -> Samples:
        if not samples.varying:
            return samples
        constant = bits_within(shape_of(value.type), self._facts[value].constancy)
        return samples._replace(varying=samples.varying & ~constant)


@lru_cache(maxsize=256)
def bits_by_dim(shape: Shape) -> tuple[range, ...]:
    widths = (size.bit_length() - 1 for size in shape)
    return tuple(range(*ends) for ends in pairwise(accumulate(widths, initial=0)))


@lru_cache(maxsize=1024)
def bits_within(shape: Shape, runs: tuple[int, ...]) -> int:
    """A mask of the bits that step within a run of so many elements along each dimension."""
    by_dim = zip(bits_by_dim(shape), runs)
    return sum(1 << bit for bits, run in by_dim for bit in bits[: run.bit_length() - 1])


def _row_major(shape: Shape) -> list[int]:
    return [bit for bits in reversed(bits_by_dim(shape)) for bit in bits]


def _uniform(number: int, shape: Shape) -> Samples:
    return Samples(0, (number,) * len(_unknown(shape).numbers))


@lru_cache(maxsize=1024)
def _unknown(shape: Shape, varying: int = -1) -> Samples:
    """Numbers that count the elements in row-major order, over the bits in `varying`."""
    bits = _row_major(shape)
    steps = {bit: 1 << at for at, bit in enumerate(bit for bit in bits if varying >> bit & 1)}
    first = 0 if steps else _UNKNOWN_SCALAR
    return Samples(
        sum(1 << bit for bit in steps),
        (first, *(first + steps.get(bit, 0) for bit in range(len(bits)))),
    )


def _origins(op: Operation, shape: Shape) -> Sequence[int] | None:
    """For an op that only moves elements, the operand's bit behind each bit, or -1 for none."""
    if not isinstance(op, _MOVERS):
        return None
    source = shape_of(op.operands[0].type)
    old, new = bits_by_dim(source), bits_by_dim(shape)
    match op:
        case tt.SplatOp():
            return [-1] * len(_row_major(shape))
        case tt.BroadcastOp():
            return [bit for had, has in zip(old, new) for bit in had or [-1] * len(has)]
        case tt.TransOp():
            return [bit for dim in ints_of(op.order) for bit in old[dim]]
        case _:
            return [bit for _, bit in sorted(zip(_row_major(shape), _row_major(source)))]


_MOVERS = tt.SplatOp, tt.BroadcastOp, tt.TransOp, tt.ReshapeOp, tt.ExpandDimsOp, ttg.ConvertLayoutOp


def _function_of(op: Operation) -> Callable[..., int] | None:
    if isinstance(op, tt.AddPtrOp):
        size = pointee_bytes(op.result.type)
        return lambda address, offset: address + offset * size
    if isinstance(op, arith.CmpIOp):
        return _COMPARISONS[op.relation[-2:]]
    return _FUNCTIONS.get(type(op))
