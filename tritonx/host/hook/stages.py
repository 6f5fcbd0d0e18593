"""Applies the rewrites of a block while a kernel goes through Triton's stages."""

import copy
import functools
import warnings
import zlib
from collections.abc import Callable
from typing import Any

from tritonx.host.hook.blocks import Kernel, Place, Rewrite, rewrites_of
from tritonx.host.triton.installed import TritonModule, load_module
from tritonx.host.triton.steps import Runner, Step, opened_up, run_steps
from tritonx.ir.errors import PassError

_Function = Callable[..., Any]

KEY = "tritonx_key"
"""Triton captures a dictionary of environment variables when a kernel is asked for, hashes it, and
copies it into the compile's metadata. The key travels in there under this name."""
SKIPPED = "tritonx_skipped"
"""Why a kernel lacks a rewrite. It is in the metadata so that a cached kernel warns too."""
_CHECKSUM = "tritonx_checksum"
"""Of the binary that the rewritten IR gave. No stage follows that could see it replaced."""

_STAGE_METHODS = ("make_ttir", "make_ttgir", "gluon_to_ttgir")


def add_stages(add: _Function, backend: Any, stages: dict[str, _Function], *args: Any, **kw: Any):
    add(backend, stages, *args, **kw)
    compilation = _Compilation(backend, list(stages))
    for name, stage in stages.items():
        stages[name] = functools.partial(compilation.run_stage, name, stage)


def warn_if_skipped(kernel: Kernel) -> None:
    reason, checksum = (getattr(kernel.metadata, name, None) for name in (SKIPPED, _CHECKSUM))
    if checksum is not None and checksum != zlib.crc32(kernel.kernel):
        reason = "its binary is taken from a file"
    if reason:
        warnings.warn(f"tritonx's passes are not applied to {kernel.name}: {reason}", stacklevel=5)


class _Compilation:
    """One kernel on its way through Triton's stages."""

    def __init__(self, backend: Any, stage_names: list[str]) -> None:
        self._backend = backend
        self._stage_names = stage_names
        self._metadata: dict[str, Any] = {}
        self._rewrites: tuple[Rewrite, ...] = ()
        self._applied: list[Rewrite] = []
        self._passes_so_far: list[str] = []
        self._run_steps: Runner = run_steps
        self._last_result: object = None
        self._has_ttir_from_file = False

    def run_stage(self, name: str, stage: _Function, source: Any, metadata: dict[str, Any]) -> Any:
        if KEY not in metadata:
            return stage(source, metadata)
        position = self._stage_names.index(name)
        is_first = not self._rewrites
        rewrites = rewrites_of(metadata[KEY])
        self._metadata, self._rewrites = metadata, tuple(each for each in rewrites if each.edit)
        self._has_ttir_from_file |= is_first and position > 0
        is_late_start = is_first and position > self._stage_names.index("ttgir")
        if is_late_start or (self._applied and source is not self._last_result):
            metadata[SKIPPED] = f"its {self._stage_names[position - 1]} is taken from a file"
        result = self._run_mended(stage, source) if name == "ttgir" else self._run(stage, source)
        if self._applied and isinstance(result, bytes):
            metadata[_CHECKSUM] = zlib.crc32(result)
        self._last_result = self._finish_ttgir(result) if name == "ttgir" else result
        return self._last_result

    def _run(self, stage: _Function, source: Any) -> Any:
        methods = _STAGE_METHODS if any(rewrite.place for rewrite in self._rewrites) else ()
        with opened_up(self._backend, methods, self._run_passes) as self._run_steps:
            return stage(source, self._metadata)

    def _run_mended(self, stage: _Function, source: TritonModule) -> TritonModule:
        """For a rewrite that has a `mend`, the stage also runs on a copy without that rewrite."""
        mend = next((each.mend for each in self._rewrites if each.mend), None)
        if mend is None or "ttir" not in self._stage_names:
            return self._run(stage, source)
        twin = copy.copy(self)
        twin._rewrites = tuple(each for each in self._rewrites if not each.mend)
        twin._metadata, twin._passes_so_far = {**self._metadata}, [*self._passes_so_far]
        stock = twin._run(stage, load_module(source.str(), source.context))
        result = self._run(stage, source)
        if result.str_nodebug() == stock.str_nodebug():
            return result
        return load_module(mend(stock.str(), result.str()), source.context)

    def _run_passes(self, module: TritonModule, steps: list[Step], tag: str) -> TritonModule:
        waiting: list[Step] = []
        for step in steps:
            self._passes_so_far.append(step.name)
            before, instead, after = map(self._rewrites_at, ("before", "replace", "after"))
            for item in (*before, *(instead or [step]), *after):
                if isinstance(item, Step):
                    waiting.append(item)
                else:
                    module = self._apply(item, self._run_steps(module, waiting, tag))
                    waiting = []
        return self._run_steps(module, waiting, tag)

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
        text = rewrite.edit and rewrite.edit(module.str(), self._metadata)
        try:
            return module if text is None else load_module(text, module.context)
        except RuntimeError:
            name = module.get_entry_func_name()
            raise PassError(f"Triton refuses the rewritten {name}, and has printed why") from None

    def _report_missing(self, place: Place) -> None:
        name, passes = place.pass_name, self._passes_so_far
        run = f"run {place.occurrence} of " if name in passes else ""
        if "ttir" not in self._stage_names:  # Gluon's kernels share programs with Triton's.
            self._metadata[SKIPPED] = f"Gluon's pipeline has no {run}'{name}'"
            return
        if self._has_ttir_from_file:
            self._metadata[SKIPPED] = f"its ttir is taken from a file, and no {run}'{name}' follows"
            return
        target = self._metadata["target"]
        raise PassError(
            f"Triton's pipeline for {target.backend}:{target.arch} has no {run}'{name}'. "
            f"Its TTIR and TTGIR stages run:\n  " + "\n  ".join(passes)
        )
