"""The places where a layout is chosen, and how tensors flow between them.

A *site* is an op with tensors, or a tensor that a loop or a branch passes on (a tie, see
`ir/ties.py`). It has one encoding: that of its results, or of its operands if it has no tensor
result. From that, its layout rule derives the encodings that its operands need.

Two kinds of op are no sites, since their layouts follow from the others'. A conversion stands
wherever a value is needed in another layout than its site's. A *recomputable* op, which is
arithmetic on ranges and scalars alone, is repeated in each layout in which it is needed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue, Use

from tritonx.analysis.barriers import can_add_barriers
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.encodings import DistributedEncoding, DotOperandEncoding, SliceEncoding
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.functions import functions_in
from tritonx.dialects.layout_rules import LayoutRule
from tritonx.dialects.tt.base import types_of
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import operand_uses, ops_under, used_value
from tritonx.ir.ties import TiedOp, tie_from
from tritonx.ir.types import encoding_of, is_tensor, with_encoding
from tritonx.transforms.layouts.assignment import RuleOf
from tritonx.transforms.layouts.search.back_end import (
    fault_in,
    misjudged_values,
    needs_one_thread,
    stays_in_thread,
)

_LONGEST_RECOMPUTATION = 32
"""In ops. A longer chain, as in a random number generator, may be cheaper to convert. A guess."""


@dataclass(eq=False)
class Site:
    number: int
    """Counts the module's ops in program order, each followed by its ties."""
    op: Operation
    rule: LayoutRule | None
    """None for a tie."""
    uses: Sequence[Use]
    """Its operands that are tensors."""
    values: Sequence[SSAValue]
    """Its results that are tensors, and for a loop the body's argument too."""
    is_movable: bool
    inflows: list[Flow] = field(default_factory=list["Flow"], repr=False)
    outflows: list[Flow] = field(default_factory=list["Flow"], repr=False)

    def __post_init__(self) -> None:
        self.type = (self.values[0] if self.values else used_value(self.uses[0])).type
        self.encoding = _encoding(self.type)
        self._needs: dict[DistributedEncoding, Sequence[DistributedEncoding] | None] = {
            self.encoding: [_encoding(used_value(use).type) for use in self.uses]
        }

    def needs(self, encoding: DistributedEncoding) -> Sequence[DistributedEncoding] | None:
        """The encoding of each operand, or None if the site cannot take this one."""
        if encoding not in self._needs:
            self._needs[encoding] = self._derive(encoding)
        return self._needs[encoding]

    def _derive(self, encoding: DistributedEncoding) -> Sequence[DistributedEncoding] | None:
        if not self.is_movable or _feeds_a_dot(encoding):
            return None
        needed = self._by_rule(encoding)
        return None if needed is None or self._is_mishandled(needed, encoding) else needed

    def _is_mishandled(
        self, needed: Sequence[DistributedEncoding], encoding: DistributedEncoding
    ) -> bool:
        before = [used_value(use).type for use in self.uses]
        after = [*map(with_encoding, before, needed)]
        is_spread = isinstance(self.op, tt.ReduceOp) and not stays_in_thread(self.op, after[0])
        if is_spread and needs_one_thread(self.op, before[0]):
            return True
        results = (with_encoding(value.type, encoding) for value in self.values)
        return fault_in(self.op, [*after, *results]) is not None

    def _by_rule(self, encoding: DistributedEncoding) -> Sequence[DistributedEncoding] | None:
        if self.rule is None or not self.values or not self.uses:
            return [encoding] * len(self.uses)
        by_index = self.rule.operand_encodings(self.op, encoding) or {}
        needed = [by_index.get(use.index) for use in self.uses]
        usable = [each for each in needed if isinstance(each, DistributedEncoding)]
        return usable if len(usable) == len(needed) else None

    def follows(self, operand_encoding: DistributedEncoding) -> DistributedEncoding | None:
        """The encoding in which the site would take an operand as it is."""
        if self.rule is None or not self.values:
            return operand_encoding
        followed = self.rule.result_encoding(self.op, operand_encoding)
        return followed if isinstance(followed, DistributedEncoding) else None


Layouts = Mapping[Site, DistributedEncoding]
"""The sites whose encodings differ from those in the IR."""


class Flow(NamedTuple):
    """An edge of the graph: `value` goes from `producer` to `user.uses[position]`."""

    producer: Site
    value: SSAValue
    user: Site
    position: int

    def given(self, layouts: Layouts) -> DistributedEncoding:
        return layouts.get(self.producer) or _encoding(self.value.type)

    def needed(self, user_encoding: DistributedEncoding) -> DistributedEncoding:
        needs = self.user.needs(user_encoding)
        assert needs is not None
        return needs[self.position]

    def converts(self, layouts: Layouts) -> bool:
        return self.given(layouts) is not self.needed(layouts.get(self.user, self.user.encoding))


