"""The growth shapes give their passes the work that the benchmark says they do."""

import pytest
from wheel import LAYOUT_PASS

import tritonx
from benchmarks.growth import FROM_TTIR, SHAPES, measure

SIZE = 8


@pytest.mark.parametrize(
    ("shape", "name", "op", "left"),
    [
        ("free-chain", LAYOUT_PASS, "ttg.convert_layout", 0),
        ("carried-values", "tritongpu-canonicalize-loops", "arith.muli", 1),
        ("struct-members", "llvm-forward-insertvalue", "llvm.extractvalue", 0),
    ],
)
def test_the_pass_removes_what_the_shape_repeats(shape: str, name: str, op: str, left: int):
    text = SHAPES[shape](SIZE)
    assert text.count(op) == SIZE
    assert tritonx.to_text(tritonx.run(tritonx.parse(text), name)).count(op) == left


@pytest.mark.parametrize("shape", ["anchored-chain", "unrolled", "many-layouts", "many-blocks"])
def test_the_shape_keeps_a_conversion(shape: str):
    module = tritonx.run(tritonx.parse(SHAPES[shape](SIZE)), LAYOUT_PASS)
    assert "ttg.convert_layout" in tritonx.to_text(module)


@pytest.mark.parametrize("name", [FROM_TTIR, LAYOUT_PASS, "explain"])
def test_a_command_runs_on_a_shape(name: str):
    assert measure("unrolled", name, size=3, repeats=1, memory=False).endswith(" s)")
