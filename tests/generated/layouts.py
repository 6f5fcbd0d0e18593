"""Types and encodings as text, independent of tritonx's own."""

from __future__ import annotations

from dataclasses import dataclass

from tests.generated.tapes import Choices

Shape = tuple[int, ...]

WARPS, LANES = 4, 32


@dataclass(frozen=True)
class Blocked:
    registers: Shape
    lanes: Shape
    warps: Shape
    order: Shape

    def __str__(self) -> str:
        return (
            f"#ttg.blocked<{{sizePerThread = {list(self.registers)}, "
            f"threadsPerWarp = {list(self.lanes)}, warpsPerCTA = {list(self.warps)}, "
            f"order = {list(self.order)}}}>"
        )

    def transposed(self) -> Blocked:
        order = tuple(len(self.order) - 1 - axis for axis in self.order)
        return Blocked(self.registers[::-1], self.lanes[::-1], self.warps[::-1], order)

    def joined(self) -> Blocked:
        order = (len(self.order), *self.order)
        return Blocked((*self.registers, 2), (*self.lanes, 1), (*self.warps, 1), order)


@dataclass(frozen=True)
class Slice:
    axis: int
    parent: Encoding


@dataclass(frozen=True)
class DotOperand:
    index: int
    parent: Encoding


MMA = (
    "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], "
    "instrShape = [16, 8]}>"
)
Encoding = Blocked | Slice | DotOperand | str


@dataclass(frozen=True)
class Type:
    """A tensor type, or with no shape a scalar one."""

    element: str
    shape: Shape = ()
    encoding: Encoding | None = None


def random_blocked(choices: Choices, rank: int) -> Blocked:
    def spread(count: int) -> Shape:
        sizes = [1] * rank
        for _ in range(count.bit_length() - 1):
            sizes[choices.below(rank)] *= 2
        return tuple(sizes)

    order = tuple(range(rank))
    registers = spread(choices.one_of((1, 1, 2, 4)))
    return Blocked(
        registers, spread(LANES), spread(WARPS), choices.one_of((order[::-1], order[::-1], order))
    )


def row_major(shape: Shape, registers: int) -> Blocked:
    """The layout that counts elements in row-major order, which a reshape keeps."""
    left = [registers, LANES, WARPS]
    levels: list[list[int]] = [[], [], []]
    for axis in reversed(range(len(shape))):
        room = shape[axis]
        for level in range(3):
            taken = min(room, left[level]) if axis else left[level]
            levels[level].insert(0, taken)
            left[level] //= taken
            room = max(room // taken, 1)
    in_registers, in_lanes, in_warps = map(tuple, levels)
    return Blocked(in_registers, in_lanes, in_warps, tuple(reversed(range(len(shape)))))
