"""Which encodings the operands of a matrix product may have."""

from xdsl.dialects.builtin import f32, i8
from xdsl.ir import Attribute

from tritonx.dialects.encodings import AmdWmmaEncoding, DotOperandEncoding, NvidiaMmaEncoding
from tritonx.dialects.encodings.base import UnresolvedEncoding
from tritonx.dialects.encodings.cga import ONE_CTA
from tritonx.ir.definitions.constraints import require
from tritonx.ir.errors import Invalid
from tritonx.ir.types import bit_width, element_of, encoding_of, is_float


def verify_dot_layouts(a: Attribute, b: Attribute, c: Attribute, *, uses_tf32: bool) -> None:
    if all(isinstance(encoding_of(each), UnresolvedEncoding | None) for each in (a, b)):
        return
    result = encoding_of(c)
    left, right = _operand_encoding(a, 0, result), _operand_encoding(b, 1, result)
    # Intel's DPAS packs its two operands differently.
    if left.parent.name.startswith("ttg."):
        require(left.k_width == right.k_width, "the same kWidth for 'a' and 'b'")
    if isinstance(result, NvidiaMmaEncoding):
        require(not result.is_hopper, "ttng.warp_group_dot for an MMA v3 encoding")
        for element in map(element_of, (a, b)):
            require(
                element == i8 or (is_float(element) and bit_width(element) >= 8),
                "floats or i8 with an MMA encoding",
            )
        require(
            uses_tf32 or not element_of(a) == element_of(b) == f32,
            "inputPrecision = tf32 for f32 operands with an MMA encoding",
        )


def _operand_encoding(
    operand: Attribute, index: int, result: Attribute | None
) -> DotOperandEncoding:
    encoding = encoding_of(operand)
    if not isinstance(encoding, DotOperandEncoding) or encoding.op_idx != index:
        raise Invalid(f"expected a dot_op encoding with opIdx = {index} on '{'ab'[index]}'")
    parent = encoding.parent
    if isinstance(parent, AmdWmmaEncoding) and isinstance(result, AmdWmmaEncoding):
        # Each operand is copied among the CTAs in its own way.
        parent, result = parent.replace(cga=ONE_CTA), result.replace(cga=ONE_CTA)
    require(parent == result, f"the result's encoding as the parent of that of '{'ab'[index]}'")
    return encoding
