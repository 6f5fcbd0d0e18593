"""What one warp has to do to run an op once, in given layouts."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from xdsl.ir import Attribute, Operation

from tritonx.analysis.allocation.scratch import conversion_scratch, element_bytes
from tritonx.analysis.bank_conflicts import bank_conflicts
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.cost.samples import bits_by_dim
from tritonx.analysis.gpus import Gpu
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.encodings import layout_of
from tritonx.ir.types import bit_width, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, REGISTER, WARP

WORD_BYTES, SECTOR_BYTES, LINE_BYTES = 4, 32, 128


class Work(NamedTuple):
    instructions: float = 0
    index: float = 0
    shuffles: float = 0
    shared_instr: float = 0
    shared_passes: float = 0
    load_instr: float = 0
    load_passes: float = 0
    load_lines: float = 0
    load_sectors: float = 0
    store_instr: float = 0
    store_lines: float = 0
    store_sectors: float = 0
    partial_sectors: float = 0
    bytes: float = 0
    flops: float = 0
    barriers: float = 0
    shuffle_rounds: float = 0
    warp_sectors: float = 0
    scratch: int = 0


_SLOW_INSTRUCTIONS: dict[str, float] = {
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.remsi", "arith.remui"), 4),
    **dict.fromkeys(("arith.divf", "math.exp", "math.exp2", "math.sqrt", "math.rsqrt"), 5),
    **dict.fromkeys(("math.log", "math.log2", "math.sin", "math.cos", "math.erf"), 20),
    **dict.fromkeys(("tt.extern_elementwise", "tt.precise_divf", "tt.precise_sqrt"), 12),
}


def instructions_per_element(op: Operation) -> float:
    """For an elementwise op, or one in the region of a reduction."""
    if not op.operands or not op.results or isinstance(op, tt.BitcastOp | arith.BitcastOp):
        return 0
    wide = bit_width(op.results[0].type) > 32
    return _SLOW_INSTRUCTIONS.get(op.name, 1) * (2 if wide else 1)


def count(bases: Iterable[int], mask: int = -1) -> int:
    """How many different elements some bases reach, if only the bits in `mask` matter."""
    return 1 << sum(basis & mask != 0 for basis in bases)


def words(value_type: Attribute) -> int:
    return -(-element_bytes(value_type) // WORD_BYTES)


class Footprint(NamedTuple):
    """The memory that one warp touches in an access."""

    instructions: int
    lines: int
    sectors: int
    """Lines and sectors are those of a single instruction."""
    used_bytes: int


@lru_cache(maxsize=4096)
def footprint(layout: LinearLayout, strides: tuple[int, ...], vector: int, size: int) -> Footprint:
    """`strides` has the bytes that each bit of an index adds; `size` is that of an element."""
    addresses = {0}
    for basis in layout.flat_bases(LANE):
        step = sum(stride for bit, stride in enumerate(strides) if basis >> bit & 1)
        addresses |= {address + step for address in addresses}
    return Footprint(
        max(count(layout.flat_bases(REGISTER)) // vector, 1),
        len({address // LINE_BYTES for address in addresses}),
        len({address // SECTOR_BYTES for address in addresses}),
        len(addresses) * vector * size,
    )


def distinct_sectors(strides: Iterable[int], size: int) -> int:
    """The sectors in all the addresses that sums of some strides reach."""
    span, runs = size, 1
    for stride in sorted(set(map(abs, strides))):
        if stride <= max(span, SECTOR_BYTES):
            span += stride
        else:
            runs *= 2
    return runs * -(-span // SECTOR_BYTES)


def global_access(
    layout: LinearLayout, strides: tuple[int, ...], vector: int, size: int, *, writes: bool
) -> Work:
    instructions, lines, sectors, used = footprint(layout, strides, vector, size)
    warps, lanes = layout.in_dims[WARP], layout.in_dims[LANE]
    share = distinct_sectors(strides, size) * SECTOR_BYTES / warps
    if writes:
        # Of the warps that hold an element, only one writes it.
        active = instructions * count(layout.flat_bases(WARP)) / warps
        return Work(
            store_instr=instructions,
            store_lines=active * lines,
            store_sectors=active * sectors,
            partial_sectors=active * sectors * (used < sectors * SECTOR_BYTES),
            bytes=share,
        )
    own = [strides[b.bit_length() - 1] for n in (REGISTER, LANE) for b in layout.flat_bases(n) if b]
    return Work(
        load_instr=instructions,
        load_passes=instructions * max(vector * size * lanes // LINE_BYTES, 1),
        load_lines=instructions * lines,
        load_sectors=instructions * sectors,
        warp_sectors=distinct_sectors(own, size),
        bytes=share,
    )


def shared_access(tensor: Attribute, buffer: ttg.MemDescType, gpu: Gpu, *, store: bool) -> Work:
    layout, size = layout_of(tensor), element_bytes(tensor)
    ways, vector_bytes, _ = bank_conflicts(
        layout, buffer.layout, 8 * size, gpu, store=store, padding=buffer.encoding.padding
    )
    return _through_shared(layout, size, vector_bytes, ways)


def _through_shared(layout: LinearLayout, size: int, vector_bytes: int, ways: int) -> Work:
    held = count(layout.flat_bases(REGISTER)) * size
    vector_bytes = min(vector_bytes, held)
    instructions = held / vector_bytes
    phases = max(vector_bytes * layout.in_dims[LANE] / LINE_BYTES, 1)
    return Work(shared_instr=instructions, shared_passes=instructions * phases * ways)


def conversion(source: Attribute, target: Attribute, gpu: Gpu) -> Work:
    kind, size = conversion_kind(source, target), element_bytes(source)
    old, new = layout_of(source), layout_of(target)
    if kind is ConversionKind.REGISTERS:
        return Work()
    if kind is ConversionKind.WARP:
        shuffles = -(-count(new.flat_bases(REGISTER)) * size // WORD_BYTES)
        return Work(instructions=2 * shuffles, shuffles=shuffles, shuffle_rounds=1)
    [exchange] = conversion_scratch(source, target, gpu).exchanges
    stores = _through_shared(old, size, exchange.vector_bytes, exchange.store_ways)
    loads = _through_shared(new, size, exchange.vector_bytes, exchange.load_ways)
    return total((stores, loads, Work(barriers=2 * exchange.rounds, scratch=exchange.bytes)))


def combination(op: tt.ReduceOp | tt.ScanOp, layout: LinearLayout) -> Work:
    """Each thread combines its own elements, then lanes combine by shuffles, then warps."""
    combine = sum(map(instructions_per_element, op.combine_op.ops))
    width = sum(map(words, op.operand_types))
    axis = bits_by_dim(shape_of(op.srcs[0].type))[op.axis.value.data]
    along = sum(1 << bit for bit in axis)
    registers, lanes, warps = (layout.flat_bases(unit) for unit in (REGISTER, LANE, WARP))
    held, partial = count(registers), count(registers, ~along)
    lane_steps, warp_steps = (count(each, along).bit_length() - 1 for each in (lanes, warps))
    own = held - partial
    if isinstance(op, tt.ScanOp):
        # Each run of adjacent elements is scanned apart, and then takes in what came before it.
        spread = min((basis for basis in (*lanes, *warps) if basis & along), default=along + 1)
        partial, own = held // count(registers, along & spread - 1), 2 * held
        lane_steps += bool(lane_steps)
    shuffles, rounds = partial * lane_steps, lane_steps
    if not warp_steps:
        return Work(
            instructions=(own + shuffles) * combine,
            shuffles=shuffles * width,
            shuffle_rounds=rounds,
        )
    exchanged = partial * count(lanes, ~along) * count(warps)
    if isinstance(op, tt.ScanOp):
        accesses = partial * (1 + (1 << warp_steps))
        own += accesses
    else:
        again = -(-exchanged // ((len(lanes) and layout.in_dims[LANE] * layout.in_dims[WARP]) or 1))
        shuffles, rounds = shuffles + again * warp_steps, rounds + warp_steps
        accesses = 2 * (partial + again)
    return Work(
        instructions=(own + shuffles) * combine,
        shuffles=shuffles * width,
        shared_instr=accesses * width,
        shared_passes=accesses * width,
        barriers=3,
        shuffle_rounds=rounds,
        scratch=exchanged * width * WORD_BYTES,
    )


def total(works: Iterable[Work]) -> Work:
    return Work(*map(sum, zip(*works)))
