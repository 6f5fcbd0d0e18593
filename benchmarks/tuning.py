"""Tunes real workloads on a GPU, and then times the result against stock Triton.

    python -m benchmarks.tuning FOLDER [-k TEXT] [--budget SECONDS] [--kernel-budget SECONDS]

The second part runs in fresh processes and uses none of the tuner's figures. It also times each
kernel as `tritongpu-assign-layouts` leaves it. Every workload has a process of its own: all compile
at once, and then they take turns on the card. FOLDER gets the tuning file, the logs and the times.
"""

import argparse
import json
import logging
import multiprocessing
import os
import time
import timeit
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any
from unittest.mock import patch

import torch
import triton
import triton.language as tl
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from triton.runtime import Autotuner

import tritonx
from benchmarks.measure import print_table
from benchmarks.workloads import WORKLOADS, training_step
from tritonx.host.hook.launches import Launch, watching_launches
from tritonx.host.triton.installed import parse_kernel
from tritonx.tuning import read_results
from tritonx.tuning.accesses import find_accesses
from tritonx.tuning.binaries import options_in
from tritonx.tuning.card import current_card
from tritonx.tuning.rehearsal import Rehearsal

SHORTEST = 12  # Microseconds.
TURNS = 41
STEP = "training_step"
PASS = "tritongpu-assign-layouts"

Job = Callable[[str, argparse.Namespace], Callable[[float], Any]]
"""Warms a workload up, and returns what to do, given the seconds left, once it has the card."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-k", default="", help="only the workloads with this in their name")
    parser.add_argument("--budget", type=float, default=1800, help="seconds for all the tuning")
    parser.add_argument("--kernel-budget", type=float, default=20)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    os.environ["TRITON_CACHE_AUTOTUNING"] = "1"
    args.file = args.folder / "layouts.json"
    names = [name for name in (*WORKLOADS, STEP) if args.k in name]

    for _ in in_turns(dict.fromkeys(names, tune), args):
        pass
    jobs = {name: time_step if name == STEP else time_kernels for name in names}
    times: dict[str, Any] = {}
    for name, found in in_turns(jobs | {"launch": time_launch}, args):
        times[name] = found
        (args.folder / "times.json").write_text(json.dumps(times))
    report(times, args.file)


def in_turns(jobs: dict[str, Job], args: argparse.Namespace) -> Iterator[tuple[str, Any]]:
    context = multiprocessing.get_context("spawn")
    pipes = {}
    for name, job in jobs.items():
        pipes[name], theirs = context.Pipe()
        context.Process(target=serve, args=(job, name, args, theirs), daemon=True).start()
        theirs.close()
    for pipe in pipes.values():
        pipe.poll(None)
    deadline = time.monotonic() + args.budget
    for name, pipe in pipes.items():
        try:
            pipe.recv()
            pipe.send(max(0, deadline - time.monotonic()))
            yield name, pipe.recv()
        except EOFError:
            print(f"{name} failed", flush=True)


def serve(job: Job, name: str, args: argparse.Namespace, pipe: Any) -> None:
    torch.manual_seed(0)
    started = time.monotonic()
    turn = job(name, args)
    torch.cuda.synchronize()
    warm = time.monotonic() - started
    pipe.send("ready")
    seconds = pipe.recv()
    started = time.monotonic()
    result = turn(seconds)
    print(f"{name}: {warm:.0f} s to warm up, {time.monotonic() - started:.0f} s alone", flush=True)
    pipe.send(result)


@contextmanager
def inductor_chooses_later() -> Generator[None]:
    """Its autotuning compiles in the block, but times only afterwards. Timing while the card is
    shared would give stock Triton poor configurations, and flatter the tuner."""
    with ExitStack() as undo:

        def take_first(kernel: Any, *_: Any, **__: Any) -> None:
            undo.callback(setattr, kernel, "launchers", kernel.launchers)
            kernel.launchers = kernel.launchers[:1]

        with patch.object(CachingAutotuner, "autotune_to_one_config", take_first):
            yield


@contextmanager
def triton_chooses_later() -> Generator[None]:
    """The same for `triton.autotune`, whose choices the second part then finds on disk."""
    with ExitStack() as undo:

        def run_once(tuner: Any, run: Callable[[], None], **_: Any) -> list[float]:
            undo.callback(tuner.cache.clear)
            run()
            return [0]

        unsaved = patch.object(Autotuner, "check_disk_cache", lambda *given: given[-1]())
        with unsaved, patch.object(Autotuner, "do_bench", run_once):
            yield


def tune(name: str, args: argparse.Namespace) -> Callable[[float], None]:
    run = training_step() if name == STEP else WORKLOADS[name]()
    with watching_launches(lambda _: None), inductor_chooses_later(), triton_chooses_later():
        run()
    logger = logging.getLogger("tritonx.tuning")
    logger.addHandler(logging.FileHandler(args.folder / f"{name}.log"))
    logger.setLevel(logging.DEBUG)
    logger.propagate = False

    def turn(seconds: float) -> None:
        with tritonx.tune(args.file, budget=seconds, kernel_budget=args.kernel_budget, quiet=True):
            run()

    return turn


def time_kernels(name: str, args: argparse.Namespace) -> Callable[[float], list[dict[str, Any]]]:
    """Each kernel that the libraries' autotuning chose is compiled again in the two other ways."""
    run = WORKLOADS[name]()
    others: dict[Any, list[Any]] = {}
    rows: list[dict[str, Any]] = []
    timed: set[str] = set()

    def other_builds(kernel: Any) -> list[Any]:
        if kernel.hash not in others:
            others[kernel.hash] = []
            for block in (tritonx.tuned(args.file), tritonx.inside_triton(PASS)):
                with block, warnings.catch_warnings(action="ignore"):
                    built = triton.compile(
                        kernel.src, options=options_in(kernel.metadata._asdict())
                    )
                built._init_handles()
                others[kernel.hash].append(built)
        return others[kernel.hash]

    with watching_launches(lambda launch: other_builds(launch.kernel)), inductor_chooses_later():
        run()

    def on_launch(launch: Launch) -> None:
        kernel, card = launch.kernel, current_card()
        if kernel.hash not in timed:
            timed.add(kernel.hash)
            builds = other_builds(kernel)
            accesses = find_accesses(parse_kernel(kernel.asm["ttir"], kernel.name))
            with card.in_use():
                rehearsal = Rehearsal(card, launch, accesses)
                times = [*map(median, rehearsal.time([kernel, *builds], TURNS))]
                outputs = [rehearsal.compare(each) for each in builds]
            row = {"kernel": kernel.name, "grid": launch.grid, "times": times, "outputs": outputs}
            rows.append(row | {"ttgir": kernel.asm["ttgir"]})

    def turn(_: float) -> list[dict[str, Any]]:
        with watching_launches(on_launch):
            run()
        return rows

    return turn


