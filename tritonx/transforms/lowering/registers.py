"""Which registers a thread has for a value, and of what type. As in Triton, copies are left out."""

from functools import lru_cache
from operator import xor

from xdsl.dialects.builtin import i8
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from tritonx.dialects import llvm, tt
from tritonx.dialects.encodings import layout_of
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.llvm.types import SCALAR
from tritonx.dialects.tt.base import MAX_TENSOR_ELEMENTS
from tritonx.ir.types import bit_width, element_count, element_of, is_float, is_tensor, shape_of
from tritonx.linear.tensors import REGISTER

Index = tuple[int, ...]
"""An element's place in a tensor."""

_ADDRESS_SPACES: dict[str | int, int] = {"descriptor": 0, "global": 1, "constant": 4}


def scalar_type(scalar: Attribute) -> Attribute | None:
    """The LLVM type of a scalar, if it has one."""
    if isinstance(scalar, tt.PointerType):
        space = _ADDRESS_SPACES.get(scalar.address_space, scalar.address_space)
        return llvm.pointer_type(int(space))
    if isinstance(scalar, tt.TensorDescType):
        return llvm.pointer_type()
    if is_float(scalar) and bit_width(scalar) == 8:
        return i8
    return scalar if SCALAR.accepts(scalar) else None


@lru_cache(maxsize=1024)
def lowered_type(original: Attribute) -> Attribute | None:
    """The LLVM type of a scalar or of a tensor with a layout; None for anything else."""
    if not is_tensor(original):
        return scalar_type(original)
    element = scalar_type(element_of(original))
    if element is None or not has_layout(original):
        return None
    # Only Triton's own ops check their tensors; a signature or an `arith` op may name any.
    if element_count(original) > MAX_TENSOR_ELEMENTS:
        return None
    try:
        return llvm.StructType((element,) * len(held_elements(original)))
    except VerifyException:
        return None


@lru_cache(maxsize=256)
def held_elements(original: Attribute) -> tuple[Index, ...]:
    """The element in each register of the first thread. Other threads' are these, shifted."""
    held: list[Index] = [(0,) * len(shape_of(original))]
    if is_tensor(original):
        for basis in layout_of(original).without_broadcast(REGISTER).bases[REGISTER]:
            held += [tuple(map(xor, index, basis)) for index in held]
    return tuple(held)
