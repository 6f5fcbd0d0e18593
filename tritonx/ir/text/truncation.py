"""Tells when a parse error comes from text that was cut short."""

import re

from tritonx.ir.errors import ParseError
from tritonx.ir.text.scanner import Scanner

COMMENT_OR_STRING = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*+"?')
_BRACKET = re.compile(COMMENT_OR_STRING.pattern + r"|([({\[])|([)}\]])")

_MISSING_LOCATION = re.compile(r"the location \S+ is never defined")


def with_truncation(error: ParseError, reader: Scanner) -> ParseError:
    """Says so if the text seems cut short. A dump then lacks its locations."""
    last, last_line = reader.place(len(reader.text.rstrip()))
    lacks_location = _MISSING_LOCATION.fullmatch(error.message)
    if not lacks_location and error.position is not None and error.position.line < last.line:
        return error
    if (bracket := unclosed_bracket(reader.text)) is not None:
        opening = f"the '{reader.text[bracket]}' of line {reader.place(bracket)[0].line}"
        cause = f"the input ends before {opening} is closed, so it may be truncated"
        if lacks_location:
            return ParseError(cause, last, last_line)
    elif lacks_location:
        cause = "a dump defines its locations last, so it may be truncated"
    else:
        return error
    return ParseError(f"{error.message}; {cause}", error.position, error.source_line)


def unclosed_bracket(text: str) -> int | None:
    """The offset of the innermost bracket that is still open where the text ends."""
    opened: list[int] = []
    for match in _BRACKET.finditer(text):
        if match[1]:
            opened.append(match.start())
        elif match[2] and opened:
            opened.pop()
    return opened[-1] if opened else None
