"""The functions that `import tritonx` offers."""

from importlib import import_module
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriterListener

from tritonx.dialects.adoption import verify_adopted
from tritonx.dialects.context import new_context
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.running import Passes, run_passes


def parse(text: str, filename: str = "<string>", *, context: Context | None = None) -> ModuleOp:
    """Reads and verifies a module. Raises `ParseError` or `VerifyError`.

    `filename` is what errors and locations call the text. `context` comes from `new_context`.
    """
    return parse_module(text, filename, context)


def verify(module: Operation) -> None:
    """Raises `VerifyError` at the first op that breaks a rule of MLIR or of its own."""
    verify_adopted(module)


def run(
    module: ModuleOp,
    passes: Passes,
    *,
    context: Context | None = None,
    listener: PatternRewriterListener | None = None,
    with_triton: bool = False,
) -> ModuleOp:
    """Changes `module` in place and returns it. Raises `PassError` or `VerifyError`.

    `passes` is a pipeline such as `"tritongpu-remove-layout-conversions,cse"`, an xDSL
    `ModulePass`, its class, a `PassPipeline`, or a sequence of these. The module is verified first
    and after each pass. `listener` hears of every insertion, removal, replacement and change.
    With `with_triton`, the installed Triton runs the passes that tritonx lacks.
    """
    verify_adopted(module)
    context = new_context() if context is None else context
    if with_triton:
        from tritonx.host.triton.borrowed import run_with_triton

        run_with_triton(module, passes, context, listener)
    else:
        run_passes(module, passes, context, listener)
    return module


def to_text(module: Operation, *, locations: bool = False, generic: bool = False) -> str:
    """The text that Triton would print."""
    return print_module(module, generic=generic, locations=locations)


def check(before: ModuleOp, after: ModuleOp, **options: Any) -> Any:
    """Runs both on the CPU and compares them: `tritonx.interpreter.check`, which needs NumPy."""
    interpreter = import_module("tritonx.interpreter")  # Without NumPy, this says what to install.
    return interpreter.check(before, after, **options)
