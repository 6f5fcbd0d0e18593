"""Puts the layout pass's refusals into words for a kernel's author."""

from pathlib import PurePath
from typing import NamedTuple

from xdsl.ir import Operation

from tritonx.dialects import tt
from tritonx.dialects.layout_rules import layout_rule
from tritonx.ir.effects import only_reads
from tritonx.ir.locations import name_in
from tritonx.ir.types import with_encoding
from tritonx.reports.explain.verdicts import Verdict
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import source_position
from tritonx.transforms.layouts import refusals
from tritonx.transforms.layouts.policy import ATOMICS, DESCRIPTOR_LOADS, DOTS

_NOUNS = {
    **dict.fromkeys(DOTS, "dot"),
    **dict.fromkeys(ATOMICS, "atomic"),
    **dict.fromkeys(DESCRIPTOR_LOADS, "descriptor load"),
    "tt.load": "load",
    "tt.store": "store",
    "tt.descriptor_store": "descriptor store",
    "tt.reduce": "reduction",
    "tt.scan": "scan",
    "tt.func": "function",
    "tt.call": "call",
    "tt.return": "return",
    "scf.for": "loop",
    "scf.while": "loop",
    "ttng.warp_group_dot_wait": "dot",
    "ttng.tmem_load": "read of the dot's accumulator",
    "ttng.tmem_store": "write to tensor memory",
    "ttng.tmem_alloc": "write to tensor memory",
    "ttg.async_copy_global_to_local": "pipelined load",
    "ttg.convert_layout": "conversion",
}
_NAMING_FIRST_LAYOUT = ("anchor", "loop-result", "argument")


class Reason(NamedTuple):
    cause: str
    text: str
    blamed: tuple[Operation, ...] = ()


def reason_for(verdict: Verdict) -> Reason:
    if (place := verdict.moves_to) is not None:
        text = f"the layout pass would remove it, but convert a value of {_mention(place)} instead"
        return Reason("replaceable", text, (place,))
    if verdict.refusal is None:
        return Reason("removable", "the layout pass would remove it")
    cause, text, blamed = _why_not_recomputed(verdict.refusal, verdict.origin)
    if (consumer := verdict.consumer) is None:
        return Reason(cause, text, blamed)
    need = f"{_mention(consumer, _is_coalesced(consumer))} needs the second"
    joined = f"{text}, and {need}" if cause in _NAMING_FIRST_LAYOUT else f"{text}; {need} layout"
    return Reason(cause, joined, (*blamed, consumer))


def _why_not_recomputed(refusal: refusals.Refusal, origin: Operation | None) -> Reason:
    op = refusal.blamed
    it = _mention(op)
    match refusal:
        case refusals.Anchored():
            return Reason("anchor", _fixes_layout(origin or op), (origin or op,))
        case refusals.LoopResult() if origin is not None:
            return Reason(
                "loop-result", f"{_fixes_layout(origin)}, which {it} carries", (origin, op)
            )
        case refusals.LoopResult():
            return Reason("loop-result", f"{it} carries the value in the first layout", (op,))
        case refusals.Argument():
            return Reason("argument", f"an argument of {it} comes in the first layout", (op,))
        case refusals.Conflict(value=value, encodings=encodings):
            one, other = contrast(*(with_encoding(value.type, each) for each in encodings))
            name = name_in(op.location)
            subject = f"the result of {it}" if name is None else f"`{name}` from {it}"
            text = f"two paths want different layouts of {subject} ({one}; {other})"
            return Reason("conflict", text, (op,))
        case refusals.TooCostly(recompute_cost=recompute, convert_cost=convert):
            text = f"recomputing it would cost {recompute:,} against {convert:,} for converting"
            return Reason("too-costly", f"{text}, most of that in {it}", (op,))
        case refusals.Duplicates():
            text = f"{it} has other users, and a copy in another layout could round differently"
            return Reason("duplicate", text, (op,))
        case refusals.SlowerLoad():
            return Reason("slower-load", f"{it} would be slower in the other layout", (op,))
        case refusals.NoRule():
            return Reason("no-rule", f"{it} cannot give its result in another layout", (op,))
        case refusals.Recreated():
            text = "recomputing could remove it, but the pass would then make one like it"
            return Reason("recreated", text)
        case _:
            return Reason("dot-operand", "the pass never recomputes the operand of a dot")


def _fixes_layout(op: Operation) -> str:
    it = _mention(op, _is_coalesced(op))
    if op.name in _NOUNS or layout_rule(op).is_pinned(op) or only_reads(op):
        return f"{it} fixes the first layout"
    return f"{it} must not run twice and so fixes the first layout"


def _is_coalesced(op: Operation) -> bool:
    return type(op) is tt.StoreOp or (type(op) is tt.LoadOp and only_reads(op))


def _mention(op: Operation, coalesced: bool = False) -> str:
    noun = _NOUNS.get(op.name, op.name)
    if type(op) is tt.LoadOp and not only_reads(op):
        noun = "volatile load"
    position = source_position(op)
    where = "" if position is None else f" at {PurePath(position.file).name}:{position.line}"
    return f"the {'coalesced ' if coalesced else ''}{noun}{where}"
