"""The encoding in which a shape op moves no data, chosen as Triton chooses it.

A blocked or dot-operand encoding stays one where Triton has a rule for that. Any other result is
linear. `shape` is that of the tensor that has the given encoding. None means that no encoding fits.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from math import prod
from typing import ParamSpec, TypeVar, cast

from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from tritonx.dialects.encodings.base import (
    DistributedEncoding,
    Encoding,
    has_layout,
    layout_of,
    register_order,
)
from tritonx.dialects.encodings.blocked import BlockedEncoding
from tritonx.dialects.encodings.derived import DotOperandEncoding, SliceEncoding
from tritonx.dialects.encodings.linear import GenericLinearEncoding, LinearEncoding
from tritonx.ir.types import Shape
from tritonx.linear import LayoutError, LinearLayout
from tritonx.linear.tensors import REGISTER, along, reshape, select_dims, with_order

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _rule(infer: Callable[_P, _T | None]) -> Callable[_P, _T | None]:
    """Remembers answers, and turns an encoding that does not fit its shape into no answer."""

    @wraps(infer)
    def attempt(*args: _P.args, **kwargs: _P.kwargs) -> _T | None:
        try:
            return infer(*args, **kwargs)
        except (LayoutError, VerifyException):
            return None

    return cast(Callable[_P, _T | None], lru_cache(maxsize=2048)(attempt))


@_rule
def infer_trans(encoding: Attribute, shape: Shape, order: tuple[int, ...]) -> Encoding | None:
    """Serves shared encodings too, through `Encoding.transposed`."""
    dims = list(range(len(order)))
    if not isinstance(encoding, Encoding) or sorted(order) != dims:
        return None
    if list(order) == dims:
        return encoding
    if not len(shape) == len(order) == encoding.rank:
        return None
    result = encoding.transposed(shape, order)
    if result is None and isinstance(encoding, DistributedEncoding):
        return _explicit(select_dims(encoding.linear_layout(shape), order), encoding)
    return result


@_rule
def infer_reshape(
    src_shape: Shape,
    src_encoding: Attribute,
    dst_shape: Shape,
    hint: Attribute | None = None,
    allow_reorder: bool = False,
    use_slices: bool = True,
) -> DistributedEncoding | None:
    """A reshape that may reorder elements keeps `hint`, if that only renames registers.

    With `use_slices`, one that drops a dimension of size 1 gives a slice, as since Triton 3.9.
    """
    if not isinstance(src_encoding, DistributedEncoding):
        return None
    if not dst_shape or prod(src_shape) != prod(dst_shape):
        return None
    source = src_encoding.linear_layout(src_shape)
    if (
        allow_reorder
        and isinstance(hint, DistributedEncoding)
        and _copies_match(source, hint.linear_layout(dst_shape))
    ):
        return hint
    relative = _slice_or_parent(src_shape, src_encoding, dst_shape) if use_slices else None
    if relative and _copies_match(source, relative.linear_layout(dst_shape)):
        return relative
    if isinstance(src_encoding, BlockedEncoding) and (
        blocked := src_encoding.reshaped(src_shape, dst_shape)
    ):
        return blocked
    return _explicit(reshape(source, dst_shape), src_encoding)


def _slice_or_parent(
    source: Shape, encoding: DistributedEncoding, target: Shape
) -> DistributedEncoding | None:
    """For a reshape that drops or adds a dimension of size 1, what a reduction would relate."""
    if isinstance(encoding, LinearEncoding | GenericLinearEncoding):
        return None
    if isinstance(encoding, SliceEncoding) and target == _with_unit(source, encoding.dim):
        return encoding.parent
    dims = (dim for dim in range(len(source)) if source == _with_unit(target, dim))
    return next((SliceEncoding(dim, encoding) for dim in dims), None)


def _with_unit(shape: Shape, dim: int) -> Shape:
    return (*shape[:dim], 1, *shape[dim:])


@_rule
def infer_join(encoding: Attribute, shape: Shape) -> DistributedEncoding | None:
    if not isinstance(encoding, DistributedEncoding) or not encoding.REGROUPS_REGISTERS:
        return None
    if isinstance(encoding, BlockedEncoding):
        return encoding.joined()
    layout, last = encoding.linear_layout(shape), len(shape)
    if isinstance(encoding, SliceEncoding) and encoding.dim == last:
        half = infer_split(encoding.parent, (*shape, 2))
        if half and half.linear_layout(shape).without_broadcast(REGISTER) == layout:
            return encoding.parent
    return _explicit(with_order(along(REGISTER, 2, last) * layout, range(last + 1)), encoding)


@_rule
def infer_split(encoding: Attribute, shape: Shape) -> DistributedEncoding | None:
    if not isinstance(encoding, DistributedEncoding) or not encoding.REGROUPS_REGISTERS:
        return None
    if isinstance(encoding, BlockedEncoding) and (blocked := encoding.split()):
        return blocked
    layout = encoding.linear_layout(shape)
    bases = layout.bases
    kept = tuple(basis for basis in bases[REGISTER] if not basis[-1])
    if shape[-1] != 2 or kept == bases[REGISTER]:
        return None
    half = LinearLayout(bases | {REGISTER: kept}, layout.out_dims)
    return _explicit(select_dims(half, range(len(shape) - 1)), encoding)


@_rule
def infer_fp4_to_fp(
    encoding: Attribute, shape: Shape, axis: int, forward: bool
) -> DistributedEncoding | None:
    """Forward, each element becomes two adjacent registers along `axis`; backward, the reverse."""
    if not isinstance(encoding, DistributedEncoding) or not encoding.REGROUPS_REGISTERS:
        return None
    if not 0 <= axis < len(shape):
        return None
    layout, pair = encoding.linear_layout(shape), along(REGISTER, 2, axis)
    # Triton tests `order[axis] == 0`, not `order[0] == axis`. They differ only above rank 2.
    keeps_kind = isinstance(encoding, BlockedEncoding | DotOperandEncoding)
    if keeps_kind and register_order(layout)[axis] == 0:
        return encoding.with_scaled_run(axis, doubled=forward)
    result = pair * layout if forward else layout.divide_left(pair)
    return result and _explicit(with_order(result, range(len(shape))), encoding)


def is_expensive_view(src_type: Attribute, dst_type: Attribute) -> bool:
    """Whether a reshape that may reorder elements still has to move data."""
    known = has_layout(src_type) and has_layout(dst_type)
    return not (known and _copies_match(layout_of(src_type), layout_of(dst_type)))


def _copies_match(source: LinearLayout, target: LinearLayout) -> bool:
    """Whether both have as many registers, and the same places hold copies."""
    return (
        source.in_dims[REGISTER] == target.in_dims[REGISTER]
        and source.free_variables() == target.free_variables()
    )


def _explicit(layout: LinearLayout, origin: DistributedEncoding) -> DistributedEncoding:
    return GenericLinearEncoding(layout) if origin.is_generic else LinearEncoding(layout)
