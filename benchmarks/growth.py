"""How time and memory grow with ten times the input: python -m benchmarks.growth [SHAPE...]

Each shape tempts a pass or a report to walk the same ops again and again, and each of those runs on
each shape. Time is the CPU time of a command once loaded, since start-up varies by more than the
smallest inputs take. Memory is a command's peak, less that of start-up.
"""

import argparse
import gc
import io
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from itertools import islice, permutations
from pathlib import Path

from xdsl.dialects.builtin import UnitAttr

import tritonx
from tritonx.cli import main as reports, opt
from tritonx.transforms import PASS_NAMES

from .measure import command_costs, print_table

FROM_TTIR = "convert-triton-to-tritongpu"
ON_TTIR = [name for name in PASS_NAMES if name.startswith("triton-") and name != "triton-respell"]
REPORTS = ("explain", "memory", "check", "diff", "reduce")


def blocked(per_thread: int) -> str:
    sizes = f"sizePerThread = [{per_thread}], threadsPerWarp = [32], warpsPerCTA = [2]"
    return f"#ttg.blocked<{{{sizes}, order = [0]}}>"


def kernel(arguments: str, result: str, body: Iterable[str], aliases: Iterable[str] = ()) -> str:
    return "\n".join(
        [
            f"!narrow = tensor<256xi32, {blocked(1)}>",
            f"!wide = tensor<256xi32, {blocked(2)}>",
            f"!pointers = tensor<256x!tt.ptr<i32>, {blocked(2)}>",
            *aliases,
            'module attributes {"ttg.num-warps" = 2 : i32, ttg.target = "cuda:90"} {',
            f"tt.func @kernel({arguments}) -> {result} {{",
            *body,
            "}}",
        ]
    )


def without_layouts(text: str) -> str:
    """The shape as TTIR, in which each conversion is a cast that does nothing."""
    return re.sub(r"(?m), #ttg\..*>$", ">", text).replace("ttg.convert_layout", "tt.bitcast")


