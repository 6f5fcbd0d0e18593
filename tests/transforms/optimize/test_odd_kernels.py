"""Kernels that are unlike those of a training step, and on which a rewrite could go wrong."""

import re

import numpy as np
import pytest

import tritonx
from tritonx.interpreter import run_kernel

TYPES = {"T": "tensor<128xi32>", "P": "tensor<128x!tt.ptr<i32>>", "B": "tensor<128xi1>"}
ALIGNED = "!tt.ptr<i32> {tt.divisibility = 16 : i32}"
TILE = """
    %size = arith.constant 128 : i32
    %id = tt.get_program_id x : i32
    %start = arith.muli %id, %size : i32
    %starts = tt.splat %start : i32 -> T
    %index = arith.addi %starts, %i : T
    %ns = tt.splat %n : i32 -> T
    %mask = arith.cmpi slt, %index, %ns : T
    %tile = tt.addptr %ys, %index : P, T
"""


def kernel(body, scalar="i32"):
    text = f"""tt.func public @k(%x: {ALIGNED}, %y: {ALIGNED}, %n: {scalar}, %w: {scalar}) {{
        %i = tt.make_range {{start = 0 : i32, end = 128 : i32}} : T
        %xs = tt.splat %x : !tt.ptr<i32> -> P
        %ys = tt.splat %y : !tt.ptr<i32> -> P
        {body}
        tt.return
    }}"""
    return re.sub(r"\b[TPB]\b", lambda name: TYPES[name[0]], text)


def rewritten(text, pipeline):
    return tritonx.to_text(tritonx.run(tritonx.parse(text), pipeline))


def memory_after(text, *scalars):
    x, y = np.arange(512, dtype=np.int32), np.zeros(512, np.int32)
    run_kernel(tritonx.parse(text), 3, x, y, *scalars)
    return [*x, *y]


def loads_in_ptx(text, folder):
    triton = pytest.importorskip("triton")
    (path := folder / "kernel.ttir").write_text(text)
    hopper = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    ptx = triton.compile(str(path), hopper, {"num_warps": 1}).asm["ptx"]
    return {*re.findall(r"ld\.global\S*", ptx)}


BELOW_ZERO = "%shift = arith.constant dense<-64> : T\n%k = arith.addi %i, %shift : T\n"
GATHER = """
    %four = arith.constant dense<4> : T
    %rest = arith.remsi %j, %four : T
    %offset = arith.addi %rest, %four : T
    %from = tt.addptr %xs, %offset : P, T
    %value = tt.load %from : P
    %to = tt.addptr %ys, %i : P, T
    tt.store %to, %value : P
"""
HIDDEN_RUNS = {
    "triton-simplify-indices": f"""
        %three = arith.constant dense<3> : T
        %product = arith.muli %k, %three : T
        %j = arith.divsi %product, %three : T
        {GATHER}""",
    "triton-peel-masks": f"{TILE} %j = arith.select %mask, %k, %shift : B, T {GATHER}",
    "triton-unroll-loads{factor=4}": f"""
        %c0 = arith.constant 0 : i32
        %c1 = arith.constant 1 : i32
        scf.for %trip = %c0 to %n step %c1 : i32 {{
          %trips = tt.splat %trip : i32 -> T
          %j = arith.addi %k, %trips : T
          {GATHER}
        }}""",
}


@pytest.mark.parametrize("pipeline", HIDDEN_RUNS)
def test_triton_is_not_shown_a_run_of_negative_dividends(pipeline, tmp_path):
    text = kernel(BELOW_ZERO + HIDDEN_RUNS[pipeline])
    assert loads_in_ptx(rewritten(text, pipeline), tmp_path) == {"ld.global.b32"}


def test_a_division_keeps_its_hints(tmp_path):
    fours = "dense<4> : tensor<1xi32>"
    text = kernel(f"""
        %size = arith.constant dense<129> : T
        %j = arith.remsi %i, %size {{tt.contiguity = {fours}, tt.divisibility = {fours}}} : T
        %from = tt.addptr %xs, %j : P, T
        %value = tt.load %from : P
        tt.store %from, %value : P
        tt.store %ys, %value : P""")
    assert "remui" in (after := rewritten(text, "triton-simplify-indices"))
    assert loads_in_ptx(after, tmp_path) == {"ld.global.v4.b32"}


@pytest.mark.parametrize("more", ["", "%at = tt.addptr %xs, %i : P, T\ntt.store %at, %ns : P"])
def test_a_guard_may_grow_after_cse_and_canonicalize(more):
    text = kernel(f"""{TILE}
        %c32 = arith.constant 32 : i32
        %is_32 = arith.cmpi eq, %w, %c32 : i32
        scf.if %is_32 {{ tt.store %tile, %index, %mask : P }}
        {more}""")
    versioning = "triton-version-scalars{arguments=3 values=32 multiple=1}"
    after = rewritten(text, f"{versioning},cse,canonicalize,triton-peel-masks")
    assert memory_after(after, 300, 32) == memory_after(text, 300, 32)


def test_assembly_that_declares_a_register_still_compiles(tmp_path):
    text = kernel(f"""{TILE}
        %own = tt.elementwise_inline_asm ".reg .b32 own; mov.b32 own, $1; mov.b32 $0, own;"
          {{constraints = "=r,r", packed_element = 1 : i32, pure = false}} %w : i32 -> i32
        %owns = tt.splat %own : i32 -> T
        %value = tt.load %tile, %mask, %owns : P
        tt.store %tile, %value : P""")
    assert loads_in_ptx(rewritten(text, "triton-optimize"), tmp_path) == {"ld.global.b32"}


def test_an_effect_before_a_fast_path_is_not_copied_into_it():
    text = kernel(f"""{TILE}
        %old = tt.atomic_rmw add, relaxed, gpu, %x, %w : (!tt.ptr<i32>, i32) -> i32
        %olds = tt.splat %old : i32 -> T
        %guard = arith.cmpi sgt, %w, %size : i32
        scf.if %guard {{
          tt.store %tile, %olds, %mask : P
        }} else {{
          tt.store %tile, %olds, %mask : P
        }} {{tritonx.fast_path}}""")
    assert rewritten(text, "triton-peel-masks").count("tt.atomic_rmw") == 1


@pytest.mark.parametrize(("factor", "step"), [(3, 1), (100, 2), (200, 1), (300, 1)])
def test_unrolling_with_a_narrow_counter(factor, step):
    body = f"""
        %step = arith.constant {step} : i8
        scf.for %trip = %n to %w step %step : i8 {{
          %wide = arith.extui %trip : i8 to i32
          %at = tt.addptr %y, %wide : !tt.ptr<i32>, i32
          tt.store %at, %wide : !tt.ptr<i32>
        }} {{tt.loop_unroll_factor = {factor} : i32}}"""
    text = kernel(body, "i8")
    after = rewritten(text, "triton-loop-unroll")
    assert memory_after(after, -100, 100) == memory_after(text, -100, 100)
