"""Runs a kernel over a grid, on the caller's arrays."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation

from tritonx.dialects.adoption import adopted
from tritonx.dialects.functions import parameters_of
from tritonx.dialects.tt import PointerType, PrintOp, TensorDescType
from tritonx.interpreter.addresses import argument_at, base_of, offset_at
from tritonx.interpreter.arguments import name_of, scalar_argument
from tritonx.interpreter.descriptors import Descriptor
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.functions import kernels_in
from tritonx.interpreter.machine import Machine, Order, Program, Value
from tritonx.interpreter.meanings import MEANINGS
from tritonx.interpreter.numbers import Array, DType, dtype_of, is_floating
from tritonx.ir.types import is_tensor, shape_of
from tritonx.ir.verifier import verify_module

_AXES = 3


def run_kernel(
    module: ModuleOp,
    grid: int | Sequence[int],
    *arguments: Any,
    kernel: str | None = None,
    max_steps: int | None = None,
) -> list[Any]:
    """Runs each program of the grid in turn, and returns the last one's results, if it has any.

    A pointer or a descriptor is given as a C-contiguous NumPy array, which is changed in place.
    `kernel` is needed only if the module has several; `max_steps` limits each program.
    Raises `InterpreterError`.
    """
    with adopted(module):
        verify_module(module)
        return _launch(module, kernels_in(module, kernel), grid, arguments, max_steps or math.inf)


def _launch(
    module: ModuleOp,
    kernels: dict[str, Operation],
    grid: int | Sequence[int],
    arguments: Sequence[Any],
    max_steps: float,
) -> list[Value]:
    if len(kernels) != 1:
        raise InterpreterError(f"name the kernel to run, one of: {', '.join(kernels)}")
    (function,) = kernels.values()
    parameters = parameters_of(function)
    if len(arguments) != len(parameters):
        raise InterpreterError(f"expected {len(parameters)} arguments, found {len(arguments)}")
    sizes = (*grid,) if isinstance(grid, Sequence) else (grid,)
    if len(sizes) > _AXES or not all(isinstance(n, int | np.integer) and n >= 0 for n in sizes):
        raise InterpreterError(f"expected a grid of up to three sizes, found {grid!r}")
    sizes += (1,) * (_AXES - len(sizes))

    world, machine = _CallersWorld(parameters), Machine(module, MEANINGS)
    values = [world.admit(parameter, given) for parameter, given in zip(parameters, arguments)]
    results: list[Any] = []
    for place in product(*map(range, reversed(sizes))):
        program = Program(world, place[::-1], sizes)
        results = machine.run(function, values, program, max_steps)
    return results


class _CallersWorld:
    def __init__(self, parameters: Sequence[BlockArgument]) -> None:
        self._parameters = parameters
        self._buffers: dict[int, Array] = {}

    def admit(self, parameter: BlockArgument, given: Any) -> Any:
        type, base = parameter.type, base_of(parameter.index)
        if is_tensor(type):
            return _array(parameter, given, dtype_of(type), shape_of(type)).copy()
        if not isinstance(type, PointerType | TensorDescType):
            return scalar_argument(parameter, given)
        held = type.pointee if isinstance(type, PointerType) else type.element_type
        array = _array(parameter, given, dtype_of(held))
        self._buffers[parameter.index] = array.reshape(-1).view(np.uint8)
        if isinstance(type, PointerType):
            return np.int64(base)
        return Descriptor(base, array.shape, tuple(n // array.itemsize for n in array.strides))

    def read(self, op: Operation, addresses: Array, dtype: DType, mask: Array = None) -> Array:
        values = np.empty(addresses.shape, dtype)
        for chosen, elements, indices in self._locate(addresses, dtype):
            values[chosen] = elements[indices]
        return values

    def write(self, op: Operation, addresses: Array, values: Array, mask: Array = None) -> None:
        for chosen, elements, indices in self._locate(addresses, values.dtype):
            if not elements.flags.writeable:
                raise InterpreterError("the kernel writes to a read-only array")
            elements[indices] = values[chosen]

    def signal(
        self,
        op: Operation,
        label: str,
        values: Sequence[Array],
        addresses: Array = None,
        order: Order = Order.NONE,
    ) -> None:
        if isinstance(op, PrintOp):
            print(op.prefix.data, *values)

    def barrier(self, op: Operation) -> None:
        pass

    def undefined(self, op: Operation, message: str) -> None:
        raise InterpreterError(message)

    def fail(self, op: Operation, message: str, condition: Array) -> None:
        raise InterpreterError(f"assertion failed: {message}")

    def _locate(self, addresses: Array, dtype: DType) -> list[tuple[Array, Array, Array]]:
        """For each array: which addresses are in it, its elements, and their indices there."""
        found, arguments = [], argument_at(addresses)
        for argument in np.unique(arguments).tolist():
            if argument not in self._buffers:
                raise InterpreterError("an address is in none of the arrays")
            chosen, buffer = arguments == argument, self._buffers[argument]
            count = buffer.size // dtype.itemsize
            indices, misaligned = np.divmod(offset_at(addresses[chosen]), dtype.itemsize)
            name = name_of(self._parameters[argument])
            if misaligned.any():
                raise InterpreterError(f"an address in {name} is not aligned")
            if (outside := indices[(indices < 0) | (indices >= count)]).size:
                raise InterpreterError(f"{name}[{outside[0]}] is outside its {count} elements")
            found.append((chosen, buffer[: count * dtype.itemsize].view(dtype), indices))
        return found


def _array(
    parameter: BlockArgument, given: Any, dtype: DType, shape: tuple[int, ...] | None = None
) -> Array:
    """Integers may have either sign, since Triton's types do not say."""
    name = name_of(parameter)
    if not isinstance(given, np.ndarray) or not given.flags.c_contiguous:
        raise InterpreterError(f"argument {name} must be a C-contiguous NumPy array")
    integers = not is_floating(dtype) and given.dtype.kind in "iub" and given.dtype.isnative
    if given.dtype != dtype and not (integers and given.itemsize == dtype.itemsize):
        raise InterpreterError(f"argument {name} must hold {dtype}, not {given.dtype}")
    if shape is not None and given.shape != shape:
        raise InterpreterError(f"argument {name} must have the shape {shape}, not {given.shape}")
    return given.view(dtype)
