"""`tritonx explain`: one file in full, or folders as a table of kernels."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from tritonx.api import parse
from tritonx.cli.exit_status import FAILURE, as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name, read_text
from tritonx.dialects import tt
from tritonx.ir.errors import Error
from tritonx.ir.internals import ops_under
from tritonx.reports.explain import formatting
from tritonx.reports.explain.conversions import Explanation, explain

_T = TypeVar("_T")


class _Outcome(NamedTuple):
    filename: str
    kernel: str = ""
    explanations: Sequence[Explanation] = ()
    diagnostic: str | None = None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE|DIR",
        help="TTGIR files, or folders such as a Triton cache to search for .ttgir files",
    )
    parser.add_argument("--json", action="store_true", help="write JSON, in program order")


def run(args: Namespace) -> int:
    has_folder = any(map(os.path.isdir, args.paths))
    outcomes = _explain_all([file for path in args.paths for file in _files_in(path)])
    good = [outcome for outcome in outcomes if outcome.diagnostic is None]
    for outcome in outcomes:
        if outcome.diagnostic is not None:
            report(outcome.diagnostic)
    if args.json:
        sys.stdout.write(_json(good, one_file=len(outcomes) == 1 and not has_folder))
    elif has_folder:
        rows = [(each.kernel, each.filename, each.explanations) for each in good]
        total = formatting.tally([found for each in good for found in each.explanations])
        sys.stdout.write(f"{formatting.as_table(rows)}\n{len(good)} file(s), {total}\n")
    else:
        texts = [formatting.as_text(each.filename, each.explanations) for each in good]
        sys.stdout.write("\n".join(texts))
    return 0 if len(good) == len(outcomes) else FAILURE


def _json(outcomes: Sequence[_Outcome], *, one_file: bool) -> str:
    documents = [{"conversions": formatting.as_json(each.explanations)} for each in outcomes]
    if one_file:
        return "".join(map(formatting.dump_json, documents))
    files = [{"file": each.filename} | document for each, document in zip(outcomes, documents)]
    return formatting.dump_json({"files": files})


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    files = sorted(str(file) for file in Path(path).rglob("*.ttgir") if not file.is_dir())
    if not files:
        raise Error(f"there is no .ttgir file in {path}")
    return files


def _explain_all(files: Sequence[str]) -> list[_Outcome]:
    if len(files) == 1 or STANDARD_STREAM in files:
        return [*map(_explain_file, files)]
    with ProcessPoolExecutor(min(len(files), os.cpu_count() or 1)) as workers:
        return [*_with_progress(workers.map(_explain_file, files), len(files))]


def _explain_file(path: str) -> _Outcome:
    name = display_name(path)
    try:
        module = parse(read_text(path), name)
        functions = (op.sym_name.data for op in ops_under(module) if type(op) is tt.FuncOp)
        return _Outcome(name, next(functions, "-"), explain(module))
    except Exception as failure:
        return _Outcome(name, diagnostic=str(as_error(failure, name)))


def _with_progress(items: Iterable[_T], total: int) -> Iterable[_T]:
    if not sys.stderr.isatty():
        return items
    try:
        from tqdm import tqdm
    except ImportError:
        return _counted(items, total)
    return tqdm(items, total=total, unit="file", leave=False)


def _counted(items: Iterable[_T], total: int) -> Iterator[_T]:
    """The plain bar for when the `progress` extra is not installed."""
    for done, item in enumerate(items, 1):
        print(f"\r[{'#' * (30 * done // total):30}] {done}/{total}", end="", file=sys.stderr)
        yield item
    print("\r\033[K", end="", file=sys.stderr)