class SiteGraph:
    """The sites of a function. `first` is the number of the function's first op.

    Without `may_move` all keep their layouts, and so does any that takes or gives a `fixed` value.
    """

    def __init__(
        self, function: Operation, rule_of: RuleOf, first: int, may_move: bool, fixed: set[SSAValue]
    ) -> None:
        self.function = function
        self.rule_of = rule_of
        self.sites: list[Site] = []
        self.site_of: dict[SSAValue, Site] = {}
        self.flows: list[Flow] = []
        self.recomputable: dict[SSAValue, Site] = {}
        self._depths: dict[SSAValue, int] = {}
        self._may_move, self._fixed = may_move, fixed
        numbers = count(first)
        for op in ops_under(function):
            self._add_op(next(numbers), op)
            for tie in op.ties() if isinstance(op, TiedOp) else ():
                number = next(numbers)
                if has_layout(tie.targets[0].type):
                    movable = self._may_move and not _feeds_a_dot(_encoding(tie.targets[0].type))
                    self._add(Site(number, op, None, tie.sources, tie.targets, movable))
        self.next_number = next(numbers)
        for user in self.sites:
            for position, value in enumerate(map(_origin, user.uses)):
                if producer := self.site_of.get(value):
                    self.flows.append(flow := Flow(producer, value, user, position))
                    producer.outflows.append(flow)
                    user.inflows.append(flow)

    def encoding_in(self, layouts: Layouts, value: SSAValue) -> DistributedEncoding:
        """The encoding in which a value is defined."""
        site = self.site_of.get(value)
        return (site and layouts.get(site)) or _encoding(value.type)

    def _add_op(self, number: int, op: Operation) -> None:
        if isinstance(op, TiedOp) or is_plain_conversion(op):
            return
        uses = [u for u in operand_uses(op) if has_layout(used_value(u).type) and not tie_from(u)]
        values = [result for result in op.results if has_layout(result.type)]
        if not uses and not values:
            return
        rule, tensors = self.rule_of(op), [*filter(is_tensor, types_of(op))]
        movable = (
            self._may_move
            and self._fixed.isdisjoint((*op.operands, *op.results))
            and not rule.is_rigid(op)
            and not isinstance(op, ttg.ConvertLayoutOp)
            and all(has_layout(each) and not _feeds_a_dot(_encoding(each)) for each in tensors)
        )
        site = Site(number, op, rule, uses, values, movable)
        depths = (self._depths.get(_origin(use), _LONGEST_RECOMPUTATION) for use in uses)
        depth = 1 + max(depths, default=0)
        if depth <= _LONGEST_RECOMPUTATION and movable and values and _is_cheap_to_repeat(op):
            self._depths[values[0]], self.recomputable[values[0]] = depth, site
        else:
            self._add(site)

    def _add(self, site: Site) -> None:
        self.sites.append(site)
        self.site_of.update(dict.fromkeys(site.values, site))


def site_graphs(module: Operation, rule_of: RuleOf) -> list[SiteGraph]:
    """A graph for each function, numbered one after the other."""
    graphs: list[SiteGraph] = []
    can_be_ordered, misjudged = can_add_barriers(module), misjudged_values(module)
    # Before Triton 3.9, the scratch memory of a function overlaps the buffers of its caller.
    has_buffers = any(isinstance(op, ttg.LocalAllocOp) for op in ops_under(module))
    for function in functions_in(module):
        is_callee = isinstance(function, tt.FuncOp) and not function.is_public
        may_move = can_be_ordered and not (is_callee and has_buffers)
        first = graphs[-1].next_number if graphs else 0
        graphs.append(SiteGraph(function, rule_of, first, may_move, misjudged))
    return graphs


def is_plain_conversion(op: object) -> bool:
    """Whether it is a conversion that says nothing beyond its two layouts."""
    return (
        isinstance(op, ttg.ConvertLayoutOp)
        and not (op.properties or op.attributes)
        and all(map(has_layout, types_of(op)))
    )


def unconverted(value: SSAValue) -> SSAValue:
    while isinstance(op := value.owner, ttg.ConvertLayoutOp) and is_plain_conversion(op):
        value = op.src
    return value


def _origin(use: Use) -> SSAValue:
    return unconverted(used_value(use))


def _is_cheap_to_repeat(op: Operation) -> bool:
    # Whether a product is fused with a sum, and so how it rounds, depends on its conversions.
    return (
        not op.regions
        and not isinstance(op, arith.MulFOp | tt.ElementwiseInlineAsmOp)
        and len(op.results) == 1
        and is_effect_free(op)
    )


def _feeds_a_dot(encoding: DistributedEncoding) -> bool:
    while isinstance(encoding, SliceEncoding):
        encoding = encoding.parent
    return isinstance(encoding, DotOperandEncoding)


def _encoding(tensor: Attribute) -> DistributedEncoding:
    encoding = encoding_of(tensor)
    assert isinstance(encoding, DistributedEncoding)
    return encoding
