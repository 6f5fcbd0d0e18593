"""Times whole training steps on a GPU, stock and with each way of making them faster.

    python -m benchmarks.steps FOLDER [--models bert vit] [--variants tune both] [--budget SECONDS]
    python -m benchmarks.steps FOLDER --report      # the table and the chart again; needs no GPU

1. A process for each model compiles it and records its launches, and another does so with
   coordinate descent. They all run at once, but only one at a time may time anything.
2. Each recording is searched, with the card to itself, for `--budget` seconds.
3. A fresh process for each model loads all variants and times them in turns. Time in Triton's
   kernels and on the card is the profiler's. The step is timed without the profiler.

FOLDER gets `steps.json`, which is written after each model, `steps.svg`, the tuning files and the
logs. A later run reuses the files that it finds there: it keeps what the descent chose, and goes
on with each search. With `--budget 0` it only times.
"""

import argparse
import fcntl
import json
import logging
import multiprocessing
import os
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib.metadata import version
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from typing import Any

import tritonx
from benchmarks.steps_report import report
from tritonx import tuning

MODELS = ("bert", "efficientnet", "decoder", "vit", "bert-dynamic")
HELD_OUT = ("gpt2", "mixer")  # No rule or constant was chosen with their kernels in view.
VARIANTS = ("descent", "tune", "both", "fast-math", "optimized")
SEARCHED = ("tune", "both", "fast-math")
WITH_DESCENT = ("descent", "both")
TURNS, STEPS_A_TURN = 6, 3

START = time.monotonic()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", choices=(*MODELS, *HELD_OUT, "tiny"), default=MODELS)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--budget", type=float, default=40, help="seconds for each search")
    parser.add_argument("--cold", action="store_true", help="also time the first model's compile")
    parser.add_argument("--report", action="store_true", help="only read FOLDER/steps.json")
    args = parser.parse_args()
    args.folder, args.variants = args.folder.absolute(), [*dict.fromkeys(args.variants)]
    if not args.report:
        args.folder.mkdir(parents=True, exist_ok=True)
        run(args)
    report(args.folder / "steps.json")


def run(args: argparse.Namespace) -> None:
    folder, variants = args.folder, args.variants
    recorders = {name: start(record_stock, name, args) for name in args.models}
    missing = [name for name in args.models if not file_of(folder, name, "descent").exists()]
    descents = [start(record_descent, n, args) for n in missing if {*WITH_DESCENT} & {*variants}]
    timers = {n: start(time_variants, n, args) for n, pipe in recorders.items() if receive(pipe)}
    for pipe in (*descents, *timers.values()):  # From then on, Inductor has nothing to time.
        receive(pipe)

    def collect(wait: bool) -> None:
        for name in [name for name, pipe in timers.items() if wait or pipe.poll()]:
            if receive(pipe := timers.pop(name)):
                pipe.send("time")
                if found := receive(pipe):
                    save(folder, name, found)

    for name, pipe in [*timers.items()]:
        for variant in (each for each in variants if each != "optimized"):
            if variant in SEARCHED and name in timers:
                search(name, variant, args)
            collect(wait=False)  # While nothing compiles, for a step also needs the host.
            with suppress(OSError):
                pipe.send(variant)
    collect(wait=True)
    if args.cold:
        ways = ["stock", "inside_triton", *(n for n in ("tune", "optimized") if n in variants)]
        pipes = {way: start(time_compile, args.models[0], args, way) for way in ways}
        save(folder, args.models[0], {"compile_seconds": {n: receive(pipes[n]) for n in ways}})


