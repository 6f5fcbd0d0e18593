"""How many turns shared memory needs to serve one instruction of a warp.

Shared memory is a table whose columns are *banks*, 4 bytes wide. The lanes of a warp are served a
*phase* at a time: as many lanes as could fill one row. Lanes of a phase that want different rows
of one bank take turns. The number of turns is the *ways* of the access, so 1 means no conflict.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from tritonx.analysis.gpus import Gpu
from tritonx.dialects.encodings.memory import OFFSET, Padding
from tritonx.linear import LinearLayout
from tritonx.linear.bits import combine, log2
from tritonx.linear.tensors import HARDWARE, LANE, REGISTER

BANK_BITS, MAX_VECTOR_BITS = 32, 128


class Access(NamedTuple):
    """The instruction that moves a tensor between registers and a buffer."""

    ways: int
    vector_bytes: int
    """The adjacent bytes behind each address."""
    alignment: int
    """The bytes that each address is a multiple of: `vector_bytes`, or fewer after padding."""
    is_matrix: bool = False
    """Whether it is `ldmatrix` or `stmatrix`."""


def phase_of(lanes: Sequence[int], vector_bits: int, gpu: Gpu, *, store: bool) -> list[int]:
    """Given what each bit of a lane's number adds, the bases of what one phase touches."""
    if not store and vector_bits == MAX_VECTOR_BITS and gpu.wide_load_lanes:
        return [combine(lanes, lane % (1 << len(lanes))) for lane in gpu.wide_load_lanes]
    return [*lanes[: log2(gpu.banks * BANK_BITS // max(vector_bits, BANK_BITS))]]


@lru_cache(maxsize=4096)
def bank_conflicts(
    registers: LinearLayout,
    shared: LinearLayout,
    bits: int,
    gpu: Gpu,
    *,
    store: bool = False,
    padding: Padding = (),
    plain: bool = False,
) -> Access:
    """The access that Triton makes to a buffer whose elements have `bits` bits.

    With `plain`, it may not be a matrix instruction. Then `ways` is one more than the result of
    Gluon's `bank_conflicts`.
    """
    places = registers.without_broadcast(REGISTER).invert_and_compose(shared)
    offsets = places.sublayout(HARDWARE, [OFFSET])
    bases = [basis for name in HARDWARE for basis in offsets.flat_bases(name)]
    own, lanes = offsets.flat_bases(REGISTER), offsets.flat_bases(LANE)
    widest = min([max(MAX_VECTOR_BITS // bits, 1), *(interval for interval, _ in padding)])

    def is_run(run: Sequence[int]) -> bool:
        """Whether these bases count through adjacent elements, and no others land among them."""
        size = 1 << len(run)
        inside = sorted(basis for basis in bases if basis % size)
        return size <= widest and inside == [*run] == [1 << bit for bit in range(len(run))]

    def in_registers(count: int) -> list[int]:
        return sorted(basis for basis in own if 0 < basis < count)

    def access(phase: Sequence[int], elements: int, is_matrix: bool = False) -> Access:
        aligned = gcd(elements, *(gap for every, gap in padding if every < shared.in_dims[OFFSET]))
        # A misaligned vector overlaps the banks of others, so each of its pieces counts.
        pieces = [1 << bit for bit in range(log2(aligned), log2(elements))]
        ways = _ways([*phase, *pieces], bits, gpu, padding)
        return Access(ways, elements * bits // 8, aligned * bits // 8, is_matrix)

    if not plain and gpu.has_matrix_access(store=store) and bits <= BANK_BITS and len(lanes) == 5:
        # A phase is a matrix of eight rows of 16 bytes, which may be transposed on the way.
        row = MAX_VECTOR_BITS // bits
        if len(run := [*in_registers(row // 4), *lanes[:2]]) == log2(row) and is_run(run):
            return access(lanes[2:], row, is_matrix=True)
        if bits == 16 and own and is_run(lanes[2:]):
            return access([own[0], *lanes[:2]], row, is_matrix=True)
    runs = (in_registers(1 << bit) for bit in range(log2(widest) + 1))
    elements = max(1 << len(run) for run in runs if is_run(run))
    return access(phase_of(lanes, elements * bits, gpu, store=store), elements)


def padded_offset(offset: int, padding: Padding) -> int:
    return offset + sum(offset // interval * gap for interval, gap in padding)


def _ways(phase: Sequence[int], bits: int, gpu: Gpu, padding: Padding) -> int:
    offsets = {combine(phase, lane) for lane in range(1 << len(phase))}
    padded = (padded_offset(offset, padding) for offset in offsets)
    return max(Counter(at * bits % (gpu.banks * BANK_BITS) for at in padded).values())
