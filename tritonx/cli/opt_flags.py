"""The command line of `tritonx-opt`. As in LLVM's tools, a flag takes one dash or two."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field

from xdsl.passes import ModulePass

from tritonx.cli.files import STANDARD_STREAM
from tritonx.cli.pass_flags import PLUGIN_HELP, WITH_TRITON_HELP, PassFinder
from tritonx.ir.errors import Error
from tritonx.pipeline.pass_lists import options_of, parse_value
from tritonx.transforms import MLIR_NAMES, PASS_NAMES, pass_class

_SWITCHES = {
    "split-input-file": "Treat each section between '// -----' lines as a file",
    "allow-unregistered-dialect": "Accept ops of unknown dialects, in generic form",
    "verify-diagnostics": "Check errors against 'expected-error' comments",
    "verify-diagnostics=only-expected": "Likewise, but other errors do not make it fail",
    "with-triton": WITH_TRITON_HELP,
    "with-triton=all": "Run also the passes that tritonx has on the installed Triton",
    "run-reproducer": "First run the pipeline in the file's trailer; implies -with-triton",
    "mlir-print-debuginfo": "Print locations, and name values after their Python variables",
    "mlir-print-op-generic": "Print ops in generic form",
    "mlir-print-local-scope": "Print encodings and locations in place, with no aliases",
    "mlir-print-ir-before-all": "Print the IR to standard error before each pass",
    "mlir-print-ir-after-all": "Print the IR to standard error after each pass",
    "mlir-print-ir-after-change": "Likewise, but only after a pass that changed it",
    "mlir-print-ir-after-failure": "Likewise, but only after a pass that failed",
    "mlir-pass-statistics": "Print what each pass decided, added and removed to standard error",
    "verify-each": "Verify the IR after each pass; on unless given as -verify-each=0",
    "mlir-timing": "Print the time of each step to standard error",
    "mlir-disable-threading": "Accepted and ignored; there is one thread",
    "help": "Print this text",
    "version": "Print the version",
}
_VALUED = {
    "o": ("FILE", "Write the result there, and only after success"),
    "pass-pipeline": ("TEXT", "Passes such as 'builtin.module(cse,tt.func(canonicalize))'"),
    "debug-only": ("PASS,...", "Print each decision of these passes to standard error"),
    "load-pass-plugin": ("FILE", PLUGIN_HELP),
}


@dataclass
class Request:
    input: str = STANDARD_STREAM
    output: str = STANDARD_STREAM
    switches: set[str] = field(default_factory=lambda: {"verify-each"})
    traced: list[str] = field(default_factory=list)
    """The names after `-debug-only`."""
    passes: list[ModulePass] = field(default_factory=list)
    finder: PassFinder = field(init=False)


def parse_flags(arguments: Sequence[str]) -> Request:
    request = Request()
    switches = request.switches
    inputs: list[str] = []
    plugins: list[str] = []
    pass_flags: list[tuple[str, str]] = []
    remaining = iter(arguments)
    for argument in remaining:
        flag = argument.removeprefix("-").removeprefix("-")
        name, has_value, value = ("help" if flag == "h" else flag).partition("=")
        if name in _VALUED and argument.startswith("-"):
            value = value if has_value else next(remaining, "")
            if not value:
                raise Error(f"expected {_VALUED[name][0]} after -{name}")
        if argument == "--":
            inputs += remaining
        elif argument == STANDARD_STREAM or not argument.startswith("-"):
            inputs.append(argument)
        elif flag in _SWITCHES or flag == "verify-diagnostics=all":
            switches |= {name, flag}
        elif name in _SWITCHES:
            (switches.add if parse_value(name, bool, value) else switches.discard)(name)
        elif name == "o":
            request.output = value
        elif name == "debug-only":
            request.traced += (MLIR_NAMES.get(each, each) for each in value.split(","))
        elif name == "load-pass-plugin":
            plugins.append(value)
        else:
            pass_flags.append((name, value))
    if len(inputs) > 1:
        raise Error(f"expected one input file, found '{inputs[0]}' and '{inputs[1]}'")
    request.input = inputs[0] if inputs else STANDARD_STREAM

    # Only now is it known which passes there are.
    request.finder = PassFinder(
        plugins,
        with_triton=not switches.isdisjoint(("with-triton", "run-reproducer")),
        prefer_triton="with-triton=all" in switches,
    )
    for name, value in pass_flags:
        request.passes += _passes_of_flag(name, value, request.finder)
    return request


def _passes_of_flag(name: str, value: str, finder: PassFinder) -> list[ModulePass]:
    if name == "pass-pipeline":
        return finder.parse(value)
    if not finder.has(name):
        raise finder.unknown(name, [*_SWITCHES, *_VALUED])
    return [finder.make(name, value.removeprefix("{").removesuffix("}"))]


def help_text(finder: PassFinder) -> str:
    flags = {f"-{name} {value}": text for name, (value, text) in _VALUED.items()}
    flags |= {f"-{name}": text for name, text in _SWITCHES.items()}
    lines = [
        "usage: tritonx-opt [FILE] [-PASS[='OPTION=VALUE ...']]... [OPTION]...",
        "",
        "Reads Triton's IR from FILE or standard input, runs passes in order, and prints it.",
        "Every flag takes one dash or two.",
        "",
        "options:",
        *(f"  {flag:<35}{text}" for flag, text in flags.items()),
        "",
        "passes:",
    ]
    for name, found in ({name: pass_class(name) for name in PASS_NAMES} | finder.plugins).items():
        summary = (found.__doc__ or "").strip().partition("\n\n")[0]
        lines += (f"  -{name}", f"      {' '.join(summary.split())}")
        lines += (_option_line(key, option.default) for key, option in options_of(found).items())
    if finder.borrowed:
        lines += ("", "passes borrowed from the installed Triton:")
    for name, borrowed in finder.borrowed.items():
        lines += (f"  -{name}", *(_option_line(*each) for each in borrowed.defaults.items()))
    lines += ("", "The passes of xDSL and of its plugins, such as -dce, are found by name too.")
    return "\n".join(lines)


def _option_line(key: str, default: object) -> str:
    shown = str(default).lower() if isinstance(default, bool) else default
    return f"      option {key}" + ("" if default in (MISSING, "") else f" (default: {shown})")
