"""Opens up a stage of Triton's compiler, so that it can be run pass by pass.

A back end's `make_ttgir` adds passes to a pass manager and runs them all at once. We call a copy
of that function whose globals record the passes instead. Triton's own objects stay as they are, so
other threads' compiles are not disturbed.
"""

import functools
import re
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType, MethodType, ModuleType
from typing import Any

from tritonx.host.triton.installed import TritonModule, libtriton, new_triton_context

_RUNNER = "tritonx_runner"
_ONE_PASS = re.compile(r"any\(((?:[\w.]+\()*)([\w-]+)(?:\{(.*)\})?\)+")


@dataclass(frozen=True)
class Step:
    """One of Triton's passes: the function that adds it to a pass manager, and its arguments."""

    add: Callable[..., None]
    arguments: tuple[object, ...] = ()

    @functools.cached_property
    def _description(self) -> tuple[str, ...]:
        manager = libtriton().ir.pass_manager(_scratch_context())
        self.add(manager, *self.arguments)
        found = _ONE_PASS.fullmatch(manager.get_pipeline_str())
        return found.groups("") if found else ("", self.add.__name__, "")

    @property
    def path(self) -> tuple[str, ...]:
        """The ops that it is nested under, such as `tt.func`."""
        return tuple(self._description[0].split("(")[:-1])

    @property
    def name(self) -> str:
        """Its name in `triton-opt`."""
        return self._description[1]

    @property
    def options(self) -> str:
        """All its options, such as `num-stages=3 dump-intermediate-steps=false`."""
        return self._description[2]


@functools.cache
def _scratch_context() -> Any:
    return new_triton_context()


def run_steps(module: TritonModule, steps: Sequence[Step], tag: str = "tritonx") -> TritonModule:
    """Runs them in place. `tag` goes into the name of a reproducer, if Triton writes one."""
    if steps:
        manager = libtriton().ir.pass_manager(module.context)
        manager.enable_debug()
        for step in steps:
            step.add(manager, *step.arguments)
        manager.run(module, tag)
    return module


Runner = Callable[[TritonModule, list[Step], str], TritonModule]
"""Stands in for a pass manager's `run`, as `run_steps` can. It may return another module."""


@contextmanager
def opened_up(backend: Any, method_names: Iterable[str], runner: Runner) -> Generator[Runner]:
    """In the block, these methods of this one back-end object hand their passes to `runner`.

    It gives what would have run them otherwise: `run_steps`, or the runner of an outer block.
    """
    own = vars(backend)
    names = [name for name in method_names if hasattr(backend, name)]
    outer = {name: own.pop(name) for name in (*names, _RUNNER) if name in own}
    own |= {name: _recording_copy(getattr(backend, name), runner) for name in names}
    own[_RUNNER] = runner
    try:
        yield outer.get(_RUNNER, run_steps)
    finally:
        for name in (*names, _RUNNER):  # Triton caches back ends, which would keep modules alive.
            del own[name]
        own |= outer


def _recording_copy(method: Callable[..., Any], runner: Runner) -> Callable[..., TritonModule]:
    function: Any = method.__func__ if isinstance(method, MethodType) else method
    recording = {name: _recording(value, runner) for name, value in function.__globals__.items()}
    copy = FunctionType(
        function.__code__, recording, None, function.__defaults__, function.__closure__
    )
    bound = MethodType(copy, method.__self__) if isinstance(method, MethodType) else copy

    def stage(module: TritonModule, *arguments: object) -> TritonModule:
        result = bound(_Replaceable(module), *arguments)
        return result.module if isinstance(result, _Replaceable) else result

    return stage


@dataclass
class _Replaceable:
    """A module for a stage that expects its passes to work in place."""

    module: TritonModule

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)


@dataclass
class _RecordingManager:
    runner: Runner
    context: Any
    steps: list[Step] = field(default_factory=list)

    def __getattr__(self, name: str) -> Any:
        return getattr(libtriton().ir.pass_manager(self.context), name)

    def run(self, holder: _Replaceable, tag: str) -> None:
        holder.module = self.runner(holder.module, self.steps, tag)


@dataclass
class _RecordingNamespace:
    """A part of Triton's extension, such as `ir` or `nvidia.passes`."""

    real: ModuleType
    runner: Runner

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.real, name)
        if name == "pass_manager":
            return functools.partial(_RecordingManager, self.runner)
        if callable(value) and not isinstance(value, type):
            return functools.partial(_record_or_call, value)
        return _recording(value, self.runner)


def _recording(value: object, runner: Runner) -> object:
    if isinstance(value, ModuleType) and value.__name__.startswith(libtriton().__name__):
        return _RecordingNamespace(value, runner)
    return value


def _record_or_call(function: Callable[..., Any], *arguments: object) -> Any:
    if arguments and isinstance(arguments[0], _RecordingManager):
        return arguments[0].steps.append(Step(function, arguments[1:]))
    return function(*arguments)
