"""Repeats a recorded launch on made-up memory. Only the timing process does this."""

import functools
import math
from collections.abc import Sequence
from enum import IntEnum
from statistics import median
from typing import Any

import numpy as np

from tritonx.host.hook.blocks import Kernel
from tritonx.host.triton.installed import import_triton
from tritonx.tuning.card import Bytes, Card, Run
from tritonx.tuning.kinds import BlockSizes
from tritonx.tuning.recording import RecordedLaunch, Tensor
from tritonx.tuning.search.hazards import Roles

# How far an element may be off, as a share of its own size plus the output's median size. Sums in
# another order stay within these; for 16 bits they are two units in the last place.
TOLERANCES = {"float64": 1e-12, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}
# Each approximation is off by about 1e-6, which a difference of like values can magnify.
FAST_MATH_TOLERANCES = TOLERANCES | {"float32": 2e-4, "float16": 4e-3}

_PERIOD = 65_521  # Elements after which made-up data repeats. It is prime, so no two rows agree.
_COMPARED_AT_ONCE = 128 << 20  # Bytes. Comparing needs a few times as many.
_NEIGHBOURS = 256  # Elements, about one row.
_SUMMING_ERROR = 1e-5  # Of a sum in float32, as a share of the mean size of its terms.
_WIDEST_SPREAD = 1e3  # How many times the median an element may be and still count as ordinary.
_MEDIAN_SAMPLE = 1021  # Elements.
_LONGEST_COPY = 256 << 20  # Bytes. The time of a longer copy is in proportion.


class Agreement(IntEnum):
    DIFFERENT = 0
    CLOSE = 1
    IDENTICAL = 2


