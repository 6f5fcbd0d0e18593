"""Works back from a value to the inputs that it is computed from, and guesses what they should be.

For `(n + 63) / 64` to be 4, the argument `n` should be about `4 * 64 - 63`. The guess undoes
arithmetic with constants, and hands the wanted number unchanged through all other ops.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from tritonx.analysis.pointers import is_address
from tritonx.dialects import arith, scf, tt
from tritonx.dialects.arith.folding import float_of, int_of
from tritonx.dialects.functions import callee_name
from tritonx.interpreter.functions import CALLS, entry_of
from tritonx.interpreter.numbers import Array
from tritonx.ir.edges import BranchingOp
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import used_value
from tritonx.ir.ties import tie_into
from tritonx.ir.types import element_count, shape_of

_MAX_VISITS = 200
"""The values that one guess looks at, which keeps all guesses together linear in the kernel."""
_DEEPEST_CONSTANT = 2
"""The levels of unfolded arithmetic on constants that unrolling leaves."""
_FEW_ELEMENTS = 8
"""So few random elements may all lie on one side of a number, so they are chosen like a scalar."""
REDUCED_SPREAD = 1 / 4
"""How far below the wanted number the floats of a reduction may lie, as a share of it.

If they were all equal, a variance would be nothing but rounding errors.
"""
_Inverse = Callable[[Array, float], Array]
"""Gives what one operand should be, from the wanted result and the other, constant operand."""

KEEPING_VALUE = frozenset(
    {"tt.splat", "tt.broadcast", "tt.expand_dims", "ttg.convert_layout"}
    | {f"arith.{name}" for name in ("extsi", "extf", "truncf", "sitofp", "index_cast")}
)
DIVISIONS = ("arith.divsi", "arith.divui", "arith.ceildivsi", "arith.floordivsi")
_SUBTRACTIONS = ("arith.subi", "arith.subf")
_PRODUCTS = ("arith.muli", "arith.mulf")
_ARITHMETIC: dict[str, Callable[..., float]] = {
    **dict.fromkeys(("arith.addi", "arith.addf"), operator.add),
    **dict.fromkeys(_SUBTRACTIONS, operator.sub),
    **dict.fromkeys(_PRODUCTS, operator.mul),
    "arith.shli": lambda number, bits: number * 2 ** (bits % 64),
}
_OF_EITHER: dict[str, _Inverse] = {
    **dict.fromkeys(("arith.addi", "arith.addf"), np.subtract),
    **dict.fromkeys(_PRODUCTS, np.divide),
}
_OF_LEFT: dict[str, _Inverse] = {
    **dict.fromkeys(_SUBTRACTIONS, np.add),
    **dict.fromkeys((*DIVISIONS, "arith.divf", "tt.precise_divf"), np.multiply),
    **dict.fromkeys(("arith.remsi", "arith.remui", "arith.remf"), lambda wanted, _: wanted),
    **dict.fromkeys(("arith.shrsi", "arith.shrui"), lambda wanted, bits: wanted * np.exp2(bits)),
    "arith.shli": lambda wanted, bits: wanted / np.exp2(bits),
}
_OF_ONLY: dict[str, Callable[[Array], Array]] = {
    "arith.negf": np.negative,
    "math.exp": np.log,
    "math.exp2": np.log2,
    "math.log": np.exp,
    "math.log2": np.exp2,
    "math.sqrt": np.square,
}


class Use(Enum):
    """What an input is, or how the elements of a buffer reach the value."""

    PROGRAM_ID = auto()
    PROGRAM_COUNT = auto()
    SCALAR = auto()
    TENSOR = auto()
    """Element by element."""
    REDUCED = auto()
    """Through a sum, a maximum or another reduction."""
    SUBTRACTED = auto()
    """As the difference of two elements, which is how offsets give the length of a sequence."""


class Source(NamedTuple):
    use: Use
    number: int
    """Of an argument, or of an axis of the grid."""

    @property
    def is_argument(self) -> bool:
        return self.use not in (Use.PROGRAM_ID, Use.PROGRAM_COUNT)


def unwrapped(value: SSAValue) -> SSAValue:
    """The value behind broadcasts, conversions of layout and casts that keep a number."""
    while isinstance(value.owner, Operation) and value.owner.name in KEEPING_VALUE:
        value = value.owner.operands[0]
    return value


def constant_in(value: SSAValue, depth: int = _DEEPEST_CONSTANT) -> float | None:
    """The number that a value is, or that fills it. Passes such as unrolling leave it unfolded."""
    value = unwrapped(value)
    if isinstance(op := value.owner, Operation) and op.name in _ARITHMETIC and depth:
        numbers = [constant_in(operand, depth - 1) for operand in op.operands]
        return None if None in numbers else _ARITHMETIC[op.name](*numbers)
    number = int_of(value)
    return float_of(value) if number is None else number


class Kernel:
    """A function together with those that it calls.

    `ops` leaves out arithmetic that nothing uses, such as the front end's tests for overflow.
    """

    def __init__(self, function: Operation, functions: Mapping[str, Operation]) -> None:
        self.function, self.module = function, function.parent_op() or function
        self.ops: list[Operation] = []
        self._functions = functions
        self._calls: dict[Operation, list[Operation]] = {function: []}
        pending = [function]
        while pending:
            for op in pending.pop().walk():
                self.ops.append(op)
                if (callee := self._callee(op)) is not None:
                    pending += [] if callee in self._calls else [callee]
                    self._calls.setdefault(callee, []).append(op)
        unused: set[Operation] = set()
        for op in reversed(self.ops):
            users = (use.operation for result in op.results for use in result.uses)
            if op.results and not op.regions and unused.issuperset(users) and is_effect_free(op):
                unused.add(op)
        self.ops = [op for op in self.ops if op not in unused]

    def solve(self, value: SSAValue, wanted: Array) -> dict[Source, Array]:
        """What each input should be for `value` to be `wanted`, which may list several numbers."""
        found: dict[Source, Array] = {}
        seen: set[SSAValue] = set()
        pending = deque([(value, np.asarray(wanted, np.float64), Use.SCALAR)])
        while pending and len(seen) < _MAX_VISITS:
            value, wanted, use = pending.popleft()
            if value in seen:
                continue
            seen.add(value)
            if use is Use.SCALAR and element_count(value.type) > _FEW_ELEMENTS and _is_data(value):
                use = Use.TENSOR
            if isinstance(value, BlockArgument) and value.block is entry_of(self.function):
                found[Source(use, value.index)] = wanted
            elif isinstance(value.owner, tt.GetProgramIdOp):
                found.setdefault(Source(Use.PROGRAM_ID, value.owner.axis.value.data), wanted)
            elif isinstance(value.owner, tt.GetNumProgramsOp):
                found.setdefault(Source(Use.PROGRAM_COUNT, value.owner.axis.value.data), wanted)
            elif (bound := _bound_of_count(value, wanted)) is not None:
                pending.append((*bound, use))
            elif (copied := self._copied_from(value)) is not None:
                pending += [(each, wanted, use) for each in copied]
            elif isinstance(value.owner, Operation):
                with np.errstate(all="ignore"):
                    pending += _undo(value.owner, wanted, use)
        return found

    def arguments_of(self, value: SSAValue) -> frozenset[int]:
        return frozenset(s.number for s in self.solve(value, 1) if s.is_argument)

    def backward_slice(self, values: Iterable[SSAValue], whole: bool = True) -> set[SSAValue]:
        """These values and all that they are computed from, or only the nearest of those."""
        pending = deque(values)
        found = set(pending)
        while pending and (whole or len(found) < _MAX_VISITS):
            value = pending.popleft()
            sources = self._copied_from(value)
            if sources is None and isinstance(value.owner, Operation):
                sources = value.owner.operands
            pending += (each for each in sources or () if each not in found)
            found.update(sources or ())
        return found

    def _callee(self, op: Operation) -> Operation | None:
        return self._functions.get(callee_name(op) or "") if op.name in CALLS else None

    def _copied_from(self, value: SSAValue) -> Sequence[SSAValue] | None:
        """The values that control flow hands to `value`; None if an op computes it."""
        if (tie := tie_into(value)) is not None:
            return [*map(used_value, tie.sources)]
        if isinstance(value, BlockArgument):
            return self._passed_to(value.block, value.index)
        if isinstance(value.owner, Operation) and (callee := self._callee(value.owner)):
            ends = [block.last_op for block in callee.regions[0].blocks]
            index = value.owner.results.index(value)
            return [end.operands[index] for end in ends if end and end.name.endswith(".return")]
        return None

    def _passed_to(self, block: Block, index: int) -> Sequence[SSAValue]:
        parent = block.parent_op()
        if branches := [use.operation for use in block.uses]:
            edges = [e for op in branches if isinstance(op, BranchingOp) for e in op.edges()]
            return [edge.values[index] for edge in edges if edge.block is block]
        if isinstance(parent, scf.ForOp):
            return [parent.upper_bound]
        callers = self._calls.get(parent, [parent]) if parent else []
        return [op.operands[index % len(op.operands)] for op in callers if op.operands]


def _bound_of_count(value: SSAValue, wanted: Array) -> tuple[SSAValue, Array] | None:
    """For a counter that a loop carries, the loop's upper bound and what it should be."""
    if (tie := tie_into(value)) is None or not isinstance(loop := tie.op, scf.ForOp):
        return None
    first, later = map(used_value, tie.sources)
    if not isinstance(add := later.owner, arith.AddIOp):
        return None
    start, step = constant_in(first), constant_in(add.rhs)
    if start is None or not step or tie_into(add.lhs) != tie:
        return None
    trips = (wanted - start) / step + isinstance(value, BlockArgument)
    lower, stride = constant_in(loop.lower_bound) or 0, constant_in(loop.step) or 1
    return loop.upper_bound, lower + trips * stride


