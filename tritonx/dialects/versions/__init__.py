"""What Triton 3.4 to 3.8 write differently from 3.9. It is read, and printed back as it came.

    releases        which release has which op
    respelling      from any of these spellings into that of one release

Ops that 3.9 dropped or writes differently, and the older cache hints, are in their own dialects.
Pointer and descriptor types remember their spelling in a field, and so do encodings and
`rocdl`'s masks. 3.4 and 3.5 call the dialects `amdg` and `nvg` `amdgpu` and `nvgpu`.
"""

from typing import Any

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Operation

from tritonx.dialects.encodings import AmdMfmaEncoding
from tritonx.dialects.encodings.tensor_memory import TensorMemoryEncoding
from tritonx.dialects.tt.cache_hints import hints_of
from tritonx.dialects.tt.older_syntax import OlderOp
from tritonx.dialects.tt.types import AnyTensorDescType, PointerType
from tritonx.ir.internals import blocks_in, ops_under, type_of
from tritonx.ir.types import element_of, is_tensor

__all__ = ["OLDER_MARK", "predates_3_9"]

OLDER_MARK = "tritonx.before_3_9"
"""A module attribute for IR that an older Triton must read back, when nothing in it shows that."""


def predates_3_9(module: Operation) -> bool:
    """Whether the module is so marked, or holds anything that only an older Triton reads."""
    if OLDER_MARK in module.attributes:
        return True
    ops = ops_under(module)
    values = [result for op in ops for result in op.results]
    values += [
        arg for op in ops for r in op.regions for block in blocks_in(r) for arg in block.args
    ]
    types = {id(found): found for found in map(type_of, values)}
    return any(map(_is_older_op, ops)) or any(map(_is_older_type, types.values()))


def _is_older_op(op: Operation) -> bool:
    if op.name.startswith("rocdl.sched."):
        return isinstance(op.properties.get("mask"), IntegerAttr)
    if op.name == "ttg.memdesc_index":
        view: Any = op.results[0].type
        return view.alloc_shape != view.shape
    return OlderOp in type(op).__mro__ or (hasattr(op, "evict") and bool(hints_of(op)))


def _is_older_type(found: Attribute) -> bool:
    element, encoding = element_of(found), getattr(found, "encoding", None)
    if isinstance(encoding, TensorMemoryEncoding):
        return encoding.unpacked is not None
    if isinstance(encoding, AmdMfmaEncoding) and encoding.version_minor is not None:
        return True
    if isinstance(element, PointerType):
        pointee = element.pointee
        return (
            type(element.address_space) is int
            or is_tensor(pointee)
            or isinstance(pointee, PointerType)
        )
    return isinstance(found, AnyTensorDescType) and found.wraps_tensor
