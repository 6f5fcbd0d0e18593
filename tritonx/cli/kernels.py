"""How a command comes by its module: from a file, from a log of dumps, or by compiling TTIR."""

import json
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from xdsl.dialects.builtin import ModuleOp, NameLoc, StringAttr

from tritonx.api import parse, to_text
from tritonx.cli.batch import Batch, run_batch
from tritonx.cli.exit_status import report
from tritonx.cli.files import display_name, read_text
from tritonx.dialects.functions import functions_in, parameters_of
from tritonx.ir.errors import Error, Position, suggestion
from tritonx.ir.locations import name_in, position_of
from tritonx.pipeline.logs import Compile, compiles_in
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.source import Dump, kernel_in_xla_call, split_log
from tritonx.reports.compiler import Compiler
from tritonx.reports.subject import require_ttgir

_T = TypeVar("_T")
Work = Callable[[ModuleOp, Compiler | None], _T]


def add_kernel_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE|DIR",
        help="TTGIR files, logs of dumps, or folders such as a Triton cache to search for kernels",
    )
    parser.add_argument(
        "--target", help="compile TTIR with the installed Triton, such as for cuda:90 or hip:gfx942"
    )
    parser.add_argument(
        "--num-warps", type=int, metavar="N", help="the warps for --target (default: 4)"
    )
    parser.add_argument(
        "--num-stages", type=int, metavar="N", help="the stages for --target (default: Triton's)"
    )
    parser.add_argument(
        "--no-compile",
        action="store_true",
        help="give estimates at once, and do not have Triton count registers or try advice",
    )
    parser.add_argument("--json", action="store_true", help="write JSON")
    parser.add_argument(
        "--at-pass",
        metavar="PASS[:N]",
        help="in a log of dumps, take the module after the last run of this pass, or its Nth",
    )


def run_over_kernels(work: Work[_T], args: Namespace) -> Batch[_T]:
    """Like `run_batch`, but `work` gets the module that the arguments ask for in each file."""
    for what, number in (("warps", args.num_warps), ("stages", args.num_stages)):
        if number is not None and args.target is None:
            raise Error(f"--num-{what} needs --target; a TTGIR file has its {what} already")
    suffix = ".ttgir" if args.target is None else ".ttir"
    return run_batch(partial(_work_on_file, work, args), args.paths, suffix)


def module_in(text: str, name: str, first_line: int = 1) -> ModuleOp:
    """A command must not give an all-clear for a file with nothing in it."""
    if not (module := parse_module(text, name, first_line=first_line)).ops:
        raise Error("the file is empty: it has no ops", Position(name, first_line, 1))
    return module


def recorded_metadata(path: str) -> dict[str, Any]:
    """What Triton's cache keeps beside a kernel's IR: its options, and figures such as `shared`."""
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads(Path(path).with_suffix(".json").read_bytes()), dict):
            return found
    return {}


def _work_on_file(work: Work[_T], args: Namespace, path: str) -> _T:
    name, text, line = display_name(path), read_text(path), 1
    options: dict[str, Any] = {"num_warps": args.num_warps, "num_stages": args.num_stages}
    if (call := kernel_in_xla_call(text, name)) is not None:
        name, text = f"{name}[ir]", call[0]
        options = call[1] | {key: value for key, value in options.items() if value is not None}
    source = text
    if dumps := split_log(text, name):
        dump = _finished(dumps, name) if args.at_pass is None else _after(args.at_pass, dumps, name)
        source, line = dump.text, dump.first_line
    elif args.at_pass is not None:
        raise Error(f"--at-pass needs a log written under MLIR_ENABLE_DUMP=1, which {name} is not")
    module = module_in(source, name, line)
    _keep_argument_names(module, name, text)
    ttir = None
    if args.target is None:
        with suppress(Error):
            ttir = read_text(Path(path).with_suffix(".ttir"))
        options = recorded_metadata(path)
    elif "ttg.num-warps" in module.attributes:
        raise Error(f"--target compiles TTIR, but {name} is TTGIR already; leave the flag out")
    else:
        from tritonx.host.triton.compiling import finished_ttgir  # Only --target needs Triton.

        ttir = to_text(module, locations=True)
        module = parse(finished_ttgir(ttir, name, args.target, **options), name)
    require_ttgir(module, Position(name, line, 1))
    compiles = not args.no_compile and path in args.paths  # A whole cache would take too long.
    return work(module, Compiler(module, ttir, options) if compiles else None)


def _keep_argument_names(module: ModuleOp, name: str, text: str) -> None:
    """An argument without a name from Python gets the one that it has in the file."""
    lines = text.split("\n")
    for function in functions_in(module):
        for argument in parameters_of(function):
            at = position_of(argument.location)
            if at and at.file == name and at.line <= len(lines) and not name_in(argument.location):
                found = re.match(r"%[\w$.-]+", lines[at.line - 1][at.column - 1 :])
                if found is not None:
                    argument.location = NameLoc(StringAttr(found[0]), argument.location)


def _finished(dumps: list[Dump], name: str) -> Dump:
    """The last kernel's dump before its loops become branches, or as near as the log gets."""
    compiles = compiles_in(dumps)
    last = compiles[-1] if compiles else Compile([], dumps)
    if not last.finished and last.stopped_in and not last.lowering:
        message = (
            f"the last compile stops in {last.stopped_in}, so its kernel is not finished; "
            "--at-pass chooses an earlier dump"
        )
        raise Error(message, Position(name, dumps[-1].first_line, 1))
    which = f"the last of {len(compiles)} kernels" if compiles[1:] else "this dump"
    return _announced(last.finished or last.dumps[-1], name, f"{which}; --at-pass chooses another")


def _after(wanted: str, dumps: list[Dump], name: str) -> Dump:
    pass_name, _, number = wanted.lstrip("-").partition(":")
    runs = [dump for dump in dumps if dump.after == pass_name]
    if not runs:
        nearest = suggestion(pass_name, {dump.after for dump in dumps if dump.after})
        raise Error(f"{name} has no dump after '{pass_name}'{nearest}")
    by_number = {str(index): dump for index, dump in enumerate(runs, 1)}
    number = number or str(len(runs))
    if number not in by_number:
        raise Error(f"expected a run of {pass_name} from 1 to {len(runs)}, found '{number}'")
    return _announced(by_number[number], name, f"run {number} of {len(runs)} of {pass_name}")


def _announced(dump: Dump, name: str, which: str) -> Dump:
    report(f"{Position(name, dump.first_line, 1)}: note: taking {which}")
    return dump
