"""The kinds of decision that rewrite TTIR, each with a pass of `transforms/optimize`."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from math import gcd
from typing import ClassVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.analysis.ranges import whole_range
from tritonx.analysis.widths import ALIGNMENT
from tritonx.dialects import arith, tt
from tritonx.dialects.functions import functions_in
from tritonx.transforms.optimize import rules
from tritonx.transforms.optimize.evictions import DropEvictionHintsPass
from tritonx.transforms.optimize.exponentials import ShareExponentialsPass
from tritonx.transforms.optimize.fast_math import FastMathPass
from tritonx.transforms.optimize.indices import WidenProductsPass
from tritonx.transforms.optimize.kernels import KernelPass
from tritonx.transforms.optimize.loops import PipelineLoadsPass, UnrollLoadsPass
from tritonx.transforms.optimize.maxima import MergeMaximaPass
from tritonx.transforms.optimize.peeling import PeelMasksPass
from tritonx.transforms.optimize.reductions import FuseReductionsPass
from tritonx.transforms.optimize.reuse import ReuseLoadsPass
from tritonx.transforms.optimize.softmax import BatchSoftmaxPass
from tritonx.transforms.optimize.versioning import (
    VersionScalarsPass,
    index_arguments,
    needed_multiples,
)
from tritonx.tuning.decisions import Accuracy, Draft, Kind, Proposal, Situation, Value


class _Rewrite(Kind):
    """Proposes each value whose passes change the kernel."""

    accuracy = Accuracy.EXACT_ON_REQUEST
    values: ClassVar[Sequence[Value]] = (True,)
    """The most promising first."""
    is_first_guess: ClassVar[bool] = False
    note: ClassVar[str]
    """For the table. `{}` stands for the value."""

    @abstractmethod
    def passes(self, value: Value) -> Sequence[KernelPass]: ...

    def alternatives(self, kernel: tt.FuncOp, situation: Situation) -> Iterable[Proposal]:
        return (Proposal(v, self.is_first_guess and v == self.values[0]) for v in self.values)

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        # Triton chooses layouts anew for the rewritten kernel, and sums follow their layouts.
        if situation.exact and has_sums(draft.module) and self.accuracy is not Accuracy.EXACT:
            return []
        kernel = _kernel_of(draft)
        proposals = self.alternatives(kernel, situation)
        return [each for each in proposals if self._rewrite(kernel.clone(), each.value)]

    def apply(self, draft: Draft, value: Value) -> None:
        self._rewrite(_kernel_of(draft), value)

    def describe(self, draft: Draft, value: Value) -> list[str]:
        return [self.note.format(value)] * self._rewrite(_kernel_of(draft).clone(), value)

    def is_valid(self, value: Value) -> bool:
        return value in self.values

    def _rewrite(self, kernel: tt.FuncOp, value: Value) -> bool:
        return sum(each.run_on(kernel, _rewriter_in(kernel)) for each in self.passes(value)) > 0


def has_sums(module: ModuleOp) -> bool:
    """Whether it may add floats, in an order that follows its layouts."""
    return any(isinstance(op, tt.ReduceOp | tt.ScanOp | tt.DotOp) for op in module.walk())


def _rewriter_in(kernel: tt.FuncOp) -> PatternRewriter:
    return PatternRewriter(InsertPoint.at_start(kernel.body.blocks[0]))


def _kernel_of(draft: Draft) -> tt.FuncOp:
    functions = functions_in(draft.module)
    return next(op for op in functions if isinstance(op, tt.FuncOp) and op.is_public)


class Products(_Rewrite):
    name = "products"
    accuracy = Accuracy.EXACT
    is_first_guess = True
    note = "one multiplication gives both halves of a product"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [WidenProductsPass()]


class Exponentials(_Rewrite):
    name = "exponentials"
    accuracy = Accuracy.EXACT
    is_first_guess = True
    note = "the online softmax has one exponential, not two"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [ShareExponentialsPass()]


class Maxima(_Rewrite):
    name = "maxima"
    accuracy = Accuracy.REORDERED
    is_first_guess = True
    note = "a reduction takes its maximum in one instruction"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [MergeMaximaPass()]


class Sizes(_Rewrite):
    """The value is `[index, number]` for each argument that the fast path takes as a constant."""

    name = "sizes"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        indices, numbers = zip(*value)
        versioning = VersionScalarsPass(arguments=indices, values=numbers)
        return [rules.WithFollowUps(versioning), rules.OptimizeOriginal()]

    def alternatives(self, kernel: tt.FuncOp, situation: Situation) -> Iterable[Proposal]:
        fixed = []
        for argument in index_arguments(kernel):
            seen = [*{call.scalars.get(argument.index) for call in situation.calls}]
            # A launch may give an unsigned number that is too large for the signed type.
            if [*map(type, seen)] == [int] and (seen[0] or 0) <= whole_range(argument.type).high:
                fixed.append([argument.index, *seen])
        return [Proposal(fixed)] if fixed else []

    def describe(self, draft: Draft, value: Value) -> list[str]:
        sizes = ", ".join(f"argument {index} is {number}" for index, number in value)
        return [f"a fast path for where {sizes}"]

    def is_valid(self, value: Value) -> bool:
        def is_pair(each: Value) -> bool:
            return type(each) is list and [*map(type, each)] == [int, int]

        return type(value) is list and bool(value) and all(map(is_pair, value))


class Peeling(_Rewrite):
    name = "peeling"
    values = ("loops and the grid", "loops", "the grid")
    note = "the full tiles of {} run without their masks"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [rules.WithFollowUps(PeelMasksPass(loops="loops" in value, grid="grid" in value))]

    def alternatives(self, kernel: tt.FuncOp, situation: Situation) -> Iterable[Proposal]:
        by_rule = rules.peeling_that_pays(kernel)
        parts = [each for each in self.values[1:] if self._rewrite(kernel.clone(), each)]
        guess = " and ".join(p for p in parts if (by_rule.loops if p == "loops" else by_rule.grid))
        values = self.values if len(parts) > 1 else parts
        return [Proposal(value, value == guess) for value in values]


class Versioning(_Rewrite):
    """The value is the greatest multiple that the guard may ask of a size."""

    name = "versioning"
    values = (1, 2, 4, 8, 16)

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [rules.WithFollowUps(VersionScalarsPass(multiple=value))]

    def alternatives(self, kernel: tt.FuncOp, situation: Situation) -> Iterable[Proposal]:
        needed = needed_multiples(kernel)
        sizes = [call.scalars.get(each.index, 1) for call in situation.calls[:1] for each in needed]
        multiple = gcd(ALIGNMENT, *map(int, sizes)) if sizes else 1
        return [Proposal(multiple, multiple > 1 or rules.divides_slowly(kernel))]

    def describe(self, draft: Draft, value: Value) -> list[str]:
        aligned = " and sizes that are aligned" * (value > 1)
        return [f"a fast path for indices that fit 31 bits{aligned}"]


class ReusedLoads(_Rewrite):
    name = "reused-loads"
    is_first_guess = True
    note = "masked loads reuse what is loaded already"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [ReuseLoadsPass()]


class BatchedSoftmax(_Rewrite):
    name = "batched-softmax"
    accuracy = Accuracy.REORDERED
    values = (4, 2, 8)
    is_first_guess = True
    note = "the online softmax rescales once in {} trips"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [BatchSoftmaxPass(factor=value)]

    def _rewrite(self, kernel: tt.FuncOp, value: Value) -> bool:
        """A step is only seen where no mask chooses between it and the old sum."""
        if ShareExponentialsPass().run_on(copy := kernel.clone(), _rewriter_in(copy)):
            rules.WithFollowUps(PeelMasksPass()).run_on(kernel, _rewriter_in(kernel))
        return super()._rewrite(kernel, value)


class FusedReductions(_Rewrite):
    name = "fused-reductions"
    note = "independent reductions are fused"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [FuseReductionsPass()]


class FastMath(_Rewrite):
    name = "fast-math"
    accuracy = Accuracy.APPROXIMATE
    is_first_guess = True
    note = "functions and divisions are approximate"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [FastMathPass()]

    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        """A division may only become cheaper once peeling has made its divisor one scalar."""
        divides = any(isinstance(op, arith.DivFOp) for op in draft.module.walk())
        return [Proposal(True, True)] if divides else super().propose(draft, situation)


class Unrolling(_Rewrite):
    name = "unrolling"
    values = (4, 2, 8)
    note = "loops are unrolled {} times"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [UnrollLoadsPass(factor=value)]


class Stages(_Rewrite):
    name = "stages"
    values = (3, 5)
    note = "loads in loops are pipelined in {} stages"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [PipelineLoadsPass(stages=value)]


class Evictions(_Rewrite):
    name = "no-evictions"
    accuracy = Accuracy.EXACT
    note = "loads have no eviction policy"

    def passes(self, value: Value) -> Sequence[KernelPass]:
        return [DropEvictionHintsPass()]


REWRITES: Sequence[Kind] = (
    *(Products(), Maxima(), Sizes(), Peeling(), Versioning(), BatchedSoftmax(), Exponentials()),
    *(ReusedLoads(), FusedReductions(), FastMath(), Unrolling(), Stages(), Evictions()),
)
"""In the order in which they are applied. The fast path comes before what works within it."""
