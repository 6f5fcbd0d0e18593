"""MLIR's locations, with the line-and-column ranges that xDSL lacks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, BuiltinAttribute

from tritonx.ir.errors import Position
from tritonx.ir.internals import unchecked
from tritonx.ir.interning import Interned

if TYPE_CHECKING:
    from xdsl.printer import Printer


class FileRangeLoc(Interned, BuiltinAttribute):  # pyright: ignore[reportIncompatibleMethodOverride]
    """`"k.py":3:4 to :9`. `span` is the line, then the column and the end as far as given."""

    name = "builtin.file_range_loc"
    filename: str
    span: tuple[int, ...]

    @property
    def span_text(self) -> str:
        text = ":".join(map(str, self.span[:2]))
        if len(self.span) > 2:
            line, _, end_line, end_column = self.span
            text += f" to {'' if end_line == line else end_line}:{end_column}"
        return text

    def print_builtin(self, printer: Printer) -> None:
        with printer.in_location():
            printer.print_string_literal(self.filename)
            printer.print_string(f":{self.span_text}")


LOCATION_CLASSES = frozenset(
    (UnknownLoc, FileLineColLoc, FileRangeLoc, NameLoc, CallSiteLoc, FusedLoc)
)


@lru_cache(maxsize=1024)
def _number(value: int) -> IntAttr:
    return unchecked(IntAttr, data=value)


def file_location(filename: StringAttr, line: int, column: int) -> LocationAttr:
    return unchecked(FileLineColLoc, filename=filename, line=_number(line), column=_number(column))


def _parts(location: Attribute) -> Iterator[Attribute]:
    """The location and those inside it, each once, callees before their callers."""
    pending, seen = [location], set[int]()
    while pending:
        part = pending.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if type(part) is NameLoc:
            pending.append(part.location)
        elif type(part) is CallSiteLoc:
            pending += (part.caller, part.callee)
        elif type(part) is FusedLoc:
            pending += reversed(cast(ArrayAttr[Any], part.locations).data)


def positions_of(location: Attribute) -> list[Position]:
    """Every place that a location names, the innermost callee first."""
    found: list[Position] = []
    for part in _parts(location):
        if type(part) is FileLineColLoc:
            found.append(Position(part.filename.data, part.line.data, part.column.data))
        elif type(part) is FileRangeLoc:
            found.append(Position(part.filename, part.span[0], (*part.span, 1)[1]))
    return found


def position_of(location: Attribute) -> Position | None:
    return next(iter(positions_of(location)), None)


def name_in(location: Attribute) -> str | None:
    """The variable name that Triton's front end left in a location."""
    return next((part.desc.data for part in _parts(location) if type(part) is NameLoc), None)
