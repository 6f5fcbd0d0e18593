"""Wraps functions of Triton and PyTorch, which have no hooks for what we need."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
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


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    """Calls back with a module now, or else as soon as the program has imported it."""
    if name in sys.modules:
        callback(importlib.import_module(name))
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))


class _ImportWatcher:
    def __init__(self, name: str, callback: Callable[[Any], None]) -> None:
        self._name = name
        self._callback = callback
        self._searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True  # The other finders do the finding.
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is not None:

            @wrap(spec.loader, "exec_module")
            def _(execute: Callable[[Any], None], module: Any) -> None:
                execute(module)
                self._callback(module)

        return spec
