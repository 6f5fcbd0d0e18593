"""The patterns that are particular to `scf.while`."""

from xdsl.ir import BlockArgument, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith
from tritonx.dialects.arith.choice_patterns import opposite
from tritonx.dialects.arith.folding import bool_constant
from tritonx.dialects.scf.branches import IfOp
from tritonx.dialects.scf.if_patterns import has_idle_else
from tritonx.dialects.scf.loops import WhileOp
from tritonx.dialects.scf.scopes import is_defined_in, uses_inside
from tritonx.ir.forks import has_unknown_property, known_producer
from tritonx.ir.internals import (
    append_operands,
    keep_operands,
    set_arguments,
    set_results,
    users_of,
)
from tritonx.ir.rewrite.edits import inline_before, insert_before, replace, replace_uses, set_uses
from tritonx.ir.rewrite.rules import Rules

RULES = Rules()


def _passed_on(op: WhileOp) -> list[tuple[SSAValue, BlockArgument]]:
    return list(zip(op.condition_op.args, op.after.block.args))


@RULES.pattern(WhileOp)
def _condition_holds_in_body(op: WhileOp, rewriter: PatternRewriter) -> None:
    for value, argument in _passed_on(op):
        if value is op.condition_op.condition and argument.first_use is not None:
            replace_uses(
                rewriter, argument, insert_before(rewriter, bool_constant(True), op).result
            )


@RULES.pattern(WhileOp)
def _comparison_holds_in_body(op: WhileOp, rewriter: PatternRewriter) -> None:
    test = known_producer(op.condition_op.condition)
    if not isinstance(test, arith.CmpIOp):
        return
    outcomes = {test.relation: True, opposite(test.relation): False}
    for value, argument in _passed_on(op):
        if value is not test.lhs and value is not test.rhs:
            continue
        operands = [argument if each is value else each for each in test.operands]
        for user in dict.fromkeys(users_of(argument)):
            repeats = isinstance(user, arith.CmpIOp) and [user.lhs, user.rhs] == operands
            if not repeats or has_unknown_property(user):
                continue
            if (outcome := outcomes.get(user.relation)) is not None:  # pyright: ignore
                replace(rewriter, user, insert_before(rewriter, bool_constant(outcome), op))


@RULES.pattern(WhileOp)
def _pass_on_in_order(op: WhileOp, rewriter: PatternRewriter) -> None:
    """If the first region only permutes its arguments, the rest of the loop takes their order."""
    arguments, passed = op.before.block.args, tuple(op.condition_op.args)
    if passed == arguments or len(passed) != len(arguments) or set(passed) != set(arguments):
        return
    slots = {value: slot for slot, value in enumerate(passed)}
    order = [slots[argument] for argument in arguments]
    keep_operands(op.condition_op, [0, *(1 + slot for slot in order)])
    rewriter.notify_op_modified(op.condition_op)
    set_arguments(op.after.block, [op.after.block.args[slot] for slot in order])
    set_results(op, [op.results[slot] for slot in order])
    rewriter.notify_op_modified(op)


@RULES.pattern(WhileOp)
def _move_guarded_code_to_body(op: WhileOp, rewriter: PatternRewriter) -> None:
    """An `if` on the loop's condition that ends the first region runs just when the body does."""
    last, body = op.condition_op, op.after.block
    guard = last.prev_op
    if not isinstance(guard, IfOp) or guard.condition is not last.condition:
        return
    if not has_idle_else(guard) or has_unknown_property(guard):
        return
    # The body's arguments that stand for the guard's results, by the results' numbers.
    stand_ins = [
        (v.index, a) for v, a in _passed_on(op) if isinstance(v, OpResult) and v.op is guard
    ]
    if guard.else_yield is not None:
        for result, value in zip(guard.results, guard.else_yield.values):
            replace_uses(rewriter, result, value)
    used = (value for user in guard.then_region.walk() for value in user.operands)
    needed = [value for value in dict.fromkeys(used) if is_defined_in(value, op)]
    append_operands(last, needed)
    rewriter.notify_op_modified(last)
    arguments = [BlockArgument(value.type, body, 0, op.location) for value in needed]
    set_arguments(body, [*body.args, *arguments])
    set_results(op, [*op.results, *(OpResult(value.type, op, 0) for value in needed)])
    for value, argument in zip(needed, arguments):
        set_uses(rewriter, uses_inside(value, guard.then_region), argument)
    for index, argument in stand_ins:
        replace_uses(rewriter, argument, guard.then_yield.operands[index])
    inline_before(rewriter, guard.then_region.block, body.first_op)  # pyright: ignore[reportArgumentType]
    rewriter.erase(guard)
    rewriter.notify_op_modified(op)
