"""How time and memory grow with ten times the input: python -m benchmarks.growth [SHAPE...]

Each shape tempts a pass to walk the same ops again and again. Time is taken once loaded, since
start-up varies by more than the smallest inputs take. Memory is a command's, less that of start-up.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import tritonx

from .measure import TRITONX_OPT, command_costs, print_table, timed


def tile(per_thread: int) -> str:
    layout = (
        f"sizePerThread = [{per_thread}], threadsPerWarp = [32], warpsPerCTA = [2], order = [0]"
    )
    return f"tensor<256xi32, #ttg.blocked<{{{layout}}}>>"


def kernel(arguments: str, result: str, body: Iterable[str]) -> str:
    return "\n".join(
        [
            f"!narrow = {tile(1)}",
            f"!wide = {tile(2)}",
            'module attributes {"ttg.num-warps" = 2 : i32} {',
            f"tt.func @kernel({arguments}) -> {result} {{",
            *body,
            "}}",
        ]
    )


def converted_chain(size: int, start: str) -> str:
    """A chain of squares, every link of which is converted and added to a total."""
    body = [start]
    for i in range(size):
        body += [
            f"%link{i + 1} = arith.muli %link{i}, %link{i} : !narrow",
            f"%wide{i} = ttg.convert_layout %link{i + 1} : !narrow -> !wide",
            f"%total{i + 1} = arith.addi %total{i}, %wide{i} : !wide",
        ]
    body.append(f"tt.return %total{size} : !wide")
    return kernel("%fixed: !narrow, %total0: !wide", "!wide", body)


def free_chain(size: int) -> str:
    """The chain starts from a range, which is free in any layout."""
    start = "%link0 = tt.make_range {start = 0 : i32, end = 256 : i32} : !narrow"
    return converted_chain(size, start)


def anchored_chain(size: int) -> str:
    """The chain starts from an argument, whose layout cannot change."""
    return converted_chain(size, "%link0 = arith.addi %fixed, %fixed : !narrow")


def carried_values(size: int) -> str:
    """A loop that passes each carried value on to the next. Only the first is used."""
    slots = range(size)
    types = ", ".join("!narrow" for _ in slots)
    carried = ", ".join(f"%old{i} = %init" for i in slots)
    body = [
        f"%out:{size} = scf.for %i = %n to %end step %n iter_args({carried}) -> ({types}) : i32 {{",
        *(f"%new{i} = arith.muli %old{i}, %old{max(i - 1, 0)} : !narrow" for i in slots),
        f"scf.yield {', '.join(f'%new{i}' for i in slots)} : {types}",
        "}",
        "tt.return %out#0 : !narrow",
    ]
    return kernel("%init: !narrow, %n: i32, %end: i32", "!narrow", body)


def struct_members(size: int) -> str:
    """A struct that is filled, and then read from its oldest member to its newest."""
    slots = range(size)
    lines = [
        f"!registers = !llvm.struct<({', '.join('i32' for _ in slots)})>",
        "llvm.func @kernel(%total0: i32, %packed0: !registers) -> i32 {",
        *(
            f"%packed{i + 1} = llvm.insertvalue %total0, %packed{i}[{i}] : !registers"
            for i in slots
        ),
    ]
    for i in slots:
        lines.append(f"%member{i} = llvm.extractvalue %packed{size}[{i}] : !registers")
        lines.append(f"%total{i + 1} = llvm.mul %total{i}, %member{i} : i32")
    return "\n".join([*lines, f"llvm.return %total{size} : i32", "}"])


SHAPES: dict[str, tuple[Callable[[int], str], str]] = {
    "free-chain": (free_chain, "tritongpu-remove-layout-conversions"),
    "anchored-chain": (anchored_chain, "tritongpu-remove-layout-conversions"),
    "carried-values": (carried_values, "tritongpu-canonicalize-loops"),
    "struct-members": (struct_members, "llvm-forward-insertvalue"),
}


def parse_run_print(text: str, name: str) -> str:
    return tritonx.to_text(tritonx.run(tritonx.parse(text), name))


def measure(shape: str, size: int, repeats: int) -> list[str]:
    generate, name = SHAPES[shape]
    texts = [generate(n) for n in (2, size, 10 * size)]
    seconds = [min(timed(parse_run_print, t, name)[0] for _ in range(repeats)) for t in texts]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.mlir") for index in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_text(text)
        costs = command_costs([[*TRITONX_OPT, path, f"-{name}"] for path in paths], 1)
    megabytes = [cost.megabytes - costs[0].megabytes for cost in costs]
    row = [shape]
    for _, small, large in (seconds, megabytes):
        row += [f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}" if small > 0 else "-"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--size", type=int, default=2000, help="the smaller size")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if unknown := [shape for shape in args.shapes if shape not in SHAPES]:
        parser.error(f"unknown shape {unknown[0]}")
    if args.size <= 2 or args.repeats < 1:
        parser.error("--size must be above 2 and --repeats above 0")
    sizes = (args.size, 10 * args.size)
    header = ["Shape"]
    for unit in ("s", "MB"):
        header += [*(f"{size} ({unit})" for size in sizes), "Ratio"]
    print_table(header, [measure(name, args.size, args.repeats) for name in args.shapes or SHAPES])


if __name__ == "__main__":
    main()
