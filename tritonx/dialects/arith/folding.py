"""Reads the constants that values stand for, and computes new ones."""

from collections.abc import Callable
from itertools import repeat
from types import NoneType
from typing import Any

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, i1
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tritonx.dialects import ub
from tritonx.dialects.arith.constant import ConstantOp, integer_behind
from tritonx.dialects.arith.integers import XOrIOp
from tritonx.ir.constants import DenseAttr, Scalar, bits_of, bool_attr, float_attr, wrapped_int_attr
from tritonx.ir.forks import known_producer
from tritonx.ir.internals import operands_of
from tritonx.ir.types import bit_width, element_of

_CONSTANT_OPS = (ConstantOp.name, ub.PoisonOp.name)
_CONSTANTS = (IntegerAttr, FloatAttr, DenseAttr, ub.PoisonAttr)


def constant_of(value: SSAValue) -> Any:
    """The attribute of an `arith.constant` or a `ub.poison`; None for any other value."""
    if type(value) is OpResult and value.op.name in _CONSTANT_OPS:
        constant = value.op.properties.get("value")
        # xDSL's folder makes scalars with its own `arith.constant`.
        return constant if type(constant) in _CONSTANTS else None
    return None


def is_poison(value: SSAValue) -> bool:
    return constant_of(value) is ub.POISON


def uniform_of(value: SSAValue) -> Any:
    """The number that a constant scalar is, or that fills a constant tensor; otherwise None."""
    constant = constant_of(value)
    if type(constant) is DenseAttr:
        return constant.splat
    return None if constant is ub.POISON else constant


def _number_of(value: SSAValue, kind: type[IntegerAttr[Any] | FloatAttr[Any]]) -> Any:
    scalar = uniform_of(value)
    return scalar.value.data if type(scalar) is kind else None


def int_of(value: SSAValue) -> int | None:
    """The signed value of an integer constant or splat, so `true` is -1."""
    return _number_of(value, IntegerAttr)


def scalar_int_of(value: SSAValue) -> int | None:
    constant = integer_behind(value)
    return None if constant is None else constant.value.data


def float_of(value: SSAValue) -> float | None:
    """The value of a float constant or splat."""
    return _number_of(value, FloatAttr)


def is_one(value: SSAValue) -> bool:
    number = int_of(value)
    return number == 1 or (number == -1 and element_of(value.type) == i1)


def negation_of(condition: SSAValue) -> SSAValue | None:
    """`c`, if the condition is `c xor true`."""
    op = known_producer(condition)
    return op.lhs if type(op) is XOrIOp and int_of(op.rhs) == -1 else None


def filled(type: Attribute, scalar: Scalar) -> ConstantOp:
    """The scalar itself, or a splat of it."""
    return ConstantOp(scalar if element_of(type) is type else DenseAttr(type, (scalar,)))


def int_constant(number: int, type: Attribute) -> ConstantOp:
    """The wrapped number, or a splat of it."""
    return filled(type, wrapped_int_attr(number, element_of(type)))


def bool_constant(truth: bool) -> ConstantOp:
    return ConstantOp(bool_attr(truth))


def evaluate(
    op: Operation, compute: Callable[..., Scalar | None], result: int = 0
) -> Operation | None:
    """A constant op for a result of an elementwise op, if all operands are constant.

    `compute` gets one element of each operand, and gives None for what must not be folded.
    """
    constants = [*map(constant_of, operands_of(op))]
    kinds = [*map(type, constants)]
    if ub.PoisonAttr in kinds:
        return ub.PoisonOp(op.results[result].type)
    if NoneType in kinds:
        return None
    result_type = op.results[result].type
    columns = [each.elements if type(each) is DenseAttr else (each,) for each in constants]
    count = max(map(len, columns))
    rows = zip(*(repeat(each[0], count) if len(each) == 1 else each for each in columns))
    elements: list[Any] = [compute(*row) for row in rows]
    if any(element is None for element in elements):
        return None
    is_scalar = element_of(result_type) is result_type
    return ConstantOp(elements[0] if is_scalar else DenseAttr.of(result_type, elements))


def fold_integers(
    op: Operation, compute: Callable[..., int | None], *, signed: bool = True, result: int = 0
) -> Operation | None:
    """`evaluate` on Python's integers; the outcome is wrapped to the result's width."""
    element = element_of(op.results[result].type)

    def on_scalars(*scalars: Any) -> Scalar | None:
        number = compute(*(each.value.data if signed else bits_of(each) for each in scalars))
        return None if number is None else wrapped_int_attr(number, element)

    return evaluate(op, on_scalars, result)


def fold_floats(
    op: Operation, compute: Callable[..., float | None], result: int = 0
) -> Operation | None:
    """`evaluate` in double precision, then rounded to the result's type.

    For `+ - * /` and the square root, rounding twice gives the same as rounding once.
    """
    element = element_of(op.results[result].type)
    if bit_width(element) > 64:
        return None

    def on_scalars(*scalars: Any) -> Scalar | None:
        number = compute(*(each.value.data for each in scalars))
        return None if number is None else float_attr(number, element)

    return evaluate(op, on_scalars, result)
