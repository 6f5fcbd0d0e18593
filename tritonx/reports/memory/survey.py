"""Gathers all that the memory report says about a module, as plain data."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import BoolAttr, ModuleOp
from xdsl.ir import Operation

from tritonx.analysis.allocation.lifetimes import Timeline
from tritonx.analysis.allocation.packing import Buffer
from tritonx.analysis.allocation.shared_plan import SharedPlan
from tritonx.analysis.allocation.tensor_plan import Columns, columns_granted, place_columns
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.gpus import Gpu
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.dots import ASYNC_DOTS
from tritonx.dialects.encodings import DotOperandEncoding
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.memory import PARTITION
from tritonx.dialects.tt.base import num_ctas, types_of
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.dialects.versions import predates_3_9
from tritonx.ir.errors import Position
from tritonx.ir.types import encoding_of, is_tensor
from tritonx.reports.compiler import Compiler
from tritonx.reports.memory.advice import SharedAdviser, block_advice, peak_of
from tritonx.reports.memory.purposes import SharedAccess, purpose_of, shared_accesses_of
from tritonx.reports.quoting import source_position
from tritonx.reports.subject import python_name

_ADDRESS_BYTES = 4
"""The address of a kernel's tensor memory arrives through shared memory, before any other use."""


@dataclass(frozen=True)
class Entry:
    """One buffer. Its offset and its lifetime count from the start of its function."""

    function: str
    size: int
    offset: int
    lifetime: range
    kind: str
    purpose: str
    location: Position | None
    at_peak: bool
    accesses: Sequence[SharedAccess]
    halves: tuple[int, ...] | None
    """Which halves of the rows it takes, in tensor memory."""

    @property
    def is_misaligned(self) -> bool:
        return any(access.alignment < access.vector_bytes for access in self.accesses)

    @property
    def ways(self) -> int | None:
        return max((access.ways for access in self.accesses), default=None)


@dataclass(frozen=True)
class Usage:
    """Shared memory in bytes, or tensor memory in columns."""

    total: int
    limit: int | None
    entries: Sequence[Entry]
    """Largest first."""
    peak_time: int
    peak_location: Position | None
    advice: Sequence[str]

    @property
    def peak(self) -> int:
        """Buffers in different halves of tensor memory's rows share their columns."""
        alive = [entry for entry in self.entries if entry.at_peak]
        return max(sum(each.size for each in alive if each.halves != (half,)) for half in (0, 1))

    @property
    def fits(self) -> bool:
        return self.limit is None or self.total <= self.limit


@dataclass(frozen=True)
class Survey:
    kernel: str
    """Of several, the one that needs the most shared memory."""
    target: str
    shared: Usage
    tensor: Usage
    doubts: Sequence[str]
    """The reasons, if any, why the compiler's figures may differ."""
    length: int
    """The number of ops in the kernel."""
    loops: Sequence[tuple[range, Position | None]]


def survey(module: ModuleOp, compiler: Compiler | None = None) -> Survey:
    """`module` is TTGIR with at least one function."""
    plan = SharedPlan(module, as_compiled=True)
    kernel = max(plan.kernels, key=lambda function: plan.frames[function].size)
    frame, gpu = plan.frames[kernel], plan.gpu
    timeline = frame.timeline
    shared = {each.timeline: each.buffers for each in plan.frames.values()}
    tensor = {each: place_columns(each) for each in shared}
    columns = columns_granted(max((each.end for own in tensor.values() for each in own), default=0))
    size = max(plan.size, _ADDRESS_BYTES if columns else 0)
    loops = [op for op in timeline.ops if isinstance(op, scf.ForOp | scf.WhileOp)]
    advice = [*SharedAdviser(plan, kernel, compiler).advice()]
    tensor_advice = [*block_advice(peak_of(tensor[timeline], timeline)[1])]
    return Survey(
        python_name(kernel),
        gpu.target,
        _usage(size, gpu.shared_limit, shared, timeline, gpu, advice),
        _usage(columns, gpu.tensor_columns, tensor, timeline, None, tensor_advice),
        [*_doubts(module, gpu)],
        len(timeline.ops),
        [(timeline.extent(loop), source_position(loop)) for loop in loops],
    )


def _usage(
    total: int,
    limit: int | None,
    functions: Mapping[Timeline, Sequence[Buffer]],
    kernel: Timeline,
    gpu: Gpu | None,
    advice: Sequence[str],
) -> Usage:
    """`gpu` is given for shared memory, whose accesses have bank conflicts."""
    time, peak = peak_of(functions[kernel], kernel)
    at_peak = set(peak)
    entries = [
        Entry(
            python_name(timeline.function),
            buffer.size,
            buffer.offset,
            range(len(timeline.ops))[buffer.lifetime.start : buffer.lifetime.stop],
            *purpose_of(buffer.op),
            buffer in at_peak,
            shared_accesses_of(buffer.op, gpu) if gpu else (),
            buffer.halves if isinstance(buffer, Columns) else None,
        )
        for timeline, buffers in functions.items()
        for buffer in buffers
    ]
    entries.sort(key=lambda entry: (-entry.size, entry.lifetime.start))
    # What comes just before a ttg.warp_specialize is part of it, and has no place in the source.
    op = kernel.ops[time + isinstance(kernel.ops[time], ttg.WarpSpecializePartitionsOp)]
    return Usage(total, limit, entries, time, source_position(op), advice)


def _doubts(module: ModuleOp, gpu: Gpu) -> Iterator[str]:
    ops = [*module.walk()]
    names = {op.name for op in ops}
    if predates_3_9(module):
        yield "a Triton before 3.9 wrote this file, and its allocator may differ"
    if not (gpu.capability or gpu.is_amd):
        yield (
            f"the allocator for {gpu.target} is not known" if gpu.target else "it has no ttg.target"
        )
    if gpu.target == "hip:gfx1250" and any(_is_partitioned(op) for op in ops):
        yield "this GPU keeps the partitions of a buffer 64 KiB apart"
    if num_ctas(module) > 1 and ttg.WarpSpecializeOp.name in names:
        yield "each warp partition that waits for other CTAs gets a few bytes of barriers later"
    if any(_will_be_inlined(op) for op in ops if isinstance(op, tt.CallOp)):
        yield "the compiler will first inline its calls"
    if any(_is_unfinished(op, names) for op in ops):
        yield "the compiler has not finished with this TTGIR"


def _is_unfinished(op: Operation, names: Collection[str]) -> bool:
    """Whether a later pass would replace the op, or add to it. `names` are the module's ops."""
    if isinstance(op, ttg.ConvertLayoutOp) and all(map(has_layout, types_of(op))):
        source, result = op.src.type, op.result.type
        if isinstance(encoding_of(result), DotOperandEncoding):
            return conversion_kind(source, result) is ConversionKind.SHARED
        return source == result or isinstance(op.src.owner, ttg.ConvertLayoutOp)
    if op.name in ASYNC_DOTS and "ttng.fence_async_shared" not in names:
        return any(
            isinstance(each.owner, ttg.LocalAllocOp) and each.owner.operands for each in op.operands
        )
    is_bare = any(is_tensor(each) and not has_layout(each) for each in op.result_types)
    return is_bare or op.name.startswith("tt.descriptor_")


def _is_partitioned(op: Operation) -> bool:
    return isinstance(op, ttg.LocalAllocOp) and PARTITION in memdesc_of(op.result).layout.in_dims


def _will_be_inlined(call: tt.CallOp) -> bool:
    callee = call.function()
    return callee is not None and callee.attributes.get("noinline") != BoolAttr.from_bool(True)
