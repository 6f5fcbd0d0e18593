"""`-verify-diagnostics`: compares a section's errors with its `expected-error` comments."""

import re
from typing import NamedTuple

from tritonx.cli.exit_status import report
from tritonx.host.triton.isolation import Diagnosed
from tritonx.ir.errors import Error, Position
from tritonx.pipeline.source import Section

_MARKER = re.compile(
    r"expected-(error|warning|remark|note)(-re)? *"
    r"(?:@([+-][0-9]{1,9}|above|below|unknown))? *\{\{(.*)\}\}"
)
_ATTEMPT = re.compile(r"expected-(?:error|warning|remark)(?:-re)? *[@{]")
_EMBEDDED_PATTERN = re.compile(r"\{\{(.*?)\}\}")


class _Expectation(NamedTuple):
    kind: str
    text: str
    is_pattern: bool
    line: int | None
    written_at: Position

    def is_met_by(self, error: Error) -> bool:
        at_line = self.line is None or (error.position and error.position.line) == self.line
        return self.kind == "error" and at_line and self._matches(error.message)

    def _matches(self, message: str) -> bool:
        if not self.is_pattern:
            return self.text in message
        pieces = _EMBEDDED_PATTERN.split(self.text)
        pattern = "".join(f"(?:{p})" if i % 2 else re.escape(p) for i, p in enumerate(pieces))
        try:
            return re.search(pattern, message, re.DOTALL) is not None
        except re.error as refusal:
            raise Error(f"this pattern is not valid: {refusal}", self.written_at) from None


def surprises(
    section: Section, filename: str, error: Error | None, only_expected: bool
) -> list[Error]:
    """An error for each unmet comment and, unless `only_expected`, each that none expects."""
    unmet = _expectations(section, filename)
    found = _malformed(section, filename)
    later = error.later if isinstance(error, Diagnosed) else ()
    for each in () if error is None else (error, *later):
        met = next((expected for expected in unmet if expected.is_met_by(each)), None)
        if met is not None:
            unmet.remove(met)
        elif only_expected:
            report(each)  # It is why the section has no output.
        else:
            found.append(
                Error(f"unexpected error: {each.message}", each.position, each.source_line)
            )
    is_ours = error is not None and not isinstance(error, Diagnosed)
    why = "; only the first error of a section is reported" if is_ours else ""
    return found + [
        Error(f'expected {each.kind} "{each.text}" was not produced{why}', each.written_at)
        for each in unmet
    ]


def _malformed(section: Section, filename: str) -> list[Error]:
    """Such a comment would otherwise check nothing, and its test would pass."""
    message = "expected a line such as @below or @+1, then the text in {{...}}"
    return [
        Error(message, Position(filename, number, attempt.start() + 1), line)
        for number, line in enumerate(section.text.split("\n"), section.first_line)
        if (attempt := _ATTEMPT.search(line)) and not _MARKER.search(line)
    ]


def _expectations(section: Section, filename: str) -> list[_Expectation]:
    """Expected notes are passed over: our diagnostics say everything in one message."""
    markers = {
        number: marker
        for number, line in enumerate(section.text.split("\n"), section.first_line)
        if (marker := _MARKER.search(line))
    }

    def target(number: int, where: str | None) -> int | None:
        if where == "unknown":
            return None
        if where not in ("above", "below"):
            return number + int(where or 0)
        while number in markers:
            number += 1 if where == "below" else -1
        return number

    return [
        _Expectation(
            marker[1],
            marker[4],
            bool(marker[2]),
            target(number, marker[3]),
            Position(filename, number, marker.start() + 1),
        )
        for number, marker in markers.items()
        if marker[1] != "note"
    ]
