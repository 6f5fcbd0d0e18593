"""`-with-triton`, `--run-reproducer` and `finished_ttgir`, on the installed wheel."""

import os
import re
import signal
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest
from wheel import LAYOUT_PASS, NO_TRITON, fingerprint, run_triton

import tritonx
from tritonx.cli import opt
from tritonx.cli.pass_flags import add_pass_flags, passes_from
from tritonx.host.triton import catalogue
from tritonx.host.triton.compiling import finished_ttgir
from tritonx.host.triton.installed import gpu_target
from tritonx.host.triton.isolation import announce, transform_in_child

triton = pytest.importorskip("triton", reason=NO_TRITON)
tl = triton.language

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")

PRODUCT = """tt.func public @f(%a: tensor<64x64x!tt.ptr<f16>>, %c: tensor<64x64x!tt.ptr<f32>>) {
  %zero = arith.constant dense<0.0> : tensor<64x64xf32>
  %x = tt.load %a : tensor<64x64x!tt.ptr<f16>>
  %d = tt.dot %x, %x, %zero : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
  tt.store %c, %d : tensor<64x64x!tt.ptr<f32>>
  tt.return
}
"""
TO_GPU = "-convert-triton-to-tritongpu=target=cuda:80"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *flags):
        Path("k.mlir").write_text(text)
        return opt.main(["k.mlir", *flags]), *capsys.readouterr()

    return run


def test_borrowed_passes_mix_with_ours_and_keep_locations(run):
    ttgir = run(PRODUCT, TO_GPU)[1]
    flags = ["-tritongpu-accelerate-matmul", "-cse", "-triton-licm"]
    status, mixed, err = run(ttgir, *flags, "-with-triton")
    assert (status, err) == (0, "")
    assert "#ttg.nvidia_mma" in mixed
    assert fingerprint(mixed) == fingerprint(run(ttgir, *flags, "-with-triton=all")[1])
    located = run(PRODUCT, "-with-triton", "-sccp", "-cse", "-sccp", "-mlir-print-debuginfo")[1]
    assert 'loc("k.mlir":4:8)' in located


def test_each_borrowed_pass_is_dumped(run):
    flags = ["-with-triton", "-sccp", "-triton-combine", "-mlir-print-ir-after-all"]
    assert re.findall(r"After (\S+)", run(PRODUCT, *flags)[2]) == ["sccp", "triton-combine"]


def test_a_pipeline_for_check_changes_the_module_in_place():
    parser = ArgumentParser()
    add_pass_flags(parser)
    pipelines = ["convert-triton-to-tritongpu{target=cuda:80}", "tritongpu-accelerate-matmul,cse"]
    passes = passes_from(parser.parse_args(["-with-triton"]), pipelines)
    assert "#ttg.nvidia_mma" in tritonx.to_text(tritonx.run(tritonx.parse(PRODUCT), passes))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-triton-licm", "error: tritonx has no pass 'triton-licm'; add -with-triton"),
        ("-convert-scf-to-cf", "add -with-triton"),
        ("-pass-pipeline=cse,sccp", "error: tritonx has no pass 'sccp'; add -with-triton"),
        ("-with-triton -triton-lcm", "did you mean '-triton-licm'?"),
        ("-with-triton -tritongpu-pipeline=stages=2", "did you mean 'num-stages'?"),
        ("-with-triton -tritongpu-pipeline=num-stages=two", "expected an integer"),
        ("-with-triton -tritongpu-pipeline=num-stages=4294967296", "32-bit"),
        ("-with-triton -inline=max-iterations=1", "runs inline only with max-iterations=4"),
        (
            "-with-triton -sccp -tritongpu-accelerate-matmul",
            "error: Triton's tritongpu-accelerate-matmul aborted: Assertion",
        ),
        ("-with-triton=all -tritongpu-coalesce", "k.mlir:3:8: error: Triton's tritongpu-coalesce"),
        ("--run-reproducer", "k.mlir:7:1: error: expected a reproducer"),
    ],
)
def test_mistakes_and_failures_are_one_diagnostic(run, flags, message):
    status, out, err = run(PRODUCT, *flags.split())
    assert (status, out, err.count("error:")) == (1, "", 1)
    assert message in err


def test_tritons_parser_reports_the_line_in_a_later_section(run):
    text = f"{PRODUCT}// -----\n{PRODUCT.replace('tt.load', 'tt.lode')}"
    status, out, err = run(text, "-with-triton", "-sccp", "-split-input-file")
    assert (status, out.count("tt.load")) == (1, 1)
    assert err.startswith("k.mlir:11:8: error: Triton's parser failed")


def test_each_error_of_a_borrowed_pass_can_be_expected(run):
    text = """tt.func @f() {
      %0 = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<8xi32> // expected-error {{4}}
      tt.return
    }
    tt.func @g() {
      %0 = tt.make_range {start = 0 : i32, end = 2 : i32} : tensor<8xi32> // SECOND
      tt.return
    }"""
    flags = "-with-triton", "-sccp", "-verify-diagnostics"
    assert run(text.replace("SECOND", "expected-error {{2}}"), *flags) == (0, "", "")
    assert run(text, *flags)[2].startswith("k.mlir:6:12: error: unexpected error")


def test_a_child_that_dies_silently_is_named():
    def die(_):
        announce("Triton's doom")
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(tritonx.PassError, match="Triton's doom aborted: Killed"):
        transform_in_child(PRODUCT, "k.mlir", die)


