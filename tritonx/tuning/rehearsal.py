"""Repeats a launch on copies of the memory that it writes, so that the program never notices."""

import functools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from tritonx.host.hook.launches import Kernel, Launch, launch_unwatched
from tritonx.tuning.card import Bytes, Card, Run

TOLERANCES = {"float64": 1e-12, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}
"""How far an element may be off, as a share of its own size plus the output's median size."""

_SPARE_BYTES = 768 << 20  # For flushing the cache, for comparing, and for the yardstick.
_COMPARED_AT_ONCE = 32 << 20
_LONGEST_YARDSTICK = 128 << 20
_SAMPLE = 1021
_ALIGNMENT = 512

Agreement = Literal["identical", "close", "different"]


class Unfit(Exception):
    """A launch that is left alone. The message says why, and a `lasting` reason always holds."""

    def __init__(self, reason: str, *, lasting: bool = True) -> None:
        super().__init__(reason)
        self.lasting = lasting


@dataclass(frozen=True)
class Accesses:
    """What a kernel does with its pointers and descriptors, which are counted from 0."""

    count: int
    read: Collection[int]
    written: Collection[int]
    reinterpreted: Collection[int]
    """Those written through a pointer of another type."""


@dataclass
class _Copy:
    """Stands in for one allocation, and so for all the arguments that are views of it."""

    real: Bytes
    scratch: Bytes
    expected: Bytes
    is_read: bool
    float_type: Any
    """The type in which it is compared within a tolerance; None to compare its bytes."""


class Rehearsal:
    """Raises `Unfit` if the launch cannot be repeated safely, or gives no steady result."""

    def __init__(self, card: Card, launch: Launch, accesses: Accesses) -> None:
        self._card, self._launch, self._accesses = card, launch, accesses
        self._tensors = [card.tensor_behind(each) for each in launch.tensors()]
        if len(self._tensors) != accesses.count:
            raise Unfit("its arguments cannot be matched with those of its IR")
        if any(self._tensors[index] is None for index in accesses.written):
            raise Unfit("it writes to memory that is not a PyTorch tensor on this GPU")
        self._copies: list[_Copy] = []
        stand_ins = iter(self._make_copies())
        self._arguments = launch.with_tensors(lambda _: next(stand_ins))
        self._run_afresh(launch.kernel)
        for each in self._copies:
            each.expected[:] = each.scratch
        if self.compare(launch.kernel) == "different":
            raise Unfit("its own results differ from one run to the next")

    def close(self) -> None:
        """Lets go of all tensors at once, for PyTorch's CUDA graphs fail on any that linger."""
        vars(self).clear()

    def compare(self, kernel: Kernel) -> Agreement:
        """How all that `kernel` writes agrees with what the original wrote."""
        self._run_afresh(kernel)
        found = {_agreement(each) for each in self._copies}
        return "different" if "different" in found else "close" if "close" in found else "identical"

    def time(self, kernels: Sequence[Kernel], turns: int) -> list[list[float]]:
        """The microseconds of each kernel in each turn."""
        runs = [Run(functools.partial(self._run, each), self._restore_inputs) for each in kernels]
        return self._card.time(runs, turns)

    def time_to_copy(self) -> float:
        """The microseconds in which the card copies as many bytes as the kernel's tensors hold."""
        size = 0
        for indices in (self._accesses.read, self._accesses.written):
            tensors = [self._tensors[i] for i in indices if self._tensors[i] is not None]
            allocated = self._card.allocation_of
            size += sum({t.data_ptr(): min(t.nbytes, len(allocated(t))) for t in tensors}.values())
        half = max(1, min(size // 2, _LONGEST_YARDSTICK))
        source, target = self._card.allocate(half), self._card.allocate(half)
        (times,) = self._card.time([Run(lambda: target.__setitem__(slice(None), source))], 5)
        return median(times) * max(1, size / (2 * half))

    def _make_copies(self) -> list[Any]:
        """Returns the launch's tensors, with those in written allocations moved to the copies."""
        card, accesses, tensors = self._card, self._accesses, self._tensors
        allocations = [card.allocation_of(tensors[index]) for index in accesses.written]
        written = _merged([each for each in allocations if len(each)])
        if 2 * sum(map(len, written)) + _SPARE_BYTES > card.free_bytes():
            raise Unfit("copies of what it writes would not fit in memory", lasting=False)
        stand_ins = self._launch.tensors()
        for real in written:
            start, shift = real.data_ptr(), real.data_ptr() % _ALIGNMENT
            scratch = card.allocate(shift + len(real))[shift:]
            views: set[int] = set()
            for index, tensor in enumerate(tensors):
                if tensor is not None and 0 <= tensor.data_ptr() - start < len(real):
                    views.add(index)
                    stand_ins[index] = scratch[tensor.data_ptr() - start :]
            outputs = views.intersection(accesses.written)
            is_plain = outputs.isdisjoint(accesses.reinterpreted)
            float_type = _float_type([tensors[i] for i in outputs], real) if is_plain else None
            is_read = not views.isdisjoint(accesses.read)
            self._copies.append(_Copy(real, scratch, card.allocate(len(real)), is_read, float_type))
        return stand_ins

    def _run(self, kernel: Kernel) -> None:
        launch_unwatched(kernel, self._launch.grid, self._card.stream, self._arguments)

    def _restore_inputs(self) -> None:
        for each in self._copies:
            if each.is_read:
                each.scratch[:] = each.real

    def _run_afresh(self, kernel: Kernel) -> None:
        for each in self._copies:
            # An output may still hold the right result, which would hide a missing store.
            each.scratch[:] = each.real if each.is_read else 0
        self._run(kernel)


def _merged(allocations: list[Bytes]) -> list[Bytes]:
    """Leaves out those that lie within another, as a tensor that came through DLPack may."""
    kept: list[Bytes] = []
    end = 0
    for each in sorted(allocations, key=lambda each: (each.data_ptr(), -len(each))):
        if each.data_ptr() >= end:
            kept.append(each)
            end = each.data_ptr() + len(each)
        elif each.data_ptr() + len(each) > end:
            raise Unfit("it writes to allocations that overlap")
    return kept


def _float_type(outputs: list[Any], allocation: Bytes) -> Any:
    types = {each.dtype for each in outputs}
    if len(types) != 1 or _tolerance(found := types.pop()) is None:
        return None
    return None if (len(allocation) | allocation.data_ptr()) % found.itemsize else found


def _tolerance(dtype: Any) -> float | None:
    return TOLERANCES.get(str(dtype).removeprefix("torch."))


def _agreement(copy: _Copy) -> Agreement:
    result: Agreement = "identical"
    for start in range(0, len(copy.real), _COMPARED_AT_ONCE):
        part = slice(start, start + _COMPARED_AT_ONCE)
        found, expected = copy.scratch[part], copy.expected[part]
        if (found == expected).all():
            continue
        if copy.float_type is None:
            return "different"
        if not _is_close(found.view(copy.float_type), expected.view(copy.float_type)):
            return "different"
        result = "close"
    return result


def _is_close(found: Any, expected: Any) -> bool:
    """A sum that nearly cancels has the error of its terms, so the median size counts too."""
    sample = abs(expected[:: len(expected) // _SAMPLE | 1]).tolist()
    typical = median([each for each in sample if 0 < each < math.inf] or [0])
    error = abs(found - expected)
    near = (error <= _tolerance(expected.dtype) * (abs(expected) + typical)) & (error < math.inf)
    return bool((near | (found == expected) | ((found != found) & (expected != expected))).all())
