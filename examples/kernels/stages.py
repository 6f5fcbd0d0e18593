"""Compiles the example kernels on the CPU, as far as a chosen point of Triton's pipeline."""

import importlib

import triton
from triton.compiler import ASTSource

from tritonx.host.hook.blocks import Place, Rewrite
from tritonx.host.hook.inside import rewriting
from tritonx.host.triton.installed import gpu_target

KERNELS = ("attention", "matmul", "softmax", "layer_norm", "scan")
TARGETS = {"sm80": "cuda:80", "sm90": "cuda:90", "sm100": "cuda:100", "gfx942": "hip:gfx942"}


class StopCompile(Exception):
    """Ends a compile early, with the IR so far as its message."""


def load_kernel(name: str) -> tuple[ASTSource, dict[str, int]]:
    """An example kernel, specialised for arguments that are multiples of 16, and its options."""
    example = importlib.import_module(f"{__package__}.{name}")
    signature = example.SIGNATURE | dict.fromkeys(example.CONSTANTS, "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(example.SIGNATURE))}
    return ASTSource(getattr(example, name), signature, example.CONSTANTS, aligned), example.OPTIONS


def ir_at(kernel: str, target: str, place: Place | None = None) -> str:
    """The kernel's IR, with locations, at a place among Triton's passes, or its final TTGIR."""

    def stop(text: str, _: object) -> None:
        raise StopCompile(text)

    source, options = load_kernel(kernel)
    try:
        with rewriting(Rewrite("stop", stop, place)):
            triton.compile(source, gpu_target(TARGETS.get(target, target)), options)
    except StopCompile as stopped:
        return str(stopped)
    raise AssertionError("the compile did not stop")
