"""The installed Triton: importing it, and passing modules to it and back as text."""

import functools
import importlib
import re
import tempfile
from pathlib import Path
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr

from tritonx.dialects.context import new_context
from tritonx.dialects.versions import OLDER_MARK
from tritonx.dialects.versions.releases import triton_version
from tritonx.ir.errors import PassError
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.running import Passes, run_passes
from tritonx.transforms.respell import respell_for

TritonModule = Any
"""Triton's own object for an MLIR module. Its `context` attribute keeps the context alive."""

TEXT_FILE = "tritonx.mlir"
"""Triton parses only files, so `load_module` writes one of this name in a temporary folder."""


def import_triton(submodule: str = "") -> Any:
    """`triton`, or a module in it such as `runtime.jit`. Raises `PassError`."""
    triton_version()
    return importlib.import_module(f"triton.{submodule}" if submodule else "triton")


@functools.cache
def libtriton() -> Any:
    """Triton's compiled extension."""
    return import_triton("_C.libtriton")


def gpu_target(name: str) -> Any:
    """Triton's `GPUTarget` for a name such as `cuda:90` or `hip:gfx942`. Raises `PassError`."""
    make_target = import_triton("backends.compiler").GPUTarget
    vendor, _, arch = name.partition(":")
    if re.fullmatch(r"cuda:[0-9]{2,3}", name):
        return make_target(vendor, int(arch), 32)
    if re.fullmatch(r"hip:gfx(9|1[0-9])[0-9a-f]{2}", name):
        return make_target(vendor, arch, 64 if arch.startswith("gfx9") else 32)
    raise PassError(f"expected a target such as cuda:90 or hip:gfx942, found '{name}'")


def stages_of(backend: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The functions that make each form of a kernel from the one before, by the form's name."""
    stages, language = dict[str, Any](), import_triton("backends.compiler").Language.TRITON
    backend.add_stages(stages, backend.parse_options(options), language)
    return stages


def new_triton_context() -> Any:
    """An MLIR context with the dialects of Triton and of all its back ends."""
    context = libtriton().ir.context()
    for part in vars(libtriton()).values():
        if hasattr(part, "load_dialects"):
            part.load_dialects(context)
    return context


def load_module(text: str, context: Any = None) -> TritonModule:
    """Has Triton parse the text. If it cannot, it prints why and raises `RuntimeError`."""
    context = new_triton_context() if context is None else context
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, TEXT_FILE)
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        module = libtriton().ir.parse_mlir_module(str(path), context)
    module.context = context
    return module


def mark_for_triton(module: ModuleOp) -> ModuleOp:
    """Marks the module, if need be, so that our passes write only what this Triton can parse."""
    if triton_version() < (3, 9):
        module.attributes[OLDER_MARK] = UnitAttr()
    return module


def parse_kernel(text: str, name: str, context: Context | None = None) -> ModuleOp:
    """Parses and marks what Triton printed."""
    return mark_for_triton(parse_module(text, name, context=context))


def print_kernel(module: ModuleOp) -> str:
    """The text for Triton, with locations. Raises `PassError`.

    It respells the module itself for that Triton, and takes the mark off it.
    """
    module.attributes.pop(OLDER_MARK, None)
    respell_for(module, triton_version())
    return print_module(module, locations=True)


def after_our_passes(module: ModuleOp, passes: Passes) -> str:
    """The text for Triton, once the passes have changed what `parse_kernel` gave."""
    run_passes(module, passes, new_context())
    return print_kernel(module)
