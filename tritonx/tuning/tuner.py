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
from tritonx.tuning.recording import RecordedKernel, Recording, read_recording, save_recording
from tritonx.tuning.results import Result, format_results, key_of
from tritonx.tuning.search import Entry, Search, Settings
from tritonx.tuning.winners import Entries, digests_of, listed

NO_LAUNCH = "tritonx.tune: no Triton kernel was launched in the block"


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
    tuner = _Tuner(
        path, exact, fast_math, layouts_only, budget, kernel_budget, workers, export, quiet
    )
    with _recorded() as recorder:
        yield tuner.results
    if recorder.card is not None:
        tuner.search(recorder.finish(), recorder.card)


@contextmanager
def record(path: FilePath) -> Generator[None]:
    """Saves the launches of the block in `path`, for `replay`. It holds some of their data."""
    path = require_writable(path)
    if path.exists() and path.stat().st_size:
        read_recording(path)  # Nothing else is overwritten, such as a tuning file or a script.
    with _recorded() as recorder:
        yield
    if recorder.card is not None:
        save_recording(path, recorder.finish())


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
def _recorded() -> Generator[Recorder]:
    recorder = Recorder()
    # A key of its own has graphs traced again, since CUDA graphs would hide their launches.
    with rewriting(Rewrite("recording")), watching_launches(recorder.on_launch):
        yield recorder
    if recorder.card is None:
        warnings.warn(NO_LAUNCH, stacklevel=5)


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
        workers = default_worker_count() if self.workers is None else self.workers
        if not (self.budget >= 0 and self.kernel_budget > 0 and workers > 0):
            raise Error(
                "expected a budget of 0 or more, and a positive kernel budget and worker count"
            )
        if self.exact and self.fast_math:
            raise Error("fast math changes results, so it cannot be exact")
        import_triton()
        save_results(self.path, [])
        self.path = Path(self.path).absolute()  # The program may change its folder.
        self.export = None if self.export is None else Path(self.export).absolute()
        kinds = allowed_kinds(
            exact=self.exact, fast_math=self.fast_math, layouts_only=self.layouts_only
        )
        self._settings = Settings(kinds, self.exact, self.budget, self.kernel_budget, workers)
        self._saved: list[Result] = []
        self._found: dict[tuple[str, ...], Result] = {}
        self.results: list[Result] = []

    def search(self, recording: Recording, card: Card) -> None:
        self._saved = read_results(self.path)
        kernels = [
            (each, self._saved_or_blank(each, recording.triton)) for each in recording.kernels
        ]
        entries = self._entries(kernels, recording.kernels[0].card if recording.kernels else "")
        self._store([each.result for each in entries])
        searched = [each for each in entries if each.result.choice or not each.is_settled]
        unfit: list[str] = []

        def warn(entry: Entry, reason: str) -> None:
            unfit.append(f"{entry.result.kernel} ({reason})")

        try:
            if searched and self.budget:
                with _progress_bar(self.budget, self.quiet) as show:
                    search = Search(card, self._settings, lambda _, n: self._store([n]), warn)
                    search.run([each for each in searched if _is_ours(each.result)], show)
        finally:
            self.results[:] = self._found.values()
            if not self.quiet:
                print(format_results(self.results), file=sys.stderr)
            if unfit:
                message = f"these winners cannot be used, and are searched again: {listed(unfit)}"
                warnings.warn(f"{self.path}: {message}", stacklevel=4)
        if self.export is not None:
            found = [(kernel, self._found[key_of(result)]) for kernel, result in kernels]
            export_winners(Path(self.export), found)

    def _store(self, results: list[Result]) -> None:
        save_results(self.path, results, outdated=[*self._saved, *self._found.values()])
        self._found.update((key_of(each), each) for each in results)

    def _saved_or_blank(self, kernel: RecordedKernel, triton: str) -> Result:
        """A kernel that differs from an earlier one only in name gets that one's entry."""
        name, digests = kernel.source.name, digests_of(kernel.source.ttgir)
        entries = Entries((*self._found.values(), *self._saved), kernel.card, triton)
        blank = Result(name, kernel.card, triton, digests.as_named(name), done=False)
        result = entries.find(name, digests) or blank
        self._found[key_of(result)] = result
        return result

    def _entries(self, kernels: list[tuple[RecordedKernel, Result]], card: str) -> list[Entry]:
        merged: dict[tuple[str, ...], tuple[RecordedKernel, Result]] = {}
        for kernel, result in kernels:
            first, _ = merged.get(key_of(result), (None, None))
            merged[key_of(result)] = kernel if first is None else _joined(first, kernel), result
        withdrawn = [each.kernel for _, each in merged.values() if not self._allows(each)]
        if withdrawn:
            message = f"these options rule out the winners of {listed(withdrawn)}"
            warnings.warn(f"{self.path}: {message}, which are dropped", stacklevel=5)
        return [self._entry(kernel, result, card) for kernel, result in merged.values()]

    def _entry(self, kernel: RecordedKernel, saved: Result, card: str) -> Entry:
        result = saved if self._allows(saved) else Result(*key_of(saved), done=False)
        result = replace(
            result,
            launches=sum(each.count for each in kernel.launches) or 1,
            configurations=saved.configurations | kernel.configurations,
        )
        if result.choice or result.done:
            # A search with `exact` passes over much that one without would try.
            is_complete = {*self._settings.kinds} <= {*result.kinds} and result.exact <= self.exact
            is_settled = result.done and is_complete
            if is_settled or not (kernel.obstacle or kernel.card != card):
                return Entry(kernel, result, is_settled)
        reason = kernel.obstacle or (kernel.card != card and "it ran on another kind of card")
        if not result.choice:
            result = replace(result, notes=[f"skipped: {reason or 'the time budget is spent'}"])
        return Entry(kernel, result, bool(reason))

    def _allows(self, result: Result) -> bool:
        """Whether a saved winner is one that this run's options could have found."""
        kinds = result.choice.keys() & KINDS.keys()
        return kinds <= {*self._settings.kinds} and (result.identical or not self.exact)


def _is_ours(result: Result) -> bool:
    """The winner of a newer tritonx is left as it is."""
    return result.choice.keys() <= KINDS.keys()


def _joined(first: RecordedKernel, second: RecordedKernel) -> RecordedKernel:
    """Two kernels with the same IR are searched as one."""
    launches = [replace(each) for each in first.launches]
    for launch in second.launches:
        same = [
            each for each in launches if (each.size, each.scalars) == (launch.size, launch.scalars)
        ]
        if same:
            same[0].count += launch.count
        else:
            launches.append(launch)
    return replace(
        first, launches=launches, configurations=first.configurations | second.configurations
    )


@contextmanager
def _progress_bar(budget: float, quiet: bool) -> Generator[Callable[[float], None]]:
    """Gives a function that shows the seconds spent so far."""
    try:
        make_bar = import_module("tqdm").tqdm
    except ImportError:
        raise Error('tuning needs tqdm; in a checkout, run: pip install ".[tune]"') from None
    layout = "tuning {bar:20} {n:.0f} s of at most " + f"{budget:.0f} s"
    hidden = quiet or None  # None hides it unless standard error is a terminal.
    with make_bar(total=budget, bar_format=layout, disable=hidden, leave=False, delay=1) as bar:
        yield lambda spent: None if bar.disable else bar.update(min(spent, budget) - bar.n)
