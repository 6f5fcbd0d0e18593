"""Runs the examples on an NVIDIA GPU, compiled both ways: python -m benchmarks.gpu

It needs PyTorch. It fails unless the outputs match and tritonx's kernels are within 3% in time.
"""

import math
import statistics
import sys
from collections.abc import Callable
from typing import NamedTuple

import torch
import triton
from triton.testing import do_bench

from examples.kernels.stages import KERNELS, load_kernel
from tests.wheel import LAYOUT_PASS
from tritonx import inside_triton

from .measure import print_table

ROUNDS = 8
TOLERANCE = 0.03

Launch = Callable[[], object]


class Problem(NamedTuple):
    grid: tuple[int, int, int]
    arguments: list[torch.Tensor | int]
    output: torch.Tensor
    expected: torch.Tensor


def normal(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def attention(heads: int = 32, length: int = 4096) -> Problem:
    q, k, v, out = (normal(1, heads, length, 64, dtype=torch.half) for _ in range(4))
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    return Problem((length // 128, heads, 1), [q, k, v, out, length], out, expected)


def matmul(side: int = 4096) -> Problem:
    a, b, c = (normal(side, side, dtype=torch.half) / 8 for _ in range(3))
    bias = normal(side, dtype=torch.half)
    grid = (side // 128, side // 128, 1)
    return Problem(grid, [a, b, bias, c, side, side], c, torch.relu(a @ b + bias))


def softmax(rows: int = 65536, width: int = 1008) -> Problem:
    x, y = 4 * normal(rows, width), normal(rows, width)
    return Problem((rows // 4, 1, 1), [x, y, width], y, torch.softmax(x, 1))


def layer_norm(rows: int = 65536, width: int = 1008) -> Problem:
    x, y = (normal(rows, width, dtype=torch.half) for _ in range(2))
    scale, shift = normal(width), normal(width)
    expected = torch.nn.functional.layer_norm(x.float(), [width], scale, shift).half()
    return Problem((rows // 4, 1, 1), [x, scale, shift, y, normal(rows), width], y, expected)


def scan(rows: int = 16384, length: int = 2048) -> Problem:
    gate, x, h = normal(rows, length).sigmoid(), normal(rows, length), normal(rows, length)
    expected = x.clone()
    for t in range(1, length):
        expected[:, t] += gate[:, t] * expected[:, t - 1]
    return Problem((rows // 4, 1, 1), [gate, x, h, length], h, expected)


PROBLEMS: dict[str, Callable[[], Problem]] = {
    problem.__name__: problem for problem in (attention, matmul, softmax, layer_norm, scan)
}


def compile_with(kernel: str, stand_in: list[str]) -> triton.compiler.CompiledKernel:
    source, options = load_kernel(kernel)
    with inside_triton(stand_in, replace=LAYOUT_PASS):
        return triton.compile(source, options=options)


def times_in_turns(first: Launch, second: Launch) -> tuple[float, float]:
    """Median milliseconds. The order is A B B A, as a card's speed depends on what it just ran."""
    times: dict[Launch, list[float]] = {first: [], second: []}
    for launch in (first, second, second, first) * ROUNDS:
        times[launch].append(do_bench(launch, return_mode="median"))
    return statistics.median(times[first]), statistics.median(times[second])


def measure(kernel: str) -> tuple[list[str], bool]:
    problem = PROBLEMS[kernel]()
    source, options = load_kernel(kernel)
    arguments = [*problem.arguments, *source.constants.values()]

    def output_of(launch: Launch) -> torch.Tensor:
        problem.output.fill_(math.nan)
        launch()
        return problem.output.clone()

    def launcher(compiled: triton.compiler.CompiledKernel) -> Launch:
        return lambda: compiled[problem.grid](*arguments)

    def jit() -> triton.compiler.CompiledKernel:
        return source.fn[problem.grid](*arguments, **options)

    stock, ours = jit(), compile_with(kernel, [LAYOUT_PASS])
    reference = output_of(launcher(stock))
    torch.testing.assert_close(reference, problem.expected, atol=1e-2, rtol=1e-2)
    identical = torch.equal(output_of(launcher(ours)), reference)
    with inside_triton("cse"):
        hooked = jit() is not stock and torch.equal(output_of(jit), reference)
    hooked &= jit() is stock

    stock_ms, our_ms = times_in_turns(launcher(stock), launcher(ours))
    no_pass_ms = do_bench(launcher(compile_with(kernel, [])), return_mode="median")
    row = [
        kernel,
        f"{1000 * stock_ms:.1f}",
        f"{1000 * our_ms:.1f}",
        f"{our_ms / stock_ms:.3f}",
        f"{no_pass_ms / stock_ms:.2f}",
        "same bits" if identical else "DIFFERENT",
        "same" if ours.asm["sass"] == stock.asm["sass"] else "other",
        "same bits" if hooked else "FAILED",
    ]
    return row, identical and hooked and our_ms <= (1 + TOLERANCE) * stock_ms


def main() -> int:
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}\n")
    rows, passed = zip(*map(measure, KERNELS))
    header = ["Kernel", "Triton (µs)", "tritonx (µs)", "Ratio", "Ratio with no layout pass"]
    print_table([*header, "Output", "Machine code", "Under the hook"], rows)
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
