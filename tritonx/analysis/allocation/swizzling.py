"""Plans a change of layout through shared memory, as Triton's lowering does.

Every thread stores its elements and loads others. Each bit of an element's index gets one role in
the address, from the lowest: within a *vector*, which one instruction moves; the *bank*; or the
*row*. The rows are chosen so that the lanes of a phase do not differ in their row alone, which
would be a bank conflict. A row bit that is in registers both before and after needs no room,
because each thread can loop over it. So the tensor passes through in *rounds*.

A basis is an index into the flattened tensor.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product, zip_longest
from math import prod
from typing import NamedTuple

from tritonx.analysis.bank_conflicts import BANK_BITS, MAX_VECTOR_BITS, phase_of
from tritonx.analysis.gpus import Gpu
from tritonx.linear import LinearLayout
from tritonx.linear.bits import Span, log2
from tritonx.linear.tensors import BLOCK, HARDWARE, REGISTER


class Exchange(NamedTuple):
    bytes: int
    """What each CTA needs for one round."""
    rounds: int
    store_ways: int
    load_ways: int
    vector_bytes: int


class _Side(NamedTuple):
    """The bases of the layout that stores, or of the one that loads."""

    registers: Sequence[int]
    lanes: Sequence[int]
    warps: Sequence[int]
    blocks: Sequence[int]


class _Instruction(NamedTuple):
    """Moves 16 adjacent bytes for each address. Registers supply the bits that lanes do not."""

    vector_lanes: tuple[int, ...]
    """The bits of a lane's number that step within the 16 bytes."""
    address_lanes: tuple[int, ...]
    """Those that step through the eight addresses of a phase."""


_PLAIN = _Instruction((), (0, 1, 2))
_MATRIX = _Instruction((0, 1), (2, 3, 4))
_TRANSPOSED_MATRIX = _Instruction((2, 3, 4), (0, 1))
_PHASE_BITS = 3
_MATRICES_AT_ONCE = 4


class _Choice(NamedTuple):
    vector: Sequence[int]
    store_phase: Sequence[int]
    load_phase: Sequence[int]
    merged_rounds: int = 1
    """Between two matrix instructions, so many rounds are made one."""


@lru_cache(maxsize=4096)
def plan_exchange(source: LinearLayout, target: LinearLayout, bits: int, gpu: Gpu) -> Exchange:
    """Of the pairs of instructions that fit, takes the fewest conflicts and then the least room."""
    source, target = (layout.without_broadcast(REGISTER) for layout in (source, target))
    old, new = (_Side(*map(layout.flat_bases, HARDWARE)) for layout in (source, target))
    choices = [*_wide_choices(old, new, target.invert_and_compose(source), bits, gpu)]
    if not choices:
        vector = _vector(old, new, bits)
        stored = phase_of(old.lanes, bits << len(vector), gpu, store=True)
        loaded = phase_of(new.lanes, bits << len(vector), gpu, store=False)
        choices = [_Choice(vector, stored, loaded)]
    size = log2(prod(source.out_dims.values()))
    plans = [_plan(choice, old, new, size, bits, gpu) for choice in choices]
    return min(plans, key=lambda plan: (plan.store_ways + plan.load_ways, -plan.rounds))


def _common(first: Sequence[int], second: Sequence[int]) -> list[int]:
    return [basis for basis in first if basis and basis in second]


def _without(bases: Sequence[int], unwanted: Sequence[int]) -> list[int]:
    return [basis for basis in bases if basis not in unwanted]