def _is_data(value: SSAValue) -> bool:
    """Whether the value is loaded, or is given to the kernel."""
    if isinstance(value.owner, Operation):
        return any(map(is_address, value.owner.operands)) and not is_address(value)
    return not is_address(value) and tie_into(value) is None


def _undo(op: Operation, wanted: Array, use: Use) -> list[tuple[SSAValue, Array, Use]]:
    """Leaves out what only says where to load from, and divisors, which must not be zero."""
    operands = [*filter(is_address, op.operands)] or [*op.operands]
    constants = [*map(constant_in, operands)]
    if op.name in _OF_ONLY:
        wanted = _OF_ONLY[op.name](wanted)
    elif op.name in _SUBTRACTIONS and constants[0] is not None:
        wanted = constants[0] - wanted
    elif op.name in _OF_LEFT:
        if constants[1] is not None:
            wanted = _OF_LEFT[op.name](wanted, constants[1])
        elif op.name == "arith.subi" and use is Use.SCALAR:
            use = Use.SUBTRACTED if all(map(_is_loaded, operands)) else use
        operands = operands[:1]
    elif op.name in _OF_EITHER and (known := [c for c in constants if c is not None]):
        wanted = _OF_EITHER[op.name](wanted, known[0])
    elif op.name in _PRODUCTS:
        wanted = np.sqrt(np.abs(wanted))
    elif op.name == "arith.select":
        operands = operands[1:]
    elif isinstance(op, tt.ReduceOp):
        use = Use.REDUCED
        if any(inner.name in _OF_EITHER for inner in op.combine_op.ops):
            count = shape_of(operands[0].type)[op.axis.value.data]
            wanted = wanted / count / (1 - REDUCED_SPREAD / 2)
    return [(operand, wanted, use) for operand in operands]


def _is_loaded(value: SSAValue) -> bool:
    while (
        isinstance(value.owner, Operation)
        and value.owner.name.startswith("arith.")
        and len(value.owner.operands) == 1
    ):
        value = value.owner.operands[0]
    return isinstance(value.owner, tt.LoadOp)


class Loop(NamedTuple):
    """An `scf.for`, or a test that decides whether `body` runs and so may close a loop."""

    op: Operation
    body: Block
    limit: SSAValue
    """The upper bound, or the condition."""


def loops_in(kernel: Kernel) -> Iterator[Loop]:
    for op in kernel.ops:
        if isinstance(op, scf.ForOp):
            yield Loop(op, op.body.block, op.upper_bound)
        elif isinstance(op, scf.ConditionOp) and (loop := op.parent_op()):
            yield Loop(loop, loop.regions[1].block, op.condition)
        elif op.name in ("cf.cond_br", "llvm.cond_br"):
            yield Loop(op, op.successors[0], op.operands[0])
