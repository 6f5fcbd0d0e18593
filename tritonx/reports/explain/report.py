"""Gathers all that `explain` says about a module, as plain data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from xdsl.dialects.builtin import ModuleOp, i8
from xdsl.ir import Operation

from tritonx.analysis.cost import estimate
from tritonx.analysis.widths import is_access, vector_access, vector_accesses
from tritonx.dialects import ttg
from tritonx.dialects.adoption import adopted
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings.base import has_layout, unique_elements_per_thread
from tritonx.dialects.functions import is_function
from tritonx.dialects.tt.base import enclosing, types_of
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import is_tensor, with_element
from tritonx.pipeline.reading import parse_module
from tritonx.reports.compiler import Compiler
from tritonx.reports.explain.accesses import Width, Widths
from tritonx.reports.explain.advice import Adviser
from tritonx.reports.explain.anchors import Anchors, kind_of, moves_nothing
from tritonx.reports.explain.hints import hints_on
from tritonx.reports.explain.reasons import conversion_reason, name_of, staging_reason
from tritonx.reports.explain.registers import Registers, registers_of
from tritonx.reports.explain.staging import Staging, find_stagings, loop_depth
from tritonx.reports.explain.trials import NOTHING_SIMPLE, OPTIMIZE, Advice, Trials
from tritonx.reports.layouts.words import contrast
from tritonx.reports.quoting import source_position
from tritonx.reports.subject import function_name, require_ttgir, tile_bytes, tile_in_words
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


@dataclass(frozen=True)
class Access:
    """One load, store or atomic of global memory. The other fields are as in `Explanation`."""

    kernel: str | None
    location: Position | None
    op: str
    tensor: str
    bytes: int
    """What one instruction of one thread moves; through a descriptor, the whole tile."""
    instructions: int
    """How many of those each thread runs."""
    loop_depth: int
    cause: str
    """One word for what limits the width."""
    names: tuple[str, ...]
    """The arguments and variables that the reason blames."""
    reason: str
    advice: str
    advised_bytes: int | None
    """The width once the advice is followed."""
    weight: int


class Report(list[Explanation]):
    """The conversions in program order, with the rest of what `tritonx explain` says."""

    staged: Sequence[StagedChange] = ()
    accesses: Sequence[Access] = ()
    registers: Registers | None = None
    hints: Sequence[str] = ()
    """Sentences on what else may be worth knowing."""
    weight: int = 0
    """The cycles that `tritonx.estimate` gives the whole module."""


class _CompiledKernel(Protocol):
    @property
    def asm(self) -> Mapping[str, Any]: ...


def explain(module: ModuleOp | _CompiledKernel, *, compile: bool = True) -> Report:
    """Explains a module of TTGIR, which is not changed, or a kernel that Triton has compiled.

    With `compile`, an installed Triton counts the registers, and tries a compiled kernel's advice.
    Raises `Error` for TTIR, and for a conversion from or to a tensor without a known layout.
    """
    ttir, metadata, subject = None, None, module
    if not isinstance(module, ModuleOp):
        stages = getattr(module, "asm", None)
        if not isinstance(stages, Mapping) or "ttgir" not in stages:
            raise Error(
                "expected a module, or a compiled kernel such as a launch returns, "
                f"found a {type(module).__name__}"
            )
        module, ttir = parse_module(stages["ttgir"], "<ttgir>"), stages.get("ttir")
        metadata = getattr(getattr(subject, "metadata", None), "_asdict", dict)()
    compiler = Compiler(module, ttir, metadata) if compile else None
    return report_on(module, with_hints=True, compiler=compiler)


def report_on(module: ModuleOp, *, with_hints: bool, compiler: Compiler | None = None) -> Report:
    """Hints need a search for better layouts, which takes longer than all the rest."""
    with collector_paused(), adopted(module):
        return _Explainer(module, compiler).report(with_hints)


def _require_known_layouts(ops: Sequence[Operation]) -> None:
    for op in ops:
        if isinstance(op, ttg.ConvertLayoutOp) and not all(map(has_layout, types_of(op))):
            message = f"{op.name}: expected a known layout on both sides, to explain it"
            raise Error(message, position_of(op.location))


class _Explainer:
    def __init__(self, module: ModuleOp, compiler: Compiler | None) -> None:
        self._module, self._compiler = module, compiler
        self._ops = ops = ops_under(module)
        require_ttgir(module)
        _require_known_layouts(ops)
        self._cost = estimate(module)
        self._cycles = Counter[Operation]()
        for part in self._cost.parts:
            self._cycles[part.op] += round(part.cycles)
        self._anchors = Anchors(ops)
        self._conversions = [op for op in ops if isinstance(op, ttg.ConvertLayoutOp)]
        self._stagings = find_stagings(module, ops)
        by_cost = sorted(vector_accesses(ops), key=self._cycles.__getitem__, reverse=True)
        self._widths = Widths(module, by_cost)
        adviser = Adviser(module, self._anchors, self._stagings, self._widths)
        advice = {op: adviser.on_conversion(op, kind_of(op)) for op in self._conversions}
        advice |= {each.op: adviser.on_staging(each) for each in self._stagings}
        self._advice = {op: Advice(a) if isinstance(a, str) else a for op, a in advice.items()}
        edits = [(op, each.advice.edit) for op, each in self._widths.of.items()]
        edits += [(op, each.edit) for op, each in self._advice.items()]
        edits.sort(key=lambda each: -self._cycles[each[0]])
        is_narrow = any(each.causes for each in self._widths.of.values())
        self._trials = Trials(module, [OPTIMIZE] * is_narrow + [e for _, e in edits], compiler)
        self._has_dot = any(op.name in DOTS for op in ops)
        self._planner = Rematerialize(policy_for(module))
        self._writer = Writer()
        self._writer.operation(module)  # This numbers the aliases as Triton would.

    def report(self, with_hints: bool) -> Report:
        report = Report(map(self._explanation, self._conversions))
        report.staged = [*map(self._staged_change, self._stagings)]
        report.accesses = [*map(self._access, filter(is_access, self._ops))]
        report.registers = registers_of(self._module, self._cost, self._compiler)
        report.hints = [*hints_on(self._module, self._cost, self._widths)] if with_hints else []
        report.weight = round(self._cost.total)
        return report

    def _access(self, op: Operation) -> Access:
        if (width := self._widths.of.get(op)) is None:
            tiles = (t for t in types_of(op) if is_tensor(t) or isinstance(t, ttg.MemDescType))
            tile = max(tiles, key=tile_bytes, default=i8)
            size, count = tile_bytes(tile), 1
            width = Width(1, "descriptor", "a descriptor moves the whole tile")
        else:
            access = vector_access(op)
            tile, size = with_element(access.addresses.type, access.element), access.element_bytes
            count = unique_elements_per_thread(tile) if has_layout(tile) else 1
        advice, gain = self._on_width(op, width, size)
        return Access(
            kernel=_kernel_of(op),
            location=source_position(op),
            op=op.name,
            tensor=tile_in_words(tile),
            bytes=width.elements * size,
            instructions=max(count // width.elements, 1),
            loop_depth=loop_depth(op),
            cause=width.cause,
            names=tuple(filter(None, (name_of(each.value) for each in width.causes))),
            reason=width.reason,
            advice=advice,
            advised_bytes=gain * size or None,
            weight=self._cycles[op],
        )

    def _on_width(self, op: Operation, width: Width, size: int) -> tuple[str, int]:
        """The advice, and the elements that the access moves once it is followed."""
        text, tried = width.advice.text, self._trials.width(op, width.advice.edit)
        if (gain := tried or width.if_mended) > width.elements:
            basis = "compiled so," if tried else "then"
            text += f"; {basis} it moves {gain * size} bytes at a time"
        elif tried:
            text, gain = f"{NOTHING_SIMPLE}: compiled with that known, it is no wider", 0
        if width.causes and (optimized := self._trials.width(op, OPTIMIZE) or 0) > width.elements:
            how = f"`-triton-optimize` widens it to {optimized * size} bytes, under a guard"
            return f"{text}. With no edit, {how}" if gain else how, gain or optimized
        # That pass tests only integer arguments, and copies no kernel that has a dot.
        can_test = gain and not self._has_dot and all(each.is_size for each in width.causes)
        if can_test and not (self._compiler and self._compiler.ttir):
            text += ". With no edit, `-triton-optimize` can do the same under a guard"
        return text, gain

    def _explanation(self, op: ttg.ConvertLayoutOp) -> Explanation:
        types, kind = types_of(op), kind_of(op)
        names = [self._writer.resolved(each.encoding) for each in types if is_tensor(each)]
        source, target = map(Layout, names, contrast(*types))
        reason = conversion_reason(op, self._anchors, self._planner)
        return Explanation(
            kernel=_kernel_of(op),
            location=source_position(op),
            tensor=tile_in_words(op.src.type),
            source=source,
            target=target,
            kind=kind.value,
            bytes=tile_bytes(op.src.type),
            loop_depth=loop_depth(op),
            cause=reason.cause,
            reason=reason.text,
            blamed=_blames(reason.blamed),
            advice=self._trials.on_change(op, self._advice[op]),
            weight=0 if moves_nothing(op) else self._weight([op]),
        )

    def _staged_change(self, staging: Staging) -> StagedChange:
        reason = staging_reason(staging, self._anchors)
        return StagedChange(
            kernel=_kernel_of(staging.op),
            location=source_position(staging.op),
            tensor=tile_in_words(staging.tile.type),
            kind=staging.kind.value,
            bytes=tile_bytes(staging.tile.type),
            loop_depth=loop_depth(staging.op),
            reason=reason.text,
            blamed=_blames(reason.blamed),
            advice=self._trials.on_change(staging.op, self._advice[staging.op]),
            weight=self._weight(staging.ops),
        )

    def _weight(self, ops: Iterable[Operation]) -> int:
        """A tile must be fetched whatever its layouts, so that does not count."""
        return sum(self._cycles[op] for op in ops if not is_access(op))


def _kernel_of(op: Operation) -> str | None:
    function = next(filter(is_function, enclosing(op)), None)
    return None if function is None else function_name(function)


def _blames(ops: Iterable[Operation]) -> tuple[Blame, ...]:
    return tuple(Blame(op.name, source_position(op)) for op in ops)
