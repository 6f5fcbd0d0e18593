"""Shows a listener each kernel launch, with its arguments, just before it happens."""

import copy
import functools
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tritonx.host.hook.blocks import Rewrite
from tritonx.host.hook.inside import rewriting
from tritonx.host.triton.installed import import_triton
from tritonx.ir.errors import Error

Kernel = Any
"""Triton's `CompiledKernel`."""


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    grid: tuple[int, ...]
    stream: int
    arguments: tuple[Any, ...]

    def tensors(self) -> list[Any]:
        """What is passed for each pointer and each descriptor, in the order of the kernel's IR."""
        found: list[Any] = []
        self.with_tensors(found.append)
        return found

    def with_tensors(self, replace: Callable[[Any], Any]) -> tuple[Any, ...]:
        """The arguments, with each of `tensors()` replaced in turn."""
        return tuple(_replaced(self.kernel.src.signature.values(), self.arguments, replace))


def _replaced(kinds: Iterable[Any], arguments: Any, replace: Callable[[Any], Any]) -> Iterator[Any]:
    for kind, argument in zip(kinds, arguments):
        if isinstance(kind, tuple):
            yield tuple(_replaced(kind, argument, replace))
        elif kind.startswith("tensordesc"):
            descriptor = copy.copy(argument)
            descriptor.base = replace(argument.base)
            yield descriptor
        else:
            yield replace(argument) if kind.startswith("*") else argument


_listeners: list[Callable[[Launch], object]] = []

# Inductor's own launcher bypasses Triton's. The key makes it compile its graphs again without it.
_THROUGH_TRITON = Rewrite(
    "launches through Triton",
    lambda text, metadata: None,
    kernels=(),
    own_autotuning=False,
    inductor={"use_static_cuda_launcher": False},
)


@contextmanager
def watching_launches(listener: Callable[[Launch], object]) -> Generator[None]:
    """Calls `listener` in the launching thread, for all launches but an autotuner's trials."""
    if _listeners:
        raise Error("kernels are already being tuned in this process")
    kernel_class = import_triton("compiler.compiler").CompiledKernel
    plain = kernel_class.run

    def watched(kernel: Kernel) -> Callable[..., Any]:
        return functools.partial(_announce_and_launch, kernel, plain.fget(kernel))

    _listeners.append(listener)
    kernel_class.run = property(watched)
    try:
        with rewriting(_THROUGH_TRITON):
            yield
    finally:
        kernel_class.run = plain
        _listeners.clear()


def launch_unwatched(kernel: Kernel, grid: Sequence[int], stream: int, arguments: Any) -> None:
    """Launches a loaded kernel without telling the listener or a profiler's hooks."""
    no_hooks = (None, None, None)
    kernel._run(*grid, stream, kernel.function, kernel.packed_metadata, *no_hooks, *arguments)


def _announce_and_launch(kernel: Kernel, launcher: Callable[..., Any], *given: Any) -> Any:
    """Inductor keeps this function, so it also serves later blocks, and runs outside any."""
    for listener in _listeners[:]:
        if not _is_autotuning():
            if "torch._dynamo" in sys.modules:  # The caller may be inside `torch.compile`.
                listener = sys.modules["torch"].compiler.disable(listener)
            # Between the stream and the arguments come the function, its metadata and the hooks.
            listener(Launch(kernel, given[:3], given[3], given[9:]))
    return launcher(*given)


def _is_autotuning() -> bool:
    """No autotuner says that it is at work, so this looks for its benchmark among the callers."""
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        if "bench" in frame.f_code.co_name:
            module = frame.f_globals.get("__name__", "")
            if "autotun" in module or module.startswith("torch._inductor."):
                return True
    return False
