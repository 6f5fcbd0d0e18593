"""Integer ranges: the least and the greatest number that each integer value can hold.

    %pid = tt.get_program_id x                 [0, 2^31 - 2]
    %start = arith.muli %pid, %c128            anything, since the product may wrap around
    scf.if (%pid < 1024) {
      %start = arith.muli %pid, %c128          [0, 130944]
      %index = %start + tt.make_range 0, 128   [0, 131071]

A range covers every element of a tensor, for every input. Arithmetic wraps around as Triton's does,
and nothing is assumed of a kernel's arguments. The condition of an `scf.if`, and a `tl.assume`,
narrow the scalars that they compare. One pass over the ops finds all this, so what a loop carries
may be anything.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tritonx.dialects import arith, scf, tt
from tritonx.dialects.arith.evaluation import ARITHMETIC
from tritonx.ir.constants import DenseAttr
from tritonx.ir.effects import is_effect_free
from tritonx.ir.types import bit_width, element_of, is_integer, is_tensor


class Interval(NamedTuple):
    """Both ends are included. Numbers are signed, except that an `i1` is 0 or 1."""

    low: int
    high: int

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None

    def within(self, other: Interval) -> bool:
        return other.low <= self.low and self.high <= other.high


FALSE, TRUE, EITHER = Interval(0, 0), Interval(1, 1), Interval(0, 1)
_MOST_PROGRAMS = 2**31 - 1
_TILED_OFFSETS = Interval(0, _MOST_PROGRAMS << 20)
"""A program id times the size of a tensor, for which Triton's limit is 2^20 elements."""


def _indexes_tiles(op: Operation, found: Interval) -> bool:
    """A product with the number of programs flattens two axes of the grid into one."""
    counts_programs = any(isinstance(each.owner, tt.GetNumProgramsOp) for each in op.operands)
    return found.within(_TILED_OFFSETS) or (counts_programs and found.low >= 0)


def whole_range(value_type: Attribute) -> Interval:
    """All that a type can hold. For a type that is no integer the result means nothing."""
    width = bit_width(value_type) if is_integer(element_of(value_type)) else 64
    return EITHER if width <= 1 else Interval(-(1 << width - 1), (1 << width - 1) - 1)


