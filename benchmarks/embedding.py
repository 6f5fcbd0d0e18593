"""Times the little compiler's kernels against the same ones in `@triton.jit`, on a GPU.

    python -m benchmarks.embedding

Both of a pair are launched from CUDA graphs, in turns, and each figure is a median.
"""

import statistics

import torch
import triton
import triton.language as tl

import tritonx
from examples import little_compiler

SIZE, (ROWS, WIDTH), (M, N, K) = 50_000_000, (16384, 1000), (4096, 4096, 2048)
PROGRAM = f"""
nn.swiglu @swiglu [{SIZE}]
nn.softmax @softmax [{ROWS}, {WIDTH}]
nn.matmul @matmul [{M}, {N}, {K}]
"""
LAUNCHES, TURNS = 20, 15


@triton.jit
def swiglu(xs, ys, output, SIZE: tl.constexpr):
    offsets = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    inside = offsets < SIZE
    x, y = tl.load(xs + offsets, inside), tl.load(ys + offsets, inside)
    tl.store(output + offsets, x / (1 + tl.exp(-x)) * y, inside)


@triton.jit
def softmax(source, output, WIDTH: tl.constexpr):
    offsets = tl.program_id(0) * WIDTH + tl.arange(0, 1024)
    inside = tl.arange(0, 1024) < WIDTH
    x = tl.load(source + offsets, inside, -float("inf"))
    powers = tl.exp(x - tl.max(x))
    tl.store(output + offsets, powers / tl.sum(powers), inside)


@triton.jit
def matmul(a, b, c, N: tl.constexpr, K: tl.constexpr):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, K, 64):
        depth = start + tl.arange(0, 64)
        left = tl.load(a + rows[:, None] * K + depth[None, :])
        total = tl.dot(left, tl.load(b + depth[:, None] * N + columns[None, :]), total)
    tl.store(c + rows[:, None] * N + columns[None, :], total.to(tl.float16))


WRITTEN = {"swiglu": (swiglu, SIZE), "softmax": (softmax, WIDTH), "matmul": (matmul, N, K)}


def captured(launch, arguments, output, expected) -> torch.cuda.CUDAGraph:
    launch(*arguments)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for _ in range(LAUNCHES):
            launch(*arguments)
    output.zero_()
    graph.replay()
    torch.testing.assert_close(output, expected, rtol=1e-5, atol=1e-7)
    return graph


def microseconds(graph: torch.cuda.CUDAGraph) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return 1000 * start.elapsed_time(end) / LAUNCHES


def main() -> None:
    module, tests = little_compiler.lower(PROGRAM)
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}")
    for name, kernel in tritonx.compile(module).items():
        grid, inputs, right = tests[name]
        expected, *tensors = (torch.tensor(x, device="cuda") for x in (right, *inputs))
        tensors.append(output := torch.empty_like(expected))
        function, *sizes = WRITTEN[name]
        pair = [
            captured(kernel[grid], tensors, output, expected),
            captured(function[grid], [*tensors, *sizes], output, expected),
        ]
        turns = [[*map(microseconds, pair)] for _ in range(TURNS)]
        ours, jit = map(statistics.median, zip(*turns))
        print(f"{name:8} {ours:7.1f} us, @triton.jit {jit:7.1f} us, ratio {ours / jit:.3f}")


if __name__ == "__main__":
    main()
