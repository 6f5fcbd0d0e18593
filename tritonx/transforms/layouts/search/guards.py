"""What an assignment must keep beyond each op's own rule: waits for dots, and rounding."""

from collections.abc import Iterator

from xdsl.ir import Operation

from tritonx.dialects import arith, tt, ttng
from tritonx.dialects.encodings import DistributedEncoding
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.internals import ops_under
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import element_of, is_float
from tritonx.transforms.layouts.search.sites import Flow, Layouts, Site, SiteGraph

_NEVER_ROUNDING = (
    arith.MaximumFOp | arith.MinimumFOp | arith.MaxNumFOp | arith.MinNumFOp | arith.SelectOp
)


class Guards:
    """Says which layouts a search may try. With `exact`, floats must round as they do now."""

    def __init__(self, graph: SiteGraph, exact: bool) -> None:
        self._pinned = {site for site in graph.sites if exact and _rounds_by_layout(site.op)}
        self._pinned |= _sites_of_unfinished_dots(graph)
        self._products = [*_flows_of_products(graph)] if exact else []

    def admit(self, site: Site, encoding: DistributedEncoding) -> bool:
        """Whether the site can have this encoding, whatever the others have."""
        return encoding is site.encoding or (
            site not in self._pinned and site.needs(encoding) is not None
        )

    def allow(self, layouts: Layouts) -> bool:
        """Whether the sites can have these encodings together."""
        return all(flow.converts(layouts) == flow.converts({}) for flow in self._products)


def _rounds_by_layout(op: Operation) -> bool:
    """Whether the op combines floats in an order that its layout decides."""
    if isinstance(op, tt.ReduceOp | tt.ScanOp):
        computing = (
            each
            for each in ops_under(op)
            if each.operands and not isinstance(each, _NEVER_ROUNDING)
        )
        return any(is_float(result) for each in computing for result in each.result_types)
    return "atomic_rmw" in op.name and is_float(element_of(op.results[0].type))


def _sites_of_unfinished_dots(graph: SiteGraph) -> set[Site]:
    """The sites that pass an asynchronous dot's result on, before it may be read or converted."""
    pending = [site for site in graph.sites if isinstance(site.op, ttng.WarpGroupDotOp)]
    carriers: set[Site] = set()
    while pending:
        for user in (flow.user for flow in pending.pop().outflows):
            if isinstance(user.op, ttng.WarpGroupDotWaitOp):
                passes_on = user.op.pendings.value.data > 0
            else:
                passes_on = isinstance(user.op, TiedOp | arith.SelectOp)
            if passes_on and user not in carriers:
                carriers.add(user)
                pending.append(user)
    return carriers


def _flows_of_products(graph: SiteGraph) -> Iterator[Flow]:
    """A product is fused with the sum that takes it only if no conversion lies between them."""
    carriers = [site for site in graph.sites if isinstance(site.op, arith.MulFOp)]
    seen = set(carriers)
    for carrier in carriers:
        for flow in carrier.outflows:
            yield flow
            computes = isinstance(flow.user.rule, Elementwise) and len(flow.user.op.operands) > 1
            if not computes and flow.user not in seen:
                seen.add(flow.user)
                carriers.append(flow.user)
