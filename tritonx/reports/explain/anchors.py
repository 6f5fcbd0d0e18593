"""Finds the op that gives a value its layout.

Most ops pass a layout along: `a + b` has the layout of `a` and `b`, and a loop's result has that
of the value it yields. Such ops *link* values. An *anchor* is an op with a layout of its own: a dot
or a coalesced access, as in Triton's layout pass, and here also a reduction or a function. Links
end at anchors and at conversions, so an anchor that is reached along links has the value's layout.

One search starts from all anchors at once, which takes linear time.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from tritonx.analysis.aliases import passed_on_to
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.widths import is_global_access
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings import layout_of
from tritonx.dialects.functions import is_function
from tritonx.dialects.layout_rules import (
    AccessLayout,
    AnyLayout,
    LayoutRule,
    PassThrough,
    WithinThreads,
    layout_rule,
)
from tritonx.ir.effects import only_reads
from tritonx.ir.internals import operand_uses
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import encoding_of
from tritonx.transforms.layouts.engine.policy import keeps_all_threads_busy

LOOPS = (scf.ForOp, scf.WhileOp)
_TAKE_ANY_LAYOUT = ("ttg.local_alloc", "ttg.local_store", "tt.assert", "tt.print", "tt.unsplat")


class Anchor(NamedTuple):
    op: Operation
    value: SSAValue
    """The op's own operand, result or argument that has the layout."""
    reshaped_by: Operation | None = None
    """The last op on the way that changed the encoding along with the shape, as `tt.trans` does."""
    loop: Operation | None = None
    """The last loop whose result lay on the way."""

    @property
    def dot_operand(self) -> int | None:
        """0 or 1, if the value is the first or the second operand of a dot."""
        operands = self.op.operands[:2] if self.op.name in DOTS else ()
        return operands.index(self.value) if self.value in operands else None


_Links = Mapping[SSAValue, Sequence[tuple[SSAValue, Operation]]]
"""For each value, its neighbours, each with the op that links the two."""


