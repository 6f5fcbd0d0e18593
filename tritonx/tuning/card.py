"""A GPU: its memory and its clock, through Triton's driver and PyTorch."""

import functools
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from tritonx.host.triton.installed import import_triton

Bytes = Any
"""A flat array of bytes on the card."""

# The card first sleeps this many clock cycles for each queued run, about 100 µs, so that it never
# waits for the host in between. Queuing a run takes the host about half of that.
_HEAD_START_CYCLES = 200_000


class Run(NamedTuple):
    """Something to time. Only `launch` is timed."""

    launch: Callable[[], object]
    before_flush: Callable[[], object] = lambda: None
    after_flush: Callable[[], object] = lambda: None


class View(NamedTuple):
    """Where a tensor lies, in bytes."""

    storage: range
    """The addresses of all the memory that it is a view of, which a kernel may reach."""
    addresses: range
    """From its first element to its last, in steps of one element."""
    size: int
    dtype: str


def current_card() -> "Card":
    return Card(import_triton().runtime.driver.active.get_current_device())


class Card:
    """It does not touch the GPU until it is used, and can be sent to another process."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.index,)

    def load_libraries(self) -> None:
        """Does the slow part of starting. The process may still fork afterwards."""
        import_module("torch")

    def open(self) -> None:
        """Makes it this process's card."""
        self._interface.set_device(self.index)
        import_triton().set_allocator(lambda size, *_: self.allocate(size))

    @functools.cached_property
    def driver(self) -> Any:
        return import_triton().runtime.driver.active

    @functools.cached_property
    def name(self) -> str:
        return self._interface.get_device_name(self.index)

    @property
    def stream(self) -> int:
        return self.driver.get_current_stream(self.index)

    @property
    def cache_bytes(self) -> int:
        return self._interface.get_device_properties(self.index).L2_cache_size

    def is_capturing(self, stream: int) -> bool:
        """Whether a graph is being recorded, on the current stream or on the given one."""
        if self._interface.is_current_stream_capturing():
            return True
        if stream in (0, self.stream):
            return False
        with self._interface.stream(self._interface.ExternalStream(stream)):
            return self._interface.is_current_stream_capturing()

    def view_of(self, tensor: Any) -> View | None:
        """None unless it is a PyTorch tensor on this card."""
        if not isinstance(tensor, self._torch.Tensor) or tensor.device != self._device:
            return None
        storage, step = tensor.untyped_storage(), tensor.element_size()
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride()))
        start = storage.data_ptr() + tensor.storage_offset() * step
        return View(
            range(storage.data_ptr(), storage.data_ptr() + storage.nbytes()),
            range(start, start + (last + 1) * step * bool(tensor.numel()), step),
            tensor.nbytes,
            str(tensor.dtype).removeprefix("torch."),
        )

    def fetch(self, tensor: Any, view: View, every: int) -> Callable[[], bytes | None]:
        """Queues a copy of one element in `every` to the host, and waits for nothing.

        The function that it returns gives them, or None until they have arrived.
        """
        with import_module("torch.utils._python_dispatch")._disable_current_modes():
            storage = self.allocate(0).set_(tensor.untyped_storage())
            start, step = view.addresses.start - view.storage.start, view.addresses.step
            elements = storage[start : start + len(view.addresses) * step].view(-1, step)
            copy = elements[::every].contiguous().to("cpu", non_blocking=True)
        (arrived := self._interface.Event()).record()
        return lambda: copy.numpy().tobytes() if arrived.query() else None

    def allocate(self, size: int) -> Bytes:
        return self._torch.empty(size, dtype=self._torch.uint8, device=self._device)

    def upload(self, array: Any, dtype: str) -> Bytes:
        """A NumPy array, converted to the type of that name."""
        converted = self._torch.from_numpy(array).to(self._device).to(self.dtype(dtype))
        return converted.view(self._torch.uint8)

    def dtype(self, name: str) -> Any:
        return getattr(self._torch, name)

    def free_bytes(self) -> int:
        cached = self._interface.memory_reserved() - self._interface.memory_allocated()
        return self._interface.mem_get_info()[0] + cached

    def time(self, runs: Sequence[Run], turns: int) -> list[list[float]]:
        """The microseconds of each run in each turn. The L2 cache is flushed before each."""
        make_event = functools.partial(self._interface.Event, enable_timing=True)
        events = [[(make_event(), make_event()) for _ in range(turns)] for _ in runs]
        filler = self._cache_filler
        self._interface._sleep(_HEAD_START_CYCLES * turns * len(runs))
        for turn in range(turns):
            for place in range(len(runs)):
                index = (place + turn) % len(runs)  # Each gets to go first.
                start, end = events[index][turn]
                runs[index].before_flush()
                self.driver.clear_cache(filler)
                runs[index].after_flush()
                start.record()
                runs[index].launch()
                end.record()
        self._interface.synchronize()
        return [[1000 * start.elapsed_time(end) for start, end in each] for each in events]

    @functools.cached_property
    def _cache_filler(self) -> Any:
        return self.driver.get_empty_cache_for_benchmark()

    @functools.cached_property
    def _torch(self) -> Any:
        return import_module("torch")

    @functools.cached_property
    def _interface(self) -> Any:
        return self.driver.get_device_interface()

    @functools.cached_property
    def _device(self) -> Any:
        return self._torch.device("cuda", self.index)
