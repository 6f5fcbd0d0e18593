"""Pointers to a block of a tensor, `!tt.ptr<tensor<...>>`, which Triton 3.8 dropped."""

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import SameVariadicOperandSize, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.tt.older_syntax import OlderOp
from tritonx.dialects.tt.types import POINTER, PointerType
from tritonx.ir.definitions.constraints import I32_ARRAY, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.types import element_of, is_tensor


def _base_of(block_pointer: Attribute) -> Attribute:
    if not isinstance(block_pointer, PointerType):
        return block_pointer
    return block_pointer.replace(pointee=element_of(block_pointer.pointee))


class _BlockPointerOp(OlderOp):
    result = result_def(PointerType)

    def verify_(self) -> None:
        require(is_tensor(self.result.type.pointee), "a pointer to a tensor as the result")


class MakeTensorPtrOp(_BlockPointerOp):
    name = "tt.make_tensor_ptr"
    base = operand_def(POINTER)
    shape = var_operand_def(i64)
    strides = var_operand_def(i64)
    offsets = var_operand_def(i32)
    order = prop_def(I32_ARRAY)
    irdl_options = (SameVariadicOperandSize(),)
    traits = traits_def(Pure(), DerivedType("base", "result", _base_of))
    assembly_format = (
        "$base `,` `[` $shape `]` `,` `[` $strides `]` `,` `[` $offsets `]` attr-dict"
        " `:` type($result)"
    )


class AdvanceOp(_BlockPointerOp):
    name = "tt.advance"
    ptr = operand_def(POINTER)
    offsets = var_operand_def(i32)
    traits = traits_def(Pure(), SameType("ptr", "result"))
    assembly_format = "$ptr `,` `[` $offsets `]` attr-dict `:` type($result)"
