"""The layout rules of TritonGPU's ops on registers."""

from collections.abc import Sequence
from typing import Any

from xdsl.ir import Attribute, SSAValue

from tritonx.dialects.encodings import NvidiaMmaEncoding
from tritonx.dialects.encodings.inference import infer_fp4_to_fp
from tritonx.dialects.layout_rules import LayoutRule, Rigid, WithinThreads
from tritonx.ir.types import encoding_of, shape_of


class ConversionLayout(LayoutRule):
    def result_encoding(self, op: Any, operand_encoding: Attribute) -> Attribute | None:
        """The operand's own, which makes the conversion needless."""
        return operand_encoding

    def is_free(self, op: Any, result_encoding: Attribute) -> bool:
        """It may as well convert to another layout, but Triton adds none into an accumulator's."""
        return not self.relies_on_operands(op, result_encoding) or result_encoding == encoding_of(
            op.src.type
        )

    def relies_on_operands(self, op: Any, result_encoding: Attribute) -> bool:
        return isinstance(result_encoding, NvidiaMmaEncoding)


class Fp4UnpackLayout(WithinThreads, Rigid):
    def result_encoding(self, op: Any, operand_encoding: Any) -> Attribute | None:
        return infer_fp4_to_fp(operand_encoding, shape_of(op.src.type), op.axis.value.data, True)

    def operand_encoding(self, op: Any, result_encoding: Any) -> Attribute | None:
        return infer_fp4_to_fp(result_encoding, shape_of(op.result.type), op.axis.value.data, False)

    def results_fed_by(self, op: Any, operand_index: int) -> Sequence[SSAValue]:
        """None: the packed load's layout is no good for the unpacked tensor."""
        return ()