def time_step(_: str, args: argparse.Namespace) -> Callable[[float], list[float]]:
    step = training_step()

    def milliseconds(block: Callable[[], Any]) -> float:
        with block():
            step()
            torch.cuda.synchronize()
            return 100 * timeit.timeit(lambda: (step(), torch.cuda.synchronize()), number=10)

    blocks = nullcontext, partial(tritonx.tuned, args.file)
    for block in blocks:
        with block(), inductor_chooses_later():
            step()
    return lambda _: [*map(median, zip(*([*map(milliseconds, blocks)] for _ in range(9))))]


@triton.jit
def set_to_one(pointer):
    tl.store(pointer, 1)


def time_launch(_: str, args: argparse.Namespace) -> Callable[[float], list[float]]:
    """The host's microseconds for a launch, before tritonx has touched Triton and under `tuned`."""
    launch = partial(set_to_one[(1,)], torch.zeros(1, device="cuda"))
    launch()

    def turn(_: float) -> list[float]:
        plain = min(timeit.repeat(launch, number=500, repeat=300))
        with tritonx.tuned(args.file):
            return [2000 * plain, 2000 * min(timeit.repeat(launch, number=500, repeat=300))]

    return turn


def report(times: dict[str, Any], file: Path) -> None:
    results = read_results(file)
    print(f"\n{results[0].card}, Triton {triton.__version__}, PyTorch {torch.__version__}\n")
    rows = [(name, row) for name in WORKLOADS for row in times.get(name, ())]
    rows = [(name, row) for name, row in rows if row["times"][0] >= SHORTEST]
    speedups = [[row["times"][0] / each for each in row["times"][1:]] for _, row in rows]
    print_table(
        ["Workload", "Kernel", "Stock, us", "tuned", "assign-layouts"],
        (
            [name, row["kernel"][:44], f"{row['times'][0]:.1f}", *(f"{n:.2f}" for n in found)]
            for (name, row), found in zip(rows, speedups)
        ),
    )
    summary = []
    for index, (way, found) in enumerate(zip(("tuned", "assign-layouts"), zip(*speedups))):
        wrong = sum(row["outputs"][index] == "different" for _, row in rows)
        figures = f"{geometric_mean(found):.3f}", f"{min(found):.3f}", f"{max(found):.2f}"
        summary.append([way, len(found), *figures, sum(n >= 1.1 for n in found), wrong])
    header = ["", "Kernels", "Geometric mean", "Worst", "Best", "10% faster", "Other outputs"]
    print_table(header, summary)

    names = {row["kernel"] for _, row in rows}
    timed = [(n.before, n) for n in results if n.kernel in names and n.before]
    if searches := [each.seconds for _, each in timed if each.seconds]:
        whole = geometric_mean(each.speedup for _, each in timed)
        alone = geometric_mean(before / (each.layouts_alone or before) for before, each in timed)
        print(f"By the tuner's own timing: {whole:.3f}, and {alone:.3f} with layouts alone.")
        print(f"{len(searches)} searches: median {median(searches):.1f} s, most {max(searches)} s.")
    for name, unit in ((STEP, "ms"), ("launch", "us")):
        if name in times:
            print("{}: {:.2f} {unit} stock, {:.2f} tuned.".format(name, *times[name], unit=unit))


if __name__ == "__main__":
    main()
