"""Runs functions op by op, whole tensors at a time. What each op means is in a table."""

from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from inspect import isgeneratorfunction
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.clocks import Barrier, Event, Partition
from tritonx.interpreter.errors import Hazard, InterpreterError, Unfinished
from tritonx.interpreter.functions import functions_by_name
from tritonx.interpreter.numbers import Array, DType, dtype_of, require_size
from tritonx.ir.definitions.operations import Op
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.locations import position_of
from tritonx.ir.types import element_count, shape_of

Value = Any
"""An `Array`, a `Buffer`, a descriptor, a token, or a tuple for one of LLVM's aggregates."""

Meaning = Callable[..., Any]
"""Takes the op, the machine and the operands' values. Gives one value, a list of them, or None.

If an optional or variadic operand is not the last, there is one argument for each operand of the
op's definition: None for one that is absent, and a list for a variadic one. A meaning that can
wait for another partition, or that runs a region, is a generator; see `Running`.
"""
Override = Callable[..., Any]
"""Runs in place of an op's meaning. It takes that meaning, and then the meaning's arguments."""
Overrides = Mapping[Operation, Override]
_MeaningT = TypeVar("_MeaningT", bound=Meaning)
_T = TypeVar("_T")

_ELEMENTS_PER_STEP = 1024
_PASSING_ON = frozenset(
    ("scf.for", "scf.while", "scf.yield", "scf.condition", "cf.br", "cf.cond_br")
) | {"arith.select", "ttng.warp_group_dot", "ttng.warp_group_dot_wait"}
"""The ops that may be given the result of an asynchronous dot before it has arrived."""


class Meanings(dict[str, Meaning]):
    """By the op's name, which its forms in older Tritons share."""

    def of(self, *ops: str | type[Operation]) -> Callable[[_MeaningT], _MeaningT]:
        def define(meaning: _MeaningT) -> _MeaningT:
            self.update({op if isinstance(op, str) else op.name: meaning for op in ops})
            return meaning

        return define


class Jump(NamedTuple):
    """What a branch gives."""

    block: Block
    arguments: Sequence[Value]


class Wait(NamedTuple):
    op: Operation
    barrier: Barrier
    parity: int


Running = Generator[Sequence[Wait], None, _T]
"""Work that pauses when it cannot go on, and yields the waits that hold it up."""


class Order(Flag):
    """Which stores may not cross an op."""

    NONE = 0
    ACQUIRE = auto()
    """Those after it."""
    RELEASE = auto()
    """Those before it."""


class World(Protocol):
    """All that is outside a kernel. Addresses and values are flat, without the masked ones.

    `mask` says which elements of the op's tensor they belong to, unless that is all of them.
    """

    def read(self, op: Operation, addresses: Array, dtype: DType, mask: Array = None) -> Array: ...

    def write(self, op: Operation, addresses: Array, values: Array, mask: Array = None) -> None: ...

    def signal(
        self,
        op: Operation,
        label: str,
        values: Sequence[Array],
        addresses: Array = None,
        order: Order = Order.NONE,
    ) -> None:
        """Something whose place in the order shows: an atomic, a volatile access or a print."""
        ...

    def barrier(self, op: Operation) -> None:
        """The stores so far become visible to all threads of the program."""
        ...

    def fail(self, op: Operation, message: str, condition: Array) -> None:
        """An assertion does not hold."""
        ...

    def undefined(self, op: Operation, message: str) -> None:
        """The kernel's behaviour is undefined from here on."""
        ...


@dataclass
class Program:
    """One instance of a kernel in its grid, and the state that it builds up as it runs."""

    world: World
    id: tuple[int, ...]
    grid: tuple[int, ...]
    overrides: Overrides = field(default_factory=dict)
    entries: Counter[Block] = field(default_factory=Counter)
    """How often each block has run."""
    partitions: dict[Region, Partition] = field(default_factory=dict)
    allocations: dict[tuple[Operation, Partition], Buffer] = field(default_factory=dict)
    """The first buffer that each op has made."""
    tensormaps: dict[int, Value] = field(default_factory=dict)
    """The descriptors that the kernel has written, by address."""
    scratch_bytes: int = 0
    bulk_stores: dict[Partition, tuple[Operation, Event, Array]] = field(default_factory=dict)
    """Each partition's latest copy from shared to global memory, with the addresses it writes."""
    unfinished_dots: dict[int, tuple[Array, Operation, Event]] = field(default_factory=dict)
    """The results that no wait covers yet, by their `id`."""


