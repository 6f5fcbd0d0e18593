"""A cache key for a list of passes."""

import functools
import hashlib
import inspect
import io
import pickle
import sysconfig
import uuid
from collections.abc import Iterable, Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import Any

from xdsl.passes import ModulePass

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("tritonx", "triton", "torch", "xdsl")


def pipeline_digest(passes: Sequence[ModulePass]) -> str:
    """Changes with tritonx itself, with the passes and their options, and with their source."""
    digest = hashlib.sha256(_tritonx_digest())
    for module_pass in passes:
        # A pass that its fields and its source do not pin down must never find another's kernel.
        digest.update(_facts_of(module_pass) or uuid.uuid4().bytes)
    return digest.hexdigest()


def _facts_of(module_pass: ModulePass) -> bytes | None:
    """None if it holds a closure, or if it or a function that it holds has no file."""
    pickler = _Pickler(pickled := io.BytesIO())
    try:
        pickler.dump(module_pass)
    except Exception:  # A field's own `__reduce__` may raise anything.
        return None
    if not all(_file_of(each) or _is_compiled(each) for each in pickler.modules):
        return None
    return pickled.getvalue() + repr(_sources_of(pickler.modules)).encode()


class _Pickler(pickle.Pickler):
    """Classes and functions are pickled by name, so it notes their modules."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.fast = True  # Equal values give equal bytes, whether or not they are one object.
        self.modules: set[ModuleType] = set()

    def reducer_override(self, obj: object) -> Any:
        if callable(obj) and (module := inspect.getmodule(obj)):
            self.modules.add(module)
        return NotImplemented


@functools.cache
def _tritonx_digest() -> bytes:
    """Of the source rather than the version number, which an edited checkout does not change."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def _sources_of(roots: Iterable[ModuleType]) -> list[bytes]:
    """The files of these modules, and the files of the user's own that they import, however far."""
    found = dict.fromkeys(roots)
    pending = [each for each in found if not is_library(each)]
    while pending:
        for value in list(vars(pending.pop()).values()):
            module = inspect.getmodule(value if _knows_its_module(value) else type(value))
            if module is not None and module not in found and not is_library(module):
                found[module] = None
                pending.append(module)
    return sorted(path.read_bytes() for path in set(map(_file_of, found)) if path)


def _knows_its_module(value: object) -> bool:
    return inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value)


def _file_of(module: ModuleType) -> Path | None:
    """Its Python source. A compiled extension may be huge, and is not being edited."""
    path = Path(vars(module).get("__file__") or "")
    return path if path.suffix == ".py" and path.is_file() else None


def _is_compiled(module: ModuleType) -> bool:
    origin = (module.__spec__ and module.__spec__.origin) or ""
    return origin in ("built-in", "frozen") or origin.endswith(tuple(EXTENSION_SUFFIXES))


def is_library(module: ModuleType) -> bool:
    """Whether a module is Python's, an installed one or one that we build on, wherever that is."""
    if module.__name__.partition(".")[0] in _LIBRARIES:
        return True
    path = _file_of(module)
    if path is None:
        return "__path__" not in vars(module)
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return installed or path.is_relative_to(sysconfig.get_path("stdlib"))
