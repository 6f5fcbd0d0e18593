"""A kernel's arguments, as a user names and gives them."""

import numbers
from typing import Any

import numpy as np
from xdsl.ir import BlockArgument, Operation

from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.functions import entry_of
from tritonx.interpreter.numbers import Array, dtype_of, is_floating, round_to, width_of, wrap
from tritonx.ir.locations import name_in
from tritonx.ir.types import is_float, is_integer


def name_of(argument: BlockArgument) -> str:
    """The name in the Python source if the location has it; else `arg0`, `arg1` and so on."""
    return name_in(argument.location) or f"arg{argument.index}"


def argument_named(function: Operation, name: str | int) -> BlockArgument | None:
    for argument in entry_of(function).args:
        spellings = (name_of(argument), f"arg{argument.index}", str(argument.index))
        if str(name).removeprefix("%") in spellings:
            return argument
    return None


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
