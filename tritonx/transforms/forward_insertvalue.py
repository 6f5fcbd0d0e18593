"""`-llvm-forward-insertvalue`: removes the packing and unpacking between lowered ops."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.dialects import llvm
from tritonx.ir.internals import defining_op, operands_of, ops_under
from tritonx.transforms.canonicalization.llvm import RULES

_CHAIN_OPS = frozenset(
    (llvm.InsertValueOp, llvm.ExtractValueOp, llvm.UndefOp, llvm.PoisonOp, llvm.ZeroOp)
)


@dataclass(frozen=True)
class ForwardInsertValuePass(ModulePass):
    """Replaces each `llvm.extractvalue` by the value that was inserted at its position."""

    name = "llvm-forward-insertvalue"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _apply_patterns(op)
        erase_dead_chains(ops_under(op))


def _apply_patterns(module: ModuleOp) -> None:
    """Unlike the greedy driver, this folds nothing else and leaves all other ops in place."""
    ops = ops_under(module)
    # Extracts go first, so that repacking is recognised among values that are already forwarded.
    queue = deque[Operation](op for op in ops if type(op) is llvm.ExtractValueOp)
    queue.extend(op for op in ops if type(op) is llvm.InsertValueOp)
    rewriter = PatternRewriter(InsertPoint(Block()))
    rewriter.operation_modification_handler.append(queue.append)
    while queue:
        op = queue.popleft()
        for pattern in RULES.patterns_for(type(op)):
            if op.parent is not None:
                pattern.match_and_rewrite(op, rewriter)


def erase_dead_chains(candidates: Iterable[Operation | None]) -> None:
    """Erases the unused inserts, extracts and bases among these ops, and those that then are."""
    pending = [*candidates]
    while pending:
        op = pending.pop()
        if op is None or type(op) not in _CHAIN_OPS or op.parent is None:
            continue
        if op.results[0].first_use is None:
            pending += map(defining_op, operands_of(op))
            op.parent.erase_op(op)
