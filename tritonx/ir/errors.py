"""The exceptions that tritonx raises."""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException, PassFailedException, VerifyException

_EXCERPT_WIDTH = 200


@dataclass(frozen=True)
class Position:
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def with_place(subject: str, position: Position | None) -> str:
    """Such as `tt.load at kernel.py:12:8`, or the subject alone."""
    return subject if position is None else f"{subject} at {position}"


class Error(DiagnosticException):
    """Prints as `file:line:col: error: message`, then the line with a caret if it is known."""

    def __init__(
        self, message: str, position: Position | None = None, source_line: str | None = None
    ) -> None:
        super().__init__(message, position, source_line)
        self.message = message
        self.position = position
        self.source_line = source_line

    def __str__(self) -> str:
        if self.position is None:
            return f"error: {self.message}"
        headline = f"{self.position}: error: {self.message}"
        if self.source_line is None:
            return headline
        return f"{headline}\n{_excerpt(self.source_line, self.position.column - 1)}"


class ParseError(Error):
    """The text is not IR that tritonx can read."""


class VerifyError(Error, VerifyException):
    """The IR breaks a rule of MLIR or of one of its ops."""


class PassError(Error, PassFailedException):
    """A pipeline names an unknown pass or option, or a pass cannot run."""


class Invalid(VerifyError):
    """What a constructor or a rule refuses. xDSL and our parser add the place to its message."""

    def __str__(self) -> str:
        return self.message


class FaultAt(Invalid):
    """Lets a verifier blame another op than its own, such as a terminator in its region."""

    def __init__(self, op: Operation, message: str) -> None:
        super().__init__(message)
        self.op = op


def suggestion(name: str, known: Iterable[str], likeness: float = 0) -> str:
    """`; did you mean ...?` with the nearest known name, unless it is less alike than that."""
    from difflib import get_close_matches  # Only a mistake pays for this import.

    nearest = get_close_matches(name, list(known), n=1, cutoff=likeness)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def _excerpt(line: str, index: int) -> str:
    start = 0 if index < _EXCERPT_WIDTH else index - _EXCERPT_WIDTH // 2
    shown = "".join(
        char if char.isprintable() or char == "\t" else "?"
        for char in line[start : start + _EXCERPT_WIDTH]
    )
    padding = "".join(char if char == "\t" else " " for char in shown[: index - start])
    return f"{shown}\n{padding}^"
