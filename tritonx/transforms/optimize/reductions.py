"""Makes one reduction of several, so that they pass through shared memory and its barriers once."""

from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, tt
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import ops_in, ops_under
from tritonx.ir.rewrite.edits import insert_before, move_before, replace
from tritonx.ir.tracing import trace
from tritonx.ir.types import shape_of
from tritonx.transforms.optimize.fast_path import clone_before, hot_ops
from tritonx.transforms.optimize.kernels import KernelPass

_MOST_OPERANDS = 4
"""Each operand needs shared memory of its own."""


@dataclass(frozen=True)
class FuseReductionsPass(KernelPass):
    """Fuses independent reductions of one shape and axis."""

    name = "triton-fuse-reductions"
    moves_accesses = True

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        ops = hot_ops(kernel)
        blocks = dict.fromkeys(op.parent for op in ops if isinstance(op, tt.ReduceOp))
        return sum(_fuse_in(block, rewriter) for block in blocks if block) > 0


def _fuse_in(block: Block, rewriter: PatternRewriter) -> int:
    """Each reduction joins the one before it, unless it needs that one or an effect is between."""
    first: tt.ReduceOp | None = None
    waiting: dict[Operation, None] = {}  # What depends on `first`, in order.
    fused = 0
    for op in ops_in(block):
        depends = any(each.owner is first or each.owner in waiting for each in op.operands)
        if isinstance(op, tt.ReduceOp) and not op.attributes and _is_self_contained(op):
            if first is not None and not depends and _fit_together(first, op):
                trace(op, "fuse", "joins {first}", first=first)
                anchor = op.next_op or op
                first, fused = _fuse(rewriter, first, op), fused + 1
                for each in waiting:
                    move_before(rewriter, each, anchor)
            else:
                first, waiting = op, {}
        elif op.regions or not is_effect_free(op):
            first, waiting = None, {}
        elif depends:
            waiting[op] = None
    return fused


def _is_self_contained(op: tt.ReduceOp) -> bool:
    """Whether its region has no effects, and takes nothing but constants from outside."""
    inner = ops_under(op)
    owners = (operand.owner for each in inner for operand in each.operands)
    is_closed = all(op.is_ancestor(each) or isinstance(each, arith.ConstantOp) for each in owners)
    return is_closed and all(map(is_effect_free, inner))


def _fit_together(first: tt.ReduceOp, second: tt.ReduceOp) -> bool:
    shape = shape_of(first.srcs[0].type)
    is_alike = first.axis == second.axis and shape == shape_of(second.srcs[0].type)
    is_few = len(first.srcs) + len(second.srcs) <= _MOST_OPERANDS
    return is_alike and is_few and shape[first.axis.value.data] > 1


def _fuse(rewriter: PatternRewriter, first: tt.ReduceOp, second: tt.ReduceOp) -> tt.ReduceOp:
    both = tt.ReduceOp([*first.srcs, *second.srcs], first.axis.value.data)
    block, count = both.combine_op.block, len(both.srcs)
    block.add_op(end := tt.ReduceReturnOp())
    end.location = insert_before(rewriter, both, second).location
    combined: list[SSAValue] = []
    for part in (first, second):
        slots = slice(len(combined), len(combined) + len(part.srcs))
        arguments = (*block.args[:count][slots], *block.args[count:][slots])
        copies: dict[SSAValue, SSAValue] = dict(zip(part.combine_op.block.args, arguments))
        *body, last = ops_in(part.combine_op.block)
        clone_before(rewriter, body, end, copies)
        combined += [copies.get(each, each) for each in last.operands]
        replace(rewriter, part, both.results[slots])
    replace(rewriter, end, tt.ReduceReturnOp(*combined))
    return both
