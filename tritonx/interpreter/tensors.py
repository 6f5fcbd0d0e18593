"""Ops that move elements about or combine them."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from xdsl.ir import Attribute, Operation, Region

from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings.base import has_layout, layout_of
from tritonx.dialects.functions import callee_name
from tritonx.interpreter import elementwise, external
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.functions import entry_of
from tritonx.interpreter.machine import Machine, Meanings, attribute, finish, same_value
from tritonx.interpreter.numbers import Array, dtype_of, unsigned
from tritonx.ir.constants import ints_of
from tritonx.ir.types import is_tensor, shape_of
from tritonx.linear.tensors import HARDWARE, REGISTER

MEANINGS = Meanings({ttg.ConvertLayoutOp.name: same_value})
_ELEMENTWISE = elementwise.MEANINGS.keys() | external.MEANINGS.keys()


def _shape(op: Operation) -> tuple[int, ...]:
    return shape_of(op.results[0].type)


@MEANINGS.of(tt.MakeRangeOp)
def _range(op: tt.MakeRangeOp, _: Machine) -> Array:
    return np.arange(op.start.value.data, op.end.value.data, dtype=np.int32)


@MEANINGS.of(tt.SplatOp, tt.BroadcastOp)
def _broadcast(op: Operation, _: Machine, source: Array) -> Array:
    return np.broadcast_to(source, _shape(op))


@MEANINGS.of(tt.ExpandDimsOp, tt.UnsplatOp)
def in_row_major_order(op: Operation, _: Machine, *sources: Array) -> Array:
    return (np.stack(sources) if sources[1:] else sources[0]).reshape(_shape(op))


@MEANINGS.of(tt.ReshapeOp, tt.CatOp)
def _reshape(op: Operation, machine: Machine, *sources: Array) -> Array:
    """An op that may reorder moves no data: each thread keeps its registers, in their order."""
    if not (may_reorder(op) and all(map(has_layout, (*op.operand_types, *op.result_types)))):
        return in_row_major_order(op, machine, *sources)
    old, new = held_by_threads(op.operands[0].type), held_by_threads(op.results[0].type)
    registers = np.concatenate([source.ravel()[old] for source in sources], axis=-1)
    if registers.shape == new.shape:
        result = np.empty(_shape(op), registers.dtype)
        result.flat[new] = registers
        if np.array_equal(unsigned(result.flat[new]), unsigned(registers)):
            return result
    raise InterpreterError(f"the layouts of this {op.name} do not hold their elements alike")


def may_reorder(op: Operation) -> bool:
    """Whether the op may give its elements in any order, and that order can be seen.

    It cannot if all elements are then combined into one, which may happen in any order.
    """
    if not isinstance(op, tt.CatOp) and attribute(op, "allow_reorder") is None:
        return False
    users = [op]
    for user in users:
        if user is op or isinstance(user, ttg.ConvertLayoutOp):
            users += (use.operation for use in user.results[0].uses)
        elif not isinstance(user, tt.ReduceOp) or len(_shape(op)) > 1:
            return True
    return False


@lru_cache(maxsize=64)
def held_by_threads(tensor: Attribute) -> Array:
    """The row-major index of the element in each (CTA, warp, lane, register)."""
    layout, held = layout_of(tensor).without_broadcast(REGISTER), np.zeros(1, np.intp)
    for name in HARDWARE:
        for basis in layout.bases[name]:
            held = np.concatenate((held, held ^ np.ravel_multi_index(basis, shape_of(tensor))))
    return held.reshape([layout.in_dims[name] for name in reversed(HARDWARE)])


@MEANINGS.of(tt.TransOp)
def _transpose(op: tt.TransOp, _: Machine, source: Array) -> Array:
    return source.transpose(ints_of(op.order))


@MEANINGS.of(tt.JoinOp)
def _join(op: tt.JoinOp, _: Machine, first: Array, second: Array) -> Array:
    return np.stack((first, second), axis=-1)


@MEANINGS.of(tt.SplitOp)
def _split(op: tt.SplitOp, _: Machine, pairs: Array) -> list[Array]:
    return [pairs[..., 0], pairs[..., 1]]


@MEANINGS.of(tt.GatherOp)
def _gather(op: tt.GatherOp, _: Machine, source: Array, indices: Array) -> Array:
    return gather(source, indices, op.axis.value.data)


def gather(source: Array, indices: Array, axis: int) -> Array:
    """Indices have no sign. One out of range is undefined; here it wraps."""
    rest = [slice(None if dim == axis else size) for dim, size in enumerate(indices.shape)]
    indices = unsigned(indices).astype(np.int64) % source.shape[axis]
    return np.take_along_axis(source[*rest], indices, axis)


@MEANINGS.of(tt.HistogramOp)
def _histogram(op: tt.HistogramOp, _: Machine, source: Array, mask: Array = True) -> Array:
    (bins,), source = _shape(op), source.astype(np.int64)
    counted = source[mask & (source >= 0) & (source < bins)]
    return np.bincount(counted, minlength=bins).astype(dtype_of(op.results[0].type))


def _on_arrays(region: Region, machine: Machine) -> Callable[..., list[Array]]:
    """Lifts a region on scalars to arrays of one shape."""

    def at_once(*arrays: Array) -> list[Array]:
        shape = arrays[0].shape
        results = finish(machine.run_region(region, arrays))
        return [r if r.shape == shape else np.broadcast_to(r, shape) for r in results]

    def one_by_one(*arrays: Array) -> list[Array]:
        rows = [finish(machine.run_region(region, row)) for row in zip(*map(np.ravel, arrays))]
        return [np.array(column).reshape(arrays[0].shape) for column in zip(*rows)]

    return at_once if _is_arithmetic(region, machine) else one_by_one


def _is_arithmetic(region: Region, machine: Machine) -> bool:
    """Whether it only computes on scalars. Before inlining, a combiner is a call."""
    blocks = [region.blocks[0]]
    for block in blocks:
        *body, terminator = block.ops
        if terminator.successors:
            return False
        for op in body:
            callee = machine.functions.get(callee_name(op) or "")
            if isinstance(op, tt.CallOp) and callee:
                blocks += {entry_of(callee)}.difference(blocks)
            elif op.name not in _ELEMENTWISE or is_tensor(op.results[0].type):
                return False
    return True


def _axis_first(op: tt.ReduceOp | tt.ScanOp, sources: Sequence[Array]) -> list[Array]:
    return [source.swapaxes(0, op.axis.value.data) for source in sources]


@MEANINGS.of(tt.ReduceOp)
def _reduce(op: tt.ReduceOp, machine: Machine, *sources: Array) -> list[Array]:
    """Combines neighbours, level by level."""
    combine, axis = _on_arrays(op.regions[0], machine), op.axis.value.data
    levels = _axis_first(op, sources)
    while (count := len(levels[0])) > 1:
        pairs = combine(*(x[0 : count - 1 : 2] for x in levels), *(x[1::2] for x in levels))
        levels = [np.concatenate((p, x[-1:])) if count % 2 else p for p, x in zip(pairs, levels)]
    return [level.swapaxes(0, axis).squeeze(axis) for level in levels]


@MEANINGS.of(tt.ScanOp)
def _scan(op: tt.ScanOp, machine: Machine, *sources: Array) -> list[Array]:
    """Each round doubles the length of the run that an element has combined."""
    combine = _on_arrays(op.regions[0], machine)
    direction = -1 if op.reverse.value.data else 1
    runs, length = [x[::direction] for x in _axis_first(op, sources)], 1
    while length < len(runs[0]):
        longer = combine(*(x[:-length] for x in runs), *(x[length:] for x in runs))
        runs = [np.concatenate((x[:length], rest)) for x, rest in zip(runs, longer)]
        length *= 2
    return _axis_first(op, [x[::direction] for x in runs])


@MEANINGS.of(tt.MapElementwiseOp)
def _map(op: tt.MapElementwiseOp, machine: Machine, *sources: Array) -> list[Array]:
    """Which elements share a pack is up to the layout; here they are neighbours."""
    pack = op.pack.value.data
    lanes = [
        lane for source in sources for lane in np.resize(source, (-(-source.size // pack), pack)).T
    ]
    mapped = _on_arrays(op.regions[0], machine)(*lanes)
    return [
        np.resize(np.stack(mapped[start : start + pack], axis=-1), sources[0].shape)
        for start in range(0, len(mapped), pack)
    ]
