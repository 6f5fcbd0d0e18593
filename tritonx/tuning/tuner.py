"""`tune`: decides for each launch whether to search, and keeps what the search finds."""

import logging
import math
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from statistics import median

from tritonx.host.hook.launches import Kernel, Launch, watching_launches
from tritonx.host.triton.installed import import_triton, parse_kernel
from tritonx.ir.errors import Error
from tritonx.processes import Workers, default_worker_count
from tritonx.tuning import variants
from tritonx.tuning.accesses import find_accesses
from tritonx.tuning.binaries import digest_without_locations, override_path
from tritonx.tuning.card import Card, current_card
from tritonx.tuning.climb import Climb, Receiver, Space, is_beyond_noise
from tritonx.tuning.rehearsal import Accesses, Rehearsal, Unfit
from tritonx.tuning.results import (
    FilePath,
    Result,
    format_results,
    key_of,
    read_results,
    save_results,
)
from tritonx.tuning.variants import Variant

NO_LAUNCH = "tritonx.tune: no Triton kernel was launched in the block"

_SHORTEST = 10.0  # Microseconds.
_NEAR_COPY = (0.85, 1.02)  # A kernel much faster than a copy does not touch all of its tensors.
_TURNS, _RECHECK_TURNS = 7, 21

_log = logging.getLogger("tritonx.tuning")


@contextmanager
def tune(
    path: FilePath,
    *,
    exact: bool = False,
    layouts_only: bool = False,
    budget: float = 600,
    kernel_budget: float = 20,
    workers: int | None = None,
    export: FilePath | None = None,
    quiet: bool = False,
) -> Generator[list[Result]]:
    """Searches faster layouts for each kernel that the block launches, and adds them to `path`.

    The block itself gets Triton's own kernels. It is given a list, which has a `Result` for each
    kernel by the end, when the table of them is printed to standard error.

    - `exact`: a winner's outputs must be the original's bit for bit.
    - `layouts_only`: keep the number of warps, and do not limit registers.
    - `budget`, `kernel_budget`: the most seconds to spend in all, and on one kernel.
    - `workers`: how many processes build candidates; by default one for each core.
    - `export`: a folder that gets the winners' TTGIR, for `TRITON_OVERRIDE_DIR`.
    - `quiet`: print no progress bar and no table.

    Raises `tritonx.Error` on entry if the file is damaged, newer or cannot be written.
    """
    if not (budget >= 0 and kernel_budget > 0 and (workers is None or workers > 0)):
        raise Error("expected a budget of 0 or more, and a positive kernel budget and worker count")
    import_triton()
    save_results(path, [])
    folder = None if export is None else Path(export).absolute()
    options = _Options(Path(path).absolute(), exact, layouts_only, kernel_budget, folder)
    results: list[Result] = []
    with ExitStack() as stack:
        pool: Workers[Receiver] = Workers(
            workers or default_worker_count(), fresh=True, time_limit=120
        )
        stack.callback(pool.close)
        if not quiet:
            stack.callback(lambda: results and print(format_results(results), file=sys.stderr))
        show = stack.enter_context(_progress_bar(budget, quiet))
        tuner = _Tuner(options, budget, pool, show, results)
        stack.enter_context(watching_launches(tuner.on_launch))
        yield results
    if not results:
        warnings.warn(NO_LAUNCH, stacklevel=3)


@contextmanager
def _progress_bar(budget: float, quiet: bool) -> Generator[Callable[[str, float], None]]:
    """Gives a function that shows a kernel's name and the seconds spent so far."""
    try:
        make_bar = import_module("tqdm").tqdm
    except ImportError:
        raise Error('tuning needs tqdm; in a checkout, run: pip install ".[tune]"') from None
    layout = "tuning {bar:20} {n:.0f} s of at most " + f"{budget:.0f}" + " s  {desc}"
    hidden = quiet or None  # None hides it unless standard error is a terminal.
    with make_bar(total=budget, bar_format=layout, disable=hidden, leave=False, delay=1) as bar:

        def show(kernel: str, spent: float) -> None:
            if not bar.disable:
                bar.set_description_str(kernel, refresh=False)
                bar.update(min(spent, budget) - bar.n)

        yield show


