"""`tritonx.compile`: from a module to kernels that can be launched.

splitting   a module of its own for each kernel, and the kernel's signature
building    one such module through Triton's compiler and cache
stages      Triton's stages in child processes, with our passes in the place of its own
blame       the user's line for a failure that Triton reports without one
"""

from contextlib import nullcontext
from importlib import import_module
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tritonx.host.compiler.splitting import kernels_in
from tritonx.host.hook.inside import inside_triton
from tritonx.host.triton.installed import gpu_target, import_triton
from tritonx.ir.errors import PassError
from tritonx.pipeline.running import Passes, resolve_passes

_PLACE = ("before", "after", "replace", "occurrence")


def compile(
    module: ModuleOp, target: str | None = None, *, passes: Passes = (), **options: Any
) -> dict[str, Any]:
    """Triton's `CompiledKernel` for each public `tt.func`, by name. Raises `tritonx.Error`.

    `module` is TTIR or finished TTGIR, and stays as it is. `target` is such as `"cuda:90"` or
    `"hip:gfx942"`, and by default the current GPU. `options` are Triton's, such as `num_warps`.
    `passes` run on the final TTGIR, or where `before=`, `after=` or `replace=` say, as in
    `inside_triton`.
    """
    gpu = _current_gpu() if target is None else gpu_target(str(target))
    place = {key: options.pop(key) for key in _PLACE if key in options}
    added = resolve_passes(passes)
    from tritonx.host.compiler.building import build  # It subclasses Triton's classes.

    with inside_triton(added, **place) if added or place else nullcontext():
        return {kernel.name: build(kernel, gpu, options) for kernel in kernels_in(module)}


def _current_gpu() -> Any:
    driver = import_triton("runtime").driver
    try:
        return driver.active.get_current_target()
    except RuntimeError as error:
        message = f"Triton finds no GPU, so name a target such as cuda:90 or hip:gfx942 ({error})"
        raise PassError(message) from None
