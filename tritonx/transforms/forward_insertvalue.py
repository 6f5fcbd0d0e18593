"""`-llvm-forward-insertvalue`: removes the packing and unpacking between lowered ops.

An extract becomes the latest value inserted at its position, or else an extract from the base of
the chain. All members of one aggregate, inserted in order, become that aggregate. Triton does not
fold such repacking, so it stays around `nvg.wgmma`, where the kernel would differ from Triton's.
"""

from collections import deque
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from tritonx.dialects import llvm
from tritonx.dialects.llvm.forwarding_patterns import RULES
from tritonx.ir.internals import defining_op, operands_of, ops_under
from tritonx.transforms.rewriting import RewritePass, walker_of

__all__ = ["FORWARDING_PATTERNS", "ForwardInsertValuePass"]

_CHAIN_OPS = frozenset(
    (llvm.InsertValueOp, llvm.ExtractValueOp, llvm.UndefOp, llvm.PoisonOp, llvm.ZeroOp)
)


class EraseDeadChain(RewritePattern):
    """Erases an unused insert, extract or base, and those that are unused once it is gone."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        pending: list[Operation | None] = [op]
        while pending:
            link = pending.pop()
            if link is None or type(link) not in _CHAIN_OPS or link.parent is None:
                continue
            if link.results[0].first_use is None:
                pending += map(defining_op, operands_of(link))
                rewriter.erase(link)


FORWARDING_PATTERNS: tuple[RewritePattern, ...] = (*RULES.patterns, EraseDeadChain())
"""The patterns of the pass."""


@dataclass(frozen=True)
class ForwardInsertValuePass(RewritePass):
    """Replaces each `llvm.extractvalue` by the value that was inserted at its position."""

    name = "llvm-forward-insertvalue"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        """Unlike the greedy driver, this folds nothing else and leaves all other ops in place."""
        ops = ops_under(module)
        # Extracts go first, so that repacking is recognised among values already forwarded.
        queue = deque[Operation](op for op in ops if type(op) is llvm.ExtractValueOp)
        queue.extend(op for op in ops if type(op) is llvm.InsertValueOp)
        rewriter.operation_modification_handler.append(queue.append)
        while queue:
            op = queue.popleft()
            for pattern in RULES.patterns:
                if op.parent is not None:
                    pattern.match_and_rewrite(op, rewriter)
        erase = EraseDeadChain()
        for op in reversed(ops_under(module)):
            erase.match_and_rewrite(op, rewriter)

    def walkers(self, module: ModuleOp) -> list[PatternRewriteWalker]:
        """The pass as walkers to be run in order. Extracts go first here too."""
        on_extracts = [each for each in RULES.patterns if llvm.ExtractValueOp in each.roots]
        return [walker_of(on_extracts), walker_of(FORWARDING_PATTERNS)]