class RangeAnalysis:
    """The ranges in `root` as it is when this is made, if the `assumed` ones hold.

    `offsets_fit` also assumes that no grid is so large that an index into its tiles wraps around.
    """

    def __init__(
        self,
        root: Operation,
        assumed: Mapping[SSAValue, Interval] | None = None,
        *,
        offsets_fit: bool = False,
    ) -> None:
        self._offsets_fit = offsets_fit
        self._ranges: dict[SSAValue, Interval] = {}
        self._operands: dict[Operation, Sequence[Interval]] = {}
        self._assumed = assumed or {}
        self._scalars: dict[Hashable, SSAValue] = {}
        self._firsts: dict[SSAValue, SSAValue] = {}
        """For a scalar, the first that is computed alike. What is learnt of one holds for both."""
        self._visit(root, ChainMap(dict(self._assumed)))

    def __getitem__(self, value: SSAValue) -> Interval:
        """What holds wherever the value is used."""
        return self._ranges.get(value) or whole_range(value.type)

    def operands(self, op: Operation) -> Sequence[Interval]:
        """The ranges of the op's operands, given the conditions under which it runs."""
        return self._operands.get(op) or [self[operand] for operand in op.operands]

    def _read(self, value: SSAValue, known: Mapping[SSAValue, Interval]) -> Interval:
        return known.get(self._firsts.get(value, value)) or self[value]

    def _visit(self, op: Operation, known: ChainMap[SSAValue, Interval]) -> None:
        operands = self._operands[op] = [self._read(operand, known) for operand in op.operands]
        if op.name == "llvm.intr.assume":
            self._learn(op.operands[0], known)
        for region in op.regions:
            for block in region.blocks:
                self._visit_block(op, block, known.new_child())
        if isinstance(op, scf.IfOp) and op.results:
            ends = (self._operands[region.block.last_op or op] for region in op.regions)
            self._ranges.update(zip(op.results, map(_hull, *ends)))
        elif len(op.results) == 1 and is_integer(element_of((result := op.results[0]).type)):
            found = _result_range(op, operands)
            if self._offsets_fit and found is not None and _indexes_tiles(op, found):
                most = max(whole_range(result.type).high, _MOST_PROGRAMS)
                found = Interval(found.low, max(found.low, min(found.high, most)))
            if found is not None and found.within(whole_range(result.type)):
                self._ranges[result] = found
            if not (is_tensor(result.type) or op.regions) and is_effect_free(op):
                inputs = (self._firsts.get(each, each) for each in op.operands)
                recipe = op.name, result.type, *op.properties.items(), *inputs
                first = self._firsts[result] = self._scalars.setdefault(recipe, result)
                if result in self._assumed:
                    known[first] = self._assumed[result]
                both = _narrowed("eq", self[result], known.get(first, self[result]))[0]
                if both.low <= both.high:  # Or else this never runs.
                    self._ranges[result] = both

    def _visit_block(
        self, op: Operation, block: Block, known: ChainMap[SSAValue, Interval]
    ) -> None:
        if isinstance(op, scf.IfOp) and block.parent is op.then_region:
            self._learn(op.condition, known)
        elif isinstance(op, scf.ForOp) and op.unsigned_cmp is None:
            start, end, step = self._operands[op][:3]
            if step.low > 0 and end.high > start.low:
                last = end.high - 1
                if start.constant is not None and step.constant is not None:
                    last -= (last - start.low) % step.low
                self._ranges[op.induction_var] = Interval(start.low, last)
        for inner in block.ops:
            self._visit(inner, known)

    def _learn(self, condition: SSAValue, known: ChainMap[SSAValue, Interval]) -> None:
        """Narrows the scalars that a true `condition` compares."""
        pending, seen = [condition], set()
        while pending:
            op = pending.pop().owner
            if isinstance(op, arith.AndIOp) and op not in seen:
                seen.add(op)
                pending += op.operands
            elif isinstance(op, arith.CmpIOp) and not is_tensor(op.lhs.type) and _is_number(op.lhs):
                lhs, rhs = self._read(op.lhs, known), self._read(op.rhs, known)
                for value, found in zip(op.operands, _narrowed(op.relation, lhs, rhs)):
                    if found.low <= found.high:
                        known[self._firsts.get(value, value)] = found


def _is_number(value: SSAValue) -> bool:
    """Signed ops read an `i1` that is true as -1, which its interval does not say."""
    return is_integer(element_of(value.type)) and bit_width(value.type) > 1


def _hull(*intervals: Interval) -> Interval:
    return Interval(min(each.low for each in intervals), max(each.high for each in intervals))


def _narrowed(relation: str, a: Interval, b: Interval) -> tuple[Interval, Interval]:
    """What remains of two ranges if `a relation b` holds. An empty one has its ends reversed."""
    if relation == "eq":
        return (both := Interval(max(a.low, b.low), min(a.high, b.high))), both
    if relation[1:] in ("gt", "ge"):
        b, a = _narrowed(relation.replace("g", "l"), b, a)
    elif relation != "ne" and (relation[0] == "s" or b.low >= 0):
        gap, low = int(relation[1:] == "lt"), max(a.low, 0) if relation[0] == "u" else a.low
        a, b = Interval(low, min(a.high, b.high - gap)), Interval(max(b.low, low + gap), b.high)
    return a, b


def _comparison(relation: str, a: Interval, b: Interval) -> Interval:
    if relation in ("eq", "ne"):
        if a.high < b.low or b.high < a.low:
            return FALSE if relation == "eq" else TRUE
        return EITHER if a != b or a.constant is None else TRUE if relation == "eq" else FALSE
    if relation[0] == "u" and min(a.low, b.low) < 0:
        return EITHER
    if relation[1] == "g":
        a, b = b, a
    gap = int(relation[2] == "t")
    return TRUE if a.high + gap <= b.low else FALSE if a.low + gap > b.high else EITHER


