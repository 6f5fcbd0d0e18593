"""Makes `torch.compile` keep a separate graph, with its own kernels, for each block's key.

A graph belongs to the key that was current when Dynamo traced it:

1. Dynamo guards on the key, so it traces the function again under another.
2. Inductor compiles the graph, and later its backward, with the key in the tag of its caches, and
   in this process, since its workers know nothing of the rewrites.
3. The key ends up in the source of each kernel, which keeps the caches of loaded kernels and of
   timings apart. Whenever a configuration of that kernel is compiled, it is under that key.

Like Triton's, these patches stay. With the empty key, only the guard is added.
"""

import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from tritonx.host.hook.blocks import current_key, rewrites_of, split_key, under_key
from tritonx.host.hook.patching import wrap
from tritonx.ir.bridge.importing import when_imported

_Function = Callable[..., Any]

_COMPILER = "torch._inductor.compile_fx"
_SETTINGS = {
    "compile_threads": 1,
    "autotune_in_subproc": False,
    "pipeline_max_autotune_gemm": False,
    "enable_caching_generated_triton_templates": False,  # That cache would ignore the key.
}

_key_of_graph: ContextVar[str] = ContextVar("tritonx_key_of_graph", default="")


def patch_inductor() -> None:
    """It does not import PyTorch, which takes seconds, but waits for the program to do so."""
    if _COMPILER in sys.modules:
        import_module("torch._dynamo").reset_code_caches()  # Those graphs lack the guard.
    when_imported(_COMPILER, _patch_compiler)
    when_imported("torch._inductor.runtime.triton_heuristics", _patch_kernels)


def _patch_compiler(compiler: Any) -> None:
    @wrap(compiler, "compile_fx")
    def _(
        compile_fx: _Function,
        model_: object,
        example_inputs_: object,
        inner_compile: _Function = compiler.compile_fx_inner,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        key = current_key()
        _guard_on(key)
        if not key:
            return compile_fx(model_, example_inputs_, inner_compile, *args, **kwargs)
        with _compiling_for(key):
            inner_compile = _compiling_for(key)(inner_compile)
            return compile_fx(model_, example_inputs_, inner_compile, *args, **kwargs)

    wrap(import_module("torch.utils._triton"), "triton_hash_with_backend")(
        lambda backend_hash: backend_hash() + _key_of_graph.get()
    )


def _patch_kernels(heuristics: Any) -> None:
    @wrap(heuristics.CachingAutotuner, "_precompile_config")
    def _(precompile: _Function, kernel: Any, *args: Any, **kwargs: Any) -> Any:
        with under_key(split_key(kernel.inductor_meta.get("backend_hash") or "")[1]):
            return precompile(kernel, *args, **kwargs)


def _guard_on(key: str) -> None:
    def build(builder: Any, _: object) -> None:
        code = [f"tritonx_key() == {key!r}"]
        builder.add_python_lambda_leaf_guard_to_root(code, code, {"tritonx_key": current_key})

    if import_module("torch._guards").TracingContext.try_get() is not None:
        source = import_module("torch._dynamo.source").GlobalStateSource()
        import_module("torch._dynamo.guards").install_guard(source.make_guard(build))


@contextmanager
def _compiling_for(key: str) -> Generator[None]:
    config, caching = (
        import_module("torch._inductor.config"),
        import_module("torch.compiler.config"),
    )
    settings: dict[str, object] = {n: value for n, value in _SETTINGS.items() if hasattr(config, n)}
    for rewrite in rewrites_of(key):
        settings |= rewrite.inductor
    tag = split_key(caching.cache_key_tag)[0] + key
    token = _key_of_graph.set(key)
    try:
        with config.patch(settings), caching.patch(cache_key_tag=tag):
            yield
    finally:
        _key_of_graph.reset(token)
