"""`tritonx reduce`: the smallest module that still fails as a given one does."""

import os
import shlex
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from math import log
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tritonx.api import parse, to_text
from tritonx.cli.check import add_comparison_flags, comparison_from, comparison_options
from tritonx.cli.exit_status import report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text, refuse_inputs, write_text
from tritonx.cli.kernels import module_in
from tritonx.cli.pass_flags import add_pass_flags, finder_from
from tritonx.cli.progress import clear_progress, show_progress
from tritonx.dialects.functions import functions_in
from tritonx.ir.errors import Error, PassError
from tritonx.ir.locations import name_in
from tritonx.pipeline.pass_lists import NestedPass, name_of, parse_pipeline
from tritonx.pipeline.reproducers import reproducer_pipeline, reproducer_trailer
from tritonx.pipeline.source import find_module, split_log
from tritonx.reduce import failures
from tritonx.reduce.editor import entry_blocks
from tritonx.reduce.failures import Failure, Kind
from tritonx.reduce.search import Search
from tritonx.reports.quoting import printable


class _Case(NamedTuple):
    """A module that fails, and all that it takes to show that."""

    text: str
    failure: Failure
    test: Callable[[str, float], Failure | None]
    """How a module's text fails within so many seconds."""
    run_line: str
    trailer: str = ""


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Without -p or --test, FILE is a crash reproducer, which names its own passes."
    add = parser.add_argument
    add("file", metavar="FILE", help="a module, a reproducer or a log; - is standard input")
    add("-o", dest="output", metavar="OUT", required=True, help="holds the smallest module so far")
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument(
        "-p",
        "--passes",
        action="append",
        help="a pipeline that crashes, hangs, leaves invalid IR or changes what the module does",
    )
    ways.add_argument(
        "--test",
        metavar="COMMAND",
        help="a shell command that exits with 0 while the failure is there; "
        "the file's name takes the place of %%s, or comes last",
    )
    add("--isolate", action="store_true", help="reduce the input of the failing pass, not FILE")
    seconds = partial(add, metavar="SECONDS", type=_seconds)
    seconds("--time-limit", default=600, help="stop after this long (default 600)")
    seconds("--timeout", default=60, help="a run that takes longer hangs (default 60)")
    add_pass_flags(parser)
    add_comparison_flags(parser)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e9:
            return float(text)
    raise ArgumentTypeError(f"expected a positive number of seconds, found '{text}'")


def run(args: Namespace) -> int:
    start, output = time.monotonic(), args.output
    if output == STANDARD_STREAM or (os.path.exists(output) and not os.path.isfile(output)):
        raise Error(f"expected a file after -o, since it is written at each step; found {output}")
    refuse_inputs(output, [args.file, *args.load_pass_plugin])
    name, reason = display_name(args.file), ""
    for source, line in _sources(read_text(args.file), name, args):
        module = module_in(source, name, line)
        find = partial(_command_case, args) if args.test else _Pipeline(args, module, source).case
        # Locations make a file hard to read, so they stay only if the failure needs them.
        for locations in (False, True) if "loc(" in source else (False,):
            if isinstance(case := find(to_text(module, locations=locations)), _Case):
                _Reduction(case, args, start).run(locations)
                return 0
            reason = case
    raise Error(f"{name} does not fail: {reason}")


def _sources(text: str, name: str, args: Namespace) -> list[tuple[str, int]]:
    """The module with its first line or, of a log, each that the first of the passes was given."""
    if len(dumps := split_log(text, name)) < 2:
        return [(text, 1)]
    if not args.passes:
        raise Error(f"{name} is a log of dumps, so it needs -p with the pass that fails")
    first = parse_pipeline(args.passes[0], finder_from(args).make)[:1]
    if not (given := [dump for dump in dumps if dump.before in [*map(name_of, first)]]):
        raise Error(f"{name} is a log, but has no dump before the first pass of -p")
    return [(dump.text, dump.first_line) for dump in reversed(given)]


def _command_case(args: Namespace, text: str) -> _Case | str:
    if args.isolate:
        raise Error("--isolate needs passes, which --test does not have")
    command = args.test if "%s" in args.test else f"{args.test} %s"
    failure = Failure(Kind.ERROR, None, "the command above exits with 0 on this module")

    def status(text: str, seconds: float) -> int | None:
        return failures.command_status(command, text, os.path.basename(args.output), seconds)

    if (first := status(text, args.timeout)) != 0:
        outcome = "does not end within --timeout" if first is None else f"exits with {first}"
        return f"the command {outcome}; it must exit with 0 while the failure is there"
    if status("module {\n}\n", args.timeout) == 0:
        raise Error("the command exits with 0 even for an empty module, so it tells nothing")
    return _Case(text, failure, lambda *run: failure if status(*run) == 0 else None, command)