def search(name: str, variant: str, args: argparse.Namespace) -> None:
    recording = args.folder / f"{name}.{'descent' if variant == 'both' else 'stock'}.recording"
    log = logging.getLogger("tritonx.tuning")
    log.setLevel(logging.DEBUG)
    log.propagate, log.handlers = (
        False,
        [logging.FileHandler(args.folder / f"{name}.{variant}.log")],
    )
    options = {"budget": args.budget, "fast_math": variant == "fast-math", "quiet": True}
    try:
        with to_itself("card", args.folder):
            results = tuning.replay(file_of(args.folder, name, variant), recording, **options)
    except tritonx.Error as error:
        return say(f"{name}, {variant}: {error}")
    summary = tuning.format_results(results).splitlines()[-1]
    say(f"{name}, {variant}: {sum(each.candidates for each in results)} candidates. {summary}")


def record_stock(name: str, args: argparse.Namespace, _: Connection) -> bool:
    """It also fills the caches for `optimized`, which the process that times then finds."""
    training = start_training(name, args.folder)
    with tuning.record(afresh(args.folder / f"{name}.stock.recording")):
        training.step()
    say(f"{name} is recorded")
    if "optimized" in args.variants:
        with tritonx.optimized():
            training.step()
    return True


def record_descent(name: str, args: argparse.Namespace, _: Connection) -> bool:
    """A tuning file without winners keeps what the descent has chosen."""
    from benchmarks.descent import descend

    training = start_training(name, args.folder)
    recording = afresh(args.folder / f"{name}.descent.recording")
    with tuning.record(os.path.join(tempfile.mkdtemp(), "unused")):  # So that it traces only once.
        descend(lambda: training.step(descent=True))
    with tuning.record(recording):
        training.step(descent=True)
    tuning.replay(file_of(args.folder, name, "descent"), recording, budget=0, quiet=True)
    say(f"{name} has descended")
    return True


def time_variants(name: str, args: argparse.Namespace, pipe: Connection) -> dict[str, Any]:
    """It loads each variant while the next one is being searched."""
    import torch

    training = start_training(name, args.folder)
    rows: dict[str, dict[str, Any]] = {}
    with tritonx.inside_triton([]):  # The first block discards the graphs that came before it.
        pass
    gradients = []

    def load(variant: str) -> None:
        file = file_of(args.folder, name, variant)
        with block_of(variant, file) as uses:
            rows[variant] = row = {"loss": training.step(variant in WITH_DESCENT).item()}
        gradients[1:] = [training.gradient()]
        row["gradient_error"] = ((gradients[-1] - gradients[0]).norm() / gradients[0].norm()).item()
        if variant in SEARCHED:
            row["winners"] = sum(bool(each.choice) for each in tuning.read_results(file))
            row["applied"] = len({each.result.ir for each in uses if each.applied})
            row["problems"] = [f"{n.kernel} {n.problem}" for n in uses if n.problem]
        torch.cuda.empty_cache()

    for variant in ("stock", *{"optimized"} & {*args.variants}):
        load(variant)
    pipe.send("loaded")
    for _ in {*args.variants} - {"optimized"}:
        if file_of(args.folder, name, variant := pipe.recv()).exists():
            load(variant)
    pipe.send("ready")
    pipe.recv()
    turns: dict[str, list[tuple[Counter[str], float]]] = {variant: [] for variant in rows}
    with to_itself("card", args.folder), warnings.catch_warnings(action="ignore"):
        for turn in range(TURNS):
            # A card that has been busy for longer has a slower clock, so no variant is always last.
            for variant, found in [*turns.items()][:: -1 if turn % 2 else 1]:
                with block_of(variant, file_of(args.folder, name, variant)):
                    found.append(time_steps(training, variant in WITH_DESCENT))
    for variant, found in turns.items():
        ours = [
            {n: time for n, time in each.items() if n.startswith("triton_")} for each, _ in found
        ]
        rows[variant] |= {
            "triton_us": median(sum(each.values()) for each in ours),
            "card_us": median(each.total() for each, _ in found),
            "step_us": median(step for _, step in found),
            "kernels_us": {n: round(median(each.get(n, 0) for each in ours), 1) for n in ours[0]},
        }
    versions = f"Triton {version('triton')}, PyTorch {torch.__version__}"
    machine = f"{torch.cuda.get_device_name()}, {versions}"
    return {"machine": machine, "budget": args.budget, "variants": rows}


