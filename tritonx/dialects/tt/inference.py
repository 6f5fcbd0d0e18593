"""The result types of Triton's shape ops. Each raises `VerifyException` where there is none."""

from math import prod

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from tritonx.dialects.encodings import DistributedEncoding, SliceEncoding, layout_of
from tritonx.dialects.encodings.base import UnresolvedEncoding, has_layout
from tritonx.dialects.encodings.inference import infer_join, infer_reshape, infer_split, infer_trans
from tritonx.ir.definitions.constraints import require
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import Shape, element_of, encoding_of, shape_of, tensor_type, with_encoding
from tritonx.linear.tensors import REGISTER


def expanded(source: Attribute, axis: int) -> TensorType:
    shape, encoding = shape_of(source), encoding_of(source)
    require(0 <= axis <= len(shape), f"an axis from 0 to {len(shape)}")
    if not isinstance(encoding, UnresolvedEncoding | None):
        if not isinstance(encoding, SliceEncoding) or encoding.dim != axis:
            raise Invalid(f"expected the operand's encoding to be a slice of dim {axis}")
        encoding = encoding.parent
    return tensor_type((*shape[:axis], 1, *shape[axis:]), element_of(source), encoding)


def reduced(source: Attribute, axis: int) -> Attribute:
    shape, encoding = shape_of(source), _distributed_encoding(source)
    require_axis(axis, shape)
    if len(shape) == 1:
        return element_of(source)
    sliced = None if encoding is None else SliceEncoding(axis, encoding)
    return _result(source, (*shape[:axis], *shape[axis + 1 :]), sliced, "reduced")


def transposed(source: Attribute, order: tuple[int, ...]) -> TensorType:
    shape, encoding = shape_of(source), _distributed_encoding(source)
    require(
        sorted(order) == [*range(len(shape))],
        f"an order that is a permutation of the {len(shape)} dimensions",
    )
    inferred = encoding and infer_trans(encoding, shape, order)
    return _result(source, tuple(shape[dim] for dim in order), inferred, "transposed")


def reshaped(
    source: Attribute, shape: Shape, hint: Attribute | None, allow_reorder: bool
) -> TensorType:
    old_shape, encoding = shape_of(source), _distributed_encoding(source)
    require(prod(shape) == prod(old_shape), f"a result of {prod(old_shape)} elements")
    usable_hint = hint if isinstance(hint, DistributedEncoding) else None
    inferred = encoding and infer_reshape(old_shape, encoding, shape, usable_hint, allow_reorder)
    return _result(source, shape, inferred, "reshaped")


def joined(half: Attribute) -> TensorType:
    shape, encoding = shape_of(half), _distributed_encoding(half)
    return _result(half, (*shape, 2), encoding and infer_join(encoding, shape), "joined")


def halved(pairs: Attribute) -> TensorType:
    shape, encoding = shape_of(pairs), _distributed_encoding(pairs)
    require(shape[-1:] == (2,), "a last dimension of size 2")
    inferred = encoding and infer_split(encoding, shape)
    return _result(pairs, shape[:-1], inferred, "split within each thread")


def verify_broadcast(source: Attribute, result: Attribute) -> None:
    """Each thread must already hold the elements that it repeats."""
    if encoding_of(source) not in (encoding_of(result), None) and encoding_of(result) is not None:
        projected = with_encoding(source, encoding_of(result))
        require_equivalent(source, projected, "an operand", ignore_copies=True)


def require_axis(axis: int, shape: Shape) -> None:
    require(0 <= axis < len(shape), f"an axis of a tensor of rank {len(shape)}, found {axis}")


def require_type(found: Attribute, wanted: Attribute, role: str = "a result") -> None:
    if found != wanted:
        raise Invalid(f"expected {role} of type {spell(wanted)}, found {spell(found)}")


def require_equivalent(
    found: Attribute, wanted: Attribute, role: str = "a result", *, ignore_copies: bool = False
) -> None:
    """Like `require_type`, but any encoding of the same layout will do.

    With `ignore_copies`, registers that only repeat another do not count.
    """
    both = found, wanted
    comparable = all(map(has_layout, both))
    if found != wanted and comparable and with_encoding(found, encoding_of(wanted)) == wanted:
        layouts = [layout_of(each) for each in both]
        if ignore_copies:
            layouts = [layout.without_broadcast(REGISTER) for layout in layouts]
        if layouts[0] == layouts[1]:
            return
    require_type(found, wanted, role)


def _distributed_encoding(tensor: Attribute) -> DistributedEncoding | None:
    encoding = encoding_of(tensor)
    if isinstance(encoding, UnresolvedEncoding):
        return None
    if encoding is None or isinstance(encoding, DistributedEncoding):
        return encoding
    raise Invalid(f"expected a distributed encoding, found {spell(encoding)}")


def _result(source: Attribute, shape: Shape, encoding: Attribute | None, how: str) -> TensorType:
    if isinstance(encoding_of(source), UnresolvedEncoding):
        encoding = encoding_of(source)
    require(encoding is not None or encoding_of(source) is None, f"a layout that can be {how}")
    return tensor_type(shape, element_of(source), encoding)


def sliced(axis: int, encoding: Attribute) -> Attribute | None:
    return SliceEncoding(axis, encoding) if isinstance(encoding, DistributedEncoding) else None


def unsliced(axis: int, encoding: Attribute) -> Attribute | None:
    if isinstance(encoding, SliceEncoding) and encoding.dim == axis:
        return encoding.parent
    return None
