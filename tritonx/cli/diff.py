"""`tritonx diff`: what changed between two files, folders or logs, or under two pipelines."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from tritonx.api import run as run_passes
from tritonx.cli.batch import run_batch, suffixes_for
from tritonx.cli.exit_status import as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text
from tritonx.cli.kernels import module_in, recorded_metadata
from tritonx.cli.pass_flags import add_pass_flags, passes_from
from tritonx.ir.errors import Error, ParseError
from tritonx.pipeline.logs import Compile, compiles_in
from tritonx.pipeline.source import split_log
from tritonx.reports.diff import formatting
from tritonx.reports.diff.changes import compare
from tritonx.reports.diff.facts import Build, build_of

_SAME, _CHANGED, _BAD_INPUT = range(3)


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 no change, 1 some change, 2 bad input."
    kinds = "a module, a folder such as a Triton cache, or an MLIR_ENABLE_DUMP log"
    parser.add_argument("first", metavar="A", help=kinds)
    parser.add_argument("second", metavar="B", nargs="?", help="what to compare it with")
    parser.add_argument(
        "-p",
        "--passes",
        action="append",
        default=[],
        help="given twice, a pipeline for each side; once, for both A and B, or to make B of A",
    )
    add_pass_flags(parser)
    parser.add_argument("--json", action="store_true", help="write JSON")


def run(args: Namespace) -> int:
    try:
        sides = [_builds(args, path, pipeline) for path, pipeline in _sides(args)]
        if not all(builds for builds, _ in sides):
            return _BAD_INPUT
        comparisons = compare(sides[0][0], sides[1][0])
    except (Exception, SystemExit) as failure:
        report(as_error(failure))
        return _BAD_INPUT  # The usual status of a failure, 1, would claim a change.
    if args.json:
        print(json.dumps(formatting.as_json(comparisons), indent=2))
    else:
        sys.stdout.write(formatting.as_text(comparisons))
    if not all(is_whole for _, is_whole in sides):
        return _BAD_INPUT
    return _CHANGED if any(each.differs for each in comparisons) else _SAME


def _sides(args: Namespace) -> list[tuple[str, str]]:
    paths, pipelines = [args.first, args.second or args.first], args.passes
    if len(pipelines) > 2 or not (args.second or pipelines):
        raise Error("expected two files or folders, or one with -p PASSES once or twice")
    if paths == [STANDARD_STREAM] * 2:
        raise Error("standard input can be only one of the two sides")
    passes_from(args, pipelines)  # A mistake is reported once, and not for each file.
    if len(pipelines) == 1:
        pipelines = [pipelines[0] if args.second else "", pipelines[0]]
    return [*zip(paths, pipelines or ["", ""])]


def _builds(args: Namespace, path: str, pipeline: str) -> tuple[list[Build], bool]:
    """Also whether every file could be read."""
    batch = run_batch(partial(_builds_in, args, path, pipeline), [path], *suffixes_for(args.passes))
    return [build for _, builds in batch.results for build in builds], not batch.status


def _builds_in(args: Namespace, root: str, pipeline: str, path: str) -> list[Build]:
    # A cache has each kernel twice. Its TTIR adds nothing, unless passes are to run on it.
    is_twin = path != root and path.endswith(".ttir") and Path(path).with_suffix(".ttgir").exists()
    if is_twin and not args.passes:
        return []
    text, file = read_text(path), display_name(path)
    if compiles := compiles_in(split_log(text, file)):
        if pipeline:
            raise Error(f"-p needs modules, but {file} is a log of dumps")
        return [_build_in_log(each, file) for each in compiles]
    module = module_in(text, file)
    if pipeline:
        run_passes(module, passes_from(args, [pipeline]))
    build = build_of(module, file, recorded_metadata(path).get("num_stages"))
    return [build._replace(name=os.path.relpath(path, root)) if os.path.isdir(root) else build]


def _build_in_log(found: Compile, file: str) -> Build:
    end = found.finished or found.dumps[-1]
    try:
        build = build_of(module_in(end.text, file, end.first_line), file)
    except ParseError:
        if end is not found.dumps[-1] or end is found.dumps[0]:
            raise
        # The log breaks off within this dump.
        return _build_in_log(replace(found, dumps=found.dumps[:-1]), file)
    totals = {**build.totals, "stopped_in": found.stopped_in or "no pass"}
    return build._replace(dumps=found.dumps, totals=totals)
