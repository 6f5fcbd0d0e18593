"""How a report comes by its TTGIR: from a file, from a log of dumps, or by compiling TTIR."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import TypeVar

from xdsl.dialects.builtin import ModuleOp

from tritonx.api import parse, to_text
from tritonx.cli.batch import Batch, run_batch
from tritonx.cli.exit_status import report
from tritonx.cli.files import display_name, read_text
from tritonx.ir.errors import Error, Position, suggestion
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.source import Dump, split_log
from tritonx.reports.subject import require_ttgir

_T = TypeVar("_T")
_FIRST_LOWERING = "convert-scf-to-cf"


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
        "--at-pass",
        metavar="PASS[:N]",
        help="in a log of dumps, take the module after the last run of this pass, or its Nth",
    )


def run_over_kernels(work: Callable[[ModuleOp], _T], args: Namespace) -> Batch[_T]:
    """Like `run_batch`, but `work` gets the module that the arguments ask for in each file."""
    for what, number in (("warps", args.num_warps), ("stages", args.num_stages)):
        if number is not None and args.target is None:
            raise Error(f"--num-{what} needs --target; a TTGIR file has its {what} already")
    suffix = ".ttgir" if args.target is None else ".ttir"
    return run_batch(partial(_work_on_file, work, args), args.paths, suffix)


def _work_on_file(work: Callable[[ModuleOp], _T], args: Namespace, path: str) -> _T:
    name, text, line = display_name(path), read_text(path), 1
    if dumps := split_log(text, name):
        dump = _finished(dumps, name) if args.at_pass is None else _after(args.at_pass, dumps, name)
        module = parse_module(dump.text, name, first_line=(line := dump.first_line))
    elif args.at_pass is not None:
        raise Error(f"--at-pass needs a log written under MLIR_ENABLE_DUMP=1, which {name} is not")
    else:
        module = parse(text, name)
    if not module.ops:
        raise Error("the file is empty: it has no ops", Position(name, line, 1))
    if args.target is not None:
        module = _compiled(module, name, args)
    require_ttgir(module, Position(name, line, 1))
    return work(module)


def _finished(dumps: list[Dump], name: str) -> Dump:
    """The last kernel's dump before its loops become branches, or as near as the log gets."""
    unlowered = [dump for dump, then in pairwise(dumps) if then.after == _FIRST_LOWERING]
    dump = (unlowered or [dump for dump in dumps if "tt.func" in dump.text] or dumps)[-1]
    which = f"the last of {len(unlowered)} kernels" if len(unlowered) > 1 else "this dump"
    return _announced(dump, name, f"{which}; --at-pass chooses another")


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


def _compiled(module: ModuleOp, name: str, args: Namespace) -> ModuleOp:
    from tritonx.host.triton.compiling import finished_ttgir  # Only --target needs Triton.

    if "ttg.num-warps" in module.attributes:
        raise Error(f"--target compiles TTIR, but {name} is TTGIR already; leave the flag out")
    text = to_text(module, locations=True)
    return parse(finished_ttgir(text, name, args.target, args.num_warps, args.num_stages), name)
