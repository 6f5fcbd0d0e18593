"""The op that a reason names for a layout really has it, with no other conversion between."""

import re
from pathlib import Path

import pytest

import tritonx
from tests.generated.kernels import kernel
from tests.generated.tapes import random_tape
from tests.wheel import LAYOUT_PASS, NO_TRITON
from tritonx.ir.locations import position_of
from tritonx.ir.types import encoding_of
from tritonx.reports.explain.report import report_on

KERNELS = Path(__file__).parents[2] / "examples/kernels"


def values_of(op):
    """With the arguments of the op's regions, and the values that they hand back."""
    blocks = [block for region in op.regions for block in region.blocks]
    inner = [value for block in blocks for value in (*block.args, *block.last_op.operands)]
    passed = [argument for successor in op.successors for argument in successor.args]
    return [*op.operands, *op.results, *inner, *passed]


def ops_in_reach(start, *, reshaping):
    """The ops that values lead to, without a conversion and, unless `reshaping`, in one layout."""
    values, seen, ops = [start], {start}, set()
    for value in values:
        owner = value.owner if hasattr(value, "op") else value.owner.parent_op()
        users = [use.operation for use in value.uses]
        holders = [op.parent_op() for op in users if op.next_op is None]
        for op in {owner, *users, *holders} - ops:
            if op.name != "ttg.convert_layout":
                ops.add(op)
                for other in {*values_of(op)} - seen if op.name != "tt.func" else ():
                    encoding = encoding_of(other.type)
                    if encoding and (reshaping or encoding == encoding_of(start.type)):
                        values.append(other)
                        seen.add(other)
    return ops


def count_true_blames(text):
    module = tritonx.parse(tritonx.to_text(tritonx.parse(text)), "k")  # An op a line.
    placed = [(position_of(op.location), op) for op in module.walk()]
    by_line = {position.line: op for position, op in reversed(placed) if position}
    count = 0
    for found in report_on(module, with_hints=False):
        conversion = by_line[found.location.line]
        sides = found.reason.partition(";")[0].split(", and ")
        for side, value in zip(sides, (conversion.src, conversion.result)):
            if named := re.search(r" at k:(\d+)", side):
                reach = ops_in_reach(value, reshaping="(through" in side)
                assert by_line[int(named[1])] in reach, f"line {found.location.line}: {side}"
                count += 1
    return count


def test_in_generated_programs():
    count = 0
    for seed in range(12):
        text = kernel(random_tape(seed))
        finished = tritonx.to_text(tritonx.run(tritonx.parse(text), LAYOUT_PASS))
        count += count_true_blames(text) + count_true_blames(finished)
    assert count > 50


@pytest.mark.parametrize("path", sorted(KERNELS.glob("*.ttgir")), ids=lambda path: path.name)
def test_in_the_examples(path):
    assert count_true_blames(path.read_text())


@pytest.mark.parametrize(
    ("name", "target"),
    [("attention", "sm80"), ("matmul", "sm90"), ("attention", "sm100"), ("layer_norm", "gfx942")],
)
def test_in_a_finished_kernel(name, target):
    pytest.importorskip("triton", reason=NO_TRITON)
    from examples.kernels.stages import ir_at

    assert count_true_blames(ir_at(name, target))
