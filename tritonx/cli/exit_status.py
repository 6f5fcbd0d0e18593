"""How a command ends: with a status and at most a diagnostic, never with a traceback."""

import os
import sys
from collections.abc import Callable
from io import TextIOWrapper

from tritonx.ir.errors import Error, Invalid, with_place
from tritonx.ir.locations import position_of
from tritonx.pipeline.plugins import op_in_plugin, place_in_plugin

FAILURE = 1
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def exit_status(command: Callable[[], int]) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command()
        sys.stdout.flush()
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as failure:
        _discard_output()
        report(Error(f"{failure.filename or 'cannot write the output'}: {failure.strerror}"))
        return FAILURE
    except Exception as failure:
        report(as_error(failure))
        return FAILURE
    return status


def report(error: Error | str) -> None:
    print(error, file=sys.stderr)


def as_error(failure: BaseException, filename: str | None = None) -> Error:
    """The diagnostic for any exception. `TRITONX_TRACEBACK=1` lets an unforeseen one through."""
    if isinstance(failure, Error) and not isinstance(failure, Invalid):
        return failure
    place = place_in_plugin(failure)
    if os.environ.get("TRITONX_TRACEBACK") or (isinstance(failure, SystemExit) and not place):
        raise failure
    subject = "" if filename is None else f" on {filename}"
    if isinstance(failure, MemoryError):
        return Error(f"tritonx ran out of memory{subject}")
    detail = " ".join(str(failure).split())[:300]
    if place is not None:
        if (op := op_in_plugin(failure)) is not None:
            subject = with_place(f" on the {op.name}", position_of(op.location))
        return Error(
            f"this plugin failed{subject} with {type(failure).__name__}: {detail} "
            "(TRITONX_TRACEBACK=1 shows the traceback)",
            place,
        )
    return Error(
        f"tritonx failed{subject} with {type(failure).__name__}: {detail} "
        "(this is a bug; TRITONX_TRACEBACK=1 shows where)"
    )


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
