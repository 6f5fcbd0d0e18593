"""The current GPU: its memory and its clock, through Triton's driver and PyTorch."""

import functools
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NamedTuple

from tritonx.host.triton.installed import import_triton

Bytes = Any
"""A flat array of bytes on the card."""

# The card sleeps this long for each queued run, so that it never waits for the host in between.
_HEAD_START_CYCLES = 150_000
_LONGEST_WAIT = 3  # Seconds.

_streams_in_use: set[Any] = set()


class Run(NamedTuple):
    """Something to time."""

    launch: Callable[[], object]
    prepare: Callable[[], object] = lambda: None
    """Comes before each launch, and is not timed."""


def current_card() -> "Card":
    return Card(import_triton().runtime.driver.active)


class Card:
    def __init__(self, driver: Any) -> None:
        self._driver = driver
        self._torch = import_module("torch")
        self._interface = driver.get_device_interface()
        self._device = driver.get_active_torch_device()

    @property
    def name(self) -> str:
        return self._interface.get_device_name(self._device)

    @property
    def stream(self) -> int:
        """The stream on which copies are made and times are taken."""
        return self._driver.get_current_stream(self._device.index)

    def is_capturing(self, stream: int) -> bool:
        """Whether a graph is being recorded, on the current stream or on the given one."""
        if self._interface.is_current_stream_capturing():
            return True
        if stream in (0, self.stream):
            return False
        with self._interface.stream(self._interface.ExternalStream(stream)):
            return self._interface.is_current_stream_capturing()

    def note_stream(self) -> None:
        """Remembers that the program queues work on the current stream."""
        _streams_in_use.add(self._interface.current_stream())

    def is_free_of_other_work(self) -> bool:
        """Waits a while for the other streams. A kernel there may be waiting for the next launch,
        and then waiting for the whole card would never end."""
        others = _streams_in_use - {self._interface.current_stream()}
        deadline = time.monotonic() + _LONGEST_WAIT
        while not (is_free := all(n.query() for n in others)) and time.monotonic() < deadline:
            time.sleep(0.01)
        return is_free

    @contextmanager
    def in_use(self) -> Generator[None]:
        """Waits for the program's work, and hides ours from modes that record PyTorch's ops."""
        self._interface.synchronize()
        try:
            with import_module("torch.utils._python_dispatch")._disable_current_modes():
                yield
        finally:
            self._interface.synchronize()
            vars(self).pop("_cache_filler", None)

    def tensor_behind(self, argument: Any) -> Any:
        """The tensor on this card that a pointer argument stands for, or None."""
        tensor = getattr(argument, "base", argument)  # `triton.reinterpret` wraps its tensor.
        is_ours = isinstance(tensor, self._torch.Tensor) and tensor.device == self._device
        return tensor if is_ours else None

    def allocation_of(self, tensor: Any) -> Bytes:
        """All the memory that `tensor` is a view of, since a kernel can reach beyond the view."""
        return self.allocate(0).set_(tensor.untyped_storage())

    def allocate(self, size: int) -> Bytes:
        return self._torch.empty(size, dtype=self._torch.uint8, device=self._device)

    def free_bytes(self) -> int:
        cached = self._interface.memory_reserved() - self._interface.memory_allocated()
        return self._interface.mem_get_info()[0] + cached

    def time(self, runs: Sequence[Run], turns: int) -> list[list[float]]:
        """The microseconds of each run in each turn, every one starting with a flushed cache."""
        events: list[list[Any]] = [[] for _ in runs]
        filler = self._cache_filler
        self._interface._sleep(_HEAD_START_CYCLES * turns * len(runs))
        for turn in range(turns):
            for place in range(len(runs)):
                index = (place + turn) % len(runs)  # Each gets to go first.
                start, end = (self._interface.Event(enable_timing=True) for _ in range(2))
                runs[index].prepare()
                self._driver.clear_cache(filler)
                start.record()
                runs[index].launch()
                end.record()
                events[index].append((start, end))
        self._interface.synchronize()
        return [[1000 * start.elapsed_time(end) for start, end in each] for each in events]

    @functools.cached_property
    def _cache_filler(self) -> Any:
        return self._driver.get_empty_cache_for_benchmark()
