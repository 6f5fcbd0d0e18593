"""Changes functions of another project, where it has no hook for what we need.

Each of xDSL, Triton and PyTorch has one table of `Patch` rows, which is all that tritonx changes in
it. A table is checked against the installed version before any of its rows is applied.
"""

import functools
import importlib.util
import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from typing import Any

from tritonx.ir.errors import Error


@dataclass(frozen=True)
class Patch:
    """One function or method, and what takes its place for the rest of the process."""

    owner: object
    """The module or class, or its path, such as `"triton.runtime.jit:JITFunction"`."""
    name: str
    parameters: str
    """The names of its parameters, such as `"self, op"`. A final `...` allows further ones."""
    reason: str
    """What tritonx needs it for, completing "tritonx wraps it to"."""
    wrapper: Callable[..., Any] | None = None
    """Gets the original, then the caller's arguments. A row without one is only checked."""
    only_if: Callable[[Any], object] | None = None
    """Gets a method's `self`. Other calls go straight to the original, which takes less time."""


def apply_patches(project: str, version: object, table: Sequence[Patch]) -> None:
    """Applies all rows, or raises an `Error` that names the version and applies none."""
    owners = [_checked_owner(patch, project, version) for patch in table]
    for owner, patch in zip(owners, table):
        if patch.wrapper is not None:
            setattr(owner, patch.name, _wrapped(getattr(owner, patch.name), patch))


def apply_when_imported(project: str, table: Sequence[Patch]) -> None:
    """Applies the rows of each module as soon as the program has imported that."""

    def apply(rows: list[Patch], module: Any) -> None:
        apply_patches(project, sys.modules[module.__name__.partition(".")[0]].__version__, rows)

    modules = [str(row.owner).partition(":")[0] for row in table]
    for name in dict.fromkeys(modules):
        rows = [row for row, module in zip(table, modules) if module == name]
        when_imported(name, functools.partial(apply, rows))


def _checked_owner(patch: Patch, project: str, version: object) -> object:
    try:
        owner = resolve_name(patch.owner) if isinstance(patch.owner, str) else patch.owner
        function = getattr(owner, patch.name)
        is_compiled = patch.parameters == "..."  # A function written in C++ has no signature.
        if is_compiled or _is_foreign_wrapper(function, owner):
            return owner
        found = ", ".join(inspect.signature(function).parameters)
    except (ImportError, AttributeError):
        problem = "it is missing"
    else:
        start, open_ended, _ = patch.parameters.partition("...")
        if f"{found}, ".startswith(start) if open_ended else found == start:
            return owner
        problem = f"it takes ({found})"
    path = getattr(patch.owner, "__name__", patch.owner)
    raise Error(
        f"tritonx does not work with {project} {version}: it wraps "
        f"{path}.{patch.name}({patch.parameters}) to {patch.reason}, but {problem}"
    )


def _is_foreign_wrapper(function: Callable[..., Any], owner: object) -> bool:
    """A profiler may have put `(*args, **kwargs)` in its place, which hides the signature."""
    kinds = [each.kind for each in inspect.signature(function).parameters.values()]
    passes_on = kinds[-2:] == [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]
    return passes_on and inspect.getmodule(function) is not inspect.getmodule(owner)


def _wrapped(original: Callable[..., Any], patch: Any) -> Callable[..., Any]:
    wrapper, only_if = patch.wrapper, patch.only_if

    @functools.wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        if only_if and not only_if(args[0]):
            return original(*args, **kwargs)
        return wrapper(original, *args, **kwargs)

    return replacement


def when_imported(name: str, callback: Callable[[Any], object]) -> None:
    """Calls back with a module now, or else as soon as the program has imported it."""
    if name in sys.modules:
        callback(importlib.import_module(name))
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))


class _ImportWatcher:
    def __init__(self, name: str, callback: Callable[[Any], object]) -> None:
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
