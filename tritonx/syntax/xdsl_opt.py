"""The frontend and the target through which `xdsl-opt` reads and writes Triton's text."""

import os
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils import exceptions
from xdsl.utils.frontend import Frontend
from xdsl.utils.lexer import Input, Span
from xdsl.utils.target import Target

from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import ParseError, VerifyError
from tritonx.syntax.context import new_context
from tritonx.syntax.parser import parse_module
from tritonx.syntax.printer import print_module
from tritonx.syntax.source import decode


class _Refusal(SystemExit):
    """xdsl-opt catches errors only under its `--*-diagnostics` flags, and otherwise ends in a
    traceback. Python prints an uncaught `SystemExit` as its message alone, with exit status 1."""

    def __init__(self, diagnostic: str) -> None:
        SystemExit.__init__(self, diagnostic)
        self.span, self.msg = Span(0, 0, Input("", "")), diagnostic

    def __str__(self) -> str:
        return self.msg


class _ParseRefusal(_Refusal, exceptions.ParseError):
    pass


class _VerifyRefusal(_Refusal, exceptions.DiagnosticException):
    pass


@dataclass(frozen=True)
class TritonFrontend(Frontend):
    """Reads Triton's IR with tritonx's dialects, and verifies it strictly."""

    name = "triton"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        data = input.read()
        first_line = _line_of(data, input_name) if isinstance(input, BytesIO) else 1
        try:
            with collector_paused():
                return parse_module(
                    decode(data), input_name, new_context(ctx), first_line=first_line
                )
        except ParseError as error:
            raise _ParseRefusal(str(error)) from None
        except VerifyError as error:
            raise _VerifyRefusal(str(error)) from None


def _line_of(section: bytes, path: str) -> int:
    """Under `--split-input-file`, a frontend gets each section without being told its place."""
    if not os.path.isfile(path):
        return 1
    with open(path, "rb") as file:
        whole = file.read()
    return 1 + whole.count(b"\n", 0, max(whole.find(section), 0))


@dataclass(frozen=True)
class TritonTarget(Target):
    """Prints as Triton does: with its aliases, value names and order of attributes."""

    name = "triton"
    locations: bool = False
    generic: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        with collector_paused():
            output.write(print_module(module, generic=self.generic, locations=self.locations))
