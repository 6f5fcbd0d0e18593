"""Finds the arguments that decide whether each loop of a function makes a trip."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.checking.scales import DIVISIONS, REMAINDERS
from tritonx.dialects.tt.types import PointerType
from tritonx.interpreter.machine import entry_of
from tritonx.ir.internals import defining_op, operands_of, ops_under
from tritonx.ir.types import element_of

_TESTS = ("scf.condition", "cf.cond_br", "llvm.cond_br")
_CALLS = ("tt.call", "llvm.call")
_MAX_VISITS = 200


class Bounds(NamedTuple):
    """The indices of the scalars and buffers that a loop's two ends are computed from."""

    start: frozenset[int]
    stop: frozenset[int]


def bounds_in(function: Operation) -> Iterator[Bounds]:
    """A branch may close a loop and a callee may hold one, so these count as loops too."""
    for op in ops_under(function):
        operands = operands_of(op)
        if op.name == "scf.for":
            yield Bounds(_sources(function, operands[:1]), _sources(function, operands[1:2]))
        elif op.name in _TESTS:
            yield Bounds(frozenset(), _sources(function, operands[:1]))
        elif op.name in _CALLS:
            yield from (Bounds(frozenset(), _sources(function, [each])) for each in operands)


def _sources(function: Operation, values: Sequence[SSAValue]) -> frozenset[int]:
    entry, found, seen = entry_of(function), set[int](), set[int]()
    pending = list(values)
    while pending and len(seen) < _MAX_VISITS:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, BlockArgument) and value.block is entry:
            found.add(value.index)
        else:
            pending += _inputs(value)
    return frozenset(found)


def _inputs(value: SSAValue) -> Sequence[SSAValue]:
    """Leaves out divisors, which must not be zero, and what only says where to load from."""
    op = defining_op(value)
    if op is None:
        assert isinstance(value, BlockArgument)
        parent = value.block.parent_op()
        return operands_of(parent) if parent is not None else ()
    operands = operands_of(op)
    if op.name in DIVISIONS or op.name in REMAINDERS:
        return operands[:1]
    pointers = [each for each in operands if isinstance(element_of(each.type), PointerType)]
    ends = [block.last_op for region in op.regions for block in region.blocks]
    return pointers or [*operands, *(each for end in ends if end for each in operands_of(end))]
