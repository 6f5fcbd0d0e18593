"""Takes compound conditions apart, into the comparisons that must all come out one way."""

from collections.abc import Iterator

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from tritonx.dialects import arith, scf
from tritonx.interpreter.checker.sources import KEEPING_VALUE, Kernel, constant_in
from tritonx.ir.types import element_of

_MAX_VISITS = 64

Terms = tuple[tuple[arith.CmpIOp | arith.CmpFOp, bool], ...]
"""Comparisons, each with the result that it must have."""


def conjunctions_in(kernel: Kernel) -> Iterator[Terms]:
    """What makes each `and` true, each `or` false and each choice go either way, where it runs."""
    for op in kernel.ops:
        goals: list[tuple[SSAValue, bool]] = []
        if isinstance(op, scf.IfOp | arith.SelectOp):
            goals = [(op.condition, True), (op.condition, False)]
        elif isinstance(op, arith.AndIOp | arith.OrIOp) and element_of(op.result.type) == i1:
            goals = [(op.result, isinstance(op, arith.AndIOp))]
        for goal in goals:
            if len(terms := _terms([goal, *_guards_of(op)])) > 1:
                yield terms


def _guards_of(op: Operation) -> Iterator[tuple[SSAValue, bool]]:
    while (parent := op.parent_op()) is not None:
        if isinstance(parent, scf.IfOp):
            yield parent.condition, op.parent_region() is parent.then_region
        op = parent


def _terms(goals: list[tuple[SSAValue, bool]]) -> Terms:
    terms: Terms = ()
    seen: set[SSAValue] = set()
    while goals and len(seen) < _MAX_VISITS:
        value, truth = goals.pop()
        if value in seen or not isinstance(op := value.owner, Operation):
            continue
        seen.add(value)
        if isinstance(op, arith.CmpIOp | arith.CmpFOp):
            terms += ((op, truth),)
        elif isinstance(op, arith.XOrIOp) and constant_in(op.rhs):
            goals.append((op.lhs, not truth))
        elif op.name in KEEPING_VALUE or isinstance(op, arith.AndIOp | arith.OrIOp):
            goals += [(operand, truth) for operand in op.operands]
    return terms
