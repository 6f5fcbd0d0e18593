"""Earlier syntax of the dialect's ops. `ChangedOp` turns to these."""

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute
from xdsl.irdl import AttrSizedOperandSegments, result_def, traits_def

from tritonx.dialects.amdg import buffers
from tritonx.dialects.amdg.data_mover import BARRIER, BARRIER_TYPE, LOADS, STORES
from tritonx.dialects.tt.older_syntax import OlderOp, add_older_forms, respelled
from tritonx.dialects.tt.types import TensorDescType
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op

_SEGMENTS = (AttrSizedOperandSegments(as_property=True),)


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
    class TDMLoadOp(_TDMLoadOp):
        name = "amdg.async_tdm_copy_global_to_local"
        desc = operand_def(TensorDescType)
        indices = var_operand_def(i32)
        result = operand_def(MemDescType)
        pred = operand_def(predicate)
        barrier = opt_operand_def(MemDescType)

    return TDMLoadOp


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

add_older_forms(*BUFFER_OPS, _tdm_load(i1), _tdm_load(i32), _TDMStoreOp)