def _vector(old: _Side, new: _Side, bits: int) -> list[int]:
    """The registers that both sides have, filled up to a bank with bases that add no conflict."""
    vector = _common(old.registers, new.registers)[: log2(max(MAX_VECTOR_BITS // bits, 1))]
    if bits << len(vector) >= BANK_BITS:
        return vector
    stored = _common(_without(old.registers, vector), new.warps)
    loaded = _common(_without(new.registers, vector), old.warps)
    vector += max(loaded, stored, key=lambda bases: (len(bases), -min(bases, default=0)))
    vector += _common(old.warps, new.warps)
    for before, after in zip_longest(filter(None, old.warps), filter(None, new.warps), fillvalue=0):
        vector += _without([before], [0, *vector])
        vector += _without([after], [0, *vector, *old.blocks])
    return vector[: log2(BANK_BITS // bits)]


def _wide_choices(
    old: _Side, new: _Side, origins: LinearLayout, bits: int, gpu: Gpu
) -> Iterator[_Choice]:
    """The pairs of NVIDIA's instructions that move 16 bytes an address on both sides."""
    if not gpu.capability or len(old.lanes) != 5:
        return
    matrices = [_MATRIX] * (bits <= BANK_BITS) + [_TRANSPOSED_MATRIX] * (bits == 16)
    stays_in_cta = origins.quotient([BLOCK]) is not None
    stores = [_PLAIN, *matrices * gpu.has_matrix_access(store=True)]
    loads = [_PLAIN, *matrices * (gpu.has_matrix_access(store=False) and stays_in_cta)]
    for store, load in product(stores, loads):
        if (vector := _wide_vector(old, store, new, load, bits)) is None:
            continue
        stored, loaded = _wide_phase(old, store, vector), _wide_phase(new, load, vector)
        if len(stored) == len(loaded) == _PHASE_BITS:
            merged = 1 if _PLAIN in (store, load) else _MATRICES_AT_ONCE
            yield _Choice(vector, stored, loaded, merged)


def _wide_vector(
    one: _Side, first: _Instruction, other: _Side, second: _Instruction, bits: int
) -> list[int] | None:
    """The 16 bytes that both instructions can treat as adjacent, if there are such."""
    if len(first.vector_lanes) > len(second.vector_lanes):
        return _wide_vector(other, second, one, first, bits)
    fewer = [one.lanes[bit] for bit in first.vector_lanes]
    more = [other.lanes[bit] for bit in second.vector_lanes]
    extra = len(more) - len(fewer)
    needed = log2(max(MAX_VECTOR_BITS // bits, 1)) - len(more)
    registers = _common(one.registers, other.registers)[:needed]
    lanes_fit = all(more) and more[extra:] == fewer and not _without(more[:extra], one.registers)
    return registers + more if lanes_fit and len(registers) == needed else None


def _wide_phase(side: _Side, instruction: _Instruction, vector: Sequence[int]) -> list[int]:
    lanes = [side.lanes[bit] for bit in instruction.address_lanes]
    return _without(side.registers, vector)[: _PHASE_BITS - len(lanes)] + lanes


def _plan(choice: _Choice, old: _Side, new: _Side, size: int, bits: int, gpu: Gpu) -> Exchange:
    """`size` is the number of bits in an index."""
    vector, stored, loaded, merged_rounds = choice
    blocks = [*filter(None, old.blocks)]
    bank_bits = log2(gpu.banks * BANK_BITS // (bits << len(vector)))
    count = max(size - len(blocks) - len(vector) - bank_bits, 0)
    rows = _rows([*vector, *blocks, *stored], [*vector, *blocks, *loaded], size, count)
    rounds = max(
        (1 << len(_common(_common(rows, old.registers), new.registers))) // merged_rounds, 1
    )
    room = (bits // 8 << size - len(blocks)) // rounds
    return Exchange(
        room, rounds, _ways(rows, stored), _ways(rows, loaded), bits // 8 << len(vector)
    )


def _rows(stored: list[int], loaded: list[int], size: int, count: int) -> list[int]:
    """`count` bases, as far as possible outside what a phase of either side touches."""
    rows = sorted(_beyond(stored + loaded, [1 << bit for bit in reversed(range(size))]))
    few, many = sorted((sorted(_beyond(loaded, stored)), sorted(_beyond(stored, loaded))), key=len)
    # The sum of a basis from each side is in neither. Taking both gives a row more, and a conflict.
    conflicts = min(max(count - len(few) - len(rows), 0), len(few))
    rows += [one ^ other for one, other in zip(few[conflicts:], many[conflicts:])]
    return (rows + few[:conflicts] + many[:conflicts])[:count]


def _beyond(known: list[int], bases: list[int]) -> list[int]:
    """The bases that are not sums of known and earlier ones."""
    redundant = Span(known + bases).redundant >> len(known)
    return [basis for index, basis in enumerate(bases) if not redundant >> index & 1]


def _ways(rows: Sequence[int], phase: Sequence[int]) -> int:
    return 1 << Span(rows).dimension + Span(phase).dimension - Span([*rows, *phase]).dimension
