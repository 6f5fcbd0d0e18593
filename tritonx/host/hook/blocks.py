"""Which rewrites are in force where a kernel is asked for.

Each stack of open blocks has a key, which is empty outside all blocks. Triton and Inductor put the
key into their cache keys, and a compile later looks its rewrites up by that same key. So what is
done to a kernel is always what it is cached as, in whichever thread and however late it is built.
"""

import hashlib
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Kernel = Any
"""Triton's `CompiledKernel`."""
Configuration = dict[str, Any]
"""What an autotuner chooses, such as `{"XBLOCK": 128, "num_warps": 4}`."""

_KEY_PREFIX = "TRITONX"
_KEY_LENGTH = len(_KEY_PREFIX) + 64


class Place(NamedTuple):
    """A point among Triton's passes."""

    relation: Literal["before", "replace", "after"]
    pass_name: str
    occurrence: int | None = None
    """Which run of the pass, counted from 1. None means each run."""


class Binary(NamedTuple):
    """A compiled kernel in Triton's cache, as `CompiledKernel` takes it."""

    files: dict[str, str]
    """The path of each file, by its name."""
    hash: str


@dataclass(frozen=True)
class Rewrite:
    """A change to each kernel that Triton compiles. Inductor's workers get it by pickling."""

    key: str
    """Rewrites with equal keys must do the same, for they share cached kernels."""
    edit: Callable[[str, dict[str, Any]], str | None] | None = None
    """From a module's text and the compile's metadata to the new text, or None to keep it."""
    place: Place | None = None
    """Where `edit` runs. None means on the final TTGIR."""
    replace: Callable[[Kernel, str], Binary | None] | None = None
    """From a finished kernel, new or cached, and the `current_problem`, to another build."""
    pin: Callable[[str], Configuration | None] | None = None
    """From the name of an autotuner's problem to the configuration that it must take."""
    mend: Callable[[str, str], str] | None = None
    """From the TTGIR that Triton makes without `edit`, and with it, to the TTGIR to go on with."""


@dataclass(frozen=True, eq=False)
class _Block:
    key: str
    earlier_threads: frozenset[threading.Thread] | None
    """The threads that were alive when the main thread opened it; None if another did."""

    def extends_to(self, thread: threading.Thread) -> bool:
        # A thread that Python did not start is autograd's, working for a caller that waits.
        is_foreign = isinstance(thread, threading._DummyThread)  # pyright: ignore
        return is_foreign or (
            self.earlier_threads is not None and thread not in self.earlier_threads
        )


current_problem: ContextVar[str] = ContextVar("tritonx_problem", default="")
"""The name of the problem that Inductor is compiling a configuration for, if it is."""

_own_key: ContextVar[str | None] = ContextVar("tritonx_key", default=None)
_open_blocks: list[_Block] = []
_rewrites: dict[str, tuple[Rewrite, ...]] = {"": ()}


def current_key() -> str:
    """The key of the caller's own block, or else of the newest one that extends to its thread."""
    key = _own_key.get()
    if key is None and _open_blocks:
        thread = threading.current_thread()
        key = next((block.key for block in _open_blocks[::-1] if block.extends_to(thread)), None)
    return key or ""


def key_of_kernels(key: str) -> str:
    """The key itself, or the empty one if its blocks only watch and so share ordinary kernels."""
    return key if any(each.edit or each.replace for each in _rewrites[key]) else ""


def rewrites_of(key: str) -> tuple[Rewrite, ...]:
    """Those of the outer blocks come first."""
    return _rewrites[key]


def is_known(key: str) -> bool:
    return key in _rewrites


def define_key(key: str, rewrites: tuple[Rewrite, ...]) -> None:
    """It stays defined, since a compile may start after its block has ended."""
    _rewrites[key] = rewrites


def pinned_configuration(key: str, problem: str) -> Configuration | None:
    return next(filter(None, (each.pin(problem) for each in _rewrites[key] if each.pin)), None)


def split_key(text: str) -> tuple[str, str]:
    """Splits the key off the end of another cache key, if it has one."""
    start = len(text) - _KEY_LENGTH
    has_key = start >= 0 and text.startswith(_KEY_PREFIX, start)
    return (text[:start], text[start:]) if has_key else (text, "")


@contextmanager
def under_key(key: str) -> Generator[None]:
    """Makes `key` current for the caller alone. The empty key suspends all blocks."""
    token = _own_key.set(key)
    try:
        yield
    finally:
        _own_key.reset(token)


@contextmanager
def open_block(rewrite: Rewrite) -> Generator[None]:
    rewrites = (*_rewrites[_own_key.get() or ""], rewrite)
    digest = hashlib.sha256(repr([(each.key, each.place) for each in rewrites]).encode())
    key = _KEY_PREFIX + digest.hexdigest().upper()
    define_key(key, rewrites)
    on_main = threading.current_thread() is threading.main_thread()
    block = _Block(key, frozenset(threading.enumerate()) if on_main else None)
    _open_blocks.append(block)
    try:
        with under_key(key):
            yield
    finally:
        _open_blocks.remove(block)