def time_steps(training: Any, descent: bool) -> tuple[Counter[str], float]:
    """The microseconds of one step: on the card, by the name of the kernel, and as a whole."""
    import torch

    def steps() -> None:
        for _ in range(STEPS_A_TURN):
            training.step(descent)

    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    training.step(descent)
    training.step(descent)
    start.record()
    steps()
    end.record()
    torch.cuda.synchronize()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        steps()
        torch.cuda.synchronize()
    times = Counter[str]()
    for event in profile.profiler.kineto_results.events():
        if event.device_type() == torch.autograd.DeviceType.CUDA and not event.is_user_annotation():
            times[event.name()] += event.duration_ns() / 1000 / STEPS_A_TURN
    return times, 1000 * start.elapsed_time(end) / STEPS_A_TURN


def time_compile(name: str, args: argparse.Namespace, _: Connection, variant: str) -> float:
    """The seconds of the first step with empty caches. The variants take the cores in turn."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=f"{cache}/triton")
        training = start_training(name, args.folder)
        with to_itself("cores", args.folder):
            started = time.monotonic()
            with block_of(variant, file_of(args.folder, name, variant)):
                training.step().item()
            return round(time.monotonic() - started, 1)


def start_training(name: str, folder: Path) -> Any:
    """Inductor's timing takes the lock, for other work on the card would spoil its choices."""
    import torch
    from torch._inductor.async_compile import AsyncCompile
    from torch._inductor.runtime.benchmarking import benchmarker
    from torch._inductor.runtime.compile_tasks import _set_triton_ptxas_path

    _set_triton_ptxas_path()  # As in Inductor's workers, so that this process finds their kernels.
    AsyncCompile.wakeup()
    from benchmarks.models import Training

    benchmarker.benchmark_gpu = to_itself("card", folder)(benchmarker.benchmark_gpu)
    torch._dynamo.config.recompile_limit = 4 * len(VARIANTS)
    training = Training(name)
    AsyncCompile.wait_pool_ready()
    return training


def block_of(variant: str, file: Path) -> AbstractContextManager[Any]:
    if variant == "stock":
        return nullcontext()
    if variant == "inside_triton":
        return tritonx.inside_triton("tritongpu-remove-layout-conversions")
    return tritonx.optimized() if variant == "optimized" else tritonx.tuned(file)


def afresh(recording: Path) -> Path:
    recording.unlink(missing_ok=True)  # It would be added to.
    return recording


def file_of(folder: Path, name: str, variant: str) -> Path:
    return folder / f"{name}.{variant}.json"


@contextmanager
def to_itself(resource: str, folder: Path) -> Generator[None]:
    with open(folder / f"{resource}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def start(job: Callable[..., object], name: str, args: argparse.Namespace, *more: str) -> Any:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=serve, args=(job, name, args, theirs, START, *more), daemon=True).start()
    theirs.close()
    return ours


def serve(job: Any, name: str, args: Any, pipe: Connection, started: float, *more: str) -> None:
    global START
    START = started
    pipe.send(job(name, args, pipe, *more))


def receive(pipe: Connection) -> Any:
    """None if the process has failed. It has printed why."""
    try:
        return pipe.recv()
    except (EOFError, OSError):
        return None


def save(folder: Path, name: str, found: dict[str, Any]) -> None:
    file = folder / "steps.json"
    content = json.loads(file.read_text()) if file.exists() else {}
    content[name] = content.get(name, {}) | found
    file.write_text(json.dumps(content, indent=1) + "\n")
    times = {variant: round(row["triton_us"]) for variant, row in found.get("variants", {}).items()}
    say(f"{name}: {times or found}")


def say(text: str) -> None:
    print(f"{time.monotonic() - START:4.0f} s  {text}", flush=True)


if __name__ == "__main__":
    main()
