"""Times tritonx beside the Triton wheel: python -m benchmarks.speed [FOLDER]"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import tritonx
from tests import wheel
from tritonx.pipeline.running import run_passes

from .measure import TRITONX_OPT, add_files_argument, command_costs, print_table, timed

FORWARD_PASS = "llvm-forward-insertvalue"
TRITON_NAMES = {FORWARD_PASS: "canonicalize-llvm-ir"}
"""Triton's nearest pass, where it has another name."""
WHOLE = "parse, main pass and print"

TRITON_OPT = [
    sys.executable,
    "-c",
    "import sys, pathlib, tests.wheel as wheel;"
    "print(wheel.run_triton(pathlib.Path(sys.argv[1]).read_text(), *sys.argv[2:]))",
]
XDSL_OPT = "from xdsl.tools.xdsl_opt import main; main()"
HIDE_PLUGIN = """
import importlib.metadata as metadata
entry_points = metadata.entry_points
metadata.entry_points = lambda **where: [p for p in entry_points(**where) if p.name != "tritonx"]
"""


def main_pass(path: Path) -> str:
    return FORWARD_PASS if "llvm.func" in path.read_text() else wheel.LAYOUT_PASS


def our_phases(path: Path) -> dict[str, float]:
    text, first = path.read_text(), main_pass(path)
    seconds: dict[str, float] = {}
    for name in ("cse", "canonicalize", first):
        seconds["parse and verify"], module = timed(tritonx.parse, text)
        seconds[name], _ = timed(run_passes, module, name, tritonx.new_context())
    seconds["print"], _ = timed(tritonx.to_text, module)
    seconds["verify alone"], _ = timed(tritonx.verify, module)
    return seconds


def triton_phases(path: Path) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for name in ("cse", "canonicalize", main_pass(path)):
        seconds["parse and verify"], module = timed(wheel.load_module, path)
        seconds[name], _ = timed(wheel.apply_passes, module, TRITON_NAMES.get(name, name))
    seconds["print"], _ = timed(module.str_nodebug)
    seconds["verify alone"], _ = timed(module.verify)
    return seconds


def report_phases(files: list[Path]) -> None:
    """Each file is timed once, so that only what files have in common comes from a cache."""
    ours: Counter[str] = Counter()
    theirs: Counter[str] = Counter()
    our_phases(files[0])  # Loads both compilers.
    triton_phases(files[0])
    for path in files:
        for total, seconds in ((ours, our_phases(path)), (theirs, triton_phases(path))):
            whole = seconds["parse and verify"] + seconds[main_pass(path)] + seconds["print"]
            total.update(seconds | {WHOLE: whole})
    phases = [*(phase for phase in ours if phase != WHOLE), WHOLE]
    print_table(
        [f"Once loaded, {len(files)} files", "tritonx (ms)", "Triton (ms)", "Ratio"],
        [compared(phase, 1000 * ours[phase], 1000 * theirs[phase]) for phase in phases],
    )


def report_commands(files: list[Path], empty: Path, repeats: int) -> None:
    median = sorted(files, key=lambda path: path.stat().st_size)[len(files) // 2]
    name = main_pass(median)
    our_start, their_start, ours, theirs, with_plugin, without_plugin = command_costs(
        [
            [*TRITONX_OPT, empty],
            [*TRITON_OPT, empty],
            [*TRITONX_OPT, median, f"-{name}"],
            [*TRITON_OPT, median, TRITON_NAMES.get(name, name)],
            [sys.executable, "-c", XDSL_OPT, empty],
            [sys.executable, "-c", HIDE_PLUGIN + XDSL_OPT, empty],
        ],
        repeats,
    )
    print_table(
        ["Whole command", "tritonx", "Triton", "Ratio"],
        [
            compared("start-up (ms)", 1000 * our_start.seconds, 1000 * their_start.seconds),
            compared(f"{median.name} (ms)", 1000 * ours.seconds, 1000 * theirs.seconds),
            compared("its peak memory (MB)", ours.megabytes, theirs.megabytes),
        ],
    )
    print_table(
        ["xdsl-opt", "With tritonx (ms)", "Without (ms)", "Ratio"],
        [compared("an empty module", 1000 * with_plugin.seconds, 1000 * without_plugin.seconds)],
    )


def compared(name: str, ours: float, theirs: float) -> list[str]:
    return [name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_files_argument(parser)
    parser.add_argument("--repeats", type=int, default=9, help="runs of each whole command")
    args = parser.parse_args()
    report_phases(args.files)
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.mlir")
        empty.write_text("builtin.module {}")
        report_commands(args.files, empty, args.repeats)


if __name__ == "__main__":
    main()
