"""Guesses how large an integer input should be, from what the kernel does with it."""

from dataclasses import dataclass, field

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue

from tritonx.interpreter.machine import attribute
from tritonx.ir.internals import defining_op, operands_of, uses_of
from tritonx.ir.types import is_tensor, shape_of

DIVISIONS = ("arith.divsi", "arith.divui", "arith.ceildivsi")
REMAINDERS = ("arith.remsi", "arith.remui")
_KEEPING_SCALE = frozenset(
    {"tt.splat", "tt.broadcast", "tt.expand_dims", "ttg.convert_layout", "arith.select"}
    | {f"arith.{name}" for name in ("addi", "subi", "minsi", "maxsi", "extsi", "extui", "trunci")}
)
_UPPER_BOUND = 1
_MAX_VISITS = 200


@dataclass
class Scales:
    trips: list[int] = field(default_factory=list)
    """For each loop that it bounds, how much more makes one more trip."""
    first_trips: list[int] = field(default_factory=list)
    """For each loop that it bounds, how large it must be for the bound to be above zero."""
    tiles: list[int] = field(default_factory=list)
    """The sides of the tensors that it is compared with."""
    cases: list[int] = field(default_factory=list)
    """The constants that it is compared with."""
    divisors: list[int] = field(default_factory=list)
    """For each division by a constant, how much more makes the quotient grow by one."""
    divided: bool = False
    """Whether it is divided at all, as the id in a flattened grid is."""
    assumed: bool = False
    """Whether the kernel assumes something of it, usually that it is positive."""


def _constant(value: SSAValue) -> int | None:
    op = defining_op(value)
    found = attribute(op, "value") if op is not None and op.name == "arith.constant" else None
    return found.value.data if isinstance(found, IntegerAttr) else None


def _factor(op: Operation, divisor: int) -> int:
    """What the op multiplies by, unless a division has already rounded small values to zero."""
    if op.name != "arith.muli" or divisor > 1:
        return 1
    return max(1, *(_constant(operand) or 1 for operand in operands_of(op)))


def scales_of(*values: SSAValue) -> Scales:
    scales, seen = Scales(), set(map(id, values))
    pending = [(value, 1, 1) for value in values]
    while pending and len(seen) < _MAX_VISITS:
        value, divisor, factor = pending.pop()
        for use in uses_of(value):
            op, operands, reached = use.operation, operands_of(use.operation), None
            if op.name == "scf.for" and use.index == _UPPER_BOUND:
                scales.trips.append(divisor * max(_constant(operands[2]) or 1, 1))
                scales.first_trips.append(-(-divisor // factor))
            elif op.name == "arith.cmpi":
                scales.tiles += [divisor * size for size in shape_of(value.type) if size > 1]
                if (case := _constant(operands[1 - use.index])) is not None:
                    scales.cases.append(divisor * case)
                users = (each.operation.name for each in uses_of(op.results[0]))
                scales.assumed |= "llvm.intr.assume" in users
            elif op.name == "tt.make_tensor_descriptor":
                scales.tiles += op.results[0].type.shape  # pyright: ignore
            elif op.name in DIVISIONS and use.index == 0:
                reached = divisor * max(_constant(operands[1]) or 1, 1)
                scales.divided = True
                scales.divisors += [-(-reached // factor)] if reached > factor else []
            elif op.name in _KEEPING_SCALE or (
                op.name == "arith.muli" and not is_tensor(value.type)
            ):
                reached = divisor
            if reached is not None and id(op.results[0]) not in seen:
                seen.add(id(op.results[0]))
                pending.append((op.results[0], reached, factor * _factor(op, divisor)))
    return scales
