"""What the reports share: places in the user's source, its lines, sizes and tables."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePath

from xdsl.ir import Operation

from tritonx.ir.errors import Position
from tritonx.ir.locations import positions_of

WIDTH = 100
_TRITON_LIBRARY = re.compile(r"(^|/)triton/(experimental/gluon/)?language/")


def source_position(op: Operation) -> Position | None:
    """The innermost place that is the user's, and not inside a function such as `tl.sum`.

    An op without any, such as the conversion of a merged constant, borrows that of a user.
    """
    users = (use.operation for result in op.results for use in result.uses)
    positions = next(filter(None, (positions_of(each.location) for each in chain([op], users))), [])
    own = (p for p in positions if not _TRITON_LIBRARY.search(PurePath(p.file).as_posix()))
    return next(own, positions[0] if positions else None)


def short_place(position: Position | None) -> str:
    """Such as `attention.py:38`."""
    if position is None:
        return "an unknown place"
    return f"{PurePath(position.file).name}:{position.line}"


def size_in_words(size: int) -> str:
    return f"{round(size / 1024, 1):g} KiB" if size >= 1024 else f"{size} byte{'s' * (size != 1)}"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "".join(printable(line) + "\n" for line in lines)


def quote_source(position: Position | None, ir_file: Path) -> Iterator[str]:
    if position is not None and (line := source_line(position, ir_file)):
        yield f"   {position.line:>4} | {textwrap.shorten(line, WIDTH - 10, placeholder=' ...')}"


def source_line(position: Position | None, ir_file: Path = Path()) -> str:
    return next(_source_from(position, ir_file), "").strip()


def source_lines_of_function(start: Position | None) -> Iterator[tuple[Position, str]]:
    """The lines of the Python function that is defined there: those that are indented further."""
    lines = _source_from(start, Path())
    indent = len(first := next(lines, "")) - len(first.lstrip())
    for number, line in enumerate(lines, 1):
        if start is None or re.match(rf"[ \t]{{0,{indent}}}[\w@]", line):
            return
        yield Position(start.file, start.line + number, 1), line


def _source_from(position: Position | None, ir_file: Path) -> Iterator[str]:
    """The Python lines from there on, if the file is here. Its name may start above the IR file.

    They are not from `linecache`, which keeps every file for good and misses edits to it.
    """
    if position is not None and position.file.endswith(".py"):
        paths = (folder / position.file for folder in (Path(), *ir_file.absolute().parents))
        for path in islice(filter(os.path.isfile, paths), 1):
            with (
                suppress(OSError, ValueError),
                path.open(encoding="utf-8-sig", errors="replace") as lines,
            ):
                yield from islice(lines, position.line - 1, None)


def printable(line: str) -> str:
    """Names come from the input, and must not steer the terminal."""
    if line.isprintable():
        return line
    return "".join(char if char.isprintable() else "?" for char in line)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def in_loops(depth: int) -> str:
    return "" if not depth else " in a loop" if depth == 1 else f" in {depth} loops"
