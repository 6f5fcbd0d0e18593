"""Why each layout conversion of a module is there, and what it costs."""

from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.tt.base import enclosing, types_of
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.types import bit_width, element_count, element_of, shape_of
from tritonx.reports.explain.reasons import reason_for
from tritonx.reports.explain.verdicts import Verdict, verdicts
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import source_position
from tritonx.text.writer import Writer

_ASSUMED_TRIPS = 16
_WEIGHT_PER_BYTE = {"registers": 1, "warp": 8, "shared": 32}


@dataclass(frozen=True)
class Layout:
    name: str
    """The encoding as Triton prints it in this module, such as `#blocked1`."""
    words: str


@dataclass(frozen=True)
class Blame:
    op: str
    location: Position | None


@dataclass(frozen=True)
class Explanation:
    kernel: str | None
    location: Position | None
    """In the user's Python source if the IR has locations, else in the IR."""
    tensor: str
    """Shape and element type, such as `128x64xf16`."""
    source: Layout
    target: Layout
    kind: str
    """`registers`, `warp` or `shared`."""
    bytes: int
    loop_depth: int
    cause: str
    """One word for the reason, for programs to test."""
    reason: str
    blamed: tuple[Blame, ...]
    """The ops that the reason names."""

    @property
    def weight(self) -> int:
        """A rough cost, good only for ranking."""
        return self.bytes * _WEIGHT_PER_BYTE[self.kind] * _ASSUMED_TRIPS**self.loop_depth


def explain(module: ModuleOp) -> list[Explanation]:
    """One for each conversion, in program order. The module is not changed.

    Raises `Error` if a conversion is from or to a tensor without a known layout.
    """
    for op in ops_under(module):
        if type(op) is ttg.ConvertLayoutOp and not all(map(has_layout, types_of(op))):
            message = f"{op.name}: expected a known layout on both sides, to explain it"
            raise Error(message, position_of(op.location))
    found = list(verdicts(module))
    writer = Writer()
    writer.operation(module)
    return [_explanation(verdict, writer) for verdict in found]


def _explanation(verdict: Verdict, writer: Writer) -> Explanation:
    op = verdict.conversion
    source: Any = op.src.type
    target: Any = op.result.type
    around = [*enclosing(op)]
    function = next((each for each in around if type(each) is tt.FuncOp), None)
    reason, (source_words, target_words) = reason_for(verdict), contrast(source, target)
    return Explanation(
        kernel=None if function is None else function.sym_name.data,
        location=source_position(op),
        tensor="x".join([*map(str, shape_of(source)), writer.resolved(element_of(source))]),
        source=Layout(writer.resolved(source.encoding), source_words),
        target=Layout(writer.resolved(target.encoding), target_words),
        kind=_kind(op).name.lower(),
        bytes=element_count(source) * ((bit_width(source) + 7) // 8),
        loop_depth=sum(type(each) in (scf.ForOp, scf.WhileOp) for each in around),
        cause=reason.cause,
        reason=reason.text,
        blamed=tuple(Blame(each.name, source_position(each)) for each in reason.blamed),
    )


def _kind(conversion: Any) -> ConversionKind:
    kind = conversion_kind(conversion.src.type, conversion.result.type)
    forced = conversion.force_warp_shuffle is not None and kind is ConversionKind.SHARED
    return ConversionKind.WARP if forced else kind
