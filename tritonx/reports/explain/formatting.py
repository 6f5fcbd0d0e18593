"""The text and JSON forms of `explain`."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from tritonx.ir.errors import Position
from tritonx.reports.explain.conversions import Explanation
from tritonx.reports.quoting import (
    WIDTH,
    printable,
    quote_source,
    short_place,
    size_in_words,
    table,
)

_ROUTES = {
    "shared": "through shared memory",
    "warp": "shuffled within each warp",
    "registers": "reordered in registers",
}


def as_json(explanations: Sequence[Explanation]) -> list[dict[str, object]]:
    def entry(explanation: Explanation) -> dict[str, object]:
        blamed = [{"op": b.op, "location": _optional(b.location)} for b in explanation.blamed]
        return asdict(explanation) | {"location": _optional(explanation.location), "blamed": blamed}

    return [*map(entry, explanations)]


def as_text(filename: str, explanations: Sequence[Explanation]) -> str:
    lines = [f"{filename}: {tally(explanations)}"]
    ranked = sorted(explanations, key=lambda each: -each.weight)
    for number, explanation in enumerate(ranked, 1):
        lines += ["", *_entry(number, explanation, Path(filename))]
    return "\n".join(map(printable, lines)) + "\n"


def as_table(kernels: Sequence[tuple[str, str, Sequence[Explanation]]]) -> str:
    """A row for each (kernel, file, explanations), the costliest first."""
    rows: list[Sequence[str]]
    rows = [("kernel", "shared", "warp", "registers", "in loops", "costliest at", "file")]
    for kernel, filename, found in sorted(kernels, key=lambda k: -sum(e.weight for e in k[2])):
        kinds = Counter(each.kind for each in found)
        worst = max(found, key=lambda each: each.weight, default=None)
        counts = [*(kinds[kind] for kind in _ROUTES), sum(each.loop_depth > 0 for each in found)]
        rows.append(
            (kernel, *map(str, counts), short_place(worst.location) if worst else "-", filename)
        )
    return table(rows)


def tally(explanations: Sequence[Explanation]) -> str:
    if not explanations:
        return "no layout conversions"
    kinds = Counter(each.kind for each in explanations)
    parts = ", ".join(f"{kinds[kind]} {route}" for kind, route in _ROUTES.items() if kinds[kind])
    return f"{len(explanations)} layout conversion{'s' * (len(explanations) > 1)}: {parts}"


def _entry(number: int, found: Explanation, ir_file: Path) -> Iterator[str]:
    depth = found.loop_depth
    loops = "in no loop" if not depth else "in a loop" if depth == 1 else f"in {depth} nested loops"
    size = size_in_words(found.bytes)
    route = _ROUTES[found.kind]
    yield f"{number}. {short_place(found.location)}: {found.tensor} ({size}) {route}, {loops}"
    yield from quote_source(found.location, ir_file)
    yield f"   from  {found.source.name}: {found.source.words}"
    yield f"   to    {found.target.name}: {found.target.words}"
    yield from textwrap.wrap(
        found.reason, WIDTH, initial_indent="   why   ", subsequent_indent=" " * 9
    )
    shown = {short_place(found.location)}
    for blame in found.blamed:
        if short_place(blame.location) not in shown:
            shown.add(short_place(blame.location))
            yield from quote_source(blame.location, ir_file)


def _optional(position: Position | None) -> str | None:
    return None if position is None else str(position)
