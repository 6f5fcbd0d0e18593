"""The ops of ConSan, which finds races in a cluster, and of FpSan, which checks float code."""

from xdsl.dialects.builtin import StringAttr, i1, i8, i32
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.encodings import NvidiaMmaEncoding
from tritonx.dialects.families import define_ops
from tritonx.dialects.layout_rules import Elementwise
from tritonx.dialects.tt.dot_layouts import verify_dot_layouts
from tritonx.dialects.tt.dots import verify_product_shapes
from tritonx.dialects.tt.traits import SameEncoding, SameShape
from tritonx.dialects.tt.types import FLOAT_LIKE, INT_LIKE, INT_TENSOR, POINTER_LIKE, TENSOR
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.definitions.constraints import (
    BOOL,
    I32,
    I32_ARRAY,
    Keywords,
    Kind,
    require,
    tensor_of,
)
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.effects import SHARED_MEMORY, Reads
from tritonx.ir.types import encoding_of, shape_of

_MEMORY = Keywords(("shared_mem", "tensor_mem"))
_BYTES = tensor_of(Kind("i8", lambda found: found == i8))


class AssertUniformOp(Op):
    name = "tti.experimental_assert_uniform"
    condition = operand_def(i1)
    message = prop_def(StringAttr)
    assembly_format = "$condition `,` $message attr-dict-with-keyword"


class BufferDescriptorsOp(Op):
    name = "tti.experimental_buffer_descriptors"
    result = result_def(TENSOR)
    offsets = prop_def(I32_ARRAY)
    lengths = prop_def(I32_ARRAY)
    mem_type = prop_def(_MEMORY, prop_name="memType")
    traits = traits_def(Pure())
    assembly_format = "$offsets `,` $lengths `,` $memType attr-dict `:` type($result)"


class _Number(Op):
    result = result_def(i32)
    traits = traits_def(Pure())


class MemDescToI32Op(_Number):
    name = "tti.experimental_memdesc_to_i32"
    memdesc = operand_def(MemDescType)
    assembly_format = "$memdesc attr-dict `:` type($memdesc)"


class MemoryOffsetToI32Op(_Number):
    name = "tti.experimental_memory_offset_to_i32"
    offset = prop_def(I32)
    mem_type = prop_def(_MEMORY, prop_name="memType")
    assembly_format = "$offset `,` $memType attr-dict"


class ClusterCTAIdOp(_Number):
    name = "tti.experimental_cluster_cta_id"
    assembly_format = "attr-dict `:` type($result)"


class LocalGatherOp(Op):
    name = "tti.experimental_local_gather"
    src = operand_def(MemDescType)
    indices = operand_def(INT_TENSOR)
    offsets = var_operand_def(i32)
    result = result_def(TENSOR)
    axis = prop_def(I32)
    traits = traits_def(Reads(SHARED_MEMORY))
    assembly_format = (
        "$src `[` $indices `]` `offsets` `=` `[` $offsets `]` attr-dict"
        " `:` qualified(type($src)) `,` type($indices) `->` type($result)"
    )


class _Lock(Op):
    lock = operand_def(POINTER_LIKE)
    pred = opt_operand_def(i1)
    assembly_format = "$lock (`,` $pred^)? attr-dict `:` type($lock)"


LOCKS = define_ops("tti.experimental_lock_", {_Lock: "acquire release"})


class DotI8Op(Op):
    name = "tti.dot_i8"
    a = operand_def(_BYTES)
    b = operand_def(_BYTES)
    c = operand_def(INT_TENSOR)
    d = result_def()
    a_signed = prop_def(BOOL, prop_name="aSigned")
    b_signed = prop_def(BOOL, prop_name="bSigned")
    traits = traits_def(Pure(), SameType("c", "d"))
    assembly_format = (
        "$a `,` $b `,` $c `,` `aSigned` `=` $aSigned `,` `bSigned` `=` $bSigned attr-dict"
        " `:` type($a) `*` type($b) `->` type($d)"
    )

    def verify_(self) -> None:
        verify_product_shapes(*map(shape_of, self.operand_types))
        require(isinstance(encoding_of(self.d.type), NvidiaMmaEncoding), "an nvidia_mma result")
        verify_dot_layouts(self.a.type, self.b.type, self.c.type, uses_tf32=False)


class _Embedding(Op):
    traits = traits_def(Pure(), Elementwise(), SameShape(), SameEncoding())
    assembly_format = "operands attr-dict `:` functional-type(operands, results)"


class FPSanEmbedOp(_Embedding):
    name = "tti.experimental_fpsan_embed"
    val = operand_def(FLOAT_LIKE)
    result = result_def(INT_LIKE)


class FPSanUnembedOp(_Embedding):
    name = "tti.experimental_fpsan_unembed"
    val = operand_def(INT_LIKE)
    result = result_def(FLOAT_LIKE)
