"""`tritonx check`: whether two modules, or a module before and after passes, do the same."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tritonx import api
from tritonx.cli.batch import run_batch, suffixes_for
from tritonx.cli.exit_status import as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text
from tritonx.cli.pass_flags import add_pass_flags, finder_from, passes_from
from tritonx.ir.errors import Error
from tritonx.pipeline.logs import compiles_in
from tritonx.pipeline.pass_lists import takes_listener
from tritonx.pipeline.plugins import place_in_plugin
from tritonx.pipeline.source import split_log
from tritonx.reports.quoting import printable

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from tritonx.interpreter.checker.each_pass import Compare, Stage, Step

_SAME, _DIFFERENT, _BAD_INPUT, _UNKNOWN = range(4)
_STATUSES = {"same": _SAME, "different": _DIFFERENT, "unknown": _UNKNOWN}
_Show = Callable[[Iterable[str]], None]


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 no difference found, 1 they differ or one has a fault such as a race, "
        "2 bad input, 3 it cannot tell."
    )
    parser.add_argument(
        "before", metavar="BEFORE", help="a module, - for standard input, or with -p a folder"
    )
    parser.add_argument("after", metavar="AFTER", nargs="?", help="the module to compare it with")
    parser.add_argument(
        "-p",
        "--passes",
        action="append",
        help="make AFTER by running this pipeline on BEFORE; repeat it to run several in order",
    )
    add_pass_flags(parser)
    parser.add_argument(
        "--each-pass",
        action="store_true",
        help="name the first pass that changes the meaning, of -p or of an MLIR_ENABLE_DUMP log",
    )
    parser.add_argument(
        "--bisect",
        action="store_true",
        help="like --each-pass with -p, and name the first wrong rewrite of that pass too",
    )
    add_comparison_flags(parser)


def add_comparison_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--arg",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        type=_binding,
        help="fix a scalar argument, by its name in the source or as arg0, arg1, ...",
    )
    for name, kind in (("--rtol", "relative"), ("--atol", "absolute")):
        parser.add_argument(
            name, type=float, default=0, help=f"the {kind} difference that floats may have"
        )
    parser.add_argument("--seed", type=int, default=0, help="chooses all other inputs (default 0)")
    parser.add_argument("--kernel", metavar="NAME", help="check only this function")
    parser.add_argument("--trials", metavar="N", type=int, help="run exactly this many trials")
    parser.add_argument("--max-steps", metavar="N", type=int, help="the step limit of a trial")


def comparison_from(args: Namespace) -> Compare:
    """`check` under the flags of `add_comparison_flags`."""
    # Tiles are too small to share out, and on a busy machine NumPy's threads wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from tritonx.interpreter import check
    except ModuleNotFoundError as missing:
        if missing.name not in ("numpy", "ml_dtypes"):
            raise
        raise Error(str(missing)) from None
    return partial(check, arguments=dict(args.arg), **comparison_options(args))


def comparison_options(args: Namespace) -> dict[str, Any]:
    names = ("seed", "kernel", "trials", "max_steps", "rtol", "atol")
    return {name: getattr(args, name) for name in names}


def _binding(text: str) -> tuple[str, int | float]:
    name, _, value = text.partition("=")
    for read in (lambda: int(value, 0), lambda: float(value)):
        try:
            return name, read()
        except ValueError:
            continue
    raise ArgumentTypeError(f"expected NAME=NUMBER, found '{text}'")


def run(args: Namespace) -> int:
    try:
        return _check(args)
    except (Exception, SystemExit) as failure:
        is_users = isinstance(failure, Error) or place_in_plugin(failure) is not None
        if isinstance(failure, OSError) and not is_users:
            raise  # The output cannot be written, which `exit_status` reports for every command.
        report(as_error(failure, display_name(args.before)))
        # The usual status of a failure, 1, would claim a difference.
        return _BAD_INPUT if is_users else _UNKNOWN


def _check(args: Namespace) -> int:
    is_folder = os.path.isdir(args.before)
    if (args.each_pass or args.bisect or is_folder) and args.after is not None:
        what = "a folder" if is_folder else "--bisect" if args.bisect else "--each-pass"
        raise Error(f"{what} goes with -p PASSES, but with no second file")
    if (args.bisect or is_folder) and args.passes is None:
        raise Error(f"{'a folder' if is_folder else '--bisect'} needs -p PASSES")
    if not args.each_pass and (args.after is None) == (args.passes is None):
        raise Error("expected either a second file or -p PASSES; for a log, add --each-pass")
    if args.before == args.after == STANDARD_STREAM:
        raise Error("only one of the two files can be standard input")
    if args.passes is not None and not passes_from(args, args.passes):
        raise Error("expected at least one pass")
    return _check_folder(args) if is_folder else _check_file(args, args.before, _show)


def _check_folder(args: Namespace) -> int:
    comparison_from(args)  # The workers then find NumPy loaded.
    batch = run_batch(partial(_status_and_lines, args), [args.before], *suffixes_for(args.passes))
    for name, (status, lines) in batch.results:
        if status != _SAME:
            _show([f"{name}:", *(f"  {line}" for line in lines)])
    statuses = [status for _, (status, _) in batch.results]
    counts = [statuses.count(status) for status in (_SAME, _DIFFERENT, _UNKNOWN)]
    _show(["files with no difference found: {}, that differ: {}, cannot tell: {}".format(*counts)])
    if _DIFFERENT in statuses:
        return _DIFFERENT
    return _BAD_INPUT if batch.status else max(statuses)


def _status_and_lines(args: Namespace, path: str) -> tuple[int, list[str]]:
    lines: list[str] = []
    return _check_file(args, path, lines.extend), lines


def _check_file(args: Namespace, path: str, show: _Show) -> int:
    compare = comparison_from(args)
    from tritonx.reports.check import describe

    if args.each_pass or args.bisect:
        return (_check_log if args.passes is None else _check_passes)(args, path, show)
    before = _module_at(path)
    if args.after is None:
        after = api.run(before.clone(), passes_from(args, args.passes))
    else:
        after = _module_at(args.after)
    result = compare(before, after)
    show(describe(result, Path(path)))
    return _STATUSES[result.verdict.value]


def _module_at(path: str) -> ModuleOp:
    text, name = read_text(path), display_name(path)
    if len(split_log(text, name)) > 1:
        raise Error(f"{name} is a log of dumps, which goes with --each-pass alone")
    return api.parse(text, name)


def _check_passes(args: Namespace, path: str, show: _Show) -> int:
    from tritonx.interpreter.checker.bisection import first_wrong_rewrite
    from tritonx.interpreter.checker.each_pass import stages_of
    from tritonx.reports.check import describe_culprits

    module, finder = _module_at(path), finder_from(args)
    passes = [each for pipeline in args.passes for each in finder.parse(pipeline)]
    status, steps = _check_stages(stages_of(module, passes), args, path, show)
    (names, result, before), last = steps[-1], passes[sum(len(each.passes) for each in steps) - 1]
    if args.bisect and before and result and result.difference:
        if names[1:]:
            show(["note: --bisect needs one pass, but the IR between these passes cannot be run"])
        elif not takes_listener(last):
            show([f"note: --bisect cannot search {names[0]}, which is no RewritePass"])
        elif result.difference.faulty != "before":
            culprits = first_wrong_rewrite(before, last, comparison_from(args))
            show(describe_culprits(culprits, Path(path)))
    return status


def _check_log(args: Namespace, path: str, show: _Show) -> int:
    from tritonx.interpreter.checker.each_pass import stages_in_log

    name = display_name(path)
    compiles = compiles_in(split_log(read_text(path), name))
    if not (compiles := [each for each in compiles if each.dumps[1:] or each.stopped_in]):
        raise Error(f"expected -p PASSES, or {name} to be an MLIR_ENABLE_DUMP log of some passes")
    if not (compiles := [c for c in compiles if args.kernel in (None, *c.kernels)]):
        raise Error(f"no kernel in {name} is named '{args.kernel}'")
    status = _SAME
    for each in compiles:
        kernels = ", ".join(f"@{kernel}" for kernel in each.kernels)
        show([f"{name}:{each.dumps[0].first_line}: the compile of {kernels or 'a module'}"])
        found, _ = _check_stages(stages_in_log(each, name), args, path, show)
        if found == _DIFFERENT:
            return found
        if each.lowering is not None:
            show([f"note: {each.lowering} lowers to LLVM, so it and later passes are not checked"])
        status = max(status, found)
    return status


def _check_stages(
    stages: Iterable[Stage], args: Namespace, path: str, show: _Show
) -> tuple[int, list[Step]]:
    """Gives the steps too, up to the one that changes the meaning."""
    from tritonx.interpreter.checker.each_pass import check_stages
    from tritonx.reports.check import describe_step, summarize_steps

    steps = []
    for step in check_stages(stages, comparison_from(args), args.seed):
        show(describe_step(step, Path(path)))
        steps.append(step)
        if step.result is not None and step.result.difference is not None:
            return _DIFFERENT, steps
    show(summarize_steps(steps))
    return _UNKNOWN if any(step.result and step.result.reason for step in steps) else _SAME, steps


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)
