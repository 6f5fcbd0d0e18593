"""What a buffer is for, and who reads and writes it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Attribute, Block, Operation

from tritonx.analysis.aliases import ALLOCATIONS, views_of
from tritonx.analysis.allocation.scratch import ATOMICS, scratch_of
from tritonx.analysis.allocation.shared_plan import callee_of
from tritonx.analysis.bank_conflicts import bank_conflicts
from tritonx.analysis.gpus import Gpu
from tritonx.dialects import tt, ttg
from tritonx.dialects.dots import ASYNC_DOTS, DOTS
from tritonx.dialects.encodings import DotOperandEncoding, MmaEncoding, layout_of
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.tensor_memory import TensorMemoryScalesEncoding
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.ir.errors import Position
from tritonx.ir.locations import name_in
from tritonx.ir.types import bit_width, encoding_of
from tritonx.reports.quoting import counted, short_place, source_position
from tritonx.reports.subject import python_name, tile_in_words

_SCRATCH_KINDS = {
    "ttg.convert_layout": "conversion",
    "tt.reduce": "reduction",
    "tt.scan": "scan",
    "tt.gather": "gather",
    "tt.histogram": "histogram",
    **dict.fromkeys(ATOMICS, "atomic"),
}
_THREAD_LOADS = ("local_load", "async_copy_local_to_global")
_THREAD_COPIES = ("async_copy_global_to_local", "buffer_load_to_local")
_THREAD_STORES = ("local_alloc", "local_store", "async_shared_store", *_THREAD_COPIES)
_FROM_GLOBAL = (
    *_THREAD_COPIES,
    *("async_tma_copy_global_to_local", "async_tma_gather", "async_tdm_gather"),
    *("async_tdm_copy_global_to_local", "async_tdm_fused_copy_global_to_local"),
)
_TO_GLOBAL = (
    *("async_tma_copy_local_to_global", "async_tma_reduce", "async_tma_scatter"),
    *("async_tdm_copy_local_to_global", "async_tdm_scatter", "async_copy_local_to_global"),
)


class Purpose(NamedTuple):
    kind: str
    """One word, for programs."""
    words: str
    location: Position | None


class SharedAccess(NamedTuple):
    """A store to a buffer or a load from it that the threads make themselves."""

    op: str
    location: Position | None
    direction: str
    ways: int
    vector_bytes: int
    alignment: int
    """In bytes. Only padding makes it less than `vector_bytes`."""


def purpose_of(op: Operation) -> Purpose:
    """`op` owns the buffer."""
    if op.name in ALLOCATIONS:
        return _allocation(op)
    return Purpose(*_scratch(op), source_position(op))


def _scratch(op: Operation) -> tuple[str, str]:
    if kind := _SCRATCH_KINDS.get(op.name):
        value = op.results[0] if kind in ("conversion", "atomic") else op.operands[0]
        return kind, f"{kind} scratch, {tile_in_words(value.type)}"
    if (callee := callee_of(op)) is not None:
        return "call", f"all that {python_name(callee)} needs"
    if isinstance(op, ttg.WarpSpecializeOp):
        return "partitions", "the values passed to warp partitions"
    if op.name == "ttng.tensormap_create":
        return "descriptor", "a tensor descriptor while it is built"
    return "partitions", "the state of each specialized warp"


def _allocation(op: Operation) -> Purpose:
    memdesc = memdesc_of(op.results[0])
    users = [user for user, _ in _users(op)]
    names = {_short_name(user) for user in users}
    if "init_barrier" in names:
        return Purpose("barriers", counted(memdesc.stages, "barrier"), source_position(op))
    kind, role, origin = "buffer", "a buffer", op
    if isinstance(memdesc.encoding, TensorMemoryScalesEncoding):
        kind, role = "operand", "a dot's scales"
    elif any(_short_name(user).startswith("tc_gen5_mma") and at == 2 for user, at in _users(op)):
        kind, role = "accumulator", "a dot's accumulator"
    elif fills := [
        user for user in users if _short_name(user) in _FROM_GLOBAL or _stores_a_load(user)
    ]:
        kind, role, origin = "load", "a load", fills[-1]
    elif not names.isdisjoint(_TO_GLOBAL):
        kind, role = "store", "a store"
    elif any(map(_feeds_dot, users)):
        kind, role = "operand", "a dot's operand"
    stages = f"{counted(memdesc.stages, 'stage')} of " * (memdesc.stages > 1)
    filler = op.operands[0].owner if kind == "operand" and op.operands else origin
    name = _variable(filler, [] if kind == "accumulator" else users)
    name = f" ({name})" if name else ""
    words = f"{stages}{role}{name}, {tile_in_words(memdesc)}"
    return Purpose(kind, words, source_position(origin))


def _variable(filler: Operation | Block, users: Sequence[Operation]) -> str | None:
    """The Python variable that the buffer holds, if there is one.

    Triton names all ops of `y = tl.dot(tl.trans(x), w)` after `y`, which an operand is not.
    """
    reached, later = [*users], set[tuple[str | None, str]]()
    for op in reached:
        if _short_name(op) == "local_load" or (
            len(op.operands) == 1 and op.name not in ALLOCATIONS
        ):
            reached += {use.operation: None for each in op.results for use in each.uses}
        elif op.name.startswith("arith.") or op.name in DOTS:
            later.add(_statement(op))
    while isinstance(filler, Operation):
        if _statement(filler) not in later:
            return name_in(filler.location)
        if len(filler.operands) != 1 or isinstance(filler, tt.LoadOp):
            break
        filler = filler.operands[0].owner
    return None


def _statement(op: Operation) -> tuple[str | None, str]:
    return name_in(op.location), short_place(source_position(op))


def _short_name(op: Operation) -> str:
    """The name without its dialect, as several vendors have some of these ops."""
    return op.name.partition(".")[2]


def _users(allocation: Operation) -> Iterator[tuple[Operation, int]]:
    return ((use.operation, use.index) for view in views_of(allocation) for use in view.uses)


def _stores_a_load(op: Operation) -> bool:
    """AMD's pipelines load into registers, and may transpose there, before they store."""
    source = op.operands[0].owner if isinstance(op, ttg.LocalStoreOp) else None
    if isinstance(source, Operation) and _short_name(source) == "in_thread_transpose":
        source = source.operands[0].owner
    return isinstance(source, Operation) and _short_name(source) in ("load", "buffer_load")


