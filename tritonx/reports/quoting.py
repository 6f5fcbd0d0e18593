"""Shows text from the input in a report."""

import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tritonx.ir.errors import Position

WIDTH = 100


def quote_source(position: Position | None, ir_file: Path) -> Iterator[str]:
    """The Python line, if its file is here. A relative name may start from above the IR file."""
    if position is None or not position.file.endswith(".py"):
        return
    for folder in (Path(), *ir_file.absolute().parents):
        if _is_file(path := folder / position.file):
            if line := _line_of(path, position.line):
                shortened = textwrap.shorten(line, WIDTH - 10, placeholder=" ...")
                yield f"   {position.line:>4} | {shortened}"
            return


def _line_of(path: Path, number: int) -> str:
    """Not from `linecache`, which keeps every file for good and misses edits to it."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            return next(islice(lines, number - 1, None), "").strip()
    except (OSError, ValueError):
        return ""


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def printable(line: str) -> str:
    """Names come from the input, and must not steer the terminal."""
    return "".join(char if char.isprintable() else "?" for char in line)
