"""Counts the ops that insertvalue forwarding saves: python -m benchmarks.forwarding [FOLDER]

Files in the LLVM dialect are counted before and after `-llvm-forward-insertvalue`. The others are
lowered by `-tritongpu-lower-register-ops`, without forwarding and with it.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import tritonx

from .measure import add_files_argument, print_table

LOWERING = "tritongpu-lower-register-ops"


def count(path: Path, pipeline: str | None) -> tuple[int, int, int]:
    """All ops, the inserts and the extracts."""
    module = tritonx.parse(path.read_text(), str(path))
    if pipeline is not None:
        tritonx.run(module, pipeline)
    names = Counter(op.name for op in module.walk())
    return names.total(), names["llvm.insertvalue"], names["llvm.extractvalue"]


def compare(title: str, paths: Sequence[Path], before: str | None, after: str) -> None:
    if not paths:
        return
    rows = [(path.name, (*count(path, before), *count(path, after))) for path in paths]
    rows.append(("all", tuple(map(sum, zip(*(counts for _, counts in rows))))))
    print_table(
        (title, "Ops", "Inserts", "Extracts"),
        [(name, *(f"{a:,} -> {b:,}" for a, b in zip(n[:3], n[3:]))) for name, n in rows],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_files_argument(parser)
    files = parser.parse_args().files
    lowered = [path for path in files if "llvm.func" in path.read_text()]
    others = [path for path in files if path not in lowered]
    compare("Before -> after forwarding", lowered, None, "llvm-forward-insertvalue")
    compare("Lowered without -> with", others, f"{LOWERING}{{forward=false}}", LOWERING)


if __name__ == "__main__":
    main()
