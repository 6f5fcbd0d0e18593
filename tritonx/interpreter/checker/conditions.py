"""Takes compound conditions apart, into the comparisons that must all come out one way."""

from collections.abc import Iterator
from math import lcm

from xdsl.dialects.builtin import i1
from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.dialects import arith, scf
from tritonx.interpreter.checker.edge_cases import Edge, Target
from tritonx.interpreter.checker.sources import KEEPING_VALUE, Kernel, Source, Use, constant_in
from tritonx.interpreter.functions import entry_of
from tritonx.ir.types import element_of

_MAX_VISITS = 256
_MOST_GUARDS = 3
_GUARDED_TILES = 3
"""The sizes behind a guard span this many tiles, since a fast path may want a full one."""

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


def conditions_around(op: Operation) -> Terms:
    """What must hold for the op to run."""
    return _terms([*_guards_of(op)])


def new_guards(before: Kernel, after: Kernel) -> list[Edge]:
    """Arguments that lead into each fast path that only one of the kernels has."""
    old, new = (
        dict.fromkeys(_demands(kernel, op) for op in kernel.ops if isinstance(op, scf.IfOp))
        for kernel in (before, after)
    )
    guards = [each for each in old | new if any(each) and (each in old) != (each in new)]
    return [
        Edge(multiples=dict(multiples), values=dict(values), tiles=_GUARDED_TILES)
        for multiples, values in guards[:_MOST_GUARDS]
    ]


def _demands(
    kernel: Kernel, branch: scf.IfOp
) -> tuple[tuple[tuple[int, int], ...], tuple[tuple[Source, Target], ...]]:
    """What the arguments must be multiples of, and equal to, for one side of a branch to run."""
    multiples: dict[int, int] = {}
    values: dict[Source, Target] = {}
    for side in (True, False):
        for test, truth in _terms([(branch.condition, side), *_guards_of(branch)]):
            wanted, op = constant_in(test.rhs), test.lhs.owner
            if wanted is None or getattr(test, "relation", None) != ("eq" if truth else "ne"):
                continue
            if isinstance(test.lhs, BlockArgument) and op is entry_of(kernel.function):
                values[Source(Use.SCALAR, test.lhs.index)] = Target(wanted)
            elif isinstance(op, arith.RemSIOp | arith.RemUIOp | arith.AndIOp) and not wanted:
                multiple = int(constant_in(op.rhs) or 0) + isinstance(op, arith.AndIOp)
                for index in kernel.arguments_of(op.lhs) if multiple > 1 else ():
                    multiples[index] = lcm(multiples.get(index, 1), multiple)
    return tuple(sorted(multiples.items())), tuple(values.items())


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
