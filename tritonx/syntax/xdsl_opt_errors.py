"""Errors that end `xdsl-opt` with a diagnostic.

xdsl-opt catches errors only under its `--*-diagnostics` flags, and otherwise ends in a traceback.
Python prints an uncaught `SystemExit` as its message alone, with exit status 1. So these are both.
"""

import os
import sys

from xdsl.utils import exceptions
from xdsl.utils.lexer import Input, Span

from tritonx.ir.errors import Error


class _Exit(SystemExit):
    def __init__(self, error: Error, span: Span | None = None) -> None:
        SystemExit.__init__(self, str(error))
        self.span, self.msg = span or Span(0, 0, Input("", "")), error.message

    def __str__(self) -> str:
        return str(self.code)


class ParseExit(_Exit, exceptions.ParseError):
    pass


class VerifyExit(_Exit, exceptions.DiagnosticException):
    pass


def under_xdsl_opt() -> bool:
    """A program that only uses xDSL's parser must get ordinary exceptions."""
    return "xdsl.xdsl_opt_main" in sys.modules


def line_of(section: bytes, path: str) -> int:
    """Under `--split-input-file`, a frontend gets each section without being told its place."""
    if not os.path.isfile(path):
        return 1
    with open(path, "rb") as file:
        whole = file.read()
    return 1 + whole.count(b"\n", 0, max(whole.find(section), 0))
