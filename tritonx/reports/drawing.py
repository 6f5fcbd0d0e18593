"""The few shapes that the reports' SVG pictures are made of."""

from collections.abc import Iterable
from html import escape

from tritonx.reports.quoting import printable

LINE_HEIGHT, LETTER_WIDTH, MARGIN = 18, 7, 16


def document(width: int, height: int, parts: Iterable[str]) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">\n'
        f'<rect width="{width}" height="{height}" fill="white"/>'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def box(x: int, y: int, width: int, height: int, colour: str, tooltip: str = "") -> str:
    rectangle = f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"'
    return f"{rectangle}><title>{_quoted(tooltip)}</title></rect>" if tooltip else f"{rectangle}/>"


def text(x: int, y: int, words: str, anchor: str = "") -> str:
    """`anchor` is `middle` or `end` for words that do not start at `x`."""
    anchored = f' text-anchor="{anchor}"' if anchor else ""
    return f'<text x="{x}" y="{y}"{anchored}>{_quoted(words)}</text>'


def _quoted(words: str) -> str:
    return escape(printable(words), quote=False)
