"""Ops that move elements about or combine them. Layouts play no part."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Operation, Region

from tritonx.interpreter import elementwise, external
from tritonx.interpreter.machine import Machine, Meanings, attribute, number, same_value
from tritonx.interpreter.numbers import Array, dtype_of
from tritonx.ir.constants import ints_of
from tritonx.ir.internals import ops_in
from tritonx.ir.types import is_tensor, shape_of

MEANINGS = Meanings({"ttg.convert_layout": same_value})


def _shape(op: Operation) -> tuple[int, ...]:
    return shape_of(op.results[0].type)


@MEANINGS.of("tt.make_range")
def _range(op: Operation, _: Machine) -> Array:
    return np.arange(number(op, "start"), number(op, "end"), dtype=np.int32)


@MEANINGS.of("tt.splat", "tt.broadcast")
def _broadcast(op: Operation, _: Machine, source: Array) -> Array:
    return np.broadcast_to(source, _shape(op))


@MEANINGS.of("tt.expand_dims", "tt.reshape", "tt.unsplat")
def _reshape(op: Operation, _: Machine, source: Array) -> Array:
    """Row-major order is one of those that `allow_reorder` allows."""
    return source.reshape(_shape(op))


@MEANINGS.of("tt.trans")
def _transpose(op: Operation, _: Machine, source: Array) -> Array:
    return source.transpose(ints_of(attribute(op, "order")))


@MEANINGS.of("tt.cat")
def _concatenate(op: Operation, _: Machine, first: Array, second: Array) -> Array:
    return np.concatenate((first.ravel(), second.ravel())).reshape(_shape(op))


@MEANINGS.of("tt.join")
def _join(op: Operation, _: Machine, first: Array, second: Array) -> Array:
    return np.stack((first, second), axis=-1)


@MEANINGS.of("tt.split")
def _split(op: Operation, _: Machine, pairs: Array) -> list[Array]:
    return [pairs[..., 0], pairs[..., 1]]


@MEANINGS.of("tt.gather")
def gather(op: Operation, _: Machine, source: Array, indices: Array) -> Array:
    """An index out of range is undefined; here it wraps."""
    axis = number(op, "axis")
    return np.take_along_axis(source, indices.astype(np.int64) % source.shape[axis], axis)


@MEANINGS.of("tt.histogram")
def _histogram(op: Operation, _: Machine, source: Array, mask: Array = True) -> Array:
    (bins,), source = _shape(op), source.astype(np.int64)
    counted = source[mask & (source >= 0) & (source < bins)]
    return np.bincount(counted, minlength=bins).astype(dtype_of(op.results[0].type))


def _on_arrays(region: Region, machine: Machine) -> Callable[..., list[Array]]:
    """Lifts a region on scalars to arrays of one shape."""
    *body, terminator = ops_in(region.blocks[0])

    def at_once(*arrays: Array) -> list[Array]:
        shape = arrays[0].shape
        results = machine.run_region(region, arrays)
        return [r if r.shape == shape else np.broadcast_to(r, shape) for r in results]

    def one_by_one(*arrays: Array) -> list[Array]:
        rows = [machine.run_region(region, row) for row in zip(*(a.ravel() for a in arrays))]
        return [np.array(column).reshape(arrays[0].shape) for column in zip(*rows)]

    arithmetic = not terminator.successors and all(
        (op.name in elementwise.MEANINGS or op.name in external.MEANINGS)
        and not is_tensor(op.results[0].type)
        for op in body
    )
    return at_once if arithmetic else one_by_one


def _axis_first(op: Operation, sources: Sequence[Array]) -> list[Array]:
    return [source.swapaxes(0, number(op, "axis")) for source in sources]


@MEANINGS.of("tt.reduce")
def _reduce(op: Operation, machine: Machine, *sources: Array) -> list[Array]:
    """Combines neighbours, level by level."""
    combine, axis = _on_arrays(op.regions[0], machine), number(op, "axis")
    levels = _axis_first(op, sources)
    while (count := len(levels[0])) > 1:
        pairs = combine(*(x[0 : count - 1 : 2] for x in levels), *(x[1::2] for x in levels))
        levels = [np.concatenate((p, x[-1:])) if count % 2 else p for p, x in zip(pairs, levels)]
    return [level.swapaxes(0, axis).squeeze(axis) for level in levels]


@MEANINGS.of("tt.scan")
def _scan(op: Operation, machine: Machine, *sources: Array) -> list[Array]:
    """Each round doubles the length of the run that an element has combined."""
    combine = _on_arrays(op.regions[0], machine)
    direction = -1 if number(op, "reverse") else 1
    runs, length = [x[::direction] for x in _axis_first(op, sources)], 1
    while length < len(runs[0]):
        longer = combine(*(x[:-length] for x in runs), *(x[length:] for x in runs))
        runs = [np.concatenate((x[:length], rest)) for x, rest in zip(runs, longer)]
        length *= 2
    return _axis_first(op, [x[::direction] for x in runs])


@MEANINGS.of("tt.map_elementwise")
def _map(op: Operation, machine: Machine, *sources: Array) -> list[Array]:
    """Which elements share a pack is up to the layout; here they are neighbours."""
    pack = number(op, "pack")
    lanes = [
        lane for source in sources for lane in np.resize(source, (-(-source.size // pack), pack)).T
    ]
    mapped = _on_arrays(op.regions[0], machine)(*lanes)
    return [
        np.resize(np.stack(mapped[start : start + pack], axis=-1), sources[0].shape)
        for start in range(0, len(mapped), pack)
    ]
