"""Compiles the examples with tritonx in the place of every call of Triton's layout pass.

python -m benchmarks.stand_in compares the final TTGIR with stock Triton's. It needs no GPU.
"""

import sys

from examples.kernels.stages import KERNELS, TARGETS, Compilation, Step, TritonModule, load_kernel
from tests.wheel import LAYOUT_PASS, fingerprint
from tritonx.host.hook import run_on_triton_module

from .measure import print_table


def run_steps(module: TritonModule, steps: list[Step], stand_in: str | None) -> TritonModule:
    """Runs Triton's passes, but the tritonx pipeline `stand_in`, if any, for its layout pass."""
    for step in steps:
        if not step.is_layout_pass:
            module = step(module)
        elif stand_in is not None:
            module = run_on_triton_module(module, stand_in)
    return module


def final_ttgir(kernel: str, target: str) -> tuple[str, str]:
    """With tritonx standing in, and from stock Triton."""
    compilation = Compilation(*load_kernel(kernel), TARGETS[target])
    ours = run_steps(compilation.ttir(), compilation.steps("ttgir"), LAYOUT_PASS)
    return ours.str_nodebug(), compilation.ttgir().str_nodebug()


def verdict(ours: str, theirs: str) -> str:
    if ours == theirs:
        return "same text"
    return "same module" if fingerprint(ours) == fingerprint(theirs) else "DIFFERENT"


def main() -> int:
    rows = [[name, *(verdict(*final_ttgir(name, gpu)) for gpu in TARGETS)] for name in KERNELS]
    print_table(["Kernel", *TARGETS], rows)
    return any("DIFFERENT" in row for row in rows)


if __name__ == "__main__":
    sys.exit(main())
