"""Runs Triton's machine code for every layout that the search proposes, against the original's.

    python -m tests.gpu.machine_code --builds 5000

Each kernel of `small_kernels` is also built with other numbers of warps, where `make_safe` lets it.
"""

import argparse
import os
import runpy
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import count, takewhile
from pathlib import Path

import numpy as np
import triton
from triton.compiler import ASTSource

from tests.gpu.small_kernels import SLOT, SLOTS, small_kernel
from tritonx.host.triton.installed import parse_kernel, print_kernel
from tritonx.interpreter import run_kernel
from tritonx.processes import JobError, Workers, default_worker_count
from tritonx.transforms.layouts.search.choices import apply_choice
from tritonx.transforms.layouts.search.climb import LayoutSearch
from tritonx.transforms.layouts.search.safety import UnsafeBuild, make_safe

N = 16
AGREES, ORIGINAL_WRONG, ORIGINAL_FAILS = "agree", "right where Triton's is wrong", "originals fail"
BOTH_WRONG = "otherwise wrong where Triton's is wrong"
FAULTS = WRONG, FAILS = "wrong", "fail to build or run"


class Gpu:
    def target(self):
        return triton.runtime.driver.active.get_current_target()

    def run(self, compiled, arrays):
        import torch

        tensors = [torch.from_numpy(each).cuda() for each in arrays]
        try:
            compiled[(1, 1, 1)](*tensors, N)
            return [each.cpu().numpy() for each in tensors]
        except RuntimeError as error:
            print(error, file=sys.stderr, flush=True)
            sys.exit(1)  # After a wild access, this worker cannot use the GPU again.


def inputs(kernel):
    random = np.random.default_rng(0)
    x, z = random.integers(0, 100, 2 * SLOT), random.integers(0, 4, SLOTS * SLOT, np.int32)
    return [x.astype(kernel.dtype), np.zeros(SLOTS * SLOT, kernel.dtype), z]


def compile_source(kernel, warps, folder, target):
    path = Path(folder, "kernel.py")
    path.write_text(kernel.source)
    pointer = "*" + kernel.dtype.replace("int", "i").replace("float", "fp")
    signature = {"x": pointer, "y": pointer, "z": "*i32", "n": "i32"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}
    source = ASTSource(runpy.run_path(str(path))["kernel"], signature, {}, aligned)
    return triton.compile(source, target, {"num_warps": warps})


def builds_of(kernel, stock, folder, target, announce):
    """The TTGIR of each other build, after announcing what it is."""
    search = LayoutSearch(parse_kernel(stock, "stock"))
    choices = [each.choice for each in (*search.neighbours({}), *search.best(sys.maxsize))]
    for choice in {repr(each): each for each in choices}.values():
        announce(f"the layouts {choice}")
        apply_choice(build := parse_kernel(stock, "stock"), choice)
        yield print_kernel(build)
    for warps in {max(kernel.warps // 2, 1), kernel.warps * 2} - {kernel.warps}:
        announce(f"{ORIGINAL_FAILS} with {warps} warps")
        build = parse_kernel(compile_source(kernel, warps, folder, target).asm["ttgir"], "build")
        announce(f"{warps} warps")
        try:
            make_safe(parse_kernel(stock, "stock"), build)
        except UnsafeBuild:
            continue
        yield print_kernel(build)


def try_kernel(kernel, device, folder, deadline):
    """Appends a line to `folder/log` before and after each build, since Triton may abort."""
    with open(Path(folder, "log"), "a", buffering=1) as log:
        os.dup2(log.fileno(), 2)
        os.environ["TRITON_CACHE_DIR"] = str(Path(folder).parent / "cache")
        announce = partial(print, "trying", file=log)
        announce(ORIGINAL_FAILS)
        original = compile_source(kernel, kernel.warps, folder, target := device.target())
        expected, stock = device.run(original, inputs(kernel)), original.asm["ttgir"]
        announce("the search")
        for text in builds_of(kernel, stock, folder, target, announce):
            (path := Path(folder, "build.ttgir")).write_text(text)
            found = device.run(triton.compile(str(path), target), inputs(kernel))
            print("result", verdict(kernel, stock, expected, found), file=log)
            if time.time() > deadline:
                break


def verdict(kernel, stock, expected, found):
    """Where two builds differ, the interpreter tells which is right."""
    if all(map(np.array_equal, expected, found)):
        return AGREES
    run_kernel(parse_kernel(stock, "stock"), 1, *(right := inputs(kernel)), N)
    if all(map(np.array_equal, right, found)):
        return ORIGINAL_WRONG
    if not all(map(np.array_equal, right, expected)):
        return BOTH_WRONG
    places = [np.flatnonzero(a != b) for a, b in zip(right, found)]
    details = [(len(at), at[:4], a[at[:4]], b[at[:4]]) for at, a, b in zip(places, right, found)]
    return f"{WRONG}: (count, places, right, found) in x, y, z: {details}"


def compare(builds, seconds, device, workers, kernels):
    """Tallies the builds of `kernels`, pairs of a seed and a kernel, and prints each fault."""
    tally, deadline = Counter(), time.time() + seconds

    def jobs(root):
        def goes_on(_):
            return tally["builds"] < builds and time.time() < deadline

        for seed, kernel in takewhile(goes_on, kernels):
            (folder := Path(root, str(seed))).mkdir()
            yield (seed, kernel, folder), partial(try_kernel, kernel, device, folder, deadline)

    with tempfile.TemporaryDirectory() as root, Workers(workers, time_limit=seconds + 5) as pool:
        for (seed, kernel, folder), error in pool.run_all(jobs(root)):
            outcomes = [*read_log((folder / "log").read_text(), error)]
            kinds = [outcome.partition(":")[0] for _, outcome in outcomes]
            tally.update(kinds, kernels=1, builds=len(kinds) - kinds.count(ORIGINAL_FAILS))
            if set(kinds) - {AGREES, ORIGINAL_FAILS}:
                body = kernel.source.rpartition("@triton.jit")[2]
                print(f"seed {seed}, {kernel.dtype}, {kernel.warps} warps, {Counter(kinds)}:{body}")
                odd = [each for each in outcomes if each[1] != AGREES]
                odd.sort(key=lambda each: not each[1].startswith(FAULTS))
                print(*(f"  {build}\n    {outcome}" for build, outcome in odd[:2]), sep="\n")
    return tally


def read_log(text, error):
    """Each build, with what came of it."""
    build, messages = "", []
    for line in text.splitlines():
        word, _, rest = line.partition(" ")
        if word == "trying":
            build, messages = rest, []
        elif word == "result":
            yield build, rest
        else:
            messages.append(line[:300])
    if isinstance(error, JobError):
        kind = ORIGINAL_FAILS if build.startswith(ORIGINAL_FAILS) else FAILS
        yield build, f"{kind}: {str(error)[-300:]} {messages[:3]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=int, default=5000, help="start no kernel after so many")
    parser.add_argument("--seconds", type=float, default=3600, help="start no build after so long")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    import torch  # noqa: F401  Once, for all the workers. Only they may touch the GPU.

    kernels = ((seed, small_kernel(seed)) for seed in count(options.first_seed))
    tally = compare(options.builds, options.seconds, Gpu(), default_worker_count(), kernels)
    print(f"Triton {triton.__version__}:", ", ".join(f"{n} {what}" for what, n in tally.items()))
    return int(any(tally[each] for each in FAULTS) or tally["builds"] < options.builds)


if __name__ == "__main__":
    sys.exit(main())
