"""Wraps functions of Triton and PyTorch, which have no hooks for what we need."""

import functools
from collections.abc import Callable
from typing import Any


def wrap(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """A decorator that replaces `owner.name` for good. The function gets the original first."""
    original = getattr(owner, name)

    def install(wrapper: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, replacement)

    return install
