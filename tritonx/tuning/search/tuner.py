"""Matches a recording with a tuning file, has what is missing searched, and stores the results."""

import sys
import warnings
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from tritonx.host.triton.installed import import_triton
from tritonx.ir.errors import Error
from tritonx.processes import default_worker_count
from tritonx.tuning.card import Card
from tritonx.tuning.export import export_winners
from tritonx.tuning.files import FilePath, read_results, require_writable, save_results
from tritonx.tuning.kinds import KINDS, BlockSizes, allowed_kinds
from tritonx.tuning.recording import RecordedKernel, Recording, merged
from tritonx.tuning.results import Result, format_results, key_of
from tritonx.tuning.search.scheduler import search
from tritonx.tuning.search.task import Entry, Settings
from tritonx.tuning.winners import Entries, digests_of, listed


@dataclass
class Tuner:
    """Its fields are the arguments of `tune`. Making one checks them, and the file."""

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
        if require_writable(self.path).exists():
            read_results(self.path)  # A file that is not ours gets no lock beside it either.
        else:
            save_results(self.path, [])
        self.path = Path(self.path).absolute()  # The program may change its folder.
        self.export = None if self.export is None else Path(self.export).absolute()
        self.results: list[Result] = []
        self._found: dict[tuple[str, ...], Result] = {}
        self._unfit: list[str] = []
        kinds = allowed_kinds(self.exact, self.fast_math, self.layouts_only)
        if self.export is not None:  # An override cannot change the grid.
            kinds = [each for each in kinds if each != BlockSizes.name]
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
    layout = "tuning {bar:20} {n:.0f} s of at most " + f"{budget:.0f} s"
    hidden = quiet or None  # None hides it unless standard error is a terminal.
    with tqdm(total=budget, bar_format=layout, disable=hidden, leave=False, delay=1) as bar:
        yield lambda spent: None if bar.disable else bar.update(min(spent, budget) - bar.n)
