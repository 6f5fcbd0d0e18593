"""Compiles the example kernels on the CPU, with Triton's pipeline opened up pass by pass."""

import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from unittest import mock

from triton._C import libtriton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend

KERNELS = ("attention", "matmul", "softmax", "layer_norm", "scan")
TARGETS = {
    "sm80": GPUTarget("cuda", 80, 32),
    "sm90": GPUTarget("cuda", 90, 32),
    "sm100": GPUTarget("cuda", 100, 32),
    "gfx942": GPUTarget("hip", "gfx942", 64),
}

TritonModule = Any


class _PassesScheduledError(Exception):
    pass


@dataclass(frozen=True)
class Step:
    """One pass of a Triton pipeline: the function that schedules it, and its arguments."""

    name: str
    arguments: tuple[object, ...]

    @property
    def is_layout_pass(self) -> bool:
        return self.name.endswith("add_remove_layout_conversions")

    def __call__(self, module: TritonModule) -> TritonModule:
        manager = libtriton.ir.pass_manager(module.context)
        attrgetter(self.name)(libtriton)(manager, *self.arguments)
        manager.run(module, self.name)
        return module


def load_kernel(name: str) -> tuple[ASTSource, dict[str, int]]:
    """An example kernel, specialised for arguments that are multiples of 16, and its options."""
    example = importlib.import_module(f"{__package__}.{name}")
    signature = example.SIGNATURE | dict.fromkeys(example.CONSTANTS, "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(example.SIGNATURE))}
    return ASTSource(getattr(example, name), signature, example.CONSTANTS, aligned), example.OPTIONS


class Compilation:
    """One kernel on its way through Triton for one target."""

    def __init__(self, source: ASTSource, options: dict[str, int], target: GPUTarget) -> None:
        self.source, self.target = source, target
        self.backend = make_backend(target)
        self.options = self.backend.parse_options(dict(options))
        self.stages: dict[str, Callable[..., TritonModule]] = {}
        self.backend.add_stages(self.stages, self.options, source.language)

    def ttir(self) -> TritonModule:
        context = libtriton.ir.context()
        libtriton.ir.load_dialects(context)
        self.backend.load_dialects(context)
        hooks = self.backend.get_codegen_implementation(self.options)
        module = self.source.make_ir(
            self.target, self.options, hooks, self.backend.get_module_map(), context
        )
        return self.stages["ttir"](module, {})

    def ttgir(self) -> TritonModule:
        return self.stages["ttgir"](self.ttir(), {})

    def steps(self, stage: str) -> list[Step]:
        """The passes of a stage, found by letting Triton schedule them on a recorder."""
        recorder = mock.MagicMock()
        manager = mock.Mock(**{"enable_debug.return_value": False})
        if stage == "llir":  # Its MLIR passes are followed by work that needs a real module.
            manager.run.side_effect = _PassesScheduledError
        stand_ins = {"passes": recorder.passes, "ir": mock.Mock(pass_manager=lambda _: manager)}
        with (
            mock.patch.multiple(sys.modules[type(self.backend).__module__], **stand_ins),
            mock.patch.object(libtriton.nvidia, "passes", recorder.nvidia.passes),
            mock.patch.object(libtriton.amd, "passes", recorder.amd.passes),
            suppress(_PassesScheduledError),
        ):
            self.stages[stage](mock.MagicMock(), {})
        return [Step(name, arguments[1:]) for name, arguments, _ in recorder.mock_calls]
