"""What Inductor's kernel objects, its `CachingAutotuner`s, do under a block.

A kernel belongs to the key that ends the `backend_hash` in its source. That keeps the caches of
loaded kernels and of timings apart, and each configuration is compiled under that key.
"""

import copy
import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from tritonx.host.hook import launches
from tritonx.host.hook.block_sizes import may_take, neighbours_of
from tritonx.host.hook.blocks import (
    Kernel,
    current_problem,
    define_key,
    is_known,
    pinned_configuration,
    rewrites_of,
    split_key,
    under_key,
)
from tritonx.host.hook.digest import is_library
from tritonx.host.hook.launches import Autotuned, Launch, Neighbour, configuration_of
from tritonx.host.triton.installed import import_triton

_Function = Callable[..., Any]

UNNAMED = "Placeholder.DESCRIPTIVE_NAME"
"""The name of a kernel that Inductor only tries out, and that is in no graph."""

_FOLDERS = "tritonx_folders"
_BACKEND_HASH = re.compile(r"(?<='backend_hash': ')\w+")
# Those items of a kernel's `inductor_meta` that have no bearing on which configurations are right.
_INCIDENTAL = re.compile(
    r"kernel_name|backend_hash|store_cubin|dynamic_scale_rblock|force_disable_caches"
    r"|autotune_\w+_cache|max_autotune.*|coordinate_descent.*"
)


def source_with_key(source: str, key: str) -> str:
    """The lines stay where they are, so Triton's ordinary cache still knows the function."""
    return _BACKEND_HASH.sub(lambda found: split_key(found[0])[0] + key, source, count=1)


def _key_of(autotuner: Any) -> str:
    key = split_key(autotuner.inductor_meta.get("backend_hash") or "")[1]
    return key if is_known(key) else ""


def pack_rewrites(key: str) -> bytes:
    """Empty if a pass cannot be pickled, as when it is defined in a function."""
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        return pickle.dumps(rewrites_of(key))
    return b""


def unpack_rewrites(key: str, packed: bytes, paths: list[str]) -> bool:
    """In a worker. Returns False if it cannot import a pass, as when the script defines it."""
    if is_known(key):
        return True
    sys.path += [each for each in paths if each not in sys.path]
    before = set(sys.modules)
    try:
        define_key(key, pickle.loads(packed))
    except Exception:
        return False
    # The worker may outlive an edit of the user's files, so the next key imports them afresh.
    for name in [name for name in sys.modules.keys() - before if not is_library(sys.modules[name])]:
        del sys.modules[name]
    return True


def compile_configurations(compile_all: _Function, autotuner: Any) -> None:
    """All of them, or just the one that is pinned."""
    key = _key_of(autotuner)
    pinned = key and autotuner.configs and pinned_configuration(key, _problem_of(autotuner))
    if pinned and (config := _config_like(autotuner, pinned)):
        autotuner.configs = [config]
        autotuner.inductor_meta.update(coordinate_descent_tuning=False, dynamic_scale_rblock=False)
    compile_all(autotuner)
    for each in autotuner.compile_results:
        _note_folder(autotuner, each.kernel)


def _config_like(autotuner: Any, pinned: dict[str, Any]) -> Any:
    """Coordinate descent makes configurations of its own, but only for Inductor's own kernels."""
    configs = autotuner.configs
    if not autotuner.custom_kernel and pinned.keys() == configuration_of(configs[0]).keys():
        config = copy.copy(configs[0])
        config.kwargs = {name: pinned[name] for name in config.kwargs}
        config.num_warps, config.num_stages = pinned["num_warps"], pinned["num_stages"]
        return config if may_take(autotuner, config, configs) else None
    return next((each for each in configs if configuration_of(each) == pinned), None)


def compile_configuration(compile: _Function, autotuner: Any, cfg: Any) -> Any:
    _reload_function(autotuner)
    key = _key_of(autotuner)
    token = current_problem.set(key and _problem_of(autotuner))
    try:
        with under_key(key):
            result = compile(autotuner, cfg)
    finally:
        current_problem.reset(token)
    _note_folder(autotuner, result.kernel)
    return result