class _Instruction(NamedTuple):
    """Values go by their `id`, which is several times as quick to hash."""

    op: Operation
    meaning: Meaning
    pauses: bool
    operands: Sequence[int | list[int]]
    results: list[int]
    dead: list[int]
    """The values that nothing needs after this op."""


class Machine:
    """A step is one op, and as many more as its results have thousands of elements."""

    program: Program
    partition: Partition
    """The one whose turn it is."""

    def __init__(self, module: ModuleOp, meanings: Mapping[str, Meaning]) -> None:
        self.functions = functions_by_name(module)
        self.meanings = meanings
        self.steps = 0
        self.values: dict[int, Value] = {}
        self._max_steps: float = 0
        self._blocks: dict[Block, tuple[list[_Instruction], int]] = {}

    def run(
        self, function: Operation, arguments: Sequence[Value], program: Program, max_steps: float
    ) -> list[Value]:
        self.program, self.steps, self._max_steps = program, 0, max_steps
        self.partition = Partition()
        try:
            with np.errstate(all="ignore"):
                results = finish(self.call(function, arguments))
        except RecursionError:
            raise Unfinished("calls nest too deeply", position_of(function.location)) from None
        for op, _ in self.unfinished_bulk_stores():
            summary = f"the kernel ends while {op.name} may still be reading its buffer"
            raise Hazard(summary, op, function.regions[0].blocks[-1].last_op or function)
        return results

    def unfinished_bulk_stores(self) -> list[tuple[Operation, Array]]:
        stores, clock = self.program.bulk_stores.values(), self.partition.clock
        return [(op, addresses) for op, event, addresses in stores if not clock.covers(event)]

    def call(self, function: Operation, arguments: Sequence[Value]) -> Running[list[Value]]:
        callers, self.values = self.values, {}
        results = yield from self.run_region(function.regions[0], arguments)
        self.values = callers
        return results

    def run_region(self, region: Region, arguments: Sequence[Value] = ()) -> Running[list[Value]]:
        """Gives the operands of the terminator that leaves the region."""
        if region.first_block is None:
            return []
        outcome = yield from self._run_block(region.first_block, arguments)
        while type(outcome) is Jump:
            outcome = yield from self._run_block(*outcome)
        return outcome

    def value_of(self, value: SSAValue) -> Value:
        return self.values.get(id(value))

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._max_steps:
            raise Unfinished(f"the step limit of {self._max_steps} was reached")

    def require_steps_for(self, block: Block, times: int) -> None:
        """Reaches the step limit at once if running the block so often is sure to reach it."""
        if self.steps + times * self._blocks[block][1] > self._max_steps:
            self.spend(int(self._max_steps) + 1 - self.steps)

    def require_arrived(self, op: Operation, operands: Sequence[Value]) -> None:
        for operand in operands:
            if unfinished := self.program.unfinished_dots.get(id(operand)):
                _, dot, _ = unfinished
                summary = f"{op.name} uses a result that {dot.name} may still be computing"
                raise Hazard(summary, dot, op)

    def _run_block(self, block: Block, arguments: Sequence[Value]) -> Running[Any]:
        instructions, cost = self._blocks.get(block) or self._prepare(block)
        self.spend(cost)
        self.program.entries[block] += 1
        values, outcome, unfinished_dots = self.values, None, self.program.unfinished_dots
        overrides = self.program.overrides
        values.update(zip(map(id, block.args), arguments))
        for op, meaning, pauses, operands, results, dead in instructions:
            given = [
                values.get(key) if isinstance(key, int) else [*map(values.get, key)]
                for key in operands
            ]
            if unfinished_dots and op.name not in _PASSING_ON:
                self.require_arrived(op, given)
            try:
                if op in overrides:
                    outcome = overrides[op](meaning, op, self, *given)
                else:
                    outcome = meaning(op, self, *given)
                if pauses:
                    outcome = yield from outcome
            except InterpreterError as error:
                error.position = error.position or position_of(op.location)
                raise
            if type(outcome) is list:
                values.update(zip(results, outcome))
            elif results:
                values[results[0]] = outcome
            for value in dead:
                values.pop(value, None)
        return outcome

    def _prepare(self, block: Block) -> tuple[list[_Instruction], int]:
        instructions: list[_Instruction] = []
        cost, deaths = 0, _deaths_in(block)
        for op in block.ops:
            try:
                for result in op.results:
                    require_size(*shape_of(result.type))
                meaning = self._meaning_of(op)
            except InterpreterError as error:
                error.position = position_of(op.location)
                raise
            size = sum(element_count(result.type) for result in op.results)
            cost += 1 if meaning is same_value else 1 + size // _ELEMENTS_PER_STEP
            pauses, dead = isgeneratorfunction(meaning), deaths.get(op, [])
            results = [*map(id, op.results)]
            instructions.append(_Instruction(op, meaning, pauses, _operands(op), results, dead))
        self._blocks[block] = instructions, cost
        return instructions, cost

    def _meaning_of(self, op: Operation) -> Meaning:
        if (meaning := self.meanings.get(current_name(op))) is None:
            name = op.op_name.data if isinstance(op, UnregisteredOp) else op.name
            raise InterpreterError(f"the op {name} is not supported")
        if isinstance(op, Op) and has_unknown_property(op):
            unknown = min(op.properties.keys() - op.SIGNATURE.properties)
            raise InterpreterError(f"the property {unknown} of {op.name} has no known meaning")
        return meaning


