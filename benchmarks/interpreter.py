"""Compares the interpreter's outputs with an NVIDIA GPU's: python -m benchmarks.interpreter

Each example is compiled for the GPU and launched there, and the same compile's final TTGIR is
interpreted on the same inputs. It needs PyTorch, and fails if they differ by more than rounding.
"""

import sys

import numpy as np
import torch
import triton

import tritonx
from examples.kernels.stages import load_kernel
from tritonx.interpreter import run_kernel

from .gpu import PROBLEMS, Problem, normal
from .measure import print_table

SIZES = {
    "attention": (2, 512),
    "matmul": (512,),
    "softmax": (64, 1008),
    "layer_norm": (64, 1008),
    "scan": (16, 1024),
}
LIMITS = {"float16": 2e-3, "float32": 1e-5}
"""For a difference, relative to the largest output."""


def persistent_matmul(m: int = 400, n: int = 528, k: int = 464) -> Problem:
    a, b, c = (normal(*shape, dtype=torch.half) / 8 for shape in ((m, k), (n, k), (m, n)))
    return Problem((4, 1, 1), [a, b, c, m, n, k], c, a @ b.T)


def compare(kernel: str, problem: Problem) -> tuple[list[object], bool]:
    source, options = load_kernel(kernel)
    on_cpu = [x.cpu().numpy().copy() if torch.is_tensor(x) else x for x in problem.arguments]
    compiled = triton.compile(source, options=options)
    compiled[problem.grid](*problem.arguments, *source.constants.values())
    module = tritonx.parse(compiled.asm["ttgir"])
    run_kernel(module, problem.grid, *on_cpu)

    pairs = [(x.cpu().numpy(), y) for x, y in zip(problem.arguments, on_cpu) if torch.is_tensor(x)]
    errors = [np.abs(real.astype(float) - ours).max() / np.abs(real).max() for real, ours in pairs]
    real, ours = next(pair for pair in pairs if np.array_equal(pair[0], problem.output.cpu()))
    waits = sum("wait" in op.name for op in module.walk())
    row = [
        kernel,
        waits,
        real.dtype,
        real.size,
        f"{np.mean(real == ours):.1%}",
        f"{max(errors):.1e}",
    ]
    return row, all(error <= LIMITS[x.dtype.name] for error, (x, _) in zip(errors, pairs))


def main() -> int:
    torch.manual_seed(0)
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    print(f"{torch.cuda.get_device_name()}, Triton {triton.__version__}\n")
    problems = {kernel: PROBLEMS[kernel](*sizes) for kernel, sizes in SIZES.items()}
    problems["persistent_matmul"] = persistent_matmul()
    rows, passed = zip(*(compare(*each) for each in problems.items()))
    print_table(["Kernel", "Waits", "Output", "Values", "Equal", "Largest difference"], rows)
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