def with_needle(text: str) -> str:
    """The shape with an attribute on a product in its middle, for `reduce` to find."""
    module = tritonx.parse(text)
    ops = [op for op in module.walk() if op.name.endswith(("muli", "mul"))]
    ops[len(ops) // 2].attributes["growth.needle"] = UnitAttr()
    return tritonx.to_text(module)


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


def unrolled(size: int) -> str:
    """An unrolled loop. Each step updates a state, and scales what it loads by a function of that.

    The slice of each conversion leads through the loop's argument to the states of all steps.
    """
    body = [
        "%start = tt.make_range {start = 0 : i32, end = 256 : i32} : !narrow",
        "%bases = tt.splat %base : !tt.ptr<i32> -> !pointers",
        "%offsets = tt.make_range {start = 0 : i32, end = 256 : i32} : !wide",
        "%at = tt.addptr %bases, %offsets : !pointers, !wide",
        "%c0 = arith.constant 0 : i32",
        "%c1 = arith.constant 1 : i32",
        "%c2 = arith.constant 2 : i32",
        "%last = scf.for %i = %c0 to %c2 step %c1 iter_args(%state0 = %start) -> !narrow : i32 {",
    ]
    for i in range(size):
        body += [
            f"%state{i + 1} = math.ctpop %state{i} : !narrow",
            f"%scale{i} = arith.subi %state{i}, %state{i + 1} : !narrow",
            f"%wide{i} = ttg.convert_layout %scale{i} : !narrow -> !wide",
            f"%data{i} = tt.load %at : !pointers",
            f"%scaled{i} = arith.muli %data{i}, %wide{i} : !wide",
            f"tt.store %at, %scaled{i} : !pointers",
        ]
    body += [f"scf.yield %state{size} : !narrow }}", "tt.return %last : !narrow"]
    return kernel("%base: !tt.ptr<i32>", "!narrow", body)


def many_layouts(size: int) -> str:
    """An argument that is squared in a new layout at each step, and added to a total."""
    aliases, body = [], []
    for i, steps in enumerate(islice(permutations([1 << bit] for bit in range(8)), size)):
        bases = f"register = {[*steps[:2]]}, lane = {[*steps[2:7]]}, warp = {[*steps[7:]]}"
        aliases.append(f"!own{i} = tensor<256xi32, #ttg.linear<{{{bases}, block = []}}>>")
        body += [
            f"%moved{i} = ttg.convert_layout %fixed : !narrow -> !own{i}",
            f"%square{i} = arith.muli %moved{i}, %moved{i} : !own{i}",
            f"%wide{i} = ttg.convert_layout %square{i} : !own{i} -> !wide",
            f"%total{i + 1} = arith.addi %total{i}, %wide{i} : !wide",
        ]
    body.append(f"tt.return %total{size} : !wide")
    return kernel("%fixed: !narrow, %total0: !wide", "!wide", body, aliases)


def many_blocks(size: int) -> str:
    """A row of blocks, each of which may skip a side block that converts the value and back."""
    body = []
    for i in range(size):
        body += [
            f"cf.cond_br %skip, ^join{i}(%value{i} : !narrow), ^side{i}",
            f"^side{i}:",
            f"%wide{i} = ttg.convert_layout %value{i} : !narrow -> !wide",
            f"%product{i} = arith.muli %wide{i}, %factor : !wide",
            f"%back{i} = ttg.convert_layout %product{i} : !wide -> !narrow",
            f"cf.br ^join{i}(%back{i} : !narrow)",
            f"^join{i}(%value{i + 1}: !narrow):",
        ]
    body.append(f"tt.return %value{size} : !narrow")
    return kernel("%value0: !narrow, %factor: !wide, %skip: i1", "!narrow", body)


MASKED_LOOPS = """
!i = tensor<128xi32>
!f = tensor<128xf32>
!b = tensor<128xi1>
!p = tensor<128x!tt.ptr<f32>>
tt.func public @kernel(%base: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %end0: i32, %width: i32) {
  %c0 = arith.constant 0 : i32
  %c128 = arith.constant 128 : i32
  %threes = arith.constant dense<3> : !i
  %one = arith.constant dense<1.0> : !f
  %least = arith.constant dense<0xFF800000> : !f
  %range = tt.make_range {start = 0 : i32, end = 128 : i32} : !i
  %id = tt.get_program_id x : i32
  %start = arith.muli %id, %c128 : i32
  %starts = tt.splat %start : i32 -> !i
  %index = arith.addi %starts, %range : !i
  %widths = tt.splat %width : i32 -> !i
  %bases = tt.splat %base : !tt.ptr<f32> -> !p
  %row = tt.addptr %bases, %index : !p, !i
  STEPS
  tt.return
}"""
MASKED_LOOP = """
  %endNEXT = arith.addi %end@, %width : i32
  %ends@ = tt.splat %end@ : i32 -> !i
  %out@:3 = scf.for %i = %c0 to %end@ step %c128 iter_args(%max = %least, %sum = %one, %n = %one)
      -> (!f, !f, !f) : i32 {
    %is = tt.splat %i : i32 -> !i
    %columns = arith.addi %is, %range : !i
    %mask = arith.cmpi slt, %columns, %ends@ : !i
    %at = tt.addptr %bases, %columns : !p, !i
    %x = tt.load %at, %mask, %least evictionPolicy = evict_first : !p
    %top = arith.maximumf %max, %x : !f
    %empty = arith.cmpf oeq, %top, %least : !f
    %down = arith.subf %max, %top : !f
    %up = arith.subf %x, %top : !f
    %exp_down = math.exp %down : !f
    %exp_up = math.exp %up : !f
    %scale = arith.select %empty, %one, %exp_down : !b, !f
    %term = arith.select %empty, %one, %exp_up : !b, !f
    %scaled = arith.mulf %sum, %scale : !f
    %total = arith.addf %scaled, %term : !f
    %count = arith.addf %n, %one : !f
    scf.yield %top, %total, %count : !f, !f, !f
  }
  %inside@ = arith.cmpi slt, %index, %ends@ : !i
  %whole@ = tt.load %row : !p
  %part@ = tt.load %row, %inside@, %out@#2 : !p
  LARGEST
  %high@ = tt.mulhiui %index, %ends@ : !i
  %low@ = arith.muli %index, %ends@ : !i
  %third@ = arith.divsi %range, %threes : !i
  %mixed@ = arith.xori %high@, %low@ : !i
  %bits@ = arith.xori %mixed@, %third@ : !i
  %column@ = arith.remsi %index, %widths : !i
  %noise@ = arith.uitofp %bits@ : !i to !f
  %to@ = tt.addptr %bases, %column@ : !p, !i
  tt.store %to@, %noise@, %inside@ : !p
  scf.for %i = %c0 to %end@ step %c128 : i32 {
    tt.store %base, %of_part@ : !tt.ptr<f32>
    tt.store %base, %of_sums@ : !tt.ptr<f32>
  } {tt.loop_unroll_factor = 2 : i32}"""
LARGEST = """"tt.reduce"({}) <{{axis = 0 : i32}}> ({{ ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    %nan = arith.cmpf une, %a, %a : f32
    %first = arith.ori %greater, %nan : i1
    %larger = arith.select %first, %a, %b : f32
    tt.reduce.return %larger : f32
  }}) : (!f) -> f32"""


def masked_loops(size: int) -> str:
    """TTIR with a row of online softmaxes, in which each pass on TTIR finds work at every step.

    A step is long, so there is one for every five of `size`.
    """
    inputs = {"part": "%part@", "sums": "%out@#1"}
    reductions = (f"%of_{name}@ = {LARGEST.format(value)}" for name, value in inputs.items())
    step = MASKED_LOOP.replace("LARGEST", "\n".join(reductions))
    steps = (step.replace("NEXT", str(i + 1)).replace("@", str(i)) for i in range(size // 5 or 1))
    return MASKED_LOOPS.replace("STEPS", "".join(steps))


SHAPES: dict[str, Callable[[int], str]] = {
    "free-chain": free_chain,
    "anchored-chain": anchored_chain,
    "carried-values": carried_values,
    "struct-members": struct_members,
    "unrolled": unrolled,
    "many-layouts": many_layouts,
    "many-blocks": many_blocks,
    "masked-loops": masked_loops,
}


def command(name: str, path: Path) -> list[str]:
    """The command line that runs a pass or a report on a file."""
    if name == "diff":
        return ["tritonx", name, str(path), "-p", "tritongpu-remove-layout-conversions"]
    if name == "reduce":
        return ["tritonx", name, str(path), "--test", "grep -q needle", "-o", f"{path}.small"]
    if name in REPORTS:
        return ["tritonx", name, *[str(path)] * (2 if name == "check" else 1)]
    return ["tritonx-opt", str(path), f"-{name}" + "=target=cuda:90" * (name == FROM_TTIR)]


def seconds_once_loaded(words: list[str]) -> float | None:
    """None if the command fails, as a report does on a file without a kernel."""
    main = reports.main if words[0] == "tritonx" else opt.main
    gc.collect()
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()):
        start = time.process_time()
        failed = main(words[1:]) > (words[1] == "diff")  # It reports a change with status 1.
        return None if failed else time.process_time() - start


def measure(shape: str, name: str, size: int, repeats: int, memory: bool) -> str:
    """The ratio, with the larger input's seconds or megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        commands = []
        for count in (2, size, 10 * size):
            text, path = SHAPES[shape](count), Path(folder, f"{count}.ttgir")
            text = without_layouts(text) if name in (FROM_TTIR, *ON_TTIR) else text
            path.write_text(with_needle(text) if name == "reduce" else text)
            commands.append(command(name, path))
        if seconds_once_loaded(commands[0]) is None:
            return "refused"
        if memory:
            scripts = Path(sys.executable).parent
            costs = command_costs([[scripts / first, *rest] for first, *rest in commands], 1)
            small, large = (cost.megabytes - costs[0].megabytes for cost in costs[1:])
        else:
            runs = [
                [seconds_once_loaded(each) or 0 for each in commands[1:]] for _ in range(repeats)
            ]
            small, large = map(min, zip(*runs))
    unit = "MB" if memory else "s"
    return f"{large / small:.1f} ({large:.1f} {unit})" if min(small, large) > 0 else "-"


def main() -> None:
    names = (*PASS_NAMES, *REPORTS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--of", nargs="+", choices=names, default=names, metavar="PASS|REPORT")
    parser.add_argument("--size", type=int, default=100, help="the smaller size")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--memory", action="store_true", help="measure memory in place of time")
    args = parser.parse_args()
    if unknown := [shape for shape in args.shapes if shape not in SHAPES]:
        parser.error(f"unknown shape {unknown[0]}")
    if not 2 < args.size <= 4000 or args.repeats < 1:
        parser.error("--size must be from 3 to 4000, and --repeats above 0")
    shapes = args.shapes or [*SHAPES]
    rows = (
        [name, *(measure(shape, name, args.size, args.repeats, args.memory) for shape in shapes)]
        for name in args.of
    )
    print_table(["Pass or report", *shapes], rows)


if __name__ == "__main__":
    main()
