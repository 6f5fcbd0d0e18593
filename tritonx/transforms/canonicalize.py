"""MLIR's canonicalizer: all folds and patterns, applied from the top down."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.folder import Folder
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import ConstantLike, HasFolder
from xdsl.utils.exceptions import UnregisteredConstructException

from tritonx.dialects import arith
from tritonx.dialects.versions import predates_3_9
from tritonx.ir.definitions.operations import Op
from tritonx.ir.rewrite.greedy import apply_greedily
from tritonx.ir.rewrite.rules import canonicalization_patterns
from tritonx.transforms.reciprocal import MultiplyByReciprocal
from tritonx.transforms.rewriting import RewritePass


@dataclass(frozen=True)
class CanonicalizePass(RewritePass):
    """Folds constants, removes dead code and simplifies control flow."""

    name = "triton-canonicalize"

    older_triton: bool = False
    """Write only what Triton 3.4 to 3.8 accept, even if nothing in the module shows its age."""
    top_down: bool = True
    """Visit the ops in their order at the start of a round, rather than in reverse."""
    region_simplify: Literal["disabled", "normal", "aggressive"] = "normal"
    """Whether dead blocks and arguments go, and whether equal blocks are merged too."""
    max_iterations: int = 10
    """The most rounds over the module; -1 is no limit."""

    # MLIR prints these in every reproducer. Only their defaults are supported.
    max_num_rewrites: int = -1
    test_convergence: bool = False
    cse_between_iterations: bool = False

    def __post_init__(self) -> None:
        if self.max_iterations < 1 and self.max_iterations != -1:
            raise ValueError("max-iterations must be at least 1, or -1 for no limit")
        for option in ("max_num_rewrites", "test_convergence", "cse_between_iterations"):
            if getattr(self, option) != (default := getattr(CanonicalizePass, option)):
                only = f"{option.replace('_', '-')}={default}".lower()
                raise ValueError(f"tritonx supports only {only}")

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        older = self.older_triton or predates_3_9(module)

        def patterns(op_class: type[Operation]) -> Iterator[RewritePattern]:
            if not issubclass(op_class, Op) and op_class.has_trait(HasFolder):
                yield _ForeignFold(Folder(ctx))
            yield from canonicalization_patterns(op_class)
            if op_class is arith.DivFOp and not older:
                yield MultiplyByReciprocal()

        apply_greedily(
            module,
            patterns,
            rewriter,
            top_down=self.top_down,
            simplify=self.region_simplify != "disabled",
            merge_blocks=self.region_simplify == "aggressive",
            max_rounds=self.max_iterations,
        )


@dataclass(frozen=True)
class _ForeignFold(RewritePattern):
    """Folds an op of another project, whose dialect in the context makes the constants."""

    folder: Folder

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        with suppress(UnregisteredConstructException):
            if not op.has_trait(ConstantLike):
                self.folder.replace_with_fold(op, rewriter)