class _Pipeline:
    """The passes of `-p` or of a reproducer, each with its text for the `RUN` line."""

    def __init__(self, args: Namespace, module: ModuleOp, source: str) -> None:
        self._args, self._is_reproducer = args, args.passes is None
        self._passes: list[ModulePass] = []
        self._spellings: list[str] = []
        # A name from the Python source goes with the locations, so the position stands for it.
        named = (a for f in functions_in(module) for block in entry_blocks(f) for a in block.args)
        positions = {name_in(argument.location): f"arg{argument.index}" for argument in named}
        args.arg = [(positions.get(name, name), value) for name, value in args.arg]
        pipelines, position = args.passes, None
        if self._is_reproducer:
            name, args.with_triton = display_name(args.file), "all"
            if "mlir_reproducer" not in source:
                raise Error(f"expected -p PASSES or --test COMMAND, as {name} is no reproducer")
            *pipelines, position = reproducer_pipeline(find_module(source, name), name, 1)
        self._finder = finder_from(args)
        try:
            self._passes = [p for text in pipelines for p in parse_pipeline(text, self._make)]
        except PassError as error:
            raise PassError(error.message, position) from None
        if not self._passes:
            raise Error("expected at least one pass", position)

    def _make(self, name: str, options: str) -> ModulePass:
        self._spellings.append(f"{name}{{{options}}}" if options else name)
        return self._finder.make(name, options)

    def case(self, text: str) -> _Case | str:
        """The failure of a module, or why it has none."""
        args, test = self._args, failures.crash
        seconds = max(args.time_limit, args.timeout)
        if (found := failures.first_crash(text, self._passes, args.timeout)) is None:
            compare = comparison_from(args)
            test = partial(failures.difference, compare=compare)
            found = failures.first_difference(text, self._passes, compare, seconds)
            if isinstance(found, str):
                return f"the passes run to their end, and {found}"
        first, passes = 0, self._passes[: found.passes]
        if len(passes) > 1 and (args.isolate or self._is_reproducer):
            own_input = failures.input_of_last(text, passes, seconds)
            with suppress(Error):  # The passes may have left dialects that tritonx cannot read.
                own_input = to_text(parse(own_input))
                if test(own_input, passes[-1:], seconds=args.timeout) == found.failure:
                    text, first, passes = own_input, len(passes) - 1, passes[-1:]
            if not first:
                report("note: the pass does not fail alone, so the passes before it stay")
        pipeline = ",".join(map(_nested, passes, self._spellings[first:]))
        return _Case(
            text,
            found.failure,
            lambda text, seconds: test(text, passes, seconds=seconds),
            shlex.join(self._run_line(found.failure.kind, pipeline, len(passes))),
            reproducer_trailer(pipeline) if self._is_reproducer else "",
        )

    def _run_line(self, kind: Kind, pipeline: str, count: int) -> Sequence[str]:
        """A command that fails as long as the bug is there."""
        args = self._args
        plugins = [os.path.abspath(p) if os.path.isfile(p) else p for p in args.load_pass_plugin]
        flags = [f"--load-pass-plugin={plugin}" for plugin in plugins]
        flags += {False: [], True: ["-with-triton"], "all": ["-with-triton=all"]}[args.with_triton]
        if kind is not Kind.DIFFERENCE:
            return ["tritonx-opt", "%s", *flags, f"--pass-pipeline=builtin.module({pipeline})"]
        options = comparison_options(args).items()
        flags += [f"--{name.replace('_', '-')}={value}" for name, value in options if value]
        flags += [f"--arg={name}={value}" for name, value in args.arg]
        return ["tritonx", "check", "%s", *flags, "-p", pipeline, *["--each-pass"] * (count > 1)]


def _nested(module_pass: ModulePass, spelling: str) -> str:
    path = module_pass.path if isinstance(module_pass, NestedPass) else ()
    return "".join(f"{anchor}(" for anchor in path) + spelling + ")" * len(path)


class _Reduction:
    """Drives the search: saves each step, shows the progress and keeps the time."""

    def __init__(self, case: _Case, args: Namespace, start: float) -> None:
        self._case, self._args, self._start = case, args, start
        self._first_lines = self._lines = self._runs = 0
        self._timeout = args.timeout

    def run(self, locations: bool) -> None:
        self._save()
        report(printable(f"reducing while {self._case.failure.description}"))
        self._first_lines, ending = self._lines, ""
        try:
            for subject in Search(self._case.text, self._fails, locations=locations).trials():
                # The bar is logarithmic, as the work is: each halving of the module fills as much.
                share = 1 - log(self._lines) / log(self._first_lines)
                show_progress(share, f"{self._summary()}: {subject}")
                if time.monotonic() - self._start > self._args.time_limit:
                    ending = "; stopped at --time-limit"
                    break
        except KeyboardInterrupt:
            report(f"\nnote: interrupted; {self._args.output} has the smallest module so far")
            raise
        clear_progress()
        print(f"{self._args.output}: {self._summary()}{ending}")

    def _fails(self, text: str) -> bool:
        self._runs, start = self._runs + 1, time.monotonic()
        failure = self._case.test(text, self._timeout)
        if failure is None or not self._case.failure.is_kept_by(failure):
            return False
        if failure.kind is not Kind.HANG and not self._args.test:
            # An edit may make a loop endless. A smaller module should not take far longer.
            self._timeout = min(4 * (time.monotonic() - start) + 2, self._args.timeout)
        self._case = self._case._replace(text=text, failure=failure)
        self._save()
        return True

    def _save(self) -> None:
        text = self._case.text
        comments = (f"RUN: {self._case.run_line}", self._case.failure.description)
        header = "".join(f"// {printable(each)}\n" for each in comments)
        write_text(self._args.output, header + text + self._case.trailer)
        self._lines = sum(map(bool, text.splitlines()))

    def _summary(self) -> str:
        seconds = time.monotonic() - self._start
        return f"{self._lines} of {self._first_lines} lines, {self._runs} runs, {seconds:.0f} s"
