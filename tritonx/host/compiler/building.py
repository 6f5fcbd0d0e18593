"""Takes one kernel through Triton's compiler and cache, as if it had come from `@triton.jit`."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import FunctionType, SimpleNamespace
from typing import Any

from xdsl.dialects.builtin import StringAttr

from tritonx.host.compiler.splitting import SingleKernel
from tritonx.host.compiler.stages import isolated, run_isolated
from tritonx.host.hook.blocks import current_key, rewrites_of
from tritonx.host.hook.digest import pipeline_digest
from tritonx.host.hook.stages import KEY
from tritonx.host.triton.installed import TritonModule, import_triton, load_module, print_kernel
from tritonx.ir.bridge.twins import values_of
from tritonx.ir.constants import int_attr
from tritonx.ir.errors import PassError, suggestion
from tritonx.ir.types import encoding_of, is_tensor

_compiler = import_triton("compiler.compiler")


class ModuleKernel(_compiler.CompiledKernel):
    """Like a function of `@triton.jit`, it takes a grid of one to three sizes and heeds `tuned`."""

    def __getitem__(self, grid: Sequence[int]) -> Any:
        kernel, key = self, current_key()
        if key != getattr(self.src, KEY, "") and any(each.replace for each in rewrites_of(key)):
            kernel = self._by_key.get(key) or self._by_key.setdefault(key, self._under(key))
        return _compiler.CompiledKernel.__getitem__(kernel, (*grid, 1, 1)[:3])

    @cached_property
    def _by_key(self) -> dict[str, Any]:
        return {}

    def _under(self, key: str) -> Any:
        """The hook replaces a kernel as it is made, by the key that its source has."""
        setattr(source := copy.copy(self.src), KEY, key)
        return _compiler.CompiledKernel(source, self.metadata_group, self.hash)


class _Source(_compiler.ASTSource):
    """Triton runs every stage only on this class of source. For a file it would skip the first."""

    def __init__(self, kernel: SingleKernel, is_finished: bool) -> None:
        signature = kernel.signature()
        function = SimpleNamespace(
            __name__=kernel.name, arg_names=[*signature], launch_metadata=None
        )
        super().__init__(function, signature)
        self.ext = "ttgir" if is_finished else "ttir"
        self._text = print_kernel(kernel.module)

    def hash(self) -> str:
        """tritonx's own source is part of it, since its passes do some of the work."""
        return hashlib.sha256(f"{pipeline_digest(())}{self._text}".encode()).hexdigest()

    def make_ir(self, *_: object) -> TritonModule:
        return load_module(run_isolated(self._text, lambda module: module.str()))


def build(kernel: SingleKernel, target: Any, options: Mapping[str, Any]) -> ModuleKernel:
    """Raises `PassError`."""
    backend = _compiler.make_backend(target)
    states_warps = "ttg.num-warps" in kernel.module.attributes
    types = (value.type for value in values_of(kernel.module.walk()))
    is_finished = states_warps and all(encoding_of(each) for each in types if is_tensor(each))
    try:
        options = _agreed_options(kernel, target, options) if states_warps else dict(options)
        _check_options(backend, options)
        # Triton would make a back end of its own, so this is its function with other globals.
        ours = {"make_backend": lambda _: backend, "CompiledKernel": ModuleKernel}
        stock = _compiler.compile
        compile = FunctionType(stock.__code__, stock.__globals__ | ours, None, stock.__defaults__)
        with isolated(backend, is_finished):
            return compile(_Source(kernel, is_finished), target, options)
    except PassError as error:
        located = kernel.error(error.message, error.position)
        raise located.with_traceback(error.__traceback__) from error.__cause__


def _agreed_options(
    kernel: SingleKernel, target: Any, options: Mapping[str, Any]
) -> dict[str, Any]:
    """TTGIR states its target and its warps, and the options must not say otherwise."""
    stated: dict[str, Any] = kernel.module.attributes
    wanted = {
        "ttg.target": StringAttr(f"{target.backend}:{target.arch}"),
        "ttg.threads-per-warp": int_attr(target.warp_size),
    }
    for option in ("num_warps", "num_ctas", "maxnreg"):
        if options.get(option) is not None:
            wanted[f"ttg.{option.replace('_', '-')}"] = int_attr(options[option])
    for name, value in wanted.items():
        if stated.setdefault(name, value) != value:
            raise PassError(f"the TTGIR has {name} = {stated[name]}, but is compiled for {value}")
    warps, ctas = stated["ttg.num-warps"], stated.setdefault("ttg.num-ctas", int_attr(1))
    return {**options, "num_warps": warps.value.data, "num_ctas": ctas.value.data}


def _check_options(backend: Any, options: dict[str, Any]) -> None:
    try:
        (parsed := backend.parse_options(dict(options))).hash()  # It reads the `extern_libs`.
    except (AssertionError, TypeError, ValueError, OSError) as refusal:
        raise PassError(f"Triton refuses the options {options}: {refusal}") from None
    for name in options.keys() - (known := vars(parsed)):  # Triton would pass over a typing error.
        raise PassError(
            f"Triton has no option '{name}' for this target{suggestion(name, known, 0.6)}"
        )
