"""MLIR's flags for looking inside a pipeline."""

import contextlib
from pathlib import Path

import pytest

import tritonx
from tritonx.cli import opt

TWICE = """tt.func @f(%p: !tt.ptr<i32>, %x: i32) {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %x, %x : i32
  tt.store %p, %a : !tt.ptr<i32>
  tt.store %p, %b : !tt.ptr<i32>
  tt.return
}
"""
PLUGIN = """
from xdsl.passes import ModulePass
from tritonx.transforms.rewriting import trace

class Spoil(ModulePass):
    name = "spoil"
    def apply(self, ctx, module):
        store = next(op for op in module.walk() if op.name == "tt.store")
        trace(store, "loss", "loses {value}", value=store.value)
        store.operands = store.operands[:1]

class Stumble(ModulePass):
    name = "stumble"
    def apply(self, ctx, module):
        [op.operands[1] for op in module.walk() if op.name == "tt.store"]
"""


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.mlir").write_text(TWICE)
    Path("spoiling.py").write_text(PLUGIN)
    start = ["k.mlir", "-load-pass-plugin=spoiling.py"]
    return lambda *flags: (opt.main([*start, *flags]), *capsys.readouterr())


def banners(log):
    return [line.split("Dump ")[1].split(" //")[0] for line in log.splitlines() if "Dump" in line]


@pytest.mark.parametrize("more", [[], ["-mlir-print-ir-after-all"]])
def test_only_a_change_is_dumped(run, more):
    _, _, log = run("-symbol-dce", "-cse", "-cse", "-mlir-print-ir-after-change", *more)
    assert banners(log) == ["After cse"]


def test_a_failure_is_dumped_in_generic_form(run):
    status, out, log = run("-cse", "-spoil", "-mlir-print-ir-after-failure")
    assert (status, out, banners(log)) == (1, "", ["After spoil Failed (spoil)"])
    assert '"tt.store"(%arg0)' in log
    assert "k.mlir:4:3: error: spoil left invalid IR" in log


def test_without_verifying_invalid_ir_is_the_result(run):
    status, out, _ = run("-spoil", "-verify-each=0")
    assert status == 0 and '"tt.store"(%arg0)' in out
    assert run("-cse", "-verify-each=0") == run("-cse")
    status, _, log = run("-spoil", "-stumble", "-verify-each=0")
    assert status == 1 and "stumble failed on invalid IR" in log


def test_a_users_pass_is_traced(run):
    log = run("-cse", "-spoil", "-verify-each=0", "-debug-only=spoil,cse")[2]
    assert log.splitlines() == [
        "note: cse traced no decision",
        "k.mlir:4:3: loss: tt.store loses the result of arith.addi at k.mlir:2:8",
    ]
    assert run("-spoil", "-verify-each=0")[2] == ""


def test_tracing_a_pass_that_does_not_run_is_an_error(run):
    status, _, log = run("-cse", "-debug-only=cs")
    assert status == 1 and "no pass 'cs' runs; did you mean 'cse'?" in log


def test_statistics(run):
    log = run("-cse", "-spoil", "-verify-each=0", "-mlir-pass-statistics")[2]
    lines = [" ".join(line.split()) for line in log.splitlines()[1:]]
    assert lines == ["cse", "(S) -1 arith.addi", "spoil", "(S) 1 loss"]


DAMAGES = {
    "no operands": lambda op: setattr(op, "operands", ()),
    "too many operands": lambda op: setattr(op, "operands", [*op.operands] * 3),
    "reversed operands": lambda op: setattr(op, "operands", [*op.operands][::-1]),
    "no properties": lambda op: op.properties.clear(),
    "no regions": lambda op: setattr(op, "regions", ()),
    "no blocks": lambda op: [each.detach_block(each.block) for each in op.regions],
    "erased": lambda op: op.parent.erase_op(op, safe_erase=False),
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_invalid_ir_can_always_be_printed(damage):
    text = (Path(__file__).parents[2] / "examples/kernels/softmax.ttgir").read_text()
    for name in sorted({op.name for op in tritonx.parse(text).body.walk()}):
        module = tritonx.parse(text)
        victim = next(op for op in module.walk() if op.name == name)
        damage(victim)
        assert "module" in tritonx.to_text(module)
        assert name in str(victim)
        with contextlib.suppress(tritonx.VerifyError):
            tritonx.verify(module)