class Anchors:
    """The nearest anchor of each value, looked for in five ways."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        self._forward = defaultdict[SSAValue, list[tuple[SSAValue, Operation]]](list)
        self._backward = defaultdict[SSAValue, list[tuple[SSAValue, Operation]]](list)
        self._across_no_ops = defaultdict[SSAValue, list[tuple[SSAValue, Operation]]](list)
        self._producers: dict[SSAValue, Anchor] = {}
        self._consumers: dict[SSAValue, Anchor] = {}
        self._reads: dict[SSAValue, Anchor] = {}
        for op in ops:
            self._visit(op)

        self.upstream = _spread(self._producers, self._forward)
        """The anchor that a value is computed from."""
        self.inherited = _spread(self._producers, self._forward, self._across_no_ops)
        """Likewise, but also across conversions that move nothing."""
        self.downstream = _spread(self._consumers, self._backward)
        """The anchor that a value flows into."""
        # A constant that two computations share says nothing about either.
        forward = {value: links for value, links in self._forward.items() if not _is_free(value)}
        self._nearby = _spread(self._consumers | self._producers, forward, self._backward)
        """An anchor that is linked to a value in any direction, as a dot is to its bias."""
        self._read_upstream = _spread(self._reads, self._forward)
        """The read of shared memory that a value is computed from. It could give any layout."""

    def behind(self, value: SSAValue) -> Anchor | None:
        """The anchor that best explains the layout in which a value is computed."""
        return self.upstream.get(value) or self._read_upstream.get(value) or self._nearby.get(value)

    def ahead(self, value: SSAValue) -> Anchor | None:
        """The anchor that best explains the layout in which a value is used."""
        return self.downstream.get(value) or self._nearby.get(value)

    def has_more_ancestors(self, value: SSAValue, limit: int) -> bool:
        """Whether the value is computed from more than `limit` linked values."""
        reached, seen = [value], {value}
        for each in reached:
            for ancestor, _ in self._backward.get(each, ()):
                if ancestor not in seen:
                    seen.add(ancestor)
                    reached.append(ancestor)
                if len(seen) > limit:
                    return True
        return False

    def _visit(self, op: Operation) -> None:
        if isinstance(op, ttg.ConvertLayoutOp):
            if moves_nothing(op):
                self._across_no_ops[op.src].append((op.result, op))
            return
        is_anchor, results = _is_anchor(op), _tensors(op.results)
        for use, operand in zip(operand_uses(op), op.operands):
            if encoding_of(operand.type) is None:
                continue
            if (receivers := passed_on_to(use)) is not None:
                self._link(operand, receivers, op)
            elif is_anchor:
                self._consumers.setdefault(operand, Anchor(op, operand))
            else:
                self._link(operand, _tensors(_results_fed_by(op, use.index)), op)
                if isinstance(op, tt.ScanOp):  # It takes blocked layouts only.
                    self._consumers.setdefault(operand, Anchor(op, operand))

        if is_function(op) and (entry := op.regions[0].first_block) is not None:
            results = _tensors(entry.args)
        if isinstance(op, ttg.LocalLoadOp):
            self._reads.update((each, Anchor(op, each)) for each in results)
        elif is_anchor or isinstance(op, tt.ReduceOp):  # A reduction gives slices only.
            self._producers.update((each, Anchor(op, each)) for each in results)

    def _link(self, value: SSAValue, receivers: Sequence[SSAValue], op: Operation) -> None:
        for receiver in receivers:
            self._forward[value].append((receiver, op))
            self._backward[receiver].append((value, op))


def kind_of(conversion: ttg.ConvertLayoutOp) -> ConversionKind:
    kind = conversion_kind(conversion.src.type, conversion.result.type)
    forced = conversion.force_warp_shuffle is not None and kind is ConversionKind.SHARED
    return ConversionKind.WARP if forced else kind


def moves_nothing(conversion: ttg.ConvertLayoutOp) -> bool:
    return layout_of(conversion.src.type) == layout_of(conversion.result.type)


def _is_anchor(op: Operation) -> bool:
    if isinstance(op, TiedOp | ttg.WarpSpecializeOp) or op.name in _TAKE_ANY_LAYOUT:
        return False
    if isinstance(op, tt.LoadOp) and only_reads(op):
        return keeps_all_threads_busy(op, op.ptr.type)
    rule = layout_rule(op)
    if not op.has_trait(LayoutRule) or rule.is_pinned(op) or is_global_access(op):
        return True
    return not (only_reads(op) or isinstance(rule, PassThrough))


def _results_fed_by(op: Operation, operand_index: int) -> Sequence[SSAValue]:
    """Unlike the layout pass, this follows small loads and unpacking too."""
    rule = layout_rule(op)
    if isinstance(rule, AnyLayout):
        return ()
    if isinstance(rule, WithinThreads | AccessLayout):
        return op.results
    return rule.results_fed_by(op, operand_index)


def _tensors(values: Sequence[SSAValue]) -> list[SSAValue]:
    return [value for value in values if encoding_of(value.type) is not None]


def _is_free(value: SSAValue) -> bool:
    return isinstance(value.owner, Operation) and isinstance(layout_rule(value.owner), AnyLayout)


def _spread(seeds: Mapping[SSAValue, Anchor], *directions: _Links) -> dict[SSAValue, Anchor]:
    """Searches breadth first, but crosses a change of encoding only when no other link is left."""
    found, frontier = dict(seeds), list(seeds)
    while frontier:
        reshaped: dict[SSAValue, Anchor] = {}
        for value in frontier:
            anchor, encoding = found[value], encoding_of(value.type)
            if isinstance(value.owner, LOOPS):
                anchor = found[value] = anchor._replace(loop=value.owner)
            for links in directions:
                for neighbour, op in links.get(value, ()):
                    if neighbour in found:
                        continue
                    if encoding_of(neighbour.type) == encoding or isinstance(
                        op, ttg.ConvertLayoutOp
                    ):
                        found[neighbour] = anchor
                        frontier.append(neighbour)
                    else:
                        reshaped.setdefault(neighbour, anchor._replace(reshaped_by=op))
        frontier = [value for value in reshaped if value not in found]
        found.update((value, reshaped[value]) for value in frontier)
    return found
