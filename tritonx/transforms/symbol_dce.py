"""Removes the private functions and other symbols that nothing refers to."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.traits import SymbolOpInterface

from tritonx.ir.internals import ops_in, ops_under
from tritonx.transforms.rewriting import RewritePass

_PRIVATE = StringAttr("private")


@dataclass(frozen=True)
class SymbolDCEPass(RewritePass):
    """Removes private symbols that no public one refers to, however indirectly."""

    name = "triton-symbol-dce"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        for table in [op for op in module.walk() if isinstance(op, ModuleOp)]:
            if module.is_ancestor(table):
                for symbol in _unreferenced(table):
                    rewriter.erase(symbol)


def _unreferenced(module: ModuleOp) -> list[Operation]:
    unseen: dict[str, Operation] = {}
    pending: list[Operation] = []
    for op in ops_in(module.body.block):
        name = op.get_attr_or_prop("sym_name")
        if isinstance(name, StringAttr) and _is_discardable(op):
            unseen[name.data] = op
        else:
            pending.append(op)
    # An op outside can name a symbol of a nested module only if that symbol is not private.
    while pending and unseen:
        op = pending.pop()
        for user in (op, *ops_under(op)):
            for attribute in (*user.properties.values(), *user.attributes.values()):
                pending += [unseen.pop(name) for name in _names_in(attribute) if name in unseen]
    return list(unseen.values())


def _is_discardable(op: Operation) -> bool:
    return (
        op.has_trait(SymbolOpInterface, value_if_unregistered=False)
        and op.get_attr_or_prop("sym_visibility") == _PRIVATE
        and all(result.first_use is None for result in op.results)
    )


def _names_in(attribute: Attribute) -> Iterator[str]:
    if isinstance(attribute, SymbolRefAttr):
        yield attribute.root_reference.data
    elif isinstance(attribute, ArrayAttr | DictionaryAttr):
        items = attribute.data if isinstance(attribute, ArrayAttr) else attribute.data.values()
        for item in items:
            yield from _names_in(item)
