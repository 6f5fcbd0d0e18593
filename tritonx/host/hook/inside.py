"""Runs a tritonx pipeline on each kernel while Triton compiles it."""

import functools
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tritonx.host.hook.blocks import Place, Rewrite, open_block
from tritonx.host.hook.digest import pipeline_digest
from tritonx.host.hook.inductor_patches import patch_triton_and_inductor
from tritonx.host.hook.stages import SKIPPED
from tritonx.host.triton.installed import (
    after_our_passes,
    parse_kernel,
    print_kernel,
    triton_version,
)
from tritonx.ir.errors import Error, ParseError, PassError, VerifyError
from tritonx.pipeline.running import Passes, resolve_passes
from tritonx.transforms.layouts.search.safety import make_safe

__all__ = ["inside_triton", "optimized"]

_END_OF_TTIR = Place("before", "convert-triton-to-tritongpu")


@contextmanager
def inside_triton(
    passes: Passes,
    *,
    before: str | None = None,
    after: str | None = None,
    replace: str | None = None,
    occurrence: int | None = None,
) -> Generator[None]:
    """Runs `passes` on every kernel that is asked of Triton or `torch.compile` in the block.

    They run on the final TTGIR, or else `before`, `after` or in place of (`replace`) the pass of
    Triton's with that `triton-opt` name: at each of its runs, or only at `occurrence`, counted
    from 1. Such kernels are cached apart from ordinary ones and from those of any other pipeline.
    """
    place = _place(occurrence, before=before, after=after, replace=replace)
    pipeline = resolve_passes(passes)
    with rewriting(Rewrite(pipeline_digest(pipeline), functools.partial(_edit, pipeline), place)):
        yield


@contextmanager
def optimized(fast_math: bool = False) -> Generator[None]:
    """Makes the kernels of Triton and `torch.compile` in the block faster by rule, with no search.

    It runs `triton-optimize` on each kernel's TTIR, and `tritongpu-assign-layouts` on its final
    TTGIR. With `fast_math`, functions and division may be approximated.
    """
    on_ttir = f"triton-optimize{{unordered fast-math={str(bool(fast_math)).lower()}}}"
    with (
        rewriting(_if_possible(on_ttir, _END_OF_TTIR, _made_safe)),
        rewriting(_if_possible("tritongpu-assign-layouts", None)),
    ):
        yield


@contextmanager
def rewriting(rewrite: Rewrite) -> Generator[None]:
    """Applies `rewrite` to every kernel that is asked for in the block. Raises `PassError`."""
    triton_version()
    patch_triton_and_inductor()
    with open_block(rewrite):
        yield


def _place(occurrence: int | None, **names: str | None) -> Place | None:
    given: list[Any] = [(relation, name) for relation, name in names.items() if name is not None]
    if len(given) > 1:
        raise PassError("expected only one of before=, after= and replace=")
    if occurrence is not None and not given:
        raise PassError("occurrence= needs one of before=, after= and replace=")
    if occurrence is not None and (not isinstance(occurrence, int) or occurrence < 1):
        raise PassError(f"expected an occurrence of 1 or more, found {occurrence!r}")
    return Place(given[0][0], given[0][1], occurrence) if given else None


def _edit(passes: Sequence[ModulePass], text: str, metadata: dict[str, Any]) -> str | None:
    if not passes:
        return None
    try:
        module = parse_kernel(text, "<Triton's IR>")
    except (ParseError, VerifyError) as error:
        mode = metadata.get("instrumentation_mode")
        cause = f", under instrumentation_mode={mode!r}" if mode else ""
        message = f"tritonx cannot read the IR that Triton makes here{cause}: {error.message}"
        raise PassError(message, error.position, error.source_line) from None
    return after_our_passes(module, passes)


def _made_safe(stock: str, rewritten: str) -> str:
    """Triton chooses other layouts for a rewritten kernel, so other threads make its accesses."""
    try:
        module = parse_kernel(rewritten, "<Triton's IR>")
        before = _ops_in_loops(module)
        make_safe(parse_kernel(stock, "<Triton's IR>"), module)
    except Error:
        return stock
    # On an H200, barriers in a loop cost more than the rewrites gained there.
    return print_kernel(module) if _ops_in_loops(module) == before else stock


def _ops_in_loops(module: ModuleOp) -> int:
    loops = (op for op in module.walk() if op.name in ("scf.for", "scf.while"))
    return sum(1 for loop in loops for _ in loop.walk())


def _if_possible(
    passes: str, place: Place | None, mend: Callable[[str, str], str] | None = None
) -> Rewrite:
    pipeline = resolve_passes(passes)
    edit = functools.partial(_edit_or_warn, pipeline)
    return Rewrite(f"{pipeline_digest(pipeline)} if possible", edit, place, mend=mend)


def _edit_or_warn(passes: Sequence[ModulePass], text: str, metadata: dict[str, Any]) -> str | None:
    if SKIPPED in metadata:  # It is written in Gluon, so its layouts are its author's choice.
        return None
    try:
        return _edit(passes, text, metadata)
    except Error as error:
        warnings.warn(f"tritonx.optimized leaves a kernel as it is: {error}", stacklevel=1)
        return None
