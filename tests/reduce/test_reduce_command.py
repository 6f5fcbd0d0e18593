"""`tritonx reduce`: each kind of failure, the file that it writes, and what it refuses."""

import shlex
import sys
from pathlib import Path

import pytest
from wheel import NO_TRITON

import tritonx
from tritonx.cli import main, opt

KERNEL = """tt.func public @kernel(%p: !tt.ptr<f32>, %n: i32 loc("n")) {
  %r = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
  %ns = tt.splat %n : i32 -> tensor<64xi32>
  %mask = arith.cmpi slt, %r, %ns : tensor<64xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %at = tt.addptr %ps, %r : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
  %x = tt.load %at : tensor<64x!tt.ptr<f32>>
  %y = arith.mulf %x, %x : tensor<64xf32>
  tt.store %at, %y, %mask : tensor<64x!tt.ptr<f32>> loc("kernel.py":7:3)
  tt.return
}
"""
PLUGIN = """
import os, time
from tritonx.dialects import arith
from tritonx.transforms.rewriting import RewritePass, replace

class Planted(RewritePass):
    name = "planted"

    def rewrite(self, ctx, module, rewriter):
        for op in [*module.walk()]:
            {}
"""
OFF_BY_ONE = 'if op.name == "arith.cmpi": replace(rewriter, op, arith.CmpIOp("sle", *op.operands))'
RAISES = 'assert op.name != "arith.mulf", f"cannot do {op.name}: {op.result_types}"'
PLANTED = "--load-pass-plugin=planted.py", "-p", "planted"


@pytest.fixture
def reduce(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("TRITONX_TRACEBACK", raising=False)

    def run(*flags, bug=RAISES, kernel=KERNEL, output="small.mlir"):
        Path("k.mlir").write_text(kernel)
        Path("planted.py").write_text(PLUGIN.format(bug))
        return main.main(["reduce", "k.mlir", "-o", output, *flags]), *capsys.readouterr()

    return run


def small():
    return Path("small.mlir").read_text()


def ops():
    return [op.name for op in tritonx.parse(small()).walk()][2:-1]


def status_of_run_line():
    command, *words = shlex.split(small().splitlines()[0].removeprefix("// RUN: "))
    words = [word.replace("%s", "small.mlir") for word in words]
    return {"tritonx": main, "tritonx-opt": opt}[command].main(words)


def test_a_wrong_comparison_comes_down_to_itself(reduce):
    status, out, err = reduce(*PLANTED, bug=OFF_BY_ONE)
    assert (status, ops()) == (0, ["arith.cmpi"])
    assert err.startswith("reducing while planted changes")
    assert out.startswith("small.mlir: 6 of 13 lines")
    assert "tensor<2xi32>" in small() and "loc(" not in small()
    assert status_of_run_line() == 1


def test_the_options_of_check_reach_the_run_line(reduce):
    assert reduce(*PLANTED, "--arg=n=5", "--seed=3", "--time-limit=1e-3", bug=OFF_BY_ONE)[0] == 0
    assert "--seed=3 --arg=arg1=5 -p planted" in small()
    assert status_of_run_line() == 1


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        (RAISES, "planted raises AssertionError: cannot do arith.mulf"),
        ('if op.name == "arith.mulf": os.abort()', "planted aborted"),
        ('if op.name == "arith.mulf": op.operands = op.operands[:1]', "planted left invalid IR"),
    ],
)
def test_a_crash_keeps_the_op_that_causes_it(reduce, bug, words):
    assert reduce(*PLANTED, bug=bug)[0] == 0
    assert ops() == ["arith.mulf"]
    assert words in small().splitlines()[1]


def test_a_hang(reduce):
    kernel = "tt.func @f(%a: i32) {\n%b = math.absi %a : i32\n%c = math.ctpop %b : i32\ntt.return}"
    bug = 'if op.name == "math.absi": time.sleep(60)'
    assert "does not end" in reduce(*PLANTED, "--timeout=0.5", bug=bug, kernel=kernel)[2]
    assert "math.absi" in ops() and "math.ctpop" not in ops()


def test_another_crash_of_the_same_pass_does_not_count(reduce):
    bug = f"assert not isinstance(op, arith.MulFOp) or len([*module.walk()]) > 6; {RAISES}"
    assert reduce(*PLANTED, bug=bug)[0] == 0
    assert len(ops()) == 4 and "cannot do arith.mulf" in small()


def test_later_passes_go_and_earlier_ones_stay(reduce):
    reduce("--load-pass-plugin=planted.py", "-p", "tt.func(cse),planted,canonicalize")
    assert "--pass-pipeline=builtin.module(tt.func(cse),planted)" in small()
    assert status_of_run_line() == 1


