"""Runs passes in order, and verifies the module after each."""

from collections.abc import Iterable

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import VerifyError
from tritonx.syntax.verifier import verify_module
from tritonx.transforms.pipeline_text import name_of, parse_pipeline

Passes = str | ModulePass | Iterable[str | ModulePass]
"""A textual pipeline, a pass, or a sequence of either."""


def resolve_passes(passes: Passes) -> list[ModulePass]:
    items = [passes] if isinstance(passes, str | ModulePass) else passes
    return [
        found
        for item in items
        for found in (parse_pipeline(item) if isinstance(item, str) else [item])
    ]


def run_passes(module: ModuleOp, passes: Passes, context: Context) -> None:
    with collector_paused():
        for module_pass in resolve_passes(passes):
            module_pass.apply(context, module)
            verify_after(module_pass, module)


def verify_after(module_pass: ModulePass, module: ModuleOp) -> None:
    try:
        verify_module(module)
    except VerifyError as error:
        message = f"{name_of(module_pass)} left invalid IR: {error.message}"
        raise VerifyError(message, error.position) from None
