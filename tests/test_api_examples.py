"""The examples of using tritonx as a library do what they say."""

import runpy
import sys
from pathlib import Path

import pytest
from wheel import LAYOUT_PASS, NO_TRITON
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import Pure

import tritonx
from examples import little_compiler, own_op, own_pattern

KERNELS = Path(__file__).parents[1] / "examples/kernels"


def optimized(text: str, context=None) -> str:
    return tritonx.to_text(tritonx.run(tritonx.parse(text, context=context), f"{LAYOUT_PASS},cse"))


def test_the_little_compiler_goes_the_whole_way(tmp_path, monkeypatch, capsys) -> None:
    pytest.importorskip("triton", reason=NO_TRITON)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    runpy.run_path(little_compiler.__file__, run_name="__main__")
    printed = capsys.readouterr().out
    assert (printed.count("is right on the CPU"), printed.count("is compiled")) == (3, 3)


def test_the_little_compilers_kernels_move_16_bytes_at_once() -> None:
    module, _ = little_compiler.lower("nn.swiglu @gate [4096]")
    passes = f"convert-triton-to-tritongpu{{target=cuda:90}},tritongpu-coalesce,{LAYOUT_PASS}"
    text = tritonx.to_text(tritonx.run(module, passes))
    assert text.count("#ttg.blocked") == text.count("sizePerThread = [4]") == 1


def test_the_pattern_fuses_only_products_with_one_use() -> None:
    module = tritonx.parse(
        """tt.func @f(%a: f32, %b: f32) -> (f32, f32) {
          %0 = arith.mulf %a, %b : f32
          %1 = arith.addf %b, %0 : f32 loc("k.py":3:1)
          %2 = arith.mulf %1, %1 : f32
          %3 = arith.addf %2, %a : f32
          tt.return %2, %3 : f32, f32
        }"""
    )
    tritonx.run(module, own_pattern.FuseMultiplyAddPass())
    _, _, fused, *rest = module.walk()
    assert [op.name for op in rest] == ["arith.mulf", "arith.addf", "tt.return"]
    assert "math.fma %arg0, %arg1, %arg1 : f32" in tritonx.to_text(module)
    assert str(fused.location) == 'loc("k.py":3:1)'


def test_the_pattern_applies_to_a_real_kernel() -> None:
    module = tritonx.parse((KERNELS / "layer_norm.ttgir").read_text())
    tritonx.run(module, [LAYOUT_PASS, own_pattern.FuseMultiplyAddPass()])
    assert "math.fma" in tritonx.to_text(module)


@irdl_op_definition
class GeluWithoutRuleOp(IRDLOperation):
    name = "nn.gelu"
    src = operand_def()
    result = result_def()
    traits = traits_def(Pure())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"


@pytest.mark.parametrize(("op", "left"), [(own_op.GeluOp, 0), (GeluWithoutRuleOp, 2)])
def test_a_layout_rule_lets_layouts_through_an_op(op: type[IRDLOperation], left: int) -> None:
    assert optimized(own_op.KERNEL, own_op.context_with(op)).count("convert_layout") == left


@pytest.mark.parametrize("example", [own_op, own_pattern])
def test_an_example_runs_without_arguments(example, monkeypatch, capsys) -> None:
    monkeypatch.setattr(sys, "argv", [example.__file__])
    runpy.run_path(example.__file__, run_name="__main__")
    assert "tt.func" in capsys.readouterr().out
