"""The layout rules of TritonGPU's ops on registers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, SSAValue

from tritonx.dialects.encodings import NvidiaMmaEncoding
from tritonx.dialects.encodings.inference import infer_fp4_to_fp
from tritonx.dialects.layout_rules import LayoutRule, Rigid, WithinThreads
from tritonx.ir.types import encoding_of, shape_of

if TYPE_CHECKING:
    from tritonx.dialects.ttg.registers import ConvertLayoutOp, Fp4ToFpOp


class ConversionLayout(LayoutRule["ConvertLayoutOp"]):
    def result_encoding(self, op: ConvertLayoutOp, operand_encoding: Attribute) -> Attribute | None:
        """The operand's own, which makes the conversion needless."""
        return operand_encoding

    def is_free(self, op: ConvertLayoutOp, result_encoding: Attribute) -> bool:
        """It may as well convert to another layout, but Triton adds none into an accumulator's."""
        return not self.relies_on_operands(op, result_encoding) or result_encoding == encoding_of(
            op.src.type
        )

    def relies_on_operands(self, op: ConvertLayoutOp, result_encoding: Attribute) -> bool:
        return isinstance(result_encoding, NvidiaMmaEncoding)


class Fp4UnpackLayout(WithinThreads["Fp4ToFpOp"], Rigid["Fp4ToFpOp"]):
    def result_encoding(self, op: Fp4ToFpOp, operand_encoding: Attribute) -> Attribute | None:
        return infer_fp4_to_fp(operand_encoding, shape_of(op.src.type), op.axis.value.data, True)

    def operand_encoding(self, op: Fp4ToFpOp, result_encoding: Attribute) -> Attribute | None:
        return infer_fp4_to_fp(result_encoding, shape_of(op.result.type), op.axis.value.data, False)

    def results_fed_by(self, op: Fp4ToFpOp, operand_index: int) -> Sequence[SSAValue]:
        """None: the packed load's layout is no good for the unpacked tensor."""
        return ()
