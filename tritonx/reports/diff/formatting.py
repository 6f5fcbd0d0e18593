"""The text and JSON forms of `diff`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from textwrap import shorten

from tritonx.reports.diff.changes import Change, Comparison
from tritonx.reports.diff.facts import Build
from tritonx.reports.quoting import WIDTH, counted, printable, quote_source, short_place

_PARTS = {"ir": "the IR", "layouts": "the layouts, accesses and dots"}


def as_json(comparisons: Sequence[Comparison]) -> dict[str, object]:
    def side(build: Build | None) -> object:
        return build and {"file": build.file, "kernel": build.kernel, **build.totals}

    kernels = [
        {
            "before": side(each.before),
            "after": side(each.after),
            "changes": [
                c._asdict() | {"location": c.location and str(c.location)} for c in each.changes
            ],
            "ops": each.ops,
            "divergences": [divergence._asdict() for divergence in each.divergences],
        }
        for each in comparisons
        if each.differs or each.divergences
    ]
    return {"unchanged": sum(not each.differs for each in comparisons), "kernels": kernels}


def as_text(comparisons: Sequence[Comparison]) -> str:
    lines: list[str] = []
    for each in comparisons:
        lines += [*_described(each), ""] if each.differs or each.divergences else []
    changed, total = sum(each.differs for each in comparisons), counted(len(comparisons), "kernel")
    lines.append(f"{changed} of {total} changed" if changed else f"no change in {total}")
    return "\n".join(map(printable, lines)) + "\n"


def _described(comparison: Comparison) -> Iterator[str]:
    before, after = comparison.before, comparison.after
    if before is None or after is None:
        yield from (f"@{each.kernel} is only in {each.file}" for each in (before, after) if each)
        return
    yield f"@{before.kernel}: {' -> '.join(dict.fromkeys((before.file, after.file)))}"
    for each in comparison.divergences:
        place = f"{(before if each.log == 'before' else after).file}:{each.line}"
        when = "from the start" if each.after is None else f"after {each.after}, at {place}"
        ending = "" if each.is_lasting else ", but end alike"
        yield f"  the logs differ in {_PARTS[each.of]} {when}{ending}"
    for name, old in before.totals.items():
        if (new := after.totals.get(name, old)) != old:
            percent = f" ({new / old - 1:+.0%})" if old and {type(old), type(new)} == {int} else ""
            yield f"  {name.replace('_', ' ')}: {old} -> {new}{percent}"
    for place, on_line in groupby(comparison.changes, lambda each: short_place(each.location)):
        changes = [*on_line]
        cycles = sum(each.cycles for each in changes)
        heading = place if changes[0].location else "in all"
        yield f"  {heading}" + f": {cycles:+} cycles" * bool(cycles)
        yield from quote_source(changes[0].location, Path(after.file))
        for row, count in Counter(map(_row, changes)).items():
            yield f"      {row}" + f", {count} times" * (count > 1)
    if not comparison.changes and before.text != after.text:
        ops = ", ".join(f"{count:+} {name}" for name, count in comparison.ops.items())
        ops = ops or "the same, but with other operands, attributes, types or order"
        yield f"  ops: {shorten(ops, WIDTH, placeholder=' ...')}"


def _row(change: Change) -> str:
    before, after = change.before or "none", change.after or "none"
    return f"{change.aspect}: {change.subject}: {before} -> {after}"
