"""Layouts as a picture: a hue for each warp or group of banks, a shade for each lane or bank."""

import colorsys
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import wrap

from tritonx.reports.drawing import LETTER_WIDTH, LINE_HEIGHT, MARGIN, box, document, text
from tritonx.reports.layouts.kinds import notes_on_moving
from tritonx.reports.layouts.view import Look, View, Window

_CELL_HEIGHT, _DIGIT_WIDTH, _MIN_PANEL_WIDTH = 20, 6, 420
_SWATCH_WIDTH, _MAX_SWATCHES = 100, 32
_GOLDEN_RATIO = 0.618
"""Stepping round the colour wheel by this keeps any number of hues apart."""
_LIGHTNESS = (0.90, 0.80, 0.72, 0.64)


def as_svg(views: Sequence[View], window: Window) -> str:
    panels = [_Panel(view, window) for view in views]
    grid_top = MARGIN + LINE_HEIGHT * (max(len(panel.heading) for panel in panels) + 1)
    parts, left = [], MARGIN
    for panel in panels:
        parts += [f'<g transform="translate({left} 0)">', *panel.draw(grid_top), "</g>"]
        left += panel.width + MARGIN
    top = grid_top + _CELL_HEIGHT * len(window.rows) + MARGIN
    swatches = [*dict.fromkeys(look for panel in panels for look in panel.swatches())]
    per_line = (left - 2 * MARGIN) // _SWATCH_WIDTH
    for index, look in enumerate(swatches[:_MAX_SWATCHES]):
        top += LINE_HEIGHT * (index > 0 and index % per_line == 0)
        x = MARGIN + _SWATCH_WIDTH * (index % per_line)
        parts += [box(x, top, 12, 12, _colour(look)), text(x + 15, top + 10, look.group)]
    top += LINE_HEIGHT // 2
    legends = dict.fromkeys(view.PICTURE_LEGEND for view in views)
    for note in filter(None, (*legends, window.note(), *notes_on_moving(views))):
        for line in wrap(note, (left - 2 * MARGIN) // LETTER_WIDTH):
            top += LINE_HEIGHT
            parts.append(text(MARGIN, top + LINE_HEIGHT // 2, line))
    return document(left, top + LINE_HEIGHT + MARGIN // 2, parts)


class _Panel:
    def __init__(self, view: View, window: Window) -> None:
        self.window = window
        places = [[*map(view.place, window.indices(row))] for row in window.rows]
        major, minor = [*view.counts][-2:]
        self.looks = [[*map(view.look, row)] for row in places]
        self.labels = [[f"{place[major]}:{place[minor]}" for place in row] for row in places]
        longest = max(len(each) for row in self.labels for each in (*row, str(window.columns[-1])))
        self.cell_width = _DIGIT_WIDTH * (longest + 1)
        self.grid_left = _DIGIT_WIDTH * (len(str(window.rows[-1])) + 1)
        self.width = max(_MIN_PANEL_WIDTH, self.grid_left + self.cell_width * len(window.columns))
        letters = self.width // LETTER_WIDTH
        self.heading = [part for line in view.heading() for part in wrap(line, letters)]

    def swatches(self) -> list[Look]:
        return sorted({look._replace(shade=3) for row in self.looks for look in row})

    def draw(self, top: int) -> Iterator[str]:
        for index, line in enumerate(self.heading):
            yield text(0, MARGIN + LINE_HEIGHT * index + 8, line)
        yield '<g stroke="white">'
        for index, row in enumerate(self.looks):
            x = self.grid_left
            for look, run in groupby(row):
                width = self.cell_width * len([*run])
                yield box(x, top + _CELL_HEIGHT * index, width, _CELL_HEIGHT, _colour(look))
                x += width
        yield '</g>\n<g font-size="10" text-anchor="middle">'
        yield from self._row(top - _CELL_HEIGHT, "", [*map(str, self.window.columns)])
        for index, (label, row) in enumerate(zip(self.window.rows, self.labels)):
            yield from self._row(top + _CELL_HEIGHT * index, str(label), row)
        yield "</g>"

    def _row(self, top: int, label: str, cells: Sequence[str]) -> Iterator[str]:
        baseline, first = top + 14, self.grid_left + self.cell_width // 2
        yield text(self.grid_left // 2 - 1, baseline, label)
        for index, cell in enumerate(cells):
            yield text(first + self.cell_width * index, baseline, cell)


def _colour(look: Look) -> str:
    # Lanes whose numbers differ in one bit, as neighbours' mostly do, get different shades.
    lightness = _LIGHTNESS[look.shade.bit_count() % len(_LIGHTNESS)]
    channels = colorsys.hls_to_rgb((look.hue + 1) * _GOLDEN_RATIO % 1, lightness, 0.7)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
