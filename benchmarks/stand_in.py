"""Compiles the examples with tritonx in the place of every call of Triton's layout pass.

python -m benchmarks.stand_in compares the final TTGIR with stock Triton's. It needs no GPU.
"""

import sys

from examples.kernels.stages import KERNELS, TARGETS, ir_at
from tests.wheel import LAYOUT_PASS, fingerprint, run_triton
from tritonx import inside_triton

from .measure import print_table


def final_ttgir(kernel: str, target: str) -> tuple[str, str]:
    """With tritonx standing in, and from stock Triton; both without locations."""
    with inside_triton(LAYOUT_PASS, replace=LAYOUT_PASS):
        ours = ir_at(kernel, target)
    return run_triton(ours), run_triton(ir_at(kernel, target))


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
