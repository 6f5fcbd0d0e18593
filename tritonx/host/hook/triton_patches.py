"""All that tritonx changes in Triton. The table is at the end.

Triton caches each kernel under the key of its block, and applies that key's rewrites. The patches
are made once and stay, because a compile that was asked for in a block may start after it. Outside
a block they pass each call on.
"""

import functools
import operator
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from tritonx.host.hook import launches
from tritonx.host.hook.blocks import (
    Kernel,
    current_key,
    current_problem,
    key_of_kernels,
    pinned_configuration,
    rewrites_of,
    split_key,
    under_key,
)
from tritonx.host.hook.launches import Autotuned, Launch, configuration_of, plain
from tritonx.host.hook.stages import KEY, add_stages, warn_if_skipped
from tritonx.host.triton.installed import import_triton
from tritonx.ir.patches import Patch, apply_patches

_Function = Callable[..., Any]

_running_autotuner: ContextVar[tuple[Any, dict[str, Any]] | None] = ContextVar(
    "tritonx_autotuner", default=None
)
# Every launch joins two strings. A new string would have to be hashed again.
_joined = functools.cache(operator.add)


@functools.cache
def patch_triton() -> None:
    """Raises `tritonx.Error` if the installed Triton is not as the table expects."""
    reason = "run a block's passes within the stages of a compile"
    back_ends = [
        Patch(each.compiler, "add_stages", "self, stages, options, ...", reason, add_stages)
        for each in import_triton("backends").backends.values()
    ]
    apply_patches("Triton", import_triton().__version__, [*_PATCHES, *back_ends])


def _variables_with_key(get_variables: _Function) -> dict[str, str]:
    key = key_of_kernels(current_key())
    return get_variables() | ({KEY: key} if key else {})


def _disk_key(get_key: _Function, src: Any, backend: Any, options: Any, env_vars: Any) -> str:
    """A kernel that no pass edits shares the ordinary cache. The source remembers the key."""
    setattr(src, KEY, key := env_vars.get(KEY, ""))
    if not any(each.edit for each in rewrites_of(key)):
        env_vars.pop(KEY, None)
    return get_key(src, backend, options, env_vars)


def _memory_key(get_key: _Function, *args: Any) -> str:
    return _joined(get_key(*args), current_key())


def _compile_under_one_key(compile: _Function, kernel: object, slot: str, *args: Any, **kw: Any):
    key = current_key()
    with under_key(key):
        return compile(kernel, split_key(slot)[0] + key, *args, **kw)


def _finish_kernel(initialize: _Function, kernel: Kernel, src: Any, *args: Any, **kw: Any) -> None:
    initialize(kernel, src, *args, **kw)
    warn_if_skipped(kernel)
    for rewrite in rewrites_of(getattr(src, KEY, "")):
        if rewrite.replace and (binary := rewrite.replace(kernel, current_problem.get())):
            initialize(kernel, src, binary.files, binary.hash)


def _before_launch(get_metadata: _Function, kernel: Kernel, grid: Any, stream: int, *values: Any):
    if not launches.is_trial.get():
        whole_grid = (*map(int, grid), 1, 1)[:3]
        launches.announce(kernel, lambda: Launch(kernel, whole_grid, stream, values, _autotuned()))
    return get_metadata(kernel, grid, stream, *values)


def _run_autotuner(run: _Function, autotuner: Any, *args: Any, **kwargs: Any) -> Any:
    ordinary_choices = autotuner.cache
    if key := key_of_kernels(current_key()):
        autotuner.cache = vars(autotuner).setdefault(key, {})
    token = _running_autotuner.set((autotuner, kwargs))
    try:
        return run(autotuner, *args, **kwargs)
    finally:
        _running_autotuner.reset(token)
        if key:
            autotuner.cache = ordinary_choices


def _prune_to_pinned(prune: _Function, autotuner: Any, kwargs: dict[str, Any]) -> list[Any]:
    configs = prune(autotuner, kwargs)
    pinned = pinned_configuration(current_key(), _problem_of(autotuner, kwargs))
    autotuner.tritonx_pinned = [each for each in configs if configuration_of(each) == pinned][:1]
    return autotuner.tritonx_pinned or configs


def _time_configuration(time: _Function, autotuner: Any, *args: Any, **kwargs: Any) -> Any:
    if getattr(autotuner, "tritonx_pinned", None):
        return [0.0] * 3  # The median and two quantiles, which nothing is compared with.
    with launches.trials():
        return time(autotuner, *args, **kwargs)


def _autotuned() -> Autotuned | None:
    autotuner, kwargs = _running_autotuner.get() or (None, {})
    if autotuner is None or len(autotuner.configs) == 1:
        return None
    best = autotuner.best_config
    has_twin = sum(each.kwargs == best.kwargs for each in autotuner.configs) > 1
    return Autotuned(_problem_of(autotuner, kwargs), configuration_of(best), has_twin)


def _problem_of(autotuner: Any, kwargs: dict[str, Any]) -> str:
    """Such as `matmul(x=torch.float16, n=4096)`: what the autotuner keeps one choice for."""
    given = autotuner.nargs | kwargs
    names = [name for name in autotuner.arg_names if name in given]
    keys = (name for name in names if name in autotuner.keys or hasattr(given[name], "dtype"))
    return f"{autotuner.base_fn.__name__}({', '.join(f'{n}={plain(given[n])}' for n in keys)})"


_COMPILER, _JIT = "triton.compiler.compiler", "triton.runtime.jit"
_AUTOTUNING = "triton.runtime.autotuner"
_PATCHES = (
    *(
        Patch(module, "get_cache_invalidating_env_vars", "...", reason, _variables_with_key)
        for module, reason in (
            (_COMPILER, "carry the block's key into a compile"),
            (_JIT, "carry the block's key into a compile that runs later, in another thread"),
            (_AUTOTUNING, "keep the timings on disk apart for each block"),
        )
    ),
    Patch(
        _COMPILER,
        "get_cache_key",
        "src, backend, backend_options, env_vars",
        "keep edited kernels apart on disk",
        _disk_key,
    ),
    Patch(
        _JIT,
        "compute_cache_key",
        "kernel_key_cache, specialization, options",
        "keep the kernels in memory apart for each block",
        _memory_key,
    ),
    Patch(
        f"{_JIT}:JITFunction",
        "_do_compile",
        "self, key, ...",
        "correct the key that `preload` brings from another run",
        _compile_under_one_key,
    ),
    Patch(
        f"{_COMPILER}:CompiledKernel",
        "__init__",
        "self, src, metadata_group, hash",
        "put a tuned build in the kernel's place, and warn of passes that did not run",
        _finish_kernel,
    ),
    Patch(
        f"{_COMPILER}:CompiledKernel",
        "launch_metadata",
        "self, grid, stream, args",
        "see each launch with its arguments",
        _before_launch,
        only_if=launches.is_watched,
    ),
    Patch(
        f"{_AUTOTUNING}:Autotuner",
        "run",
        "self, args, kwargs",
        "keep the choices in memory apart for each block, and learn which is launched",
        _run_autotuner,
    ),
    Patch(
        f"{_AUTOTUNING}:Autotuner",
        "prune_configs",
        "self, kwargs",
        "pin the configuration that was tuned",
        _prune_to_pinned,
    ),
    Patch(
        f"{_AUTOTUNING}:Autotuner",
        "_bench",
        "self, args, config, meta",
        "tell its trials from the program's launches, and not time a pinned configuration",
        _time_configuration,
    ),
)
