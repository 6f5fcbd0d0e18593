"""One thread's loads and stores under a mask, which arise while lowering to LLVM."""

from xdsl.dialects.builtin import i1, i32
from xdsl.irdl import prop_def, result_def

from tritonx.dialects.tt.attributes import CACHE_MODIFIER
from tritonx.ir.constants import FALSE
from tritonx.ir.definitions.constraints import BOOL
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.operations import Op

_CACHE = "oilist(`cacheModifier` `=` $cache)"
_NO_ALIAS = "(`forceNoAlias` $forceNoAlias^)?"


class _MaskedOp(Op):
    cache = prop_def(CACHE_MODIFIER, CACHE_MODIFIER["none"])
    force_no_alias = prop_def(BOOL, FALSE, prop_name="forceNoAlias")


class MaskedLoadOp(_MaskedOp):
    name = "amdg.masked_load"
    ptr = operand_def()
    mask = operand_def(i1)
    other = operand_def()
    multicast_mask = opt_operand_def(i32)
    result = result_def()
    is_volatile = prop_def(BOOL, FALSE, prop_name="isVolatile")
    assembly_format = (
        f"operands {_CACHE} (`volatile` $isVolatile^)? {_NO_ALIAS} attr-dict"
        " `:` functional-type(operands, results)"
    )


class MaskedStoreOp(_MaskedOp):
    name = "amdg.masked_store"
    ptr = operand_def()
    value = operand_def()
    mask = operand_def(i1)
    assembly_format = f"operands {_CACHE} {_NO_ALIAS} attr-dict `:` type(operands)"
