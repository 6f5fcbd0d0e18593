"""What one warp has to do for an op, counted from the bases of its layouts."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from xdsl.ir import Attribute, Operation

from tritonx.analysis.allocation.scratch import conversion_scratch, element_bytes
from tritonx.analysis.bank_conflicts import bank_conflicts
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.cost.samples import bits_by_dim
from tritonx.analysis.gpus import Gpu
from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings import layout_of
from tritonx.ir.types import bit_width, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.bits import log2
from tritonx.linear.tensors import LANE, REGISTER, WARP

WORD_BYTES, SECTOR_BYTES, LINE_BYTES = 4, 32, 128

# These are estimates. `rates.py` was fitted with them in place, so a change calls for a new fit.
RANGE_INSTRUCTIONS = 5
"""The instructions with which a thread finds its first index in a layout."""
_EXCHANGE_INSTRUCTIONS = 10
"""Those with which it finds where to write and read in a conversion or a reduction."""
_UNCACHED_SHARE = 0.15
"""The share of a load with `evict_last` that comes from memory, and not from a cache."""
_PASSES_PER_SHUFFLE = 0.5
"""A shuffle takes the path of shared memory, for this share of a pass."""
_LINES_PER_COPY = 16
"""An asynchronous copy costs as much as one more for each so many cache lines that it touches."""
_BARRIERS_PER_ROUND, _BARRIERS_PER_REDUCTION = 2, 3
"""As Triton 3.6 lowers them: one before shared memory is reused, and one after each write to it."""
_INSTRUCTIONS = {
    **dict.fromkeys(("tt.bitcast", "arith.bitcast", "arith.extui", "arith.trunci"), 0),
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.remsi", "arith.remui"), 4),
    **dict.fromkeys(("arith.divf", "math.exp", "math.exp2", "math.sqrt", "math.rsqrt"), 5),
    **dict.fromkeys(("tt.extern_elementwise", "tt.precise_divf", "tt.precise_sqrt"), 12),
    **dict.fromkeys(("math.log", "math.log2", "math.sin", "math.cos", "math.erf"), 25),
    **dict.fromkeys(("__nv_logf", "__nv_sinf", "__nv_cosf", "__nv_erff", "__nv_tanhf"), 25),
    **{"__nv_rsqrtf": 3, "__nv_expf": 8, "__nv_powf": 70},
}
"""The instructions for one element of an op or a function of libdevice, where that is not one."""


class Work(NamedTuple):
    """Counts for one warp, which `timing.py` turns into cycles."""

    instructions: float = 0
    accesses: float = 0
    """The instructions that go to memory or to other lanes."""
    passes: float = 0
    """The accesses to L1, which serves one cache line at a time."""
    shared_passes: float = 0
    """Those to shared memory, which takes the same path."""
    requests: float = 0
    """The requests to L2: each line that misses L1, each line and sector that is written, and
    each element of an atomic."""
    memory_bytes: float = 0
    product_bytes: float = 0
    """The multiplications of a matrix unit, times the bytes of a factor."""
    barriers: float = 0
    copies: float = 0
    """The instructions of asynchronous copies."""
    exchange_rounds: float = 0
    """Shuffles, and a reduction's accesses to shared memory, that each wait for the last."""
    load_rounds: float = 0
    """How often the warp waits for global memory."""

    def times(self, runs: float) -> "Work":
        return self if runs == 1 else Work(*[each * runs for each in self])

    def without_padding(self, elements: float, registers: float) -> "Work":
        """Given the share of each that is used. Masked lanes run, but stay out of memory."""
        if elements == 1:
            return self
        return self._replace(
            instructions=self.instructions * registers,
            accesses=self.accesses * (registers if self.memory_bytes else 1),
            passes=self.passes * elements,
            requests=self.requests * elements,
            memory_bytes=self.memory_bytes * elements,
        )


class Price(NamedTuple):
    """What one run of an op takes."""

    work: Work
    scratch_bytes: int = 0
    """The shared memory that it needs while it runs."""


def total(works: Iterable[Work]) -> Work:
    return Work(*map(sum, zip(*works)))


