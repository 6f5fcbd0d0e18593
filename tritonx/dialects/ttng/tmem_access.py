"""Which register layouts the loads and stores of tensor memory can serve.

An instruction fixes the (row, column) that each lane reaches, and perhaps some registers. The
rest of a layout must only repeat that pattern.
"""

from enum import Enum, auto
from functools import lru_cache, reduce
from operator import or_

from xdsl.ir import Attribute

from tritonx.dialects.encodings import layout_of
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.tensor_memory import COLUMN_BITS, ROW
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.types import bit_width
from tritonx.linear import LayoutError
from tritonx.linear.tensors import BLOCK, LANE, REGISTER, WARP

_Cells = list[tuple[int, ...]]

_ROWS = [(1, 0), (2, 0), (4, 0), (8, 0), (16, 0)]
_WARP_ROWS = [(32, 0), (64, 0)]
_INSTRUCTIONS: dict[str, tuple[_Cells, _Cells]] = {
    "32x32b": ([], [*_ROWS]),
    "16x32bx2": ([], [*_ROWS[:4]]),
    "16x64b": ([], [(8, 0), (0, 1), *_ROWS[:3]]),
    "16x128b": ([(8, 0)], [(0, 1), (0, 2), *_ROWS[:3]]),
    "16x256b": ([(0, 1), (8, 0)], [(0, 2), (0, 4), *_ROWS[:3]]),
}
"""The bases of the registers and of the lanes."""


class Packing(Enum):
    PACKED = auto()
    UNPACKED = auto()
    """The two 16-bit halves of a register lie in two columns."""


@lru_cache(maxsize=256)
def access_packing(tensor: Attribute, view: MemDescType) -> Packing | None:
    """How a tensor of the view's shape moves to and from it; None if no instruction does that."""
    if not has_layout(tensor):
        return None
    held, memory = layout_of(tensor), view.layout
    # Each of a group's four warps reaches only its own quarter of the rows.
    if held.bases[WARP][:2] != memory.bases[ROW][5:7]:
        return None
    try:
        cells = held.invert_and_compose(memory).quotient([BLOCK])
    except LayoutError:
        return None
    if cells is None:
        return None
    bases = cells.bases
    registers = [cell for cell in bases[REGISTER] if any(cell)]
    threads = [*bases[LANE], *bases[WARP][2:]]
    bits, packing = bit_width(view.element_type), Packing.PACKED
    while bits < COLUMN_BITS:
        if registers[:1] == [(0, 1)] and _aligned(registers[1:] + threads, 2):
            registers, step, bits = registers[1:], 2, bits * 2
        elif bits == 16 and registers[:1] == [(0, 2)] and _aligned(registers[1:] + threads, 4):
            registers, step, bits, packing = registers[1:], 4, COLUMN_BITS, Packing.UNPACKED
        elif _aligned(registers + threads, COLUMN_BITS // bits):
            step, bits = COLUMN_BITS // bits, COLUMN_BITS
        else:
            return None
        registers = [(row, column // step) for row, column in registers]
        threads = [(row, column // step) for row, column in threads]
    fits = any(_repeats(registers, threads, *pattern) for pattern in _INSTRUCTIONS.values())
    return packing if fits else None


def _aligned(cells: _Cells, columns: int) -> bool:
    return all(column % columns == 0 for _, column in cells)


def _repeats(registers: _Cells, threads: _Cells, own_registers: _Cells, own_lanes: _Cells) -> bool:
    if threads[: len(own_lanes)] != own_lanes or not set(own_registers) <= set(registers):
        return False
    rows, columns = (reduce(or_, axis) for axis in zip(*own_registers, *own_lanes, *_WARP_ROWS))
    others = [cell for cell in registers if cell not in own_registers] + threads[len(own_lanes) :]
    return not any(row & rows or column & columns for row, column in others)
