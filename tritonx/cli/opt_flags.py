"""The command line of `tritonx-opt`. As in LLVM's tools, a flag takes one dash or two."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.passes import ModulePass

from tritonx.cli.files import STANDARD_STREAM
from tritonx.ir.errors import Error, suggestion
from tritonx.pipeline.parsing import (
    Defaults,
    make_pass,
    options_of,
    parse_pipeline,
    parse_value,
)
from tritonx.transforms import MLIR_NAMES, PASS_NAMES, pass_class

_SWITCHES = {
    "split-input-file": "Treat each section between '// -----' lines as a file",
    "allow-unregistered-dialect": "Accept ops of unknown dialects, in generic form",
    "verify-diagnostics": "Check errors against 'expected-error' comments",
    "mlir-print-debuginfo": "Print locations, and name values after their Python variables",
    "mlir-print-op-generic": "Print ops in generic form",
    "mlir-print-ir-before-all": "Print the IR to standard error before each pass",
    "mlir-print-ir-after-all": "Print the IR to standard error after each pass",
    "mlir-timing": "Print the time of each step to standard error",
    "mlir-disable-threading": "Accepted and ignored; there is one thread",
    "help": "Print this text",
    "version": "Print the version",
}
_VALUED = {
    "o": ("FILE", "Write the result there, and only after success"),
    "pass-pipeline": ("TEXT", "Passes such as 'builtin.module(cse,tt.func(canonicalize))'"),
}
_INTEL_PASS = "tritonintelgpu-remove-layout-conversions"
_INTEL_LOOP_VARIABLE = "TRITON_INTEL_REMOVELAYOUTCONVERSION_SUPPORT_FOR_LOOP"


class Request(NamedTuple):
    input: str
    output: str
    passes: list[ModulePass]
    switches: set[str]


def parse_flags(arguments: Sequence[str]) -> Request:
    inputs: list[str] = []
    output = STANDARD_STREAM
    passes: list[ModulePass] = []
    switches: set[str] = set()
    defaults = _defaults_from_environment()
    remaining = iter(arguments)
    for argument in remaining:
        name, has_value, value = argument.removeprefix("-").removeprefix("-").partition("=")
        name = "help" if name == "h" else name
        if argument == "--":
            inputs += remaining
        elif argument == STANDARD_STREAM or not argument.startswith("-"):
            inputs.append(argument)
        elif name in _SWITCHES:
            (switches.add if parse_value(name, bool, value) else switches.discard)(name)
        elif name in _VALUED:
            value = value if has_value else next(remaining, "")
            if not value:
                raise Error(f"expected {_VALUED[name][0]} after -{name}")
            if name == "o":
                output = value
            else:
                passes += parse_pipeline(value, defaults)
        elif name in PASS_NAMES or name in MLIR_NAMES:
            passes.append(make_pass(name, value.removeprefix("{").removesuffix("}"), defaults))
        else:
            hint = suggestion(
                f"-{name}", (f"-{flag}" for flag in (*_SWITCHES, *_VALUED, *PASS_NAMES))
            )
            raise Error(f"unknown pass or option '-{name}'{hint}")
    if len(inputs) > 1:
        raise Error(f"expected one input file, found '{inputs[0]}' and '{inputs[1]}'")
    return Request(inputs[0] if inputs else STANDARD_STREAM, output, passes, switches)


def _defaults_from_environment() -> Defaults:
    """Intel's compiler looks only at whether its variable is set, so even 0 means yes."""
    return {_INTEL_PASS: "slice-through-loops"} if _INTEL_LOOP_VARIABLE in os.environ else {}


def help_text() -> str:
    flags = {f"-{name} {value}": text for name, (value, text) in _VALUED.items()}
    flags |= {f"-{name}": text for name, text in _SWITCHES.items()}
    lines = [
        "usage: tritonx-opt [FILE] [-PASS[='OPTION=VALUE ...']]... [OPTION]...",
        "",
        "Reads Triton's IR from FILE or standard input, runs passes in order, and prints it.",
        "Every flag takes one dash or two.",
        "",
        "options:",
        *(f"  {flag:<29}{text}" for flag, text in flags.items()),
        "",
        "passes:",
    ]
    for name in PASS_NAMES:
        summary = (pass_class(name).__doc__ or "").strip().partition("\n\n")[0]
        lines += (f"  -{name}", f"      {' '.join(summary.split())}")
        for key, option in options_of(pass_class(name)).items():
            lines.append(f"      option {key} (default: {str(option.default).lower()})")
    return "\n".join(lines)
