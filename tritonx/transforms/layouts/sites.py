"""The places where a layout is chosen, and how tensors flow between them.

A *site* is an op with tensors, or a tie. It has one encoding: that of its results, or of its
operands if it has no tensor result. Its layout rule derives what its operands need from that.

Two kinds of op are no sites, since their layouts follow from the others'. A conversion stands
wherever a value is needed in another layout than its site's. A *recomputable* op, which is
arithmetic on ranges and scalars alone, is repeated in each layout in which it is needed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from xdsl.ir import Attribute, Operation, SSAValue, Use

from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.encodings import DotOperandEncoding, SliceEncoding
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.layout_rules import LayoutRule
from tritonx.dialects.tt.base import num_ctas, types_of
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import operand_uses, ops_under, used_value
from tritonx.ir.ties import TiedOp, tie_from
from tritonx.ir.types import encoding_of, is_tensor
from tritonx.transforms.layouts.assignment import RuleOf

_LONGEST_RECOMPUTATION = 32
"""A longer chain of ops, as in a random number generator, may be cheaper to convert."""


@dataclass(eq=False)
class Site:
    number: int
    """Counts the module's ops in program order, each followed by its ties."""
    op: Operation
    rule: LayoutRule | None
    """None for a tie."""
    uses: Sequence[Use]
    values: Sequence[SSAValue]
    """The tensors that it takes, and those that it gives."""
    is_movable: bool
    _needs: dict[Attribute, Sequence[Attribute] | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.type = (self.values[0] if self.values else used_value(self.uses[0])).type
        self.encoding: Attribute = _encoding(self.type)
        self._needs[self.encoding] = [_encoding(used_value(use).type) for use in self.uses]

    def needs(self, encoding: Attribute) -> Sequence[Attribute] | None:
        """The encoding of each operand, or None if the site cannot take this one."""
        if encoding not in self._needs:
            self._needs[encoding] = self._derive(encoding)
        return self._needs[encoding]

    def _derive(self, encoding: Attribute) -> Sequence[Attribute] | None:
        if not self.is_movable or _feeds_a_dot(encoding):
            return None
        if self.rule is None or not self.values or not self.uses:
            return [encoding] * len(self.uses)
        by_index = self.rule.operand_encodings(self.op, encoding)
        return by_index and [by_index[use.index] for use in self.uses]

    def follows(self, operand_encoding: Attribute) -> Attribute | None:
        """The encoding in which the site would take an operand as it is."""
        if self.rule is None or not self.values:
            return operand_encoding
        return self.rule.result_encoding(self.op, operand_encoding)


class SiteGraph:
    """The sites of a function. `first` is the number of the function's first op."""

    def __init__(self, function: Operation, rule_of: RuleOf, first: int = 0) -> None:
        self.function = function
        self.rule_of = rule_of
        self.sites: list[Site] = []
        self.site_of: dict[SSAValue, Site] = {}
        self.users: dict[Site, list[tuple[Site, int]]] = {}
        """The sites that take a site's values, each with the position among its `uses`."""
        self.recomputable: dict[SSAValue, Site] = {}
        self._depths: dict[SSAValue, int] = {}
        # Triton cannot convert between all the ways of dividing a tensor among CTAs.
        self._may_move = num_ctas(function) == 1
        numbers = count(first)
        for op in ops_under(function):
            self._add_op(next(numbers), op)
            for tie in op.ties() if isinstance(op, TiedOp) else ():
                number = next(numbers)
                if has_layout(tie.targets[0].type):
                    movable = self._may_move and not _feeds_a_dot(_encoding(tie.targets[0].type))
                    self._add(Site(number, op, None, tie.sources, tie.targets, movable))
        self.next_number = next(numbers)
        self.sources = {site: [self.origin(use) for use in site.uses] for site in self.sites}
        for site, sources in self.sources.items():
            for position, source in enumerate(sources):
                if producer := self.site_of.get(source):
                    self.users[producer].append((site, position))

    def origin(self, use: Use) -> SSAValue:
        return unconverted(used_value(use))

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
            and not rule.is_rigid(op)
            and not isinstance(op, ttg.ConvertLayoutOp)
            and all(has_layout(each) and not _feeds_a_dot(_encoding(each)) for each in tensors)
        )
        site = Site(number, op, rule, uses, values, movable)
        depths = (self._depths.get(self.origin(use), _LONGEST_RECOMPUTATION) for use in uses)
        depth = 1 + max(depths, default=0)
        if depth <= _LONGEST_RECOMPUTATION and movable and _is_cheap_to_repeat(op):
            self._depths[values[0]], self.recomputable[values[0]] = depth, site
        else:
            self._add(site)

    def _add(self, site: Site) -> None:
        self.sites.append(site)
        self.site_of.update(dict.fromkeys(site.values, site))
        self.users[site] = []


def site_graphs(functions: Iterator[Operation], rule_of: RuleOf) -> list[SiteGraph]:
    """A graph for each function, numbered one after the other."""
    graphs: list[SiteGraph] = []
    for function in functions:
        graphs.append(SiteGraph(function, rule_of, graphs[-1].next_number if graphs else 0))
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


def _is_cheap_to_repeat(op: Operation) -> bool:
    # Whether a product is fused with a sum, and so how it rounds, depends on its conversions.
    return (
        not op.regions
        and not isinstance(op, arith.MulFOp | tt.ElementwiseInlineAsmOp)
        and len(op.results) == 1
        and is_effect_free(op)
    )


def _feeds_a_dot(encoding: Attribute) -> bool:
    while isinstance(encoding, SliceEncoding):
        encoding = encoding.parent
    return isinstance(encoding, DotOperandEncoding)


def _encoding(tensor: Attribute) -> Attribute:
    encoding = encoding_of(tensor)
    assert encoding is not None
    return encoding
