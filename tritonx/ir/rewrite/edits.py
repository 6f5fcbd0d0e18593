"""Edits through xDSL's `PatternRewriter` that behave as MLIR's do.

Unlike the rewriter's own methods they give a new op the location of the op that it stands for, hand
on no name hints, and keep uses in MLIR's order.
"""

from collections.abc import Sequence
from typing import TypeVar, cast

from xdsl.dialects.builtin import LocationAttr, UnknownLoc
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.ir import internals
from tritonx.ir.effects import is_dead_if_unused
from tritonx.ir.internals import create_op, operands_of, redirect_uses, type_of, uses_of

_OpT = TypeVar("_OpT", bound=Operation)


def insert_before(rewriter: PatternRewriter, op: _OpT, anchor: Operation) -> _OpT:
    """Inserts `op`, which takes the anchor's location unless it has one."""
    if type(op.location) is UnknownLoc:
        op.location = anchor.location
    return rewriter.insert(op, InsertPoint.before(anchor))


def location_of(value: SSAValue) -> LocationAttr:
    return value.location if isinstance(value, BlockArgument) else cast(OpResult, value).op.location


def insert_after_definition(rewriter: PatternRewriter, op: _OpT, value: SSAValue) -> _OpT:
    """Inserts `op` as early as it can use `value`, whose location it takes unless it has one."""
    owner = value.owner
    point = InsertPoint.at_start(owner) if isinstance(owner, Block) else InsertPoint.after(owner)
    if isinstance(op.location, UnknownLoc):
        op.location = location_of(value)
    return rewriter.insert(op, point)


def replace_uses(rewriter: PatternRewriter, old: SSAValue, new: SSAValue) -> None:
    if old is not new:
        set_uses(rewriter, uses_of(old), new)


def set_uses(rewriter: PatternRewriter, uses: Sequence[Use], new: SSAValue) -> None:
    redirect_uses(uses, new)
    for use in uses:
        rewriter.notify_op_modified(use.operation)


def set_operand(rewriter: PatternRewriter, op: Operation, index: int, new: SSAValue) -> None:
    set_uses(rewriter, internals.operand_uses(op)[index : index + 1], new)


def replace(
    rewriter: PatternRewriter, op: Operation, new: Operation | SSAValue | Sequence[SSAValue]
) -> None:
    """Replaces the results of `op` and erases it. A new op is inserted in its place if need be."""
    if isinstance(new, Operation):
        new = (new if new.parent is not None else insert_before(rewriter, new, op)).results
    values = (new,) if isinstance(new, SSAValue) else new
    rewriter.handle_operation_replacement(op, values)
    for result, value in zip(op.results, values, strict=True):
        replace_uses(rewriter, result, value)
    rewriter.erase(op)


def erase_block(rewriter: PatternRewriter, block: Block) -> None:
    """Erases a block with its ops, whose results only other doomed blocks may still use."""
    region = block.parent
    assert region is not None and region.parent is not None
    for op in reversed(block.ops):
        rewriter.handle_operation_removal(op)
    region.detach_block(block).drop_all_references()
    rewriter.notify_op_modified(region.parent)


def move_before(rewriter: PatternRewriter, op: Operation, anchor: Operation) -> None:
    op.detach()
    rewriter.insert(op, InsertPoint.before(anchor))


def inline_before(
    rewriter: PatternRewriter, block: Block, anchor: Operation, values: Sequence[SSAValue] = ()
) -> None:
    """Moves all but the terminator out of `block`, with `values` in place of its arguments."""
    for argument, value in zip(block.args, values, strict=True):
        replace_uses(rewriter, argument, value)
    for op in internals.ops_in(block)[:-1]:
        move_before(rewriter, op, anchor)


def retype(rewriter: PatternRewriter, value: SSAValue, new_type: Attribute) -> None:
    """Changes the type of a value, which stays the same object with the same uses."""
    internals.retype(value, new_type)
    owner = value.block.parent_op() if isinstance(value, BlockArgument) else value.owner
    if isinstance(owner, Operation):
        rewriter.notify_op_modified(owner)


def copy_op(
    op: _OpT,
    operands: Sequence[SSAValue] | None = None,
    result_types: Sequence[Attribute] | None = None,
) -> _OpT:
    """A copy with the attributes, regions and location of `op`; other operands or types if any."""
    return create_op(
        type(op),
        operands_of(op) if operands is None else operands,
        [*map(type_of, op.results)] if result_types is None else result_types,
        op.properties.copy(),
        op.attributes.copy(),
        op.location,
        [region.clone() for region in op.regions],
        internals.successors_of(op),
    )


def is_dead(op: Operation) -> bool:
    for result in op.results:
        if result.first_use is not None:
            return False
    return is_dead_if_unused(op)
