"""`tune`: records a block, searches its kernels, and stores what is found."""

import os
import sys
import warnings
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from tritonx.host.hook.blocks import Rewrite
from tritonx.host.hook.inside import rewriting
from tritonx.host.hook.launches import watching_launches
from tritonx.host.triton.installed import import_triton
from tritonx.ir.errors import Error
from tritonx.processes import default_worker_count
from tritonx.tuning.card import Card, current_card
from tritonx.tuning.export import export_winners
from tritonx.tuning.files import FilePath, read_results, require_writable, save_results
from tritonx.tuning.kinds import KINDS, allowed_kinds
from tritonx.tuning.recorder import Recorder
from tritonx.tuning.recording import (
    RecordedKernel,
    Recording,
    merged,
    read_recording,
    save_recording,
)
from tritonx.tuning.results import Result, format_results, key_of
from tritonx.tuning.search import search
from tritonx.tuning.task import Entry, Settings
from tritonx.tuning.winners import Entries, digests_of, listed

NO_LAUNCH = "tritonx.tune: no Triton kernel was launched in the block; CUDA graphs hide theirs"


@contextmanager
def tune(
    path: FilePath,
    *,
    exact: bool = False,
    fast_math: bool = False,
    layouts_only: bool = False,
    budget: float = 600,
    kernel_budget: float = 20,
    workers: int | None = None,
    export: FilePath | None = None,
    quiet: bool = False,
) -> Generator[list[Result]]:
    """Searches a faster build of each kernel that the block launches, and adds them to `path`.

    The block itself gets Triton's own kernels, and is only recorded. The search runs when it ends,
    in other processes. The block is given a list, which then gets a `Result` for each kernel.

    - `exact`: a winner's outputs must be the original's bit for bit.
    - `fast_math`: also try approximate functions and division.
    - `layouts_only`: change nothing but layouts.
    - `budget`, `kernel_budget`: the most seconds to spend in all, and on one kernel.
    - `workers`: how many processes build candidates; by default one for each core.
    - `export`: a folder that gets the winners' TTGIR, for `TRITON_OVERRIDE_DIR`.
    - `quiet`: print no progress bar and no table.

    Raises `tritonx.Error` on entry if the file is damaged, newer or cannot be written.
    """
    options = exact, fast_math, layouts_only, budget, kernel_budget, workers, export, quiet
    tuner = _Tuner(path, *options)
    with _recorded(tuner.search):
        yield tuner.results


@contextmanager
def record(path: FilePath) -> Generator[None]:
    """Saves the launches of the block in `path`, for `replay`. It holds some of their data."""
    file = require_writable(path)
    if file.exists() and file.stat().st_size:
        read_recording(path)  # Nothing else is overwritten, such as a tuning file or a script.
    with _recorded(lambda recording, _: save_recording(file, recording)):
        yield


def replay(path: FilePath, recording: FilePath, **options: Any) -> list[Result]:
    """Does what `tune` does, with its options, for the launches that `record` has saved."""
    found = read_recording(recording)
    if found.triton != (installed := import_triton().__version__):
        raise Error(f"{os.fspath(recording)} was made with Triton {found.triton}, not {installed}")
    try:
        card = current_card()
    except (ImportError, RuntimeError) as error:
        raise Error(f"replaying a recording needs PyTorch and a GPU: {error}") from None
    tuner = _Tuner(path, **options)
    tuner.search(found, card)
    return tuner.results


@contextmanager
def _recorded(then: Callable[[Recording, Card], None]) -> Generator[None]:
    """Calls `then` when the block has ended, by `sys.exit` too, but not after an error."""
    recorder, ending = Recorder(), None
    # A key of its own has graphs traced again, since CUDA graphs would hide their launches.
    with rewriting(Rewrite("recording")), watching_launches(recorder.on_launch):
        try:
            yield
        except SystemExit as error:
            ending = error
    if recorder.card is None:
        warnings.warn(NO_LAUNCH, stacklevel=5)
    else:
        then(recorder.finish(), recorder.card)
    if ending:
        raise ending


