"""`xdsl-opt` ends with a diagnostic when Triton's IR has a mistake."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

XDSL_OPT = Path(sysconfig.get_path("scripts"), "xdsl-opt")
FUNCTION = "tt.func @f(%a: i32) {\n  %b = arith.addi %a, %a : i32\n  tt.return\n}\n"

MISTAKES = {
    "2:22: error: expected ','": FUNCTION.replace("%a, %a", "%a %a"),
    "so it may be truncated": "module {\n" + FUNCTION,
    "3:3: error: tt.return": FUNCTION.replace("tt.return", "tt.return %b : i32"),
}


def diagnostic(folder: Path, *arguments: str) -> str:
    done = subprocess.run([XDSL_OPT, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"{arguments[0]}:")
    return done.stderr.splitlines()[0]


@pytest.mark.parametrize(("message", "text"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_in_a_mlir_file(tmp_path: Path, message: str, text: str) -> None:
    (tmp_path / "k.mlir").write_text(text)
    assert message in diagnostic(tmp_path, "k.mlir")


@pytest.mark.parametrize("source", ["k.ttgir", "link.mlir --split-input-file", "<k.ttgir"])
def test_an_input_that_is_also_the_output_is_kept(tmp_path: Path, source: str) -> None:
    (tmp_path / "k.ttgir").write_text(FUNCTION)
    (tmp_path / "link.mlir").symlink_to("k.ttgir")
    command = f"'{XDSL_OPT}' {source} -o k.ttgir"
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == "error: cannot write k.ttgir: that would empty the input\n"
    assert (tmp_path / "k.ttgir").read_text() == FUNCTION


def test_another_output_is_replaced(tmp_path: Path) -> None:
    (tmp_path / "k.ttgir").write_text(FUNCTION)
    (tmp_path / "out.ttgir").write_text("old")
    subprocess.run([XDSL_OPT, "k.ttgir", "-o", "out.ttgir"], cwd=tmp_path, check=True)
    assert "arith.addi" in (tmp_path / "out.ttgir").read_text()
