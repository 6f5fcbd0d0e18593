"""Where memory use peaks, and what would lower the total."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from xdsl.ir import Operation, Region

from tritonx.analysis.aliases import ALLOCATIONS, views_of
from tritonx.analysis.allocation.lifetimes import Timeline
from tritonx.analysis.allocation.packing import Buffer, pack
from tritonx.analysis.allocation.shared_plan import SharedPlan, callee_of
from tritonx.analysis.allocation.tensor_plan import Columns
from tritonx.dialects import scf, ttg
from tritonx.dialects.dots import DOTS
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.reports.compiler import Compiler
from tritonx.reports.memory.purposes import purpose_of
from tritonx.reports.quoting import counted, short_place
from tritonx.reports.subject import is_written_in_gluon, python_name

_WORTH_SAYING = 1 / 32
"""The least share of the total that a change must save, unless it makes the kernel fit."""
_MOST_ITEMS = 3
"""How many scratch buffers, block sizes or shapes the advice names."""
_MOST_STAGES_TRIED = 16
"""How many numbers of stages are compiled or estimated. Real kernels have under ten."""
_LOOPS_OWN_STAGES = re.compile(r"(?<=tt\.num_stages = )\d+")
_ACROSS_WARPS = "; it needs none if each warp holds the whole axis, as with num_warps=1"
_HINTS = {
    "conversion": "; `tritonx explain` says why it is there",
    **dict.fromkeys(("reduction", "scan"), _ACROSS_WARPS),
}


def peak_of(buffers: Sequence[Buffer], timeline: Timeline) -> tuple[int, list[Buffer]]:
    """The first time at which the most is alive, and what is alive then, largest first."""
    lifetimes = {buffer: buffer.lifetime for buffer in buffers if buffer.branch is None}
    branches: dict[tuple[Operation, Region], dict[Buffer, range]] = defaultdict(dict)
    for buffer in buffers:
        if buffer.branch is not None:
            branches[buffer.branch][buffer] = buffer.lifetime
    # Warp partitions run side by side, so each may be at its own peak until the last one ends.
    for (specialization, _), inside in branches.items():
        end = timeline.time[specialization]
        lifetimes |= dict.fromkeys(_fullest(inside)[1], range(end - 1, end))
    return _fullest(lifetimes)


def _fullest(lifetimes: dict[Buffer, range]) -> tuple[int, list[Buffer]]:
    changes = defaultdict(int, {0: 0})
    for buffer, lifetime in lifetimes.items():
        area = buffer.size * (len(buffer.halves) if isinstance(buffer, Columns) else 1)
        changes[lifetime.start] += area
        changes[lifetime.stop] -= area
    times = sorted(changes)
    time, _ = max(zip(times, accumulate(map(changes.__getitem__, times))), key=lambda at: at[1])
    alive = (buffer for buffer, lifetime in lifetimes.items() if time in lifetime)
    return time, sorted(alive, key=lambda buffer: -buffer.size)


class SharedAdviser:
    """A figure is from a compile, or else, with "about", from placing changed buffers again."""

    def __init__(self, plan: SharedPlan, kernel: Operation, compiler: Compiler | None) -> None:
        self._frames, self._kernel, self._compiler = plan.frames, kernel, compiler
        self._is_amd, self._total = plan.gpu.is_amd, plan.frames[kernel].size
        self._limit = plan.gpu.shared_limit or self._total
        self._fits = self._total <= self._limit
        self._timelines = {b: each.timeline for each in plan.frames.values() for b in each.buffers}
        self._reads = {each: reads for each in self._timelines if (reads := _pipelined_reads(each))}
        ops = [op for frame in plan.frames.values() for op in frame.timeline.ops]
        self._copies_directly = any(op.name.endswith("async_wait") for op in ops)
        self._is_specialized = any(isinstance(op, ttg.WarpSpecializeOp) for op in ops)
        self._has_dot = any(op.name in DOTS for op in ops)
        self._where = " (in tl.range too)" * any("tt.num_stages" in op.attributes for op in ops)

    def advice(self) -> Iterator[str]:
        peak = self._peak(self._kernel)
        ttir = self._compiler.ttir if self._compiler and (self._reads or not self._fits) else None
        if self._compiler and ttir:
            yield from self._on_compiled_options(self._compiler, ttir)
        else:
            yield from self._on_stages()
        for gone in [each for each in peak if each.op.name not in ALLOCATIONS][:_MOST_ITEMS]:
            less = self._total_with(lambda each, gone=gone: each.size * (each is not gone))
            if self._is_worth_saying(less):
                (kind, _, location), function = purpose_of(gone.op), self._timelines[gone].function
                place = short_place(location)
                place += f", in {python_name(function)}" * (function is not self._kernel)
                hint = _HINTS.get(kind, "")
                yield f"Without the {kind} at {place}, it would be {less} bytes{hint}."
        yield from [*self._on_block_sizes(peak)][:_MOST_ITEMS] or block_advice(peak)
        if (holes := self._total - sum(each.size for each in peak)) > self._total * _WORTH_SAYING:
            yield f"{holes} bytes are holes that Triton's placement leaves at the peak."

    def _peak(self, function: Operation) -> list[Buffer]:
        """What is alive at the peak, with a helper's own buffers in place of its call."""

        def alive_in(function: Operation) -> list[Buffer]:
            frame = self._frames[function]
            return [*peak_of(frame.buffers, frame.timeline)[1]][::-1]

        found, pending, entered = list[Buffer](), alive_in(function), {function}
        while pending:
            if (callee := callee_of((buffer := pending.pop()).op)) is None:
                found.append(buffer)
            elif callee not in entered:
                entered.add(callee)
                pending += alive_in(callee)
        return found

    def _on_compiled_options(self, compiler: Compiler, ttir: str) -> Iterator[str]:
        """Fewer stages until the kernel fits, and if it never does, other numbers of warps."""
        present = compiler.options.get("num_stages", 2 if self._is_amd else 3)
        present = max([present, *map(int, _LOOPS_OWN_STAGES.findall(ttir))])
        warps = compiler.options["num_warps"]
        trials = [{"num_stages": n} for n in range(min(present - 1, _MOST_STAGES_TRIED), 0, -1)]
        if not self._fits:
            trials += [{"num_stages": 1, "num_warps": n} for n in (warps // 2, warps * 2) if n]
        least = self._total
        for options in trials:
            text = _LOOPS_OWN_STAGES.sub(
                lambda own, most=options["num_stages"]: str(min(int(own[0]), most)), ttir
            )
            if (built := compiler.build(text, **options)) is None:
                continue
            size = SharedPlan(built, as_compiled=True).size
            if size < least and self._is_worth_saying(least := size):
                fits = self._verdict(size, "fits")
                words = " and ".join(f"{name}={number}" for name, number in options.items())
                yield f"Compiled with {words}{self._where}, it takes {size} bytes{fits}."
                if size <= self._limit:
                    return

    def _on_stages(self) -> Iterator[str]:
        """The file does not show `num_stages`, but it follows from the stages of the buffers."""
        direct = [each for each, reads in self._reads.items() if reads[0].name in DOTS]
        most = max(map(_stages, direct or self._reads or self._timelines), default=1)
        # Where a tile passes through registers on either side, that saves a stage of the buffer.
        present = most + (not (self._copies_directly if self._is_amd else direct))
        is_authors = not self._reads or any(is_written_in_gluon(each.op) for each in self._reads)
        # AMD's loops with several dots get another schedule for some numbers of stages.
        dots = {_dot_after(reads[0]) for reads in self._reads.values()} - {None}
        is_irregular = self._is_amd and len(dots) > 1 and not is_authors
        steps = () if is_irregular else range(1, most if is_authors else present - 1)
        for fewer in steps[:_MOST_STAGES_TRIED]:
            less = self._total_with(
                lambda b, n=fewer: b.size // _stages(b) * max(_stages(b) - n, 1)
            )
            if self._is_worth_saying(less) and (fewer == 1 or less <= self._limit):
                setting = f"num_stages={present - fewer} in place of {present}{self._where}"
                yield self._estimate(
                    f"{counted(fewer, 'stage')} fewer" if is_authors else setting, less
                )
                if less <= self._limit:
                    return
        less = self._total_with(self._size_without_pipeline, self._lifetime_without_pipeline)
        if not is_authors and self._is_worth_saying(less):
            yield self._estimate(f"num_stages=1{self._where}", less)

    def _size_without_pipeline(self, buffer: Buffer) -> int:
        """Without a dot, a load needs no buffer at all."""
        if buffer not in self._reads:
            return buffer.size
        return buffer.size // _stages(buffer) if self._has_dot else 0

    def _lifetime_without_pipeline(self, buffer: Buffer) -> range:
        """NVIDIA keeps the operands of a dot together, and AMD reads each straight back."""
        reads = self._reads.get(buffer)
        # Specialized warps hand a tile over in its buffer, which therefore lives on.
        if reads is None or self._is_specialized:
            return buffer.lifetime
        users = reads[:1] if self._is_amd else [_dot_after(each) or each for each in reads]
        times = [self._timelines[buffer].time[op] for op in users]
        return range(min(times), max(times) + 1)

    def _on_block_sizes(self, peak: Sequence[Buffer]) -> Iterator[str]:
        """The IR does not tell apart two block sizes that are equal, so they are halved as one."""
        sizes = () if self._fits else {size for each in peak for size in _tile(each) if size > 1}
        for size in sorted(sizes, reverse=True):
            less = self._total_with(lambda each, size=size: each.size >> _tile(each).count(size))
            if less <= self._limit:
                yield self._estimate(f"{size // 2} for each block size of {size}", less)

    def _total_with(
        self,
        size_of: Callable[[Buffer], int],
        lifetime_of: Callable[[Buffer], range] = lambda each: each.lifetime,
    ) -> int:
        totals: dict[Operation | None, int] = {}
        for function, frame in self._frames.items():  # A helper comes before its callers.
            sizes = {b: totals.get(callee_of(b.op), size_of(b)) for b in frame.buffers}
            changed = [replace(b, size=n, lifetime=lifetime_of(b)) for b, n in sizes.items() if n]
            totals[function] = pack(changed)
        return totals[self._kernel]

    def _is_worth_saying(self, less: int) -> bool:
        return self._total - less > self._total * _WORTH_SAYING or less <= self._limit < self._total

    def _estimate(self, change: str, size: int) -> str:
        return (
            f"With {change}, it would take about {size} bytes{self._verdict(size, 'should fit')}."
        )

    def _verdict(self, size: int, fits: str) -> str:
        return (
            "" if self._fits else f", which {fits if size <= self._limit else 'is still too much'}"
        )


def block_advice(peak: Sequence[Buffer]) -> Iterator[str]:
    tiles = dict.fromkeys(tile for tile in map(_tile, peak) if max(tile, default=1) > 1)
    if shapes := ["x".join(map(str, tile)) for tile in tiles][:_MOST_ITEMS]:
        yield f"Halving a block size halves each tile that has it: {', '.join(shapes)}."


def _pipelined_reads(buffer: Buffer) -> list[Operation]:
    """For a buffer that a pipeline fills, the ops in the loop that read it."""
    op = buffer.op
    if not isinstance(op, ttg.LocalAllocOp) or op.src is not None or purpose_of(op).kind != "load":
        return []
    users = (use.operation for view in views_of(op) for use in view.uses)
    reads = [each for each in users if isinstance(each, ttg.LocalLoadOp) or each.name in DOTS]
    return [each for each in reads if isinstance(each.parent_op(), scf.ForOp)] or reads


def _dot_after(read: Operation) -> Operation | None:
    """The dot that takes what an op reads, directly or after ops such as a cast or a scale."""
    op = read
    while op.name not in DOTS:
        use = op.results[0].first_use if op.results else None
        if use is None or (op := use.operation).parent is not read.parent:
            return None
    return op


def _tile(buffer: Buffer) -> tuple[int, ...]:
    return memdesc_of(buffer.op.results[0]).tile_shape if buffer.op.name in ALLOCATIONS else ()


def _stages(buffer: Buffer) -> int:
    return memdesc_of(buffer.op.results[0]).stages if buffer.op.name in ALLOCATIONS else 1
