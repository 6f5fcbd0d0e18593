"""The text and JSON forms of `explain`."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from tritonx.ir.errors import Position
from tritonx.reports.explain.advice import NONE_NEEDED
from tritonx.reports.explain.reasons import SAME_LAYOUTS
from tritonx.reports.explain.report import Explanation, Report, StagedChange
from tritonx.reports.quoting import (
    WIDTH,
    counted,
    printable,
    quote_source,
    short_place,
    size_in_words,
    table,
)

Change = Explanation | StagedChange

_ROUTES = {
    "shared": "through shared memory",
    "warp": "shuffled within each warp",
    "registers": "reordered in registers",
    "equal": "between equal layouts",
    "round-trip": "to shared memory and back",
    "load": "loaded via shared memory",
    "async-load": "copied to shared memory",
    "pipelined-load": "pipelined via shared memory",
    "transpose": "transposed in each thread",
}


def as_json(report: Report) -> dict[str, object]:
    def entry(change: Change) -> dict[str, object]:
        blamed = [{"op": each.op, "location": _optional(each.location)} for each in change.blamed]
        return asdict(change) | {"location": _optional(change.location), "blamed": blamed}

    return {
        "conversions": [*map(entry, report)],
        "staged": [*map(entry, report.staged)],
        "hints": report.hints,
        "weight": report.weight,
    }


def as_text(filename: str, report: Report) -> str:
    lines = [f"{filename}: {_tally([report])}"]
    ranked, quoted = _ranked(report), set[str]()
    for number, alike in enumerate((each for each in ranked if not _is_routine(each[0])), 1):
        lines += ["", f"{number}. {_headline(alike, report)}"]
        lines += _details(alike[0], Path(filename), quoted)
    if routine := [each for each in ranked if _is_routine(each[0])]:
        lines += ["", "No fix is needed for:"]
    for alike in routine:
        lines += [f"-  {_headline(alike, report)}", *_paragraph("why", alike[0].reason)]
    if report.hints:
        lines += ["", *(line for hint in report.hints for line in _paragraph("hint", hint, ""))]
        lines += _paragraph("", "`tritonx tune` times other layouts on your GPU", "")
    return "\n".join(map(printable, lines)) + "\n"


def as_table(reports: Sequence[tuple[str, str, Report]]) -> str:
    """A row for each (kernel, file, report), the costliest changes first, and then the totals."""
    rows = [["kernel", "shared", "warp", "registers", "staged", "in loops", "costliest at", "file"]]
    for kernel, filename, report in sorted(reports, key=lambda row: -_avoidable_weight(row[2])):
        kinds, changes = Counter(each.kind for each in report), _changes(report)
        counts = [kinds["shared"], kinds["warp"], kinds["registers"], len(report.staged)]
        counts.append(sum(each.loop_depth > 0 for each in changes))
        place = short_place(_ranked(report)[0][0].location) if changes else "-"
        rows.append([kernel, *map(str, counts), place, filename])
    total = _tally([report for _, _, report in reports])
    return f"{table(rows)}\n{counted(len(reports), 'file')}, {total}\n"


def _tally(reports: Sequence[Report]) -> str:
    routes = Counter(_route(each) for report in reports for each in report)
    text = "no layout conversions"
    if routes:
        parts = ", ".join(f"{routes[each]} {each}" for each in _ROUTES.values() if routes[each])
        text = f"{counted(routes.total(), 'layout conversion')}: {parts}"
    staged = sum(len(report.staged) for report in reports)
    if not staged:
        return text
    return f"{text}{';' if routes else ', but'} {counted(staged, 'staged change')}"


def _ranked(report: Report) -> list[list[Change]]:
    """The costliest first, but routine ones last. Unrolled and peeled copies go together."""
    groups = defaultdict[object, list[Change]](list)
    for each in sorted(_changes(report), key=lambda each: -each.loop_depth):
        groups[each.location, each.tensor, each.kind, each.reason].append(each)
    return sorted(groups.values(), key=lambda alike: (_is_routine(alike[0]), -_weight(alike)))


def _headline(alike: Sequence[Change], report: Report) -> str:
    change, depth = alike[0], alike[0].loop_depth
    parts = [f"{change.tensor} ({size_in_words(change.bytes)}) {_route(change)}"]
    if (copies := sum(each.loop_depth == depth for each in alike)) > 1:
        parts.append(f"{copies} times")
    loops = "in no loop" if not depth else "in a loop" if depth == 1 else f"in {depth} loops"
    parts.append(loops if copies == len(alike) else f"{loops} and outside")
    percent = round(100 * _weight(alike) / (report.weight or 1))
    parts.append(f"{percent or '<1'}% of the cost")
    return f"{short_place(change.location)}: {', '.join(parts)}"


def _details(change: Change, ir_file: Path, quoted: set[str]) -> Iterator[str]:
    """`quoted` has the places that were quoted so far."""

    def quote(position: Position | None) -> Iterable[str]:
        quoted.add(short_place(position))
        return quote_source(position, ir_file)

    yield from quote(change.location)
    if isinstance(change, Explanation):
        yield f"   from  {change.source.name}: {change.source.words}"
        yield f"   to    {change.target.name}: {change.target.words}"
    yield from _paragraph("why", change.reason)
    for blame in change.blamed:
        if short_place(blame.location) not in quoted:
            yield from quote(blame.location)
    yield from _paragraph("fix", change.advice)


def _paragraph(label: str, text: str, indent: str = "   ") -> list[str]:
    start = f"{indent}{label:6}"
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
    )


def _is_routine(change: Change) -> bool:
    return change.advice.startswith(NONE_NEEDED)


def _route(change: Change) -> str:
    return _ROUTES["equal" if change.reason == SAME_LAYOUTS else change.kind]


def _changes(report: Report) -> list[Change]:
    return [*report, *report.staged]


def _weight(changes: Iterable[Change]) -> int:
    return sum(each.weight for each in changes)


def _avoidable_weight(report: Report) -> int:
    return _weight(each for each in _changes(report) if not _is_routine(each))


def _optional(position: Position | None) -> str | None:
    return None if position is None else str(position)
