"""The ways in which a module can fail, and when two failures are the same.

Passes run in a child process, so an abort, a hang or a pass's global state costs only that run.
"""

import faulthandler
import os
import re
import shlex
import signal
import subprocess
import tempfile
import traceback
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tritonx.api import parse, to_text
from tritonx.dialects.context import new_context
from tritonx.dialects.versions import OLDER_MARK
from tritonx.host.triton.borrowed import BorrowedPasses, TritonText, joined
from tritonx.host.triton.installed import mark_for_triton
from tritonx.ir.errors import Error
from tritonx.pipeline.pass_lists import name_of
from tritonx.pipeline.plugins import place_in_plugin
from tritonx.pipeline.running import run_passes
from tritonx.processes import JobError, run_in_child

if TYPE_CHECKING:
    from tritonx.interpreter.checker.each_pass import Compare

_T = TypeVar("_T")

_MOST_LINES_FOR_ALL_TRIALS = 400
"""A longer module need only be free of faults up to the trial that differs. All trials of a module
against itself take seconds at 2,000 lines, and such a module is rarely the last step."""
_INNERMOST_BRACKETS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}|\([^()]*\)")
_PARTICULARS = re.compile(r"[%#^@][\w.$#-]+|0x[0-9a-f]+|[\d\W]+")


class Kind(Enum):
    ERROR = auto()
    """An exception, a diagnostic, an abort or invalid IR."""
    HANG = auto()
    DIFFERENCE = auto()


@dataclass(frozen=True)
class Failure:
    kind: Kind
    signature: object
    """What stays the same as the module shrinks."""
    description: str = field(compare=False)
    may_be_rounding: bool = False

    def is_kept_by(self, other: "Failure") -> bool:
        """A difference in the last bits may grow, but a large one must not become mere rounding."""
        return self in (other, replace(other, may_be_rounding=True))


class Finding(NamedTuple):
    failure: Failure
    passes: int
    """How many of the passes it takes. The last of those is the one that fails."""


def first_crash(text: str, passes: Sequence[ModulePass], seconds: float) -> Finding | None:
    if (failure := crash(text, passes, seconds)) is None:
        return None
    # A child that dies cannot say which pass it was in.
    counts = range(1, len(passes))
    count = 1 + bisect_left(counts, True, key=lambda n: crash(text, passes[:n], seconds) == failure)
    if count < len(passes):
        failure = crash(text, passes[:count], seconds) or failure
    return Finding(failure, count)


def first_difference(
    text: str, passes: Sequence[ModulePass], compare: "Compare", seconds: float
) -> Finding | str:
    """The first pass that changes what the module does, or else why there is none."""

    def job() -> Finding | str:
        before, reasons = text, []
        for count, each in enumerate(passes, 1):
            after = result_of(before, [each])
            if isinstance(found := _compared(before, after, name_of(each), compare), Failure):
                return Finding(found, count)
            before, reasons = after, reasons + [found] * bool(found)
        return next(iter(reasons), "check finds no difference")

    try:
        return _quietly(job, seconds)
    except JobError as error:
        return f"check cannot tell: {error}"


def crash(text: str, passes: Sequence[ModulePass], seconds: float) -> Failure | None:
    """How the passes fail on a module, if they do not run to their end within the time."""
    try:
        return _quietly(partial(_raised_by, text, passes), seconds)
    except JobError as death:
        if death.status == -signal.SIGALRM:
            return Failure(Kind.HANG, None, f"{name_of(passes[-1])} does not end: {death}")
        return Failure(Kind.ERROR, death.status, f"{name_of(passes[-1])} aborted: {death}")


def difference(
    text: str, passes: Sequence[ModulePass], compare: "Compare", seconds: float
) -> Failure | None:
    """How the last of the passes changes what the module does, if it does."""

    def job() -> Failure | str:
        before = result_of(text, passes[:-1]) if passes[1:] else text
        return _compared(before, result_of(before, passes[-1:]), name_of(passes[-1]), compare)

    with suppress(JobError):
        return found if isinstance(found := _quietly(job, seconds), Failure) else None
    return None


