"""The frontend and the target through which `xdsl-opt` reads and writes Triton's text."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from tritonx.dialects.context import new_context
from tritonx.ir.bridge import running_tool
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import Error
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.source import decode


@dataclass(frozen=True)
class TritonFrontend(Frontend):
    """Reads Triton's IR with tritonx's dialects, and verifies it strictly."""

    name = "triton"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        data = input.read()
        line, verify = running_tool.first_line(), not running_tool.flag("disable_verify")
        try:
            with collector_paused():
                return parse_module(
                    decode(data), input_name, new_context(ctx), first_line=line, verify=verify
                )
        except Error as error:
            raise running_tool.for_xdsl(error) from None


@dataclass(frozen=True)
class TritonTarget(Target):
    """Prints as Triton does: with its aliases, value names and order of attributes."""

    name = "triton"
    locations: bool = False
    generic: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        generic = self.generic or running_tool.flag("print_op_generic")
        locations = self.locations or running_tool.flag("print_debuginfo")
        with collector_paused():
            output.write(print_module(module, generic=generic, locations=locations))
