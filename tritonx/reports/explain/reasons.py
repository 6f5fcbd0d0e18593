"""Says in a kernel author's words what fixes the layout on each side of a change."""

from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from tritonx.dialects import tt, ttg
from tritonx.dialects.dots import DOTS
from tritonx.dialects.functions import is_function
from tritonx.ir.effects import only_reads
from tritonx.ir.locations import name_in
from tritonx.ir.types import with_encoding
from tritonx.reports.explain.anchors import Anchor, Anchors, moves_nothing
from tritonx.reports.explain.staging import Staging, StagingKind
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import short_place, source_position
from tritonx.transforms.layouts.engine import refusals
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.policy import ATOMICS, DESCRIPTOR_LOADS
from tritonx.transforms.layouts.engine.rematerialize import Rematerialize

SAME_LAYOUTS = "both layouts put every element in the same register, so it moves nothing"
_NOUNS = {
    **dict.fromkeys(DOTS, "dot"),
    **dict.fromkeys((*ATOMICS, "amdg.buffer_atomic_rmw", "amdg.buffer_atomic_cas"), "atomic"),
    **dict.fromkeys((*DESCRIPTOR_LOADS, "ttng.async_tma_copy_global_to_local"), "descriptor load"),
    **dict.fromkeys(("tt.load", "amdg.buffer_load", "amdg.buffer_load_to_local"), "load"),
    **dict.fromkeys(("tt.store", "amdg.buffer_store"), "store"),
    **dict.fromkeys(("scf.for", "scf.while"), "loop"),
    **dict.fromkeys(("tt.trans", "amdg.in_thread_transpose"), "transpose"),
    **dict.fromkeys(("ttng.tmem_store", "ttng.tmem_alloc"), "write to tensor memory"),
    **dict.fromkeys(("arith.divsi", "arith.divui"), "division"),
    **dict.fromkeys(("arith.remsi", "arith.remui"), "remainder"),
    "arith.select": "tl.where",
    "arith.cmpi": "comparison",
    "arith.subi": "subtraction",
    "tt.get_program_id": "program id",
    **dict.fromkeys(
        ("tt.descriptor_store", "ttng.async_tma_copy_local_to_global"), "descriptor store"
    ),
    "tt.expand_dims": "new axis",
    "tt.broadcast": "broadcast",
    "tt.reshape": "reshape",
    "tt.reduce": "reduction",
    "tt.scan": "scan",
    "tt.gather": "gather",
    "tt.join": "join",
    "tt.split": "split",
    "tt.call": "call",
    "tt.return": "return",
    "ttg.async_copy_global_to_local": "load",
    "ttg.local_load": "read of shared memory",
    "ttg.convert_layout": "conversion",
    "ttng.tmem_load": "read of the dot's accumulator",
}
_LARGEST_SLICE = 200
"""The layout pass is not asked about more values than this, so that the time stays linear."""


class Reason(NamedTuple):
    text: str
    blamed: tuple[Operation, ...]
    cause: str = ""


class _Sentence:
    """Collects the ops that a sentence names."""

    def __init__(self) -> None:
        self._named: dict[Operation, None] = {}

    def name(self, op: Operation) -> str:
        self._named[op] = None
        return mention(op)

    def way_from(self, anchor: Anchor) -> str:
        return "" if anchor.reshaped_by is None else f" (through {self.name(anchor.reshaped_by)})"

    def finish(self, text: str, cause: str = "") -> Reason:
        return Reason(text, tuple(self._named), cause)


def noun_for(op_name: str) -> str:
    name = op_name.replace("amdgpu.", "amdg.")
    return _NOUNS.get(name, name)


def mention(op: Operation) -> str:
    """Such as "the dot at attention.py:27"."""
    noun = "function" if is_function(op) else noun_for(op.name)
    if isinstance(op, tt.LoadOp) and not only_reads(op):
        noun = "volatile load"
    position = source_position(op)
    return f"the {noun}" if position is None else f"the {noun} at {short_place(position)}"


def name_of(value: SSAValue) -> str | None:
    """The value's variable in Python or, for an argument without one, its name in the IR."""
    if isinstance(value, OpResult):
        return name_in(value.op.location)
    assert isinstance(value, BlockArgument)
    parent = value.block.parent_op()
    return name_in(value.location) or (
        f"%arg{value.index}" if parent and is_function(parent) else None
    )


def subject_of(value: SSAValue) -> str:
    """Such as "`width`", or "`start` from the load at k.py:7"."""
    name = name_of(value)
    if not isinstance(value, OpResult):
        return "a block's argument" if name is None else f"`{name}`"
    return f"{'the result of' if name is None else f'`{name}` from'} {mention(value.op)}"


def conversion_reason(
    conversion: ttg.ConvertLayoutOp, anchors: Anchors, planner: Rematerialize
) -> Reason:
    """Conversions must come in program order, as `planner` remembers those that stay."""
    sentence = _Sentence()
    first = _first_side(conversion, anchors, sentence)
    second = _second_side(conversion, anchors, sentence)
    text = f"{first}, and {second}"
    if (source := anchors.upstream.get(conversion.src)) is None:
        cause, clause = _why_not_recomputed(conversion, anchors, planner, sentence)
        text = f"{text}; {clause}"
    elif anchors.ahead(conversion.result) is None or conversion.src.type == conversion.result.type:
        cause = "removable"
    else:
        cause = _cause_upstream(source)
    if cause not in ("removable", "replaceable"):
        planner.keep(conversion)
    if moves_nothing(conversion):
        return Reason(SAME_LAYOUTS, (), cause)
    return sentence.finish(text, cause)


