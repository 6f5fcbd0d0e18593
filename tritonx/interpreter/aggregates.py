"""LLVM's structs and arrays, which are tuples, its vectors, and its arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute, Operation

from tritonx.interpreter import elementwise
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.machine import Machine, Meanings, Value, attribute, same_value
from tritonx.interpreter.numbers import (
    Array,
    constant,
    dtype_of,
    is_floating,
    require_size,
    signed,
    wrap,
)
from tritonx.ir.constants import ints_of
from tritonx.ir.types import shape_of

_AS_IN_ARITH = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "trunc")},
    **{f"f{name}": f"{name}f" for name in ("add", "sub", "mul", "div", "rem", "neg", "cmp")},
    **{f"{sign}{name}": f"{name}{sign}i" for sign in "su" for name in ("div", "rem")},
    **{name: name for name in ("select", "sitofp", "uitofp", "fptosi", "fptoui")},
    "lshr": "shrui",
    "ashr": "shrsi",
    "icmp": "cmpi",
    "sext": "extsi",
    "zext": "extui",
    "fpext": "extf",
    "fptrunc": "truncf",
}

MEANINGS = Meanings(
    {f"llvm.{name}": elementwise.MEANINGS[f"arith.{same}"] for name, same in _AS_IN_ARITH.items()}
    | {"llvm.freeze": same_value}
)


def members_of(aggregate: Any) -> Sequence[Attribute] | None:
    """None unless the type is a struct or an array."""
    if aggregate.name == "llvm.array":
        require_size(aggregate.size.data or 1)
        return [aggregate.type] * aggregate.size.data
    return aggregate.members if aggregate.name == "llvm.struct" else None


def _zero(type: Attribute) -> Value:
    members = members_of(type)
    return (
        np.zeros(shape_of(type), dtype_of(type)) if members is None else tuple(map(_zero, members))
    )


@MEANINGS.of("llvm.mlir.undef", "llvm.mlir.poison", "llvm.mlir.zero", "ub.poison")
def _uniform(op: Operation, _: Machine) -> Value:
    return _zero(op.results[0].type)


def _constant(value: Any, type: Attribute) -> Value:
    members = members_of(type)
    if isinstance(value, ArrayAttr) and members is not None:
        return tuple(map(_constant, value.data, members))
    if members is not None or isinstance(value, ArrayAttr | StringAttr):
        raise InterpreterError("this form of llvm.mlir.constant is not supported")
    values, dtype = constant(value).reshape(shape_of(type)), dtype_of(type)
    return values.view(dtype) if is_floating(values.dtype) else wrap(signed(values), dtype)


@MEANINGS.of("llvm.mlir.constant")
def _given_constant(op: Operation, _: Machine) -> Value:
    return _constant(attribute(op, "value"), op.results[0].type)


@MEANINGS.of("llvm.extractvalue")
def _extract(op: Operation, _: Machine, aggregate: Value) -> Value:
    for index in ints_of(attribute(op, "position")):
        aggregate = aggregate[index]
    return aggregate


def _replaced(aggregate: Value, position: Sequence[int], member: Value) -> Value:
    if not position:
        return member
    index = position[0]
    inner = _replaced(aggregate[index], position[1:], member)
    return (*aggregate[:index], inner, *aggregate[index + 1 :])


@MEANINGS.of("llvm.insertvalue")
def _insert(op: Operation, _: Machine, aggregate: Value, member: Value) -> Value:
    return _replaced(aggregate, ints_of(attribute(op, "position")), member)


@MEANINGS.of("llvm.extractelement")
def _extract_element(op: Operation, _: Machine, vector: Array, index: Array) -> Array:
    return vector[int(index) % len(vector)]


@MEANINGS.of("llvm.insertelement")
def _insert_element(op: Operation, _: Machine, vector: Array, value: Array, index: Array) -> Array:
    vector = vector.copy()
    vector[int(index) % len(vector)] = value
    return vector


@MEANINGS.of("llvm.bitcast")
def _bitcast(op: Operation, _: Machine, value: Array) -> Array:
    type = op.results[0].type
    if np.bool_ in (value.dtype, dtype_of(type)):
        raise InterpreterError("llvm.bitcast of i1 is not supported")
    return np.ascontiguousarray(value).view(dtype_of(type)).reshape(shape_of(type))
