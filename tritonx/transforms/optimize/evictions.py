"""Takes back a load's request that its cache lines be evicted first."""

from dataclasses import dataclass

from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.dialects import tt
from tritonx.dialects.tt.attributes import EVICTION_POLICY, CachePolicyAttr
from tritonx.transforms.optimize.kernels import KernelPass, apply_once


@dataclass(frozen=True)
class DropEvictionHintsPass(KernelPass):
    """Drops the eviction policies of loads.

    Where a program reads only a part of each cache line, `evict_first` can throw the line out
    before its neighbour has read the rest.
    """

    name = "triton-drop-eviction-hints"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        return apply_once(kernel.body, rewriter, DropEvictionHint())


class DropEvictionHint(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.LoadOp, rewriter: PatternRewriter) -> None:
        policy = op.cache_policy
        if isinstance(policy, CachePolicyAttr) and policy.eviction_policy != "evict_normal":
            kept = CachePolicyAttr(cache_modifier=policy.cache_modifier)
            op.cache_policy = None if kept == CachePolicyAttr() else kept
        elif op.evict not in (None, EVICTION_POLICY["evict_normal"]):
            op.evict = None  # The spelling of Triton 3.8 and older.
        else:
            return
        rewriter.notify_op_modified(op)
