"""`-tritongpu-lower-register-ops`: lowers to the LLVM dialect what stays inside one thread.

A tensor becomes a struct of the thread's registers. Each op unpacks its operands, works on the
registers, and packs its results. Ops that are not lowered meet the structs through casts.

Functions, calls, scalar and splat constants, splats, pointer arithmetic, elementwise `arith`,
views, joins, splits, and conversions that only reorder registers are lowered, with registers in
Triton 3.9.0's order. All else stays, and so does arithmetic on 8-bit floats or `index`, or with a
rounding mode or two results. Unlike in Triton, functions get no arguments for scratch memory and no
`nvvm` attributes, ops lose their overflow and fast-math flags, and `arith.divf` is exact.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.ir.cfg import reachable_blocks
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import blocks_in, ops_in
from tritonx.transforms.lowering import elementwise, functions, views
from tritonx.transforms.lowering.converter import Converter
from tritonx.transforms.rewriting import RewritePass

__all__ = ["LowerRegisterOpsPass"]

_RULES = elementwise.RULES | views.RULES | functions.RULES


@dataclass(frozen=True)
class LowerRegisterOpsPass(RewritePass):
    """Lowers functions, and the ops that stay inside one thread, to the LLVM dialect."""

    name = "tritongpu-lower-register-ops"

    forward: bool = True
    """Whether unpacking takes the values that were just packed, in place of extracting them."""

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        converter = Converter(rewriter, forward=self.forward)
        functions.lower_signatures(module, converter)
        _lower_within(module, converter)
        converter.finish()


def _lower_within(parent: Operation, converter: Converter) -> None:
    """Takes definitions before their uses, so that a use finds its operand already packed."""
    for region in parent.regions:
        for block in dict.fromkeys([*reachable_blocks(region), *blocks_in(region)]):
            for op in ops_in(block):
                # A return or a call has to follow its function, even if it is a fork's.
                rules = functions.RULES if has_unknown_property(op) else _RULES
                if (rule := rules.get(op.name)) is not None:
                    converter.start(op)
                    rule(op, converter)
                elif op.regions:
                    _lower_within(op, converter)
