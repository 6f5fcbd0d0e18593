"""A pass of your own, made of one rewrite pattern: python examples/own_pattern.py [FILE]"""

import sys
from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

import tritonx
from tritonx.dialects import arith, math
from tritonx.transforms.rewriting import replace


class FuseMultiplyAdd(RewritePattern):
    """`a * b + c` becomes `fma(a, b, c)`, unless the product is needed elsewhere too."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.AddFOp, rewriter: PatternRewriter) -> None:
        for product, addend in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
            if isinstance(multiply := product.owner, arith.MulFOp) and product.has_one_use():
                replace(rewriter, op, math.FmaOp(multiply.lhs, multiply.rhs, addend))
                rewriter.erase(multiply)
                return


@dataclass(frozen=True)
class FuseMultiplyAddPass(ModulePass):
    name = "fuse-multiply-add"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        PatternRewriteWalker(FuseMultiplyAdd()).rewrite_module(op)


if __name__ == "__main__":
    example = Path(__file__).parent / "kernels/layer_norm.ttgir"
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else example
    module = tritonx.parse(path.read_text(), str(path))
    tritonx.run(module, ["tritongpu-remove-layout-conversions", FuseMultiplyAddPass()])
    print(tritonx.to_text(module), end="")
