"""How many registers a thread takes, what fills them, and how many programs fit on an SM."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue

from tritonx.analysis.allocation.shared_plan import SharedPlan
from tritonx.analysis.allocation.tensor_plan import columns_granted, place_columns
from tritonx.analysis.cost import Estimate
from tritonx.analysis.gpus import MOST_THREADS, Gpu, gpu_of
from tritonx.dialects import ttg
from tritonx.dialects.tt.base import num_warps, threads_per_warp
from tritonx.ir.constants import ints_of
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import used_value
from tritonx.ir.ties import tie_into
from tritonx.reports.compiler import Compiler
from tritonx.reports.explain.reasons import name_of
from tritonx.reports.quoting import source_position

_MOST_OPS_TO_COMPILE = 5000
_SCHEDULERS, _REGISTER_GRANULE = 4, 8
"""An SM splits its registers among so many schedulers, and gives a thread so many at a time."""
_RESERVED_BYTES, _SHARED_GRANULE = 1024, 128
"""From sm80 on, CUDA keeps so much shared memory for each program; it grants so much at a time."""


@dataclass(frozen=True)
class LiveValues:
    """What one line of the source has in registers at the peak."""

    location: Position | None
    names: tuple[str, ...]
    registers: int


@dataclass(frozen=True)
class Registers:
    count: int
    """For each thread."""
    limit: int
    spilled_bytes: int
    why_estimated: str | None
    """None if the count and the spills are the compiler's own."""
    programs_per_sm: int | None
    limited_by: Sequence[str]
    peak: Position | None
    live: Sequence[LiveValues]
    """The largest first. The peak and these are always the cost model's."""
    advice: str


def registers_of(module: ModuleOp, cost: Estimate, compiler: Compiler | None) -> Registers:
    gpu, ops = gpu_of(module), [*module.walk()]
    partitions = (op.partition_num_warps for op in ops if isinstance(op, ttg.WarpSpecializeOp))
    extra = max((sum(ints_of(each)) for each in partitions), default=0)
    warps, lanes = num_warps(module) + _rounded_up(extra, _SCHEDULERS), threads_per_warp(module)
    limit = min(gpu.registers_per_thread, gpu.registers_per_sm // (warps * lanes))
    if is_capped := isinstance(cap := module.attributes.get("ttg.maxnreg"), IntegerAttr):
        is_capped, limit = cap.value.data < limit, min(cap.value.data, limit)
    count, spilled, doubt = min(cost.registers, limit), 4 * max(cost.registers - limit, 0), None
    try:
        if compiler is None or not gpu.target:
            raise Error("it was not compiled" if gpu.target else "it has no ttg.target")
        if len(ops) > _MOST_OPS_TO_COMPILE:
            raise Error("it would take too long to compile")
        count, spilled = compiler.resources(module)
    except Error as error:
        compiler, doubt = None, error.message
    bounds = _programs_per_sm(module, gpu, warps, count) if count else {}
    programs = min(bounds.values(), default=None)
    advice = "raise maxnreg, or " * is_capped + _on_spills(module, compiler) if spilled else ""
    return Registers(
        count,
        limit,
        spilled,
        doubt,
        programs,
        [name for name, bound in bounds.items() if bound == programs],
        cost.peak and source_position(cost.peak),
        _by_line(cost),
        advice,
    )


def _programs_per_sm(module: ModuleOp, gpu: Gpu, warps: int, registers: int) -> dict[str, int]:
    """How many programs each resource has room for, on NVIDIA's GPUs and AMD's CDNA."""
    if gpu.shared_limit is None or not (gpu.capability or gpu.target.startswith("hip:gfx9")):
        return {}
    per_warp = _rounded_up(registers, _REGISTER_GRANULE) * threads_per_warp(module)
    bounds = {
        "registers": gpu.registers_per_sm // _SCHEDULERS // per_warp * _SCHEDULERS // warps,
        "warps": gpu.warps_per_sm // warps,
        "the number of programs": gpu.programs_per_sm,
    }
    plan, reserved = SharedPlan(module, as_compiled=True), _RESERVED_BYTES * (gpu.capability >= 80)
    if plan.size:
        granted = _rounded_up(plan.size + reserved, _SHARED_GRANULE)
        bounds["shared memory"] = (gpu.shared_limit + reserved) // granted
    ends = (each.end for frame in plan.frames.values() for each in place_columns(frame.timeline))
    if columns := columns_granted(max(ends, default=0)):
        bounds["tensor memory"] = gpu.tensor_columns // columns
    return bounds


def _on_spills(module: ModuleOp, compiler: Compiler | None) -> str:
    """More warps split the same tensors further, but they also share the same register file."""
    smaller = "make the blocks of these values smaller"
    for warps in (2 * num_warps(module), 4 * num_warps(module)):
        if compiler and compiler.ttir and warps * threads_per_warp(module) <= MOST_THREADS:
            with suppress(Error):
                built = compiler.build(compiler.ttir, num_warps=warps)
                if built and not (found := compiler.resources(built)).spilled_bytes:
                    result = f"it takes {found.registers} registers and spills nothing"
                    return f"{smaller}, or use num_warps={warps}; compiled so, {result}"
    return smaller


def _by_line(cost: Estimate) -> list[LiveValues]:
    words, names = Counter[Position | None](), defaultdict[Position | None, list[str]](list)
    for value, size in cost.live:
        value = _where_computed(value)
        op = value.op if isinstance(value, OpResult) else value.owner.parent_op()
        at = source_position(op) if isinstance(op, Operation) else None
        line = at and Position(at.file, at.line, 1)
        words[line] += round(size)
        names[line] += filter(None, [name_of(value)])
    ranked = ((line, count) for line, count in words.most_common() if count)
    return [LiveValues(line, tuple(dict.fromkeys(names[line])), count) for line, count in ranked]


def _where_computed(value: SSAValue) -> SSAValue:
    """Looks through the loops that carry a value, and the waits that hand it on."""
    seen = set[SSAValue]()
    while value not in seen:
        seen.add(value)
        if (tie := tie_into(value)) is not None:
            value = used_value(tie.sources[-1])
        elif isinstance(value, OpResult) and value.op.name == "ttng.warp_group_dot_wait":
            value = value.op.operands[value.index]
    return value


def _rounded_up(number: int, granule: int) -> int:
    return number + -number % granule
