"""Loads and computes once what a kernel does again under a mask.

A fused concatenation or padding has a masked copy of its inputs' computation for each part:

    %a = tt.load %p                              %a = tt.load %p
    %b = tt.load %p, %m, %zero         ==>
    %r = select %m, sin(%b), sin(%a) * 2         %s = sin(%a)
                                                 %r = select %m, %s, %s * 2
"""

from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.dialects import arith, tt
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.effects import only_reads
from tritonx.ir.internals import ops_in
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.tracing import trace
from tritonx.ir.types import element_of, is_float
from tritonx.transforms.optimize.fast_path import hot_ops, hot_region
from tritonx.transforms.optimize.kernels import KernelPass, apply_once

_MOST_OPS = 32
"""How many ops that feed a select are looked at."""


@dataclass(frozen=True)
class ReuseLoadsPass(KernelPass):
    """Replaces a masked load by a part of what an earlier load has read from the same addresses."""

    name = "triton-reuse-loads"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        blocks = dict.fromkeys(op.parent for op in hot_ops(kernel) if isinstance(op, tt.LoadOp))
        if changed := sum(_reuse_in(block, rewriter) for block in blocks if block) > 0:
            apply_once(hot_region(kernel), rewriter, DropImpliedSelects())
        return changed


def _reuse_in(block: Block, rewriter: PatternRewriter) -> int:
    earlier: dict[SSAValue, tt.LoadOp] = {}
    reused = 0
    for op in ops_in(block):
        if not only_reads(op):
            earlier.clear()
        elif isinstance(op, tt.LoadOp) and not op.attributes:
            first = earlier.setdefault(op.ptr, op)
            if first is not op and op.mask and op.other and _implies(op.mask, first.mask):
                trace(op, "reuse", "takes its elements from {first}", first=first)
                replace(rewriter, op, arith.SelectOp(op.mask, first.result, op.other))
                reused += 1
    return reused


def _implies(mask: SSAValue, weaker: SSAValue | None) -> bool:
    both = mask.owner
    return weaker in (None, mask) or (isinstance(both, arith.AndIOp) and weaker in both.operands)


class DropImpliedSelects(RewritePattern):
    """In float arithmetic that only the first value of a select needs, its condition holds."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.SelectOp, rewriter: PatternRewriter) -> None:
        pending = [op.true_value]
        for _ in range(_MOST_OPS):
            if not pending:
                return
            inner = (value := pending.pop()).owner
            if not (value.has_one_use() and isinstance(inner, Operation) and _is_float_math(inner)):
                continue
            if isinstance(inner, arith.SelectOp) and inner.condition is op.condition:
                replace(rewriter, inner, inner.true_value)
            else:
                pending += inner.operands


def _is_float_math(op: Operation) -> bool:
    """No number makes it undefined, and no element depends on another."""
    is_known = op.dialect_name() in ("arith", "math") and op.has_trait(Elementwise)
    return is_known and is_float(element_of(op.results[0].type))
