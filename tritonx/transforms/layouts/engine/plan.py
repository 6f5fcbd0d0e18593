"""A plan to remove one conversion, and the rewrite that carries it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith import ConstantOp
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.constants import DenseAttr
from tritonx.ir.internals import (
    append_operands,
    operand_uses,
    set_arguments,
    set_results,
    used_value,
)
from tritonx.ir.rewrite.edits import copy_op, insert_before, replace, set_uses
from tritonx.ir.ties import Tie, tie_into
from tritonx.ir.types import is_tensor, with_encoding
from tritonx.transforms.layouts.edits import convert_after_definition, copy_in_encoding
from tritonx.transforms.layouts.engine.copies import Copies
from tritonx.transforms.layouts.engine.slice import Slice


@dataclass(frozen=True)
class Plan:
    """Recompute `slice`, so that `conversion` can go. A hoist needs new conversions instead."""

    conversion: ConvertLayoutOp
    slice: Slice
    convert_values: Mapping[SSAValue, Attribute] = field(default_factory=dict)
    """Values to convert right after their definitions."""
    convert_uses: Mapping[Use, Attribute] = field(default_factory=dict)
    """Uses whose values to convert right before the user, for the user's copy alone."""


def apply_plan(plan: Plan, copies: Copies, rewriter: PatternRewriter) -> None:
    _Rewrite(plan, copies, rewriter).run()


class _Rewrite:
    """Makes every new value first and wires up the operands afterwards, so order is no concern."""

    def __init__(self, plan: Plan, copies: Copies, rewriter: PatternRewriter) -> None:
        self._plan = plan
        self._copies = copies
        self._rewriter = rewriter
        self._new: dict[SSAValue, SSAValue] = {}
        self._converted: dict[Use, SSAValue] = {}

    def run(self) -> None:
        plan, rewriter = self._plan, self._rewriter
        self._insert_conversions()
        ties: dict[Operation, dict[SSAValue, tuple[Tie, Attribute]]] = {}
        clones: dict[Operation, Operation | None] = {}
        for value, encoding in plan.slice.values.items():
            if (tie := tie_into(value)) is not None:
                ties.setdefault(tie.op, {})[tie.targets[0]] = tie, encoding
            elif isinstance(value, OpResult) and value.op not in clones:
                clones[value.op] = self._clone(value.op, encoding)
        added = [sorted(each.values(), key=_slot) for each in ties.values()]
        for of_one_op in added:
            self._add_targets(of_one_op)
        for of_one_op in added:
            self._add_sources([tie for tie, _ in of_one_op])
        for original, clone in clones.items():
            for old, new in zip(operand_uses(original), operand_uses(clone) if clone else ()):
                if (value := self._value_for(old)) is not used_value(old):
                    set_uses(rewriter, (new,), value)
        result = self._value_for(operand_uses(plan.conversion)[0])
        self._copies.hand_over(plan.conversion.result, result)
        replace(rewriter, plan.conversion, result)

    def _insert_conversions(self) -> None:
        plan, rewriter = self._plan, self._rewriter
        for value, encoding in plan.convert_values.items():
            conversion = convert_after_definition(rewriter, value, encoding)
            conversion.location = plan.conversion.location
            self._new[value] = conversion.result
        for use, encoding in plan.convert_uses.items():
            conversion = ConvertLayoutOp(used_value(use), encoding)
            conversion.location = plan.conversion.location
            self._converted[use] = insert_before(rewriter, conversion, use.operation).result

    def _clone(self, op: Operation, encoding: Attribute) -> Operation | None:
        """The op's copy, unless it has no operands to wire up."""
        rewriter = self._rewriter
        if (
            isinstance(op, ConstantOp)
            and isinstance(op.value, DenseAttr)
            and op.value.splat is not None
        ):
            # As in Triton: the clean-up folds the pair, and later slices of this phase see it.
            constant = insert_before(rewriter, copy_op(op), op)
            conversion = insert_before(rewriter, ConvertLayoutOp(constant.result, encoding), op)
            self._note(op.result, encoding, conversion.result)
            return None
        clone = insert_before(rewriter, copy_in_encoding(op, encoding), op)
        hoisted_over = any(use in self._converted for use in operand_uses(op))
        for old, new in zip(op.results, clone.results):
            if hoisted_over:
                # Not offered for reuse, so that the next conversion is hoisted over the op too.
                self._new[old] = new
            elif is_tensor(old.type):
                self._note(old, encoding, new)
        return clone

    def _add_targets(self, ties: Sequence[tuple[Tie, Attribute]]) -> None:
        arguments: dict[Block, list[BlockArgument]] = {}
        results: list[OpResult] = []
        for tie, encoding in ties:
            for old in tie.targets:
                new_type = with_encoding(old.type, encoding)
                if isinstance(old, BlockArgument):
                    new = BlockArgument(new_type, old.block, 0, old.location)
                    arguments.setdefault(old.block, []).append(new)
                else:
                    results.append(new := OpResult(new_type, tie.op, 0))
                self._note(old, encoding, new)
        for block, added in arguments.items():
            set_arguments(block, [*block.args, *added])
        op = ties[0][0].op
        set_results(op, [*op.results, *results])
        self._rewriter.notify_op_modified(op)

    def _add_sources(self, ties: Sequence[Tie]) -> None:
        for sources in zip(*(tie.sources for tie in ties)):
            append_operands(sources[0].operation, [*map(self._value_for, sources)])
            self._rewriter.notify_op_modified(sources[0].operation)

    def _note(self, old: SSAValue, encoding: Attribute, new: SSAValue) -> None:
        self._new[old] = new
        self._copies.add(old, encoding, new)

    def _value_for(self, use: Use) -> SSAValue:
        """What the copy of `use` reads: a new value, a copy that it can see, or the old value."""
        old, slice = used_value(use), self._plan.slice
        found = self._converted.get(use) or self._new.get(old)
        if found is not None:
            return found
        reused = slice.reused.get(old)
        visible = reused is not None and self._copies.dominance.dominates(reused, use.operation)
        return reused if reused is not None and visible else old


def _slot(entry: tuple[Tie, Attribute]) -> int:
    return entry[0].sources[0].index
