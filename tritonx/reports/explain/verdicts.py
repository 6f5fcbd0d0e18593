"""Questions about a module as it stands, put to the pass's own planners."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue, Use

from tritonx.dialects.layout_rules import PassThrough, layout_rule
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.internals import operand_uses, ops_under, uses_of
from tritonx.ir.ties import tie_from, tie_into
from tritonx.ir.types import encoding_of
from tritonx.reports.explain.fates import fates_of_conversions
from tritonx.transforms.layouts.planner import is_conversion, wanted_by
from tritonx.transforms.layouts.policy import Policy
from tritonx.transforms.layouts.refusals import (
    Anchored,
    LoopResult,
    NotApplicable,
    Recreated,
    Refusal,
)
from tritonx.transforms.layouts.rematerialize import Rematerialize
from tritonx.transforms.layouts.slice_query import policy_for


@dataclass(frozen=True)
class Verdict:
    conversion: ConvertLayoutOp
    refusal: Refusal | None = None
    """Why it is not recomputed away; None if the pass would remove it."""
    moves_to: Operation | None = None
    """The op whose value the pass would convert in its place."""
    origin: Operation | None = None
    """The op behind the refusal's loop or wait that gave the value its layout."""
    consumer: Operation | None = None
    """The nearest op downstream that cannot do with the old layout."""


def verdicts(module: ModuleOp) -> Iterator[Verdict]:
    """One for each conversion, in program order."""
    policy = policy_for(module)
    planner = Rematerialize(policy)
    fates = fates_of_conversions(module, policy)
    for conversion in filter(is_conversion, ops_under(module)):
        if conversion in fates.kept:
            refusal = _refusal(planner, conversion)
            origin, consumer = _origin(planner, refusal), _consumer(conversion.result, policy)
            planner.keep(conversion)
            yield Verdict(conversion, refusal, origin=origin, consumer=consumer)
        else:
            yield Verdict(conversion, moves_to=fates.moved.get(conversion))


def _refusal(planner: Rematerialize, conversion: ConvertLayoutOp) -> Refusal:
    outcome = planner.plan(conversion)
    if isinstance(outcome, NotApplicable):
        return planner.new_slicer().extend(*wanted_by(conversion)) or outcome
    return outcome if isinstance(outcome, Refusal) else Recreated(conversion)


def _origin(planner: Rematerialize, refusal: Refusal | None) -> Operation | None:
    """Slices on from inside the loops and waits that a value only passes through."""
    first, seen = refusal, set[Operation]()
    while refusal is not None and refusal.blamed not in seen:
        seen.add(refusal.blamed)
        if (use := _passed_through(refusal)) is None:
            return refusal.blamed if refusal is not first and type(refusal) is Anchored else None
        refusal = planner.new_slicer().extend(use, refusal.encoding)  # pyright: ignore
    return None


def _passed_through(refusal: Refusal) -> Use | None:
    if type(refusal) is LoopResult and (tie := tie_into(refusal.value)) is not None:
        return tie.sources[-1]
    if type(refusal) is Anchored and type(layout_rule(refusal.blamed)) is PassThrough:
        return operand_uses(refusal.blamed)[refusal.value.index]  # pyright: ignore
    return None


def _consumer(value: SSAValue, policy: Policy) -> Operation | None:
    reached, seen = [value], {value}
    for each in reached:
        encoding: Any = encoding_of(each.type)
        for use in reversed(uses_of(each)):
            tie = tie_from(use)
            targets = tie.targets if tie is not None else policy.spreads_to(use, (encoding,))
            if not targets or policy.is_anchor(use.operation):
                return use.operation
            fresh = [t for t in targets if t not in seen and encoding_of(t.type) is not None]
            seen.update(fresh)
            reached += fresh
    return None
