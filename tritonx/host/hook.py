"""Runs a tritonx pipeline on each kernel while Triton compiles it."""

import functools
import hashlib
import importlib
import inspect
import sys
import sysconfig
import tempfile
import uuid
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.passes import ModulePass

from tritonx.api import parse, run, to_text
from tritonx.dialects.versions import OLDER_MARK
from tritonx.ir.errors import PassError
from tritonx.pipeline.running import Passes, resolve_passes

__all__ = ["inside_triton"]

_OLDEST_TRITON = (3, 6)
_PACKAGE = Path(__file__).parents[1]


@contextmanager
def inside_triton(passes: Passes) -> Generator[None]:
    """Runs `passes` on the final TTGIR of every kernel that Triton compiles in the block.

    Such kernels are cached apart from ordinary ones and from those of any other pipeline. A stage
    hook that was already set still runs, first, and is put back afterwards.
    """
    pipeline = tuple(resolve_passes(passes))
    triton, version = _import_triton()
    key = f"-tritonx-{_pipeline_digest(pipeline)}"
    knobs = triton.knobs.runtime
    hook = _StagesHook(pipeline, key, knobs.add_stages_inspection_hook)
    with ExitStack() as stack:
        stack.enter_context(_replaced(knobs, "add_stages_inspection_hook", hook))
        if version == (3, 6):  # It does not ask the hook for a key, on disk or in memory.
            stack.enter_context(_key_extended("triton.compiler.compiler", "get_cache_key", key))
            stack.enter_context(_key_extended("triton.runtime.jit", "get_cache_key", key))
            stack.enter_context(_key_extended("triton.runtime.jit", "compute_cache_key", key))
        yield


def run_on_triton_module(module: Any, passes: Passes, name: str = "<triton>") -> Any:
    """A new module in the same MLIR context. The two compilers share text, with locations."""
    ours = parse(module.str(), name)
    if _import_triton()[1] < (3, 9):
        ours.attributes[OLDER_MARK] = UnitAttr()
    run(ours, passes)
    ours.attributes.pop(OLDER_MARK, None)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tritonx.ttgir")
        path.write_text(to_text(ours, locations=True), encoding="utf-8")
        ir = importlib.import_module("triton._C.libtriton").ir
        result = ir.parse_mlir_module(str(path), module.context)
    result.context = module.context
    return result


@dataclass(frozen=True)
class _StagesHook:
    """Triton calls it with no arguments for a cache key, and with a kernel's stages to edit."""

    passes: tuple[ModulePass, ...]
    key: str
    earlier: Callable[..., Any] | None

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:
            disk_key, memory_key = self.earlier() if self.earlier else ("", "")
            return f"{disk_key}{self.key}", f"{memory_key}{self.key}"
        if self.earlier:
            self.earlier(*arguments)
        stages = arguments[1]
        stages["ttgir"] = functools.partial(self._make_ttgir, stages["ttgir"])
        return None

    def _make_ttgir(self, stage: Callable[..., Any], source: Any, metadata: dict[str, Any]) -> Any:
        module = stage(source, metadata)
        name = f"<TTGIR of {module.get_entry_func_name()}>"
        module = run_on_triton_module(module, self.passes, name)
        # The launcher builds descriptors from this, and a pass may have changed their layouts.
        metadata["tensordesc_meta"] = module.get_tensordesc_metadata()
        return module


def _import_triton() -> tuple[Any, tuple[int, ...]]:
    try:
        triton = importlib.import_module("triton")
    except ImportError as error:
        raise PassError("inside_triton needs the `triton` package, version 3.6 or newer") from error
    version = tuple(int(part) for part in triton.__version__.split(".")[:2])
    if version < _OLDEST_TRITON:
        raise PassError(f"inside_triton needs Triton 3.6 or newer, not {triton.__version__}")
    return triton, version


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Generator[None]:
    earlier = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, earlier)


def _key_extended(module_name: str, function: str, suffix: str) -> AbstractContextManager[None]:
    module = importlib.import_module(module_name)
    make_key = getattr(module, function)
    return _replaced(module, function, lambda *args, **kwargs: make_key(*args, **kwargs) + suffix)


def _pipeline_digest(passes: Sequence[ModulePass]) -> str:
    """Changes with tritonx itself, with the passes and their options, and with their source."""
    digest = hashlib.sha256(_tritonx_digest())
    for module_pass in passes:
        kind = type(module_pass)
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
    pending = [] if _is_library(root) else [root]
    while pending:
        for value in list(vars(pending.pop()).values()):
            module = inspect.getmodule(value if _knows_its_module(value) else type(value))
            if module is not None and module not in found and not _is_library(module):
                found[module] = None
                pending.append(module)
    return sorted(path.read_bytes() for path in map(_file_of, found) if path)


def _knows_its_module(value: object) -> bool:
    return inspect.ismodule(value) or inspect.isclass(value) or inspect.isfunction(value)


def _file_of(module: ModuleType) -> Path | None:
    name = vars(module).get("__file__")
    return Path(name) if name and Path(name).is_file() else None


def _is_library(module: ModuleType) -> bool:
    """Whether a module is Python's, tritonx's or an installed one, and so not being edited."""
    path = _file_of(module)
    if path is None:
        return "__path__" not in vars(module)
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return installed or any(map(path.is_relative_to, (_PACKAGE, sysconfig.get_path("stdlib"))))