def _first_side(conversion: ttg.ConvertLayoutOp, anchors: Anchors, sentence: _Sentence) -> str:
    if (anchor := anchors.behind(conversion.src)) is None:
        if conversion.src in anchors.inherited:
            return "the first layout is left by a conversion that moves nothing"
        return "nothing fixes the first layout"
    it, way = sentence.name(anchor.op), sentence.way_from(anchor)
    if conversion.src not in anchors.upstream:
        return f"the first layout is that of {it}{way}"
    if is_function(anchor.op):
        return f"an argument of {it} comes in the first layout{way}"
    carried = "" if anchor.loop is None else f", which {sentence.name(anchor.loop)} carries"
    return f"{it} fixes the first layout{way}{carried}"


def _second_side(conversion: ttg.ConvertLayoutOp, anchors: Anchors, sentence: _Sentence) -> str:
    if (anchor := anchors.ahead(conversion.result)) is None:
        return "nothing needs the second"
    it, way = sentence.name(anchor.op), sentence.way_from(anchor)
    if conversion.result not in anchors.downstream:
        return f"it meets values in the second, which is that of {it}{way}"
    return f"{it} needs the second{way}"


def _cause_upstream(source: Anchor) -> str:
    if source.loop is not None:
        return "loop-result"
    if is_function(source.op):
        return "argument"
    return "no-rule" if isinstance(source.op, tt.ReduceOp) else "anchor"


def _why_not_recomputed(
    conversion: ttg.ConvertLayoutOp, anchors: Anchors, planner: Rematerialize, sentence: _Sentence
) -> tuple[str, str]:
    """The cause and a clause, for a value that no anchor stops from being computed again."""
    if anchors.has_more_ancestors(conversion.src, _LARGEST_SLICE):
        return "too-costly", f"recomputing it would take over {_LARGEST_SLICE} ops"
    match planner.plan(conversion):
        case Plan(slice=slice):
            if any(isinstance(value.owner, ttg.ConvertLayoutOp) for value in slice.values):
                return "replaceable", "an earlier conversion could lead straight to the second"
            return "removable", "it could as well be computed in the second"
        case refusals.TooCostly(blamed=op, recompute_cost=recompute, convert_cost=convert):
            costs = f"{recompute:,} against {convert:,} for converting"
            return "too-costly", f"recomputing it would cost {costs}, most in {sentence.name(op)}"
        case refusals.Conflict(blamed=op, value=value, encodings=encodings):
            one, other = contrast(*(with_encoding(value.type, each) for each in encodings))
            name = name_in(op.location)
            subject = f"{'the result of' if name is None else f'`{name}` from'} {sentence.name(op)}"
            return "conflict", f"recomputing it needs two layouts of {subject} ({one}; {other})"
        case refusals.Duplicates(blamed=op):
            return "duplicate", f"a second copy of {sentence.name(op)} could round differently"
        case refusals.SlowerLoad(blamed=op):
            return "slower-load", f"{sentence.name(op)} would be slower in the second"
        case refusals.LoopResult(blamed=op):
            return "loop-result", f"{sentence.name(op)} would have to carry it in both"
        case refusals.NoRule(blamed=op):
            return "no-rule", f"{sentence.name(op)} cannot give the second"
        case refusals.Recreated():
            return "recreated", "recomputing it would need a conversion like this one"
        case refusals.NotApplicable():
            return "dot-operand", "Triton never recomputes the operand of a dot"
        case refusals.Argument():
            return "argument", "it is computed from an argument"
        case refusals.Refusal(blamed=op):
            return "anchor", f"it is computed from {sentence.name(op)}, which keeps its layout"


def staging_reason(staging: Staging, anchors: Anchors) -> Reason:
    sentence = _Sentence()
    if staging.load is not None:
        origin = f"{sentence.name(staging.load)} {_HOW_LOADED[staging.kind]}"
    elif (anchor := anchors.behind(staging.tile)) is not None:
        layout = f"{sentence.name(anchor.op)}{sentence.way_from(anchor)}"
        origin = f"it is computed in registers, in the layout of {layout}"
    else:
        origin = "it is computed in registers"
    if staging.kind is StagingKind.TRANSPOSE:
        purpose = "each thread transposes its part, so that shared memory is read in wide pieces"
        return sentence.finish(f"{origin}, and {purpose}")
    taker = staging.destination(anchors)
    it, turned = sentence.name(taker.op), "" if taker.reshaped_by is None else ", transposed,"
    if isinstance(taker.op, ttg.LocalLoadOp):
        return sentence.finish(f"{origin}, and {it} gives it a new layout")
    if taker.dot_operand is None:
        return sentence.finish(f"{origin}, and it is read{turned} to suit the layout of {it}")
    return sentence.finish(
        f"{origin}, and {it} takes it{turned} as operand {'AB'[taker.dot_operand]}"
    )


_HOW_LOADED = {
    StagingKind.PIPELINED_LOAD: "fills a buffer ahead of its use",
    StagingKind.ASYNC_LOAD: "fills a buffer",
    StagingKind.LOAD: "puts it in registers",
    StagingKind.TRANSPOSE: "puts it in registers",
}
