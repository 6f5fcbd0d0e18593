"""`--load-pass-plugin`, and passes that xDSL knows."""

import sys
from pathlib import Path

import pytest

from tritonx.cli import opt

KERNEL = "tt.func @f(%a: i32) {\n  %b = arith.addi %a, %a : i32\n  tt.return\n}\n"
PLUGIN = '''
from __future__ import annotations
from dataclasses import dataclass
from xdsl.dialects.builtin import StringAttr
from xdsl.passes import ModulePass
from tritonx.transforms.cse import CSEPass

@dataclass(frozen=True)
class Label(ModulePass):
    """Labels the module."""
    name = "label"
    sizes: tuple[int, ...]
    scale: float = 1.0

    def apply(self, ctx, op):
        op.attributes["my.label"] = StringAttr(f"{self.sizes} {1 / self.scale}")
'''


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("TRITONX_TRACEBACK", raising=False)
    Path("k.mlir").write_text(KERNEL)

    def run(*flags, plugin=PLUGIN):
        Path("my_plugin.py").write_text(plugin)
        return opt.main(["k.mlir", *flags]), *capsys.readouterr()

    yield run
    sys.modules.pop("my_plugin", None)


@pytest.mark.parametrize("name", ["my_plugin.py", "my_plugin"])
def test_a_plugins_pass_is_a_flag_with_options(run, name):
    status, out, _ = run("-label=sizes=2,3 scale=.5", f"--load-pass-plugin={name}", "-cse")
    assert status == 0
    assert 'my.label = "(2, 3) 2.0"' in out
    assert "-label\n      Labels the module." in run("-help", "-load-pass-plugin", name)[1]


@pytest.mark.parametrize(
    ("flag", "plugin", "message"),
    [
        ("-label", PLUGIN, "error: label needs the option 'sizes'"),
        ("-labell", PLUGIN, "did you mean '-label'?"),
        (
            "-label=sizes=1 scale=0",
            PLUGIN,
            "my_plugin.py:16:1: error: this plugin failed on k.mlir",
        ),
        ("-cse", "\nimport absent\n", "my_plugin.py:2:1: error: cannot load the plugin"),
        ("-cse", "def f(:\n", "my_plugin.py:1:7: error: cannot load the plugin"),
        ("-cse", "raise SystemExit(0)", "SystemExit"),
        ("-cse", "x = 1", "has no subclass of ModulePass"),
        ("-cse", PLUGIN.replace('"label"', '"cse"'), "a pass 'cse'; that name is taken"),
        ("--load-pass-plugin=absent.py", PLUGIN, "absent.py: there is no such file"),
        ("--load-pass-plugin=absent", PLUGIN, "No module named 'absent'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_one_diagnostic(run, flag, plugin, message):
    status, out, err = run("--load-pass-plugin=my_plugin.py", flag, plugin=plugin)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize("flag", ["-dce", "-pass-pipeline=builtin.module(tt.func(dce))"])
def test_xdsls_passes_are_found_by_name(run, flag):
    status, out, _ = run(flag)
    assert status == 0
    assert "tt.func" in out and "arith.addi" not in out
