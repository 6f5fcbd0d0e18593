"""`check` catches an unsound pass, and small changes planted in the example kernels."""

from dataclasses import dataclass

import pytest
from xdsl.ir import Operation
from xdsl.passes import ModulePass

import tritonx
from tests.interpreter.snippets import example, function
from tritonx.interpreter import Verdict, check
from tritonx.ir.constants import int_array, int_attr


@dataclass(frozen=True)
class FreezeUnusedLoopValues(ModulePass):
    """Unsound: stops updating a loop value whose result is unused and that feeds no other.

    It forgets that the value may feed a store in the loop.
    """

    name = "freeze-unused-loop-values"

    def apply(self, ctx, op):
        for loop in [found for found in op.walk() if found.name == "scf.for"]:
            body = loop.regions[0].block
            for index, argument in enumerate(body.args[1:]):
                fed = [argument]
                for value in fed:
                    fed += [result for use in value.uses for result in use.operation.results]
                others = [v for i, v in enumerate(body.last_op.operands) if i != index]
                if not loop.results[index].uses and not any(value in fed for value in others):
                    body.last_op.operands[index] = argument


FILL = """
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %end = scf.for %i = %zero to %n step %one iter_args(%q = %p) -> !tt.ptr<i32> : i32 {{
      tt.store {}, %i : !tt.ptr<i32>
      %next = tt.addptr %q, %one : !tt.ptr<i32>, i32
      scf.yield %next : !tt.ptr<i32>
    }}"""


@pytest.mark.parametrize(("pointer", "verdict"), [("%q", Verdict.DIFFERENT), ("%p", Verdict.SAME)])
def test_the_unsound_loop_clean_up(pointer, verdict):
    before, after = (function("%p: !tt.ptr<i32>, %n: i32", FILL.format(pointer)) for _ in range(2))
    tritonx.run(after, FreezeUnusedLoopValues())
    assert tritonx.to_text(after) != tritonx.to_text(before)
    assert check(before, after).verdict is verdict


_ORDERED = ("subi", "subf", "divf", "divsi", "remsi", "select")
_COMMUTATIVE = ("addi", "addf", "muli", "mulf", "andi", "maxnumf")
_MASK_INDICES = {"tt.load": 1, "tt.store": 2}


def _plant(op: Operation) -> str | None:
    """Changes the op if it is of a kind that can be changed, and says how."""
    name, operands = op.name.removeprefix("arith."), list(op.operands)
    compares_order = name == "cmpi" and op.properties["predicate"].value.data > 1
    if name in _ORDERED or compares_order:
        op.operands = [*operands[:-2], operands[-1], operands[-2]]
        return "operands swapped"
    if name in _COMMUTATIVE and operands[0] is not operands[1]:
        op.operands = [operands[1], operands[1]]
        return "an operand replaced"
    if name == "tt.make_range":
        for bound in ("start", "end"):
            op.properties[bound] = int_attr(op.properties[bound].value.data + 1)
        return "range shifted"
    if len(operands) > _MASK_INDICES.get(name, len(operands)):
        op.operands = operands[: _MASK_INDICES[name]]
        if name == "tt.load":
            op.properties["operandSegmentSizes"] = int_array((1, 0, 0))
        return "mask dropped"
    return None


def test_planted_changes_are_caught():
    planted, missed = 0, []
    for name in ("softmax", "matmul", "attention", "layer_norm", "scan"):
        before, after = example(name), example(name)
        for op in list(after.walk()):
            operands, properties = list(op.operands), dict(op.properties)
            if change := _plant(op):
                planted += 1
                if check(before, after).verdict is not Verdict.DIFFERENT:
                    missed.append(f"{op.location}: {op.name}: {change}")
                op.operands, op.properties = operands, properties
    assert planted > 80
    assert len(missed) <= planted // 10, missed