@dataclass
class _Tuner:
    path: FilePath
    exact: bool = False
    fast_math: bool = False
    layouts_only: bool = False
    budget: float = 600
    kernel_budget: float = 20
    workers: int | None = None
    export: FilePath | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        count = default_worker_count() if self.workers is None else self.workers
        if not (self.budget >= 0 and self.kernel_budget > 0 and count > 0):
            raise Error("expected a budget of 0 or more, and a positive kernel budget and workers")
        if self.exact and self.fast_math:
            raise Error("fast math changes results, so it cannot be exact")
        import_triton()
        save_results(self.path, [])
        self.path = Path(self.path).absolute()  # The program may change its folder.
        self.export = None if self.export is None else Path(self.export).absolute()
        self.results: list[Result] = []
        self._found: dict[tuple[str, ...], Result] = {}
        self._unfit: list[str] = []
        kinds = allowed_kinds(self.exact, self.fast_math, self.layouts_only)
        limits = self.budget, self.kernel_budget, count
        self._settings = Settings(kinds, self.exact, *limits, self._store, self._unfit.append)

    def search(self, recording: Recording, card: Card) -> None:
        saved = read_results(self.path)
        keys = [self._look_up(each, recording.triton, saved) for each in recording.kernels]
        alike: dict[tuple[str, ...], list[RecordedKernel]] = {}
        for key, kernel in zip(keys, recording.kernels):
            alike.setdefault(key, []).append(kernel)
        if self.exact:
            inexact = [each.kernel for each in self._found.values() if not each.identical]
            self._warn("these winners are not exact, and are dropped", inexact)
        entries = [self._entry(merged(kernels), self._found[key]) for key, kernels in alike.items()]
        self._store(*(each.result for each in entries))
        # The winner of a newer tritonx is left as it is.
        entries = [each for each in entries if each.result.choice.keys() <= KINDS.keys()]
        entries = [each for each in entries if each.result.choice or not each.is_settled]
        try:
            if entries and self.budget:
                with _progress_bar(self.budget, self.quiet) as show:
                    search(entries, card, self._settings, show)
        finally:
            self.results[:] = self._found.values()
            if not self.quiet:
                print(format_results(self.results), file=sys.stderr)
            self._warn("these winners could not be used, and are searched again", self._unfit)
        kept = [each.kernel for each in self.results if not self._allows(each)]
        self._warn("these winners need other options, and stay until they are searched again", kept)
        if self.export is not None:
            export_winners(Path(self.export), recording.kernels, [self._found[n] for n in keys])

    def _look_up(self, kernel: RecordedKernel, triton: str, saved: list[Result]) -> tuple[str, ...]:
        """Returns the key of its entry, which it shares with kernels that differ only in name."""
        name, digests = kernel.source.name, digests_of(kernel.source.ttgir)
        result = Entries((*self._found.values(), *saved), kernel.card, triton).find(name, digests)
        result = result or Result(name, kernel.card, triton, digests.as_named(name), done=False)
        self._found[key_of(result)] = result
        return key_of(result)

    def _entry(self, kernel: RecordedKernel, saved: Result) -> Entry:
        result = saved if saved.identical or not self.exact else Result(*key_of(saved), done=False)
        launches = sum(each.count for each in kernel.launches) or 1
        configurations = saved.configurations | kernel.configurations
        result = replace(result, launches=launches, configurations=configurations)
        # A search with `exact` passes over much that one without would try.
        is_complete = {*self._settings.kinds} <= {*result.kinds} and result.exact <= self.exact
        if not result.done and not result.choice and (kernel.obstacle or not result.notes):
            reason = kernel.obstacle or "the time budget is spent"
            result = replace(result, notes=[f"skipped: {reason}"])
        is_settled = result.done and is_complete and self._allows(result)
        return Entry(kernel, result, is_settled or kernel.obstacle is not None)

    def _allows(self, result: Result) -> bool:
        return result.choice.keys() & KINDS.keys() <= {*self._settings.kinds}

    def _store(self, *results: Result) -> None:
        save_results(self.path, results, outdated=[*self._found.values()])
        self._found.update((key_of(each), each) for each in results)

    def _warn(self, problem: str, kernels: list[str]) -> None:
        if kernels:
            warnings.warn(f"{self.path}: {problem}: {listed(kernels)}", stacklevel=1)


@contextmanager
def _progress_bar(budget: float, quiet: bool) -> Generator[Callable[[float], object]]:
    """Gives a function that shows the seconds spent so far."""
    try:
        make_bar = import_module("tqdm").tqdm
    except ImportError:
        raise Error('tuning needs tqdm; in a checkout, run: pip install ".[tune]"') from None
    layout = "tuning {bar:20} {n:.0f} s of at most " + f"{budget:.0f} s"
    hidden = quiet or None  # None hides it unless standard error is a terminal.
    with make_bar(total=budget, bar_format=layout, disable=hidden, leave=False, delay=1) as bar:
        yield lambda spent: None if bar.disable else bar.update(min(spent, budget) - bar.n)
