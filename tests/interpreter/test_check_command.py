import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interpreter.snippets import EXAMPLES, function_text
from tests.wheel import LAYOUT_PASS
from tritonx.cli.main import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bodies = {
        "x": "tt.store %p, %x : !tt.ptr<i32>",
        "y": "tt.store %p, %y : !tt.ptr<i32>",
        "idle": "",
        "forked": '"tt.store"(%p, %x) <{lanes = 2}> : (!tt.ptr<i32>, i32) -> ()',
        "broken": "tt.store %p",
    }
    for name, body in bodies.items():
        (tmp_path / name).write_text(function_text("%p: !tt.ptr<i32>, %x: i32, %y: i32", body))
    (tmp_path / "narrow").write_text(function_text("%p: !tt.ptr<i32>, %x: i32", bodies["x"]))


@pytest.mark.parametrize("name", ["softmax", "matmul", "attention", "layer_norm", "scan"])
def test_the_layout_pass_keeps_the_examples(name, capsys):
    assert main(["check", str(EXAMPLES / f"{name}.ttgir"), "-p", LAYOUT_PASS, "--trials=2"]) == 0
    assert capsys.readouterr().out.startswith("no difference found (trials: 2,")


def test_a_difference(capsys):
    assert main(["check", "x", "y", "--arg", "arg1=3", "--arg", "arg2=0x10", "--seed", "5"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "@f differs at arg0[0]",
        "  before: 3, from tt.store at x:2:1",
        "  after:  16, from tt.store at y:2:1",
        "  with seed 5, trial 0, program (0, 0, 0), arg1=3, arg2=16",
    ]


@pytest.mark.parametrize("passes", [("canonicalize", "cse"), ("cse", "canonicalize")])
def test_each_pipeline_runs_and_a_reciprocal_shows_in_the_last_bits(passes, tmp_path, capsys):
    body = "%c = arith.constant 7.0 : f32\n%r = arith.divf %x, %c : f32"
    text = function_text("%x: f32", body, "f32")
    (tmp_path / "k").write_text(f'module attributes {{ttg.target = "cuda:90"}} {{\n{text}}}')
    assert main(["check", "k", "-p", passes[0], "-p", passes[1]]) == 1
    report = capsys.readouterr().out
    before, after = map(float, re.findall(r": +(\S+), from", report))
    assert after == pytest.approx(before, rel=2**-22)
    assert "--rtol" in report
    assert main(["check", "k", "-p", ",".join(passes), "--rtol=1e-6"]) == 0
    assert main(["check", "k", "-p", ",".join(passes), "--each-pass"]) == 1
    assert "the first pass to change the meaning is canonicalize\n" in capsys.readouterr().out


def test_no_pass_and_a_log_in_place_of_a_module_are_bad_input(capsys):
    _write_log("x", "y")
    assert main(["check", "x", "-p", ""]) == main(["check", "log", "-p", "cse"]) == 2
    no_pass, log = capsys.readouterr().err.splitlines()
    assert "at least one pass" in no_pass and "--each-pass" in log


def _write_log(*files, end="llvm"):
    """The dump before the pass `pass0` is the first file, and so on."""
    Path("llvm").write_text("llvm.func @f() {\nllvm.return\n}\n")
    files += ("llvm",) * (end == "llvm")
    banner = "// -----// IR Dump Before Pass{0}: pass{0} ('builtin.module' operation) //----- //"
    dumps = [
        f"{banner.format(i)}\nmodule {{\n{Path(f).read_text()}}}\n" for i, f in enumerate(files)
    ]
    Path("log").write_text("".join(dumps) + end.replace("llvm", ""))


@pytest.mark.parametrize(
    ("dumps", "status", "words"),
    [
        ("x x x", 0, "no difference found (passes: 2 of 2"),
        ("x x y x", 1, "the first pass to change the meaning is pass1\n"),
        ("x forked x", 0, "no difference found (passes: 2 of 2"),
        ("x x broken y", 1, "the first pass to change the meaning is one of pass1, pass2\n"),
        ("x x forked", 3, "cannot tell for pass1: the property lanes of tt.store has no known"),
        ("forked x y", 1, "the first pass to change the meaning is pass1\n"),
        ("x narrow narrow", 3, "cannot tell for pass0: @f has another signature"),
    ],
)
def test_each_pass_of_a_log(dumps, status, words, capsys):
    _write_log(*dumps.split())
    assert main(["check", "log", "--each-pass", "--trials=2"]) == status
    assert words in capsys.readouterr().out


FAILED = "// -----// IR Dump After Pass1 Failed (pass1) //----- //\nmodule {\n}\n"
ABORTED = "python: Pass.cpp:1: void run(): Assertion `false' failed.\n"


@pytest.mark.parametrize(
    ("dumps", "end", "unchecked"),
    [
        ("x x", "", "pass1"),
        ("x x", FAILED, "pass1"),
        ("x", ABORTED, "pass0"),
        ("x x llvm", ABORTED, "pass2"),
    ],
)
def test_a_compile_that_died_is_no_pass(dumps, end, unchecked, capsys):
    _write_log(*dumps.split(), end=end)
    assert main(["check", "log", "--each-pass", "--trials=2"]) == 3
    assert f"cannot tell for {unchecked}: the compile failed" in capsys.readouterr().out


def test_a_compile_that_died_is_told_from_the_next(capsys):
    _write_log("x", "x", end=ABORTED)
    died = Path("log").read_text()
    _write_log("y", "y")
    Path("log").write_text(died + Path("log").read_text())
    assert main(["check", "log", "--each-pass", "--trials=2"]) == 3
    assert capsys.readouterr().out.count("the compile of") == 2


@pytest.mark.parametrize("command", ["explain", "memory"])
def test_no_report_takes_the_last_dump_of_a_dead_compile(command, capsys):
    kernel = EXAMPLES / "softmax.ttgir"
    banner = "// -----// IR Dump Before Pipeline (tritongpu-pipeline) //----- //\n"
    Path("log").write_text(banner + kernel.read_text() + ABORTED)
    assert main([command, "log"]) == 1
    assert "stops in tritongpu-pipeline" in capsys.readouterr().err


PLUGIN = """
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from tritonx.transforms.rewriting import RewritePass, replace

class Swap(RewritePattern):
    def match_and_rewrite(self, found, rewriter):
        if found.name in ("arith.addi", "arith.subi"):
            {}

class SwapPass(RewritePass):
    name = "swap"

    def rewrite(self, ctx, module, rewriter):
        walker = PatternRewriteWalker(Swap(), apply_recursively=False, listener=rewriter)
        walker.rewrite_module(module)
"""
SWAPS = {
    "replaced": "replace(rewriter, found, type(found)(found.rhs, found.lhs))",
    "in place": "found.operands = found.operands[::-1]; rewriter.notify_op_modified(found)",
}


def _swapping(edit, passes="cse,swap"):
    """The arguments for a pass that is right for sums, and wrong for the one difference."""
    ops = [f"%v{i + 1} = arith.{'subi' if i == 4 else 'addi'} %v{i}, %y : i32" for i in range(7)]
    body = "\n".join([*ops, "tt.store %p, %v7 : !tt.ptr<i32>"])
    Path("k.ttir").write_text(function_text("%p: !tt.ptr<i32>, %v0: i32, %y: i32", body))
    Path("swap.py").write_text(PLUGIN.format(edit))
    return ["--load-pass-plugin=swap.py", "-p", passes, "--trials=2"]


@pytest.mark.parametrize("passes", ["cse,swap", "tt.func(cse,swap)"])
@pytest.mark.parametrize("edit", SWAPS)
def test_bisect_names_the_first_wrong_rewrite(edit, passes, capsys):
    assert main(["check", "k.ttir", *_swapping(SWAPS[edit], passes), "--bisect"]) == 1
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "the first wrong rewrite is number 5 of 7, of the arith.subi at k.ttir:6:7",
        "  before: %4 = arith.subi %3, %arg2 : i32",
        "  after:  %4 = arith.subi %arg2, %3 : i32",
    ]


