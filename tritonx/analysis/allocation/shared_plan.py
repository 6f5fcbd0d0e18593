"""Finds the buffers of shared memory in each function, and places them."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation, Region

from tritonx.analysis.aliases import views_of
from tritonx.analysis.allocation.lifetimes import Timeline
from tritonx.analysis.allocation.packing import FOREVER, Buffer, pack
from tritonx.analysis.allocation.scratch import ATOMICS, element_bytes, scratch_of
from tritonx.analysis.bank_conflicts import padded_offset
from tritonx.analysis.gpus import Gpu, gpu_of
from tritonx.analysis.liveness import live_values
from tritonx.dialects import ttg
from tritonx.dialects.encodings.memory import OFFSET, PARTITION, SharedEncoding
from tritonx.dialects.functions import find_symbol, functions_in
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.dialects.ttg.warps import WARPS_PER_GROUP
from tritonx.ir.constants import ints_of
from tritonx.ir.errors import Invalid, PassError
from tritonx.ir.locations import position_of
from tritonx.ir.ties import TiedOp

_SCRATCH_ALIGNMENT, _CAPTURE_ALIGNMENT, _WARP_STATE_ALIGNMENT = 128, 8, 4


@dataclass(frozen=True)
class Frame:
    """The shared memory of one function. A call has one buffer for all of its callee's frame."""

    timeline: Timeline
    buffers: list[Buffer]
    size: int


class SharedPlan:
    """The shared memory of a module, which is left unchanged.

    By default this is what Triton's `allocate-shared-memory` finds in the module as it stands, for
    no vendor. With `as_compiled`, it is what a whole compile for the module's target arrives at.
    """

    def __init__(self, module: Operation, *, as_compiled: bool = False) -> None:
        self.gpu = gpu_of(module) if as_compiled else Gpu()
        self.frames: dict[Operation, Frame] = {}
        self._as_compiled = as_compiled
        self._live = live_values(module) if as_compiled else None
        self._open: set[Operation] = set()
        self._recursive: set[Operation | None] = set()
        called = {*map(callee_of, module.walk())}
        functions = [*functions_in(module)]
        for function in functions:
            # A chain of calls may be deeper than Python's stack, so the stack is our own.
            stack = [] if function in self.frames else [self._add_frame(function)]
            while stack:
                if (callee := next(stack[-1], None)) is None:
                    stack.pop()
                else:
                    stack.append(self._add_frame(callee))
        self.kernels = [function for function in functions if function not in called] or functions
        """The functions that nothing calls; all of them if they only call each other."""

    @property
    def size(self) -> int:
        """In bytes."""
        return max((self.frames[kernel].size for kernel in self.kernels), default=0)

    def _add_frame(self, function: Operation) -> Iterator[Operation]:
        """Yields each callee whose frame has to be added first."""
        self._open.add(function)
        timeline = Timeline(function, self._live)
        ops = [op for op in function.walk() if op is function or timeline.runs(op)]
        for callee in map(callee_of, ops):
            if callee is not None and callee not in self.frames and callee not in self._open:
                yield callee
        # Among buffers of one size, Triton places allocations first and calls last.
        ops.sort(key=lambda op: (callee_of(op) is not None) - isinstance(op, ttg.LocalAllocOp))
        buffers = [each for op in ops for each in self._buffers(op, timeline) if each.size]
        for buffer in buffers:
            buffer.branch = branch_of(buffer.op, lowered=self._as_compiled)
        self.frames[function] = Frame(timeline, buffers, pack(buffers))
        self._open.remove(function)
        if buffers and function in self._recursive:
            message = "cannot allocate shared memory for a function that calls itself"
            raise PassError(message, position_of(function.location))

    def _buffers(self, op: Operation, timeline: Timeline) -> Iterator[Buffer]:
        if isinstance(op, ttg.LocalAllocOp):
            yield from _allocated(op, timeline.lifetime(views_of(op)))
        elif op is timeline.function:
            yield Buffer(op, self._extra_warps(timeline), _WARP_STATE_ALIGNMENT, range(FOREVER))
        elif (callee := callee_of(op)) in self._open:
            self._recursive.add(callee)
        elif callee is not None:
            yield Buffer(op, self.frames[callee].size, _SCRATCH_ALIGNMENT, timeline.moment(op))
        elif op.name not in ATOMICS or timeline.is_used(op.results[0]):
            captures = isinstance(op, ttg.WarpSpecializeOp)
            alignment = _CAPTURE_ALIGNMENT if captures else _SCRATCH_ALIGNMENT
            yield Buffer(op, scratch_of(op, self.gpu).bytes, alignment, timeline.moment(op))

    def _extra_warps(self, timeline: Timeline) -> int:
        """Each warp of a partition has a byte that tells it what to run next."""
        found = [op for op in timeline.ops if isinstance(op, ttg.WarpSpecializeOp)]
        counts = (sum(ints_of(op.partition_num_warps)) for op in found if timeline.runs(op))
        warps = max(counts, default=0)
        return warps + -warps % WARPS_PER_GROUP if self._as_compiled else warps


def callee_of(op: Operation) -> Operation | None:
    """The function that a `tt.call`, a `func.call` or their like runs."""
    symbol = op.properties.get("callee")
    return find_symbol(op, symbol) if isinstance(symbol, SymbolRefAttr) else None


def _allocated(op: ttg.LocalAllocOp, lifetime: range) -> Iterator[Buffer]:
    """One buffer, or one for each partition of a partitioned encoding."""
    memdesc = memdesc_of(op.result)
    try:
        encoding, places = memdesc.encoding, memdesc.layout.in_dims
    except Invalid as refusal:  # Like Triton's, our verifier does not build every layout.
        raise PassError(f"{op.name}: {refusal.message}", position_of(op.location)) from None
    assert isinstance(encoding, SharedEncoding)
    partitions = places.get(PARTITION, 1)
    elements = padded_offset(memdesc.stages * places[OFFSET] * partitions - 1, encoding.padding) + 1
    size = elements * element_bytes(memdesc.element_type) // partitions
    alignment = encoding.alignment if op.alignment is None else max(op.alignment.value.data, 1)
    return (Buffer(op, size, alignment, lifetime) for _ in range(partitions))


def branch_of(op: Operation, *, lowered: bool) -> tuple[Operation, Region] | None:
    """For `Buffer.branch`. Until `scf` is `lowered`, Triton takes each of its regions for one."""
    region = None
    while (parent := op.parent_op()) is not None:
        if region is None and not (lowered and isinstance(parent, TiedOp)):
            region = op.parent_region()
        if region is not None and isinstance(parent, ttg.WarpSpecializeOp):
            return parent, region
        op = parent
    return None
