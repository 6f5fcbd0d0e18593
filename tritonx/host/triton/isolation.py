"""Runs Triton in a child process, where an abort costs only a diagnostic."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from tritonx.host.triton.installed import TEXT_FILE, TritonModule, libtriton, load_module
from tritonx.ir.errors import Error, PassError, Position
from tritonx.ir.text.literals import quoted
from tritonx.processes import JobError, run_in_child

_T = TypeVar("_T")

PRINTED = "<tritonx's IR>"
"""The name of a text that tritonx printed. An error in it is reported at its op's location."""

_ANNOUNCEMENT = "\0"
_DIAGNOSTIC = re.compile(
    r"^(.*?)\berror: (?!A signal was caught|Failures have been)"
    # A message may go on for some lines, until the next one or the reproducer begins.
    r'(.*(?:\n(?!$|#|module\b|"builtin|.*\b(?:error|note|ERROR): ).*){0,12})',
    re.MULTILINE,
)
_FUTILE_ADVICE = re.compile(r"\. If this is intended, please use -allow-unregistered.*")
_POSITION = re.compile(r'([^"(]+)"?:(\d+):(\d+)')
_ABORT = re.compile(
    r"Assertion .*|LLVM ERROR: .*|.*\nUNREACHABLE.*|terminate called .*\n.*|A signal was caught"
)


class Diagnosed(PassError):
    """The first of the errors that Triton printed."""

    later: Sequence[PassError] = ()


def transform_in_child(
    text: str, filename: str, work: Callable[[TritonModule], _T], time_limit: float | None = None
) -> _T:
    """What `work` returns for Triton's module of the text. Raises `PassError`.

    Ops without a location get one in `filename`, which is `PRINTED` for a text that the user has
    not seen. `work` should `announce` each thing that it does, and may raise any `Error`.
    """
    libtriton()  # Loaded once, and not in every child.
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        log.touch()
        result: Any
        try:
            result = run_in_child(lambda: _logged(lambda: work(load_module(text)), log), time_limit)
        except JobError as failure:
            result = failure

        def renamed(output: str, name: str) -> str:
            return re.sub(
                rf"{re.escape(folder)}/\w+/{re.escape(TEXT_FILE)}", lambda _: name, output
            )

        printed = renamed(log.read_text("utf-8", "surrogateescape"), filename)
        *finished, last = printed.split(_ANNOUNCEMENT)
        for part in finished if isinstance(result, JobError | Error) else (*finished, last):
            sys.stderr.write(part.partition("\n")[2])
        if isinstance(result, JobError):
            raise _failure(last, result, text)
        if isinstance(result, Error):
            raise result
        answer: Any = renamed(result, quoted(filename)[1:-1]) if isinstance(result, str) else result
        return answer


def announce(activity: str) -> None:
    """In the child, names what comes next, such as "Triton's cse", for the case that it fails."""
    os.write(2, f"{_ANNOUNCEMENT}{activity}\n".encode())


def _logged(work: Callable[[], _T], log: Path) -> _T | Error:
    descriptor = os.open(log, os.O_WRONLY)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.stdout = sys.stderr = os.fdopen(descriptor, "w", 1, "utf-8", errors="surrogateescape")
    tempfile.tempdir = str(log.parent)
    announce("Triton's parser")
    try:
        return work()
    except Error as error:
        return error


def _failure(log: str, failure: JobError, text: str) -> PassError:
    """From all that Triton printed, which includes the whole module, the line that says why."""
    activity, _, output = log.partition("\n")
    if errors := [_diagnosed(text, activity, *each) for each in _DIAGNOSTIC.findall(output)]:
        errors[0].later = errors[1:]
        return errors[0]
    if found := _ABORT.search(output):
        return PassError(f"{activity} aborted: {' '.join(found[0].split())}")
    return PassError(f"{activity} {'failed' if failure.status is None else 'aborted'}: {failure}")


def _diagnosed(text: str, activity: str, location: str, message: str) -> Diagnosed:
    place = _POSITION.search(location)
    if place and place[1] == PRINTED:
        place = _origin(text, int(place[2]))
    position = place and Position(place[1], int(place[2]), int(place[3]))
    message = _FUTILE_ADVICE.sub(", which the wheel cannot allow", message.strip())
    return Diagnosed(f"{activity} failed: {message}", position)


def _origin(text: str, line: int) -> re.Match[str] | None:
    """The place that the location on a line of the text names, through however many aliases."""
    location = re.search(r"\bloc\(.*", text.split("\n", line - 1)[-1])
    while location and not _POSITION.search(location[0]):
        alias = re.search(r"#loc\d*", location[0])
        location = alias and re.search(rf"(?<=^{alias[0]} = ).*", text, re.MULTILINE)
    return location and _POSITION.search(location[0])
