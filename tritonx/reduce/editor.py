"""Removes parts of a module and mends the ends, so that what remains is valid and observable.

Where `%b` goes from `%a -> %b -> %c`, the op of `%c` reads a new argument of the function, and
`%a` becomes a result of the function. So any set of ops can be cut out of a kernel, and a wrong
rewrite of the others still shows.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint
from xdsl.traits import IsolatedFromAbove

from tritonx.dialects import arith, tt
from tritonx.dialects.tt.base import enclosing
from tritonx.dialects.tt.types import SCALAR_OR_TENSOR
from tritonx.ir.bridge.twins import values_of
from tritonx.ir.constants import FALSE, int_array, ints_of
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS
from tritonx.ir.internals import append_operands, keep_operands, ops_under, set_arguments, uses_of
from tritonx.ir.rewrite.edits import insert_before, is_dead, replace_uses
from tritonx.ir.types import element_of, is_integer


class Editor:
    """One edit of a module. A *scope* is an op that is isolated from above, such as a function."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.rewriter = PatternRewriter(InsertPoint.at_end(module.body.block))
        self._use_counts: dict[SSAValue, int] = {}
        self._was_dead = set(filter(is_dead, ops_under(module)))
        self._references = defaultdict[Attribute | None, list[Operation]](list)
        self._new_arguments = defaultdict[Operation, dict[BlockArgument, None]](dict)
        for op in ops_under(module):
            if not _is_scope(op) and not isinstance(op, arith.ConstantOp):
                self._use_counts.update((value, len(uses_of(value))) for value in values_of([op]))
            for each in op.properties.values():
                if type(each) is SymbolRefAttr:
                    self._references[each.root_reference].append(op)

    def callers(self, scope: Operation) -> list[Operation]:
        """The ops that name a symbol. The partitions of warp specialization call themselves."""
        if (name := scope.get_attr_or_prop("sym_name")) is None:
            return [scope]
        return [op for op in self._references[name] if self.module.is_ancestor(op)]

    def new_argument(self, type: Attribute, user: Operation) -> SSAValue:
        """A new argument of the scope around `user`. `finish` adds it to the signature."""
        inner = next(op for op in enclosing(user) if _is_scope(op.parent_op()))
        scope, region = inner.parent_op(), inner.parent_region()
        assert scope is not None and region is not None
        argument = BlockArgument(type, region.blocks[0], 0, UNKNOWN_LOC)
        self._new_arguments[scope][argument] = None
        return argument

    def disconnect(self, values: Iterable[SSAValue], near: Operation) -> None:
        """Whatever uses one of the values reads a new argument instead."""
        for value in values:
            if value.first_use is not None:
                replace_uses(self.rewriter, value, self.new_argument(value.type, near))

    def cut(self, op: Operation) -> None:
        self.disconnect(op.results, op)
        self.rewriter.erase(op)

    def erase_dead_ops(self, kind: type[Operation] = Operation) -> None:
        """An op that was dead all along stays, since a pass may crash on it all the same."""
        for op in reversed(ops_under(self.module)):
            if isinstance(op, kind) and op not in self._was_dead and is_dead(op):
                self.rewriter.erase(op)

    def observe_cut_ends(self) -> None:
        """Returns each value that has lost a use or, where it cannot, prints it."""
        self.erase_dead_ops(arith.ConstantOp)
        by_block = defaultdict[Any, list[SSAValue]](list)
        for value in values_of(ops_under(self.module)):
            if len(uses_of(value)) < self._use_counts.get(value, 0):
                owner = value.owner
                by_block[owner if isinstance(owner, Block) else owner.parent].append(value)
        for block, values in by_block.items():
            function, end = block.parent_op(), block.last_op
            if self._can_return_more(function):
                returned = set(end.operands)
                append_operands(end, [value for value in values if value not in returned])
                set_signature(function, outputs=end.operand_types)
            else:
                for value in values:
                    if SCALAR_OR_TENSOR.accepts(value.type):
                        insert_before(self.rewriter, _print_op(value), end)

    def _can_return_more(self, op: Operation) -> bool:
        is_plain = isinstance(op.properties.get("function_type"), FunctionType)
        return is_plain and len(op.regions[0].blocks) == 1 and not self.callers(op)

    def finish(self) -> None:
        """Adds the new arguments to their scopes, whose callers then need new arguments too."""
        for _ in range(_DEEPEST_CALL):
            pending, self._new_arguments = self._new_arguments, defaultdict(dict)
            for scope, arguments in pending.items():
                self._add_arguments(scope, [each for each in reversed(arguments) if each.first_use])

    def _add_arguments(self, scope: Operation, new: Sequence[BlockArgument]) -> None:
        for block in entry_blocks(scope):
            added = (a if a.block is block else BlockArgument(a.type, block, 0) for a in new)
            set_arguments(block, [*block.args, *added])
        if has_signature(scope) and new:
            set_signature(scope, inputs=entry_blocks(scope)[0].arg_types)
        for caller in self.callers(scope):
            _resize_segment(caller, len(caller.operands) - 1, len(new))
            append_operands(caller, [self.new_argument(each.type, caller) for each in new])


_DEEPEST_CALL = 16
"""Only recursion goes deeper. Arguments are then left out, and the verifier refuses the edit."""


def entry_blocks(op: Operation) -> list[Block]:
    return [region.first_block for region in op.regions if region.first_block is not None]


def scopes_in(module: ModuleOp) -> list[Operation]:
    return [op for op in ops_under(module) if _is_scope(op) and not isinstance(op, ModuleOp)]


def _is_scope(op: Operation | None) -> bool:
    return op is not None and op.has_trait(IsolatedFromAbove, value_if_unregistered=False)


def has_signature(op: Operation) -> bool:
    return "function_type" in op.properties


def set_signature(
    function: Operation,
    inputs: Sequence[Attribute] | None = None,
    outputs: Sequence[Attribute] | None = None,
) -> None:
    """New inputs come last and have no attributes. New outputs leave no result an attribute."""
    old: Any = function.properties["function_type"]
    if outputs is not None:
        function.properties.pop("res_attrs", None)
    inputs = [*old.inputs] if inputs is None else inputs
    if isinstance(old, FunctionType):
        new = FunctionType.from_lists(inputs, [*old.outputs] if outputs is None else outputs)
    else:
        new = old.replace(inputs=tuple(inputs))
    function.properties["function_type"] = new
    if isinstance(hints := function.properties.get("arg_attrs"), ArrayAttr):
        padding = [DictionaryAttr({})] * (len(inputs) - len(hints))
        function.properties["arg_attrs"] = ArrayAttr([*hints, *padding])


def drop_operands(op: Operation, indices: Iterable[int]) -> None:
    dropped = set(indices)
    for index in sorted(dropped, reverse=True):
        _resize_segment(op, index, -1)
    keep_operands(op, [index for index in range(len(op.operands)) if index not in dropped])


def _resize_segment(op: Operation, operand: int, change: int) -> None:
    """An op with several optional groups of operands keeps a list of their sizes."""
    if OPERAND_SEGMENTS in op.properties:
        sizes = [*ints_of(op.properties[OPERAND_SEGMENTS])]
        sizes[next(i for i in range(len(sizes)) if operand < sum(sizes[: i + 1]))] += change
        op.properties[OPERAND_SEGMENTS] = int_array(tuple(sizes))


def _print_op(value: SSAValue) -> Operation:
    is_signed = int_array((int(is_integer(element_of(value.type))),))
    return tt.PrintOp.make(
        (value,), (), {"prefix": StringAttr(""), "hex": FALSE, "isSigned": is_signed}
    )
