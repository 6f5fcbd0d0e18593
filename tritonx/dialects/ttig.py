"""`ttig`: the ops and encodings that Intel's back end adds to TTGIR."""

from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.ir import Attribute, Operation
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.encodings import intel
from tritonx.dialects.layout_rules import Rigid
from tritonx.dialects.tt.attributes import CACHE_MODIFIER, EVICTION_POLICY
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.descriptors import RowGatherOp, RowScatterOp
from tritonx.dialects.tt.inference import sliced
from tritonx.dialects.tt.traits import SameElement
from tritonx.dialects.tt.types import (
    BOOL_LIKE,
    POINTER,
    POINTER_LIKE,
    SCALAR_OR_TENSOR,
    TENSOR,
    PointerType,
    TensorDescType,
    mask_like,
)
from tritonx.ir.definitions.constraints import BOOL, I32, Keywords
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.effects import GLOBAL_MEMORY, Allocates, Memory, Reads, Writes
from tritonx.ir.types import element_of

_BLOCK_ORDER = Keywords(["row_major", "column_major"])
_PREFETCHES = (Reads(), Writes(Memory("<L2Cache>")))
_WORKGROUP_ADDRESS_SPACE = 3


class AllocOp(TritonOp):
    name = "ttig.alloc"
    result = result_def(PointerType)
    traits = traits_def(Allocates())
    assembly_format = "attr-dict `:` type($result)"


class PrefetchOp(TritonOp):
    name = "ttig.prefetch"
    ptr = operand_def(POINTER_LIKE)
    mask = opt_operand_def()
    cache = prop_def(CACHE_MODIFIER)
    evict = prop_def(EVICTION_POLICY)
    is_volatile = prop_def(BOOL, prop_name="isVolatile")
    traits = traits_def(DerivedType("mask", "ptr", mask_like), *_PREFETCHES)
    assembly_format = "$ptr (`,` $mask^)? attr-dict `:` type($ptr)"


class DescriptorPrefetchOp(TritonOp):
    name = "ttig.descriptor_prefetch"
    desc = operand_def(TensorDescType)
    indices = var_operand_def(i32)
    cache = prop_def(CACHE_MODIFIER, CACHE_MODIFIER["none"])
    evict = prop_def(EVICTION_POLICY, EVICTION_POLICY["evict_normal"])
    traits = traits_def(*_PREFETCHES)
    assembly_format = (
        "$desc `[` $indices `]` oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict)"
        " attr-dict `:` qualified(type($desc))"
    )


class BroadcastOp(TritonOp):
    name = "ttig.broadcast"
    src = operand_def(TENSOR)
    result = result_def(TENSOR)
    traits = traits_def(Pure(), SameElement())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"


class SubGroupTransposeOp(TritonOp):
    name = "ttig.sub_group_transpose"
    local_buffer = operand_def(POINTER)
    src = operand_def(TENSOR)
    res = result_def()
    traits = traits_def(
        SameType("src", "res"),
        DerivedType(
            "local_buffer",
            "src",
            lambda src: PointerType(element_of(src), _WORKGROUP_ADDRESS_SPACE),
        ),
    )
    assembly_format = "operands attr-dict `:` type($src)"


class ExtractDescOp(TritonOp):
    """One field of a descriptor: a size, a stride or its base pointer."""

    name = "ttig.extract_desc"
    desc = operand_def(TensorDescType)
    result = result_def()
    index = prop_def(I32)
    traits = traits_def(Pure())
    assembly_format = "$desc `[` $index `]` attr-dict `:` type($desc) `->` type($result)"


class _BlockLoadOp(TritonOp):
    result = result_def(TENSOR)
    memory_layout = prop_def(_BLOCK_ORDER)
    traits = traits_def(Reads(GLOBAL_MEMORY))


class Subgroup2DBlockLoadOp(_BlockLoadOp):
    name = "ttig.2d_block_load"
    base_ptr = operand_def(PointerType)
    base_width = operand_def(i32)
    base_height = operand_def(i32)
    base_pitch = operand_def(i32)
    offset_x = operand_def(i32)
    offset_y = operand_def(i32)
    pad_nan = opt_prop_def(UnitAttr)
    assembly_format = (
        "$base_ptr `,` $base_width `,` $base_height `,` $base_pitch `[` $offset_x `,` $offset_y `]`"
        " `{` $memory_layout (`,` `pad_nan` $pad_nan^)? `}` attr-dict"
        " `:` type($base_ptr) `->` type($result)"
    )


class Subgroup2DBlockLoadFromPtrOp(_BlockLoadOp):
    name = "ttig.2d_block_load_from_ptr"
    ptr = operand_def(POINTER_LIKE)
    base_pitch = operand_def(i32)
    mask = opt_operand_def(BOOL_LIKE)
    other = opt_operand_def(SCALAR_OR_TENSOR)
    base_width = prop_def(I32)
    base_height = prop_def(I32)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "$ptr `,` $base_pitch (`,` $mask^ `,` $other)? ` ` `{` $memory_layout `}` attr-dict"
        " `:` functional-type(operands, results)"
    )


class RowGatherLayout(Rigid):
    """The offsets pick rows, so they are laid out like a column of the result."""

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        return sliced(1, result_encoding)


class DescriptorGatherOp(RowGatherOp):
    name = "ttig.descriptor_gather"
    traits = traits_def(RowGatherLayout())


class DescriptorScatterOp(RowScatterOp):
    name = "ttig.descriptor_scatter"


DIALECT = collect_dialect("ttig", globals(), vars(intel))
