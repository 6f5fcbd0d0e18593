"""What one run left behind, and the first place where two runs disagree."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Operation

from tritonx.checking.results import Observation
from tritonx.checking.seeded import SeededWorld, Signal, Write
from tritonx.interpreter.addresses import argument_at, offset_at
from tritonx.interpreter.arguments import name_of
from tritonx.interpreter.global_memory import Descriptor
from tritonx.interpreter.machine import entry_of
from tritonx.interpreter.numbers import Array, differing, is_nan
from tritonx.interpreter.shared import Buffer
from tritonx.ir.locations import position_of


class Disagreement(NamedTuple):
    subject: str
    before: Observation
    after: Observation


class Outcome:
    def __init__(
        self, function: Operation, world: SeededWorld, arguments: list[Any], results: list[Any]
    ) -> None:
        self.function, self.world = function, world
        self.results = [
            (f"result {index}{path}", array)
            for index, result in enumerate(results)
            for path, array in _arrays(result)
        ]
        self.buffers = [
            (name_of(argument), value.load())
            for argument, value in zip(entry_of(function).args, arguments)
            if type(value) is Buffer
        ]
        """The shared memory that the function was given, which it may have changed."""

    def outputs(self) -> Iterator[tuple[Operation, int]]:
        """Each op that gave output, with the number of its values that are not NaN."""
        given = [(write.op, write.values) for write in self.world.writes]
        given += [(self.function, values) for _, values in self.results]
        for signal in self.world.signals:
            if signal.op.name == "tt.print":
                given += [(signal.op, values) for values in signal.values or [np.True_]]
        return ((op, values.size - int(np.count_nonzero(is_nan(values)))) for op, values in given)

    def address(self, address: int, size: int) -> str:
        arguments, index = entry_of(self.function).args, argument_at(address)
        if 0 <= index < len(arguments) and offset_at(address) % size == 0:
            return f"{name_of(arguments[index])}[{offset_at(address) // size}]"
        return f"the address {address % (1 << 64):#x}"


def _arrays(value: Any, path: str = "") -> Iterator[tuple[str, Array]]:
    if type(value) is Buffer:
        yield path, value.load()
    elif type(value) is Descriptor:
        yield path, np.array([value.base, *value.shape, *value.strides, value.padding != 0])
    elif type(value) is tuple:
        for index, member in enumerate(value):
            yield from _arrays(member, f"{path}[{index}]")
    elif value is not None:
        yield path, value


def _observed(value: object, op: Operation) -> Observation:
    return Observation(str(value), op.name, position_of(op.location))


def _first_index(first: Array, second: Array) -> tuple[int, ...] | None:
    different = differing(first, second)
    if not different.any():
        return None
    return tuple(map(int, np.unravel_index(different.argmax(), different.shape)))


def _alike(first: Sequence[Array], second: Sequence[Array]) -> bool:
    return [(x.shape, x.dtype) for x in first] == [(x.shape, x.dtype) for x in second]


def disagreement(before: Outcome, after: Outcome) -> Disagreement | None:
    return _in_memory(before, after) or _in_signals(before, after) or _in_results(before, after)


def _same_write(first: Write, second: Write) -> bool:
    return (
        _alike([first.values], [second.values])
        and np.array_equal(first.addresses, second.addresses)
        and not differing(first.values, second.values).any()
    )


def _in_memory(before: Outcome, after: Outcome) -> Disagreement | None:
    """Only the final contents count, so writes may be reordered, merged, or dropped if dead."""
    first, second = before.world, after.world
    if len(first.writes) == len(second.writes) and all(
        map(_same_write, first.writes, second.writes)
    ):
        return None
    for _, addresses, values in (*first.writes, *second.writes):
        final = [world.read(addresses, values.dtype) for world in (first, second)]
        if (index := _first_index(*final)) is not None:
            address = int(addresses[index])
            return Disagreement(
                before.address(address, values.itemsize),
                _last_write(first, address, final[0][index]),
                _last_write(second, address, final[1][index]),
            )
    return None


def _last_write(world: SeededWorld, address: int, value: Array) -> Observation:
    for op, addresses, values in reversed(world.writes):
        if ((addresses > address - values.itemsize) & (addresses < address + value.itemsize)).any():
            return _observed(value, op)
    return Observation(f"{value} (never written)")


def _in_signals(before: Outcome, after: Outcome) -> Disagreement | None:
    pairs = zip_longest(before.world.signals, after.world.signals)
    for count, (first, second) in enumerate(pairs, 1):
        subject = f"ordered effect {count}"
        if not (
            first and second and first.label == second.label and _alike(first.values, second.values)
        ):
            return Disagreement(subject, _summary(first), _summary(second))
        subject += f", {first.label}"
        if first.addresses is not None and (
            index := _first_index(first.addresses, second.addresses)
        ):
            size = first.values[0].itemsize
            places = [
                (before.address(int(s.addresses[index]), size), s.op) for s in (first, second)
            ]
            return Disagreement(f"the address of {subject}", *(_observed(*p) for p in places))
        for ours, theirs in zip(first.values, second.values):
            if (index := _first_index(ours, theirs)) is not None:
                return Disagreement(
                    subject + (f", element {list(index)}" if index else ""),
                    _observed(ours[index], first.op),
                    _observed(theirs[index], second.op),
                )
    return None


def _summary(signal: Signal | None) -> Observation:
    if signal is None:
        return Observation("none")
    sizes = ", ".join(f"{values.size} x {values.dtype}" for values in signal.values)
    return _observed(signal.label + (sizes and f" of {sizes}"), signal.op)


def _in_results(before: Outcome, after: Outcome) -> Disagreement | None:
    for (name, ours), (_, theirs) in zip(
        before.results + before.buffers, after.results + after.buffers
    ):
        if (index := _first_index(ours, theirs)) is not None:
            return Disagreement(
                name + (str(list(index)) if index else ""),
                _observed(ours[index], before.function),
                _observed(theirs[index], after.function),
            )
    return None
