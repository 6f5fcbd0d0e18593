"""The memory report as text and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap

from tritonx.ir.errors import Position
from tritonx.reports.layouts.words import misalignment
from tritonx.reports.memory.survey import Entry, Survey, Usage
from tritonx.reports.quoting import (
    WIDTH,
    counted,
    printable,
    quote_source,
    short_place,
    size_in_words,
    table,
)

_MAX_QUOTES, _MAX_CONFLICTS, _MAX_BARRIER_ROWS = 3, 5, 3


def shared_headline(found: Survey) -> str:
    usage = found.shared
    size = f"{'about ' * bool(found.doubts)}{counted(usage.total, 'byte')}"
    if usage.limit is None:
        return f"Shared memory: {size}."
    verdict = f"{usage.total / usage.limit:.0%} of" if usage.fits else "TOO MUCH for"
    return f"Shared memory: {size}, {verdict} the {usage.limit} that {found.target} allows."


def tensor_headline(usage: Usage) -> str:
    verdict = "of" if usage.fits else "TOO MANY for"
    return f"Tensor memory: {usage.total} columns, {verdict} the {usage.limit} that there are."


def as_text(filename: str, found: Survey) -> str:
    lines = [f"{filename}: {found.kernel}, {counted(found.length, 'op')}, by Triton 3.9.0's rules"]
    lines += _section(found, found.shared, "byte", shared_headline(found), Path(filename))
    lines += _conflicts(found.shared)
    if found.tensor.total:
        lines += _section(
            found, found.tensor, "column", tensor_headline(found.tensor), Path(filename)
        )
    if found.doubts:
        lines += ["", *wrap(f"This is an estimate: {'; '.join(found.doubts)}.", WIDTH)]
    return "".join(printable(line) + "\n" for line in lines)


def _section(found: Survey, usage: Usage, unit: str, headline: str, file: Path) -> Iterator[str]:
    yield ""
    if usage.entries:
        yield from table(_rows(found, usage, unit)).splitlines()
        yield ""
    yield headline
    if peak := [entry for entry in usage.entries if entry.at_peak]:
        when = f"op {usage.peak_time}, at {short_place(usage.peak_location)}"
        yield f"The peak is {counted(usage.peak, unit)} in the buffers marked *, from {when}."
        lines = {(at.file, at.line): at for entry in peak if (at := entry.location) is not None}
        for position in [*lines.values()][:_MAX_QUOTES]:
            yield from quote_source(position, file)
    for advice in usage.advice:
        yield from wrap(advice, WIDTH, initial_indent="- ", subsequent_indent="  ")


def _rows(found: Survey, usage: Usage, unit: str) -> list[list[str]]:
    """A kernel may have dozens of small buffers of barriers, so those share the last row."""
    entries, has_banks = usage.entries, usage is found.shared
    rows = [
        ["", f"{unit}s", "offset", "alive in ops", "conflicts" * has_banks, "source", "purpose"]
    ]
    barriers = [entry for entry in entries if entry.kind == "barriers"]
    if len(barriers) <= _MAX_BARRIER_ROWS:
        return rows + [_row(found, entry, has_banks) for entry in entries]
    rows += [_row(found, entry, has_banks) for entry in entries if entry.kind != "barriers"]
    size, mark = sum(each.size for each in barriers), "*" * any(each.at_peak for each in barriers)
    return [*rows, [mark, str(size), *"----", f"barriers, in {len(barriers)} buffers"]]


def _row(found: Survey, entry: Entry, has_banks: bool) -> list[str]:
    first, last = entry.lifetime[0], entry.lifetime[-1]
    half = ", in half the rows" * (entry.halves is not None and len(entry.halves) == 1)
    owner = f", in {entry.function}" * (entry.function != found.kernel)
    return [
        "*" * entry.at_peak,
        str(entry.size),
        str(entry.offset),
        f"{first}-{last}" if first < last else str(first),
        _conflicts_in_words([entry]) * has_banks,
        short_place(entry.location),
        entry.purpose + half + owner,
    ]


def _conflicts_in_words(entries: Sequence[Entry]) -> str:
    if any(entry.is_misaligned for entry in entries):
        return "misaligned"
    ways = max(filter(None, (entry.ways for entry in entries)), default=None)
    return "-" if ways is None else "none" if ways == 1 else f"{ways}-way"


def _conflicts(usage: Usage) -> Iterator[str]:
    accesses = Counter(access for entry in usage.entries for access in entry.accesses)
    for each in [each for each in accesses if each.alignment < each.vector_bytes][:_MAX_CONFLICTS]:
        fault = misalignment(each.vector_bytes, each.alignment)
        yield from wrap(f"The {each.direction} at {short_place(each.location)} is {fault}.", WIDTH)
    worst = sorted(
        (each for each in accesses.items() if each[0].ways > 1), key=lambda e: -e[0].ways
    )
    if worst:
        yield "Bank conflicts:"
    for access, count in worst[:_MAX_CONFLICTS]:
        what = f"{access.direction} of {counted(access.vector_bytes, 'byte')} an address"
        times = f" ({count} times)" * (count > 1)
        yield f"- {access.ways}-way {what}, by {access.op} at {short_place(access.location)}{times}"
    if worst[_MAX_CONFLICTS:]:
        yield f"- and {len(worst) - _MAX_CONFLICTS} more, which --json lists"


def as_table(surveys: Sequence[tuple[str, Survey]]) -> str:
    """One row for each file, the fullest first."""
    rows = [["kernel", "shared", "of limit", "tensor", "conflicts", "largest buffer", "file"]]
    for filename, found in sorted(surveys, key=lambda each: -each[1].shared.total):
        shared = found.shared
        largest = [f"{each.purpose} at {short_place(each.location)}" for each in shared.entries[:1]]
        rows.append(
            [
                found.kernel,
                "~" * bool(found.doubts) + size_in_words(shared.total),
                f"{shared.total / shared.limit:.0%}" if shared.limit else "-",
                counted(found.tensor.total, "column") if found.tensor.total else "-",
                _conflicts_in_words(shared.entries),
                "".join(largest) or "-",
                filename,
            ]
        )
    too_large = sum(not (found.shared.fits and found.tensor.fits) for _, found in surveys)
    note = "; ~ marks an estimate" * any(found.doubts for _, found in surveys)
    return f"{table(rows)}\n{counted(len(surveys), 'file')}, {too_large} over a limit{note}\n"


def as_json(found: Survey) -> dict[str, object]:
    return {
        "kernel": found.kernel,
        "target": found.target or None,
        "shared_bytes": found.shared.total,
        "is_estimate": bool(found.doubts),
        "doubts": found.doubts,
        **_usage_json(found.shared, "bytes"),
        "tensor_memory": {"columns": found.tensor.total, **_usage_json(found.tensor, "columns")},
    }


def _usage_json(usage: Usage, unit: str) -> dict[str, object]:
    return {
        f"limit_{unit}": usage.limit,
        "peak": {unit: usage.peak, "op": usage.peak_time, "location": _place(usage.peak_location)},
        "advice": usage.advice,
        "buffers": [{unit: entry.size, **_entry_json(entry)} for entry in usage.entries],
    }


def _entry_json(entry: Entry) -> dict[str, object]:
    accesses = [{**each._asdict(), "location": _place(each.location)} for each in entry.accesses]
    return {
        "offset": entry.offset,
        "lifetime": [entry.lifetime[0], entry.lifetime[-1]],
        "function": entry.function,
        "location": _place(entry.location),
        "kind": entry.kind,
        "purpose": entry.purpose,
        "at_peak": entry.at_peak,
        **({"accesses": accesses} if entry.halves is None else {"row_halves": entry.halves}),
    }


def _place(position: Position | None) -> str | None:
    return None if position is None else str(position)