class Replay:
    """The memory of one launch, with what the original kernel writes to it.

    The inputs are like the recorded ones. If `varied`, they are random numbers instead, except
    those that steer the kernel, since an input such as all ones hides many faults.
    """

    def __init__(
        self, card: Card, launch: RecordedLaunch, roles: Roles, original: Kernel, varied: bool
    ) -> None:
        self._card, self._launch, self._original = card, launch, original
        tensors = launch.tensors
        self._memory = [card.allocate(size) for size in launch.allocations]
        for each in self._memory:
            each[:] = 0
        random = np.random.default_rng(int(varied))
        # Where arguments alias, the contents of those that steer are written last.
        for index in sorted(roles.read, key=lambda index: index in roles.steering):
            self._fill(tensors[index], random, varied and index not in roles.steering)
        self._read = [tensors[index] for index in sorted(roles.read)]
        self._moved = _distinct(self._read) + _distinct([tensors[i] for i in roles.written])
        read = {each.allocation for each in self._read}
        self._outputs = _float_types(launch, roles)
        self._inputs = {index: self._copy(index) for index in self._outputs if index in read}
        self._arguments = [*map(self._argument, launch.arguments)]

    @staticmethod
    def bytes_needed(launch: RecordedLaunch, roles: Roles) -> int:
        written = sum(launch.allocations[index] for index in _float_types(launch, roles))
        return sum(launch.allocations) + 2 * written

    @property
    def fits_in_cache(self) -> bool:
        """Whether enough of its inputs fit in L2 for their being there to matter."""
        return 0 < _distinct(self._read) <= 2 * self._card.cache_bytes

    def compare(self, kernel: Kernel, fast_math: bool = False) -> Agreement:
        """How all that `kernel` writes agrees with what the original writes."""
        expected = self._expected
        self._run_afresh(kernel)
        found = Agreement.IDENTICAL
        for index, dtype in self._outputs.items():
            tolerance = (FAST_MATH_TOLERANCES if fast_math else TOLERANCES).get(dtype)
            for start in range(0, len(expected[index]), _COMPARED_AT_ONCE):
                part = slice(start, start + _COMPARED_AT_ONCE)
                pair = self._memory[index][part], expected[index][part]
                if (pair[0] == pair[1]).all():
                    continue
                if tolerance is None:
                    return Agreement.DIFFERENT
                if not _is_close(tolerance, *(n.view(self._card.dtype(dtype)) for n in pair)):
                    return Agreement.DIFFERENT
                found = Agreement.CLOSE
        return found

    def time(self, kernels: Sequence[Kernel], turns: int, warm: bool) -> list[list[float]]:
        """The microseconds of each kernel in each turn.

        With `warm`, the inputs have just been written, as by the kernel before it in a step.
        """
        touch = self._touch_inputs if warm else lambda: None
        runs = [Run(functools.partial(self._run, each), self._restore, touch) for each in kernels]
        return self._card.time(runs, turns)

    def time_to_copy(self) -> float:
        """The microseconds in which the card moves as many bytes as the kernel's tensors hold."""
        half = max(1, min(self._moved // 2, _LONGEST_COPY))
        source, target = self._card.allocate(half), self._card.allocate(half)
        (times,) = self._card.time([Run(lambda: target.__setitem__(slice(None), source))], 3)
        return median(times) * max(1, self._moved / (2 * half))

    @functools.cached_property
    def _expected(self) -> dict[int, Bytes]:
        self._run_afresh(self._original)
        return {index: self._copy(index) for index in self._outputs}

    def _fill(self, tensor: Tensor, random: np.random.Generator, varied: bool) -> None:
        if not tensor.length:
            return
        sample = np.frombuffer(tensor.values or b"", f"V{tensor.itemsize}")
        count = min(tensor.length, _PERIOD)
        numbers = _random_like(tensor, count, random) if varied or not len(sample) else None
        if numbers is not None:
            block = self._card.upload(numbers, tensor.dtype)
        elif len(sample):
            is_whole = len(sample) == tensor.length
            drawn = sample.copy() if is_whole else sample[random.integers(len(sample), size=count)]
            block = self._card.upload(drawn.view(np.uint8), "uint8")
        else:
            return
        target = self._bytes_of(tensor)
        whole = len(target) // len(block) * len(block)
        target[:whole].reshape(-1, len(block))[:] = block
        target[whole:] = block[: len(target) - whole]

    def _bytes_of(self, tensor: Tensor) -> Bytes:
        memory = self._memory[tensor.allocation]
        return memory[tensor.offset : tensor.offset + tensor.length * tensor.itemsize]

    def _copy(self, index: int) -> Bytes:
        copy = self._card.allocate(len(self._memory[index]))
        copy[:] = self._memory[index]
        return copy

    def _argument(self, recorded: Tensor | int | float) -> object:
        if not isinstance(recorded, Tensor):
            return recorded
        pointer = self._memory[recorded.allocation][recorded.offset :]
        if recorded.descriptor is None:
            return pointer
        descriptor = object.__new__(import_triton("tools.tensor_descriptor").TensorDescriptor)
        vars(descriptor).update(recorded.descriptor, base=pointer)
        return descriptor

    def _run(self, kernel: Kernel) -> None:
        key = getattr(kernel.metadata, BlockSizes.option, None)
        grid = self._launch.other_grids[key] if key else self._launch.grid
        launch = *grid, self._card.stream, kernel.function, kernel.packed_metadata
        kernel.run(*launch, None, None, None, *self._arguments)  # No metadata, and no hooks.

    def _restore(self) -> None:
        for index, copy in self._inputs.items():
            self._memory[index][:] = copy

    def _touch_inputs(self) -> None:
        for memory in self._worth_touching:
            memory |= 0

    @functools.cached_property
    def _worth_touching(self) -> list[Bytes]:
        """The largest few, with the largest last. Each costs the host a launch."""
        dense = [each for each in self._read if each.length * each.itemsize <= 2 * each.size]
        return sorted(map(self._bytes_of, dense), key=len)[-4:]

    def _run_afresh(self, kernel: Kernel) -> None:
        for index in self._outputs:
            # An output may still hold the right result, which would hide a missing store.
            self._memory[index][:] = self._inputs.get(index, 0)
        self._run(kernel)


def _distinct(tensors: list[Tensor]) -> int:
    """Their bytes, counting once what is passed twice or is broadcast."""
    sizes = {(n.allocation, n.offset): min(n.size, n.length * n.itemsize) for n in tensors}
    return sum(sizes.values())


def _float_types(launch: RecordedLaunch, roles: Roles) -> dict[int, str]:
    """For each allocation that is written, the type to compare it in; empty to compare bytes."""
    found: dict[int, str] = {}
    for index in sorted(roles.written):
        tensor = launch.tensors[index]
        is_plain = index not in roles.reinterpreted and not (
            (launch.allocations[tensor.allocation] | tensor.offset) % tensor.itemsize
        )
        agrees = found.get(tensor.allocation, tensor.dtype) == tensor.dtype
        found[tensor.allocation] = tensor.dtype if is_plain and agrees else ""
    return found


def _random_like(tensor: Tensor, count: int, random: np.random.Generator) -> Any:
    """None for a type that it does not know, such as a packed or a complex one."""
    if tensor.dtype == "bool":
        return random.integers(2, size=count)
    if tensor.dtype.removeprefix("u") in ("int8", "int16", "int32", "int64"):
        return random.integers(1, 100, size=count)
    if tensor.dtype not in TOLERANCES and not tensor.dtype.startswith("float8"):
        return None
    numbers = random.standard_normal(count, dtype=np.float32)
    # A root or a logarithm of negative numbers would make NaN of everything.
    signs = (tensor.values or b"")[tensor.itemsize - 1 :: tensor.itemsize]
    return numbers if max(signs, default=0) >= 0x80 else abs(numbers) + np.float32(0.125)


def _is_close(tolerance: float, found: Any, expected: Any) -> bool:
    """A sum that nearly cancels has the error of its terms, so the other elements' sizes count."""
    sizes = abs(expected)
    ordinary = sizes[(sizes > 0) & (sizes < math.inf)]
    typical = median(ordinary[:: len(ordinary) // _MEDIAN_SAMPLE | 1].tolist() or [0])
    error, allowed = abs(found - expected), tolerance * (sizes + typical)
    # The rows of a gradient can differ widely in size. A mask's -3e38 must not excuse its row.
    whole = len(sizes) // _NEIGHBOURS * _NEIGHBOURS
    spread = (sizes[:whole] / (typical or 1)).clip(max=_WIDEST_SPREAD).reshape(-1, _NEIGHBOURS)
    spread[spread != spread] = 0
    rows = allowed[:whole].reshape(-1, _NEIGHBOURS)
    rows += spread.mean(1)[:, None] * (min(tolerance, _SUMMING_ERROR) * typical)
    near = (error <= allowed) & (error < math.inf)
    return bool((near | (found == expected) | ((found != found) & (expected != expected))).all())
