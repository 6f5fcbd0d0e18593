"""Finds the first rewrite of a `RewritePass` after which a module means something else.

A rewrite ends where the pass's listener hears that an op is erased, or is changed in place. The
pass runs again for each guess, and is stopped there.
"""

from contextlib import suppress
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriterListener

from tritonx.dialects.adoption import verify_adopted
from tritonx.dialects.context import new_context
from tritonx.interpreter.checker.each_pass import Compare
from tritonx.interpreter.checker.results import Verdict
from tritonx.ir.errors import Position
from tritonx.ir.locations import position_of
from tritonx.pipeline.pass_lists import apply_pass
from tritonx.pipeline.printing import print_module


class Rewrite(NamedTuple):
    op: str
    position: Position | None


class Culprits(NamedTuple):
    rewrites: list[Rewrite]
    """All that the listener heard of."""
    numbers: range
    """Counting from 1. There are several if the IR between them is invalid or cannot be run."""
    before: str
    after: str
    """The module on both sides of them."""


class _Stop(BaseException):
    """No `except Exception` in a pass catches it."""


def first_wrong_rewrite(module: ModuleOp, module_pass: ModulePass, compare: Compare) -> Culprits:
    """For a pass whose whole result differs. The number after the last is for unheard edits."""
    wrong, rewrites = _run(module, module_pass, None)
    right, low, high = module, 0, len(rewrites) + 1
    while high - low > 1:
        # A pass may leave the IR invalid for many rewrites, so the guesses spread out quickly.
        middle, steps = (low + high) // 2, [1 << bit for bit in range((high - low).bit_length())]
        guesses = [middle, *(middle + sign * step for step in steps for sign in (1, -1)), high - 1]
        for number in dict.fromkeys(each for each in guesses if low < each < high):
            stopped, _ = _run(module, module_pass, number)
            if (verdict := _verdict(module, stopped, compare)) is Verdict.SAME:
                right, low = stopped, number
            elif verdict is Verdict.DIFFERENT:
                wrong, high = stopped, number
            if verdict is not Verdict.UNKNOWN:
                break
        else:
            break
    return Culprits(rewrites, range(low + 1, high + 1), print_module(right), print_module(wrong))


def _verdict(module: ModuleOp, stopped: ModuleOp, compare: Compare) -> Verdict:
    try:
        verify_adopted(stopped)
        return compare(module, stopped).verdict
    except Exception:  # Halfway through an edit, the IR may be broken in ways that no text is.
        return Verdict.UNKNOWN


def _run(
    module: ModuleOp, module_pass: ModulePass, last: int | None
) -> tuple[ModuleOp, list[Rewrite]]:
    module, rewrites = module.clone(), list[Rewrite]()
    replaced: set[Operation] = set()

    def end_rewrite(op: Operation, is_erased: bool) -> None:
        replaced.discard(op)
        # The users of a replaced op change as part of its rewrite.
        if is_erased or not replaced:
            rewrites.append(Rewrite(op.name, position_of(op.location)))
        if len(rewrites) == last:
            if is_erased:
                op.detach()
                op.erase(safe_erase=False)
            raise _Stop

    listener = PatternRewriterListener(
        operation_replacement_handler=[lambda op, _: replaced.add(op)],
        operation_modification_handler=[lambda op: end_rewrite(op, False)],
        operation_removal_handler=[lambda op: end_rewrite(op, True)],
    )
    with suppress(_Stop):
        apply_pass(module_pass, new_context(), module, listener)
    return module, rewrites
