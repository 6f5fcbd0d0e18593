"""The pass that chooses layouts for whole functions. `layouts/search/` has the algorithm."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.cost import require_layouts
from tritonx.analysis.pointers import is_address
from tritonx.dialects import tt
from tritonx.dialects.functions import functions_in
from tritonx.ir.errors import PassError
from tritonx.ir.locations import position_of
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
    """Accepted as by the other layout passes. This one adds nothing that 3.4 to 3.8 refuse."""
    disjoint: tuple[int, ...] = ()
    """The indices of the kernel's arguments that overlap no other argument in any launch."""

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        require_layouts(module, PassError)
        self._require_pointers(module)
        exact, disjoint = self.exact, self.disjoint
        if winner := LayoutSearch(module, exact=exact, disjoint=disjoint).clear_winner():
            apply_choice(module, winner.choice, exact=exact, disjoint=disjoint, rewriter=rewriter)

    def _require_pointers(self, module: ModuleOp) -> None:
        """Counting Python's arguments, of which Triton drops the constants, is an easy mistake."""
        for kernel in functions_in(module):
            if isinstance(kernel, tt.FuncOp) and kernel.is_public and kernel.body.first_block:
                pointers = [each.index for each in kernel.body.first_block.args if is_address(each)]
                if not set(self.disjoint) <= set(pointers):
                    message = f"expected 'disjoint' to be among the kernel's pointers, {pointers}"
                    raise PassError(message, position_of(kernel.location))
