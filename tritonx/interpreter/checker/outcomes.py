"""What one run left behind, and the first place where two runs disagree."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects import tt
from tritonx.dialects.functions import parameters_of
from tritonx.interpreter.addresses import argument_at, offset_at
from tritonx.interpreter.arguments import name_of
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.checker.results import Observation
from tritonx.interpreter.checker.seeded import SeededWorld, Signal
from tritonx.interpreter.checker.stores import Mismatch, Stores
from tritonx.interpreter.checker.tolerance import Tolerance, within_last_bits
from tritonx.interpreter.descriptors import Descriptor
from tritonx.interpreter.errors import Hazard
from tritonx.interpreter.machine import Value
from tritonx.interpreter.numbers import Array, is_nan
from tritonx.ir.errors import with_place
from tritonx.ir.locations import position_of


class Disagreement(NamedTuple):
    subject: str
    before: Observation
    after: Observation
    within_last_bits: bool = False
    faulty: str | None = None
    waiting: tuple[Observation, ...] = ()


class Outcome:
    def __init__(
        self, function: Operation, world: SeededWorld, arguments: list[Value], results: list[Value]
    ) -> None:
        self.function, self.world, self._arguments = function, world, arguments
        self.results = [
            (f"result {index}{path}", array)
            for index, result in enumerate(results)
            for path, array in _arrays(result)
        ]
        self.buffers = [
            (name_of(argument), value.get())
            for argument, value in zip(parameters_of(function), arguments)
            if isinstance(value, Buffer)
        ]
        """The shared memory that the function was given, which it may have changed."""

    def outputs(self) -> Iterator[tuple[Operation, int]]:
        """Each op that gave output, with the number of its values that are not NaN."""
        given = [(write.op, write.values) for write in self.world.writes]
        given += [(self.function, values) for _, values in self.results]
        for signal in self.world.signals:
            if isinstance(signal.op, tt.PrintOp):
                given += [(signal.op, values) for values in signal.values or [np.True_]]
        return ((op, values.size - int(np.count_nonzero(is_nan(values)))) for op, values in given)

    def address(self, address: int, size: int) -> str:
        arguments, index = parameters_of(self.function), argument_at(address)
        if 0 <= index < len(arguments):
            given = self._arguments[index]
            offset = address - int(given) if type(given) is np.int64 else offset_at(address)
            if offset % size == 0:
                return f"{name_of(arguments[index])}[{offset // size}]"
        return f"the address {address % (1 << 64):#x}"


def _arrays(value: Value, path: str = "") -> Iterator[tuple[str, Array]]:
    if isinstance(value, Buffer):
        yield path, value.get()
    elif isinstance(value, Descriptor):
        yield path, np.array([value.base, *value.shape, *value.strides, value.padding != 0])
    elif type(value) is tuple:
        for index, member in enumerate(value):
            yield from _arrays(member, f"{path}[{index}]")
    elif hasattr(value, "dtype"):
        yield path, value


def observed(value: object, op: Operation) -> Observation:
    return Observation(str(value), op.name, position_of(op.location))


def seen_from(fence: Operation, subject: str) -> str:
    return with_place(f"{subject}, as seen from the {fence.name}", position_of(fence.location))


def fault_in(side: str, hazard: Hazard) -> Disagreement:
    ops = observed("earlier", hazard.earlier), observed("later", hazard.later)
    waiting = tuple(observed("waiting", op) for op in hazard.waiting)
    return Disagreement(hazard.summary, *ops, faulty=side, waiting=waiting)


def _first_index(first: Array, second: Array, tolerance: Tolerance) -> tuple[int, ...] | None:
    different = tolerance.differing(first, second)
    if not different.any():
        return None
    return tuple(map(int, np.unravel_index(different.argmax(), different.shape)))


def _alike(first: Sequence[Array], second: Sequence[Array]) -> bool:
    return [(x.shape, x.dtype) for x in first] == [(x.shape, x.dtype) for x in second]


def disagreement(before: Outcome, after: Outcome, tolerance: Tolerance) -> Disagreement | None:
    stores = Stores(before.world, after.world, tolerance)
    return (
        _in_memory(before, stores.at_the_end())
        or _in_signals(before, after, tolerance)
        or _in_memory(before, stores.at_atomics() or stores.at_barriers())
        or _in_results(before, after, tolerance)
    )


def _in_memory(before: Outcome, found: Mismatch | None) -> Disagreement | None:
    if found is None:
        return None
    subject = before.address(int(found.addresses[found.first]), found.values[0].itemsize)
    unwritten = "never written"
    if found.fence is not None:
        subject, unwritten = seen_from(found.fence, subject), "not written yet"
    ours, theirs = (
        Observation(f"{values[found.first]!s} ({unwritten})")
        if op is None
        else observed(values[found.first], op)
        for values, op in zip(found.values, found.writers)
    )
    return Disagreement(
        subject, ours, theirs, all(found.writers) and within_last_bits(*found.values)
    )


def _in_signals(before: Outcome, after: Outcome, tolerance: Tolerance) -> Disagreement | None:
    pairs = zip_longest(before.world.signals, after.world.signals)
    for count, (first, second) in enumerate(pairs, 1):
        subject = f"ordered effect {count}"
        if not (
            first and second and first.label == second.label and _alike(first.values, second.values)
        ):
            return Disagreement(subject, _summary(first), _summary(second))
        subject += f", {first.label}"
        if first.addresses is not None and (
            index := _first_index(first.addresses, second.addresses, tolerance)
        ):
            size = first.values[0].itemsize
            ours, theirs = (
                observed(before.address(int(signal.addresses[index]), size), signal.op)
                for signal in (first, second)
            )
            return Disagreement(f"the address of {subject}", ours, theirs)
        for ours, theirs in zip(first.values, second.values):
            if (index := _first_index(ours, theirs, tolerance)) is not None:
                return Disagreement(
                    subject + (f", element {list(index)}" if index else ""),
                    observed(ours[index], first.op),
                    observed(theirs[index], second.op),
                    within_last_bits(ours, theirs),
                )
    return None


def _summary(signal: Signal | None) -> Observation:
    if signal is None:
        return Observation("none")
    sizes = ", ".join(f"{values.size} x {values.dtype}" for values in signal.values)
    return observed(signal.label + (sizes and f" of {sizes}"), signal.op)


def _in_results(before: Outcome, after: Outcome, tolerance: Tolerance) -> Disagreement | None:
    for (name, ours), (_, theirs) in zip(
        before.results + before.buffers, after.results + after.buffers
    ):
        if (index := _first_index(ours, theirs, tolerance)) is not None:
            return Disagreement(
                name + (str(list(index)) if index else ""),
                observed(ours[index], before.function),
                observed(theirs[index], after.function),
                within_last_bits(ours, theirs),
            )
    return None
