"""Layouts as a picture: a hue for each warp, a shade for each lane."""

import colorsys
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from textwrap import wrap

from tritonx.linear.tensors import BLOCK, WARP
from tritonx.reports.layouts.view import Holder, View, Window, conversion_note
from tritonx.reports.quoting import printable

_CELL_HEIGHT, _LINE_HEIGHT = 20, 18
_DIGIT_WIDTH, _LETTER_WIDTH = 6, 7
_MARGIN, _MIN_PANEL_WIDTH = 16, 420
_SWATCH_WIDTH, _MAX_SWATCHES = 100, 32
_GOLDEN_RATIO = 0.618
"""Stepping round the colour wheel by this keeps any number of hues apart."""
_LIGHTNESS = (0.90, 0.80, 0.72, 0.64)
_LEGEND = "A cell is lane:register, the first if several hold it. A box is one thread's run."


def as_svg(views: Sequence[View], window: Window) -> str:
    panels = [_Panel(view, window) for view in views]
    grid_top = _MARGIN + _LINE_HEIGHT * (max(len(panel.heading) for panel in panels) + 1)
    parts, left = [], _MARGIN
    for panel in panels:
        parts += [f'<g transform="translate({left} 0)">', *panel.draw(grid_top), "</g>"]
        left += panel.width + _MARGIN
    top = grid_top + _CELL_HEIGHT * len(window.rows) + _MARGIN
    shown = {(holder.block, holder.warp): panel for panel in panels for holder in panel.holders()}
    per_line = (left - 2 * _MARGIN) // _SWATCH_WIDTH
    for index, (place, panel) in enumerate(sorted(shown.items())[:_MAX_SWATCHES]):
        top += _LINE_HEIGHT * (index > 0 and index % per_line == 0)
        parts += panel.swatch(*place, _MARGIN + _SWATCH_WIDTH * (index % per_line), top)
    top += _LINE_HEIGHT // 2
    for note in filter(None, (_LEGEND, window.note(), conversion_note(views))):
        for line in wrap(note, (left - 2 * _MARGIN) // _LETTER_WIDTH):
            top += _LINE_HEIGHT
            parts.append(_text(_MARGIN, top + _LINE_HEIGHT // 2, line))
    height = top + _LINE_HEIGHT + _MARGIN // 2
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left}" height="{height}" '
        f'viewBox="0 0 {left} {height}" font-family="sans-serif" font-size="12">\n'
        f'<rect width="{left}" height="{height}" fill="white"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


class _Panel:
    def __init__(self, view: View, window: Window) -> None:
        self.view, self.window = view, window
        self.cells = [[*map(view.holder, window.indices(row))] for row in window.rows]
        labels = [*map(_label, self.holders()), str(window.columns[-1])]
        self.cell_width = _DIGIT_WIDTH * (max(map(len, labels)) + 1)
        self.grid_left = _DIGIT_WIDTH * (len(str(window.rows[-1])) + 1)
        self.width = max(_MIN_PANEL_WIDTH, self.grid_left + self.cell_width * len(window.columns))
        lines = (view.name, *view.summary())
        self.heading = [part for line in lines for part in wrap(line, self.width // _LETTER_WIDTH)]

    def holders(self) -> Iterator[Holder]:
        return (holder for row in self.cells for holder in row)

    def draw(self, top: int) -> Iterator[str]:
        for index, line in enumerate(self.heading):
            yield _text(0, _MARGIN + _LINE_HEIGHT * index + 8, line)
        yield '<g stroke="white">'
        for index, row in enumerate(self.cells):
            x = self.grid_left
            for (lane, warp, block), run in groupby(row, key=lambda holder: holder[1:]):
                width, colour = self.cell_width * len([*run]), self._colour(block, warp, lane)
                yield _box(x, top + _CELL_HEIGHT * index, width, _CELL_HEIGHT, colour)
                x += width
        yield '</g>\n<g font-size="10" text-anchor="middle">'
        yield from self._row(top - _CELL_HEIGHT, "", [*map(str, self.window.columns)])
        for index, (label, row) in enumerate(zip(self.window.rows, self.cells)):
            yield from self._row(top + _CELL_HEIGHT * index, str(label), [*map(_label, row)])
        yield "</g>"

    def swatch(self, block: int, warp: int, x: int, y: int) -> list[str]:
        cta = f"CTA {block} " if BLOCK in self.view.places else ""
        box = _box(x, y, 12, 12, self._colour(block, warp, lane=3))
        return [box, _text(x + 15, y + 10, f"{cta}warp {warp}")]

    def _row(self, top: int, label: str, cells: Sequence[str]) -> Iterator[str]:
        baseline, first = top + 14, self.grid_left + self.cell_width // 2
        yield _text(self.grid_left // 2 - 1, baseline, label)
        for index, cell in enumerate(cells):
            yield _text(first + self.cell_width * index, baseline, cell)

    def _colour(self, block: int, warp: int, lane: int) -> str:
        hue = (block * self.view.layout.in_dims[WARP] + warp + 1) * _GOLDEN_RATIO % 1
        # Lanes whose numbers differ in one bit, as neighbours' mostly do, get different shades.
        lightness = _LIGHTNESS[lane.bit_count() % len(_LIGHTNESS)]
        channels = colorsys.hls_to_rgb(hue, lightness, 0.7)
        return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _label(holder: Holder) -> str:
    return f"{holder.lane}:{holder.register}"


def _box(x: int, y: int, width: int, height: int, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>'


def _text(x: int, y: int, words: str) -> str:
    return f'<text x="{x}" y="{y}">{escape(printable(words), quote=False)}</text>'