def _compared(first: str, second: str, culprit: str, compare: "Compare") -> Failure | str:
    """A difference, or why none can be told. That is empty if the modules do the same."""
    try:
        before, after = parse(first), parse(second)
        if to_text(before) == to_text(after):
            return ""
        result = compare(before, after)
    except Error as error:
        return f"check cannot tell for {culprit}: {error.message}"
    if (found := result.difference) is None:
        return f"check cannot tell for {culprit}: {result.reason}" if result.reason else ""
    own = found if found.faulty == "before" else None
    if own is None and first.count("\n") < _MOST_LINES_FOR_ALL_TRIALS:
        own = compare(before, before).difference
    if own is not None:
        return f"the module differs from itself before {culprit}: {own.subject}"
    if found.faulty:
        what = f"brings a fault into @{found.kernel}: {found.subject}"
    else:
        values = f"from {found.before.value} to {found.after.value}"
        subject = found.subject.partition(" at <string>")[0]  # That line is in no file.
        what = f"changes {subject} of @{found.kernel} {values}"
        what += ", which may be rounding" * found.within_last_bits
    signature = found.faulty and _outline(found.subject)
    return Failure(Kind.DIFFERENCE, signature, f"{culprit} {what}", found.within_last_bits)


def result_of(text: str, passes: Sequence[ModulePass]) -> str:
    """As in `tritonx-opt`, what goes from one of Triton's passes to the next is not parsed."""
    context = new_context()
    ir: ModuleOp | TritonText = parse(text, "<module>", context=context)
    if any(isinstance(each, BorrowedPasses) for each in passes):
        mark_for_triton(ir)
    for each in joined(passes):
        if isinstance(each, BorrowedPasses):
            ir = each.run_on(ir, "<module>")
        else:
            ir = ir if isinstance(ir, ModuleOp) else ir.parse(context)
            run_passes(ir, each, context)
    if isinstance(ir, TritonText):
        return ir.located
    ir.attributes.pop(OLDER_MARK, None)
    return to_text(ir, locations=True)


def input_of_last(text: str, passes: Sequence[ModulePass], seconds: float) -> str:
    return _quietly(partial(result_of, text, passes[:-1]), seconds)


def _raised_by(text: str, passes: Sequence[ModulePass]) -> Failure | None:
    try:
        result_of(text, passes)
    except Error as error:
        message = error.message.partition("\n")[0]
        return Failure(Kind.ERROR, _outline(message), message)
    except (Exception, SystemExit) as exception:
        message = f"{type(exception).__name__}: {exception}".partition("\n")[0].rstrip(": ")
        frame = traceback.extract_tb(exception.__traceback__)[-1]
        raised_at = f"{frame.filename}:{frame.lineno}"
        place = place_in_plugin(exception) or raised_at
        signature = type(exception).__name__, place, raised_at, _outline(message)
        if isinstance(exception, RecursionError):  # The stack may run out anywhere.
            signature = signature[:1]
        what = f"raises {message} at {os.path.basename(str(place))}"
        return Failure(Kind.ERROR, signature, f"{name_of(passes[-1])} {what}")
    return None


def _outline(message: str) -> str:
    """The words of a message, without the types, numbers and names that a reduction changes."""
    if quoted_condition := re.search(r"Assertion `.*' failed", message):
        return quoted_condition[0]
    while (shorter := _INNERMOST_BRACKETS.sub("", message)) != message:
        message = shorter
    return _PARTICULARS.sub("", message)


def _quietly(job: Callable[[], _T], seconds: float) -> _T:
    def silenced() -> _T:
        faulthandler.disable()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        return job()

    return run_in_child(silenced, seconds)


def command_status(command: str, text: str, name: str, seconds: float) -> int | None:
    """The status of a shell command in which `%s` is a file of this name; None if it hangs."""
    with tempfile.TemporaryDirectory(prefix="tritonx-") as folder:
        path = Path(folder, name)
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        line, nothing = command.replace("%s", shlex.quote(str(path))), subprocess.DEVNULL
        with subprocess.Popen(
            line, shell=True, stdin=nothing, stdout=nothing, stderr=nothing, process_group=0
        ) as shell:
            try:
                return shell.wait(seconds)
            except subprocess.TimeoutExpired:
                return None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
