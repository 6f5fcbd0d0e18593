"""Earlier syntax of the dialect's ops. `ChangedOp` turns to these."""

from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.tt.older_syntax import OlderOp, add_older_forms
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.definitions.constraints import I32
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.effects import SHARED_MEMORY, TENSOR_MEMORY, Reads, Writes


class ColumnSliceOp(OlderOp):
    """Slices only columns."""

    name = "ttng.tmem_subslice"
    src = operand_def(MemDescType)
    result = result_def(MemDescType)
    offset = prop_def(I32, prop_name="N")
    traits = traits_def(Pure())
    assembly_format = "$src attr-dict `:` qualified(type($src)) `->` qualified(type($result))"


class _TMEMCopyOp(OlderOp):
    """Reports to a barrier."""

    name = "ttng.tmem_copy"
    src = operand_def(MemDescType)
    dst = operand_def(MemDescType)
    barrier = operand_def(MemDescType)
    traits = traits_def(Reads(SHARED_MEMORY), Writes(SHARED_MEMORY), Writes(TENSOR_MEMORY))
    assembly_format = "operands attr-dict `:` type(operands)"


class _FunctionalTMEMCopyOp(OlderOp):
    """As in Triton 3.4, where a comma stands even if there is no barrier."""

    name = "ttng.tmem_copy"
    src = operand_def(MemDescType)
    dst = operand_def(MemDescType)
    barrier = opt_operand_def(MemDescType)
    traits = _TMEMCopyOp.traits
    assembly_format = "$src `,` $dst `,` $barrier attr-dict `:` functional-type(operands, results)"


add_older_forms(ColumnSliceOp, _TMEMCopyOp, _FunctionalTMEMCopyOp)
