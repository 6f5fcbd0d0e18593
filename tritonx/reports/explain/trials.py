"""Puts advice to the test, by making its edit in the TTIR and having Triton compile that."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, i32
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tritonx.analysis.width_causes import Cause
from tritonx.api import parse, to_text
from tritonx.dialects import arith, tt
from tritonx.dialects.functions import parameters_of
from tritonx.ir.constants import DenseAttr, int_attr
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import positions_of
from tritonx.ir.types import element_of, shape_of, tensor_type
from tritonx.reports.compiler import Compiler

NONE_NEEDED = "none needed"
NOTHING_SIMPLE = "nothing simple"
_MOST_TRIALS = 4
"""Each is a compile as far as TTGIR, which takes some tenths of a second."""


class Edit(NamedTuple):
    mended: tuple[Cause, ...] = ()
    options: tuple[tuple[str, int], ...] = ()


class Advice(NamedTuple):
    text: str
    edit: Edit | None = None
    """The same for the compiler, where it can be made without the Python source."""


def builds_for(edits: Iterable[Edit | None], compiler: Compiler | None) -> dict[Edit, ModuleOp]:
    """The finished TTGIR after each of the first few edits, as far as it can be had."""
    builds: dict[Edit, ModuleOp] = {}
    for edit in islice(dict.fromkeys(filter(None, edits)), _MOST_TRIALS):
        if compiler is not None and compiler.ttir is not None:
            module = parse(compiler.ttir)
            if all(_mend(module, cause) for cause in edit.mended):
                built = compiler.build(to_text(module, locations=True), **dict(edit.options))
                builds |= {} if built is None else {edit: built}
    return builds


def origin_of(op: Operation) -> tuple[object, ...]:
    """What an op has in common with its counterparts in other builds of the kernel."""
    return tuple(positions_of(op.location))


def _mend(ttir: ModuleOp, cause: Cause) -> bool:
    """Says whether the TTIR has the value."""
    hints = {name: DenseAttr.of(tensor_type((len(n),), i32), n) for name, n in cause.hints.items()}
    for value in (values := [*_counterparts(ttir, cause.value)]):
        owner = value.owner
        if cause.kind == "stride":
            one = arith.ConstantOp(int_attr(1, value.type))
            at = InsertPoint.after if isinstance(owner, Operation) else InsertPoint.at_start
            Rewriter.insert_op(one, at(owner))  # pyright: ignore[reportArgumentType]
            value.replace_all_uses_with(one.result)
        elif isinstance(owner, Operation):
            owner.attributes |= hints
        elif isinstance(kernel := owner.parent_op(), tt.FuncOp):
            known = [dict(each.data) for each in kernel.arg_attrs or ()] or [{} for _ in owner.args]
            known[owner.args.index(value)]["tt.divisibility"] = int_attr(cause.size)
            kernel.arg_attrs = ArrayAttr(map(DictionaryAttr, known))
    return bool(values)


def _counterparts(ttir: ModuleOp, value: SSAValue) -> Iterator[SSAValue]:
    def identity(each: SSAValue) -> object:
        owner = each.owner
        origin = origin_of(owner) if isinstance(owner, Operation) else None
        if isinstance(each, BlockArgument) and (function := each.block.parent_op()) is not None:
            origin = origin_of(function), each.index
        return origin, shape_of(each.type), element_of(each.type)

    wanted = identity(value)
    for op in ops_under(ttir):
        values = parameters_of(op) if isinstance(op, tt.FuncOp) else op.results
        yield from (each for each in values if identity(each) == wanted)