def test_isolate_starts_from_the_input_of_the_failing_pass(reduce):
    passes = "convert-triton-to-tritongpu{target=cuda:90},planted"
    reduce("--load-pass-plugin=planted.py", "-p", passes, "--isolate", bug=OFF_BY_ONE)
    assert small().splitlines()[0].endswith("-p planted") and "#blocked" in small()
    assert status_of_run_line() == 1


def test_a_reproducer_of_triton_gives_a_reproducer(reduce, capsys):
    pytest.importorskip("triton", reason=NO_TRITON)
    pipeline = "builtin.module(cse, convert-triton-to-tritongpu{target=cuda:90}, planted, cse)"
    trailer = f'{{-# external_resources: {{mlir_reproducer: {{pipeline: "{pipeline}"}}}} #-}}'
    assert reduce("--load-pass-plugin=planted.py", kernel=KERNEL + trailer)[0] == 0
    assert ops() == ["arith.mulf"] and '"builtin.module(planted)"' in small()
    assert opt.main(["small.mlir", "--load-pass-plugin=planted.py", "-run-reproducer"]) == 1
    assert "cannot do arith.mulf" in capsys.readouterr().err


def test_a_log_gives_the_dump_on_which_the_pass_fails(reduce):
    banner = "// -----// IR Dump Before Planted (planted) //----- //\n"
    harmless = KERNEL.replace("mulf", "addf")
    log = "".join(f"{banner}module {{\n{each}}}\n" for each in (KERNEL, harmless))
    assert reduce(*PLANTED, kernel=log)[0] == 0
    assert ops() == ["arith.mulf"]
    assert "has no dump before the first pass" in reduce("-p", "cse", kernel=log)[2]


def test_a_command_decides(reduce):
    assert reduce("--test", "grep -q tt.load")[0] == 0
    assert ops() == ["tt.load"]
    assert small().startswith("// RUN: grep -q tt.load %s\n")


def test_locations_stay_if_the_failure_needs_them(reduce):
    assert reduce("--test", "grep -q kernel.py %s")[0] == 0
    assert '"kernel.py":7:3' in small()


def test_the_time_limit_leaves_a_module_that_fails(reduce):
    status, out, _ = reduce(*PLANTED, "--time-limit=1e-3")
    assert status == 0 and "stopped at --time-limit" in out
    assert "tt.load" in ops() and status_of_run_line() == 1


def test_a_module_with_a_race_of_its_own_does_not_count(reduce):
    kernel = """
    #b = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>
    #s = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
    !buffer = !ttg.memdesc<32xf32, #s, #ttg.shared_memory, mutable>
    module attributes {"ttg.num-warps" = 1 : i32} {
      tt.func @f(%p: tensor<32x!tt.ptr<f32>, #b>, %m: !buffer, %n: i32) -> tensor<32xf32, #b> {
        %c = arith.cmpi slt, %n, %n : i32
        %t = ttg.async_copy_global_to_local %p, %m : tensor<32x!tt.ptr<f32>, #b> -> !buffer
        %v = ttg.local_load %m : !buffer -> tensor<32xf32, #b>
        tt.return %v : tensor<32xf32, #b>
      }
    }"""
    status, _, err = reduce(*PLANTED, bug=OFF_BY_ONE, kernel=kernel)
    assert status == 1 and "differs from itself" in err


@pytest.mark.parametrize(
    ("flags", "options", "words"),
    [
        (["-p", "cse"], {}, "k.mlir does not fail: the passes run to their end"),
        (["--test", "true"], {}, "even for an empty module"),
        (["--test", "false"], {}, "does not fail: the command exits with 1"),
        (["--test", "sleep 9;:", "--timeout=0.1"], {}, "does not end within --timeout"),
        ([], {}, "expected -p PASSES or --test COMMAND"),
        (["-p", "no-such-pass"], {}, "unknown pass"),
        (["-p", ""], {}, "expected at least one pass"),
        (PLANTED, {"kernel": "tt.func @f( {"}, "k.mlir:1:13: error"),
        (PLANTED, {"kernel": ""}, "the file is empty"),
        (PLANTED, {"output": "./k.mlir"}, "would replace the input"),
        (PLANTED, {"output": "planted.py"}, "would replace the input"),
        (PLANTED, {"output": "-"}, "expected a file after -o"),
        (PLANTED, {"output": "no/folder.mlir"}, "cannot write no/folder.mlir"),
    ],
)
def test_refusals(reduce, flags, options, words):
    status, out, err = reduce(*flags, **options)
    assert (status, out) == (1, "") and words in err
    assert Path("k.mlir").read_text() == options.get("kernel", KERNEL)
    assert not Path("small.mlir").exists()