def test_bisect_says_if_it_did_not_hear_of_the_edit(capsys):
    flags = _swapping("found.operands = found.operands[::-1]")
    assert main(["check", "k.ttir", *flags, "--bisect"]) == 1
    assert "comes after all that the pass made through its rewriter" in capsys.readouterr().out


def test_bisect_looks_into_our_own_passes(capsys):
    body = """%one = arith.constant 1.0 : f32
        %c = arith.constant 7.0 : f32
        %y = arith.mulf %x, %one : f32
        %r = arith.divf %y, %c : f32"""
    text = function_text("%x: f32", body, "f32")
    Path("k").write_text(f'module attributes {{ttg.target = "cuda:90"}} {{ {text}}}')
    assert main(["check", "k", "-p", "canonicalize", "--bisect"]) == 1
    assert "of the arith.divf at k:5:" in capsys.readouterr().out


def test_an_exception_in_a_pass_names_its_op(capsys):
    assert main(["check", "k.ttir", *_swapping("1 / (found.name == 'arith.addi')")]) == 2
    assert "swap.py:8:1: error: this plugin failed on the arith.subi at k.ttir:6:7 with Zero" in (
        capsys.readouterr().err
    )


def test_a_folder(capsys):
    flags = _swapping(SWAPS["replaced"])
    Path("x").rename("x.ttir")
    assert main(["check", ".", "-p", "cse", "--trials=2"]) == 0
    Path("idle").rename("idle.ttir")
    assert main(["check", ".", "-p", "cse", "--trials=2"]) == 3
    Path("broken").rename("broken.ttir")
    assert main(["check", ".", "-p", "cse", "--trials=2"]) == 2
    capsys.readouterr()
    assert main(["check", ".", *flags]) == 1
    output = capsys.readouterr()
    assert "k.ttir:\n  @f differs" in output.out
    assert output.out.endswith("no difference found: 1, that differ: 1, cannot tell: 1\n")
    assert output.err.startswith("broken.ttir:")


