"""Carries axis info through ties, branches and calls until nothing changes.

A value starts with no facts at all, as if it were never computed, and each visit can only weaken
them. They are mostly powers of two, so a value changes a few times and the work is linear.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import gcd

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from tritonx.analysis.axis_info.lattice import (
    UNBOUNDED,
    Axis,
    AxisInfo,
    axes_of,
    extents,
    from_axes,
    join,
    pointee_bytes,
    unknown,
    with_hints,
    without_runs,
)
from tritonx.analysis.axis_info.rules import result_info
from tritonx.analysis.ranges import RangeAnalysis
from tritonx.dialects import arith, scf, tt, ttg
from tritonx.dialects.adoption import adopted
from tritonx.dialects.encodings.base import contiguous_run, has_layout, layout_of
from tritonx.dialects.tt.types import pointee_like
from tritonx.ir.cfg import reachable_blocks
from tritonx.ir.edges import BranchingOp
from tritonx.ir.internals import operand_uses
from tritonx.ir.ties import TiedOp, tie_from
from tritonx.ir.types import bit_width

MAX_ACCESS_BITS = 128
"""The most that one instruction of one thread loads or stores."""


class AxisInfoAnalysis:
    """The axis info of each value in a module or a function, as it is when this is made.

    In a module, the parameters of a called function have what holds for all its calls. `assumed`
    overrules what is known of some values.

    Triton finds runs in `x % n` and `x / n` that are not there if `x` is negative. They are left
    out unless `x` is known not to be. `like_triton` keeps them, to predict what Triton will do.
    """

    def __init__(
        self,
        root: Operation,
        assumed: Mapping[SSAValue, AxisInfo] | None = None,
        *,
        like_triton: bool = False,
    ) -> None:
        with adopted(root, strict=False):
            self._facts = _Solver(root, assumed or {}, like_triton).solve()

    def __getitem__(self, value: SSAValue) -> AxisInfo:
        """For a value that is new, or in code that never runs, only its hints are known."""
        return self._facts.get(value) or _stated(value)

    def aligned_run(self, pointers: SSAValue, dim: int) -> int:
        """How many elements along `dim` are adjacent in memory, and aligned to their total size."""
        info = self[pointers]
        aligned = max(info.divisibility[dim] // pointee_bytes(pointers.type), 1)
        return min(aligned, info.contiguity[dim], extents(pointers.type)[dim])

    def vector_width(self, pointers: SSAValue, mask: SSAValue | None = None) -> int:
        """How many elements one instruction can load or store, in the pointers' present layout."""
        if not has_layout(pointers.type):
            return 1
        dim, in_thread = contiguous_run(layout_of(pointers.type))
        widest = max(MAX_ACCESS_BITS // bit_width(pointee_like(pointers.type)), 1)
        width = min(in_thread, widest, self.aligned_run(pointers, dim))
        return width if mask is None else min(width, self[mask].constancy[dim])


def _stated(value: SSAValue) -> AxisInfo:
    """What a value's hints say."""
    return with_hints(unknown(value.type), hints_of(value))


def hints_of(value: SSAValue) -> Mapping[str, Attribute]:
    if isinstance(value, OpResult):
        return value.op.attributes
    if isinstance(value, BlockArgument) and value.block.prev_block is None:
        function = value.block.parent_op()
        lists = function and function.get_attr_or_prop("arg_attrs")
        if isinstance(lists, ArrayAttr) and value.index < len(lists):
            hints = lists.data[value.index]
            return hints.data if isinstance(hints, DictionaryAttr) else {}
    return {}


class _Solver:
    def __init__(
        self, root: Operation, assumed: Mapping[SSAValue, AxisInfo], like_triton: bool
    ) -> None:
        self.root, self.assumed, self.like_triton = root, assumed, like_triton
        self.facts: dict[SSAValue, AxisInfo] = {}
        self.targets: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        """The values that control flow passes each value to."""
        self.later: list[tuple[SSAValue, SSAValue]] = []
        """Such pairs from the ends of loops, which count once every op has been visited."""
        self.parameters: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        """The parameters that calls pass each value to."""
        self.passed: set[SSAValue] = set()
        """The values that get their facts in one of those two ways."""
        self.ops: set[Operation] = set()
        """The ops that may run."""
        self.changed: deque[SSAValue] = deque()
        self.in_order = list(self._reach(root))

    def _reach(self, op: Operation) -> Iterator[Operation | Block]:
        """The ops and blocks that may run, each after those that dominate it."""
        skipped = op.regions_never_run() if isinstance(op, TiedOp) else ()
        for region in op.regions:
            for block in () if region in skipped else reachable_blocks(region):
                yield block
                for inner in block.ops:
                    self.ops.add(inner)
                    yield inner
                    if inner.regions:
                        yield from self._reach(inner)

    def solve(self) -> dict[SSAValue, AxisInfo]:
        """A value keeps a trace of each state that it was in, so the order of visits matters.

        As in Triton, the code after a loop sees what enters the loop before what the body yields.
        """
        for op in self.in_order:
            if isinstance(op, Operation):
                self._connect(op)
        for item in self.in_order:
            if isinstance(item, Operation):
                self._visit(item)
            elif not isinstance(item.parent_op(), scf.ForOp):
                for argument in item.args:
                    if argument not in self.passed:
                        self._weaken(argument, _stated(argument))
        for source, target in self.later:
            self.targets[source].append(target)
            if source in self.facts:
                self._weaken(target, self.facts[source])
        while self.changed:
            for use in self.changed.popleft().uses:
                if use.operation in self.ops:
                    self._visit(use.operation)
        return self.facts

    def _connect(self, op: Operation) -> None:
        for source, target in self._flows(op):
            if isinstance(op, scf.YieldOp) and isinstance(op.parent_op(), scf.ForOp):
                self.later.append((source, target))
            else:
                self.targets[source].append(target)
            self.passed.add(target)
        if isinstance(op, tt.CallOp) and (callee := op.function()) and callee in self.ops:
            entry = callee.body.first_block
            for source, parameter in zip(op.operands, entry.args if entry else ()):
                if len(extents(source.type)) == 1:
                    self.parameters[source].append(parameter)
                    self.passed.add(parameter)

    def _flows(self, op: Operation) -> Iterator[tuple[SSAValue, SSAValue]]:
        """The pairs of a value and another that `op` may hand it to."""
        parent = op.parent_op() if op.next_op is None else None
        if isinstance(op, TiedOp) or isinstance(parent, TiedOp):
            for value, use in zip(op.operands, operand_uses(op)):
                if (tie := tie_from(use)) is not None:
                    yield from ((value, each) for each in tie.op.targets_reached(tie, use))
        elif isinstance(op, BranchingOp):
            for block, values in op.edges():
                yield from zip(values, block.args)
        elif isinstance(op, ttg.WarpSpecializePartitionsOp):
            for region in op.regions:
                yield from zip(op.operands, region.blocks[0].args)
        elif isinstance(op, ttg.WarpYieldOp | scf.YieldOp) and parent is not None:
            yield from zip(op.operands, parent.results)

    def _visit(self, op: Operation) -> None:
        """Derives the op's results from its operands, once all of those have facts."""
        facts = self.facts
        if isinstance(op, scf.ForOp) and op.yield_op in self.ops:
            start, step = facts.get(op.lower_bound), facts.get(op.step)
            if start and step:
                divisor = gcd(start.divisibility[0], step.divisibility[0])
                self._weaken(op.induction_var, from_axes([Axis(1, divisor)]))
        if not op.results or isinstance(op, TiedOp) or op.results[0] in self.passed:
            return
        if all(operand in facts for operand in op.operands):
            operands = [facts[operand] for operand in op.operands]
            if self._may_divide_negative_runs(op):
                operands[0] = without_runs(operands[0])
            info = result_info(op, operands)
            for result in op.results:
                self._weaken(result, info or _stated(result))

    @cached_property
    def _ranges(self) -> RangeAnalysis:
        return RangeAnalysis(self.root, offsets_fit=True)

    def _may_divide_negative_runs(self, op: Operation) -> bool:
        """Signed division rounds toward zero, so `[-4, -3, -2, -1] % 4` is `[0, -3, -2, -1]`."""
        return (
            isinstance(op, arith.DivSIOp | arith.RemSIOp)
            and not self.like_triton
            and max(self.facts[op.lhs].contiguity) > 1
            and self._ranges.operands(op)[0].low < 0
        )

    def _weaken(self, value: SSAValue, info: AxisInfo) -> None:
        """Lets `value`, and all that it is passed to, have these facts too."""
        pending = [(value, info)]
        while pending:
            value, info = pending.pop()
            old, info = self.facts.get(value), self.assumed.get(value, info)
            if old is not None and (info := join(old, info)) == old:
                continue
            self.facts[value] = info
            self.changed.append(value)
            pending += ((target, info) for target in self.targets.get(value, ()))
            pending += ((each, _passed(info, each)) for each in self.parameters.get(value, ()))


def _passed(argument: AxisInfo, parameter: SSAValue) -> AxisInfo:
    """What both the argument of a call and the parameter's hints allow."""
    allowed = with_hints(from_axes([Axis(UNBOUNDED, UNBOUNDED, UNBOUNDED)]), hints_of(parameter))
    return from_axes([Axis(*map(gcd, axes_of(argument)[0], axes_of(allowed)[0]))])
