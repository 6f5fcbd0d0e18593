"""Makes Triton cache each kernel under the key of its block, and apply that key's rewrites.

The patches are made once and stay, because a compile that was asked for in a block may start after
it. With the empty key they change nothing.
"""

import functools
import operator
import warnings
import zlib
from collections.abc import Callable
from typing import Any

from tritonx.host.hook.blocks import (
    Place,
    Rewrite,
    autotuning_key,
    current_key,
    rewrites_of,
    split_key,
    under_key,
)
from tritonx.host.hook.patching import wrap
from tritonx.host.triton.installed import TritonModule, import_triton, load_module
from tritonx.host.triton.steps import Step, opened_up, run_steps
from tritonx.ir.errors import PassError

_Function = Callable[..., Any]

_KEY = "tritonx_key"
"""Triton captures a dictionary of environment variables when a kernel is asked for, hashes it, and
copies it into the compile's metadata. The key travels in there under this name."""
_SKIPPED = "tritonx_skipped"
"""Why a kernel lacks a rewrite. It is in the metadata so that a cached kernel warns too."""
_CHECKSUM = "tritonx_checksum"
"""Of the binary that the rewritten IR gave. No stage follows that could see it replaced."""

_STAGE_METHODS = ("make_ttir", "make_ttgir", "gluon_to_ttgir")


def patch_triton() -> None:
    compiler, jit = import_triton("compiler.compiler"), import_triton("runtime.jit")
    autotuner = import_triton("runtime.autotuner")
    for module, key in ((compiler, current_key), (jit, current_key), (autotuner, autotuning_key)):
        wrap(module, "get_cache_invalidating_env_vars")(functools.partial(_with_key, key))
    wrap(compiler, "get_cache_key")(_drop_idle_key)
    autotuner.Autotuner.cache = property(_autotuner_cache, _set_autotuner_cache)

    # Every launch calls this, so it makes no new string, which would have to be hashed again.
    slot_for, join = jit.compute_cache_key, functools.cache(operator.add)
    jit.compute_cache_key = lambda *arguments: join(slot_for(*arguments), current_key())
    wrap(jit.JITFunction, "_do_compile")(_compile_under_one_key)

    for backend in import_triton("backends").backends.values():
        wrap(backend.compiler, "add_stages")(_add_stages)
    wrap(compiler.CompiledKernel, "__init__")(_warn_if_skipped)


def _with_key(get_key: Callable[[], str], get_variables: _Function) -> dict[str, str]:
    key = get_key()
    settings = "".join(rewrite.setting() for rewrite in rewrites_of(key))
    return get_variables() | ({_KEY: settings + key} if key else {})


def _rewrites_in(variables: dict[str, Any]) -> tuple[Rewrite, ...]:
    return rewrites_of(split_key(variables.get(_KEY, ""))[1])


def _drop_idle_key(
    get_cache_key: _Function, src: Any, backend: Any, backend_options: Any, env_vars: dict[str, str]
) -> str:
    rewrites = _rewrites_in(env_vars)
    if not any(each.kernels is None or src.name in each.kernels for each in rewrites):
        env_vars.pop(_KEY, None)
    return get_cache_key(src, backend, backend_options, env_vars)


def _autotuner_cache(autotuner: object) -> dict[object, object]:
    return vars(autotuner).setdefault(f"cache{autotuning_key()}", {})


def _set_autotuner_cache(autotuner: object, cache: dict[object, object]) -> None:
    vars(autotuner)[f"cache{autotuning_key()}"] = cache


def _compile_under_one_key(compile: _Function, kernel: object, slot: str, *args: Any, **kw: Any):
    """`preload` names a slot of the in-memory cache that was computed in another run."""
    key = current_key()
    with under_key(key):
        return compile(kernel, split_key(slot)[0] + key, *args, **kw)


def _add_stages(add: _Function, backend: Any, stages: dict[str, _Function], *args: Any, **kw: Any):
    add(backend, stages, *args, **kw)
    compilation = _Compilation(backend, list(stages))
    for name, stage in stages.items():
        stages[name] = functools.partial(compilation.run_stage, name, stage)


