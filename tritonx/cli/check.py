"""`tritonx check`: whether two modules, or a module before and after passes, do the same."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tritonx import api
from tritonx.cli.exit_status import as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text
from tritonx.ir.errors import Error, Position
from tritonx.reports.quoting import printable, quote_source

if TYPE_CHECKING:
    from tritonx.checking import CheckResult, Difference

_STATUSES = {"same": 0, "different": 1, "unknown": 3}
_BAD_INPUT = 2
_MOST_LISTED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 0 no difference found, 1 they differ, 2 bad input, 3 it cannot tell."
    )
    parser.add_argument("before", metavar="BEFORE", help="a module, or - for standard input")
    parser.add_argument("after", metavar="AFTER", nargs="?", help="the module to compare it with")
    parser.add_argument(
        "-p",
        "--passes",
        action="append",
        help="make AFTER by running this pipeline on BEFORE; repeat it to run several in order",
    )
    parser.add_argument(
        "--arg",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        type=_binding,
        help="fix a scalar argument, by its name in the source or as arg0, arg1, ...",
    )
    parser.add_argument("--seed", type=int, default=0, help="chooses all other inputs (default 0)")
    parser.add_argument("--kernel", metavar="NAME", help="check only this function")
    parser.add_argument("--trials", metavar="N", type=int, help="run exactly this many trials")
    parser.add_argument("--max-steps", metavar="N", type=int, help="the step limit of a trial")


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
        result = _check(args)
    except Error as error:
        report(error)
        return _BAD_INPUT
    except Exception as failure:
        # The usual status of a failure, 1, would claim a difference.
        report(as_error(failure, display_name(args.before)))
        return _STATUSES["unknown"]
    print("\n".join(map(printable, _describe(result, Path(args.before)))))
    return _STATUSES[result.verdict.value]


def _check(args: Namespace) -> CheckResult:
    if (args.after is None) == (args.passes is None):
        raise Error("expected either a second file or -p PASSES")
    if args.before == args.after == STANDARD_STREAM:
        raise Error("only one of the two files can be standard input")
    try:
        from tritonx.checking import check
    except ModuleNotFoundError as missing:
        if missing.name not in ("numpy", "ml_dtypes"):
            raise
        raise Error(str(missing)) from None

    text, name = read_text(args.before), display_name(args.before)
    before = api.parse(text, name)
    if args.after is None:
        after = api.run(api.parse(text, name), args.passes)
    else:
        after = api.parse(read_text(args.after), display_name(args.after))
    return check(
        before,
        after,
        seed=args.seed,
        arguments=dict(args.arg),
        kernel=args.kernel,
        trials=args.trials,
        max_steps=args.max_steps,
    )


def _at(position: Position | None) -> str:
    return "" if position is None else f"{position}: "


def _describe(result: CheckResult, ir_file: Path) -> Iterator[str]:
    if result.difference is not None:
        yield from _describe_difference(result.difference, result.seed, ir_file)
    elif result.reason is not None:
        yield f"{_at(result.position)}cannot tell: {result.reason} (seed {result.seed})"
    else:
        counts = f"trials: {result.trials}, values: {result.values:,}"
        yield f"no difference found ({counts}, seed {result.seed})"
        for name, position in result.unreached[:_MOST_LISTED]:
            yield f"{_at(position)}note: no trial got a value from this {name}"
        if len(result.unreached) > _MOST_LISTED:
            yield f"note: nor from {len(result.unreached) - _MOST_LISTED} more"


def _describe_difference(difference: Difference, seed: int, ir_file: Path) -> Iterator[str]:
    yield f"@{difference.kernel} differs at {difference.subject}"
    for label, side in (("before:", difference.before), ("after: ", difference.after)):
        source = "" if side.op is None else f", from {side.op}"
        place = "" if side.position is None else f" at {side.position}"
        yield f"  {label} {side.value}{source}{place}"
    for position in dict.fromkeys((difference.before.position, difference.after.position)):
        yield from quote_source(position, ir_file)
    inputs = [f"seed {seed}", f"trial {difference.trial}", f"program {difference.program_id}"]
    inputs += [f"{name}={value}" for name, value in difference.arguments.items()]
    yield f"  with {', '.join(inputs)}"
