import re
import subprocess
import sys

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
        "broken": "tt.store %p",
    }
    for name, body in bodies.items():
        (tmp_path / name).write_text(function_text("%p: !tt.ptr<i32>, %x: i32, %y: i32", body))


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
    before, after = map(float, re.findall(r": +(\S+), from", capsys.readouterr().out))
    assert after == pytest.approx(before, rel=2**-22)


def test_a_run_that_observes_nothing_cannot_tell(capsys):
    assert main(["check", "idle", "idle"]) == 3
    assert capsys.readouterr().out.startswith("idle:1:1: cannot tell: nothing observable ran")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x"], "either a second file or -p"),
        (["x", "y", "-p", "cse"], "either a second file or -p"),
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
    assert 'pip install ".[check]"' in done.stderr
    assert "Traceback" not in done.stderr
