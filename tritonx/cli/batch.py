"""Runs a report over files and folders, where a file that fails costs only itself."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from tritonx.cli.exit_status import FAILURE, as_error, report
from tritonx.cli.files import STANDARD_STREAM, display_name
from tritonx.cli.progress import clear_progress, show_progress
from tritonx.ir.errors import Error
from tritonx.processes import JobError, Workers, default_worker_count

_T = TypeVar("_T")
_TTIR_PASSES = ("convert-triton-to-tritongpu", "triton-optimize")


@dataclass(frozen=True)
class Batch(Generic[_T]):
    results: Sequence[tuple[str, _T]]
    """The name and the result of each file that did not fail, in the order given."""
    status: int
    has_folder: bool
    is_one_file: bool

    def as_json(self, document: Callable[[_T], Mapping[str, object]]) -> str:
        """The document of a single file, or else all of them under `files`."""
        if self.is_one_file:
            return "".join(json.dumps(document(each), indent=2) + "\n" for _, each in self.results)
        files = [{"file": name, **document(each)} for name, each in self.results]
        return json.dumps({"files": files}, indent=2) + "\n"


def run_batch(work: Callable[[str], _T], paths: Sequence[str], *suffixes: str) -> Batch[_T]:
    """Calls `work` with the path of each file, and reports those for which it fails.

    Several files go to worker processes, so `work` and its results must be fit for pickling.
    """
    files = [file for path in paths for file in _files_in(path, suffixes or [".ttgir"])]
    attempt = partial(_attempt, work)
    if len(files) == 1 or STANDARD_STREAM in files or not hasattr(os, "fork"):
        outcomes = dict(enumerate(map(attempt, files)))
    else:
        outcomes = _in_workers(attempt, files)
    results: list[tuple[str, _T]] = []
    for index, file in enumerate(files):
        if isinstance(outcome := outcomes[index], Error):
            report(outcome)
        else:
            results.append((display_name(file), outcome))
    has_folder = any(map(os.path.isdir, paths))
    status = 0 if len(results) == len(files) else FAILURE
    return Batch(results, status, has_folder, is_one_file=len(files) == 1 and not has_folder)


def suffixes_for(pipelines: Sequence[str]) -> list[str]:
    """Those of the files in a folder that the pipelines can run on."""
    needs_ttir = any(name in text for name in _TTIR_PASSES for text in pipelines)
    return [".ttir"] if needs_ttir else [".ttir", ".ttgir", ".mlir"]


def _files_in(path: str, suffixes: Sequence[str]) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    files = sorted(str(f) for f in Path(path).rglob("*") if f.suffix in suffixes and not f.is_dir())
    if not files:
        raise Error(f"there is no {' or '.join(suffixes)} file in {path}")
    return files


def _attempt(work: Callable[[str], _T], path: str) -> _T | Error:
    try:
        return work(path)
    except (Exception, SystemExit) as failure:
        error = as_error(failure, display_name(path))
        return Error(error.message, error.position, error.source_line)


def _in_workers(attempt: Callable[[str], _T], files: Sequence[str]) -> dict[int, _T | Error]:
    """The outcome of each file, by its index."""
    outcomes: dict[int, _T | Error] = {}
    with Workers[int](default_worker_count()) as workers:
        for index, outcome in workers.run_all(enumerate(partial(attempt, f) for f in files)):
            if isinstance(outcome, JobError):
                outcome = Error(f"the process that worked on {files[index]} died ({outcome})")
            outcomes[index] = outcome
            show_progress(len(outcomes) / len(files), f"{len(outcomes)}/{len(files)}")
    clear_progress()
    return outcomes
