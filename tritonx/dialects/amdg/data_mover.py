"""Copies by the tensor data mover (TDM), between a descriptor's block and shared memory."""

from xdsl.dialects.builtin import UnitAttr, i1, i32
from xdsl.irdl import (
    AttrSizedOperandSegments,
    SameVariadicOperandSize,
    opt_prop_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure

from tritonx.dialects.tt.attributes import CACHE_MODIFIER
from tritonx.dialects.tt.descriptors import ROW_OFFSETS
from tritonx.dialects.tt.older_syntax import ChangedOp
from tritonx.dialects.tt.types import TENSOR, TensorDescType
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.definitions.constraints import BOOL, I32, I32_ARRAY, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, Reads, Writes

BARRIER = "(`,` `barrier` `=` $barrier^)? attr-dict"
BARRIER_TYPE = "(`,` qualified(type($barrier))^)?"
LOADS = (Reads(GLOBAL_MEMORY), Writes(SHARED_MEMORY))
STORES = (Reads(SHARED_MEMORY), Writes(SHARED_MEMORY), Writes(GLOBAL_MEMORY))


class _CopyOp(GpuOp):
    token = result_def(ASYNC_TOKEN)


class _CachedCopyOp(ChangedOp, _CopyOp):
    cache = prop_def(CACHE_MODIFIER, CACHE_MODIFIER["none"])


class AsyncTDMCopyGlobalToLocalOp(_CachedCopyOp):
    name = "amdg.async_tdm_copy_global_to_local"
    desc = operand_def(TensorDescType)
    result = operand_def(MemDescType)
    barrier = opt_operand_def(MemDescType)
    warp_used_hint = opt_prop_def(I32)
    traits = traits_def(*LOADS)
    assembly_format = (
        f"$desc `into` $result {BARRIER}"
        f" `:` qualified(type($desc)) {BARRIER_TYPE} `->` qualified(type($result))"
    )


class AsyncTDMFusedCopyGlobalToLocalOp(_CachedCopyOp):
    name = "amdg.async_tdm_fused_copy_global_to_local"
    descs = var_operand_def(TensorDescType)
    dests = var_operand_def(MemDescType)
    warp_used_hints = prop_def(I32_ARRAY)
    irdl_options = (SameVariadicOperandSize(),)
    traits = traits_def(*LOADS)
    assembly_format = (
        "$descs `into` $dests attr-dict `:` qualified(type($descs)) `->` qualified(type($dests))"
    )


class AsyncTDMCopyLocalToGlobalOp(_CachedCopyOp):
    name = "amdg.async_tdm_copy_local_to_global"
    desc = operand_def(TensorDescType)
    src = operand_def(MemDescType)
    barrier = opt_operand_def(MemDescType)
    traits = traits_def(*STORES)
    assembly_format = (
        f"$desc `from` $src {BARRIER}"
        f" `:` qualified(type($src)) {BARRIER_TYPE} `->` qualified(type($desc))"
    )


class _RowCopyOp(_CopyOp):
    desc = operand_def(TensorDescType)
    row_indices = operand_def(ROW_OFFSETS)
    buffer = operand_def(MemDescType)
    barrier = opt_operand_def(MemDescType)


ROW_COPY_TYPES = (
    f"`:` type($row_indices) `,` qualified(type($buffer)) {BARRIER_TYPE}"
    " `->` qualified(type($desc))"
)


class AsyncTDMGatherOp(_RowCopyOp):
    name = "amdg.async_tdm_gather"
    traits = traits_def(*LOADS)
    assembly_format = f"$desc `[` $row_indices `]` `to` $buffer {BARRIER} {ROW_COPY_TYPES}"


class AsyncTDMScatterOp(_RowCopyOp):
    name = "amdg.async_tdm_scatter"
    traits = traits_def(*STORES)
    assembly_format = f"$desc `[` $row_indices `]` `from` $buffer {BARRIER} {ROW_COPY_TYPES}"


class TDMPrefetchOp(GpuOp):
    name = "amdg.tdm_prefetch"
    desc = operand_def(TensorDescType)
    indices = var_operand_def(i32)
    pred = operand_def(i1)
    offsets = opt_result_def(TENSOR)
    speculative = prop_def(BOOL)
    return_offsets = opt_prop_def(UnitAttr, prop_name="returnOffsets")
    traits = traits_def(Reads(GLOBAL_MEMORY), Writes())
    assembly_format = (
        "$desc `[` $indices `]` `,` $pred `,` `speculative` `=` $speculative"
        " (`returnOffsets` $returnOffsets^)? attr-dict"
        " `:` qualified(type($desc)) (`->` type($offsets)^)?"
    )


class UpdateTensorDescriptorOp(GpuOp):
    name = "amdg.update_tensor_descriptor"
    desc = operand_def(TensorDescType)
    add_offsets = var_operand_def(i32)
    set_bounds = var_operand_def(i32)
    pred = opt_operand_def(i32)
    result = result_def()
    clamp_bounds = opt_prop_def(UnitAttr)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure(), SameType("desc", "result"))
    assembly_format = (
        "$desc oilist(`add_offsets` `=` `[` $add_offsets `]` | `set_bounds` `=` `[` $set_bounds `]`"
        " | `pred` `=` $pred) attr-dict `:` qualified(type($desc))"
    )

    def verify_(self) -> None:
        assert isinstance(self.desc.type, TensorDescType)
        rank = len(self.desc.type.shape)
        for name, values in (("add_offsets", self.add_offsets), ("set_bounds", self.set_bounds)):
            require(len(values) in (0, rank), f"{rank} values in '{name}'")
