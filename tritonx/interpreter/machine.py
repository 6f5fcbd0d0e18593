"""Runs functions op by op, whole tensors at a time. What each op means is in a table."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tritonx.interpreter.errors import InterpreterError, Unfinished
from tritonx.interpreter.numbers import Array, DType, dtype_of
from tritonx.ir.internals import operands_of, ops_in
from tritonx.ir.locations import position_of
from tritonx.ir.types import element_count

Meaning = Callable[..., Any]
"""Takes the op, the machine and the operands' values. Gives one value, a list of them, or None."""
_MeaningT = TypeVar("_MeaningT", bound=Meaning)

_FUNCTIONS = ("tt.func", "llvm.func")
_ELEMENTS_PER_STEP = 1024
MAX_ELEMENTS = 1 << 24


class Meanings(dict[str, Meaning]):
    def of(self, *names: str) -> Callable[[_MeaningT], _MeaningT]:
        def define(meaning: _MeaningT) -> _MeaningT:
            self.update(dict.fromkeys(names, meaning))
            return meaning

        return define


class Jump(NamedTuple):
    """What a branch gives."""

    block: Block
    arguments: Sequence[Any]


class World(Protocol):
    """All that is outside a kernel. Addresses and values are flat, without the masked ones."""

    def read(self, addresses: Array, dtype: DType) -> Array: ...

    def write(self, op: Operation, addresses: Array, values: Array) -> None: ...

    def signal(
        self, op: Operation, label: str, values: Sequence[Array], addresses: Array = None
    ) -> None:
        """Something whose place in the order shows: an atomic, a volatile access or a print."""
        ...

    def fail(self, op: Operation, message: str, condition: Array) -> None:
        """An assertion does not hold."""
        ...


@dataclass(frozen=True)
class Program:
    """One instance of a kernel in its grid."""

    world: World
    id: tuple[int, ...]
    grid: tuple[int, ...]


class _Instruction(NamedTuple):
    op: Operation
    meaning: Meaning
    operands: list[int]
    results: list[int]


def functions_in(module: ModuleOp) -> dict[str, Operation]:
    """The functions that have a body, by name."""
    return {
        attribute(op, "sym_name").data: op
        for op in ops_in(module.body.block)
        if op.name in _FUNCTIONS and op.regions[0].first_block is not None
    }


def kernels_in(module: ModuleOp, name: str | None) -> dict[str, Operation]:
    """The function with this name; without one, the public functions, or else all."""
    functions = functions_in(module)
    if name is not None:
        if name not in functions:
            raise InterpreterError(f"no function is named '{name}'", position_of(module.location))
        return {name: functions[name]}
    public = {
        name: op
        for name, op in functions.items()
        if getattr(attribute(op, "sym_visibility"), "data", "public") == "public"
    }
    return public or functions


def entry_of(function: Operation) -> Block:
    return function.regions[0].blocks[0]


def attribute(op: Operation, name: str) -> Any:
    return op.properties.get(name, op.attributes.get(name))


def number(op: Operation, name: str, default: int = 0) -> int:
    """The value of an integer, boolean or enum attribute."""
    found = attribute(op, name)
    return default if found is None else found.value.data


def result_dtype(op: Operation) -> DType:
    return dtype_of(op.results[0].type)


def _unsupported(op: Operation, *_: Any) -> None:
    name = op.op_name.data if op.name == "builtin.unregistered" else op.name  # pyright: ignore
    raise InterpreterError(f"the op {name} is not supported")


def too_large(*_: Any) -> None:
    raise InterpreterError(f"tensors of more than {MAX_ELEMENTS} elements are not supported")


class Machine:
    """A step is one op, and as many more as its results have thousands of elements."""

    program: Program

    def __init__(self, module: ModuleOp, meanings: Mapping[str, Meaning]) -> None:
        self.functions = functions_in(module)
        self.meanings = meanings
        self.steps = 0
        self._max_steps: float = 0
        self._values: dict[int, Any] = {}
        self._blocks: dict[int, tuple[list[_Instruction], int]] = {}

    def run(
        self, function: Operation, arguments: Sequence[Any], program: Program, max_steps: float
    ) -> list[Any]:
        self.program, self.steps, self._max_steps = program, 0, max_steps
        try:
            with np.errstate(all="ignore"):
                return self.call(function, arguments)
        except RecursionError:
            raise Unfinished("calls nest too deeply", position_of(function.location)) from None

    def call(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        callers, self._values = self._values, {}
        try:
            return self.run_region(function.regions[0], arguments)
        finally:
            self._values = callers

    def run_region(self, region: Region, arguments: Sequence[Any] = ()) -> list[Any]:
        """Gives the operands of the terminator that leaves the region."""
        if region.first_block is None:
            return []
        outcome = self._run_block(region.first_block, arguments)
        while type(outcome) is Jump:
            outcome = self._run_block(*outcome)
        return outcome

    def value_of(self, value: SSAValue) -> Any:
        return self._values[id(value)]

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._max_steps:
            raise Unfinished(f"the step limit of {self._max_steps} was reached")

    def _run_block(self, block: Block, arguments: Sequence[Any]) -> Any:
        instructions, cost = self._blocks.get(id(block)) or self._prepare(block)
        self.spend(cost)
        values, outcome = self._values, None
        values.update(zip(map(id, block.args), arguments))
        for op, meaning, operands, results in instructions:
            try:
                outcome = meaning(op, self, *[values[key] for key in operands])
            except InterpreterError as error:
                error.position = error.position or position_of(op.location)
                raise
            if type(outcome) is list:
                values.update(zip(results, outcome))
            elif results:
                values[results[0]] = outcome
        return outcome

    def _prepare(self, block: Block) -> tuple[list[_Instruction], int]:
        instructions: list[_Instruction] = []
        cost = 0
        for op in ops_in(block):
            size = sum(element_count(result.type) for result in op.results)
            if size > MAX_ELEMENTS:
                meaning, size = too_large, 0
            else:
                meaning = self.meanings.get(op.name, _unsupported)
            cost += 1 if meaning is same_value else 1 + size // _ELEMENTS_PER_STEP
            operands, results = list(map(id, operands_of(op))), list(map(id, op.results))
            instructions.append(_Instruction(op, meaning, operands, results))
        self._blocks[id(block)] = instructions, cost
        return instructions, cost


def same_value(op: Operation, machine: Machine, value: Any) -> Any:
    return value


def same_values(op: Operation, machine: Machine, *values: Any) -> list[Any]:
    return list(values)


def no_effect(op: Operation, machine: Machine, *values: Any) -> None:
    """For hints, and for synchronization, which one program run in order does not need."""