def _feeds_dot(op: Operation) -> bool:
    if op.name in ASYNC_DOTS or op.name == "ttng.tmem_copy":
        return True
    if any(isinstance(encoding_of(each), DotOperandEncoding) for each in op.result_types):
        return True
    return any(
        isinstance(use.operation, tt.DotScaledOp) for each in op.results for use in each.uses
    )


def shared_accesses_of(op: Operation, gpu: Gpu) -> list[SharedAccess]:
    """The accesses to the shared memory of `op` whose addresses depend only on layouts."""
    if not isinstance(op, ttg.LocalAllocOp):
        return [
            SharedAccess(
                op.name, source_position(op), direction, ways, each.vector_bytes, each.vector_bytes
            )
            for each in scratch_of(op, gpu).exchanges
            for direction, ways in (("store", each.store_ways), ("load", each.load_ways))
        ]
    uses = [(op, op.result), *((user, user.operands[at]) for user, at in reversed([*_users(op)]))]
    return [found for user, view in uses if (found := _shared_access(user, memdesc_of(view), gpu))]


def _shared_access(op: Operation, view: ttg.MemDescType, gpu: Gpu) -> SharedAccess | None:
    name, tensor = (
        _short_name(op),
        next(filter(has_layout, (*op.operand_types, *op.result_types)), None),
    )
    if tensor is None or name not in _THREAD_LOADS + _THREAD_STORES:
        return None
    if [*layout_of(tensor).out_dims.values()] != [*view.tile_shape]:
        return None  # This buffer is the op's barrier.
    store = name in _THREAD_STORES
    access = bank_conflicts(
        layout_of(tensor),
        view.layout,
        bit_width(view.element_type),
        gpu,
        store=store,
        padding=view.encoding.padding,
        plain=not name.startswith("local_"),
    )
    if not store and _is_transposing_load(tensor, access.vector_bytes, gpu):
        return None
    return SharedAccess(op.name, source_position(op), "store" if store else "load", *access[:3])


def _is_transposing_load(tensor: Attribute, vector_bytes: int, gpu: Gpu) -> bool:
    """Where plain loads would take a narrow operand element by element, AMD has `ds_read_tr`."""
    encoding = encoding_of(tensor)
    return (
        gpu.target in ("hip:gfx950", "hip:gfx1250")
        and isinstance(encoding, DotOperandEncoding)
        and isinstance(encoding.parent, MmaEncoding)
        and vector_bytes * 8 == bit_width(tensor) <= 16
    )
