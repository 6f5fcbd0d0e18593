"""All that tritonx changes in PyTorch. The table is at the end.

A compiled graph belongs to the key that was current when Dynamo traced it, or when it was loaded:

1. Dynamo guards on the key, so it traces the function again under another.
2. Inductor generates the same code under every key, and so shares its cache of graphs.
3. When that code is loaded, the key is put into the source of each of its kernels, and Inductor's
   workers are sent the key's rewrites. `inductor_kernels.py` goes on from there.

Like Triton's, these patches stay. With the empty key, only the guard is added.
"""

import functools
import sys
import threading
import uuid
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from tritonx.host.hook import inductor_kernels as kernels, launches
from tritonx.host.hook.blocks import current_key, key_of_kernels, under_key
from tritonx.host.hook.triton_patches import patch_triton
from tritonx.ir.patches import Patch, apply_when_imported

_Function = Callable[..., Any]

_COMPILER = "torch._inductor.compile_fx"
_ASYNC = "torch._inductor.async_compile"
_POOL = "torch._inductor.compile_worker.subproc_pool"
_KERNELS = "torch._inductor.runtime.triton_heuristics"

_patching = threading.Lock()
_key_of_job: ContextVar[str] = ContextVar("tritonx_key_of_job", default="")


def patch_triton_and_inductor() -> None:
    """It does not import PyTorch, which takes seconds, but waits for the program to do so."""
    with _patching:
        patch_triton()
        _patch_inductor()


@functools.cache
def _patch_inductor() -> None:
    if _COMPILER in sys.modules:
        import_module("torch._dynamo").reset_code_caches()  # Those graphs lack the guard.
    apply_when_imported("PyTorch", _PATCHES)


def _compile_graph(
    compile_fx: _Function,
    model_: object,
    example_inputs_: object,
    inner_compile: _Function | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    key = current_key()
    _guard_on(key)
    # The backward graph is compiled later, wherever `backward()` is called.
    inner_compile = _compiling_for(key)(inner_compile or sys.modules[_COMPILER].compile_fx_inner)
    with _compiling_for(key):
        return compile_fx(model_, example_inputs_, inner_compile, *args, **kwargs)


def _guard_on(key: str) -> None:
    def build(builder: Any, _: object) -> None:
        code = [f"tritonx_key() == {key!r}"]
        builder.add_python_lambda_leaf_guard_to_root(code, code, {"tritonx_key": current_key})

    context = import_module("torch._guards").TracingContext.try_get()
    if context is not None:
        source = import_module("torch._dynamo.source").GlobalStateSource()
        import_module("torch._dynamo.guards").install_guard(source.make_guard(build))


@contextmanager
def _compiling_for(key: str) -> Generator[None]:
    with under_key(key), launches.trials(), ExitStack() as stack:
        if key and import_module("torch._inductor.config").cpp_wrapper:
            # A C++ wrapper holds its kernels' binaries, and only compiling it shows their launches.
            caching = import_module("torch.compiler.config")
            tag = key + (uuid.uuid4().hex if launches.sees_every_launch() else "")
            stack.enter_context(caching.patch(cache_key_tag=caching.cache_key_tag + tag))
        yield


def _load_kernel(
    load: _Function, pool: Any, kernel_name: str, source_code: str, *args: Any, **kwargs: Any
) -> Any:
    key = "" if kernels.UNNAMED in source_code else key_of_kernels(current_key())
    config = import_module("torch._inductor.config")
    with ExitStack() as stack:
        stack.callback(_key_of_job.reset, _key_of_job.set(key))
        if key and config.worker_start_method != "subprocess":  # Only that pool is patched.
            stack.enter_context(config.patch(compile_threads=1))
        return load(pool, kernel_name, kernels.source_with_key(source_code, key), *args, **kwargs)


def _submit_job(submit: _Function, pool: Any, job_fn: _Function, *args: Any, **kwargs: Any) -> Any:
    if (key := _key_of_job.get()) and job_fn is sys.modules[_ASYNC]._worker_compile_triton:
        job_fn = functools.partial(_compile_in_worker, key, kernels.pack_rewrites(key), sys.path)
    return submit(pool, job_fn, *args, **kwargs)


def _compile_in_worker(key: str, packed: bytes, paths: list[str], load: _Function, *args: Any):
    patch_triton_and_inductor()
    if kernels.unpack_rewrites(key, packed, paths):
        return sys.modules[_ASYNC]._worker_compile_triton(load, *args)
    kernel = load()  # The program's own process compiles a kernel that comes back uncompiled.
    kernel.prepare_for_pickle()
    return kernel, 0


_PATCHES = (
    Patch(
        _COMPILER,
        "compile_fx",
        "model_, example_inputs_, inner_compile, ...",
        "give a graph and its backward the key of the block that traced it",
        _compile_graph,
    ),
    Patch(
        f"{_ASYNC}:AsyncCompile",
        "triton",
        "self, kernel_name, source_code, ...",
        "put the key into each kernel of a graph, however the graph was made or loaded",
        _load_kernel,
    ),
    Patch(
        f"{_POOL}:SubprocPool",
        "submit",
        "self, job_fn, args, kwargs",
        "send the key's rewrites to the worker that compiles a kernel",
        _submit_job,
    ),
    Patch(
        f"{_KERNELS}:CachingAutotuner",
        "_precompile_worker",
        "self",
        "pin the configuration that was tuned",
        kernels.compile_configurations,
    ),
    Patch(
        f"{_KERNELS}:CachingAutotuner",
        "_precompile_config",
        "self, cfg",
        "compile each configuration under the kernel's key",
        kernels.compile_configuration,
    ),
    Patch(
        f"{_KERNELS}:CachingAutotuner",
        "run",
        "self, args, stream, ...",
        "see each launch with its arguments and its configuration",
        kernels.run_kernel,
        only_if=launches.is_watched,
    ),
)
