"""Layouts for a terminal: as a table of places, or as linear bases."""

from collections.abc import Sequence
from itertools import zip_longest
from textwrap import wrap

from tritonx.reports.layouts.kinds import notes_on_moving
from tritonx.reports.layouts.view import View, Window, place_name

_GUTTER = "  |  "
_MIN_PANEL_WIDTH = 40


def columns_that_fit(views: Sequence[View], width: int) -> int:
    """How many columns fit in a line: at least 4, and a power of two to wrap a vector at."""
    fixed = sum(_label_width(view) for view in views) + len(_GUTTER) * (len(views) - 1)
    fitting = max(4, (width - fixed) // sum(_cell_width(view) + 1 for view in views))
    return 1 << fitting.bit_length() - 1 if len(views[0].shape) == 1 else fitting


def as_table(views: Sequence[View], window: Window) -> str:
    legends = dict.fromkeys(":".join(map(place_name, view.places)) for view in views)
    notes = [f"A cell is {' or '.join(legends)}, the first if several hold it.", window.note()]
    return _page(views, [_table(view, window) for view in views], notes)


def as_bases(views: Sequence[View]) -> str:
    note = "Any other position holds the xor of the indices of its set bits."
    return _page(views, [_bases(view) for view in views], [note])


def _digits(view: View) -> dict[str, int]:
    return {name: len(str(count - 1)) for name, count in view.places.items()}


def _cell_width(view: View) -> int:
    digits = _digits(view)
    return max(sum(digits.values()) + len(digits) - 1, len(str(view.shape[-1] - 1)))


def _label_width(view: View) -> int:
    return len(str(view.shape[-2:][0] - 1)) + 1


def _table(view: View, window: Window) -> list[str]:
    digits, width, margin = _digits(view), _cell_width(view), _label_width(view)

    def line(label: object, cells: Sequence[object]) -> str:
        return f"{label:>{margin - 1}} " + "".join(f" {cell:>{width}}" for cell in cells)

    def cell(index: tuple[int, ...]) -> str:
        place = view.place(index)
        return ":".join(f"{place[name]:0{count}}" for name, count in digits.items())

    body = [line(row, [*map(cell, window.indices(row))]) for row in window.rows]
    return [line("", window.columns), *body]


def _bases(view: View) -> list[str]:
    return [
        f"{place_name(name):8} {1 << bit:<4} -> {list(basis)}{'' if any(basis) else '  (a copy)'}"
        for name, bases in view.layout.bases.items()
        for bit, basis in enumerate(bases)
    ]


def _page(views: Sequence[View], bodies: Sequence[list[str]], notes: Sequence[str | None]) -> str:
    widths = [max([_MIN_PANEL_WIDTH, *map(len, body)]) for body in bodies]
    headings = [
        [part for line in view.heading() for part in wrap(line, width)]
        for view, width in zip(views, widths)
    ]
    rows = [*zip_longest(*headings, fillvalue=""), [""] * len(views)]
    rows += zip_longest(*bodies, fillvalue="")
    lines = [_GUTTER.join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *filter(None, [*notes, *notes_on_moving(views)])]) + "\n"
