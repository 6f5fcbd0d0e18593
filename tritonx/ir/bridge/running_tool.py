"""The `xdsl-opt` that is running, if any: its flags, and errors that end it with a diagnostic."""

import sys

from xdsl.utils import exceptions
from xdsl.utils.lexer import Input, Span

from tritonx.ir.errors import Error, ParseError
from tritonx.ir.xdsl_patches import running

_COMMAND = "xdsl.tools.xdsl_opt"


def flag(name: str) -> bool:
    """A flag of the command, or of a tool that is built on its class."""
    tool = running.get().tool
    return tool is not None and getattr(tool.args, name, False)


def first_line() -> int:
    return running.get().first_line


def is_command() -> bool:
    """True within the command itself, and not in a program that uses xDSL as a library."""
    main = getattr(sys.modules["__main__"], "__spec__", None)
    is_loaded = _COMMAND in sys.modules or (main is not None and main.name == _COMMAND)
    return is_loaded and type(running.get().tool).__name__ == "xDSLOptMain"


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
