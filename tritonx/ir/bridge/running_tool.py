"""The `xdsl-opt` that is running, if one is: its flags, and errors that end it with a diagnostic.

xDSL tells a plugin none of this, so it is looked up on the call stack.
"""

import sys
from collections.abc import Iterator
from inspect import currentframe
from types import FrameType

from xdsl.utils import exceptions
from xdsl.utils.lexer import Input, Span

from tritonx.ir.errors import Error, ParseError


def _frames(module: str, function: str) -> Iterator[FrameType]:
    frame = currentframe() if module in sys.modules else None
    while frame is not None:
        if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
            yield frame
        frame = frame.f_back


def flag(name: str) -> bool:
    """A flag of the command, or of a tool that is built on its class."""
    runs = _frames("xdsl.xdsl_opt_main", "run")
    return any(getattr(run.f_locals["self"].args, name, False) for run in runs)


def first_line() -> int:
    """Where the section that is being parsed starts, under `--split-input-file`."""
    chunks = _frames("xdsl.tools.command_line_tool", "parse_chunk")
    return 1 + next((chunk.f_locals["start_offset"] for chunk in chunks), 0)


def is_command() -> bool:
    """True within the command itself, and not in a program that uses xDSL as a library."""
    main = getattr(sys.modules["__main__"], "__spec__", None)
    is_module = main is not None and main.name == "xdsl.tools.xdsl_opt"
    return is_module or any(_frames("xdsl.tools.xdsl_opt", "main"))


class _Located(ParseError, exceptions.ParseError):
    """Our parse error, as xDSL's too."""

    def __init__(self, error: Error, span: Span | None) -> None:
        Exception.__init__(self, error.message)
        vars(self).update(vars(error), span=span or Span(0, 0, Input("", "")), msg=error.message)


class _Exit(SystemExit):
    """Python prints an uncaught `SystemExit` as its message alone, with exit status 1.

    The command catches errors only under its `--*-diagnostics` flags, by xDSL's classes. So the
    subclasses are those as well.
    """

    def __init__(self, error: Error) -> None:
        SystemExit.__init__(self, str(error))
        self.span, self.msg = Span(0, 0, Input("", "")), error.message

    def __str__(self) -> str:
        return str(self.code)


class _ParseExit(_Exit, exceptions.ParseError):
    pass


class _DiagnosticExit(_Exit, exceptions.DiagnosticException):
    pass


def for_xdsl(error: Error, span: Span | None = None) -> BaseException:
    """The error as xDSL's callers expect it. It ends the command without a traceback."""
    if isinstance(error, ParseError):
        return _ParseExit(error) if is_command() else _Located(error, span)
    return _DiagnosticExit(error) if is_command() else error
