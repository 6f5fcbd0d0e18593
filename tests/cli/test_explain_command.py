import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.reports.test_explain import module_text
from tests.wheel import NO_TRITON
from tritonx.cli.main import main

KERNELS = Path(__file__).parents[2] / "examples/kernels"
ATTENTION = KERNELS / "attention.final.ttgir"
TTIR = """
tt.func public @f(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32>) {
  %r = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<512x!tt.ptr<f32>>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<512x!tt.ptr<f32>>
  %xp = tt.addptr %xs, %r : tensor<512x!tt.ptr<f32>>, tensor<512xi32>
  %yp = tt.addptr %ys, %r : tensor<512x!tt.ptr<f32>>, tensor<512xi32>
  %v = tt.load %xp : tensor<512x!tt.ptr<f32>>
  tt.store %yp, %v : tensor<512x!tt.ptr<f32>>
  tt.return
}"""


def converting(target):
    return module_text(f"""
      tt.func @f(%x: !A) -> {target} {{
        %y = ttg.convert_layout %x : !A -> {target}
        tt.return %y : {target}
      }}""")


@pytest.fixture
def explain(tmp_path, capsys):
    def run(text, *flags):
        (path := tmp_path / "k.mlir").write_text(text)
        return main(["explain", str(path), *flags]), *capsys.readouterr()

    return run


def test_json_is_in_program_order(explain):
    document = json.loads(explain(ATTENTION.read_text(), "--json")[1])
    first, second = document["conversions"]
    assert (first["kind"], first["loop_depth"], first["bytes"]) == ("registers", 1, 16384)
    assert (second["kind"], second["loop_depth"]) == ("shared", 0)
    assert re.fullmatch(r".*attention\.py:\d+:\d+", second["location"])
    assert second["blamed"][-1]["op"] == "tt.store"
    kinds = [each["kind"] for each in document["staged"]]
    assert kinds == ["load", "pipelined-load", "pipelined-load"]


def test_the_costliest_change_comes_first(explain):
    out = explain(
        module_text("""
          tt.func @f(%x: !A, %i: i32, %n: i32, %p: tensor<512x!tt.ptr<f32>, #b>) -> !B {
            %once = ttg.convert_layout %x : !A -> !B loc("k.py":1:1)
            scf.for %k = %i to %n step %n : i32 {
              %often = ttg.convert_layout %x : !A -> !B loc("k.py":2:1)
              tt.store %p, %often : tensor<512x!tt.ptr<f32>, #b>
            }
            tt.return %once : !B
          }""")
    )[1]
    assert re.findall(r"(?m)^\d\. (k\.py\S+):", out) == ["k.py:2", "k.py:1"]


def test_hints_name_a_badly_coalesced_access_and_better_layouts(explain):
    def out(per_thread):
        layout = "threadsPerWarp = [32], warpsPerCTA = [4], order = [0]"
        layout = f"#ttg.blocked<{{sizePerThread = [{per_thread}], {layout}}}>"
        body = TTIR.replace("<512x", "<8192x").replace("512 :", "8192 :")
        body = re.sub(r"(tensor<8192x\S+)>", rf"\1, {layout}>", body)
        return explain(module_text(body))[1]

    assert re.search(r"(?s)badly coalesced.*other layouts.*tritonx tune", out(64))
    assert "coalesced" not in out(1)


