"""Shows listeners the launches of the program's kernels, but not those that an autotuner times."""

import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tritonx.host.hook.blocks import Configuration, Kernel


class Neighbour(NamedTuple):
    """The same launch with other block sizes."""

    block_sizes: dict[str, int]
    """Those that differ, such as `{"XBLOCK": 2048}`."""
    grid: tuple[int, ...]
    source: Callable[[], Any]
    """Gives Triton's `ASTSource`. It holds on to none of the launch's tensors."""


class Autotuned(NamedTuple):
    """An autotuner has chosen the kernel."""

    problem: str
    """Names the function and the sizes that it chose for, alike in every process."""
    configuration: Configuration
    has_twin: bool
    """Whether it may compile the same constants with other warps, stages or CTAs too."""
    neighbours: Callable[[], list[Neighbour]] = list


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    grid: tuple[int, ...]
    stream: int
    values: tuple[Any, ...]
    """One for each item of the kernel's signature."""
    autotuned: Autotuned | None
    is_inductors: bool = False

    def arguments(self) -> list[tuple[str, Any]]:
        """The type and value of each that reaches the card, with tuples flattened."""
        return [*_flattened(self.kernel.src.signature.values(), self.values)]


def _flattened(kinds: Iterable[Any], values: Any) -> Iterator[tuple[str, Any]]:
    for kind, value in zip(kinds, values):
        if isinstance(kind, tuple):
            yield from _flattened(kind, value)
        elif kind != "constexpr":
            yield kind, value


def configuration_of(config: Any) -> Configuration:
    """A `triton.Config` as plain data."""
    return {name: plain(value) for name, value in config.all_kwargs().items()}


def plain(value: object) -> object:
    """What JSON can hold of a constant or an argument, and is the same in every process."""
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, tuple | list):
        return str([*map(plain, value)])
    return str(getattr(value, "dtype", None) or getattr(value, "name", type(value).__name__))


@dataclass(eq=False)
class _Watcher:
    listener: Callable[[Launch], object]
    first_only: bool
    seen: set[object] = field(default_factory=set)


_watchers: list[_Watcher] = []
is_trial: ContextVar[bool] = ContextVar("tritonx_is_trial", default=False)
"""Whether the caller's launches are an autotuner's or a compiler's, and not the program's."""


@contextmanager
def watching_launches(
    listener: Callable[[Launch], object], *, first_only: bool = False
) -> Generator[None]:
    """Calls `listener` in the launching thread, for every launch or for the first of each kernel.

    It needs the patches that `rewriting` makes.
    """
    _watchers.append(watcher := _Watcher(listener, first_only))
    try:
        yield
    finally:
        _watchers.remove(watcher)


@contextmanager
def trials() -> Generator[None]:
    token = is_trial.set(True)
    try:
        yield
    finally:
        is_trial.reset(token)


def is_watched(kernel: object) -> bool:
    """Every launch calls this."""
    for watcher in _watchers:  # noqa: SIM110
        if kernel not in watcher.seen:
            return True
    return False


def sees_every_launch() -> bool:
    return not all(each.first_only for each in _watchers)


def announce(kernel: object, describe: Callable[[], Launch]) -> None:
    """`kernel` is whatever object the launches of one kernel go through."""
    tell = _tell
    if "torch._dynamo" in sys.modules:  # The caller may be inside `torch.compile`.
        tell = sys.modules["torch"].compiler.disable(tell)
    tell(kernel, describe)


def _tell(kernel: object, describe: Callable[[], Launch]) -> None:
    for watcher in [each for each in _watchers if kernel not in each.seen]:
        if watcher.first_only:
            watcher.seen.add(kernel)
        try:
            watcher.listener(describe())
        except Exception as error:  # The program goes on, whatever happens to us.
            warnings.warn(f"tritonx cannot follow a launch: {error!r}", stacklevel=1)
