"""Waits for the program to import a module that is too slow to import for everyone."""

import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import ModuleSpec
from typing import Any

from tritonx.ir.xdsl_patches import PATCHED_MODULES, patch_module


def when_imported(name: str, callback: Callable[[Any], None]) -> None:
    """Calls back with a module now, or else as soon as the program has imported it."""
    if name in sys.modules:
        callback(importlib.import_module(name))
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))


@cache
def patch_xdsl() -> None:
    """Applies each wrapper of xDSL's table as soon as the program has imported its module."""
    for module in PATCHED_MODULES:
        when_imported(module, patch_module)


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
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: execute(module) or self._callback(module)
        return spec
