"""Guesses how large an integer input should be, from what the kernel does with it."""

from dataclasses import dataclass, field
from math import isqrt

from xdsl.ir import Operation, SSAValue

from tritonx.dialects import arith, scf, tt
from tritonx.dialects.arith.folding import scalar_int_of
from tritonx.interpreter.checker.sources import DIVISIONS
from tritonx.ir.types import is_tensor, shape_of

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
    tiles: list[int] = field(default_factory=list)
    """The sides of the tensors that it is compared with."""
    divisors: list[int] = field(default_factory=list)
    """For each division by a constant, how much more makes the quotient grow by one."""
    divided: bool = False
    """Whether it is divided at all, as the id in a flattened grid is."""
    assumed: bool = False
    """Whether the kernel assumes something of it, usually that it is positive."""


def _factor(op: Operation, divisor: int) -> int:
    """What the op multiplies by, unless a division has already rounded small values to zero."""
    if not isinstance(op, arith.MulIOp) or divisor > 1:
        return 1
    return max(1, *(scalar_int_of(operand) or 1 for operand in op.operands))


def _is_product_of_variables(op: Operation) -> bool:
    return isinstance(op, arith.MulIOp) and not any(map(scalar_int_of, op.operands))


def scales_of(*values: SSAValue) -> Scales:
    scales, seen = Scales(), set(values)
    pending = [(value, 1, 1, False) for value in values]
    while pending and len(seen) < _MAX_VISITS:
        value, divisor, factor, is_factor = pending.pop()
        for use in value.uses:
            op, operands, reached = use.operation, use.operation.operands, None
            if isinstance(op, scf.ForOp) and use.index == _UPPER_BOUND:
                step = max(scalar_int_of(op.step) or 1, 1)
                # A persistent loop counts the tiles of two sizes, and each gives only its share.
                scales.trips.append(divisor * (isqrt(step) if is_factor else step))
            elif isinstance(op, arith.CmpIOp):
                scales.tiles += [divisor * size for size in shape_of(value.type) if size > 1]
                users = (each.operation.name for each in op.result.uses)
                scales.assumed |= "llvm.intr.assume" in users
            elif isinstance(op, tt.MakeTensorDescOp):
                scales.tiles += op.result.type.shape
            elif op.name in DIVISIONS and use.index == 0:
                reached = divisor * max(scalar_int_of(operands[1]) or 1, 1)
                scales.divided = True
                scales.divisors += [-(-reached // factor)] if reached > factor else []
            elif op.name in _KEEPING_SCALE or (
                isinstance(op, arith.MulIOp) and not is_tensor(value.type)
            ):
                reached = divisor
            if reached is not None and op.results[0] not in seen:
                seen.add(op.results[0])
                in_product = is_factor or _is_product_of_variables(op)
                pending.append((op.results[0], reached, factor * _factor(op, divisor), in_product))
    return scales
