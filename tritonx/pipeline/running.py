"""Runs passes in order, and verifies the module after each."""

from collections.abc import Callable, Iterable
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.pattern_rewriter import PatternRewriterListener

from tritonx.dialects.adoption import verify_adopted
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import PassError, VerifyError
from tritonx.pipeline.pass_lists import (
    apply_pass,
    make_pass,
    name_of,
    parse_pipeline,
    takes_listener,
)

_Maker = Callable[[str, str], ModulePass]
_Item = str | ModulePass | type[ModulePass] | PassPipeline
Passes = _Item | Iterable[_Item]
"""A textual pipeline, a pass, a pass's class, an xDSL `PassPipeline`, or a sequence of these."""


def resolve_passes(passes: Passes, make: _Maker = make_pass) -> list[ModulePass]:
    """`make` gives the pass for a name and its options. Raises `PassError`."""
    is_sequence = isinstance(passes, Iterable) and not isinstance(passes, str | bytes)
    items = cast(Iterable[object], passes if is_sequence else [passes])
    return [found for item in items for found in _passes_in(item, make)]


def _passes_in(item: object, make: _Maker) -> list[ModulePass]:
    if isinstance(item, str):
        return parse_pipeline(item, make)
    if isinstance(item, ModulePass):
        return [item]
    if isinstance(item, PassPipeline):
        if item.callback is not None:
            raise PassError("expected a PassPipeline without a callback, which would not be called")
        return resolve_passes(item.passes)
    if isinstance(item, type) and issubclass(item, ModulePass):
        try:
            return [item()]
        except TypeError as refusal:
            raise PassError(f"expected an instance of {item.__name__}: {refusal}") from None
    raise PassError(f"expected a pipeline or a pass, found {item!r:.100}")


def run_passes(
    module: ModuleOp,
    passes: Passes,
    context: Context,
    listener: PatternRewriterListener | None = None,
) -> None:
    resolved = resolve_passes(passes)
    for module_pass in resolved if listener is not None else ():
        if not takes_listener(module_pass):
            name = name_of(module_pass)
            raise PassError(f"the listener would not hear of {name}, which is no RewritePass")
    with collector_paused():
        for module_pass in resolved:
            apply_pass(module_pass, context, module, listener)
            verify_after(module_pass, module)


def verify_after(module_pass: ModulePass, module: ModuleOp) -> None:
    try:
        verify_adopted(module)
    except VerifyError as error:
        message = f"{name_of(module_pass)} left invalid IR: {error.message}"
        raise VerifyError(message, error.position) from None