def _reload_function(autotuner: Any) -> None:
    if autotuner.fn.fn is None:  # A worker has sent the kernel without it.
        autotuner.fn = autotuner._reload_kernel().fn


def run_kernel(run: _Function, autotuner: Any, *args: Any, **kwargs: Any) -> Any:
    """The launch is announced afterwards, since this call may first choose a configuration."""
    with launches.trials():
        result = run(autotuner, *args, **kwargs)
    meta = autotuner.inductor_meta
    # A C++ wrapper launches its kernels from Python just once, while it is compiled.
    if meta.get("kernel_name") != UNNAMED and (
        meta.get("store_cubin") or not launches.is_trial.get()
    ):
        launches.announce(autotuner, lambda: _launch_of(autotuner, args, kwargs["stream"]))
    return result


def _launch_of(autotuner: Any, args: tuple[Any, ...], stream: int) -> Launch:
    (launcher,) = autotuner.launchers
    config = launcher.config
    kernel = vars(launcher).get("tritonx_kernel") or _compiled_kernel(autotuner, launcher)
    launcher.tritonx_kernel = kernel
    given = dict(zip((each.name for each in autotuner.fn.params if not each.is_constexpr), args))
    values = tuple(map(given.get, kernel.src.signature))
    has_twin = sum(each.config.kwargs == config.kwargs for each in autotuner.compile_results) > 1
    has_twin |= bool(autotuner.inductor_meta.get("coordinate_descent_tuning"))

    def grid_for(config: Any) -> tuple[int, ...]:
        return tuple(map(int, autotuner._interpret_args_grid(args, config)[1]))

    def neighbours() -> list[Neighbour]:
        return [
            Neighbour(
                {name: size for name, size in each.kwargs.items() if size != config.kwargs[name]},
                grid_for(each),
                partial(_compilable_source, autotuner, each),
            )
            for each in neighbours_of(autotuner, config)
        ]

    autotuned = Autotuned(_problem_of(autotuner), configuration_of(config), has_twin, neighbours)
    return Launch(kernel, grid_for(config), stream, values, autotuned, is_inductors=True)


def _compilable_source(autotuner: Any, config: Any) -> Any:
    _reload_function(autotuner)
    return _source_of(autotuner, config)


def _source_of(autotuner: Any, config: Any) -> Any:
    meta = autotuner._create_compile_meta(config)
    given = meta["signature"], meta["constants"], meta["configs"][0]
    return import_triton("compiler").ASTSource(autotuner.fn, *given)


def _compiled_kernel(autotuner: Any, launcher: Any) -> Kernel:
    """Inductor's static launcher keeps only the binary. Triton's cache has the rest."""
    folders = vars(autotuner).get(_FOLDERS, {})
    usual = import_module("torch._inductor.runtime.runtime_utils").triton_cache_dir
    device = autotuner.triton_meta.get("device", 0)
    folder = Path(folders.get(launcher.cache_hash) or Path(usual(device), launcher.cache_hash))
    files = {each.name: str(each) for each in folder.glob("*.*") if "__grp__" not in each.name}
    if autotuner.fn.fn is None:
        autotuner.restore_after_unpickle(None)  # Inductor's cache of graphs leaves that out.
    source = _source_of(autotuner, launcher.config)
    kernel = import_triton("compiler").CompiledKernel(source, files, "")
    kernel.hash = kernel.metadata.hash
    return kernel


def _note_folder(autotuner: Any, kernel: Any) -> None:
    """A graph that was unpacked from an artifact has a cache of its own."""
    paths = getattr(kernel, "metadata_group", {}).values() or [kernel.cubin_path]
    for folder in {Path(each).parent for each in paths if each}:
        vars(autotuner).setdefault(_FOLDERS, {})[folder.name] = str(folder)


def _problem_of(autotuner: Any) -> str:
    """A digest of all that Inductor chooses a configuration by, without the kernel's name."""
    meta = [item for item in autotuner.inductor_meta.items() if not _INCIDENTAL.fullmatch(item[0])]
    types = [autotuner.triton_meta.get(name) for name in ("signature", "constants", "configs")]
    facts = autotuner.fn.src.partition("(")[2], autotuner.size_hints, types, sorted(meta)
    return "inductor " + hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