def corners(compute: Callable[[int, int], int], a: Interval, b: Interval) -> Interval:
    """The exact range, before any wrapping, of an op that is monotonic in each operand."""
    ends = [compute(x, y) for x in a for y in b]
    return Interval(min(ends), max(ends))


def _result_range(op: Operation, operands: Sequence[Interval]) -> Interval | None:
    """The result's range if it does not wrap around, which the caller checks."""
    match op, operands:
        case arith.ConstantOp(), _:
            literals = op.value.elements if isinstance(op.value, DenseAttr) else (op.value,)
            numbers = [each.value.data for each in literals if isinstance(each, IntegerAttr)]
            numbers = numbers if _is_number(op.result) else [*map(abs, numbers)]
            return Interval(min(numbers), max(numbers)) if numbers else None
        case tt.MakeRangeOp(), _:
            return Interval(op.start.value.data, op.end.value.data - 1)
        case tt.GetProgramIdOp(), _:
            return Interval(0, _MOST_PROGRAMS - 1)
        case tt.GetNumProgramsOp(), _:
            return Interval(1, _MOST_PROGRAMS)
        case tt.SplatOp() | tt.BroadcastOp() | tt.ExpandDimsOp() | tt.ReshapeOp() | tt.TransOp(), _:
            return operands[0]
        case _, [source] if op.name == "ttg.convert_layout":
            return source
        case arith.ExtSIOp() | arith.TruncIOp(), [source]:
            return source if _is_number(op.src) else Interval(-source.high, -source.low)
        case arith.ExtUIOp(), [source]:
            return source if source.low >= 0 else Interval(0, (1 << bit_width(op.src.type)) - 1)
        case arith.SelectOp(), [condition, a, b]:
            return a if condition == TRUE else b if condition == FALSE else _hull(a, b)
        case arith.CmpIOp(), [a, b] if _is_number(op.lhs):
            return _comparison(op.relation, a, b)
        case arith.AndIOp() | arith.OrIOp(), [a, b] if not _is_number(op.result):
            return corners(ARITHMETIC[type(op)], a, b)
        case _, [a, b] if type(op) in ARITHMETIC and _is_number(op.results[0]):
            return _arithmetic_range(op, a, b)
        case _:
            return None


def _arithmetic_range(op: Operation, a: Interval, b: Interval) -> Interval | None:
    compute, has_no_sign = ARITHMETIC[type(op)], min(a.low, b.low) >= 0
    is_shift = b.within(Interval(0, bit_width(op.results[0].type) - 1))
    match op:
        case arith.AddIOp() | arith.SubIOp() | arith.MulIOp() | arith.MinSIOp() | arith.MaxSIOp():
            return corners(compute, a, b)
        case arith.MinUIOp() | arith.MaxUIOp() if has_no_sign:
            return corners(compute, a, b)
        case arith.DivSIOp() | arith.DivUIOp() if b.low > 0:
            return corners(compute, a, b) if has_no_sign or isinstance(op, arith.DivSIOp) else None
        case arith.RemSIOp() | arith.RemUIOp() if b.low > 0 and has_no_sign:
            return a if a.high < b.low else Interval(0, min(a.high, b.high - 1))
        case arith.RemSIOp() if b.low > 0:
            return Interval(1 - b.high, b.high - 1)
        case arith.RemUIOp() if b.low > 0:
            return Interval(0, b.high - 1)
        case arith.ShLIOp() | arith.ShRSIOp() | arith.ShRUIOp() if is_shift:
            return corners(compute, a, b) if has_no_sign or isinstance(op, arith.ShRSIOp) else None
        case arith.AndIOp() if max(a.low, b.low) >= 0:
            return Interval(0, min(each.high for each in (a, b) if each.low >= 0))
        case arith.OrIOp() | arith.XOrIOp() if has_no_sign:
            return Interval(0, (1 << max(a.high, b.high).bit_length()) - 1)
        case _:
            return None
