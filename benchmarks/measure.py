"""What the benchmarks share: finding inputs, timing, and printing tables."""

import argparse
import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

ROOT = Path(__file__).resolve().parents[1]
TRITONX_OPT = [str(Path(sys.executable).with_name("tritonx-opt"))]

_Result = TypeVar("_Result")

# A child starts with its parent's peak memory, so commands are started by this small process.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status) not in (0, sys.argv[2:3] == ["diff"]))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def ir_files(argument: str) -> list[Path]:
    """An argparse type: the IR files under a folder, or one file."""
    path = Path(argument).resolve()
    found = [path] if path.is_file() else sorted(path.rglob("*"))
    if files := [file for file in found if file.suffix in (".mlir", ".ttgir", ".ttir")]:
        return files
    raise argparse.ArgumentTypeError(f"no .mlir, .ttgir or .ttir file at {argument}")


def add_files_argument(parser: argparse.ArgumentParser) -> None:
    default = str(ROOT / "examples" / "kernels")
    parser.add_argument("files", nargs="?", type=ir_files, default=default, metavar="FOLDER")


def timed(action: Callable[..., _Result], *arguments: object) -> tuple[float, _Result]:
    gc.collect()
    start = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - start, result


def command_costs(commands: Sequence[Sequence[object]], repeats: int) -> list[Cost]:
    """The least time and peak memory of each command. They take turns, to share any noise."""
    rounds = [[_command_cost(command) for command in commands] for _ in range(repeats)]
    return [Cost(*map(min, zip(*runs))) for runs in zip(*rounds)]


def _command_cost(command: Sequence[object]) -> Cost:
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    report = subprocess.run(launcher, cwd=ROOT, capture_output=True, text=True, check=False)
    if report.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{report.stderr}")
    seconds, kilobytes = map(float, report.stdout.split())
    return Cost(seconds, kilobytes / 1024)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown whose columns also line up in a terminal."""
    cells = [header, ["---"] * len(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    print()
