"""MLIR's common subexpression elimination.

An op without effects is replaced by an equal one that dominates it. An op that only reads is
replaced by an equal one in its own block, if nothing in between may write to what it reads. Ops
that are unused to begin with are erased, but not those that only they used.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Block, Operation, Region
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.traits import IsolatedFromAbove, IsTerminator, Resource

from tritonx.ir.cfg import dominator_tree
from tritonx.ir.effects import ANYWHERE, READ, WRITE, Effects, effects_of
from tritonx.ir.internals import ops_in
from tritonx.ir.rewrite.edits import is_dead, replace_uses
from tritonx.ir.rewrite.fingerprints import Fingerprints
from tritonx.transforms.rewriting import RewritePass


@dataclass(frozen=True)
class CSEPass(RewritePass):
    """Merges ops that compute the same value."""

    name = "triton-cse"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        eliminate_common_subexpressions(module.body, rewriter)


def eliminate_common_subexpressions(region: Region, rewriter: PatternRewriter) -> None:
    eliminator = _Eliminator(rewriter)
    eliminator.visit_region(region, {})
    for op in eliminator.redundant:
        rewriter.erase(op)


_Known = dict[Hashable, Operation]


class _Eliminator:
    def __init__(self, rewriter: PatternRewriter) -> None:
        self._rewriter = rewriter
        self.redundant: list[Operation] = []
        self._fingerprints = Fingerprints()

    def visit_region(self, region: Region, known: _Known) -> None:
        """Walks down the dominator tree, so that `known` holds exactly the dominating ops."""
        if (entry := region.first_block) is None:
            return
        children = {entry: []} if entry.next_block is None else dominator_tree(region)
        outside = len(known)
        pending = [(entry, outside)]
        while pending:
            block, inherited = pending.pop()
            _shrink(known, inherited)
            self._visit_block(block, known)
            pending += [(child, len(known)) for child in reversed(children[block])]
        _shrink(known, outside)

    def _visit_block(self, block: Block, known: _Known) -> None:
        reads: dict[frozenset[Resource], _Known] = {}
        for op in ops_in(block):
            if is_dead(op):
                self.redundant.append(op)
                continue
            for region in op.regions:
                self.visit_region(region, {} if op.has_trait(IsolatedFromAbove) else known)
            effects = effects_of(op)
            if effects is not None and not effects:
                if op.next_op is not None or not op.has_trait(IsTerminator):
                    self._merge(op, known)
            elif effects and not op.regions and all(effect.kind is READ for effect in effects):
                resources = frozenset(effect.resource for effect in effects)
                self._merge(op, reads.setdefault(resources, {}))
            else:
                reads = {read: ops for read, ops in reads.items() if not _may_write(effects, read)}

    def _merge(self, op: Operation, known: _Known) -> None:
        if any(region.first_block is not region.last_block for region in op.regions):
            return
        first = known.setdefault(self._fingerprints.of(op), op)
        if first is not op:
            for old, new in zip(op.results, first.results):
                replace_uses(self._rewriter, old, new)
            if isinstance(first.location, UnknownLoc):
                first.location = op.location
                self._rewriter.notify_op_modified(first)
            self.redundant.append(op)


def _shrink(known: _Known, size: int) -> None:
    while len(known) > size:
        known.popitem()


def _may_write(effects: Effects | None, read: frozenset[Resource]) -> bool:
    return effects is None or any(
        effect.kind is WRITE
        and (effect.resource in read or effect.resource == ANYWHERE or ANYWHERE in read)
        for effect in effects
    )
