"""Puts what `check` found into words."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from tritonx.interpreter.checker.bisection import Culprits
from tritonx.interpreter.checker.each_pass import Step
from tritonx.interpreter.checker.results import CheckResult, Difference, Observation
from tritonx.ir.errors import Position, with_place
from tritonx.reports.quoting import quote_source

_MOST_LINES = 12


def _at(position: Position | None) -> str:
    return "" if position is None else f"{position}: "


def describe(result: CheckResult, ir_file: Path) -> Iterator[str]:
    if result.difference is not None:
        yield from _describe_difference(result.difference, result.seed, ir_file)
        return
    if result.reason is not None:
        yield f"{_at(result.position)}cannot tell: {result.reason} (seed {result.seed})"
    else:
        counts = f"trials: {result.trials}, values: {result.values:,}"
        yield f"no difference found ({counts}, seed {result.seed})"
    yield from _notes(result)


def _notes(result: CheckResult) -> Iterator[str]:
    for gap in dict.fromkeys(result.gaps):
        block = f"the block of {gap.size} ops that starts with " if gap.size > 1 else ""
        ops = f"{block}this {gap.op} in {gap.side.upper()}"
        yield f"{_at(gap.position)}note: no trial reached {ops}"
    for name, position in result.unreached:
        yield f"{_at(position)}note: no trial got a value from this {name}"


def _origin(observation: Observation) -> str:
    return with_place(f"{observation.op}", observation.position)


def _describe_difference(difference: Difference, seed: int, ir_file: Path) -> Iterator[str]:
    sides = difference.before, difference.after
    if difference.faulty:
        module = difference.faulty.upper()
        yield f"@{difference.kernel} has a fault in {module}: {difference.subject}"
        for side in (*sides, *difference.waiting):
            yield f"  {side.value + ':':8} {_origin(side)}"
            yield from quote_source(side.position, ir_file)
    else:
        yield f"@{difference.kernel} differs at {difference.subject}"
        for label, side in zip(("before:", "after: "), sides):
            yield f"  {label} {side.value}" + (f", from {_origin(side)}" if side.op else "")
        for position in dict.fromkeys(side.position for side in sides):
            yield from quote_source(position, ir_file)
    inputs = [f"seed {seed}", f"trial {difference.trial}", f"program {difference.program_id}"]
    inputs += [f"{name}={value}" for name, value in difference.arguments.items()]
    yield f"  with {', '.join(inputs)}"
    if difference.edge_case:
        yield f"  where {difference.edge_case}"
    if difference.within_last_bits:
        yield "note: only the last bits differ; to allow for rounding, try --rtol 1e-2 --atol 1e-4"


def describe_step(step: Step, ir_file: Path) -> Iterator[str]:
    """Nothing for passes that keep the meaning."""
    (first, *others), result = step.passes, step.result
    passes = f"one of {', '.join(step.passes)}" if others else first
    if result is not None and result.difference is not None:
        if result.difference.faulty == "before":
            yield f"the module has a fault already before {first}"
        else:
            yield f"the first pass to change the meaning is {passes}"
        yield from describe(result, ir_file)
    elif result is not None and result.reason is not None:
        span = f"the {len(step.passes)} passes from {first} to {others[-1]}" if others else first
        yield f"{_at(result.position)}cannot tell for {span}: {result.reason}"


def describe_culprits(culprits: Culprits, ir_file: Path) -> Iterator[str]:
    numbers, total = culprits.numbers, len(culprits.rewrites)
    if numbers[0] > total:
        yield "the wrong edit comes after all that the pass made through its rewriter"
    else:
        op, position = culprits.rewrites[numbers[0] - 1]
        place = with_place(f"the {op}", position)
        if numbers[1:]:
            span = f"one of numbers {numbers[0]} to {min(numbers[-1], total)} of {total}"
            yield f"the first wrong rewrite is {span}, which cannot be run apart, from {place} on"
        else:
            yield f"the first wrong rewrite is number {numbers[0]} of {total}, of {place}"
        yield from quote_source(position, ir_file)
    for label, lines in zip(
        ("before:", "after: "), _changed_lines(culprits.before, culprits.after)
    ):
        more = [f"and {len(lines) - _MOST_LINES} more lines"] * (len(lines) > _MOST_LINES)
        yield from (f"  {label} {line.strip()}" for line in lines[:_MOST_LINES] + more)


def _changed_lines(before: str, after: str) -> tuple[list[str], list[str]]:
    """One new op renumbers all later values, so their names count only if nothing else changed."""
    old, new = before.splitlines(), after.splitlines()
    for names in (r"%[\w#]+", "^$"):
        keys = ([re.sub(names, "", line) for line in lines] for lines in (old, new))
        edits = SequenceMatcher(None, *keys, autojunk=False).get_opcodes()
        if changes := [edit for edit in edits if edit[0] != "equal"]:
            removed = [line for _, start, end, _, _ in changes for line in old[start:end]]
            return removed, [line for _, _, _, start, end in changes for line in new[start:end]]
    return [], []


def summarize_steps(steps: Sequence[Step]) -> Iterator[str]:
    """For steps that show no difference."""
    checked = [step for step in steps if step.result is None or step.result.reason is None]
    results = [step.result for step in checked if step.result is not None]
    if results:
        count, total = (sum(len(step.passes) for step in each) for each in (checked, steps))
        counts = f"passes: {count} of {total}, trials: {sum(r.trials for r in results)}"
        yield f"no difference found ({counts}, seed {results[0].seed})"
        # Each pass renames and regroups the ops, so only their places can be merged.
        places = [gap.position for result in results for gap in result.gaps]
        places += [position for result in results for _, position in result.unreached]
        for position in dict.fromkeys(places):
            yield f"{_at(position)}note: for some pass, no trial reached an op from here"
