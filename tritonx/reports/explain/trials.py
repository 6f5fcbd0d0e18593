"""Puts advice to the test, by making its edit in the TTIR and having Triton compile that."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, i32
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.width_causes import Cause
from tritonx.analysis.widths import vector_access, vector_accesses
from tritonx.api import parse, run, to_text
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.functions import parameters_of
from tritonx.ir.constants import DenseAttr, int_attr
from tritonx.ir.errors import Error
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import positions_of
from tritonx.ir.types import element_of, shape_of, tensor_type
from tritonx.reports.compiler import Compiler
from tritonx.reports.explain.anchors import kind_of
from tritonx.reports.explain.staging import find_stagings

NONE_NEEDED = "none needed"
NOTHING_SIMPLE = "nothing simple"
_MOST_TRIALS = 5
"""Each is a compile as far as TTGIR, which takes some tenths of a second."""


class Edit(NamedTuple):
    mended: tuple[Cause, ...] = ()
    options: tuple[tuple[str, int], ...] = ()
    passes: str = ""


OPTIMIZE = Edit(passes="triton-optimize")


class Advice(NamedTuple):
    text: str
    edit: Edit | None = None
    """The same for the compiler, where it can be made without the Python source."""


class _Outcome(NamedTuple):
    """What is compared between builds, by each op's place in the source."""

    widths: dict[object, int]
    changes: Counter[object]
    """The changes of layout outside a pipeline. A shuffle counts 1, and shared memory 2."""


class Trials:
    """Builds the first few of some edits, if there is a compiler and it has the TTIR."""

    def __init__(
        self, module: ModuleOp, edits: Iterable[Edit | None], compiler: Compiler | None
    ) -> None:
        self._outcomes: dict[Edit | None, _Outcome] = {}
        for edit in islice(dict.fromkeys(filter(None, edits)), _MOST_TRIALS):
            with suppress(Error):
                if compiler and compiler.ttir and (built := _build(edit, compiler, compiler.ttir)):
                    self._outcomes[edit] = _outcome_of(built)
        self._present = _outcome_of(module).changes if self._outcomes else Counter[object]()

    def width(self, access: Operation, edit: Edit | None) -> int | None:
        """In elements; None if the edit was not tried."""
        outcome = self._outcomes.get(edit)
        return outcome.widths.get(_origin(access)) if outcome else None

    def on_change(self, op: Operation, advice: Advice) -> str:
        """The advice on a change of layout, with what came of it if it was tried."""
        if (outcome := self._outcomes.get(advice.edit)) is None:
            return advice.text
        before, after, origin = self._present, outcome.changes, _origin(op)
        if after[origin] >= before[origin]:
            return f"{NOTHING_SIMPLE}: the usual edit was compiled, and did not remove it"
        result = "smaller" if after[origin] else "gone"
        others = ", but others appear" * bool(after - before)
        return f"{advice.text}; compiled so, this change is {result}{others}"


def _build(edit: Edit, compiler: Compiler, ttir: str) -> ModuleOp | None:
    module = parse(ttir)
    if edit.passes:
        if to_text(module) == to_text(run(module, edit.passes)):
            return None
    elif not all(_mend(module, cause) for cause in edit.mended):
        return None
    return compiler.build(to_text(module, locations=True), **dict(edit.options))


def _outcome_of(module: ModuleOp) -> _Outcome:
    ops, facts = ops_under(module), AxisInfoAnalysis(module, like_triton=True)
    widths = [(_origin(op), vector_access(op).present_width(facts)) for op in vector_accesses(ops)]
    staged = [_origin(each.op) for each in find_stagings(module, ops) if each.is_avoidable]
    changes = Counter[object](2 * staged)
    for op in ops:
        if isinstance(op, ttg.ConvertLayoutOp):
            changes[_origin(op)] += ("registers", "warp", "shared").index(kind_of(op).value)
    # Of the copies of an access, that on a fast path is the widest.
    return _Outcome(dict(sorted(widths, key=lambda each: each[1])), changes)


def _origin(op: Operation) -> object:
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
        origin = _origin(owner) if isinstance(owner, Operation) else None
        if isinstance(each, BlockArgument) and (function := each.block.parent_op()) is not None:
            origin = _origin(function), each.index
        return origin, shape_of(each.type), element_of(each.type)

    wanted = identity(value)
    for op in ops_under(ttir):
        values = parameters_of(op) if isinstance(op, tt.FuncOp) else op.results
        yield from (each for each in values if identity(each) == wanted)
