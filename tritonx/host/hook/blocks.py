"""Which rewrites are in force where a kernel is asked for.

Each stack of open blocks has a key, which is empty outside all blocks. Triton and Inductor put the
key into their cache keys, and a compile later looks its rewrites up by that same key. So what is
done to a kernel is always what it is cached as, in whichever thread and however late it is built.
"""

import hashlib
import threading
from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

_KEY_PREFIX = "TRITONX"
_KEY_LENGTH = len(_KEY_PREFIX) + 64


class Place(NamedTuple):
    """A point among Triton's passes."""

    relation: Literal["before", "replace", "after"]
    pass_name: str
    occurrence: int | None = None
    """Which run of the pass, counted from 1. None means each run."""


@dataclass(frozen=True)
class Rewrite:
    """A change to each kernel that Triton compiles."""

    key: str
    """Rewrites with equal keys must do the same, for they share cached kernels."""
    edit: Callable[[str, dict[str, Any]], str | None]
    """From a module's text and the compile's metadata to the new text, or None to keep it."""
    place: Place | None = None
    """None means the final TTGIR."""
    kernels: Collection[str] | None = None
    """If `edit` keeps all kernels but those of these names, the others share the usual cache."""
    setting: Callable[[], str] = str
    """What else `edit` depends on, such as the card. It is called when a kernel is asked for."""
    own_autotuning: bool = True
    """Whether `triton.autotune` chooses afresh rather than sharing its choices with the outside."""
    inductor: Mapping[str, object] = field(default_factory=dict)
    """Inductor's settings for the graphs that it compiles in the block."""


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


def autotuning_key() -> str:
    key = current_key()
    return key if any(rewrite.own_autotuning for rewrite in _rewrites[key]) else ""


def rewrites_of(key: str) -> tuple[Rewrite, ...]:
    """Those of the outer blocks come first."""
    return _rewrites[key]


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
    _rewrites[key] = rewrites  # It stays, since a compile may start after the block has ended.
    on_main = threading.current_thread() is threading.main_thread()
    block = _Block(key, frozenset(threading.enumerate()) if on_main else None)
    _open_blocks.append(block)
    try:
        with under_key(key):
            yield
    finally:
        _open_blocks.remove(block)
