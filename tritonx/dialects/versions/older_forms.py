"""Earlier syntax of ops that Triton 3.9 still has. `ChangedOp` turns to these."""

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute
from xdsl.irdl import AttrSizedOperandSegments, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.amdg import buffers
from tritonx.dialects.amdg.data_mover import BARRIER, BARRIER_TYPE, LOADS, STORES
from tritonx.dialects.tt.older_syntax import OlderOp, respelled
from tritonx.dialects.tt.types import TensorDescType
from tritonx.dialects.ttg.synchronization import AsyncCommitGroupOp, AsyncWaitOp
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.definitions.constraints import I32
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op, op_definition
from tritonx.ir.effects import SHARED_MEMORY, TENSOR_MEMORY, Reads, Writes

_SEGMENTS = (AttrSizedOperandSegments(as_property=True),)


@op_definition
class ColumnSliceOp(OlderOp):
    """Slices only columns."""

    name = "ttng.tmem_subslice"
    src = operand_def(MemDescType)
    result = result_def(MemDescType)
    offset = prop_def(I32, prop_name="N")
    traits = traits_def(Pure())
    assembly_format = "$src attr-dict `:` qualified(type($src)) `->` qualified(type($result))"


@op_definition
class _TMEMCopyOp(OlderOp):
    """Reports to a barrier."""

    name = "ttng.tmem_copy"
    src = operand_def(MemDescType)
    dst = operand_def(MemDescType)
    barrier = operand_def(MemDescType)
    traits = traits_def(Reads(SHARED_MEMORY), Writes(SHARED_MEMORY), Writes(TENSOR_MEMORY))
    assembly_format = "operands attr-dict `:` type(operands)"


@op_definition
class _FunctionalTMEMCopyOp(OlderOp):
    """As in Triton 3.4, where a comma stands even if there is no barrier."""

    name = "ttng.tmem_copy"
    src = operand_def(MemDescType)
    dst = operand_def(MemDescType)
    barrier = opt_operand_def(MemDescType)
    traits = _TMEMCopyOp.traits
    assembly_format = "$src `,` $dst `,` $barrier attr-dict `:` functional-type(operands, results)"


class _TDMLoadOp(OlderOp):
    """Takes the block's position and a predicate, which the descriptor now holds."""

    token = result_def(ASYNC_TOKEN)
    irdl_options = _SEGMENTS
    traits = traits_def(*LOADS)
    assembly_format = (
        f"$desc `[` $indices `]` `into` $result `,` $pred {BARRIER}"
        f" `:` qualified(type($desc)) {BARRIER_TYPE} `->` qualified(type($result))"
    )


def _tdm_load(predicate: Attribute) -> type[Op]:
    @op_definition
    class TDMLoadOp(_TDMLoadOp):
        name = "amdg.async_tdm_copy_global_to_local"
        desc = operand_def(TensorDescType)
        indices = var_operand_def(i32)
        result = operand_def(MemDescType)
        pred = operand_def(predicate)
        barrier = opt_operand_def(MemDescType)

    return TDMLoadOp


@op_definition
class _TDMStoreOp(OlderOp):
    name = "amdg.async_tdm_copy_local_to_global"
    desc = operand_def(TensorDescType)
    indices = var_operand_def(i32)
    src = operand_def(MemDescType)
    barrier = opt_operand_def(MemDescType)
    irdl_options = _SEGMENTS
    traits = traits_def(*STORES)
    assembly_format = (
        f"$desc `[` $indices `]` `from` $src {BARRIER}"
        f" `:` qualified(type($src)) {BARRIER_TYPE} `->` qualified(type($desc))"
    )


BUFFER_OPS = (
    respelled(buffers.BufferLoadOp, "qualified(type($ptr)) `->`", ""),
    respelled(buffers.BufferStoreOp, "qualified(type($ptr)) `->`", ""),
    respelled(buffers.BufferAtomicRMWOp, "qualified(type($ptr)) `->`", ""),
    respelled(buffers.BufferAtomicCASOp, "qualified(type($ptr)) `->`", ""),
    respelled(buffers.BufferLoadToLocalOp, "qualified(type($ptr))", "type($ptr)"),
)

FORMS: tuple[type[Op], ...] = (
    *BUFFER_OPS,
    respelled(AsyncCommitGroupOp, "(`tokens` $input_tokens^)?", "$input_tokens"),
    respelled(AsyncWaitOp, "($async_token^)?", "$async_token"),
    ColumnSliceOp,
    _TMEMCopyOp,
    _FunctionalTMEMCopyOp,
    _tdm_load(i1),
    _tdm_load(i32),
    _TDMStoreOp,
)
