"""A choice: an assignment of layouts as plain data, which can be applied to the same IR again.

    {"#ttg.blocked<{sizePerThread = [4], ...}>": "12 14 15"}

Each encoding comes with the numbers of the sites that take it. Ops are numbered in program order,
each followed by its ties, so neither names nor locations matter. `{}` changes nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.utils.exceptions import VerifyException

from tritonx.analysis.barriers import can_add_barriers
from tritonx.analysis.cost.pricing import addresses_of
from tritonx.dialects import tt, ttg
from tritonx.dialects.context import new_context, parse_attribute
from tritonx.dialects.encodings import DistributedEncoding, layout_of
from tritonx.dialects.layout_rules import layout_rule
from tritonx.dialects.tt.base import num_ctas, num_warps, threads_per_warp
from tritonx.dialects.versions.older_layouts import OLDER_LAYOUT_RULES
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under, used_value
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.edits import insert_after_definition, is_dead, replace, set_operand
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import element_of, encoding_of, shape_of, with_encoding
from tritonx.transforms.cse import CSEPass
from tritonx.transforms.layouts.assignment import apply_layouts
from tritonx.transforms.layouts.edits import convert_after_definition, copy_in_encoding
from tritonx.transforms.layouts.search.ordering import AccessOrder
from tritonx.transforms.layouts.search.safety import repair
from tritonx.transforms.layouts.search.sites import (
    Layouts,
    Site,
    SiteGraph,
    is_plain_conversion,
    site_graphs,
    unconverted,
)

__all__ = ["Change", "Choice", "apply_choice", "changes_of"]

Choice = dict[str, str]


class Change(NamedTuple):
    """The tensor that an access, a reduction, a scan or a loop works on gets another layout."""

    op: Operation
    position: Position | None
    before: Attribute
    after: Attribute


def graphs_of(module: ModuleOp) -> list[SiteGraph]:
    """IR does not say which Triton will read it, and every version accepts the older rules."""
    return site_graphs(module, lambda op: OLDER_LAYOUT_RULES.get(op.name) or layout_rule(op))


def choice_of(layouts: Layouts) -> Choice:
    numbers: dict[Attribute, list[str]] = defaultdict(list)
    for site in sorted(layouts, key=lambda site: site.number):
        numbers[layouts[site]].append(str(site.number))
    return {spell(encoding): " ".join(each) for encoding, each in numbers.items()}


def layouts_of(
    graphs: list[SiteGraph], choice: Mapping[str, str]
) -> dict[Site, DistributedEncoding]:
    """Raises `Error` if the choice was not made for this IR."""
    sites = {str(site.number): site for graph in graphs for site in graph.sites}
    layouts: dict[Site, DistributedEncoding] = {}
    for text, numbers in choice.items():
        encoding = parse_attribute(text)
        for number in numbers.split():
            site = sites.get(number)
            if not (
                site and isinstance(encoding, DistributedEncoding) and _can_take(site, encoding)
            ):
                raise Error(f"the layouts do not fit this kernel: op {number} cannot take {text}")
            layouts[site] = encoding
    return layouts


def _can_take(site: Site, encoding: DistributedEncoding) -> bool:
    launch = num_warps(site.op), threads_per_warp(site.op), num_ctas(site.op)
    try:
        encoding.verify_tensor(shape_of(site.type), element_of(site.type), *launch)
    except VerifyException:
        return False
    return site.needs(encoding) is not None


def changes_of(module: ModuleOp, choice: Mapping[str, str]) -> list[Change]:
    """What the choice would change, in program order. The module stays as it is."""
    changes: list[Change] = []
    layouts = layouts_of(graphs_of(module), choice)
    for site in sorted(layouts, key=lambda site: site.number):
        before, after = site.type, layouts[site]
        if isinstance(site.op, tt.ReduceOp | tt.ScanOp):
            before, after = site.op.operand_types[0], (site.needs(after) or [after])[0]
        elif site.rule is not None and addresses_of(site.op) is None:
            continue
        if layout_of(before) != layout_of(after := with_encoding(before, after)):
            changes.append(Change(site.op, position_of(site.op.location), before, after))
    return changes


def apply_choice(
    module: ModuleOp,
    choice: Mapping[str, str],
    *,
    disjoint: Collection[int] = (),
    exact: bool = False,
    rewriter: PatternRewriter | None = None,
) -> None:
    """Gives the module these layouts, with no more conversions than they need.

    It adds the barriers that keep its accesses in order; `disjoint` and `exact` are as for
    `make_safe`. Raises `Error`, and changes nothing, if the choice does not fit.
    """
    graphs = graphs_of(module)
    layouts = layouts_of(graphs, choice)
    if not layouts:
        return
    if not can_add_barriers(module):
        raise Error("the layouts do not fit this kernel, whose threads may take different paths")
    order = AccessOrder(module, disjoint, exact)
    rewriter = rewriter or PatternRewriter(InsertPoint.at_end(module.body.block))
    for graph in graphs:
        assignment = {
            target: layouts[site]
            for site in graph.sites
            if site in layouts
            for target in site.values or (site.op,)
        }
        if assignment:
            apply_layouts(graph.function, assignment, rewriter, graph.rule_of)
            _CleanUp(graph, rewriter).run()
    CSEPass().rewrite(new_context(), module, rewriter)
    repair(module, order.barriers_for(module), rewriter)


class _CleanUp:
    """Shortens each chain of conversions, and recomputes values instead where it can."""

    def __init__(self, graph: SiteGraph, rewriter: PatternRewriter) -> None:
        self._graph = graph
        self._rewriter = rewriter
        self._copies: dict[tuple[SSAValue, Attribute], SSAValue] = {}

    def run(self) -> None:
        for op in ops_under(self._graph.function):
            if isinstance(op, ttg.ConvertLayoutOp) and is_plain_conversion(op):
                source, wanted = unconverted(op.src), self._graph.encoding_in({}, op.result)
                if value := self._without_converting(source, wanted):
                    replace(self._rewriter, op, value)
                elif source is not op.src:
                    set_operand(self._rewriter, op, 0, source)
        for op in reversed(ops_under(self._graph.function)):
            if not op.regions and is_dead(op):
                self._rewriter.erase(op)

    def _without_converting(
        self, value: SSAValue, encoding: DistributedEncoding
    ) -> SSAValue | None:
        if encoding_of(value.type) == encoding:
            return value
        site = self._graph.recomputable.get(value)
        if site is None or (needs := site.needs(encoding)) is None:
            return None
        if (value, encoding) not in self._copies:
            copy = copy_in_encoding(site.op, encoding)
            for use, needed in zip(site.uses, needs):
                source = unconverted(used_value(use))
                copy.operands[use.index] = (
                    self._without_converting(source, needed)
                    or convert_after_definition(self._rewriter, source, needed).result
                )
            self._copies[value, encoding] = insert_after_definition(
                self._rewriter, copy, value
            ).results[0]
        return self._copies[value, encoding]
