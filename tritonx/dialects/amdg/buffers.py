"""Access to global memory through one base pointer and a tensor of 32-bit offsets."""

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def, result_def, traits_def

from tritonx.dialects.layout_rules import SameLayout
from tritonx.dialects.tt.attributes import MEMORY_SCOPE, MEMORY_SEMANTIC, RMW_KIND
from tritonx.dialects.tt.cache_hints import ATTRIBUTES, HINTS, CacheHintedOp
from tritonx.dialects.tt.older_syntax import ChangedOp
from tritonx.dialects.tt.types import I32_LIKE, POINTER_TENSOR, TENSOR, PointerType
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.constants import int_attr
from tritonx.ir.definitions.constraints import I32, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, Reads, Writes
from tritonx.ir.types import bool_like, element_of, with_element

_STRIDE = "(`stride` `=` $stride^)?"
_POLICY = "(`cachePolicy` `=` $cachePolicy^)?"
_SEGMENTS = (AttrSizedOperandSegments(as_property=True),)


def _pointer_to_element(data: Attribute) -> Attribute:
    return PointerType(data.element_type if isinstance(data, MemDescType) else element_of(data))


class _PointsToElement(DerivedType):
    """A pointer into any address space will do."""

    def __init__(self, source: str) -> None:
        super().__init__("ptr", source, _pointer_to_element)

    def verify(self, op: Operation) -> None:
        pointer, data = (getattr(op, name).type for name in (self.target, self.source))
        require(
            pointer.pointee == data.element_type, f"a pointer to the elements of '{self.source}'"
        )


def _addresses(data: str) -> tuple[DerivedType, ...]:
    offsets = DerivedType("offsets", data, lambda found: with_element(found, i32))
    return _PointsToElement(data), offsets


class _VectorizedOp(CacheHintedOp):
    cache_policy = opt_prop_def(prop_name="cachePolicy")
    contiguity = prop_def(I32, int_attr(1))


class BufferLoadOp(ChangedOp, _VectorizedOp):
    name = "amdg.buffer_load"
    ptr = operand_def(PointerType)
    offsets = operand_def()
    stride = opt_operand_def(i32)
    mask = opt_operand_def()
    other = opt_operand_def()
    result = result_def(TENSOR)
    irdl_options = _SEGMENTS
    traits = traits_def(
        *_addresses("result"),
        DerivedType("mask", "result", bool_like),
        SameType("result", "other"),
        Reads(GLOBAL_MEMORY),
        SameLayout(),
    )
    assembly_format = (
        f"$ptr `[` $offsets `]` (`,` $mask^)? (`,` $other^)? {HINTS} {_STRIDE} {ATTRIBUTES}"
        " `:` qualified(type($ptr)) `->` type($result)"
    )


class BufferStoreOp(ChangedOp, _VectorizedOp):
    name = "amdg.buffer_store"
    value = operand_def(TENSOR)
    ptr = operand_def(PointerType)
    offsets = operand_def()
    stride = opt_operand_def(i32)
    mask = opt_operand_def()
    irdl_options = _SEGMENTS
    traits = traits_def(
        *_addresses("value"),
        DerivedType("mask", "value", bool_like),
        Writes(GLOBAL_MEMORY),
        SameLayout(),
    )
    assembly_format = (
        f"$value `,` $ptr `[` $offsets `]` (`,` $mask^)? {HINTS} {_STRIDE} {ATTRIBUTES}"
        " `:` qualified(type($ptr)) `->` type($value)"
    )


class _BufferAtomicOp(ChangedOp):
    result = result_def(TENSOR)
    sem = prop_def(MEMORY_SEMANTIC)
    scope = prop_def(MEMORY_SCOPE)


_ATOMIC_TRAITS = (*_addresses("result"), Reads(GLOBAL_MEMORY), Writes(GLOBAL_MEMORY), SameLayout())


class BufferAtomicRMWOp(_BufferAtomicOp):
    name = "amdg.buffer_atomic_rmw"
    ptr = operand_def(PointerType)
    offsets = operand_def()
    value = operand_def()
    stride = opt_operand_def(i32)
    mask = opt_operand_def()
    atomic_rmw_op = prop_def(RMW_KIND)
    irdl_options = _SEGMENTS
    traits = traits_def(
        SameType("result", "value"), DerivedType("mask", "result", bool_like), *_ATOMIC_TRAITS
    )
    assembly_format = (
        "$atomic_rmw_op `,` $sem `,` $scope `,` $value `,` $ptr `[` $offsets `]` (`,` $mask^)?"
        f" {_STRIDE} attr-dict `:` qualified(type($ptr)) `->` type($result)"
    )


class BufferAtomicCASOp(_BufferAtomicOp):
    name = "amdg.buffer_atomic_cas"
    ptr = operand_def(PointerType)
    offsets = operand_def()
    cmp = operand_def()
    val = operand_def()
    stride = opt_operand_def(i32)
    traits = traits_def(SameType("result", "cmp", "val"), *_ATOMIC_TRAITS)
    assembly_format = (
        f"$sem `,` $scope `,` $cmp `,` $val `,` $ptr `[` $offsets `]` {_STRIDE} attr-dict"
        " `:` qualified(type($ptr)) `->` type($result)"
    )


class BufferLoadToLocalOp(ChangedOp, _VectorizedOp, GpuOp):
    name = "amdg.buffer_load_to_local"
    dest = operand_def(MemDescType)
    ptr = operand_def(PointerType)
    offsets = operand_def(I32_LIKE)
    mask = opt_operand_def()
    other = opt_operand_def(TENSOR)
    stride = opt_operand_def(i32)
    token = result_def(ASYNC_TOKEN)
    irdl_options = _SEGMENTS
    traits = traits_def(
        _PointsToElement("dest"),
        DerivedType("mask", "offsets", bool_like),
        Reads(GLOBAL_MEMORY),
        Writes(SHARED_MEMORY),
    )
    assembly_format = (
        f"$ptr `[` $offsets `]` (`mask` `=` $mask^)? (`other` `=` $other^)? {_STRIDE} {HINTS}"
        f" {_POLICY} `into` $dest {ATTRIBUTES}"
        " `:` qualified(type($ptr)) `[` type($offsets) `]` type($other) `->` type($dest)"
    )


class AsyncCopyLocalToGlobalOp(_VectorizedOp, GpuOp):
    name = "amdg.async_copy_local_to_global"
    src = operand_def(MemDescType)
    dst = operand_def(POINTER_TENSOR)
    mask = opt_operand_def()
    token = result_def(ASYNC_TOKEN)
    traits = traits_def(
        DerivedType("mask", "dst", bool_like), Reads(SHARED_MEMORY), Writes(GLOBAL_MEMORY)
    )
    assembly_format = (
        f"$src `,` $dst (`mask` $mask^)? {HINTS} {_POLICY} {ATTRIBUTES}"
        " `:` qualified(type($src)) `->` type($dst)"
    )