def test_a_run_that_observes_nothing_cannot_tell(capsys):
    assert main(["check", "idle", "idle"]) == 3
    assert capsys.readouterr().out.startswith("idle:1:1: cannot tell: nothing observable ran")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x"], "either a second file or -p"),
        (["x", "y", "-p", "cse"], "either a second file or -p"),
        (["x", "y", "--each-pass"], "no second file"),
        (["x", "--bisect"], "--bisect needs -p"),
        (["."], "a folder needs -p"),
        ([".", "-p", "cse"], "there is no .ttir"),
        (["x", "--each-pass"], "MLIR_ENABLE_DUMP"),
        (["x", "y", "--rtol=-1"], "tolerance"),
        (["x", "y", "--atol=nan"], "tolerance"),
        (["x", "absent"], "cannot read absent"),
        (["x", "broken"], "broken:"),
        (["x", "-p", "no-such-pass"], "no-such-pass"),
        (["x", "-p", "no-such-pass", "-p", "cse"], "no-such-pass"),
        (["x", "y", "--arg", "z=1"], "no argument is named 'z'"),
    ],
)
def test_bad_input(arguments, message, capsys):
    assert main(["check", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_without_numpy_it_says_what_to_install():
    script = (
        "import sys; sys.modules['numpy'] = None\n"
        "from tritonx.cli.main import main; sys.exit(main(['check', 'x', 'y']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install numpy ml_dtypes" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_pass_that_exits_with_0_does_not_pass(capsys):
    Path("quits.py").write_text(
        "from xdsl.passes import ModulePass\n"
        "class Quit(ModulePass):\n"
        "    name = 'quit'\n"
        "    def apply(self, ctx, op): raise SystemExit(0)\n"
    )
    for command in ("check", "diff"):
        assert main([command, "x", "--load-pass-plugin=quits.py", "-p", "quit"]) == 2
        assert "quits.py:4:1: error: this plugin failed" in capsys.readouterr().err
