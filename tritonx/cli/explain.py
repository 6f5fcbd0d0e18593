"""`tritonx explain`: one file in full, or folders as a table of kernels."""

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tritonx.api import parse, to_text
from tritonx.cli.batch import run_batch
from tritonx.cli.exit_status import FAILURE, report
from tritonx.cli.files import display_name, read_text
from tritonx.dialects.functions import functions_in
from tritonx.ir.errors import Error, Position
from tritonx.reports.explain import Report, formatting
from tritonx.reports.explain.report import function_name, is_ttir, report_on
from tritonx.reports.quoting import short_place
from tritonx.syntax.parser import parse_module
from tritonx.syntax.source import Dump, split_log

_FIRST_LOWERING = "convert-scf-to-cf"
_THROUGH_SHARED = ("shared", "round-trip", "load")
_FAILING_KINDS = {"shared": _THROUGH_SHARED, "warp": (*_THROUGH_SHARED, "warp")}


class _Explained(NamedTuple):
    kernel: str
    report: Report
    dump: str
    """Which dump of a log it is, in words."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE|DIR",
        help="TTGIR files, logs of dumps, or folders such as a Triton cache to search for kernels",
    )
    parser.add_argument("--json", action="store_true", help="write JSON, in program order")
    parser.add_argument(
        "--target", help="compile TTIR with the installed Triton, for cuda:90 or hip:gfx942, say"
    )
    parser.add_argument(
        "--num-warps",
        type=int,
        metavar="N",
        help="the warps to compile for, with --target (default: 4)",
    )
    parser.add_argument(
        "--at-pass",
        metavar="PASS[:N]",
        help="in a log of dumps, explain the module after the last run of this pass, or its Nth",
    )
    parser.add_argument(
        "--fail-on",
        choices=_FAILING_KINDS,
        help="exit with 1 if a value in registers changes its layout through shared memory or, "
        "with 'warp', by shuffles either",
    )


def run(args: Namespace) -> int:
    if args.num_warps is not None and args.target is None:
        raise Error("--num-warps needs --target; a TTGIR file has its number of warps already")
    work = partial(_explain_file, args=args)
    batch = run_batch(work, args.paths, ".ttgir" if args.target is None else ".ttir")
    if args.json:
        sys.stdout.write(batch.as_json(lambda each: formatting.as_json(each.report)))
    elif batch.has_folder:
        rows = [(each.kernel, name, each.report) for name, each in batch.results]
        sys.stdout.write(formatting.as_table(rows))
    else:
        texts = [formatting.as_text(name, each.report, each.dump) for name, each in batch.results]
        sys.stdout.write("\n".join(texts))
    sys.stdout.flush()
    passed = [_passes(name, each.report, args.fail_on) for name, each in batch.results]
    return batch.status if all(passed) else FAILURE


def _passes(name: str, found: Report, fail_on: str | None) -> bool:
    kinds = _FAILING_KINDS.get(fail_on or "", ())
    failing = [each for each in (*found, *found.staged) if each.kind in kinds]
    if failing:
        places = ", ".join(dict.fromkeys(short_place(each.location) for each in failing))
        report(Error(f"{name} fails --fail-on {fail_on} at {places}"))
    return not failing


def _explain_file(path: str, args: Namespace) -> _Explained:
    name, text, which = display_name(path), read_text(path), ""
    if dumps := split_log(text, name):
        dump, which = (
            _finished(dumps) if args.at_pass is None else _after(args.at_pass, dumps, name)
        )
        module = parse_module(dump.text, name, first_line=dump.first_line)
    elif args.at_pass is not None:
        raise Error(f"--at-pass needs a log written under MLIR_ENABLE_DUMP=1, which {name} is not")
    else:
        module = parse(text, name)
    if not module.ops:
        raise Error("the file is empty, or has only comments", Position(name, 1, 1))
    if args.target is not None:
        module = _compiled(module, name, args.target, args.num_warps)
    functions = map(function_name, functions_in(module))
    in_table = not args.json and any(map(os.path.isdir, args.paths))
    return _Explained(next(functions, "-"), report_on(module, with_hints=not in_table), which)


def _finished(dumps: list[Dump]) -> tuple[Dump, str]:
    """The last kernel's dump before its loops become branches, or as near as the log gets."""
    unlowered = [dump for dump, then in pairwise(dumps) if then.after == _FIRST_LOWERING]
    dump = (unlowered or [dump for dump in dumps if "tt.func" in dump.text] or dumps)[-1]
    kernels = f", the last of {len(unlowered)} kernels" if len(unlowered) > 1 else ""
    return dump, f" (the dump at line {dump.first_line}{kernels})"


def _after(wanted: str, dumps: list[Dump], name: str) -> tuple[Dump, str]:
    pass_name, _, number = wanted.lstrip("-").partition(":")
    runs = [dump for dump in dumps if dump.after == pass_name]
    if not runs:
        known = ", ".join(dict.fromkeys(dump.after for dump in dumps if dump.after)) or "no pass"
        raise Error(f"{name} has no dump after '{pass_name}', but after {known}")
    by_number = {str(index): dump for index, dump in enumerate(runs, 1)}
    if (dump := by_number.get(number := number or str(len(runs)))) is None:
        raise Error(f"expected a run of {pass_name} from 1 to {len(runs)}, found '{number}'")
    return dump, f" (after run {number} of {len(runs)} of {pass_name})"


def _compiled(module: ModuleOp, name: str, target: str, num_warps: int | None) -> ModuleOp:
    from tritonx.host.compiling import finished_ttgir  # Only --target needs Triton.

    if not is_ttir(module):
        raise Error(f"--target compiles TTIR, which {name} is not; leave the flag out")
    return parse(finished_ttgir(to_text(module, locations=True), name, target, num_warps), name)
