"""A GPU for Triton that computes with tritonx's interpreter and takes its times from a rule."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

import tritonx
from tritonx.interpreter import run_kernel
from tritonx.tuning.card import Card, View

TYPES = {"*fp32": np.float32, "*f32": np.float32, "*i32": np.int32, "*i64": np.int64}


class Tensor(np.ndarray):
    def data_ptr(self):
        return self.ctypes.data


def tensor(values, dtype=np.float32):
    """An array that starts its own allocation, aligned as on a GPU."""
    values = np.asarray(values, dtype)
    memory = np.zeros(values.nbytes + 256, np.uint8)
    result = memory[-memory.ctypes.data % 256 :][: values.nbytes].view(dtype).view(Tensor)
    result[:] = values.reshape(-1)
    return result


def the_gpu():
    """A forked process has the test's own, with its rules. A new process makes a plain one."""
    if not isinstance(triton.runtime.driver._active, StandInGpu):
        triton.runtime.driver.set_active(StandInGpu())
    return triton.runtime.driver.active


def fewer_warps_are_fast(metadata):
    return 50 if metadata.num_warps < 4 else 100


class StandInGpu(Card):
    """It is Triton's driver, PyTorch's device interface and the tuner's card in one."""

    name = "Stand-in"
    stream = cache_bytes = 0

    def __init__(self):
        super().__init__(0)
        self.driver = self._interface = self.utils = self
        self.microseconds = fewer_warps_are_fast
        self.spoil = lambda metadata, arguments: None
        """Is called after each kernel has computed, and may change its outputs."""
        self.capturing = False
        self.has_arrived = True
        self.free = 1 << 40
        self.launched = []
        self.grid = None
        self._clock, self._is_timing, self._modules = 0, False, {}

    def __reduce__(self):
        return the_gpu, ()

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
            self.grid = x, y, z
            if self._is_timing:
                self._clock += self.microseconds(metadata)
                return
            values = [*_flattened(source.signature.values(), arguments)]
            run_kernel(self._modules[metadata.hash], self.grid, *values)
            self.spoil(metadata, values)
            self.launched.append(metadata)

        return launch

    def note_files(self, module, function, name, files, hash):
        """Triton calls this for each kernel that it loads."""
        ttgir = next(path for path in files.values() if path.endswith(".ttgir"))
        self._modules[hash] = tritonx.parse(Path(ttgir).read_text())

    def open(self):
        triton.knobs.runtime.kernel_load_start_hook = self.note_files

    def Event(self, enable_timing):
        event = SimpleNamespace()
        event.record = lambda: setattr(event, "at", self._clock)
        event.elapsed_time = lambda end: (end.at - event.at or 20) / 1000
        return event

    def time(self, runs, turns):
        self._is_timing = True
        try:
            return super().time(runs, turns)
        finally:
            self._is_timing = False

    def is_current_stream_capturing(self):
        return self.capturing

    def view_of(self, array):
        if not isinstance(array, Tensor):
            return None
        whole = array
        while whole.base is not None:
            whole = whole.base
        start, first = whole.ctypes.data + -whole.ctypes.data % 256, array.data_ptr()
        addresses = range(first, first + array.nbytes, array.itemsize)
        return View(
            range(start, start + len(whole) - 256), addresses, array.nbytes, array.dtype.name
        )

    def fetch(self, array, view, every):
        copy = array[::every].tobytes()
        return lambda: copy if self.has_arrived else None

    def allocate(self, size):
        return tensor(np.full(size, 0xAB), np.uint8)

    def upload(self, array, dtype):
        return array.astype(dtype).view(np.uint8)

    def dtype(self, name):
        return np.dtype(name)

    def free_bytes(self):
        return self.free

    def _nothing(self, *_):
        return None

    _sleep = synchronize = clear_cache = get_empty_cache_for_benchmark = load_libraries = _nothing


def _flattened(kinds, arguments):
    for kind, argument in zip(kinds, arguments):
        if isinstance(kind, tuple):
            yield from _flattened(kind, argument)
        elif kind != "constexpr":
            yield argument.view(TYPES[kind]) if kind in TYPES else argument
