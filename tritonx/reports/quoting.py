"""Shows text from the input in a report."""

import linecache
import textwrap
from collections.abc import Iterator
from pathlib import Path

from tritonx.ir.errors import Position

WIDTH = 100


def quote_source(position: Position | None, ir_file: Path) -> Iterator[str]:
    """The Python line, if its file is here. A relative name may start from above the IR file."""
    if position is None or not position.file.endswith(".py"):
        return
    for folder in (Path(), *ir_file.absolute().parents):
        if _is_file(path := folder / position.file):
            if line := linecache.getline(str(path), position.line).strip():
                shortened = textwrap.shorten(line, WIDTH - 10, placeholder=" ...")
                yield f"   {position.line:>4} | {shortened}"
            return


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def printable(line: str) -> str:
    """Names come from the input, and must not steer the terminal."""
    return "".join(char if char.isprintable() else "?" for char in line)
