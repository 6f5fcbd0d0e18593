"""Access to global memory through tensor descriptors."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i16, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import SameVariadicOperandSize, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.layout_rules import DescriptorLayout
from tritonx.dialects.tt.attributes import DESCRIPTOR_REDUCE_KIND, PADDING
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.cache_hints import ATTRIBUTES, HINTS, CacheHintedOp
from tritonx.dialects.tt.types import TENSOR, AnyTensorDescType, PointerType, TensorDescType
from tritonx.ir.definitions.constraints import Kind, require, tensor_of
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.effects import GLOBAL_MEMORY, Reads, Writes
from tritonx.ir.types import Shape, bit_width, element_count, element_of, shape_of, with_encoding

ROW_OFFSETS = tensor_of(Kind("i16 or i32", lambda found: found in (i16, i32)))

_MIN_ROWS, _MIN_ROW_BITS = 8, 256


def verify_block(descriptor: AnyTensorDescType, count: int, element: Attribute) -> None:
    """Checks that `count` such elements make up one block."""
    block = descriptor.block_type
    require(element == block.element_type, "the element type of the descriptor's block")
    require(
        count == element_count(block),
        f"the {element_count(block)} elements of the descriptor's block, found {count}",
    )


def verify_rows(
    descriptor: AnyTensorDescType, shape: Shape, element: Attribute, offsets: Attribute
) -> None:
    """Checks a gather or a scatter that moves one row of `shape` for each offset."""
    block = descriptor.shape
    require(len(block) == 2 and block[0] == 1, "a descriptor whose block is one row, 1xN")
    require(len(shape_of(offsets)) == 1, "row offsets of rank 1")
    wanted = (*shape_of(offsets), block[1])
    require(shape == wanted, f"one block for each offset, {wanted[0]}x{wanted[1]} elements")
    verify_block(descriptor, block[1], element)
    require(bit_width(element) <= 32, "elements of at most 32 bits")
    require(shape[0] >= _MIN_ROWS, f"at least {_MIN_ROWS} rows")
    require(shape[1] * bit_width(element) >= _MIN_ROW_BITS, f"rows of {_MIN_ROW_BITS} bits or more")


class MakeTensorDescOp(TritonOp):
    name = "tt.make_tensor_descriptor"
    base = operand_def(PointerType)
    shape = var_operand_def(i32)
    strides = var_operand_def(i64)
    result = result_def(TensorDescType)
    padding = prop_def(PADDING, PADDING["zero"])
    irdl_options = (SameVariadicOperandSize(),)
    traits = traits_def(Pure())
    assembly_format = (
        "$base `,` `[` $shape `]` `,` `[` $strides `]` attr-dict `:` type($base) `,` type($result)"
    )

    def __init__(
        self,
        base: SSAValue[PointerType],
        shape: Sequence[SSAValue],
        strides: Sequence[SSAValue],
        block_shape: Sequence[int],
    ) -> None:
        descriptor = TensorDescType(tuple(block_shape), base.type.pointee)
        self.assemble(base=base, shape=shape, strides=strides, result=descriptor)


class DescriptorLoadOp(CacheHintedOp):
    name = "tt.descriptor_load"
    desc = operand_def(TensorDescType)
    indices = var_operand_def(i32)
    result = result_def(TENSOR)
    cache_policy = opt_prop_def(prop_name="cachePolicy")
    traits = traits_def(Reads(GLOBAL_MEMORY), DescriptorLayout())
    assembly_format = (
        f"$desc `[` $indices `]` {HINTS} {ATTRIBUTES} `:` qualified(type($desc)) `->` type($result)"
    )

    def __init__(
        self,
        desc: SSAValue[TensorDescType],
        indices: Sequence[SSAValue],
        encoding: Attribute | None = None,
    ) -> None:
        result = with_encoding(desc.type.block_type, encoding)
        self.assemble(desc=desc, indices=indices, result=result)

    def verify_(self) -> None:
        _verify_tensor_is_block(self.desc, self.result.type)


class _DescriptorWriteOp(TritonOp):
    desc = operand_def(TensorDescType)
    src = operand_def(TENSOR)
    indices = var_operand_def(i32)
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes(GLOBAL_MEMORY))

    def verify_(self) -> None:
        _verify_tensor_is_block(self.desc, self.src.type)


_WRITE_FORMAT = (
    "$desc `[` $indices `]` `,` $src attr-dict `:` qualified(type($desc)) `,` type($src)"
)


class DescriptorStoreOp(_DescriptorWriteOp):
    name = "tt.descriptor_store"
    assembly_format = _WRITE_FORMAT

    def __init__(self, desc: SSAValue, src: SSAValue, indices: Sequence[SSAValue]) -> None:
        self.assemble(desc=desc, src=src, indices=indices)


class DescriptorReduceOp(_DescriptorWriteOp):
    name = "tt.descriptor_reduce"
    kind = prop_def(DESCRIPTOR_REDUCE_KIND)
    assembly_format = f"$kind `,` {_WRITE_FORMAT}"


class RowGatherOp(TritonOp):
    """Loads one row at each of `x_offsets`. Intel has such an op without TMA's limits."""

    desc = operand_def(TensorDescType)
    x_offsets = operand_def(ROW_OFFSETS)
    y_offset = operand_def(i32)
    result = result_def(TENSOR)
    traits = traits_def(Reads(GLOBAL_MEMORY))
    assembly_format = (
        "$desc `[` $x_offsets `,` $y_offset `]` attr-dict `:` functional-type(operands, results)"
    )


class DescriptorGatherOp(RowGatherOp):
    name = "tt.descriptor_gather"

    def verify_(self) -> None:
        _verify_tensor_is_rows(self.desc, self.result.type, self.x_offsets)


class RowScatterOp(TritonOp):
    """Stores one row of `src` at each of `x_offsets`."""

    desc = operand_def(TensorDescType)
    x_offsets = operand_def(ROW_OFFSETS)
    y_offset = operand_def(i32)
    src = operand_def(TENSOR)
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes(GLOBAL_MEMORY))
    assembly_format = "$desc `[` $x_offsets `,` $y_offset `]` `,` $src attr-dict `:` type(operands)"


class DescriptorScatterOp(RowScatterOp):
    name = "tt.descriptor_scatter"

    def verify_(self) -> None:
        _verify_tensor_is_rows(self.desc, self.src.type, self.x_offsets)


def _verify_tensor_is_block(descriptor: SSAValue, tensor: Attribute) -> None:
    assert isinstance(descriptor.type, TensorDescType)
    verify_block(descriptor.type, element_count(tensor), element_of(tensor))


def _verify_tensor_is_rows(descriptor: SSAValue, tensor: Attribute, offsets: SSAValue) -> None:
    assert isinstance(descriptor.type, TensorDescType)
    verify_rows(descriptor.type, shape_of(tensor), element_of(tensor), offsets.type)
