"""The base class of Triton's ops, and the launch that their tensors must suit."""

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import Any, ClassVar

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, ModuleOp, TensorType
from xdsl.ir import Attribute, Operation
from xdsl.irdl import traits_def

from tritonx.dialects.encodings import DistributedEncoding, Encoding
from tritonx.ir.constants import ints_of
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import Satisfies
from tritonx.ir.internals import operands_of, type_of
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import Shape, encoding_of, shape_of

MAX_TENSOR_ELEMENTS = 1 << 20

_DEFAULT_NUM_WARPS = 4
_BOUND_TO_LAUNCH = ("tt.", "ttg.", "ttng.")
"""The ops whose encodings must suit the kernel's warps. Triton leaves other back ends' free."""


def _verify_tensors(op: "TritonOp") -> None:
    launch = None
    for found in types_of(op):
        if type(found) is not TensorType:
            continue
        encoding = encoding_of(found)
        if encoding is not None and launch is None:
            launch = _launch_of(op)
        _verify_tensor(shape_of(found), found.element_type, encoding, launch, op.LIMITS_TENSOR_SIZE)


class TritonOp(Op):
    """Checks the size and the encoding of each tensor that an op takes or gives."""

    LIMITS_TENSOR_SIZE: ClassVar[bool] = True
    traits = traits_def(Satisfies(_verify_tensors))


def _launch_of(op: Operation) -> tuple[int | None, int, int] | None:
    if not op.name.startswith(_BOUND_TO_LAUNCH) or (module := _module_of(op)) is None:
        return None
    return declared_num_warps(op), threads_per_warp(module), num_ctas(module)


@lru_cache(maxsize=4096)
def _verify_tensor(
    shape: Shape,
    element: Attribute,
    encoding: Attribute | None,
    launch: tuple[int | None, int, int] | None,
    is_limited: bool,
) -> None:
    count = prod(shape)
    require(all(size >= 0 for size in shape), "tensors of static shape")
    require(
        count <= MAX_TENSOR_ELEMENTS or not is_limited,
        f"tensors of at most {MAX_TENSOR_ELEMENTS} elements, found {count}",
    )
    require(count & (count - 1) == 0, f"a power of two of elements in each tensor, found {count}")
    if not isinstance(encoding, DistributedEncoding):
        if isinstance(encoding, Encoding):
            require(False, f"a distributed encoding on a tensor, found {spell(encoding)}")
    elif launch is None:
        encoding.linear_layout(shape)
    else:
        warps, threads, ctas = launch
        require(warps is not None, 'the attribute "ttg.num-warps" on the enclosing module')
        encoding.verify_tensor(shape, element, warps or 0, threads, ctas)


def types_of(op: Operation) -> list[Attribute]:
    """The types of the operands, then of the results."""
    return [*map(type_of, operands_of(op)), *map(type_of, op.results)]


def enclosing(op: Operation | None) -> Iterator[Operation]:
    """The op itself, then the ops around it."""
    while op is not None:
        yield op
        block = op.parent
        op = None if block is None or block.parent is None else block.parent.parent


def _module_of(op: Operation) -> Operation | None:
    for outer in enclosing(op):
        if type(outer) is ModuleOp:
            return outer
    return None


def module_attribute(op: Operation, name: str) -> Attribute | None:
    module = _module_of(op)
    return None if module is None else module.attributes.get(name)


def _integer_attribute(op: Operation | None, name: str) -> int | None:
    found: Any = None if op is None else op.attributes.get(name)
    return found.value.data if type(found) is IntegerAttr else None


def _partition_num_warps(op: Operation, partitions: Operation) -> int | None:
    owner = partitions.parent_op()
    counts = None if owner is None else owner.properties.get("partitionNumWarps")
    if not isinstance(counts, DenseArrayBase):
        return None
    region = op.parent_region()
    return next((n for n, each in zip(ints_of(counts), partitions.regions) if each is region), None)


def declared_num_warps(op: Operation) -> int | None:
    """The warps that run an op, as its partition, function or module states them."""
    inner = op
    for outer in enclosing(op):
        if outer.name == "ttg.warp_specialize.partitions" and outer is not op:
            return _partition_num_warps(inner, outer)
        is_scope = outer.name in ("builtin.module", "tt.func", "llvm.func")
        if is_scope and (count := _integer_attribute(outer, "ttg.num-warps")) is not None:
            return count
        inner = outer
    return None


def num_warps(op: Operation) -> int:
    return declared_num_warps(op) or _DEFAULT_NUM_WARPS


def threads_per_warp(op: Operation) -> int:
    return _integer_attribute(_module_of(op), "ttg.threads-per-warp") or 32


def num_ctas(op: Operation) -> int:
    return _integer_attribute(_module_of(op), "ttg.num-ctas") or 1