def test_a_bad_file_in_a_folder_does_not_stop_the_rest(tmp_path, capsys):
    (tmp_path / "deep").mkdir()
    shutil.copy(ATTENTION, tmp_path / "deep/good.ttgir")
    (tmp_path / "bad.ttgir").write_text("module {\n  tt.fnuc")
    assert main(["explain", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert re.search(r"(?m)^attention\w* +0 +1 +0 +1 +3 +3 +attention\.py:\d+ .*good\.ttgir$", out)
    assert "bad.ttgir:2:3: error: unknown op 'tt.fnuc'" in err


def test_a_conversion_between_equal_layouts_moves_nothing(explain):
    status, out, _ = explain(converting("!A"), "--fail-on", "warp")
    assert status == 0
    assert "moves nothing" in out
    assert "reordered" not in out


def test_fail_on_shared_names_the_place_and_still_reports(explain):
    status, out, err = explain(converting("!B"), "--fail-on", "shared")
    assert status == 1
    assert "through shared memory" in out
    assert re.search(r"fails --fail-on shared at k\.mlir:\d+", err)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (TTIR, [], "--target cuda:90"),
        (TTIR + ' loc("k.py":7:1)', [], "k.mlir:1:1: error: this is TTIR"),
        (module_text("llvm.func @f() { llvm.return }"), [], "expected TTGIR"),
        ("// Nothing.\n", [], "empty"),
        ("llvm.func @f()", [], "expected TTGIR"),
        (TTIR, ["--num-warps", "8"], "needs --target"),
        (TTIR, ["--num-stages", "2"], "needs --target"),
        (converting("!B"), ["--target", "cuda:90"], "compiles TTIR"),
        (converting("!B"), ["--at-pass", "cse"], "needs a log"),
    ],
    ids=range(9),
)
def test_what_cannot_be_explained_gets_no_all_clear(explain, text, flags, message):
    status, out, err = explain(text, *flags)
    assert (status, out) == (1, "")
    assert message in err


def test_ttir_is_compiled_for_a_target_and_a_number_of_warps(explain):
    pytest.importorskip("triton", reason=NO_TRITON)

    def conversions(*flags):
        return json.loads(explain(TTIR, "--json", "--target", "cuda:90", *flags)[1])["conversions"]

    assert conversions()[0]["location"].endswith("k.mlir:9:3")
    assert conversions("--num-warps", "16") == []


def in_xla_call(ttir):
    ir = ttir.replace('"', "\\22").replace("\n", "\\0A")
    config = f'{{mhlo.backend_config = {{ir = "{ir}", num_warps = 16 : i32}}}}'
    call = f"stablehlo.custom_call @__gpu$xla.gpu.triton() {config} : () -> ()"
    return f"func.func @main() {{\n {call}\n}}"


def test_the_kernel_in_xlas_call_is_compiled_with_its_warps(explain):
    pytest.importorskip("triton", reason=NO_TRITON)
    found = json.loads(explain(in_xla_call(TTIR), "--json", "--target", "cuda:90")[1])
    assert [each["cause"] for each in found["accesses"]] == ["block", "block"]
    assert found["accesses"][0]["location"].endswith("k.mlir[ir]:8:8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (in_xla_call(TTIR), "--target cuda:90"),
        (in_xla_call("ML\\EFR\\01"), "k.mlir:2:1: error: the `ir` of XLA's call is MLIR bytecode"),
        (in_xla_call(TTIR) + "\n" + in_xla_call(TTIR), "line 2 calls a Triton kernel too"),
        ("func.func @f() { linalg.yield }", "linalg is no part of Triton's IR"),
        ("tt.func @f(%t: !stablehlo.token)", "stablehlo is no part of Triton's IR"),
    ],
    ids=range(5),
)
def test_another_compilers_file_is_not_called_a_fork(explain, text, message):
    status, _, err = explain(text)
    assert status == 1
    assert message in err and "fork" not in err


def test_without_triton_registers_are_an_estimate_and_causes_are_still_named(explain, monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    text = module_text(re.sub(r"(tensor<512x\S+)>", r"\1, #a>", TTIR))
    status, out, _ = explain(text.replace("4 : i32}", '4 : i32, ttg.target = "cuda:90"}', 1))
    assert status == 0
    assert "`%y` is not known to be aligned to 16 bytes" in out
    assert "this is an estimate: this needs the `triton` package" in out


def test_a_log_is_explained_at_a_chosen_pass(explain):
    dumps = {"cse": "!B", "canonicalize": "!A", "cse ": "!B", "convert-scf-to-cf": "!A", "x": "!B"}
    log = "".join(
        f"// -----// IR Dump Before Pass ({name.strip()}) //----- //\n{converting(target)}\n"
        for name, target in dumps.items()
    )
    assert "1 between equal layouts" in explain(log)[1]
    assert "1 through shared memory" in explain(log, "--at-pass", "canonicalize")[1]
    assert "note: taking run 1 of 2 of cse" in explain(log, "--at-pass", "cse:1")[2]
    assert "from 1 to 2" in explain(log, "--at-pass", "cse:3")[2]
    assert "did you mean 'canonicalize'" in explain(log, "--at-pass", "canon")[2]
