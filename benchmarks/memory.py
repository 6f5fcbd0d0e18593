"""Compares `tritonx memory` with real compiles of the examples: python -m benchmarks.memory

It needs the Triton wheel and no GPU, and fails if a total differs from the compiler's.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from .measure import print_table

TARGETS = ("cuda:80", "cuda:90", "cuda:100", "hip:gfx942", "hip:gfx950")
BUILDS = {
    **dict.fromkeys(("matmul", "attention"), (TARGETS, (1, 2, 3, 4))),
    "persistent_matmul": (("cuda:90", "cuda:100"), (1, 2, 3, 4)),
    **dict.fromkeys(("softmax", "layer_norm", "scan"), (TARGETS, (3,))),
}
"""Each kernel's targets, and its numbers of stages."""

_PADDING = 64
"""Bytes by which advice may be off, since a stage has barriers too."""


def build(kernel: str, target: str, stages: int) -> tuple[Any, dict[str, Any]]:
    """The compiler's metadata, and our report on its finished TTGIR."""
    import triton

    from examples.kernels.stages import load_kernel
    from tritonx.host.triton.installed import gpu_target

    source, options = load_kernel(kernel)
    compiled = triton.compile(source, gpu_target(target), options | {"num_stages": stages})
    command = [Path(sys.executable).with_name("tritonx"), "memory", "--json", "-"]
    report = subprocess.check_output(command, input=compiled.asm["ttgir"], text=True)
    return compiled.metadata, json.loads(report)


def main() -> int:
    compared, equal = Counter[str](), Counter[str]()

    def compare(figure: str, name: str, ours: int, theirs: int, slack: int = 0) -> None:
        compared[figure] += 1
        if abs(ours - theirs) <= slack:
            equal[figure] += 1
        else:
            print(f"{name}: {figure} is {ours}, and the compiler's {theirs}")

    for kernel, (targets, stage_counts) in BUILDS.items():
        for target in targets:
            shared: dict[int, int] = {}
            for stages in stage_counts:
                name = f"{kernel}, {target}, {stages} stages"
                metadata, report = build(kernel, target, stages)
                shared[stages] = metadata.shared
                compare("shared memory", name, report["shared_bytes"], metadata.shared)
                if columns := getattr(metadata, "tmem_size", 0):
                    compare("tensor memory", name, report["tensor_memory"]["columns"], columns)
                advice = re.search(r"num_stages=(\d+).*? (\d+) bytes", " ".join(report["advice"]))
                if advice:
                    setting, size = map(int, advice.groups())
                    compare("advice", name, size, shared.get(setting, 0), _PADDING)
    print_table(["Figure", "Compared", "Equal"], [[f, compared[f], equal[f]] for f in compared])
    return any(equal[figure] < compared[figure] for figure in compared if figure != "advice")


if __name__ == "__main__":
    sys.exit(main())
