"""A cache key for a list of passes."""

import functools
import hashlib
import inspect
import sys
import sysconfig
import uuid
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from xdsl.passes import ModulePass

from tritonx.pipeline.pass_lists import NestedPass

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("tritonx", "triton", "torch", "xdsl")


def pipeline_digest(passes: Sequence[ModulePass]) -> str:
    """Changes with tritonx itself, with the passes and their options, and with their source."""
    digest = hashlib.sha256(_tritonx_digest())
    for module_pass in passes:
        kind = type(module_pass.inner if isinstance(module_pass, NestedPass) else module_pass)
        digest.update(repr((kind.__module__, kind.__qualname__, vars(module_pass))).encode())
        sources = _sources_of(kind)
        # A pass that its source does not pin down must never find another's kernel in the cache.
        digest.update(uuid.uuid4().bytes if sources is None else repr(sources).encode())
    return digest.hexdigest()


@functools.cache
def _tritonx_digest() -> bytes:
    """Of the source rather than the version number, which an edited checkout does not change."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def _sources_of(kind: type) -> list[bytes] | None:
    """The file that defines a pass, and the files of the user's own that it imports, however far.

    None for a pass that has no file, or that may depend on the variables of a function.
    """
    if "<locals>" in kind.__qualname__:
        return None
    root = sys.modules.get(kind.__module__)
    if root is None or not _file_of(root):
        return None
    found = {root: None}
    pending = [] if is_library(root) else [root]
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


def is_library(module: ModuleType) -> bool:
    """Whether a module is Python's, an installed one or one that we build on, wherever that is."""
    if module.__name__.partition(".")[0] in _LIBRARIES:
        return True
    path = _file_of(module)
    if path is None:
        return "__path__" not in vars(module)
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return installed or path.is_relative_to(sysconfig.get_path("stdlib"))
