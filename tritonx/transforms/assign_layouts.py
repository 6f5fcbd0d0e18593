"""The pass that chooses layouts for whole functions. `layouts/search/` has the algorithm."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.cost import require_layouts
from tritonx.ir.errors import PassError
from tritonx.transforms.layouts.search.choices import apply_choice
from tritonx.transforms.layouts.search.climb import LayoutSearch
from tritonx.transforms.rewriting import RewritePass


@dataclass(frozen=True)
class AssignLayoutsPass(RewritePass):
    """Gives loads, stores, reductions and loops the layouts that the cost model finds fastest."""

    name = "tritongpu-assign-layouts"

    exact: bool = False
    """Keep every float result bit for bit, by leaving the order of float reductions as it is."""
    older_triton: bool = False
    """Write only what Triton 3.4 to 3.8 accept, even if nothing in the module shows its age."""
    disjoint: tuple[int, ...] = ()
    """The indices of the kernel's arguments that overlap no other argument in any launch."""

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        require_layouts(module, PassError)
        exact, older, disjoint = self.exact, self.older_triton, self.disjoint
        search = LayoutSearch(module, exact=exact, older_triton=older, disjoint=disjoint)
        if winner := search.clear_winner():
            apply_choice(
                module,
                winner.choice,
                exact=exact,
                older_triton=older,
                disjoint=disjoint,
                rewriter=rewriter,
            )
