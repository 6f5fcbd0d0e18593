"""What a pass builds on: ours, and a user's own."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)
from xdsl.rewriter import InsertPoint

from tritonx.dialects.adoption import adopted
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.tracing import is_tracing, trace, tracing

__all__ = ["RewritePass", "adopted", "is_tracing", "replace", "trace", "tracing"]


@dataclass(frozen=True)
class RewritePass(ModulePass):
    """A pass that makes every edit through one `PatternRewriter`, so that a listener hears all."""

    @abstractmethod
    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        """Does the work of the pass. xDSL's own `arith`, `scf` and so on are ours meanwhile."""

    def apply(
        self, ctx: Context, op: ModuleOp, listener: PatternRewriterListener | None = None
    ) -> None:
        rewriter = PatternRewriter(InsertPoint.at_end(op.body.block))
        if listener is not None:
            rewriter.extend_from_listener(listener)
        with adopted(op):
            self.rewrite(ctx, op, rewriter)


def walker_of(patterns: Iterable[RewritePattern], **options: Any) -> PatternRewriteWalker:
    """One of a pass's `walkers`. A host may add to its `pattern.rewrite_patterns`."""
    return PatternRewriteWalker(
        GreedyRewritePatternApplier([*patterns], dce_enabled=False), **options
    )
