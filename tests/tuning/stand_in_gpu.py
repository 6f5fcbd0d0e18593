"""A GPU for Triton that computes with tritonx's interpreter and takes its times from a rule."""

import contextlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from triton.backends.compiler import GPUTarget
from triton.runtime.cache import get_cache_manager

import tritonx
from tritonx.interpreter import run_kernel
from tritonx.tuning.card import Card

TYPES = {"*fp32": np.float32, "*i32": np.int32, "*i64": np.int64}


class Tensor(np.ndarray):
    def data_ptr(self):
        return self.ctypes.data


def tensor(values, dtype=np.float32):
    """An array that starts its own allocation, aligned as on a GPU."""
    values = np.asarray(values, dtype)
    memory = np.zeros(values.nbytes + 64, np.uint8)
    result = memory[-memory.ctypes.data % 64 :][: values.nbytes].view(dtype).view(Tensor)
    result[:] = values.reshape(-1)
    return result


class Stream:
    is_idle = True

    def query(self):
        return self.is_idle


class StandInGpu(Card):
    """It is Triton's driver, PyTorch's device interface and the tuner's card in one."""

    name = "Stand-in"
    stream = 0

    def __init__(self):
        self._driver = self._interface = self.utils = self
        self.microseconds = lambda metadata: 100
        self.spoil = lambda metadata, arguments: None
        """Is called after each kernel has computed, and may change its outputs."""
        self.copy_microseconds = 20
        self.capturing = False
        self.queue = Stream()
        self.free = 1 << 40
        self.launched = []
        self.timings = 0
        self._clock, self._is_timing, self._modules = 0, False, {}

    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_device_properties(self, device):
        return {"max_shared_mem": 1 << 17}

    def load_binary(self, *_):
        return None, 1, 32, 0, 1024

    def launcher_cls(self, source, metadata):
        def launch(x, y, z, stream, function, packed, about, on_enter, on_exit, *arguments):
            if self._is_timing:
                self._clock += self.microseconds(metadata)
                return
            if metadata.hash not in self._modules:
                ttir = get_cache_manager(metadata.hash).get_file(f"{source.name}.ttir")
                self._modules[metadata.hash] = tritonx.parse(Path(ttir).read_text())
            values = [*_flattened(source.signature.values(), arguments)]
            run_kernel(self._modules[metadata.hash], (x, y, z), *values)
            self.spoil(metadata, values)
            self.launched.append(metadata)

        return launch

    def Event(self, enable_timing):
        event = SimpleNamespace()
        event.record = lambda: setattr(event, "at", self._clock)
        event.elapsed_time = lambda end: (end.at - event.at or self.copy_microseconds) / 1000
        return event

    def time(self, runs, turns):
        self._is_timing, self.timings = True, self.timings + 1
        try:
            return super().time(runs, turns)
        finally:
            self._is_timing = False

    def is_current_stream_capturing(self):
        return self.capturing

    def current_stream(self):
        return self.queue

    def in_use(self):
        return contextlib.nullcontext()

    def tensor_behind(self, argument):
        return argument if isinstance(argument, Tensor) else None

    def allocation_of(self, array):
        while array.base is not None:
            array = array.base
        return array[-array.ctypes.data % 64 :][: len(array) - 64].view(Tensor)

    def allocate(self, size):
        return tensor(np.full(size, 0xAB), np.uint8)

    def free_bytes(self):
        return self.free

    def _nothing(self, *_):
        return None

    _sleep = synchronize = clear_cache = get_empty_cache_for_benchmark = _nothing


def _flattened(kinds, arguments):
    for kind, argument in zip(kinds, arguments):
        if isinstance(kind, tuple):
            yield from _flattened(kind, argument)
        elif kind != "constexpr":
            yield argument.view(TYPES[kind]) if kind in TYPES else argument