def _warn_if_skipped(initialize: _Function, kernel: Any, *args: Any, **kwargs: Any) -> None:
    initialize(kernel, *args, **kwargs)
    reason, checksum = (getattr(kernel.metadata, name, None) for name in (_SKIPPED, _CHECKSUM))
    if checksum is not None and checksum != zlib.crc32(kernel.kernel):
        reason = "its binary is taken from a file"
    if reason:
        warnings.warn(f"tritonx's passes are not applied to {kernel.name}: {reason}", stacklevel=4)


class _Compilation:
    """One kernel on its way through Triton's stages."""

    def __init__(self, backend: Any, stage_names: list[str]) -> None:
        self._backend = backend
        self._stage_names = stage_names
        self._metadata: dict[str, Any] = {}
        self._rewrites: tuple[Rewrite, ...] = ()
        self._applied: list[Rewrite] = []
        self._passes_so_far: list[str] = []
        self._last_result: object = None
        self._has_ttir_from_file = False

    def run_stage(self, name: str, stage: _Function, source: Any, metadata: dict[str, Any]) -> Any:
        if _KEY not in metadata:
            return stage(source, metadata)
        position = self._stage_names.index(name)
        is_first = not self._rewrites
        self._metadata, self._rewrites = metadata, _rewrites_in(metadata)
        self._has_ttir_from_file |= is_first and position > 0
        is_late_start = is_first and position > self._stage_names.index("ttgir")
        if is_late_start or (self._applied and source is not self._last_result):
            metadata[_SKIPPED] = f"its {self._stage_names[position - 1]} is taken from a file"
        methods = _STAGE_METHODS if any(rewrite.place for rewrite in self._rewrites) else ()
        with opened_up(self._backend, methods, self._run_passes):
            result = stage(source, metadata)
        if self._applied and isinstance(result, bytes):
            metadata[_CHECKSUM] = zlib.crc32(result)
        self._last_result = self._finish_ttgir(result) if name == "ttgir" else result
        return self._last_result

    def _run_passes(self, module: TritonModule, steps: list[Step], tag: str) -> TritonModule:
        waiting: list[Step] = []
        for step in steps:
            self._passes_so_far.append(step.name)
            before, instead, after = map(self._rewrites_at, ("before", "replace", "after"))
            for item in (*before, *(instead or [step]), *after):
                if isinstance(item, Step):
                    waiting.append(item)
                else:
                    module = self._apply(item, run_steps(module, waiting, tag))
                    waiting = []
        return run_steps(module, waiting, tag)

    def _rewrites_at(self, relation: Any) -> list[Rewrite]:
        name = self._passes_so_far[-1]
        places = Place(relation, name), Place(relation, name, self._passes_so_far.count(name))
        return [rewrite for rewrite in self._rewrites if rewrite.place in places]

    def _finish_ttgir(self, module: TritonModule) -> TritonModule:
        for rewrite in self._rewrites:
            if rewrite.place is None:
                module = self._apply(rewrite, module)
            elif rewrite not in self._applied:
                self._report_missing(rewrite.place)
        # The launcher builds descriptors from this, and a pass may have changed their layouts.
        self._metadata["tensordesc_meta"] = module.get_tensordesc_metadata()
        return module

    def _apply(self, rewrite: Rewrite, module: TritonModule) -> TritonModule:
        self._applied.append(rewrite)
        text = rewrite.edit(module.str(), self._metadata)
        try:
            return module if text is None else load_module(text, module.context)
        except RuntimeError:
            name = module.get_entry_func_name()
            raise PassError(f"Triton refuses the rewritten {name}, and has printed why") from None

    def _report_missing(self, place: Place) -> None:
        name, passes = place.pass_name, self._passes_so_far
        run = f"run {place.occurrence} of " if name in passes else ""
        if "ttir" not in self._stage_names:  # Gluon's kernels share programs with Triton's.
            self._metadata[_SKIPPED] = f"Gluon's pipeline has no {run}'{name}'"
            return
        if self._has_ttir_from_file:
            self._metadata[_SKIPPED] = (
                f"its ttir is taken from a file, and no {run}'{name}' follows"
            )
            return
        target = self._metadata["target"]
        raise PassError(
            f"Triton's pipeline for {target.backend}:{target.arch} has no {run}'{name}'. "
            f"Its TTIR and TTGIR stages run:\n  " + "\n  ".join(passes)
        )
