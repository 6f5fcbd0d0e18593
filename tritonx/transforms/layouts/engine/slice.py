"""The backward slice: what would have to be recomputed for a use to get another layout.

The walk follows uses to their definitions, asking each op's `LayoutRule` what its operands need.
Two rules decide where it ends:

- A value that already has the wanted encoding stays out of the slice. Its layout is recorded all
  the same, so a second path that wants another layout of it is a conflict.
- A value with a copy in the wanted layout that dominates the use stays out too, and costs nothing.
  This is decided for each use: if one use cannot see the copy, the value is recomputed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue, Use

from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.internals import operand_uses, used_value
from tritonx.ir.ties import tie_into
from tritonx.ir.tracing import is_tracing, trace
from tritonx.ir.types import encoding_of
from tritonx.transforms.layouts.engine.copies import Copies
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.refusals import (
    Anchored,
    Argument,
    Conflict,
    LoopResult,
    NoRule,
    Refusal,
)

Stop = Callable[[Operation], bool]
"""Says at which ops the walk ends. Their results are in the slice; their operands are not."""

Wanted = list[tuple[Use, Attribute]]
"""The uses that a walk has yet to visit, with the encoding that each needs."""


@dataclass(frozen=True)
class Slice:
    values: Mapping[SSAValue, Attribute]
    """The values to recompute, with their new encodings, in the order of their discovery."""
    layouts: Mapping[SSAValue, Attribute]
    """The encoding wanted of every value that the walk reached, in the slice or not."""
    reused: Mapping[SSAValue, SSAValue]
    """The existing copies at which the walk ended."""

    def without(self, *dropped: SSAValue) -> "Slice":
        kept = dict(self.values)
        for value in dropped:
            kept.pop(value, None)
        return Slice(MappingProxyType(kept), self.layouts, self.reused)

    def traced(self, conversion: ConvertLayoutOp) -> "Slice":
        """The slice itself, after saying what it holds under `-debug-only`."""
        if is_tracing():
            text = "needs {values} again in {layout}" + ", and reuses {copies}" * bool(self.reused)
            values, copies, layout = [*self.values], [*self.reused.values()], conversion.result.type
            trace(conversion, "slice", text, values=values, copies=copies, layout=layout.encoding)
        return self


class Slicer:
    """Grows one slice from any number of uses. It changes no IR."""

    def __init__(self, policy: Policy, copies: Copies) -> None:
        self._policy = policy
        self._copies = copies
        self._values: dict[SSAValue, Attribute] = {}
        self._layouts: dict[SSAValue, Attribute] = {}
        self._reused: dict[SSAValue, SSAValue] = {}
        self.found: list[SSAValue] = []
        """The values so far. It may be iterated over while the slice grows."""
        self.longest = 0
        """The most values that the slice has had at the end of a walk."""

    def encoding_for(self, value: SSAValue) -> Attribute:
        return self._layouts[value]

    def freeze(self) -> Slice:
        return Slice(*(MappingProxyType(dict(table)) for table in self._tables()))

    def mark(self) -> tuple[int, ...]:
        return tuple(map(len, self._tables()))

    def undo_to(self, mark: tuple[int, ...]) -> None:
        for table, size in zip(self._tables(), mark):
            while len(table) > size:
                table.popitem()
        del self.found[len(self._values) :]

    def extend(
        self, use: Use, encoding: Attribute, stop: Stop | None = None, *, vetted: bool = True
    ) -> Refusal | None:
        """Adds what `use` needs to get `encoding`. After a refusal the slice is as it was.

        Without `vetted`, it is for the caller to judge which ops may be recomputed.
        """
        mark, pending, seen = self.mark(), [(use, encoding)], {(use, encoding)}
        while pending:
            outcome = self.visit(*pending.pop(), stop, vetted)
            if isinstance(outcome, Refusal):
                self.longest = max(self.longest, len(self.found))
                self.undo_to(mark)
                return outcome
            for wanted in outcome:
                if wanted not in seen:
                    seen.add(wanted)
                    pending.append(wanted)
        self.longest = max(self.longest, len(self.found))
        return None

    def _tables(self) -> tuple[dict[SSAValue, Any], ...]:
        return self._values, self._layouts, self._reused

    def visit(
        self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool
    ) -> Wanted | Refusal:
        value = used_value(use)
        if (current := encoding_of(value.type)) is None:
            return []
        if conflict := self._record(value, encoding):
            return conflict
        if current == encoding:
            return []
        if (copy := self._copies.usable_by(use.operation, value, encoding)) is not None:
            self._reused[value] = copy
            return []
        return self.recompute(value, encoding, stop, vetted)

    def recompute(
        self, value: SSAValue, encoding: Attribute, stop: Stop | None, vetted: bool
    ) -> Wanted | Refusal:
        """Adds one value to the slice, and says what its definition needs in turn."""
        op = holder_of(value)
        if not has_layout(value.type):
            return NoRule(op)
        if (tie := tie_into(value)) is not None:
            if not self._policy.crosses(tie, value):
                return LoopResult(op)
            self._add(value, encoding)
            if stop is not None and value.owner is op and stop(op):
                return []
            return [(source, encoding) for source in tie.sources]
        if isinstance(value, BlockArgument):
            return Argument(op)
        stops = stop is not None and stop(op)
        if vetted and not self._policy.may_recompute(op):
            return Anchored(op)
        for result in (value, *op.results):
            if encoding_of(result.type) is not None:
                if conflict := self._record(result, encoding):
                    return conflict
                self._add(result, encoding)
        return self._operands_for(op, encoding, stops)

    def _operands_for(self, op: Operation, encoding: Attribute, stops: bool) -> Wanted | Refusal:
        uses, rule = operand_uses(op), self._policy.rule(op)
        if isinstance(op, ConvertLayoutOp) and _only_reorders_registers(op):
            return [(uses[0], encoding)]
        if rule.is_free(op, encoding):
            for operand in op.operands if rule.relies_on_operands(op, encoding) else ():
                kept = encoding_of(operand.type)
                if kept is not None and (conflict := self._record(operand, kept)):
                    return conflict
            return []
        if stops:
            return []
        needed = rule.operand_encodings(op, encoding)
        if needed is None:
            return NoRule(op)
        return [(uses[index], each) for index, each in needed.items()]

    def _record(self, value: SSAValue, encoding: Attribute) -> Conflict | None:
        earlier = self._layouts.setdefault(value, encoding)
        return (
            None if earlier == encoding else Conflict(holder_of(value), value, (earlier, encoding))
        )

    def _add(self, value: SSAValue, encoding: Attribute) -> None:
        if value not in self._values:
            self._values[value] = encoding
            self.found.append(value)


def holder_of(value: SSAValue) -> Operation:
    """The op that defines a value, or whose region has it as an argument."""
    holder = value.op if isinstance(value, OpResult) else value.owner.parent_op()
    assert holder is not None
    return holder


def _only_reorders_registers(conversion: ConvertLayoutOp) -> bool:
    types = conversion.src.type, conversion.result.type
    return has_layout(types[0]) and conversion_kind(*types) is ConversionKind.REGISTERS
