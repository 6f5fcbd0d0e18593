"""Runs the stages of one back-end object in child processes, where an abort costs only an error.

A child ends with its stage. So Triton's cache, its hooks and the caller's own passes all stay in
the caller's process.
"""

import functools
from collections.abc import Callable, Generator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, TypeVar

from tritonx.host.compiler.blame import culprit_in, origin_in_ptx
from tritonx.host.triton.borrowed import run_announced
from tritonx.host.triton.installed import (
    TritonModule,
    after_our_passes,
    import_triton,
    load_module,
    parse_kernel,
)
from tritonx.host.triton.isolation import PRINTED, announce, transform_in_child
from tritonx.host.triton.steps import Step, opened_up
from tritonx.ir.errors import PassError
from tritonx.pipeline.pass_lists import make_pass
from tritonx.transforms import PASS_NAMES

_T = TypeVar("_T")

_LATE = {
    "make_llir": "Triton's lowering to LLVM",
    **dict.fromkeys(("make_ptx", "make_amdgcn"), "LLVM"),
    **dict.fromkeys(("make_cubin", "make_hsaco"), "the assembler"),
}


@contextmanager
def isolated(backend: Any, is_finished: bool) -> Generator[None]:
    """Changes this back-end object for good. Finished TTGIR gets no pass before it is lowered."""
    late = _LateStages(backend)
    for name in late.stages:
        setattr(backend, name, functools.partial(late.run, name))
    runner = (lambda module, steps, tag: module) if is_finished else _run_passes
    if is_finished:  # Gluon's stages start from layouts too, so the hook adds no pass for TTIR.
        add, gluon = backend.add_stages, import_triton("backends.compiler").Language.GLUON
        backend.add_stages = lambda stages, options, language: add(stages, options, gluon)
    with opened_up(backend, ("make_ttir", "make_ttgir", "gluon_to_ttgir"), runner):
        yield


def run_isolated(text: str, work: Callable[[TritonModule], _T]) -> _T:
    """Where Triton fails without naming an op, this finds the op."""
    try:
        return transform_in_child(text, PRINTED, work)
    except PassError as error:
        if error.position is not None:
            raise
        raise culprit_in(text, work, error) from None


def _run_passes(module: TritonModule, steps: list[Step], tag: str) -> TritonModule:
    def work(module: TritonModule) -> str:
        for is_ours, group in groupby(steps, lambda each: each.name in PASS_NAMES):
            if is_ours:
                passes = [make_pass(step.name, step.options) for step in group]
                announce("tritonx")
                text = after_our_passes(parse_kernel(module.str(), "<Triton's IR>"), passes)
                module = load_module(text, module.context)
            else:
                run_announced(module, [*group])
        return module.str()

    return load_module(run_isolated(module.str(), work), module.context) if steps else module


class _LateStages:
    """From TTGIR to the binary in one child, since each stage leaves settings in LLVM for the next.

    So the first stage does the work of all, and the others find their results ready.
    """

    def __init__(self, backend: Any) -> None:
        self.stages = {name: getattr(backend, name) for name in _LATE if hasattr(backend, name)}
        self._ttgir = ""
        self._given: dict[str, str | None] = {}
        self._results: dict[tuple[str, str | None], Any] = {}

    def run(self, name: str, source: Any, metadata: dict[str, Any], *options: object) -> Any:
        if name == "make_llir":
            self._ttgir, source = source.str(), None
        if (name, source) not in self._results:  # It is the first, or its input is overridden.
            self._given[name] = source
            work = functools.partial(self._run_all, metadata, options)
            self._results, filled = run_isolated(self._ttgir, work)
            metadata.update(filled)
        return self._results[name, source]

    def _run_all(self, metadata: Any, options: Any, module: TritonModule) -> tuple[Any, Any]:
        results, code = {}, None
        for name, stage in self.stages.items():
            announce(_LATE[name])
            source: Any = self._given.get(name, code)
            try:
                code = results[name, source] = stage(source or module, metadata, *options)
            except import_triton("runtime.errors").PTXASError as error:
                raise origin_in_ptx(source, str(error)) from None
        return results, metadata
