"""MLIR's canonicalizer: all folds and patterns, applied from the top down."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait

from tritonx.dialects.versions import predates_3_9
from tritonx.rewrite.greedy import apply_greedily
from tritonx.transforms.canonicalization import arith_reciprocal, patterns_for


@dataclass(frozen=True)
class CanonicalizePass(ModulePass):
    """Folds constants, removes dead code and simplifies control flow."""

    name = "triton-canonicalize"

    older_triton: bool = False
    """Write only what Triton 3.6 to 3.8 accept, even if nothing in the module shows its age."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        older = self.older_triton or predates_3_9(op)
        patterns = _patterns_of_all_versions if older else _patterns_of_3_9
        apply_greedily(op, patterns, top_down=True, merge_blocks=False)


def _patterns_of_all_versions(op_class: type[Operation]) -> Sequence[RewritePattern]:
    traits = op_class.get_traits_of_type(HasCanonicalizationPatternsTrait)
    return [*patterns_for(op_class), *(p for trait in traits for p in trait.get_patterns(op_class))]


def _patterns_of_3_9(op_class: type[Operation]) -> Sequence[RewritePattern]:
    return [*_patterns_of_all_versions(op_class), *arith_reciprocal.RULES.patterns_for(op_class)]
