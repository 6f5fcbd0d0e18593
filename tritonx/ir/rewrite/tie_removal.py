"""Removes ties from an op in place."""

from collections import defaultdict
from collections.abc import Sequence

from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.ir.internals import defining_op, keep_operands, set_arguments, set_results, used_value
from tritonx.ir.ties import Tie


def drop_ties(rewriter: PatternRewriter, op: Operation, ties: Sequence[Tie]) -> None:
    """Removes these ties of `op`, in time linear in the number of all its ties.

    The op stays the same object, so it keeps its attributes and locations. The caller sees to it
    that nothing goes on using the ties' targets.
    """
    targets = {target for tie in ties for target in tie.targets}
    sources = [use for tie in ties for use in tie.sources]
    released = [*map(used_value, sources)]
    dropped: dict[Operation, set[int]] = defaultdict(set)
    for use in sources:
        dropped[use.operation].add(use.index)
    for user, indices in dropped.items():
        keep_operands(user, [i for i in range(len(user.operands)) if i not in indices])
        if user is not op:
            rewriter.notify_op_modified(user)
    for region in op.regions:
        block: Block | None = region.first_block
        if block is not None:
            set_arguments(block, [argument for argument in block.args if argument not in targets])
    set_results(op, [result for result in op.results if result not in targets])
    rewriter.notify_op_modified(op)
    for value in released:
        # A driver must look at these again, since they may be dead now.
        if value.first_use is None and (definition := defining_op(value)) is not None:
            rewriter.notify_op_modified(definition)