def test_without_triton_the_error_says_what_is_needed(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    monkeypatch.setattr(catalogue, "triton_passes", catalogue.triton_passes.__wrapped__)
    monkeypatch.setattr(catalogue, "libtriton", catalogue.libtriton.__wrapped__)
    assert "needs the `triton` package" in run(PRODUCT, "-with-triton")[2]
    assert "need -with-triton" in run(PRODUCT, "-tritongpu-pipeline")[2]


def test_help_lists_borrowed_passes_apart(run):
    ours, borrowed = run("", "-with-triton", "-help")[1].split("borrowed from the installed")
    assert f"-{LAYOUT_PASS}\n" in ours and f"-{LAYOUT_PASS}\n" not in borrowed
    assert "-tritongpu-pipeline\n      option num-stages (default: 3)" in borrowed


def test_defaults_are_those_of_the_definitions_in_the_wheel():
    files = [*Path(triton.__file__).parent.glob("include/**/Passes.td")]
    if not files:
        pytest.skip("this wheel has no definitions")
    option = re.compile(r'Option<\s*"\w+",\s*"([^"]+)",\s*"[^"]+",\s*(?:/\*.*?\*/)?\s*"(\w+)"')
    compared = []
    for definition in "".join(file.read_text() for file in files).split("\ndef "):
        name = re.search(r'Pass<\s*"([^"]+)"', definition)
        found = catalogue.triton_passes().get(name[1]) if name else None
        for key, default in option.findall(definition) if found else ():
            compared.append((default, str((found.fixed | found.defaults)[key]).lower()))
    assert len(compared) > 10
    assert [pair for pair in compared if pair[0] != pair[1]] == []


def square(pointer):
    pointers = pointer + tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)
    block = tl.load(pointers)
    tl.store(pointers, tl.dot(block, block).to(tl.float16))


@pytest.mark.parametrize("target", ["cuda:90", "cuda:100", "hip:gfx942"])
def test_the_reproducers_of_a_real_compile_give_its_stages(target, run, tmp_path, monkeypatch):
    with monkeypatch.context() as environment:
        environment.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
        environment.setenv("TRITON_REPRODUCER_PATH", str(tmp_path / "k"))
        source = triton.compiler.ASTSource(triton.jit(square), {"pointer": "*fp16"})
        compiled = triton.compile(source, target=gpu_target(target)).asm

    def result_of(stage):
        status, out, err = run(Path(f"k.make_{stage}.repro.mlir").read_text(), "--run-reproducer")
        assert (status, err) == (0, "")
        return out

    for stage in ("ttir", "ttgir"):
        assert fingerprint(result_of(stage)) == fingerprint(run_triton(compiled[stage]))
    assert "llvm.func @square" in (lowered := result_of("llir")) and "tt.dot" not in lowered
    assert run_triton(finished_ttgir(compiled["ttir"], "k", target)) == run_triton(
        compiled["ttgir"]
    )


def reproducer(text, pipeline):
    resources = f'{{mlir_reproducer: {{\n  pipeline: "{pipeline}"}}}}'
    return f"{text}{{-#\n external_resources: {resources}\n#-}}"


def test_a_mistake_in_a_reproducers_pipeline_has_its_place(run):
    err = run(reproducer(PRODUCT, "any(csee)"), "--run-reproducer")[2]
    assert err.startswith("k.mlir:10:14: error: unknown pass 'csee'")


def test_the_doubled_anchor_of_triton_3_6_means_the_module(run):
    text = reproducer(PRODUCT.replace("public", "private"), "builtin.module(any(sccp,symbol-dce))")
    assert run(text, "--run-reproducer") == (0, "module {\n}\n", "")


@pytest.mark.parametrize(
    ("target", "warps", "message"),
    [
        ("sm90", 4, "a target such as"),
        ("hip:gfx123", 4, "a target such as"),
        ("cuda:90", 3, "power of two"),
    ],
)
def test_a_compile_that_cannot_be_done(target, warps, message):
    with pytest.raises(tritonx.PassError, match=message):
        finished_ttgir(PRODUCT, "k.mlir", target, warps)


SQUARE = """tt.func public @square(%x: tensor<64x64xf16>, %c: tensor<64x64xf32>, %p: !tt.ptr<f32>) {
  %d = tt.dot %x, %x, %c : tensor<64x64xf16> * tensor<64x64xf16> -> tensor<64x64xf32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  tt.store %ps, %d HINT : tensor<64x64x!tt.ptr<f32>>
  tt.return
}"""
HINTS = [
    "evictionPolicy = evict_last",
    "{cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_last>}",
]


@pytest.mark.parametrize("hint", HINTS)
def test_python_borrows_passes_for_any_spelling(hint):
    module = tritonx.parse(SQUARE.replace("HINT", hint))
    passes = "convert-triton-to-tritongpu{target=cuda:90},tritongpu-accelerate-matmul,cse"
    text = tritonx.to_text(tritonx.run(module, passes, with_triton=True))
    assert "ttng.warp_group_dot" in text
    assert "evict_last" in text
    assert "tritonx." not in text


@pytest.mark.parametrize("hint", HINTS)
def test_the_commands_respell_for_triton(hint, tmp_path, capsys):
    from tritonx.cli.opt_driver import run

    text = SQUARE.replace("HINT", hint)
    (file := tmp_path / "square.ttir").write_text(text)
    assert run([str(file), "-with-triton", "-triton-combine"]) == 0
    assert "evict_last" in capsys.readouterr().out
    assert "evict_last" in finished_ttgir(text, "square.ttir", "cuda:80")


def test_what_tritons_parser_refuses_is_at_the_users_line():
    text = 'tt.func @f() {\n\n\n  "mine.op"() : () -> ()\n  tt.return\n}'
    module = tritonx.parse(text, "f.ttir", context=tritonx.new_context(allow_unregistered=True))
    with pytest.raises(tritonx.PassError, match=r"^f\.ttir:4:3: .*Triton's parser"):
        tritonx.run(module, "triton-combine", with_triton=True)
