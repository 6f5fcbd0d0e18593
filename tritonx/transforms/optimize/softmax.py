"""An online softmax that rescales its sum once for several tiles.

Each trip of such a loop takes a step, with `E(v) = 1 if m' == -inf else exp(v - m')`:

    m' = max(m, x)        s' = s * E(m) + E(x)

The step is associative, so several steps can share the last maximum and one rescaling:

    m' = max(m, x1, x2)   s' = s * E(m) + E(x1) + E(x2)

Like any other order of a reduction, this rounds differently, and may pick 0.0 for -0.0.
"""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, scf, tt
from tritonx.ir.constants import DenseAttr
from tritonx.ir.rewrite.edits import copy_op, replace, set_operand
from tritonx.ir.tracing import trace
from tritonx.transforms.building import Builder
from tritonx.transforms.loop_unroll import unroll
from tritonx.transforms.optimize.exponentials import is_exponential, is_same_function
from tritonx.transforms.optimize.kernels import KernelPass
from tritonx.transforms.optimize.loops import loading_loops
from tritonx.transforms.optimize.maxima import keeps_nan, maximum_operands


@dataclass(frozen=True)
class BatchSoftmaxPass(KernelPass):
    """Unrolls an online softmax, and rescales once for each group of trips."""

    name = "triton-batch-softmax"

    factor: int = 4

    def __post_init__(self) -> None:
        if self.factor < 2:
            raise ValueError("factor must be at least 2")

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        loops = loading_loops(kernel, 2 * self.factor, self.factor)
        loops = [loop for loop in loops if any(map(_step_to, loop.yield_op.operands))]
        for loop in loops:
            trace(loop, "algebra", "rescales its sums once in {n} trips", n=self.factor)
            unroll(rewriter, loop, self.factor, starts_in_order=False)
            for index, total in enumerate(tuple(loop.yield_op.operands)):
                if len(steps := _steps_to(total, loop)) > 1:
                    batched = _batched(Builder(rewriter, loop.yield_op), steps)
                    set_operand(rewriter, loop.yield_op, index, batched)
        return bool(loops)


class _Term(NamedTuple):
    """`E(value)`"""

    value: SSAValue
    maximum: SSAValue
    exponential: Operation
    is_empty: SSAValue


class _Step(NamedTuple):
    old_sum: SSAValue
    scale: _Term
    addend: _Term


def _is_constant(value: SSAValue, number: float) -> bool:
    op = value.owner
    splat = isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseAttr) and op.value.splat
    return bool(splat) and splat.value.data == number


def _term(value: SSAValue) -> _Term | None:
    if not isinstance(choice := value.owner, arith.SelectOp):
        return None
    test, power = choice.condition.owner, choice.false_value.owner
    if not (isinstance(power, Operation) and is_exponential(power)):
        return None
    if not (isinstance(test, arith.CmpFOp) and test.relation == "oeq"):
        return None
    difference = power.operands[0].owner
    is_guard = _is_constant(test.rhs, -inf) and _is_constant(choice.true_value, 1)
    if is_guard and isinstance(difference, arith.SubFOp) and difference.rhs is test.lhs:
        return _Term(difference.lhs, difference.rhs, power, choice.condition)
    return None


def _step_to(total: SSAValue) -> _Step | None:
    add = total.owner
    if not (isinstance(add, arith.AddFOp) and isinstance(product := add.lhs.owner, arith.MulFOp)):
        return None
    scale, addend = _term(product.rhs), _term(add.rhs)
    if not (scale and addend and scale.maximum is addend.maximum and _is_alike(scale, addend)):
        return None
    largest = scale.maximum.owner
    if not (isinstance(largest, Operation) and keeps_nan(largest)):
        return None
    is_step = {*(maximum_operands(largest) or ())} == {scale.value, addend.value}
    return _Step(product.lhs, scale, addend) if is_step else None


def _is_alike(a: _Term, b: _Term) -> bool:
    return is_same_function(a.exponential, b.exponential)


def _steps_to(total: SSAValue, loop: scf.ForOp) -> list[_Step]:
    """The run of steps in the loop that ends in `total`, the last one first."""
    steps: list[_Step] = []
    while loop.is_ancestor(total.owner) and (step := _step_to(total)):
        later = steps[-1].scale if steps else None
        if later and not (later.value is step.scale.maximum and _is_alike(later, step.scale)):
            break
        steps.append(step)
        total = step.old_sum
    return steps


def _batched(build: Builder, steps: list[_Step]) -> SSAValue:
    last, first = steps[0].scale, steps[-1]

    def power(value: SSAValue) -> SSAValue:
        return build(copy_op(last.exponential, [build(arith.SubFOp(value, last.maximum))]))

    total = build(arith.MulFOp(first.old_sum, power(first.scale.value)))
    for step in reversed(steps):
        total = build(arith.AddFOp(total, power(step.addend.value)))
    count = build(arith.AddFOp(first.old_sum, build.constant(len(steps), total.type)))
    result = build(arith.SelectOp(last.is_empty, count, total))
    for op in (step.scale.maximum.owner for step in steps):
        if isinstance(op, arith.SelectOp):
            replace(build.rewriter, op, arith.MaximumFOp(op.true_value, op.false_value))
    return result