def distinct_elements(bases: Iterable[int], mask: int = -1) -> int:
    """How many different elements some bases reach, if only the bits in `mask` matter."""
    return 1 << sum([basis & mask != 0 for basis in bases])


def instructions_per_element(op: Operation) -> int:
    """For an elementwise op, or a scalar one."""
    if not op.operands or not op.results:
        return 0
    count = _INSTRUCTIONS.get(op.name, 1)
    if isinstance(op, tt.ExternElementwiseOp):
        count = _INSTRUCTIONS.get(op.symbol.data, count)
    return count * _words(op.results[0].type)


def _words(value_type: Attribute) -> int:
    return 2 if bit_width(value_type) > 8 * WORD_BYTES else 1


AccessKind = Literal["load", "cached load", "copy", "store", "atomic"]


class GlobalAccess(NamedTuple):
    """A load, a store or an atomic."""

    layout: LinearLayout
    strides: tuple[int, ...]
    """The bytes that each bit of an element's index adds to its address."""
    size: int
    """The bytes of an element."""
    vector: int
    """The elements that a thread moves with one instruction."""

    @property
    def instructions(self) -> int:
        return max(distinct_elements(self.layout.flat_bases(REGISTER)) // self.vector, 1)

    @property
    def coalescing(self) -> float:
        """The share that one instruction uses of the sectors that it touches."""
        addresses = _lane_addresses(self.layout, self.strides)
        touched = len({address // SECTOR_BYTES for address in addresses}) * SECTOR_BYTES
        return min(len(addresses) * self.vector * self.size / touched, 1)


@lru_cache(maxsize=4096)
def global_work(access: GlobalAccess, kind: AccessKind) -> Work:
    layout, instructions = access.layout, access.instructions
    addresses, warps = _lane_addresses(layout, access.strides), layout.in_dims[WARP]
    lines, sectors = (
        len({each // size for each in addresses}) for size in (LINE_BYTES, SECTOR_BYTES)
    )
    passes = max(lines, access.vector * access.size * layout.in_dims[LANE] // LINE_BYTES)
    needed = _distinct_sectors(access.strides, access.size) / warps
    issued: float = instructions
    if kind in ("store", "atomic"):
        # Of the warps that hold an element, only one writes it.
        issued *= distinct_elements(layout.flat_bases(WARP)) / warps
        # An atomic is applied element by element, however many share a sector.
        elements = access.vector * layout.in_dims[LANE]
        requests = issued * (lines + (sectors if kind == "store" else elements))
    else:
        # A load finds in L1 what an earlier one has fetched. A copy goes past L1.
        requests = lines * (issued if kind == "copy" else min(issued, needed / sectors))
    return Work(
        instructions=2 * instructions,
        accesses=instructions,
        passes=issued * passes,
        requests=requests,
        memory_bytes=needed * SECTOR_BYTES * (_UNCACHED_SHARE if kind == "cached load" else 1),
        copies=issued * (1 + lines / _LINES_PER_COPY) if kind == "copy" else 0,
    )


def _lane_addresses(layout: LinearLayout, strides: tuple[int, ...]) -> set[int]:
    addresses = {0}
    for basis in layout.flat_bases(LANE):
        step = sum(stride for bit, stride in enumerate(strides) if basis >> bit & 1)
        addresses |= {address + step for address in addresses}
    return addresses


def _distinct_sectors(strides: Iterable[int], size: int) -> int:
    """The sectors of all the elements that sums of some strides reach."""
    span, runs = size, 1
    for stride in sorted(set(map(abs, strides))):
        if stride <= max(span, SECTOR_BYTES):
            span += stride
        else:
            runs *= 2
    return runs * -(-span // SECTOR_BYTES)


def shared_work(tensor: Attribute, buffer: ttg.MemDescType, gpu: Gpu, *, store: bool) -> Work:
    layout, size = layout_of(tensor), element_bytes(tensor)
    access = bank_conflicts(
        layout, buffer.layout, 8 * size, gpu, store=store, padding=buffer.encoding.padding
    )
    return _through_shared(layout, size, access.vector_bytes, access.ways)


def _through_shared(layout: LinearLayout, size: int, vector_bytes: int, ways: int) -> Work:
    held = distinct_elements(layout.flat_bases(REGISTER)) * size
    vector_bytes = min(vector_bytes, held)
    instructions = held / vector_bytes
    phases = max(vector_bytes * layout.in_dims[LANE] / LINE_BYTES, 1)
    return Work(instructions, accesses=instructions, shared_passes=instructions * phases * ways)


def _shuffles(shuffles: int, rounds: int) -> Work:
    passes = shuffles * _PASSES_PER_SHUFFLE
    return Work(shuffles, accesses=shuffles, shared_passes=passes, exchange_rounds=rounds)


def conversion_price(source: Attribute, target: Attribute, gpu: Gpu) -> Price:
    kind, size = conversion_kind(source, target), element_bytes(source)
    if kind is ConversionKind.REGISTERS:
        return Price(Work())
    old, new = layout_of(source), layout_of(target)
    held = distinct_elements(new.flat_bases(REGISTER))
    works = [Work(_EXCHANGE_INSTRUCTIONS + held)]
    if kind is ConversionKind.WARP:
        # Each word is selected before its shuffle, and again after it.
        words = -(-held * size // WORD_BYTES)
        return Price(total((*works, _shuffles(words, 1), Work(2 * words))))
    scratch = conversion_scratch(source, target, gpu)
    for exchange in scratch.exchanges:
        works.append(_through_shared(old, size, exchange.vector_bytes, exchange.store_ways))
        works.append(_through_shared(new, size, exchange.vector_bytes, exchange.load_ways))
        works.append(Work(barriers=_BARRIERS_PER_ROUND * exchange.rounds))
    return Price(total(works), scratch.bytes)


def reduction_price(op: tt.ReduceOp | tt.ScanOp, layout: LinearLayout) -> Price:
    """Threads combine their own elements, lanes by shuffles, and warps through shared memory."""
    axis = bits_by_dim(shape_of(op.srcs[0].type))[op.axis.value.data]
    along = sum(1 << bit for bit in axis)
    registers, lanes, warps = (layout.flat_bases(unit) for unit in (REGISTER, LANE, WARP))
    lane_steps, warp_steps = (
        log2(distinct_elements(lanes, along)),
        log2(distinct_elements(warps, along)),
    )
    held, partials = distinct_elements(registers), distinct_elements(registers, ~along)
    own_steps = held - partials
    if is_scan := isinstance(op, tt.ScanOp):
        # Each run of adjacent elements is scanned apart, and then takes in what came before it.
        run = min((basis for basis in (*lanes, *warps) if basis & along), default=1 << axis.stop)
        partials, own_steps = held // distinct_elements(registers, along & (run - 1)), 2 * held
        lane_steps += bool(lane_steps)
    shuffles, rounds, accesses, exchanged = partials * lane_steps, lane_steps, 0, 0
    if warp_steps:
        exchanged = partials * distinct_elements(lanes, ~along) * distinct_elements(warps)
        if is_scan:
            accesses = partials * (1 + (1 << warp_steps))
            own_steps += accesses
        else:
            # The warps' results are divided among all threads, which shuffle once more.
            per_thread = -(-exchanged // (layout.in_dims[LANE] * layout.in_dims[WARP]))
            shuffles, rounds = shuffles + per_thread * warp_steps, rounds + warp_steps
            accesses = 2 * (partials + per_thread)
    words = sum(map(_words, op.operand_types))
    works = [
        Work((own_steps + shuffles) * sum(map(instructions_per_element, op.combine_op.ops))),
        _shuffles(shuffles * words, rounds),
    ]
    if accesses := accesses * words:
        works.append(Work(_EXCHANGE_INSTRUCTIONS + accesses, accesses, shared_passes=accesses))
        works.append(Work(barriers=_BARRIERS_PER_REDUCTION, exchange_rounds=accesses))
    return Price(total(works), exchanged * words * WORD_BYTES)
