"""All that tritonx changes in xDSL. Private members that it only reads are in `ir/internals.py`."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import xdsl
from xdsl.dialects.builtin import AnyFloat

from tritonx.ir.patches import Patch, apply_patches, apply_when_imported


class RunningTool(NamedTuple):
    """`xdsl-opt`, or a tool that is built on its class. xDSL tells a plugin nothing about it."""

    tool: Any = None
    first_line: int = 1
    """Where the section that is being parsed starts, under `--split-input-file`."""


running = ContextVar("running", default=RunningTool())  # noqa: B039


def _as_running(method: Callable[..., Any], tool: Any, *args: Any, first_line: int = 1) -> Any:
    token = running.set(RunningTool(tool, first_line))
    try:
        return method(tool, *args)
    finally:
        running.reset(token)


def _run(run: Callable[..., None], tool: Any) -> None:
    """xDSL empties the output before it reads the input, which may be standard input."""
    source, output = (getattr(tool.args, name, None) for name in ("input_file", "output_file"))
    with suppress(OSError):
        if output and os.path.isfile(output) and os.path.samefile(source or 0, output):
            raise SystemExit(f"error: cannot write {output}: that would empty the input")
    _as_running(run, tool)


def _parse_chunk(
    parse: Callable[..., Any], tool: Any, chunk: Any, file_extension: str, start_offset: int = 0
) -> Any:
    arguments = chunk, file_extension, start_offset
    return _as_running(parse, tool, *arguments, first_line=1 + start_offset)


def _hoist_from_our_loops(match: Callable[..., None], pattern: Any, op: Any, rewriter: Any) -> None:
    """If our loop were one of xDSL's, a host's lowerings would take kernels apart as well."""
    if op.name == "scf.for" and type(op).__module__.startswith("tritonx."):
        sys.modules[_LICM].move_loop_invariant_code(op)
    else:
        match(pattern, op, rewriter)


def _read_bits_of_float(convert: Callable[..., Any], element: Any, parser: Any, type: Any) -> Any:
    """In MLIR `dense<0xFF800000>` is minus infinity. xDSL prints it so, but reads 4286578688."""
    if not isinstance(type, AnyFloat) or not element.span.text.startswith(("0x", "0X")):
        return convert(element, parser, type)
    if element.value.bit_length() > type.bitwidth:
        parser.raise_error(f"{element.span.text} has more bits than {type}", element.span)
    return next(type.iter_unpack(element.value.to_bytes(type.compile_time_size, "little")))


_OPT, _TOOL = "xdsl.xdsl_opt_main", "xdsl.tools.command_line_tool"
_LICM = "xdsl.transforms.loop_invariant_code_motion"
PDL_MODULES = _PDL, _PDL_INTERP = "xdsl.transforms.apply_pdl", "xdsl.transforms.apply_pdl_interp"
_PARSER, _PRINTER = "xdsl.parser:Parser", "xdsl.printer:Printer"

# A row without a wrapper gets one from `patch_with`, or on single objects from `stand_in`.
# fmt: off
PATCHES = (
    Patch(f"{_OPT}:xDSLOptMain", "setup_pipeline", "self",
          "end the command with a diagnostic if a pass has a bad option", _as_running),
    Patch(f"{_OPT}:xDSLOptMain", "run", "self",
          "obey the command's flags, keep its input, and end it with a diagnostic", _run),
    Patch(f"{_TOOL}:CommandLineTool", "parse_chunk", "self, chunk, file_extension, start_offset",
          "count lines from the top of a file that is split", _parse_chunk),
    Patch(f"{_LICM}:LoopInvariantCodeMotion", "match_and_rewrite", "self, op, rewriter",
          "hoist from a kernel's loops too", _hoist_from_our_loops),
    Patch("xdsl.parser:AttrParser._TensorLiteralElement", "to_type", "self, parser, type",
          "read hexadecimal floats in a function that a kernel may call", _read_bits_of_float),
    Patch("xdsl.folder:Folder", "try_fold", "self, op", "fold a kernel's ops to our constants"),
    Patch(f"{_PDL}:ApplyPDLPass", "apply", "self, ctx, op",
          "create our ops in a kernel"),
    Patch(f"{_PDL_INTERP}:ApplyPDLInterpPass", "apply", "self, ctx, op",
          "create our ops in a kernel"),
    Patch(_PARSER, "parse_optional_operation", "self", "read the ops after the first of Triton's"),
    Patch(_PARSER, "parse_optional_region", "self, arguments", "read regions into our classes"),
    Patch(_PARSER, "parse_optional_successor", "self", "share blocks with our reader"),
    Patch(_PARSER, "resolve_operand", "self, operand, type", "share values with our reader"),
    Patch(_PARSER, "parse_optional_location", "self", "read ranges, and aliases defined later"),
    Patch(_PARSER, "_parse_alias_def", "self", "read the aliases of such locations"),
    Patch(_PARSER, "_parse_file_metadata_dictionary", "self", "skip a reproducer's trailer"),
    Patch(_PARSER, "raise_error", "self, msg, at_position, end_position", "give our diagnostics"),
    Patch(_PRINTER, "print_op", "self, op", "print a fork's op in generic form"),
)
# fmt: on


@cache
def patch_xdsl() -> None:
    """Applies each wrapper as soon as the program has imported its module."""
    apply_when_imported("xDSL", [row for row in PATCHES if row.wrapper])


def patch_with(name: str, wrapper: Callable[..., Any]) -> None:
    """Applies the rows of this name. Their wrapper needs the dialects, so a higher layer has it."""
    rows = [replace(row, wrapper=wrapper) for row in PATCHES if row.name == name]
    apply_when_imported("xDSL", rows)


def stand_in(target: object, name: str, method: Callable[..., Any]) -> None:
    """Replaces a method of one parser or printer. It must have a row in the table."""
    _check(name)
    setattr(target, name, method)


@cache
def _check(name: str) -> None:
    (row,) = (row for row in PATCHES if row.name == name and row.wrapper is None)
    apply_patches("xDSL", xdsl.__version__, [row])
