"""The memory report as a picture: each buffer is a box, over the length of the kernel."""

from collections.abc import Callable, Iterator
from textwrap import wrap

from tritonx.reports.drawing import LETTER_WIDTH, LINE_HEIGHT, MARGIN, box, document, text
from tritonx.reports.memory.listing import shared_headline, tensor_headline
from tritonx.reports.memory.survey import Entry, Survey, Usage
from tritonx.reports.quoting import short_place, size_in_words

_LEFT, _WIDTH, _HEIGHT = 96, 800, 280
_PANEL = _HEIGHT + 6 * LINE_HEIGHT
_LEAST_WIDTH, _LEAST_HEIGHT = 4, 2
_INK, _LOOP, _ALARM = "#444", "#eee", "#c22"
_COLOURS = {
    "load": "#9ecae9",
    "operand": "#a8dba0",
    "accumulator": "#c9b3e6",
    "store": "#8fd6cf",
    "buffer": "#d8c9a3",
    "barriers": "#777",
    "conversion": "#f9a65a",
    "reduction": "#f28e9b",
    "other": "#e6d34f",
}


def as_svg(found: Survey) -> str:
    panels = [_Panel(found, found.shared, size_in_words).draw(shared_headline(found))]
    if found.tensor.total:
        in_columns = "{} columns".format
        panels.append(_Panel(found, found.tensor, in_columns).draw(tensor_headline(found.tensor)))
    parts = [text(MARGIN, MARGIN + 8, found.kernel)]
    for index, panel in enumerate(panels):
        parts += [f'<g transform="translate({_LEFT} {72 + _PANEL * index})">', *panel, "</g>"]
    x, y = _LEFT, 40 + _PANEL * len(panels)
    for kind in dict.fromkeys(map(_kind, (*found.shared.entries, *found.tensor.entries))):
        parts += [box(x, y - 10, 12, 12, _COLOURS[kind]), text(x + 16, y, kind)]
        x += LETTER_WIDTH * len(kind) + 2 * MARGIN
    return document(_LEFT + _WIDTH + MARGIN, y + MARGIN, parts)


def _kind(entry: Entry) -> str:
    return entry.kind if entry.kind in _COLOURS else "other"


class _Panel:
    """Ops run across, and addresses up."""

    def __init__(self, found: Survey, usage: Usage, in_words: Callable[[int], str]) -> None:
        self.found, self.usage, self.in_words = found, usage, in_words

    def x(self, time: int) -> int:
        return _WIDTH * time // self.found.length

    def y(self, offset: int) -> int:
        return _HEIGHT - _HEIGHT * offset // max(self.usage.total, 1)

    def draw(self, headline: str) -> Iterator[str]:
        usage = self.usage
        entries = [entry for entry in usage.entries if entry.function == self.found.kernel]
        yield text(MARGIN - _LEFT, -LINE_HEIGHT - 10, headline)
        yield from self._loops()
        yield from self._axes()
        yield '<g stroke="white" stroke-width="0.5">'
        yield from (self._box(entry) for entry in entries)
        yield "</g>"
        yield from (line for entry in entries for line in self._label(entry))
        if usage.peak:
            x, place = self.x(usage.peak_time), short_place(usage.peak_location)
            yield f'<path d="M{x + 2} -1 l-5 -8 h10 z" fill="{_ALARM}"/>'
            words = f"peak: {self.in_words(usage.peak)}, {place}"
            yield text(x + 10, -4, words) if x < _WIDTH / 2 else text(x - 6, -4, words, "end")
        if usage.limit is not None and not usage.fits:
            yield box(0, self.y(usage.limit), _WIDTH, 2, _ALARM)
            yield text(_WIDTH, self.y(usage.limit) + 16, "limit", "end")

    def _loops(self) -> Iterator[str]:
        free = 0
        for extent, position in sorted(self.found.loops, key=lambda loop: loop[0].start):
            left, right = self.x(extent.start), self.x(extent.stop)
            yield box(left, 0, right - left, _HEIGHT + 2 * LINE_HEIGHT + 4, _LOOP)
            words = f"loop, {short_place(position)}"
            if left >= free and right - left > LETTER_WIDTH * len("loop"):
                fits = right - left > LETTER_WIDTH * len(words)
                yield text(left + 4, _HEIGHT + 2 * LINE_HEIGHT - 2, words if fits else "loop")
                free = right

    def _axes(self) -> Iterator[str]:
        yield box(-1, 0, 1, _HEIGHT, _INK)
        yield box(-1, _HEIGHT, _WIDTH + 1, 1, _INK)
        total, length = self.usage.total, self.found.length
        step = 1 << max(total.bit_length() - 3, 0)
        for offset in (*range(0, total - step // 2, step), total):
            yield box(-5, self.y(offset), 4, 1, _INK)
            yield text(-8, self.y(offset) + 4, self.in_words(offset), "end")
        digits = str(max(length // 8, 1))
        for time in range(0, length * 24 // 25 + 1, int(digits[0]) * 10 ** len(digits[1:])):
            yield box(self.x(time), _HEIGHT, 1, 4, _INK)
            yield text(self.x(time), _HEIGHT + LINE_HEIGHT, f"op {time}", "middle")

    def _place(self, entry: Entry) -> tuple[int, int, int, int]:
        left, right = self.x(entry.lifetime.start), self.x(entry.lifetime.stop)
        top, bottom = self.y(entry.offset + entry.size), self.y(entry.offset)
        height = max(bottom - top, _LEAST_HEIGHT)
        if entry.halves is not None and len(entry.halves) == 1:
            height //= 2
            bottom -= height * entry.halves[0]
        return left, bottom - height, max(right - left, _LEAST_WIDTH), height

    def _words(self, entry: Entry) -> str:
        return f"{self.in_words(entry.size)}: {entry.purpose}, {short_place(entry.location)}"

    def _box(self, entry: Entry) -> str:
        return box(*self._place(entry), _COLOURS[_kind(entry)], self._words(entry))

    def _label(self, entry: Entry) -> Iterator[str]:
        """The words that fit into the box."""
        x, y, width, height = self._place(entry)
        lines = wrap(self._words(entry), width // LETTER_WIDTH) if width > 12 * LETTER_WIDTH else []
        for index, line in enumerate(lines[: height // 14]):
            yield text(x + 4, y + 12 + 14 * index, line)
