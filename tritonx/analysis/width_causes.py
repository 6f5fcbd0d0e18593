"""Follows what keeps an access narrow back to an argument, a stride, a constant or an op.

To move 8 elements at once from `base + row * width + columns`, the sum must count up in aligned
runs of 8. That is a *need*. Axis info shows that it is not met, so it is passed to the operands:
`columns` must count up in such runs, and `base` and `row * width` must be multiples. The last is
not met either, and goes on to `width`, which has no operands. So `width` is the *cause*.

Each need is looked at once and keeps a bounded number of causes, so the time is linear.
"""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from math import inf
from typing import NamedTuple

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfo, AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import (
    HINTS,
    Axis,
    axes_of,
    extents,
    from_axes,
    pointee_bytes,
)
from tritonx.analysis.cost.samples import Sampler, bits_by_dim
from tritonx.analysis.pointers import is_address
from tritonx.analysis.widths import VectorAccess, facts_if_aligned
from tritonx.dialects import arith, scf, tt, ttg
from tritonx.dialects.functions import functions_in, parameters_of
from tritonx.ir.constants import ints_of
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import ops_under, used_value
from tritonx.ir.ties import tie_into
from tritonx.ir.types import bit_width, is_integer, shape_of

_MOST_CAUSES = 8
_CASTS = (arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, tt.BitcastOp, ttg.ConvertLayoutOp)
_VIEWS = (tt.SplatOp, tt.ExpandDimsOp, tt.BroadcastOp, tt.TransOp, tt.ReshapeOp)
_SUMS = (arith.AddIOp, arith.SubIOp, tt.AddPtrOp)
_REMAINDERS = (arith.RemSIOp, arith.RemUIOp)
_DIVISIONS = (arith.DivSIOp, arith.DivUIOp)
_EXTREMES = (arith.MinSIOp, arith.MinUIOp, arith.MaxSIOp, arith.MaxUIOp)


class Cause(NamedTuple):
    """A value that is at fault, and the `kind` of its fault.

    alignment  it is not known to be a multiple of `size`, in bytes if it is a pointer
    stride     it is a factor of a number that should count up by one
    constant   it is a constant, and no multiple of `size`
    runs       it has runs of `size` along `dim` that count up, but Triton does not see them
    repeats    likewise, for runs of equal numbers
    indirect   it was loaded, and may be anything
    hint       a hint on it says too little
    op         its op makes no such runs
    """

    kind: str
    value: SSAValue
    size: int = 1
    dim: int = 0

    @property
    def is_size(self) -> bool:
        """Whether it is an integer argument that lacks only alignment."""
        is_argument = isinstance(self.value, BlockArgument)
        return self.kind == "alignment" and is_argument and is_integer(self.value.type)

    @property
    def hints(self) -> dict[str, tuple[int, ...]]:
        """The attributes that would mend it, each with a number for each dimension."""
        dims = range(len(extents(self.value.type)))
        along = tuple(self.size if dim == self.dim else 1 for dim in dims)
        if self.kind == "runs":
            return {"tt.divisibility": along, "tt.contiguity": along}
        if self.kind == "repeats":
            return {"tt.constancy": along}
        is_multiple = self.kind in ("alignment", "constant")
        return {"tt.divisibility": (self.size,) * len(dims)} if is_multiple else {}

    def if_mended(self, facts: AxisInfoAnalysis) -> AxisInfo | None:
        """The value's axis info with those hints, or as a stride of 1, if that could be true."""
        known, hints = facts[self.value], self.hints
        if self.kind == "stride" and known.constant is None:
            return from_axes([Axis()], 1)
        # A small constant is more likely an offset, as in `x + 1`, than a size that can be padded.
        if not hints or (known.constant is not None and known.constant < self.size):
            return None
        return from_axes(map(Axis, *map(hints.get, HINTS, known[:3])))


class _Fact(Enum):
    """Each value is the hint that states the fact."""

    RUNS = "tt.contiguity"
    """Along the dimension, it counts up in runs of `size` that start at multiples of `size`."""
    EQUAL = "tt.constancy"
    """Along the dimension, it is the same in runs of `size`."""
    MULTIPLE = "tt.divisibility"
    """Each element is a multiple of `size` or, if it is a pointer, of so many elements."""


class _Need(NamedTuple):
    fact: _Fact
    value: SSAValue
    size: int
    dim: int = 0


_Steps = Iterable[_Need | Cause]


