"""Earlier syntax of ops that Triton 3.9 still has. `ChangedOp` turns to these."""

from typing import Any

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute
from xdsl.irdl import (
    AttrSizedOperandSegments,
    operand_def,
    opt_operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from tritonx.definitions.constraints import I32
from tritonx.definitions.format import Format
from tritonx.definitions.operations import Op, op_definition
from tritonx.dialects.amdg import buffers
from tritonx.dialects.amdg.data_mover import BARRIER, BARRIER_TYPE, LOADS, STORES
from tritonx.dialects.tt.types import TensorDescType
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.dialects.versions.base import OlderOp
from tritonx.ir.effects import SHARED_MEMORY, TENSOR_MEMORY, Reads, Writes

_SEGMENTS = (AttrSizedOperandSegments(as_property=True),)


def _respelled(current: type[Op], today: str, earlier: str) -> type[Op]:
    """The same op with one piece of its format replaced."""
    text = str(current.assembly_format).replace(today, earlier)
    form: Any = type(current.__name__, (OlderOp, current), {"SIGNATURE": current.SIGNATURE})
    form.FORMAT = Format(form, current.SIGNATURE, text)
    return form


@op_definition
class _TMEMSubSliceOp(OlderOp):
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


FORMS: tuple[type[Op], ...] = (
    _respelled(buffers.BufferLoadOp, "qualified(type($ptr)) `->`", ""),
    _respelled(buffers.BufferStoreOp, "qualified(type($ptr)) `->`", ""),
    _respelled(buffers.BufferAtomicRMWOp, "qualified(type($ptr)) `->`", ""),
    _respelled(buffers.BufferAtomicCASOp, "qualified(type($ptr)) `->`", ""),
    _respelled(buffers.BufferLoadToLocalOp, "qualified(type($ptr))", "type($ptr)"),
    _TMEMSubSliceOp,
    _TMEMCopyOp,
    _tdm_load(i1),
    _tdm_load(i32),
    _TDMStoreOp,
)
