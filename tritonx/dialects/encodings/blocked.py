"""The blocked encoding, and Triton's rules for when a shape op keeps a tensor blocked."""

from math import prod
from typing import Self

from tritonx.dialects.encodings.base import DotResultEncoding
from tritonx.dialects.encodings.cga import CGA_FIELDS, ONE_CTA, CgaLayout
from tritonx.dialects.encodings.fields import (
    Sizes,
    numbers,
    read_fields,
    require_order,
    require_powers_of_two,
    spell_fields,
)
from tritonx.dialects.encodings.legacy import CtaSplit
from tritonx.ir.definitions.constraints import require
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, REGISTER, WARP, grid, row_major

_LEVELS = ("sizePerThread", "threadsPerWarp", "warpsPerCTA")
_FIELDS = dict.fromkeys((*_LEVELS, "order"), numbers)


class BlockedEncoding(DotResultEncoding):
    """Each thread has a block of elements, each warp a grid of those, each CTA a grid of warps."""

    name = "ttg.blocked"
    ALIAS = "blocked"

    size_per_thread: Sizes
    threads_per_warp: Sizes
    warps_per_cta: Sizes
    order: Sizes
    cga: CgaLayout = ONE_CTA

    @classmethod
    def spread(
        cls,
        shape: Shape,
        num_warps: int,
        threads_per_warp: int,
        num_ctas: int = 1,
        size_per_thread: Sizes | None = None,
        order: Sizes | None = None,
    ) -> Self:
        """Triton's default for a shape: threads fill the fastest dimension first."""
        rank = len(shape)
        size_per_thread, order = size_per_thread or (1,) * rank, order or row_major(rank)
        blocks = tuple(max(1, size // each) for size, each in zip(shape, size_per_thread))
        cga = ONE_CTA if num_ctas == 1 else CgaLayout(_spread_ctas(blocks, order, num_ctas).bases())
        room, lanes, warps = cga.shape_per_cta(blocks), [1] * rank, [1] * rank
        for dim in order[:-1]:
            lanes[dim] = min(room[dim], threads_per_warp // prod(lanes))
            warps[dim] = min(room[dim] // lanes[dim], num_warps // prod(warps))
        lanes[order[-1]] = threads_per_warp // prod(lanes)
        warps[order[-1]] = num_warps // prod(warps)
        return cls(size_per_thread, tuple(lanes), tuple(warps), order, cga)

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        fields = read_fields(reader, _FIELDS | CGA_FIELDS)
        sizes, lanes, warps, order = (fields[name] for name in _FIELDS)
        return cls(sizes, lanes, warps, order, CgaLayout.from_fields(fields))

    def spell(self, writer: AttributeWriter) -> str:
        levels = dict(zip(_LEVELS, self._levels))
        return spell_fields(**levels, order=self.order, **self.cga.fields())

    def verify(self) -> None:
        for name, sizes in zip(_LEVELS, self._levels):
            require(len(sizes) == self.rank, f"{name} as long as order")
            require_powers_of_two(name, sizes)
        require(self.rank > 0, "at least one dimension")
        require_order("order", self.order)
        self.cga.verify(self.rank)

    @property
    def rank(self) -> int:
        return len(self.order)

    @property
    def _levels(self) -> tuple[Sizes, Sizes, Sizes]:
        return self.size_per_thread, self.threads_per_warp, self.warps_per_cta

    def build_layout(self, shape: Shape) -> LinearLayout:
        return self.cga.cover(self._tile(self.size_per_thread), shape).without_broadcast(REGISTER)

    def verify_operand(self, op_idx: int, k_width: int) -> None:
        require(k_width == 0, "no kWidth with a blocked parent")

    def operand_layout(self, op_idx: int, k_width: int, shape: Shape) -> LinearLayout:
        """A dot made of scalar FMAs gives each thread the whole of K."""
        require(self.rank >= 2, "a dot operand of rank 2 or more")
        k = self.rank - 1 - op_idx
        sizes = _with(self.size_per_thread, k, shape[k])
        return self.cga.replicated_along(k, self.rank).cover(self._tile(sizes, k), shape)

    def _tile(self, sizes: Sizes, broadcast: int | None = None) -> LinearLayout:
        return (
            grid(REGISTER, sizes, self.order)
            * grid(LANE, self.threads_per_warp, self.order, broadcast)
            * grid(WARP, self.warps_per_cta, self.order, broadcast)
        )

    def transposed(self, shape: Shape, order: tuple[int, ...]) -> "BlockedEncoding":
        return self._select(order)

    def joined(self) -> "BlockedEncoding":
        """With a new last dimension, whose two elements are adjacent registers."""
        return BlockedEncoding(
            (*self.size_per_thread, 2),
            (*self.threads_per_warp, 1),
            (*self.warps_per_cta, 1),
            (self.rank, *self.order),
            self.cga.select([*range(self.rank), None]),
        )

    def split(self) -> "BlockedEncoding | None":
        """Without the last dimension, if that is two registers of a thread."""
        last = self.rank - 1
        is_pair = [sizes[last] for sizes in self._levels] == [2, 1, 1]
        if not is_pair or any(basis[last] for basis in self.cga.bases):
            return None
        return self._select(tuple(range(last)))

    def with_scaled_run(self, axis: int, doubled: bool) -> "BlockedEncoding | None":
        run = self.size_per_thread[axis]
        run = run * 2 if doubled else run // 2
        return self.replace(size_per_thread=_with(self.size_per_thread, axis, run)) if run else None

    def reshaped(self, source: Shape, target: Shape) -> "BlockedEncoding | None":
        """The blocked encoding in which a reshape moves no data, where Triton finds one."""
        if source == target:
            return self
        launch = prod(self.warps_per_cta), prod(self.threads_per_warp), self.cga.num_ctas
        single_cta = None if self.cga.bases else self.cga.select([None] * len(target))
        if self.replace(cga=CgaLayout(self.cga.bases)) == BlockedEncoding.spread(source, *launch):
            default = BlockedEncoding.spread(target, *launch)
            split = self.cga.legacy and _spread_ctas(target, default.order, self.cga.num_ctas)
            return default.replace(cga=single_cta or CgaLayout(default.cga.bases, split))
        groups = _reshape_groups(source, target)
        if single_cta is None or not all(self._can_merge(dims, source) for dims, _ in groups):
            return None

        room = list(target)

        def regroup(old: Sizes) -> Sizes:
            new = [1] * len(target)
            for old_dims, new_dims in groups:
                left = prod(old[dim] for dim in old_dims)
                for dim in reversed(new_dims):
                    new[dim] = min(left, room[dim])
                    left //= new[dim]
                    room[dim] //= new[dim]
                new[new_dims[0]] *= left
            return tuple(new)

        sizes, lanes, warps = map(regroup, self._levels)
        groups.sort(key=lambda group: self.order.index(group[0][0]))
        order = tuple(dim for _, new_dims in groups for dim in reversed(new_dims))
        return BlockedEncoding(sizes, lanes, warps, order, single_cta)

    def _can_merge(self, dims: list[int], shape: Shape) -> bool:
        """Whether registers, then lanes, then warps run through `dims` in row-major order."""
        start = self.order.index(dims[-1])
        if list(self.order[start : start + len(dims)]) != dims[::-1]:
            return False
        room = [shape[dim] for dim in dims]
        for sizes in self._levels:
            for index in reversed(range(len(dims))):
                if (size := sizes[dims[index]]) == 1:
                    continue
                room[index] //= size
                if any(left != 1 for left in room[index + 1 :]) or (index and not room[index]):
                    return False
        return True

    def _select(self, dims: Sizes) -> "BlockedEncoding":
        sizes, lanes, warps = (tuple(level[dim] for dim in dims) for level in self._levels)
        order = tuple(dims.index(dim) for dim in self.order if dim in dims)
        return BlockedEncoding(sizes, lanes, warps, order, self.cga.select(dims))


def _with(sizes: Sizes, dim: int, size: int) -> Sizes:
    return (*sizes[:dim], size, *sizes[dim + 1 :])


def _spread_ctas(blocks: Sizes, order: Sizes, num_ctas: int) -> CtaSplit:
    """CTAs divide the slowest dimension first. Those left over hold copies."""
    parts = [1] * len(order)
    for dim in reversed(order):
        parts[dim] = min(blocks[dim], num_ctas // prod(parts))
    ctas = (*parts[:-1], num_ctas // prod(parts[:-1]))
    return CtaSplit(ctas, tuple(parts), order)


def _reshape_groups(source: Shape, target: Shape) -> list[tuple[list[int], list[int]]]:
    """The shortest runs of dimensions with as many elements before as after the reshape.

    A dimension of size 1 joins the run before it.
    """
    groups: list[tuple[list[int], list[int]]] = [([], [])]
    old = new = 0
    old_count = new_count = 1
    while old < len(source) or new < len(target):
        if old_count < new_count or (old < len(source) and 1 in (old_count, source[old])):
            old_count *= source[old]
            groups[-1][0].append(old)
            old += 1
        elif new_count < old_count or (new < len(target) and target[new] == 1):
            new_count *= target[new]
            groups[-1][1].append(new)
            new += 1
        else:
            groups.append(([], []))
            old_count = new_count = 1
    return groups