@dataclass(frozen=True)
class _Options:
    path: Path
    exact: bool
    layouts_only: bool
    kernel_budget: float
    export: Path | None


class _Tuner:
    def __init__(
        self,
        options: _Options,
        budget: float,
        workers: Workers[Receiver],
        show: Callable[[str, float], None],
        results: list[Result],
    ) -> None:
        self._options, self._budget, self._workers = options, budget, workers
        self._show, self._results = show, results
        self._spent = 0.0
        self._lock = threading.Lock()
        self._seen: set[tuple[str, int, bool]] = set()
        self._winners: dict[tuple[str, ...], Kernel] = {}

    def on_launch(self, launch: Launch) -> None:
        try:
            with self._lock:
                self._consider(current_card(), launch)
        except Exception as error:  # The program goes on, whatever happens to us or to our files.
            warnings.warn(f"tritonx.tune: {launch.kernel.name}: {error}", stacklevel=1)

    def _consider(self, card: Card, launch: Launch) -> None:
        """Looks at a kernel again only if the size of its launch is in another power of two."""
        size = sum(getattr(each, "nbytes", 0) for each in launch.tensors()) + math.prod(launch.grid)
        occasion = launch.kernel.hash, size.bit_length(), card.is_capturing(launch.stream)
        if not occasion[2]:
            card.note_stream()
        if occasion in self._seen or 0 in launch.grid:
            return
        self._seen.add(occasion)
        started = time.monotonic()
        result = self._result_for(card, launch, started)
        self._spent += time.monotonic() - started
        earlier = [each for each in self._results if key_of(each) == key_of(result)]
        if earlier and earlier[0].before and not result.before:
            return  # That says more about the kernel.
        self._results[:] = [*(each for each in self._results if each not in earlier), result]
        save_results(self._options.path, [result])
        self._export(launch.kernel, result)

    def _result_for(self, card: Card, launch: Launch, started: float) -> Result:
        kernel = launch.kernel
        digest = digest_without_locations(kernel.asm["ttgir"]) if "ttgir" in kernel.asm else "none"
        blank = Result(kernel.src.name, card.name, import_triton().__version__, digest)
        saved = [each for each in read_results(self._options.path) if key_of(each) == key_of(blank)]
        known = saved[0] if saved and saved[0].done and self._is_allowed(saved[0]) else None
        winner = self._winners.get(key_of(blank))
        if known and not winner:
            return known
        try:
            if card.is_capturing(launch.stream):
                raise Unfit("it is launched during graph capture", lasting=False)
            if self._spent >= self._budget:
                raise Unfit("the time budget is spent", lasting=False)
            accesses = _accesses_of(kernel)
            if not card.is_free_of_other_work():
                raise Unfit("another stream is busy, and may be waiting for it", lasting=False)
            with card.in_use(), closing(Rehearsal(card, launch, accesses)) as rehearsal:
                if known:
                    return self._recheck(known, rehearsal, kernel, winner)
                return self._search(blank, rehearsal, kernel, accesses, started)
        except Unfit as reason:
            return known or replace(blank, notes=[f"skipped: {reason}"], done=reason.lasting)
        except Exception as error:
            _log.debug("%s could not be tuned", kernel.name, exc_info=True)
            cause = f"{type(error).__name__}: {getattr(error, 'message', error)}".splitlines()[0]
            return known or replace(blank, notes=[f"skipped: tuning failed: {cause}"], done=False)

    def _is_allowed(self, result: Result) -> bool:
        """Whether a saved winner is one that this run's options could have found."""
        is_plain = Variant.from_json(result.choice).changes_only_layouts
        options = self._options
        return (result.identical or not options.exact) and (is_plain or not options.layouts_only)

    def _search(
        self, blank: Result, rehearsal: Rehearsal, kernel: Kernel, accesses: Accesses, start: float
    ) -> Result:
        microseconds = median(rehearsal.time([kernel], _TURNS)[0])
        result = replace(blank, before=round(microseconds, 2))
        if microseconds < _SHORTEST:
            return replace(result, notes=["skipped: it is too short to time"], done=False)
        share = microseconds / rehearsal.time_to_copy()
        _log.debug("%s takes %.2f times as long as a copy of its tensors", kernel.name, share)
        if _NEAR_COPY[0] <= share <= _NEAR_COPY[1]:
            return replace(result, notes=["skipped: it is already near the card's bandwidth"])

        def tick() -> None:
            self._show(kernel.name, self._spent + time.monotonic() - start)

        self._workers.start()
        seconds = min(self._options.kernel_budget, self._budget - self._spent)
        climb = Climb(kernel, microseconds, rehearsal, self._space_of(kernel, accesses))
        has_ended = climb.search(self._workers, start + seconds, tick)
        before, winner, layouts_alone = climb.outcome()
        result = replace(
            result, before=round(before, 2), seconds=round(time.monotonic() - start, 1)
        )
        if winner is None:
            had_its_time = has_ended or seconds == self._options.kernel_budget
            is_done = had_its_time and (climb.timed > 0 or (has_ended and not climb.failures))
            return replace(result, notes=[_why_no_winner(climb, has_ended)], done=is_done)
        self._winners[key_of(result)] = winner.kernel
        warps = kernel.metadata.num_warps
        return replace(
            result,
            after=round(before * winner.ratio, 2),
            layouts_alone=round(before * layouts_alone, 2),
            choice=winner.variant.to_json(),
            identical=winner.is_identical,
            notes=variants.describe_variant(kernel.asm["ttgir"], warps, winner.variant),
        )

    def _space_of(self, kernel: Kernel, accesses: Accesses) -> Space:
        exact, metadata = self._options.exact, kernel.metadata
        if self._options.layouts_only or metadata.target.backend != "cuda" or metadata.num_ctas > 1:
            return Space(exact, (), False)
        module = parse_kernel(kernel.asm["ttgir"], kernel.name)
        in_place = not {*accesses.read}.isdisjoint(accesses.written)
        counts = variants.other_warp_counts(
            module, metadata.num_warps, exact=exact, in_place=in_place
        )
        return Space(exact, counts, variants.may_limit_registers(module))

    def _recheck(self, won: Result, rehearsal: Rehearsal, kernel: Kernel, winner: Kernel) -> Result:
        """One build serves launches of all sizes, so a winner must not lose on any that is seen."""
        agreement = rehearsal.compare(winner)
        before, after = rehearsal.time([kernel, winner], _RECHECK_TURNS)
        is_wrong = agreement == "different" or (self._options.exact and agreement != "identical")
        if not is_wrong and not is_beyond_noise(after, before):
            return replace(won, identical=won.identical and agreement == "identical")
        del self._winners[key_of(won)]
        fault = "gave other results" if is_wrong else "was slower"
        note = f"no gain: the winner {fault} in a launch of another size"
        return Result(*key_of(won), before=won.before, notes=[note])

    def _export(self, kernel: Kernel, result: Result) -> None:
        if self._options.export is None:
            return
        file = self._options.export / override_path(kernel)
        if result.choice:
            file.parent.mkdir(parents=True, exist_ok=True)
            ttgir = variants.apply_variant(kernel.asm["ttgir"], Variant.from_json(result.choice))
            file.write_text(ttgir, encoding="utf-8")
        elif result.done:
            file.unlink(missing_ok=True)


def _accesses_of(kernel: Kernel) -> Accesses:
    if "ttir" not in kernel.asm or "ttgir" not in kernel.asm:
        raise Unfit("it has no TTIR, as with Gluon or TRITON_STORE_BINARY_ONLY", lasting=False)
    if kernel.metadata.launch_cooperative_grid:
        raise Unfit("it is a cooperative launch, whose programs may wait on each other")
    if getattr(kernel.metadata, "ir_override", None):
        raise Unfit("its IR is overridden")
    return find_accesses(parse_kernel(kernel.asm["ttir"], kernel.name))


def _why_no_winner(climb: Climb, has_ended: bool) -> str:
    late = "" if has_ended else " before the time was up"
    if climb.timed:
        return f"no gain: none of {climb.timed} candidates{late} was clearly faster and right"
    cause = f": {climb.failures[0]}" if climb.failures else ""
    return f"no gain: no candidate was built{late}{cause}"
