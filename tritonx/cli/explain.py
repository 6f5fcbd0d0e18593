"""`tritonx explain`: one file in full, or folders as a table of kernels."""

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from xdsl.dialects.builtin import ModuleOp

from tritonx.cli.exit_status import FAILURE, report
from tritonx.cli.kernels import add_kernel_arguments, run_over_kernels
from tritonx.dialects.functions import functions_in
from tritonx.ir.errors import Error
from tritonx.reports.compiler import Compiler
from tritonx.reports.explain import Report, formatting
from tritonx.reports.explain.report import report_on
from tritonx.reports.quoting import printable, short_place
from tritonx.reports.subject import function_name

_THROUGH_SHARED = ("shared", "round-trip", "load")
_FAILING_KINDS = {"shared": _THROUGH_SHARED, "warp": (*_THROUGH_SHARED, "warp")}


def add_arguments(parser: ArgumentParser) -> None:
    add_kernel_arguments(parser)
    parser.add_argument(
        "--fail-on",
        choices=_FAILING_KINDS,
        help="exit with 1 if a value in registers changes its layout through shared memory; "
        "'warp' fails on shuffles as well",
    )


def run(args: Namespace) -> int:
    as_table = not args.json and any(map(os.path.isdir, args.paths))
    batch = run_over_kernels(partial(_explained, with_hints=not as_table), args)
    rows = [(kernel, name, found) for name, (kernel, found) in batch.results]
    if args.json:
        sys.stdout.write(batch.as_json(lambda result: formatting.as_json(result[1])))
    elif as_table:
        sys.stdout.write(formatting.as_table(rows))
    else:
        sys.stdout.write("\n".join(formatting.as_text(name, found) for _, name, found in rows))
    sys.stdout.flush()
    passed = [_passes(name, found, args.fail_on) for _, name, found in rows if args.fail_on]
    return batch.status if all(passed) else FAILURE


def _explained(module: ModuleOp, compiler: Compiler | None, with_hints: bool) -> tuple[str, Report]:
    kernel = next(map(function_name, functions_in(module)), "-")
    return kernel, report_on(module, with_hints=with_hints, compiler=compiler)


def _passes(name: str, found: Report, fail_on: str) -> bool:
    failing = [each for each in (*found, *found.staged) if each.kind in _FAILING_KINDS[fail_on]]
    if failing:
        places = ", ".join(dict.fromkeys(short_place(each.location) for each in failing))
        report(Error(printable(f"{name} fails --fail-on {fail_on} at {places}")))
    return not failing