def finish(work: Running[_T]) -> _T:
    """Runs work that has no other partition to wait for."""
    try:
        first, *others = next(work)
    except StopIteration as end:
        return end.value
    summary = f"deadlock: {first.op.name} waits for a phase that nothing will end"
    raise Hazard(summary, first.barrier.last_op, first.op, *(wait.op for wait in others))


def _operands(op: Operation) -> Sequence[int | list[int]]:
    """An absent operand is None, whose `id` names no value."""
    groups = op.SIGNATURE.operands.all if isinstance(op, Op) else ()
    if all(group.single for group in groups[:-1]):
        return [*map(id, op.operands)]
    found = [(group, getattr(op, group.name)) for group in groups]
    return [id(held) if g.single or g.optional else [*map(id, held)] for g, held in found]


def _deaths_in(block: Block) -> dict[Operation, list[int]]:
    """The values of the block, under the last op that needs them. Other blocks may need some."""
    order = {op: index for index, op in enumerate(block.ops)}
    defined = [(argument, block.first_op) for argument in block.args]
    defined += [(result, op) for op in order for result in op.results]
    deaths: dict[Operation, list[int]] = {}
    for value, first in defined:
        users = [first, *(block.find_ancestor_op_in_block(use.operation) for use in value.uses)]
        if len(inside := [user for user in users if user is not None]) == len(users):
            deaths.setdefault(max(inside, key=order.__getitem__), []).append(id(value))
    return deaths


def current_name(op: Operation) -> str:
    """Triton 3.4 and 3.5 have another name for the dialect `amdg`."""
    return op.name.replace("amdgpu.", "amdg.")


def attribute(op: Operation, name: str) -> Any:
    """For meanings that ops of several classes share."""
    return op.properties.get(name, op.attributes.get(name))


def result_dtype(op: Operation) -> DType:
    return dtype_of(op.results[0].type)


def is_true(predicate: Array | None) -> bool:
    """An op without a predicate always runs."""
    return predicate is None or bool(predicate)


def same_value(op: Operation, machine: Machine, value: Value) -> Value:
    return value


def same_values(op: Operation, machine: Machine, *values: Value) -> list[Value]:
    return list(values)


def no_effect(op: Operation, machine: Machine, *values: Value) -> None:
    """For hints, and for synchronization within a partition, whose warps run in step."""
