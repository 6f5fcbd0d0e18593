"""No rewrite but fast math changes any input's result."""

import math
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from rewrite_cases import ELEMENTS, GRID, KERNELS, changed_cases, inputs, rewritten, sizes_for

import tritonx
from tritonx.interpreter import Verdict, run_kernel

ABSOLUTE = {"erf": 1e-6, "tanh": 1e-6, "sin": 2e-6, "cos": 2e-6}


def output(module, x, *scalars):
    y = np.full(ELEMENTS, 7, np.float32)
    run_kernel(module, GRID, x.copy(), y, *scalars)
    return np.where(np.isnan(y), np.nan, y).tobytes()


@pytest.mark.parametrize(("name", "pipeline"), changed_cases())
def test_each_side_of_each_guard(name, pipeline):
    before, after = tritonx.parse(KERNELS[name]), tritonx.parse(rewritten(name, pipeline))
    for seed, sizes in enumerate(sizes_for(name)):
        assert output(after, inputs(seed), *sizes) == output(before, inputs(seed), *sizes), sizes


@pytest.mark.parametrize("name", ["regroup", "rows", "variance"])
@pytest.mark.parametrize("program", [2**25 - 1, 2**25, 2**30 + 1])
def test_products_that_wrap_around(name, program):
    def as_that_program(text):
        return tritonx.parse(re.sub("tt.get_program_id x", f"arith.constant {program}", text))

    pair = [*map(as_that_program, (KERNELS[name], rewritten(name, "triton-optimize")))]
    for width in (48,) if name == "variance" else (48, 2**31 - 16):
        arguments = {"arg2": 2**31 - 1, "arg3": width}
        pair = [tritonx.parse(tritonx.to_text(each)) for each in pair]
        assert tritonx.check(*pair, arguments=arguments, trials=2).verdict is not Verdict.DIFFERENT


def elementwise(body):
    tensor, pointers = "tensor<64xf32>", "tensor<64x!tt.ptr<f32>>"
    lines = ["%i = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>"]
    for name in "abrs":
        lines += [
            f"%{name}1 = tt.splat %{name}0 : !tt.ptr<f32> -> {pointers}",
            f"%{name}2 = tt.addptr %{name}1, %i : {pointers}, tensor<64xi32>",
        ]
    lines += [f"%{name} = tt.load %{name}2 : {pointers}" for name in "ab"]
    lines += [body.replace("BITS", "tensor<64xi1>").replace("T", tensor)]
    lines += [f"tt.store %{name}2, %{name} : {pointers}" for name in "rs"]
    signature = ", ".join(f"%{name}0: !tt.ptr<f32>" for name in "abrs")
    return f"tt.func public @k({signature}) {{\n" + "\n".join(lines) + "\ntt.return\n}"


def results(module, a, b):
    r, s = np.zeros((2, 64), np.float32)
    run_kernel(module, 1, np.array(a, np.float32), np.array(b, np.float32), r, s)
    return r, s


@pytest.mark.parametrize(
    "maximum",
    [
        "%m = arith.maximumf %a, %b : T",
        "%m = arith.maxnumf %a, %b : T",
        "%c = arith.cmpf ole, %b, %a : T\n%m = arith.select %c, %a, %b : BITS, T",
        "%c = arith.cmpf ugt, %a, %b : T\n%m = arith.select %c, %a, %b : BITS, T",
        "%c = arith.cmpf ogt, %a, %b : T\n%n = arith.cmpf une, %a, %a : T\n"
        "%e = arith.ori %c, %n : BITS\n%m = arith.select %e, %a, %b : BITS, T",
    ],
)
def test_one_exponential_keeps_nan_infinities_and_zeros(maximum):
    text = elementwise(f"""{maximum}
        %x = arith.subf %a, %m : T
        %y = arith.subf %b, %m : T
        %r = math.exp %x : T
        %s = math.exp %y : T""")
    after = tritonx.run(tritonx.parse(text), "triton-share-exponentials")
    assert tritonx.to_text(after).count("math.exp") == 1
    a, b = zip(*product((math.nan, math.inf, -math.inf, 0.0, -0.0, 1.5, -3e38, 3e38), repeat=2))
    np.testing.assert_array_equal(results(after, a, b), results(tritonx.parse(text), a, b))


@pytest.mark.parametrize("function", ["exp", "erf", "tanh", "sin", "cos"])
def test_fast_math_keeps_its_stated_error(function):
    text = elementwise(f"%r = math.{function} %a : T\n%s = math.{function} %b : T")
    after = tritonx.run(tritonx.parse(text), "triton-fast-math")
    assert f"math.{function} " not in tritonx.to_text(after)
    rng, odd = np.random.default_rng(0), [math.nan, math.inf, -math.inf, 0.0] * 16
    for scale in (0.01, 1, 2, 4, 20, *(1e3, 2e5) * (function != "exp")):
        x = (rng.normal(size=64) * scale).astype(np.float32)
        (near, special), (exact, wanted) = (
            results(m, x, odd) for m in (after, tritonx.parse(text))
        )
        allowed = (3 + abs(x)) * 2**-23 * exact if function == "exp" else ABSOLUTE[function]
        assert (abs(near - exact) <= allowed).all()
        np.testing.assert_array_equal(special, wanted)


def test_a_batched_softmax_keeps_nan_and_infinities():
    text = (Path(__file__).parents[2] / "filecheck/Triton/Optimize/batch-softmax.mlir").read_text()
    modules = tritonx.parse(text), tritonx.run(tritonx.parse(text), "triton-batch-softmax")
    rng = np.random.default_rng(0)
    for trips in (-3, 0, 1, 3, 4, 5, 8, 11) * 4:
        numbers, odds = (
            (math.nan, math.inf, -math.inf, 0.5, -7, 90),
            (0.02, 0.02, 0.72, *[0.08] * 3),
        )
        x, (before, after) = rng.choice(numbers, 96, p=odds), np.zeros((2, 8), np.float32)
        for module, sums in zip(modules, (before, after)):
            run_kernel(module, 1, x.astype(np.float32), sums, 8 * trips)
        np.testing.assert_allclose(after, before, rtol=1e-6)
