"""The shared memory that an op needs while it runs, for its threads to exchange values."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from xdsl.ir import Attribute, Operation

from tritonx.analysis.allocation.swizzling import Exchange, plan_exchange
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.analysis.gpus import Gpu
from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings import BlockedEncoding, Encoding, layout_of
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.memory import SharedEncoding
from tritonx.dialects.tt.base import num_ctas, num_warps, threads_per_warp, types_of
from tritonx.dialects.tt.types import AnyTensorDescType
from tritonx.ir.types import bit_width, element_count, encoding_of, is_tensor, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import BLOCK, HARDWARE, LANE, REGISTER, WARP, dim_name

ATOMICS = (
    *("tt.atomic_rmw", "tt.atomic_cas", "tt.atomic_load", "tt.atomic_poll"),
    *("ttg.local_atomic_scatter_rmw", "amdg.buffer_atomic_rmw", "amdg.buffer_atomic_cas"),
)
"""One thread does each of these, and hands the result to those that hold a copy of it."""

_TENSOR_MAP_BYTES = 128
_POINTER_BYTES, _INDEX_BYTES = 8, 4


class Scratch(NamedTuple):
    bytes: int = 0
    exchanges: tuple[Exchange, ...] = ()
    """For a conversion or a reduction, each trip through the buffer."""


def scratch_of(op: Operation, gpu: Gpu) -> Scratch:
    """What an op needs if its result is used. An op whose tensors have no layout needs nothing."""
    if isinstance(op, ttg.WarpSpecializeOp):
        return Scratch(sum(_capture_bytes(each, gpu) for each in op.partitions.operand_types))
    if op.name == "ttng.tensormap_create":
        return Scratch(_TENSOR_MAP_BYTES)
    exchanging = ttg.ConvertLayoutOp | tt.ReduceOp | tt.ScanOp | tt.GatherOp | tt.HistogramOp
    if not isinstance(op, exchanging) and op.name not in ATOMICS:
        return Scratch()
    if not all(has_layout(each) for each in types_of(op) if is_tensor(each)):
        return Scratch()
    match op:
        case ttg.ConvertLayoutOp(force_warp_shuffle=None):
            return conversion_scratch(op.src.type, op.result.type, gpu)
        case ttg.ConvertLayoutOp():
            return Scratch()
        case tt.ReduceOp():
            return reduction_scratch(tuple(op.operand_types), op.axis.value.data, gpu)
        case tt.ScanOp():
            return Scratch(_scan_bytes(op))
        case tt.GatherOp():
            return Scratch(_gather_bytes(op))
        case tt.HistogramOp():
            return Scratch(_histogram_bytes(op))
        case _:
            return Scratch(_atomic_bytes(op))


def element_bytes(value_type: Attribute) -> int:
    return -(-bit_width(value_type) // 8)


def conversion_scratch(source: Attribute, target: Attribute, gpu: Gpu) -> Scratch:
    """For a `ttg.convert_layout` between two tensor types."""
    if conversion_kind(source, target) is not ConversionKind.SHARED:
        return Scratch()
    exchange = plan_exchange(layout_of(source), layout_of(target), 8 * element_bytes(source), gpu)
    room = exchange.bytes >> _idle_splits(source) if gpu.capability else exchange.bytes
    return Scratch(room - room % element_bytes(source), (exchange,))


def _idle_splits(tensor: Attribute) -> int:
    """How many more times CTAs would halve a larger tensor. On NVIDIA, each halves the room."""
    encoding, blocks = encoding_of(tensor), layout_of(tensor).flat_bases(BLOCK)
    if all(blocks) or not isinstance(encoding, Encoding):
        return 0
    larger = encoding.linear_layout([size << len(blocks) for size in shape_of(tensor)])
    return blocks.count(0) - larger.flat_bases(BLOCK).count(0)


@lru_cache(maxsize=1024)
def reduction_scratch(operands: tuple[Attribute, ...], axis: int, gpu: Gpu) -> Scratch:
    """For a `tt.reduce` of tensors of these types, which pass through side by side."""
    plain = gpu if gpu.is_amd else Gpu()  # A reduction uses no matrix instructions.
    steps = [
        [plan_exchange(before, after, 8 * element_bytes(each), plain) for each in operands]
        for before, after in _reduction_steps(layout_of(operands[0]), axis)
    ]
    room = max((sum(exchange.bytes for exchange in step) for step in steps), default=0)
    return Scratch(room, tuple(exchange for step in steps for exchange in step))


def _reduction_steps(
    layout: LinearLayout, axis: int
) -> Iterator[tuple[LinearLayout, LinearLayout]]:
    """The conversions that bring the partial results of warps and CTAs into the lanes of a warp."""
    layout = _reduced(_reduced(layout, axis, REGISTER), axis, LANE)
    while layout.out_dims[dim_name(axis)] > 1:
        bases = {name: [*each] for name, each in layout.bases.items()}
        lanes = bases[LANE]
        warps, blocks = (
            [(bases[name], bit) for bit, basis in enumerate(bases[name]) if basis[axis]]
            for name in (WARP, BLOCK)
        )
        far = warps + blocks
        idle = [bit for bit, basis in enumerate(lanes) if not any(basis)]
        # Lanes that hold copies are taken if they suffice. CTAs wait if not even all lanes do.
        taken = idle if len(far) <= len(idle) else range(len(lanes))
        for lane, (others, bit) in zip(taken, far if len(far) <= len(lanes) else warps):
            lanes[lane], others[bit] = others[bit], lanes[lane]
        gathered = LinearLayout(bases, layout.out_dims)
        if gathered == layout:  # More CTAs than lanes, which no GPU has.
            return
        yield layout, gathered
        layout = _reduced(gathered, axis, LANE)


def _reduced(layout: LinearLayout, axis: int, unit: str) -> LinearLayout:
    """The layout of what is left once each of the `unit`s along `axis` has been combined."""
    bases = {name: [*map(list, each)] for name, each in layout.bases.items()}
    for basis in bases[unit]:
        basis[axis] = 0
    left = (basis for each in bases.values() for basis in each if basis[axis])
    for bit, basis in enumerate(left):
        basis[axis] = 1 << bit
    return LinearLayout(bases, [*layout.out_dims]).without_broadcast(REGISTER)


def _bits_along(layout: LinearLayout, axis: int, *units: str) -> int:
    return sum(bool(basis[axis]) for unit in units for basis in layout.bases[unit])


def _elements_per_cta(tensor: Attribute) -> int:
    return element_count(tensor) >> sum(map(bool, layout_of(tensor).flat_bases(BLOCK)))


def _scan_bytes(op: tt.ScanOp) -> int:
    """Each warp writes down the total of each run of elements that it holds along the axis."""
    first, axis = op.operands[0].type, op.axis.value.data
    layout = layout_of(first)
    can_lower = isinstance(encoding_of(first), BlockedEncoding)
    if not can_lower or _bits_along(layout, axis, BLOCK) or not _bits_along(layout, axis, WARP):
        return 0
    run = min(basis[axis] for unit in (LANE, WARP) for basis in layout.bases[unit] if basis[axis])
    totals = _elements_per_cta(first) // run >> _bits_along(layout, axis, LANE)
    return totals * sum(map(element_bytes, op.operand_types))


def _gather_bytes(op: tt.GatherOp) -> int:
    """The whole source, unless the lanes that want a column of it are those that hold it."""
    axis, layouts = op.axis.value.data, [layout_of(each) for each in op.operand_types]
    others = [name for name in layouts[0].out_dims if name != dim_name(axis)]
    source, indices = (layout.sublayout(HARDWARE[1:], others) for layout in layouts)
    if source == indices and not any(_bits_along(each, axis, WARP, BLOCK) for each in layouts):
        return 0
    return element_count(op.src.type) * element_bytes(op.src.type)


def _histogram_bytes(op: tt.HistogramOp) -> int:
    """A counter for each bin. A lone warp counts up to two bins by voting instead."""
    bins = element_count(op.result.type)
    if bins <= 2 and num_warps(op) == 1 and not any(layout_of(op.src.type).flat_bases(BLOCK)):
        return 0
    return max(bins, threads_per_warp(op)) * element_bytes(op.result.type)


def _atomic_bytes(op: Operation) -> int:
    result = op.results[0].type
    shuffles = not isinstance(op, tt.AtomicPollOp)
    if not shuffles and op.timeout is None:
        return 0
    if not is_tensor(result):
        return 0 if shuffles and num_warps(op) * num_ctas(op) == 1 else element_bytes(result)
    copies = layout_of(result).free_variables()
    if not (copies[WARP] or copies[BLOCK] or (copies[LANE] and not shuffles)):
        return 0
    return _elements_per_cta(result) * element_bytes(result)


def _capture_bytes(captured: Attribute, gpu: Gpu) -> int:
    """The room of a value on its way to the partitions of a `ttg.warp_specialize`."""
    if isinstance(captured, ttg.MemDescType) and isinstance(captured.encoding, SharedEncoding):
        return _POINTER_BYTES + _INDEX_BYTES * captured.rank
    if isinstance(captured, AnyTensorDescType) and gpu.is_amd:
        return 80 if len(captured.shape) > 2 else 48  # AMD passes the descriptor itself.
    return element_bytes(captured)
