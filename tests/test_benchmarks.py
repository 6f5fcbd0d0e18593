"""The growth shapes give their passes the work that the benchmark says they do."""

import pytest

import tritonx
from benchmarks.growth import SHAPES

SIZE = 8


@pytest.mark.parametrize(
    ("shape", "op", "left"),
    [
        ("free-chain", "ttg.convert_layout", 0),
        ("carried-values", "arith.muli", 1),
        ("struct-members", "llvm.extractvalue", 0),
    ],
)
def test_the_pass_removes_what_the_shape_repeats(shape: str, op: str, left: int):
    generate, name = SHAPES[shape]
    text = generate(SIZE)
    assert text.count(op) == SIZE
    assert tritonx.to_text(tritonx.run(tritonx.parse(text), name)).count(op) == left


def test_an_anchored_chain_keeps_a_conversion():
    generate, name = SHAPES["anchored-chain"]
    assert "ttg.convert_layout" in tritonx.to_text(tritonx.run(tritonx.parse(generate(SIZE)), name))
