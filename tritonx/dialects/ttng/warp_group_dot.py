"""Hopper's matrix multiplication, which a group of four warps runs together."""

from typing import cast

from xdsl.dialects.builtin import UnitAttr, f32, i1
from xdsl.ir import Attribute
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def, var_result_def

from tritonx.dialects.encodings import DotOperandEncoding, NvidiaMmaEncoding
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding
from tritonx.dialects.encodings.shared_linear import SharedLinearEncoding
from tritonx.dialects.layout_rules import PassThrough
from tritonx.dialects.tt.attributes import INPUT_PRECISION
from tritonx.dialects.tt.dots import verify_product_shapes
from tritonx.dialects.tt.types import NUMBER_TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import TENSOR_OR_MEMDESC, MemDescType, contents_of
from tritonx.dialects.ttg.warps import require_warp_groups
from tritonx.ir.constants import FALSE, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.effects import SHARED_MEMORY, Reads
from tritonx.ir.types import bit_width, is_float

MATRIX_ENCODINGS = (NvmmaSharedEncoding, SharedLinearEncoding)
"""The encodings of shared memory that the tensor cores can read."""


class WarpGroupDotOp(GpuOp):
    """`d = a * b + c`, or just `a * b` where `use_c` is false."""

    name = "ttng.warp_group_dot"
    a = operand_def(TENSOR_OR_MEMDESC)
    b = operand_def(MemDescType)
    c = operand_def(NUMBER_TENSOR)
    use_c = opt_operand_def(i1)
    d = result_def(NUMBER_TENSOR)
    input_precision = prop_def(INPUT_PRECISION, INPUT_PRECISION["ieee"], prop_name="inputPrecision")
    max_num_imprecise_acc = prop_def(I32, int_attr(0), prop_name="maxNumImpreciseAcc")
    is_async = prop_def(BOOL, FALSE, prop_name="isAsync")
    traits = traits_def(SameType("d", "c"), Reads(SHARED_MEMORY))
    assembly_format = """
        $a `,` $b `,` $c (`,` $use_c^)? attr-dict
        `:` type($a) `*` qualified(type($b)) `->` type($d)
    """

    def verify_(self) -> None:
        a_shape, a_element, a_encoding = contents_of(self.a)
        b_shape, b_element, b_encoding = contents_of(self.b)
        shape, element, encoding = contents_of(self.d)
        verify_product_shapes(a_shape, b_shape, shape)
        require(len(shape) == 2, "operands of rank 2")
        require(
            isinstance(encoding, NvidiaMmaEncoding) and encoding.version_major == 3,
            "a result in an nvidia_mma encoding of version 3",
        )
        require_warp_groups(self)
        rows, columns = cast(NvidiaMmaEncoding, encoding).cga.shape_per_cta(shape)
        require(rows % 64 == 0 and columns % 8 == 0, "a multiple of 64x8 results in each CTA")
        require(isinstance(b_encoding, MATRIX_ENCODINGS), "'b' in nvmma_shared or shared_linear")
        if not isinstance(a_encoding, MATRIX_ENCODINGS):
            _verify_registers(a_encoding, 32 // bit_width(a_element))
        require(
            all(is_float(each) or bit_width(each) == 8 for each in (a_element, b_element)),
            "operands of floats or of i8",
        )
        if a_element.name in ("f8E5M2", "f8E4M3FN") and element == f32:
            require(
                not 0 <= self.max_num_imprecise_acc.value.data < 32,
                "maxNumImpreciseAcc to be at least 32, to sum 8-bit floats in f32",
            )


def _verify_registers(encoding: Attribute | None, k_width: int) -> None:
    require(
        isinstance(encoding, DotOperandEncoding)
        and isinstance(encoding.parent, NvidiaMmaEncoding)
        and (encoding.op_idx, encoding.k_width) == (0, k_width),
        f"'a' in nvmma_shared, in shared_linear, or as operand 0 of an MMA with kWidth = {k_width}",
    )


class WarpGroupDotWaitOp(GpuOp):
    """Waits until at most `pendings` multiplications are unfinished, and passes its inputs on."""

    name = "ttng.warp_group_dot_wait"
    inputs = var_operand_def(TENSOR_OR_MEMDESC)
    outputs = var_result_def(TENSOR_OR_MEMDESC)
    pendings = prop_def(I32)
    warp_group_local = opt_prop_def(UnitAttr, prop_name="warpGroupLocal")
    traits = traits_def(DerivedType("outputs", "inputs", lambda same: same), PassThrough())
    assembly_format = "$inputs attr-dict `:` type($inputs)"

    def verify_(self) -> None:
        require(self.inputs, "at least one value to wait for")
        require(len(self.outputs) == len(self.inputs), "a result for each operand")
