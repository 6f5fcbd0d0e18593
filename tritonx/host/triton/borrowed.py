"""Passes of the installed Triton, in the form of a tritonx pass."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tritonx.host.triton.installed import TritonModule, parse_kernel, print_kernel
from tritonx.host.triton.isolation import announce, transform_in_child
from tritonx.host.triton.steps import Step, run_steps
from tritonx.ir.errors import ParseError, PassError, VerifyError
from tritonx.pipeline.pass_lists import NestedPass


class TritonText(NamedTuple):
    """A module on its way to or from Triton. tritonx need not be able to parse it."""

    located: str
    plain: str
    """Without locations."""
    origin: str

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
        result = self.run_on(op, "<tritonx's IR>").parse(ctx)
        op.attributes = result.attributes
        op.body.erase_block(op.body.block, safe_erase=False)
        result.body.move_blocks(op.body)

    def run_on(self, ir: ModuleOp | TritonText, filename: str) -> TritonText:
        def run(module: TritonModule) -> str:
            run_announced(module, self.steps)
            return f"{module.str()}\0{module.str_nodebug()}"

        text = ir.located if isinstance(ir, TritonText) else print_kernel(ir)
        located, plain = transform_in_child(text, filename, run).split("\0")
        return TritonText(located, plain, f"the result of Triton's {self.steps[-1].name}")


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
