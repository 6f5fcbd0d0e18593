"""The text and JSON forms of `explain`."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from itertools import chain, repeat
from pathlib import Path

from tritonx.ir.errors import Position
from tritonx.reports.explain.reasons import SAME_LAYOUTS, noun_for
from tritonx.reports.explain.registers import Registers
from tritonx.reports.explain.report import Access, Explanation, Report, StagedChange
from tritonx.reports.explain.trials import NONE_NEEDED
from tritonx.reports.quoting import (
    WIDTH,
    counted,
    in_loops,
    printable,
    quote_source,
    short_place,
    size_in_words,
    table,
)

Finding = Explanation | StagedChange | Access

_MOST_LIVE_LINES = 5
_PLAIN_CAUSES = ("scalar", "descriptor", "widest")
"""For these, the headline of an access says all."""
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
    return {
        "conversions": _plain([*report]),
        "staged": _plain(report.staged),
        "accesses": _plain(report.accesses),
        "registers": _plain(report.registers),
        "hints": report.hints,
        "weight": report.weight,
    }


def _plain(data: object) -> object:
    if isinstance(data, Position):
        return str(data)
    if isinstance(data, list | tuple):
        return [*map(_plain, data)]
    return {name: _plain(each) for name, each in vars(data).items()} if is_dataclass(data) else data


def as_text(filename: str, report: Report) -> str:
    ranked, details = _ranked(report), _Details(Path(filename))
    items = [
        (_weight(alike), [_headline(alike, report), *details.of(alike[0])])
        for alike in ranked
        if not _is_routine(alike[0])
    ]
    registers = [*_on_registers(report.registers, Path(filename))] if report.registers else []
    if report.registers and (spilled := report.registers.spilled_bytes):
        # Spills are ranked by the share of a thread's data that they take.
        weight = report.weight * spilled // (spilled + 4 * report.registers.count)
        items.insert(sum(each > weight for each, _ in items), (weight, registers))
        registers = []
    lines = [f"{filename}: {_tally([report])}"]
    for number, (_, (headline, *rest)) in enumerate(items, 1):
        lines += ["", f"{number}. {headline}", *rest]
    if routine := [each for each in ranked if _is_routine(each[0])]:
        lines += ["", "No fix is needed for:"]
    for alike in routine:
        lines.append(f"-  {_headline(alike, report)}")
        if not isinstance(first := alike[0], Access) or first.cause not in _PLAIN_CAUSES:
            lines += _paragraph("why", first.reason)
    lines += ["", *registers] if registers else []
    if report.hints:
        lines += ["", *(line for hint in report.hints for line in _paragraph("hint", hint, ""))]
    return "\n".join(map(printable, lines)) + "\n"


def _on_registers(found: Registers, ir_file: Path) -> Iterator[str]:
    about, probably = ("about ", "probably ") if found.why_estimated else ("", "")
    spills = about + counted(found.spilled_bytes, "byte") if found.spilled_bytes else "nothing"
    taken = f"{about}{found.count} of {found.limit} registers"
    yield f"Each thread takes {taken}, and {probably}spills {spills}"
    if found.why_estimated:
        yield from _paragraph("note", f"this is an estimate: {found.why_estimated}")
    if found.programs_per_sm is not None:
        programs, bounds = counted(found.programs_per_sm, "program"), " and ".join(found.limited_by)
        yield from _paragraph("SM", f"holds {programs}, limited by {bounds}")
    if found.live:
        yield f"   peak  at {short_place(found.peak)}, where the live values take about:"
    for each in found.live[:_MOST_LIVE_LINES]:
        names = f" ({', '.join(each.names)})" * bool(each.names)
        yield f"{each.registers:>12} for {short_place(each.location)}{names}"
        yield from quote_source(each.location, ir_file) if found.spilled_bytes else ()
    yield from _paragraph("fix", found.advice)


def as_table(reports: Sequence[tuple[str, str, Report]]) -> str:
    """A row for each (kernel, file, report), the costliest findings first, and then the totals."""
    kinds = ("shared", "warp", "registers")
    rows = [["kernel", "narrow", *kinds, "staged", "in loops", "costliest at", "file"]]
    for kernel, filename, report in sorted(reports, key=lambda row: -_avoidable_weight(row[2])):
        counts = [_narrow(report), *(sum(each.kind == kind for each in report) for kind in kinds)]
        counts += len(report.staged), sum(each.loop_depth > 0 for each in (*report, *report.staged))
        places = (short_place(first.location) for first, *_ in _ranked(report))
        rows.append([kernel, *map(str, counts), next(places, "-"), filename])
    total = _tally([report for _, _, report in reports])
    return f"{table(rows)}\n{counted(len(reports), 'file')}, {total}\n"


def _tally(reports: Sequence[Report]) -> str:
    routes = Counter(route_of(each) for report in reports for each in report)
    text = "no layout conversions"
    if routes:
        parts = ", ".join(f"{routes[each]} {each}" for each in _ROUTES.values() if routes[each])
        text = f"{counted(routes.total(), 'layout conversion')}: {parts}"
    if staged := sum(len(report.staged) for report in reports):
        text += f"{';' if routes else ', but'} {counted(staged, 'staged change')}"
    narrow = sum(map(_narrow, reports))
    return f"{narrow} narrow access{'es' * (narrow != 1)}; {text}" if narrow else text


def _ranked(report: Report) -> list[list[Finding]]:
    """The costliest first, but routine ones last. Unrolled and peeled copies go together."""
    groups = defaultdict[object, list[Finding]](list)
    for each in sorted(_findings(report), key=lambda each: -each.loop_depth):
        groups[each.location, _what(each), each.reason].append(each)
    return sorted(groups.values(), key=lambda alike: (_is_routine(alike[0]), -_weight(alike)))


def _what(found: Finding) -> str:
    if not isinstance(found, Access):
        return f"{found.tensor} ({size_in_words(found.bytes)}) {route_of(found)}"
    what, size = f"{noun_for(found.op)} of {found.tensor}", counted(found.bytes, "byte")
    if found.cause in ("scalar", "descriptor"):
        return what
    return f"{what} in {found.instructions} x {size} a thread"


def _headline(alike: Sequence[Finding], report: Report) -> str:
    depth, parts = alike[0].loop_depth, [_what(alike[0])]
    if (copies := sum(each.loop_depth == depth for each in alike)) > 1:
        parts.append(f"{copies} times")
    loops = in_loops(depth).lstrip() or "in no loop"
    parts.append(loops if copies == len(alike) else f"{loops} and outside")
    percent = round(100 * _weight(alike) / (report.weight or 1))
    parts.append(f"{percent or '<1'}% of the cost")
    return f"{short_place(alike[0].location)}: {', '.join(parts)}"


class _Details:
    """Quotes a blamed line, and spells out why an access is narrow, only the first time."""

    def __init__(self, ir_file: Path) -> None:
        self._ir_file, self._quoted = ir_file, set[str]()
        self._said: dict[tuple[str, str], Access] = {}

    def of(self, found: Finding) -> Iterator[str]:
        yield from self._quote(found.location)
        if isinstance(found, Access):
            first = self._said.setdefault((found.reason, found.advice), found)
            if first is not found:
                same = f"the {noun_for(first.op)} at {short_place(first.location)}"
                yield from _paragraph("why", f"as for {same}")
                return
        if isinstance(found, Explanation):
            yield f"   from  {found.source.name}: {found.source.words}"
            yield f"   to    {found.target.name}: {found.target.words}"
        yield from _paragraph("why", found.reason)
        for blame in () if isinstance(found, Access) else found.blamed:
            if short_place(blame.location) not in self._quoted:
                yield from self._quote(blame.location)
        yield from _paragraph("fix", found.advice)

    def _quote(self, position: Position | None) -> Iterable[str]:
        self._quoted.add(short_place(position))
        return quote_source(position, self._ir_file)


def _paragraph(label: str, text: str, indent: str = "   ") -> list[str]:
    start = f"{indent}{label:6}"
    # Code stays on one line, so that it can be copied.
    text = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(text, WIDTH - len(start), break_on_hyphens=False, break_long_words=False)
    starts = chain([start], repeat(" " * len(start)))
    return [first + line.replace("\0", " ") for first, line in zip(starts, lines)]


def _is_routine(found: Finding) -> bool:
    return found.advice.startswith(NONE_NEEDED)


def route_of(change: Explanation | StagedChange) -> str:
    return _ROUTES["equal" if change.reason == SAME_LAYOUTS else change.kind]


def _findings(report: Report) -> list[Finding]:
    return [*report, *report.staged, *report.accesses]


def _narrow(report: Report) -> int:
    return sum(not _is_routine(each) for each in report.accesses)


def _weight(findings: Iterable[Finding]) -> int:
    return sum(each.weight for each in findings)


def _avoidable_weight(report: Report) -> int:
    return _weight(each for each in _findings(report) if not _is_routine(each))