class CauseFinder:
    def __init__(self, module: Operation, facts: AxisInfoAnalysis) -> None:
        self._module, self._facts = module, facts
        self._causes: dict[_Need, dict[Cause, None]] = {}
        self._dependents = defaultdict[_Need, list[_Need]](list)

    @cached_property
    def _samples(self) -> Sampler:
        return Sampler(ops_under(self._module), self._facts)

    @cached_property
    def _if_aligned(self) -> AxisInfoAnalysis:
        """The axis info if every integer argument were aligned."""
        arguments = (each for op in functions_in(self._module) for each in parameters_of(op))
        return facts_if_aligned(self._module, [each for each in arguments if is_integer(each.type)])

    def of_addresses(self, access: VectorAccess, dim: int, width: int) -> list[Cause]:
        causes = self._find(_Need(_Fact.RUNS, access.addresses, width, dim))
        if access.pointers is not access.addresses:
            causes += self._find(_Need(_Fact.MULTIPLE, access.pointers, width))
        return causes

    def of_mask(self, access: VectorAccess, dim: int, width: int) -> list[Cause]:
        if access.mask is None or access.mask_limit(self._facts, dim) >= width:
            return []
        return self._find(_Need(_Fact.EQUAL, access.mask, width, dim))

    def _find(self, root: _Need) -> list[Cause]:
        """Needs go from users to operands, and then causes come back, also around loops."""
        pending, found = [root], list[tuple[_Need, Cause]]()
        for need in pending:
            if need in self._causes or self._is_met(need):
                continue
            self._causes[need] = {}
            steps = [s for s in self._steps(need) if isinstance(s, Cause) or not self._is_met(s)]
            for step in steps or [self._own_fault(need)]:
                if isinstance(step, Cause):
                    found.append((need, step))
                else:
                    self._dependents[step].append(need)
                    found += ((need, cause) for cause in self._causes.get(step, ()))
                    pending.append(step)
        for need, cause in found:
            if cause not in (known := self._causes[need]) and len(known) < _MOST_CAUSES:
                known[cause] = None
                found += ((dependent, cause) for dependent in self._dependents[need])
        return [*self._causes.get(root, ())]

    def _own_fault(self, need: _Need) -> Cause:
        """Triton sees the runs in `x % n` and `x // n` only if all of `x` is one run."""
        kind, op = "op", need.value.owner
        if need.fact is _Fact.RUNS and isinstance(op, _REMAINDERS):
            kind = "runs"
        elif need.fact is _Fact.EQUAL and isinstance(op, _DIVISIONS) and self._steps(need):
            kind = "repeats"
        return Cause(kind, need.value, need.size, need.dim)

    def _is_met(self, need: _Need) -> bool:
        axis, multiple = axes_of(self._facts[need.value])[need.dim], _in_its_unit(need)
        if need.fact is _Fact.RUNS:
            return axis.contiguity >= need.size and axis.divisibility >= multiple
        if need.fact is _Fact.EQUAL:
            return axis.constancy >= need.size
        return axis.common_divisor >= multiple

    def _steps(self, need: _Need) -> _Steps:
        """What the need asks of the operands. With nothing unmet, the op itself is the cause."""
        value, owner = need.value, need.value.owner
        if (tie := tie_into(value)) is not None:
            return [need._replace(value=used_value(use)) for use in tie.sources]
        if isinstance(owner, Block):
            if isinstance(loop := owner.parent_op(), scf.ForOp):
                return [need._replace(value=each) for each in (loop.lower_bound, loop.step)]
            if isinstance(loop, ttg.WarpSpecializePartitionsOp):
                return [need._replace(value=loop.operands[owner.args.index(value)])]
        elif (cause := self._of_hint(need, owner)) is not None:
            return [cause]
        elif isinstance(owner, _CASTS + _VIEWS):
            return _through_view(need, owner)
        elif need.fact is _Fact.MULTIPLE:
            return self._for_multiple(need, owner)
        elif not is_effect_free(owner):
            return [Cause("indirect", value)]
        else:
            return (self._for_runs if need.fact is _Fact.RUNS else self._for_equal)(need, owner)
        return (
            [Cause("alignment", value, _in_its_unit(need))] if need.fact is _Fact.MULTIPLE else []
        )

    def _of_hint(self, need: _Need, op: Operation) -> Cause | None:
        """A hint overrules what the operands would show, even if that is more."""
        is_hinted = need.fact.value in op.attributes
        if need.fact is _Fact.RUNS and self._facts[need.value].contiguity[need.dim] >= need.size:
            is_hinted = is_hinted or _Fact.MULTIPLE.value in op.attributes
        elif is_hinted and need.fact is not _Fact.MULTIPLE:
            return Cause("hint", need.value)
        return Cause("alignment", need.value, _in_its_unit(need)) if is_hinted else None

    def _for_runs(self, need: _Need, op: Operation) -> _Steps:
        if len(op.operands) != 2:
            is_select = isinstance(op, arith.SelectOp) and bool(shape_of(op.condition.type))
            if is_select and all(self._step(each, need.dim) for each in op.operands[1:]):
                yield need._replace(fact=_Fact.EQUAL, value=op.operands[0])
                yield from (need._replace(value=each) for each in op.operands[1:])
            return
        rising, other = op.operands
        if isinstance(op, arith.AddIOp | arith.MulIOp | tt.AddPtrOp):
            rising, other = sorted(op.operands, key=lambda each: self._step(each, need.dim) or inf)
        if isinstance(op, arith.SubIOp) and not self._step(rising, need.dim):
            return  # It counts down, if at all.
        if isinstance(op, _SUMS + _REMAINDERS):
            yield need._replace(value=rising)
            yield need._replace(fact=_Fact.EQUAL, value=other)
            yield _Need(_Fact.MULTIPLE, other, need.size)
        elif isinstance(op, arith.MulIOp):
            stride = _before_views(other)
            if self._facts[stride].constant is not None or not shape_of(stride.type):
                yield from (Cause("stride", stride), need._replace(value=rising))

    def _for_equal(self, need: _Need, op: Operation) -> _Steps:
        operands = [each for each in op.operands if extents(each.type) == extents(need.value.type)]
        if not any(self._step(each, need.dim) for each in operands):
            return [need._replace(value=each) for each in operands]
        if isinstance(op, arith.CmpIOp) and op.relation not in ("eq", "ne"):
            rising, level = operands[:: -1 if op.relation[-2:] in ("gt", "le") else 1]
        elif isinstance(op, _DIVISIONS):
            rising, level = operands
        else:
            return []
        if self._step(level, need.dim):
            return []
        runs = need._replace(fact=_Fact.RUNS, value=rising)
        return [runs, need._replace(value=level), _Need(_Fact.MULTIPLE, level, need.size)]

    def _for_multiple(self, need: _Need, op: Operation) -> _Steps:
        if self._facts[need.value].constant is not None:
            return [Cause("constant", need.value, need.size)]
        if isinstance(op, (*_SUMS, *_REMAINDERS, *_EXTREMES, arith.SelectOp)):
            return [need._replace(value=each) for each in op.operands[-2:]]
        if isinstance(op, arith.MulIOp):
            other, blamed = sorted(op.operands, key=self._blame_for_product)
            known = max(each.common_divisor for each in axes_of(self._facts[other]))
            return [_Need(_Fact.MULTIPLE, blamed, max(need.size // known, 1))]
        if isinstance(op, tt.GetProgramIdOp) or max(self._facts[need.value].contiguity) > 1:
            return []
        return [Cause("alignment", need.value, _in_its_unit(need))]

    def _step(self, value: SSAValue, dim: int) -> int:
        """How far apart a tensor's first two numbers along the dimension are likely to be.

        Axis info may know nothing of either term of `x % n + n * (x // n)`, but samples do.
        """
        bits = bits_by_dim(shape_of(value.type))[dim]
        is_number = bits and bit_width(value.type) > 1
        return abs(self._samples[value].strides[bits[0]]) if is_number else 0

    def _blame_for_product(self, factor: SSAValue) -> tuple[bool, ...]:
        """One factor is enough. The likeliest is a size from the launch, and then a constant."""
        known = self._facts[factor]
        is_size = self._if_aligned[factor].divisibility > known.divisibility
        is_argument = isinstance(_before_views(factor), BlockArgument)
        return (
            is_size and is_argument,
            is_size,
            known.constant is not None,
            max(known.contiguity) == 1,
        )


def _through_view(need: _Need, op: Operation) -> _Steps:
    source, dim = op.operands[0], need.dim
    if need.fact is _Fact.MULTIPLE:
        sizes = _in_its_unit(need), _in_its_unit(need._replace(value=source, size=1))
        return [_Need(need.fact, source, max(sizes[0] // sizes[1], 1))]
    if isinstance(op, tt.ExpandDimsOp):
        dim -= dim > op.axis.value.data
    elif isinstance(op, tt.TransOp):
        dim = ints_of(op.order)[dim]
    elif isinstance(op, tt.ReshapeOp):
        dim += len(extents(source.type)) - len(extents(need.value.type))
    has_room = 0 <= dim < len(shape_of(source.type)) and shape_of(source.type)[dim] >= need.size
    return [need._replace(value=source, dim=dim)] if has_room else []


def _before_views(value: SSAValue) -> SSAValue:
    while isinstance(value.owner, _CASTS + _VIEWS):
        value = value.owner.operands[0]
    return value


def _in_its_unit(need: _Need) -> int:
    return need.size * (pointee_bytes(need.value.type) if is_address(need.value) else 1)
