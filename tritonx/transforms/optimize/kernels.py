"""What the passes on TTIR share: which kernels they take, and the clean-up after a change."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Region
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
)

from tritonx.analysis.barriers import can_add_barriers
from tritonx.dialects import tt
from tritonx.dialects.functions import functions_in
from tritonx.ir.errors import PassError
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.greedy import apply_greedily
from tritonx.ir.rewrite.rules import canonicalization_patterns
from tritonx.ir.tracing import trace
from tritonx.ir.types import encoding_of
from tritonx.transforms.cse import eliminate_common_subexpressions
from tritonx.transforms.optimize.fast_path import separate_copies
from tritonx.transforms.optimize.read_back import unordered_load
from tritonx.transforms.optimize.store_order import order_stores
from tritonx.transforms.rewriting import RewritePass


@dataclass(frozen=True)
class KernelPass(RewritePass):
    """A pass on the TTIR of each function. One that it does not change keeps its very text."""

    moves_accesses: ClassVar[bool] = False
    """Whether other threads may make the accesses of a kernel that it has changed."""

    @abstractmethod
    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        """Returns whether it changed the kernel."""

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        for op in ops_under(module):
            if any(encoding_of(each) is not None for each in op.result_types):
                message = f"{self.name} works on TTIR, and this '{op.name}' already has a layout"
                raise PassError(message, position_of(op.location))
        for function in list(functions_in(module)):
            is_known = not any(map(has_unknown_property, ops_under(function)))
            if isinstance(function, tt.FuncOp) and function.body.first_block and is_known:
                if not self.must_keep_order:
                    self.run_on(function, rewriter)
                elif load := unordered_load(function):
                    trace(load, "refusal", "may read what was stored, so its kernel stays as it is")
                elif not can_add_barriers(function):
                    trace(function, "refusal", "may need a barrier that not all its threads reach")
                elif self.run_on(function, rewriter):
                    order_stores(function, rewriter)

    @property
    def must_keep_order(self) -> bool:
        return self.moves_accesses

    def run_on(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        """The caller sees to the order of the accesses, as `make_safe` does on the TTGIR."""
        if changed := self.rewrite_kernel(kernel, rewriter):
            clean_up(kernel, rewriter)
        return changed


def clean_up(kernel: tt.FuncOp, rewriter: PatternRewriter) -> None:
    """Folds what a rewrite has made constant, and merges what it has made equal."""
    apply_greedily(kernel, canonicalization_patterns, rewriter, top_down=True, merge_blocks=False)
    eliminate_common_subexpressions(kernel.body, rewriter)
    separate_copies(kernel, rewriter)


def apply_once(region: Region, rewriter: PatternRewriter, *patterns: RewritePattern) -> bool:
    """Offers each op to the patterns, in program order. Returns whether one applied."""
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)
    walker = PatternRewriteWalker(applier, apply_recursively=False, listener=rewriter)
    return walker.rewrite_region(region)
