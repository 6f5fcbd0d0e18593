"""Passes of the installed Triton, in the form of a tritonx pass."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriterListener

from tritonx.dialects.versions import OLDER_MARK
from tritonx.dialects.versions.releases import triton_version
from tritonx.host.triton.catalogue import triton_passes
from tritonx.host.triton.installed import TritonModule, mark_for_triton, parse_kernel, print_kernel
from tritonx.host.triton.isolation import PRINTED, announce, transform_in_child
from tritonx.host.triton.steps import Step, run_steps
from tritonx.ir.errors import ParseError, PassError, VerifyError
from tritonx.pipeline.pass_lists import NestedPass, make_pass
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.running import Passes, resolve_passes, run_passes
from tritonx.transforms import MLIR_NAMES, PASS_NAMES
from tritonx.transforms.respell import respell_for


class TritonText(NamedTuple):
    """A module on its way to or from Triton. tritonx need not be able to parse it."""

    located: str
    plain: str
    """Without locations."""
    origin: str

    def respelled(self, context: Context) -> "TritonText | ModuleOp":
        """The module, if the installed Triton spells it otherwise; or else the text as it is."""
        try:
            module = parse_module(self.located, self.origin, context=context)
        except (ParseError, VerifyError):
            return self
        return module if respell_for(module, triton_version()) else self

    def parse(self, context: Context) -> ModuleOp:
        try:
            return parse_kernel(self.located, f"<{self.origin}>", context)
        except (ParseError, VerifyError) as error:
            message = f"tritonx cannot go on from {self.origin}: {error.message}"
            raise PassError(message, error.position, error.source_line) from None


@dataclass(frozen=True)
class BorrowedPasses(ModulePass):
    """Some of Triton's passes, run one after another with no text in between."""

    steps: tuple[Step, ...]

    @property
    def name(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return ",".join(step.name for step in self.steps)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        result = self.run_on(op, PRINTED).parse(ctx)
        op.attributes = result.attributes
        op.body.erase_block(op.body.block, safe_erase=False)
        result.body.move_blocks(op.body)

    def run_on(self, ir: ModuleOp | TritonText, filename: str) -> TritonText:
        def run(module: TritonModule) -> str:
            run_announced(module, self.steps)
            return f"{module.str()}\0{module.str_nodebug()}"

        located, plain = transform_in_child(*for_triton(ir, filename), run).split("\0")
        return TritonText(located, plain, f"the result of Triton's {self.steps[-1].name}")


def for_triton(ir: ModuleOp | TritonText, filename: str) -> tuple[str, str]:
    """The text and its name, for `transform_in_child`."""
    return (ir.located, filename) if isinstance(ir, TritonText) else (print_kernel(ir), PRINTED)


def run_with_triton(
    module: ModuleOp, passes: Passes, context: Context, listener: PatternRewriterListener | None
) -> None:
    """`run_passes`, where a name that tritonx lacks may be that of a pass of Triton's."""

    def make(name: str, options: str) -> ModulePass:
        if name in (*PASS_NAMES, *MLIR_NAMES) or name not in triton_passes():
            return make_pass(name, options)
        return BorrowedPasses((triton_passes()[name].configured(options),))

    resolved, was_marked = joined(resolve_passes(passes, make)), OLDER_MARK in module.attributes
    try:
        run_passes(mark_for_triton(module), resolved, context, listener)
    finally:
        if not was_marked:
            module.attributes.pop(OLDER_MARK, None)


def run_announced(module: TritonModule, steps: Sequence[Step]) -> TritonModule:
    """Runs passes in a child of `transform_in_child`, so that a failure names its pass."""
    for step in steps:
        announce(f"Triton's {step.name}")
        run_steps(module, [step])
    return module


def joined(passes: Iterable[ModulePass]) -> list[ModulePass]:
    """The same pipeline, with each run of borrowed passes made one."""
    result: list[ModulePass] = []
    for each in passes:
        if isinstance(each, NestedPass) and isinstance(inner := each.inner, BorrowedPasses):
            each = inner if each.path == inner.steps[0].path else each
        if isinstance(each, BorrowedPasses) and result and isinstance(result[-1], BorrowedPasses):
            result[-1] = BorrowedPasses(result[-1].steps + each.steps)
        else:
            result.append(each)
    return result
