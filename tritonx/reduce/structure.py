"""Reductions that remove functions, ops, results, arguments, operands and attributes.

Each is a pair of functions: one lists the places where it applies, and the other edits any run of
those places at once. An edit need not be valid, since the search verifies its result.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, ModuleOp, StringAttr
from xdsl.ir import Operation, SSAValue, Use
from xdsl.irdl import OptionalDef
from xdsl.traits import IsTerminator

from tritonx.dialects import arith, scf, tt
from tritonx.dialects.arith.folding import filled
from tritonx.ir.constants import float_attr, int_attr
from tritonx.ir.effects import is_dead_if_unused, is_effect_free
from tritonx.ir.internals import ops_in, ops_under, set_arguments, set_results, used_value
from tritonx.ir.interning import is_ours
from tritonx.ir.rewrite.edits import insert_before, replace_uses
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import element_of, is_float, is_integer
from tritonx.reduce.editor import (
    Editor,
    drop_operands,
    entry_blocks,
    has_signature,
    scopes_in,
    set_signature,
)

_MOST_ANCESTORS = 16
"""How many values `bypass` looks back over: enough for a cast, a reduction and a broadcast."""


def symbols(module: ModuleOp) -> list[Operation]:
    return [op for op in ops_under(module) if isinstance(op.parent_op(), ModuleOp)]


def drop_symbols(editor: Editor, ops: Sequence[Operation]) -> None:
    """A function without callers becomes a kernel, so that it is still run."""
    for op in reversed(ops):
        for user in {*editor.callers(op)} - {op}:
            editor.cut(user)
        editor.cut(op)
    for function in filter(entry_blocks, symbols(editor.module)):
        if "sym_visibility" in function.properties and not editor.callers(function):
            function.properties["sym_visibility"] = StringAttr("public")


def computations(module: ModuleOp) -> list[Operation]:
    """The ops in functions but for constants and terminators, each after the ops inside it."""
    return [op for op in editable_ops(module) if not isinstance(op, arith.ConstantOp)]


def constants(module: ModuleOp) -> list[Operation]:
    """Those that a loop counts with are left out, since it is hard to follow without them."""
    ops = (op for op in editable_ops(module) if isinstance(op, arith.ConstantOp))
    return [op for op in ops if not any(map(_starts_or_steps_loop, op.result.uses))]


def _starts_or_steps_loop(use: Use) -> bool:
    loop = use.operation
    return isinstance(loop, scf.ForOp) and used_value(use) in (loop.lower_bound, loop.step)


def effects(module: ModuleOp) -> list[Operation]:
    return [op for op in editable_ops(module) if not op.regions and not is_dead_if_unused(op)]


def editable_ops(root: Operation) -> Iterator[Operation]:
    """A combiner is left whole. Cut up, it would make a result depend on the order of elements."""
    for op in (op for region in root.regions for block in region.blocks for op in ops_in(block)):
        if op.regions and not isinstance(op, tt.ReduceOp | tt.ScanOp):
            yield from editable_ops(op)
        if not isinstance(root, ModuleOp) and not op.has_trait(IsTerminator):
            yield op


def cut(editor: Editor, ops: Sequence[Operation]) -> None:
    """An op with regions stays while it holds an op that is to stay, unless it is the only one."""
    chosen = set(ops)
    for op in ops:
        inner = (each for each in editable_ops(op) if not isinstance(each, arith.ConstantOp))
        if len(ops) > 1 and isinstance(op, TiedOp) and not all(each in chosen for each in inner):
            chosen.remove(op)
    for op in reversed(ops):
        if op in chosen and editor.module.is_ancestor(op):
            editor.cut(op)


def bypass(editor: Editor, ops: Sequence[Operation], *, skip: int = 0) -> None:
    """Replaces each result by the nearest value of its type, but `skip`, that it comes from."""
    for op in ops:
        ancestors = _ancestors(op)
        for result in op.results:
            sources = [each for each in ancestors if each.type == result.type]
            if len(sources) > skip:
                replace_uses(editor.rewriter, result, sources[skip])


def _ancestors(op: Operation) -> list[SSAValue]:
    found: dict[SSAValue, None] = {}
    pending = deque(op.operands)
    while pending and len(found) < _MOST_ANCESTORS:
        if (value := pending.popleft()) not in found:
            found[value] = None
            pending += value.owner.operands if isinstance(value.owner, Operation) else ()
    return [*found]


def make_constant(editor: Editor, ops: Sequence[Operation], *, number: int) -> None:
    for result in (result for op in ops for result in op.results if result.first_use):
        element = element_of(result.type)
        if is_float(element) or is_integer(element):
            scalar = (float_attr if is_float(element) else int_attr)(number, element)
            constant = insert_before(editor.rewriter, filled(result.type, scalar), result.op)
            replace_uses(editor.rewriter, result, constant.result)


def function_results(module: ModuleOp) -> list[tuple[Operation, int]]:
    types = ((op, op.properties["function_type"]) for op in symbols(module) if has_signature(op))
    return [
        (op, i) for op, t in types if isinstance(t, FunctionType) for i in range(len(t.outputs))
    ]


def drop_results(editor: Editor, places: Sequence[tuple[Operation, int]]) -> None:
    for function, indices in grouped(places):
        signature: Any = function.properties["function_type"]
        set_signature(function, outputs=without(signature.outputs.data, indices))
        for end in (block.last_op for block in function.regions[0].blocks):
            if is_exit(end):
                drop_operands(end, indices)
        for call in editor.callers(function):
            editor.disconnect((call.results[index] for index in indices), call)
            set_results(call, without(call.results, indices))


def unused_arguments(module: ModuleOp) -> list[tuple[Operation, int]]:
    return [
        (scope, index)
        for scope in scopes_in(module)
        for index, alike in enumerate(zip(*(block.args for block in entry_blocks(scope))))
        if not any(argument.first_use for argument in alike)
    ]


def drop_arguments(editor: Editor, places: Sequence[tuple[Operation, int]]) -> None:
    for scope, indices in grouped(places):
        for block in entry_blocks(scope):
            set_arguments(block, without(block.args, indices))
        for caller in editor.callers(scope):
            drop_operands(caller, indices)
        if isinstance(hints := scope.properties.get("arg_attrs"), ArrayAttr):
            scope.properties["arg_attrs"] = ArrayAttr(without(hints.data, indices))
        if has_signature(scope):
            set_signature(scope, inputs=entry_blocks(scope)[0].arg_types)


def optional_operands(module: ModuleOp) -> list[tuple[Operation, int]]:
    """Such as masks and tokens. The verifier tells which of these an op can really do without."""
    ops = (op for op in editable_ops(module) if not op.regions and not is_effect_free(op))
    return [(op, index) for op in ops for index in range(len(op.operands))]


def drop_optional_operands(_: Editor, places: Sequence[tuple[Operation, int]]) -> None:
    for op, indices in grouped(places):
        drop_operands(op, indices)


def attributes(module: ModuleOp) -> list[tuple[Operation, str | int]]:
    """The name of each attribute that an op may lack, and the index of each argument with some."""
    places: list[tuple[Operation, str | int]] = []
    for op in ops_under(module):
        hints: Any = op.properties.get("arg_attrs", ())
        places += [(op, index) for index, each in enumerate(hints) if each.data]
        places += [(op, name) for name in (*op.attributes, *_optional_properties(op))]
    return places


def _optional_properties(op: Any) -> list[str]:
    known = op.SIGNATURE.properties if is_ours(type(op)) and not op.regions else {}
    may_go = (
        n for n, d in known.items() if isinstance(d, OptionalDef) or n in op.SIGNATURE.defaults
    )
    return [n for n in may_go if op.properties.get(n) not in (None, known[n].default_value)]


def drop_attributes(_: Editor, places: Sequence[tuple[Operation, str | int]]) -> None:
    for op, keys in grouped(places):
        op.attributes = {name: each for name, each in op.attributes.items() if name not in keys}
        defaults = op.SIGNATURE.defaults if is_ours(type(op)) else {}
        op.properties = defaults | {n: each for n, each in op.properties.items() if n not in keys}
        if isinstance(hints := op.properties.get("arg_attrs"), ArrayAttr):
            kept = (DictionaryAttr({}) if i in keys else each for i, each in enumerate(hints))
            op.properties["arg_attrs"] = ArrayAttr(kept)


def is_exit(op: Operation | None) -> TypeGuard[Operation]:
    return op is not None and op.has_trait(IsTerminator) and not op.successors


def grouped(places: Sequence[tuple[Any, Any]]) -> Iterator[tuple[Any, set[Any]]]:
    groups = defaultdict[Any, set[Any]](set)
    for op, key in places:
        groups[op].add(key)
    return iter(groups.items())


def without(items: Sequence[Any], indices: set[int]) -> tuple[Any, ...]:
    return tuple(item for index, item in enumerate(items) if index not in indices)
