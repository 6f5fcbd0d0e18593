"""Ops that allocate, read and write buffers of shared memory."""

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def

from tritonx.dialects.encodings.memory import SharedEncoding
from tritonx.dialects.layout_rules import AnyLayout, SameLayout
from tritonx.dialects.tt.attributes import RMW_KIND
from tritonx.dialects.tt.types import BOOL_LIKE, INT_TENSOR, TENSOR, PointerType
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.rules import (
    AllocatesBuffer,
    require_mutable,
    require_same_contents,
    require_same_element,
    verify_allocation,
)
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType, memdesc_of
from tritonx.ir.constants import int_attr
from tritonx.ir.definitions.constraints import I32, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, Allocates, Frees, Reads, Writes
from tritonx.ir.types import bool_like, element_of, encoding_of, shape_of


def _require_shared(buffer: SSAValue) -> None:
    require(isinstance(memdesc_of(buffer).encoding, SharedEncoding), "a buffer of shared memory")


def _require_one_tile(buffer: SSAValue, tensor: SSAValue) -> None:
    wanted, found = memdesc_of(buffer).encoding.rank, len(shape_of(tensor.type))
    require(wanted == found, f"a tensor of the buffer's encoding's rank, {wanted}, found {found}")


def _verify_indexed(buffer: SSAValue, indices: SSAValue, values: SSAValue, axis: int) -> None:
    _require_shared(buffer)
    require_same_element(buffer, values)
    rank, shape = memdesc_of(buffer).rank, shape_of(indices.type)
    require(len(shape) == rank, f"indices of the buffer's rank, {rank}, found {len(shape)}")
    require(0 <= axis < rank, f"an axis below the buffer's rank, {rank}, found {axis}")
    require(
        shape_of(values.type) == shape and encoding_of(values.type) == encoding_of(indices.type),
        "the values to have the shape and the encoding of the indices",
    )


class LocalAllocOp(GpuOp):
    """A new buffer of shared memory, which holds `src` if that is given."""

    name = "ttg.local_alloc"
    src = opt_operand_def(TENSOR)
    result = result_def(MemDescType)
    alignment = opt_prop_def(I32)
    traits = traits_def(AllocatesBuffer(SHARED_MEMORY, "allocation.offset"), SameLayout())
    assembly_format = "($src^)? attr-dict `:` functional-type(operands, results)"

    def __init__(
        self, src: SSAValue | None, result_type: MemDescType, alignment: int | None = None
    ) -> None:
        aligned = None if alignment is None else int_attr(alignment)
        self.assemble(src=src, result=result_type, alignment=aligned)

    def verify_(self) -> None:
        _require_shared(self.result)
        if self.src is not None:
            _require_one_tile(self.result, self.src)
        verify_allocation(self.result, self.src)


class LocalDeallocOp(GpuOp):
    name = "ttg.local_dealloc"
    src = operand_def(MemDescType)
    traits = traits_def(Frees(SHARED_MEMORY))
    assembly_format = "$src attr-dict `:` qualified(type($src))"


class LocalLoadOp(GpuOp):
    """Reads a buffer into registers, in any layout."""

    name = "ttg.local_load"
    src = operand_def(MemDescType)
    token = opt_operand_def(ASYNC_TOKEN)
    result = result_def(TENSOR)
    traits = traits_def(Reads(SHARED_MEMORY), AnyLayout())
    assembly_format = (
        "$src (`token` $token^)? attr-dict `:` qualified(type($src)) `->` type($result)"
    )

    def __init__(
        self, src: SSAValue, result_type: Attribute, token: SSAValue | None = None
    ) -> None:
        self.assemble(src=src, token=token, result=result_type)

    def verify_(self) -> None:
        _require_one_tile(self.src, self.result)
        require_same_contents(self.src, self.result)


class LocalStoreOp(GpuOp):
    name = "ttg.local_store"
    src = operand_def(TENSOR)
    dst = operand_def(MemDescType)
    traits = traits_def(Writes(SHARED_MEMORY), SameLayout())
    assembly_format = "$src `,` $dst attr-dict `:` type($src) `->` qualified(type($dst))"

    def __init__(self, src: SSAValue, dst: SSAValue) -> None:
        self.assemble(src=src, dst=dst)

    def verify_(self) -> None:
        require_mutable(self.dst)
        _require_one_tile(self.dst, self.src)
        require_same_contents(self.src, self.dst)


class LocalGatherOp(GpuOp):
    """Reads a buffer at the given indices along `axis`."""

    name = "ttg.local_gather"
    src = operand_def(MemDescType)
    indices = operand_def(INT_TENSOR)
    token = opt_operand_def(ASYNC_TOKEN)
    result = result_def(TENSOR)
    axis = prop_def(I32)
    traits = traits_def(Reads(SHARED_MEMORY))
    assembly_format = """
        $src `[` $indices `]` (`token` $token^)? attr-dict
        `:` qualified(type($src)) `,` type($indices) `->` type($result)
    """

    def verify_(self) -> None:
        _verify_indexed(self.src, self.indices, self.result, self.axis.value.data)


class LocalScatterOp(GpuOp):
    """Writes a buffer at the given indices along `axis`."""

    name = "ttg.local_scatter"
    dst = operand_def(MemDescType)
    values = operand_def(TENSOR)
    indices = operand_def(INT_TENSOR)
    token = opt_operand_def(ASYNC_TOKEN)
    axis = prop_def(I32)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = """
        $dst `[` $indices `]` `,` $values (`token` $token^)? attr-dict
        `:` qualified(type($dst)) `,` type($indices) `,` type($values)
    """

    def verify_(self) -> None:
        _verify_indexed(self.dst, self.indices, self.values, self.axis.value.data)


class LocalAtomicScatterRMWOp(GpuOp):
    """Updates a buffer atomically at the given indices, and gives the old values."""

    name = "ttg.local_atomic_scatter_rmw"
    dst = operand_def(MemDescType)
    values = operand_def(TENSOR)
    indices = operand_def(INT_TENSOR)
    mask = opt_operand_def(BOOL_LIKE)
    result = result_def(TENSOR)
    atomic_rmw_op = prop_def(RMW_KIND)
    axis = prop_def(I32)
    traits = traits_def(
        SameType("values", "result"),
        DerivedType("mask", "values", bool_like),
        Reads(SHARED_MEMORY),
        Writes(SHARED_MEMORY),
    )
    assembly_format = """
        $atomic_rmw_op `,` $dst `[` $indices `]` `,` $values (`,` $mask^)? attr-dict
        `:` functional-type(operands, results)
    """

    def verify_(self) -> None:
        require_mutable(self.dst)
        require(not isinstance(element_of(self.values.type), PointerType), "integers or floats")
        _require_one_tile(self.dst, self.values)
        _verify_indexed(self.dst, self.indices, self.values, self.axis.value.data)


class GlobalScratchAllocOp(GpuOp):
    """Global memory that is private to the program."""

    name = "ttg.global_scratch_alloc"
    result = result_def(PointerType)
    nbytes = prop_def(I32)
    alignment = prop_def(I32)
    third_party_allocation = opt_prop_def(UnitAttr)
    shared_cluster_state = opt_prop_def(UnitAttr)
    traits = traits_def(Allocates(GLOBAL_MEMORY))
    assembly_format = "attr-dict `:` qualified(type($result))"
