"""Carries a scalar through loops and branches in place of a tensor whose elements are all equal.

In full tiles, Welford's loop counts the same weight in every element, and divides by it. As a
scalar, the weight takes one register, and one reciprocal serves all elements.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.axis_info.lattice import HINTS
from tritonx.dialects import arith, scf, tt
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.constants import DenseAttr
from tritonx.ir.internals import used_value, uses_of
from tritonx.ir.rewrite.edits import (
    copy_op,
    insert_after_definition,
    insert_before,
    replace,
    retype,
    set_uses,
)
from tritonx.ir.ties import Tie, tie_from
from tritonx.ir.types import element_count, element_of, is_tensor, shape_of
from tritonx.transforms.optimize.fast_path import hot_ops
from tritonx.transforms.optimize.kernels import KernelPass


@dataclass(frozen=True)
class SinkSplatsPass(KernelPass):
    """Computes and carries one scalar where all the elements of a tensor are equal."""

    name = "triton-sink-splats"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        ops = hot_ops(kernel)
        carriers = (op for op in ops if isinstance(op, scf.ForOp | scf.IfOp))
        # A hint has an entry for each dimension, so it would not fit a scalar.
        ties = [tie for op in carriers if not op.attributes.keys() & HINTS for tie in op.ties()]
        uniform = _uniform_values(ops, ties)
        ties = [tie for tie in ties if tie.targets[0] in uniform]
        if all(element_count(tie.targets[0].type) == 1 for tie in ties):
            return False
        for target in (target for tie in ties for target in tie.targets):
            uses, shape = uses_of(target), shape_of(target.type)
            retype(rewriter, target, element_of(target.type))
            splat = insert_after_definition(rewriter, tt.SplatOp(target, shape), target)
            set_uses(rewriter, uses, splat.result)
        for op in ops:
            if _keeps_uniform(op) and (result := op.results[0]) in uniform:
                scalars = [_scalar(rewriter, each, op) for each in op.operands]
                if not isinstance(op, tt.BroadcastOp | tt.ExpandDimsOp):
                    scalar = copy_op(op, scalars, [element_of(result.type)])
                    scalars = insert_before(rewriter, scalar, op).results
                replace(rewriter, op, tt.SplatOp(scalars[0], shape_of(result.type)))
        for use in (use for tie in ties for use in tie.sources):
            set_uses(rewriter, [use], _scalar(rewriter, used_value(use), use.operation))
        return True


def _keeps_uniform(op: Operation) -> bool:
    """Whether the op gives equal elements for operands of equal elements, and takes scalars too."""
    is_arithmetic = op.dialect_name() in ("arith", "math") and op.has_trait(Elementwise)
    is_view = isinstance(op, tt.BroadcastOp | tt.ExpandDimsOp)
    return (is_arithmetic or is_view) and len(op.results) == 1 and not op.attributes


def _is_splat(value: SSAValue) -> bool:
    op = value.owner
    if isinstance(op, arith.ConstantOp):
        return isinstance(op.value, DenseAttr) and op.value.splat is not None
    return isinstance(op, tt.SplatOp)


def _uniform_values(ops: list[Operation], ties: list[Tie]) -> set[SSAValue]:
    """Takes each tensor that may be uniform to be so, until one that it comes from is not."""
    sources = {op.results[0]: tuple(op.operands) for op in ops if _keeps_uniform(op)}
    sources |= {
        target: tuple(map(used_value, tie.sources)) for tie in ties for target in tie.targets
    }
    uniform: set[SSAValue] = {value for value in sources if is_tensor(value.type)}

    def receivers(value: SSAValue) -> Iterator[SSAValue]:
        for use in value.uses:
            if (tie := tie_from(use)) is not None:
                yield from tie.targets
            elif _keeps_uniform(use.operation):
                yield use.operation.results[0]

    def may_vary(value: SSAValue) -> bool:
        return is_tensor(value.type) and value not in sources and not _is_splat(value)

    pending: list[SSAValue] = [each for each in sources if any(map(may_vary, sources[each]))]
    while pending:
        if (value := pending.pop()) in uniform:
            uniform.remove(value)
            pending += receivers(value)
    return uniform


def _scalar(rewriter: PatternRewriter, value: SSAValue, user: Operation) -> SSAValue:
    """The element of a splat."""
    op = value.owner
    if isinstance(op, arith.ConstantOp) and isinstance(op.value, DenseAttr):
        return insert_before(rewriter, arith.ConstantOp(op.value.elements[0]), user).result
    return op.src if isinstance(op, tt.SplatOp) else value
