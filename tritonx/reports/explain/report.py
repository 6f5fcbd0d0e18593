"""Each change of layout in a module: why it is there, what it costs, and what would remove it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, Protocol

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.cost import estimate
from tritonx.dialects import ttg
from tritonx.dialects.adoption import adopted
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.functions import is_function
from tritonx.dialects.tt.base import enclosing, types_of
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import bit_width, element_of, is_tensor
from tritonx.pipeline.reading import parse_module
from tritonx.reports.explain.advice import Adviser
from tritonx.reports.explain.hints import hints_on
from tritonx.reports.explain.holders import Holders, moves_nothing
from tritonx.reports.explain.reasons import conversion_reason, staging_reason
from tritonx.reports.explain.staging import Staging, find_stagings, loop_depth, tile_shape
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import source_position
from tritonx.reports.subject import function_name, require_ttgir
from tritonx.transforms.layouts.engine.rematerialize import Rematerialize
from tritonx.transforms.layouts.slice_query import policy_for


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
    """One `ttg.convert_layout`."""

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
    advice: str = ""
    """What in the Python source would remove it, or that nothing simple will."""
    weight: int = 0
    """The cycles that `tritonx.estimate` gives it, loops included; good for ranking."""


@dataclass(frozen=True)
class StagedChange:
    """A change of layout that is no `ttg.convert_layout`. The fields are as in `Explanation`."""

    kernel: str | None
    location: Position | None
    tensor: str
    kind: str
    """`pipelined-load`, `async-load`, `load`, `round-trip` or `transpose`."""
    bytes: int
    loop_depth: int
    reason: str
    blamed: tuple[Blame, ...]
    advice: str
    weight: int


class Report(list[Explanation]):
    """The conversions in program order, with the rest of what `tritonx explain` says."""

    staged: Sequence[StagedChange] = ()
    hints: Sequence[str] = ()
    """Sentences on what else the cost model sees."""
    weight: int = 0
    """The cycles that `tritonx.estimate` gives the whole module."""


class _CompiledKernel(Protocol):
    @property
    def asm(self) -> Mapping[str, Any]: ...


def explain(module: ModuleOp | _CompiledKernel) -> Report:
    """Explains a module of TTGIR, which is not changed, or a kernel that Triton has compiled.

    Raises `Error` for TTIR, and for a conversion from or to a tensor without a known layout.
    """
    return report_on(_module_of(module), with_hints=True)


def report_on(module: ModuleOp, *, with_hints: bool) -> Report:
    """Hints need a search for better layouts, which takes longer than all the rest."""
    with collector_paused(), adopted(module):
        return _Explainer(module).report(with_hints)


def _module_of(subject: object) -> ModuleOp:
    if isinstance(subject, ModuleOp):
        return subject
    stages = getattr(subject, "asm", None)
    if not isinstance(stages, Mapping) or "ttgir" not in stages:
        raise Error(
            "expected a module, or a compiled kernel such as a launch returns, "
            f"found a {type(subject).__name__}"
        )
    return parse_module(stages["ttgir"], "<ttgir>")


def _require_known_layouts(ops: Sequence[Operation]) -> None:
    for op in ops:
        if isinstance(op, ttg.ConvertLayoutOp) and not all(map(has_layout, types_of(op))):
            message = f"{op.name}: expected a known layout on both sides, to explain it"
            raise Error(message, position_of(op.location))


class _Explainer:
    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._ops = ops_under(module)
        require_ttgir(module)
        _require_known_layouts(self._ops)
        self._cost = estimate(module)
        self._cycles = Counter[Operation]()
        for part in self._cost.parts:
            if part.kind != "access":  # A tile must be fetched, whatever its layouts.
                self._cycles[part.op] += round(part.cycles)
        self._holders = Holders(self._ops)
        self._stagings = find_stagings(module, self._ops)
        self._adviser = Adviser(module, self._holders, self._stagings)
        self._planner = Rematerialize(policy_for(module))
        self._writer = Writer()
        self._writer.operation(module)  # This numbers the aliases as Triton would.

    def report(self, with_hints: bool) -> Report:
        conversions = (op for op in self._ops if isinstance(op, ttg.ConvertLayoutOp))
        report = Report(map(self._explanation, conversions))
        report.staged = [*map(self._staged_change, self._stagings)]
        report.hints = [*hints_on(self._module, self._cost)] if with_hints else []
        report.weight = round(self._cost.total)
        return report

    def _explanation(self, op: ttg.ConvertLayoutOp) -> Explanation:
        types, kind = types_of(op), _kind(op)
        names = [self._writer.resolved(each.encoding) for each in types if is_tensor(each)]
        source, target = map(Layout, names, contrast(*types))
        reason = conversion_reason(op, self._holders, self._planner)
        return Explanation(
            kernel=_kernel_of(op),
            location=source_position(op),
            tensor=self._in_words(op.src.type),
            source=source,
            target=target,
            kind=kind.value,
            bytes=_bytes(op.src.type),
            loop_depth=loop_depth(op),
            cause=reason.cause,
            reason=reason.text,
            blamed=_blames(reason.blamed),
            advice=self._adviser.on_conversion(op, kind),
            weight=0 if moves_nothing(op) else self._weight([op]),
        )

    def _staged_change(self, staging: Staging) -> StagedChange:
        reason = staging_reason(staging, self._holders)
        return StagedChange(
            kernel=_kernel_of(staging.op),
            location=source_position(staging.op),
            tensor=self._in_words(staging.tile.type),
            kind=staging.kind.value,
            bytes=_bytes(staging.tile.type),
            loop_depth=loop_depth(staging.op),
            reason=reason.text,
            blamed=_blames(reason.blamed),
            advice=self._adviser.on_staging(staging),
            weight=self._weight(staging.ops),
        )

    def _weight(self, ops: Iterable[Operation]) -> int:
        return sum(self._cycles[op] for op in ops)

    def _in_words(self, tile: Attribute) -> str:
        return "x".join([*map(str, tile_shape(tile)), self._writer.resolved(_element(tile))])


def _kind(conversion: ttg.ConvertLayoutOp) -> ConversionKind:
    kind = conversion_kind(conversion.src.type, conversion.result.type)
    forced = conversion.force_warp_shuffle is not None and kind is ConversionKind.SHARED
    return ConversionKind.WARP if forced else kind


def _element(tile: Attribute) -> Attribute:
    return tile.element_type if isinstance(tile, ttg.MemDescType) else element_of(tile)


def _bytes(tile: Attribute) -> int:
    return prod(tile_shape(tile)) * ((bit_width(_element(tile)) + 7) // 8)


def _kernel_of(op: Operation) -> str | None:
    function = next(filter(is_function, enclosing(op)), None)
    return None if function is None else function_name(function)


def _blames(ops: Iterable[Operation]) -> tuple[Blame, ...]:
    return tuple(Blame(op.name, source_position(op)) for op in ops)
