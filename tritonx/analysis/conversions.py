"""How far a layout conversion has to move data."""

from enum import Enum
from functools import lru_cache

from xdsl.ir import Attribute

from tritonx.dialects.encodings import layout_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import BLOCK, LANE, REGISTER, WARP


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
    origins = target.invert_and_compose(source)
    if origins.quotient([LANE, WARP, BLOCK]) is not None:
        return ConversionKind.REGISTERS
    if origins.quotient([WARP, BLOCK]) is None:
        return ConversionKind.SHARED
    lanes = set(target.flat_bases(LANE)) - {0}
    exchanges = sum(basis in lanes for basis in source.flat_bases(REGISTER))
    return ConversionKind.WARP if exchanges < 2 else ConversionKind.SHARED
