"""Writes the IR beside the example kernels: python -m examples.kernels.regenerate

It needs the Triton 3.9.0 wheel and no GPU. The target is sm90.
"""

from pathlib import Path

import triton

from .stages import KERNELS, TARGETS, Compilation, TritonModule, load_kernel

FOLDER = Path(__file__).resolve().parent


def portable_text(module: TritonModule) -> str:
    """The module with its locations, in which no path depends on this machine."""
    # Triton goes first, since it may be installed inside the checkout.
    text = module.str().replace(f'"{Path(triton.__file__).parents[1]}/', '"')
    return text.replace(f'"{FOLDER.parents[1]}/', '"')


def layout_pass_input(compilation: Compilation) -> str:
    """What the layout pass is first given; with a dot, first after tensor cores are chosen."""
    module = compilation.ttir()
    awaits_mma = "tt.dot" in module.str_nodebug()
    for step in compilation.steps("ttgir"):
        if step.is_layout_pass and not awaits_mma:
            break
        awaits_mma &= not step.name.endswith("add_accelerate_matmul")
        step(module)
    return portable_text(module)


def lowered(compilation: Compilation) -> str:
    """The kernel in the LLVM dialect, before Triton has cleaned anything up."""
    module = compilation.ttgir()
    for step in compilation.steps("llir"):
        step(module)
        if step.name.endswith("add_to_llvmir"):
            break
    return module.str_nodebug()


def generate() -> dict[str, str]:
    """The text of each file, by its name."""
    sm90 = {name: Compilation(*load_kernel(name), TARGETS["sm90"]) for name in KERNELS}
    return {f"{name}.ttgir": layout_pass_input(sm90[name]) for name in KERNELS} | {
        "attention.final.ttgir": portable_text(sm90["attention"].ttgir()),
        "scan.llvm.mlir": lowered(sm90["scan"]),
    }


if __name__ == "__main__":
    for file_name, content in generate().items():
        (FOLDER / file_name).write_text(content)
