"""What `explain` and `memory` know of one build of a kernel, as facts that can be compared."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tritonx.analysis.aliases import allocations_by_view
from tritonx.analysis.cost import Part, estimate
from tritonx.analysis.widths import is_access
from tritonx.dialects import tt
from tritonx.dialects.encodings import BlockedEncoding
from tritonx.dialects.functions import functions_in
from tritonx.dialects.tt.base import num_warps, types_of
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.ir.constants import FALSE
from tritonx.ir.errors import Error, PassError, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.types import encoding_of, shape_of
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.source import Dump
from tritonx.reports.explain.formatting import route_of
from tritonx.reports.explain.report import report_on
from tritonx.reports.explain.staging import StagingKind, find_stagings, loop_depth
from tritonx.reports.memory.survey import survey
from tritonx.reports.quoting import counted, in_loops, size_in_words, source_position
from tritonx.reports.subject import function_name, require_ttgir, tile_in_words
from tritonx.transforms.respell import respell_for

_NEWEST_TRITON = 3, 9


class Fact(NamedTuple):
    aspect: str
    """`conversion`, `access`, `shared memory`, `pipelining`, `dot` or `cost`."""
    subject: str
    """What it is known by in both builds, such as `load of 64x64xf16`."""
    value: str
    location: Position | None
    cycles: int = 0


class Build(NamedTuple):
    file: str
    kernel: str
    text: str
    """From `normal_text`."""
    ops: Counter[str]
    settings: tuple[Hashable, Hashable]
    """What tells the builds of an autotuned kernel apart: its blocks; its warps and stages."""
    totals: Mapping[str, Any]
    facts: Sequence[Fact]
    name: str = ""
    """The path within its folder, if it was found in one."""
    dumps: Sequence[Dump] = ()
    """All that led to it, if it was found in a log."""


def normal_text(module: ModuleOp) -> str:
    """The module without locations, and without what depends only on the version of Triton."""
    with suppress(PassError):
        respell_for(module, _NEWEST_TRITON)
    if module.attributes.get("ttng.two-ctas") == FALSE:  # Versions add it at different passes.
        del module.attributes["ttng.two-ctas"]
    module.attributes.pop("ttg.total-num-warps", None)  # A log has it, and a cache does not.
    return print_module(module)


def build_of(module: ModuleOp, file: str, num_stages: object = None) -> Build:
    """Uses up the module. TTIR has no facts yet, so only its ops are compared."""
    ops, totals, facts = ops_under(module), {}, []
    kernel = next(map(function_name, functions_in(module)), "-")
    if _is_ttgir(module):
        cost, memory = estimate(module), survey(module)
        totals = {
            "estimated_cycles": round(cost.total),
            "estimated_registers": cost.registers,
            "shared_memory_bytes": memory.shared.total,
            "tensor_memory_columns": memory.tensor.total,
            "warps": num_warps(module),
            "target": memory.target,
        }
        facts = [*_explained(module), *_pipelines(module, ops), *_computations(cost.parts)]
        for each in memory.shared.entries:
            if each.kind != "conversion":
                size = size_in_words(each.size)
                facts.append(Fact("shared memory", each.kind, size, each.location))
    shapes = frozenset(shape_of(t) for op in filter(is_access, ops) for t in types_of(op))
    settings = shapes, (num_warps(module), str(num_stages))
    text = normal_text(module)
    counts = Counter(op.name for op in ops_under(module))
    return Build(file, kernel, text, counts, settings, totals, facts)


def _is_ttgir(module: ModuleOp) -> bool:
    with suppress(Error):
        require_ttgir(module)
        return any(isinstance(each, tt.FuncOp) for each in functions_in(module))
    return False


def _explained(module: ModuleOp) -> Iterator[Fact]:
    report = report_on(module, with_hints=False)
    for each in (*report, *report.staged):
        if each.kind != StagingKind.PIPELINED_LOAD.value:
            route = route_of(each) + in_loops(each.loop_depth)
            yield Fact("conversion", each.tensor, route, each.location, each.weight)
    for each in report.accesses:
        writes = any(word in each.op for word in ("store", "scatter", "local_to_global"))
        verb = "atomic" if "atomic" in each.op else "store" if writes else "load"
        subject = f"{verb} of {each.tensor}{in_loops(each.loop_depth)}"
        width = f"{counted(each.bytes, 'byte')} at a time"
        yield Fact("access", subject, width, each.location, each.weight)


def _pipelines(module: ModuleOp, ops: Sequence[Operation]) -> Iterator[Fact]:
    allocations = allocations_by_view(module)
    for each in find_stagings(module, ops):
        if each.kind is StagingKind.PIPELINED_LOAD:
            buffers = (b for view in each.op.operands for b in allocations.get(view, ()))
            count = next((memdesc_of(buffer.results[0]).stages for buffer in buffers), 1)
            value = f"{counted(count, 'buffer')} by {each.op.name}"
            yield Fact("pipelining", tile_in_words(each.tile.type), value, source_position(each.op))


def _computations(parts: Sequence[Part]) -> Iterator[Fact]:
    """Each dot, and the cost of the rest by line of Python or, where there is none, in all."""
    others = Counter[tuple[str, Position | None]]()
    for part in parts:
        place, cycles = source_position(op := part.op), round(part.cycles)
        if part.kind == "dot":
            tiles = " by ".join(map(tile_in_words, op.operand_types[:2])) + in_loops(loop_depth(op))
            yield Fact("dot", tiles, ", ".join(_on_dot(op)), place, cycles)
        elif part.kind in ("arithmetic", "reduction"):
            line = Position(place.file, place.line, 1) if place and is_python(place) else None
            others[part.kind, line] += cycles
    for (kind, line), cycles in others.items():
        yield Fact("cost", kind, counted(cycles, "cycle"), line, cycles)


def is_python(place: Position | None) -> bool:
    return place is not None and place.file.endswith(".py")


def _on_dot(op: Operation) -> Iterator[str]:
    layout = next(map(encoding_of, op.result_types), None)
    yield op.name + " on scalar units" * isinstance(layout, BlockedEncoding)
    for field, noun in (("instr_shape", "instructions"), ("warps_per_cta", "warps")):
        if sizes := getattr(layout, field, None):
            yield f"{'x'.join(map(str, sizes))} {noun}"
