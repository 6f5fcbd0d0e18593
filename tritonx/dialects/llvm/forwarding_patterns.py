"""Forwarding through `llvm.insertvalue`: an extract becomes the value that was inserted.

Inserts that build on one another form a tree, most often a plain chain. Walking back from each
extract would take quadratic time, so the first extract that matches has the whole tree walked once,
downwards, and every extract that reads from it is settled on the way.
"""

from collections import defaultdict
from collections.abc import Iterator

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.llvm.aggregates import ExtractValueOp, InsertValueOp, Position, position_attr
from tritonx.dialects.llvm.constants import UniformOp
from tritonx.dialects.llvm.packing import inserts_behind
from tritonx.dialects.llvm.types import VALUE, member_count
from tritonx.ir.forks import has_unknown_property, known_producer
from tritonx.ir.internals import users_of, uses_of
from tritonx.ir.rewrite.edits import replace, set_operand
from tritonx.ir.rewrite.rules import Rules

RULES = Rules()


class _Path:
    """The inserts from the root of a tree down to the one being visited, found by position."""

    def __init__(self) -> None:
        self._inserts: list[InsertValueOp] = []
        self._depths_at: defaultdict[Position, list[int]] = defaultdict(list)
        self._depths_inside: defaultdict[Position, list[int]] = defaultdict(list)

    def enter(self, insert: InsertValueOp, depth: int) -> None:
        while len(self._inserts) > depth:
            for depths in self._lists_of(self._inserts.pop().indices):
                depths.pop()
        self._inserts.append(insert)
        for depths in self._lists_of(insert.indices):
            depths.append(depth)

    def latest_overlapping(self, position: Position) -> InsertValueOp | None:
        """The last insert of this member, of a part of it, or of an aggregate around it."""
        lists = [self._depths_at.get(position[:end]) for end in range(1, len(position) + 1)]
        lists.append(self._depths_inside.get(position))
        depth = max([depths[-1] for depths in lists if depths], default=None)
        return None if depth is None else self._inserts[depth]

    def _lists_of(self, position: Position) -> Iterator[list[int]]:
        yield self._depths_at[position]
        for end in range(1, len(position)):
            yield self._depths_inside[position[:end]]


def _changes_part_of(insert: InsertValueOp, position: Position) -> bool:
    return len(insert.indices) > len(position) and insert.indices[: len(position)] == position


@RULES.pattern(ExtractValueOp)
def forward_inserted_values(op: ExtractValueOp, rewriter: PatternRewriter) -> None:
    source = known_producer(op.container)
    if not isinstance(source, InsertValueOp) or has_unknown_property(op):
        return
    if _changes_part_of(source, op.indices):
        return
    *_, root = inserts_behind(op.container)
    if isinstance(known_producer(root.container), InsertValueOp):
        return  # A circle, in a block that nothing reaches.
    for extract, insert in _reads_in_tree(root):
        position = extract.indices
        if insert is None:
            _read_from(rewriter, extract, root.container, position)
        elif _changes_part_of(insert, position):
            _read_from(rewriter, extract, insert.res, position)
        else:
            _read_from(rewriter, extract, insert.value, position[len(insert.indices) :])


def _reads_in_tree(
    root: InsertValueOp,
) -> list[tuple[ExtractValueOp, InsertValueOp | None]]:
    """Each extract from the tree, with the last insert before it that touches its member."""
    reads: list[tuple[ExtractValueOp, InsertValueOp | None]] = []
    path, pending = _Path(), [(root, 0)]
    while pending:
        insert, depth = pending.pop()
        path.enter(insert, depth)
        for use in uses_of(insert.res):
            if has_unknown_property(user := use.operation):
                continue
            if isinstance(user, ExtractValueOp):
                reads.append((user, path.latest_overlapping(user.indices)))
            elif isinstance(user, InsertValueOp) and use.index == 0:
                pending.append((user, depth + 1))
    return reads


def _read_from(
    rewriter: PatternRewriter, extract: ExtractValueOp, source: SSAValue, position: Position
) -> None:
    if not position:
        if source is not extract.res:
            replace(rewriter, extract, source)
    elif source is not extract.container:
        extract.position = position_attr(position)
        set_operand(rewriter, extract, 0, source)


@RULES.pattern(ExtractValueOp)
def fold_member_of_uniform(op: ExtractValueOp, rewriter: PatternRewriter) -> None:
    """A member of `undef`, `poison` or `zero` is the same."""
    source, member = known_producer(op.container), op.res.type
    if isinstance(source, UniformOp) and VALUE.accepts(member) and not has_unknown_property(op):
        replace(rewriter, op, type(source).make((), (member,)))


@RULES.pattern(InsertValueOp)
def fold_repacking(op: InsertValueOp, rewriter: PatternRewriter) -> None:
    """All members of one aggregate, inserted in order, make that aggregate again."""
    count = member_count(op.res.type)
    original = _copied_from(op, count - 1)
    if original is None or original is op.res or original.type != op.res.type:
        return
    insert = op
    for index in reversed(range(count - 1)):
        insert = insert.container.owner
        if not isinstance(insert, InsertValueOp) or _copied_from(insert, index) is not original:
            return
    if not any(map(_is_wgmma, (original.owner, *users_of(op.res)))):
        replace(rewriter, op, original)


def _is_wgmma(op: Operation | Block) -> bool:
    """Triton repacks a `wgmma`'s registers and never folds that; nor do we, so results compare."""
    return isinstance(op, Operation) and op.name.startswith("nvg.wgmma")


def _copied_from(op: InsertValueOp, index: int) -> SSAValue | None:
    """The aggregate whose member at `index` this op inserts at the same place."""
    if op.indices != (index,) or has_unknown_property(op):
        return None
    source = known_producer(op.value)
    if not isinstance(source, ExtractValueOp) or source.indices != (index,):
        return None
    return source.container
