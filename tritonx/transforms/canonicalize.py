"""MLIR's canonicalizer: all folds and patterns, applied from the top down."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait

from tritonx.transforms.canonicalization import patterns_for
from tritonx.transforms.greedy import apply_greedily


@dataclass(frozen=True)
class CanonicalizePass(ModulePass):
    """Folds constants, removes dead code and simplifies control flow."""

    name = "triton-canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_greedily(op, _all_patterns, top_down=True, merge_blocks=False)


def _all_patterns(op_class: type[Operation]) -> Sequence[RewritePattern]:
    traits = op_class.get_traits_of_type(HasCanonicalizationPatternsTrait)
    return [*patterns_for(op_class), *(p for trait in traits for p in trait.get_patterns(op_class))]
