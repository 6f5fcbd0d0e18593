"""Sizes of zero and long chains of calls get a result or a diagnostic, in every command."""

import inspect
import sys

import pytest

import tritonx
from tritonx.cli import main, opt
from tritonx.transforms import PASS_NAMES

LAYOUTS = """
#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#s = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
"""
MODULE = """module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32,
  "ttg.threads-per-warp" = 32 : i32, ttg.maxnreg = 64 : i32, ttg.target = "cuda:90"} {
"""
COPY = """
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32, #a>
  %j = ttg.convert_layout %i : tensor<512xi32, #a> -> tensor<512xi32, #b>
  %all = tt.splat %p : !tt.ptr<i32> -> tensor<512x!tt.ptr<i32>, #b>
  %at = tt.addptr %all, %j : tensor<512x!tt.ptr<i32>, #b>, tensor<512xi32, #b>
  %x = tt.load %at : tensor<512x!tt.ptr<i32>, #b>
  %y = arith.addi %x, %j : tensor<512xi32, #b>
  tt.store %at, %y : tensor<512x!tt.ptr<i32>, #b>
"""


def chain_of_calls(length, last=COPY):
    """Each function hands a pointer to the next, and returns what that one returns."""
    call = "%r = tt.call @f{}(%p) : (!tt.ptr<i32>) -> !tt.ptr<i32>\n"
    head = (
        "tt.func private @f{}(%p: !tt.ptr<i32>) -> !tt.ptr<i32> attributes {{noinline = true}} {{\n"
    )
    links = [
        f"{head.format(i)}{call.format(i + 1)}tt.return %r : !tt.ptr<i32> }}\n"
        for i in range(length)
    ]
    kernel = "tt.func public @k(%q: !tt.ptr<i32>) {\n"
    kernel += f"%p = tt.call @f0(%q) : (!tt.ptr<i32>) -> !tt.ptr<i32>{COPY}tt.return }}\n"
    end = f"{head.format(length)}{last}tt.return %p : !tt.ptr<i32> }}\n}}\n"
    return "".join((LAYOUTS, MODULE, kernel, *links, end))


@pytest.mark.parametrize(
    "size",
    [
        "vec = 1",
        "perPhase = 1",
        "maxPhase = 1",
        'ctas" = 1',
        'warps" = 4',
        'warp" = 32',
        "maxnreg = 64",
    ],
)
@pytest.mark.parametrize("value", [0, -1])
def test_a_size_below_one_is_refused_at_its_line(size, value):
    text = chain_of_calls(0).replace(size, f"{size.partition(' = ')[0]} = {value}")
    with pytest.raises(tritonx.Error, match=r"^k\.ttgir:[45]:\d+: error: .*(at least 1|from 0)"):
        tritonx.parse(text, "k.ttgir")


OPTIONS = {"convert-triton-to-tritongpu": "=target=cuda:90", "triton-respell": "=version=3.6"}
COMMANDS = [
    *(f"opt -{name}{OPTIONS.get(name, '')}" for name in PASS_NAMES),
    "explain",
    "memory",
]


def run(command, text, folder, capsys):
    (path := folder / "k.ttgir").write_text(text)
    name, *flags = command.split()
    status = (
        opt.main([str(path), *flags]) if name == "opt" else main.main([name, str(path), *flags])
    )
    out, err = capsys.readouterr()
    assert "this is a bug" not in err and "Recursion" not in out + err
    return status, out + err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_chain_of_calls_longer_than_pythons_stack(command, tmp_path, capsys):
    status, _ = run(command, chain_of_calls(1), tmp_path, capsys)  # This also does the imports.
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 100)
    try:
        assert run(command, chain_of_calls(120), tmp_path, capsys)[0] == status
    finally:
        sys.setrecursionlimit(limit)


@pytest.mark.parametrize("command", COMMANDS)
def test_functions_that_only_call_each_other(command, tmp_path, capsys):
    text = MODULE + "tt.func public @k() {\n tt.call @k() : () -> ()\n tt.return }\n}"
    assert run(command, text, tmp_path, capsys)[1]
