"""What the reductions can remove. A failure here is a mere pattern in the text, which is quick."""

import re
from pathlib import Path

import pytest
from wheel import NO_TRITON, run_triton

import tritonx
from tritonx.reduce.search import Search

KERNELS = Path(__file__).parents[2] / "examples/kernels"
CALLS = """
tt.func public @kernel(%p: !tt.ptr<i32>, %n: i32) {
  %a = arith.addi %n, %n : i32
  %b:2 = tt.call @helper(%a, %n) : (i32, i32) -> (i32, i32)
  tt.store %p, %b#0 : !tt.ptr<i32>
  tt.return
}
tt.func private @helper(%x: i32, %y: i32) -> (i32, i32) {
  %a = arith.muli %x, %y : i32
  %b = arith.xori %a, %y : i32
  %c = arith.subi %b, %x : i32
  tt.return %c, %a : i32, i32
}
"""
JUMPS = """
tt.func public @kernel(%p: !tt.ptr<i32>, %n: i32, %c: i1) {
  cf.cond_br %c, ^early, ^work(%n : i32)
^early:
  tt.return
^work(%v: i32):
  %w = scf.while (%i = %v) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%j: i32):
    %k = scf.if %c -> i32 {
      scf.yield %j : i32
    } else {
      %x = arith.xori %j, %n : i32
      scf.yield %x : i32
    }
    scf.yield %k : i32
  }
  tt.store %p, %w : !tt.ptr<i32>
  tt.return
}
"""
PARTITIONS = """
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func public @kernel(%p: !tt.ptr<i32>, %n: i32) {
    ttg.warp_specialize(%p, %n) attributes {requestedRegisters = array<i32: 24, 32>}
    default {
      ttg.warp_yield
    }
    partition0(%q: !tt.ptr<i32>, %m: i32) num_warps(1) {
      tt.store %q, %m : !tt.ptr<i32>
      ttg.warp_return
    }
    partition1(%q: !tt.ptr<i32>, %m: i32) num_warps(2) {
      %a = arith.sitofp %m : i32 to f32
      %b = math.exp %a : f32
      ttg.warp_return
    } : (!tt.ptr<i32>, i32) -> ()
    tt.return
  }
}
"""


def steps(text, pattern):
    """Every module that the search accepts while the pattern is in it."""
    accepted = [tritonx.to_text(tritonx.parse(text))]

    def fails(candidate):
        tritonx.parse(candidate)
        accepted.extend([candidate] * bool(found := re.search(pattern, candidate, re.DOTALL)))
        return bool(found)

    assert re.search(pattern, accepted[0], re.DOTALL)
    for _ in Search(accepted[0], fails).trials():
        pass
    return accepted


def ops_of(text):
    return [op.name for op in tritonx.parse(text).walk()][2:-1]


def test_a_callee_becomes_the_kernel():
    assert ops_of(result := steps(CALLS, "xori")[-1]) == ["arith.xori"]
    assert "public @helper(%arg0: i32, %arg1: i32)" in result


def test_a_call_that_is_needed_passes_what_the_callee_needs():
    result = steps(CALLS, "tt.call.*xori")[-1]
    assert ops_of(result) == ["tt.call", "tt.return", "tt.func", "arith.xori"]
    assert re.search(r"tt.call @helper\(%arg\d, %arg\d\) : \(i32, i32\) -> \(\)", result)


def test_jumps_loops_and_branches_go():
    assert ops_of(steps(JUMPS, "xori")[-1]) == ["arith.xori"]


def test_a_loop_that_is_needed_loses_its_carried_values():
    assert "scf.while : () -> ()" in steps(JUMPS, "scf.while.*xori")[-1]


def test_other_partitions_and_captures_go():
    result = steps(PARTITIONS, "partition.*math.exp")[-1]
    assert re.findall(r"partition\d.*", result) == ["partition0(%arg1: f32) num_warps(2) {"]
    assert "requestedRegisters = array<i32: 32>" in result


def test_an_op_leaves_its_combiner():
    assert ops_of(steps((KERNELS / "softmax.ttgir").read_text(), "maxnumf")[-1]) == [
        "arith.maxnumf"
    ]


def test_shapes_layouts_masks_and_hints_shrink():
    result = steps((KERNELS / "softmax.ttgir").read_text(), r"tt\.load.*#blocked")[-1]
    assert re.search(r"tt.load %arg0 : tensor<2(x2)?x!tt.ptr<f\d\d>, #blocked>\n", result)
    assert '"ttg.num-warps" = 1' in result
    assert "divisibility" not in result


def test_both_sides_of_a_reshape_shrink():
    text = """tt.func @kernel() {
      %a = tt.make_range {start = 64 : i32, end = 4160 : i32} : tensor<4096xi32>
      %b = tt.reshape %a : tensor<4096xi32> -> tensor<64x64xi32>
      tt.return
    }"""
    result = steps(text, "make_range.*reshape")[-1]
    assert "end = 68 : i32, start = 64" in result
    assert "tensor<4xi32> -> tensor<2x2xi32>" in result


def test_llvm_functions_get_new_arguments_too():
    result = steps((KERNELS / "scan.llvm.mlir").read_text(), "llvm.fadd")[-1]
    assert ops_of(result) == ["llvm.fadd"]


def test_every_step_of_a_pipelined_kernel_is_valid_for_triton_too():
    pytest.importorskip("triton", reason=NO_TRITON)
    texts = steps((KERNELS / "attention.final.ttgir").read_text(), "scf.for.*async_copy.*dot")
    assert len(ops_of(texts[-1])) < 12
    for text in texts:
        run_triton(text)
