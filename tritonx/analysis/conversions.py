"""How far a layout conversion has to move data."""

from enum import Enum
from functools import lru_cache

from xdsl.ir import Attribute

from tritonx.dialects.encodings import layout_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import BLOCK, HARDWARE, LANE, REGISTER, WARP, is_permutation

__all__ = ["ConversionKind", "conversion_kind"]

_MAX_EXCHANGES = 1
"""Beyond this, Triton finds shuffles slower than shared memory."""


class ConversionKind(Enum):
    """From the cheapest to the costliest."""

    REGISTERS = "registers"
    """Each thread reorders its own registers."""
    WARP = "warp"
    """Threads shuffle within their warp."""
    SHARED = "shared"
    """The tensor goes through shared memory."""


def conversion_kind(src_type: Attribute, dst_type: Attribute) -> ConversionKind:
    """How Triton lowers a `ttg.convert_layout` between two tensor types of one shape."""
    return _kind(layout_of(src_type), layout_of(dst_type))


@lru_cache(maxsize=4096)
def _kind(source: LinearLayout, target: LinearLayout) -> ConversionKind:
    if source == target:
        return ConversionKind.REGISTERS
    origins = target.invert_and_compose(source)
    if origins.quotient([LANE, WARP, BLOCK]) is not None and _copies_are_plain(source):
        return ConversionKind.REGISTERS
    shuffles = (
        is_permutation(source)
        and is_permutation(target)
        and _stays_in_warp(source, target)
        and _exchanges(source, target) <= _MAX_EXCHANGES
    )
    return ConversionKind.WARP if shuffles else ConversionKind.SHARED


def _copies_are_plain(layout: LinearLayout) -> bool:
    """Whether all copies come from zero bases. Triton does not see through other ones."""
    for name in HARDWARE:
        layout = layout.without_broadcast(name)
    return layout.is_injective()


def _stays_in_warp(source: LinearLayout, target: LinearLayout) -> bool:
    """Whether each warp has what it needs. Warps that hold copies may pick different lanes."""
    lanes = source.flat_bases(LANE)
    return all(
        before == after or (not before and after in lanes)
        for name in (WARP, BLOCK)
        for before, after in zip(source.flat_bases(name), target.flat_bases(name))
    )


def _exchanges(source: LinearLayout, target: LinearLayout) -> int:
    """How many bits of an index trade places between a register and a lane."""
    return max(
        len(set(one.flat_bases(REGISTER)) & set(other.flat_bases(LANE)) - {0})
        for one, other in ((source, target), (target, source))
    )
