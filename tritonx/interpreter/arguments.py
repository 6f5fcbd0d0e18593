"""A kernel's arguments, with their names, hints and values."""

import numbers
from typing import Any

import numpy as np
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, BlockArgument, Operation

from tritonx.analysis.axis_info.solver import hints_of
from tritonx.dialects.functions import parameters_of
from tritonx.dialects.tt import PointerType, TensorDescType
from tritonx.dialects.ttg.types import MemDescType
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.numbers import Array, dtype_of, is_floating, round_to, width_of, wrap
from tritonx.ir.locations import name_in
from tritonx.ir.types import element_of, is_float, is_integer


def name_of(argument: BlockArgument) -> str:
    """The name in the Python source if the location has it; else `arg0`, `arg1` and so on."""
    return name_in(argument.location) or f"arg{argument.index}"


def argument_named(function: Operation, name: str | int) -> BlockArgument | None:
    for argument in parameters_of(function):
        spellings = (name_of(argument), f"arg{argument.index}", str(argument.index))
        if str(name).removeprefix("%") in spellings:
            return argument
    return None


def hint_on(argument: BlockArgument, name: str) -> int:
    """0 if it has no such hint."""
    hint = hints_of(argument).get(name)
    return hint.value.data if isinstance(hint, IntegerAttr) else 0


def is_pointer(type: Attribute) -> bool:
    return isinstance(element_of(type), PointerType)


def held_by(type: Attribute) -> Attribute:
    """The type of the numbers in a tensor or a buffer, or behind a pointer or a descriptor."""
    element = type.element_type if isinstance(type, MemDescType) else element_of(type)
    if isinstance(element, TensorDescType):
        return element.element_type
    return element.pointee if isinstance(element, PointerType) else element


def scalar_argument(argument: BlockArgument, given: Any) -> Array:
    type = argument.type
    if is_float(type) or is_integer(type):
        dtype = dtype_of(type)
        if is_floating(dtype) and (
            isinstance(given, numbers.Real) or getattr(given, "ndim", 1) == 0
        ):
            with np.errstate(all="ignore"):
                return round_to(np.float64(given), dtype)[()]
        limit = 1 << width_of(dtype)
        if isinstance(given, numbers.Integral | np.bool_) and -limit // 2 <= int(given) < limit:
            return wrap(np.uint64(int(given) % (1 << 64)), dtype)
    shown = "an array" if isinstance(given, np.ndarray) else repr(given)
    raise InterpreterError(f"argument {name_of(argument)} has type {type}, and cannot be {shown}")
