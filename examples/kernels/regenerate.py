"""Writes the IR beside the example kernels: python -m examples.kernels.regenerate

It needs the Triton 3.9.0 wheel and no GPU. The target is sm90.
"""

from contextlib import suppress
from pathlib import Path

import triton

from tritonx.host.hook.blocks import Place
from tritonx.host.triton.installed import TritonModule, gpu_target, load_module
from tritonx.host.triton.steps import Step, opened_up, run_steps

from .stages import KERNELS, StopCompile, ir_at

FOLDER = Path(__file__).resolve().parent


def portable(text: str) -> str:
    """The text with no path that depends on this machine."""
    # Triton goes first, since it may be installed inside the checkout.
    text = text.replace(f'"{Path(triton.__file__).parents[1]}/', '"')
    return text.replace(f'"{FOLDER.parents[1]}/', '"')


def layout_pass_input(kernel: str) -> str:
    """What the layout pass is first given; with a dot, first after tensor cores are chosen."""
    name = "tritongpu-remove-layout-conversions"
    text = ir_at(kernel, "sm90", Place("before", name, 1))
    return ir_at(kernel, "sm90", Place("before", name, 3)) if "tt.dot" in text else text


def lowered(kernel: str) -> str:
    """The kernel in the LLVM dialect, before Triton has cleaned anything up."""

    def lower(module: TritonModule, steps: list[Step], _: str) -> None:
        last = [step.name for step in steps].index("convert-triton-gpu-to-llvm")
        run_steps(module, steps[: last + 1])
        raise StopCompile

    module = load_module(ir_at(kernel, "sm90"))
    backend = triton.compiler.make_backend(gpu_target("cuda:90"))
    with opened_up(backend, ["make_llir"], lower), suppress(StopCompile):
        backend.make_llir(module, {}, backend.parse_options({}), 90)
    return module.str_nodebug()


def generate() -> dict[str, str]:
    """The text of each file, by its name."""
    return {f"{name}.ttgir": portable(layout_pass_input(name)) for name in KERNELS} | {
        "attention.final.ttgir": portable(ir_at("attention", "sm90")),
        "scan.llvm.mlir": lowered("scan"),
    }


if __name__ == "__main__":
    for file_name, content in generate().items():
        (FOLDER / file_name).write_text(content)
