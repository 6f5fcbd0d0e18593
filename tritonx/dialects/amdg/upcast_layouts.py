"""The layout rule of AMD's scaled casts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute

from tritonx.dialects.encodings import DistributedEncoding, LinearEncoding
from tritonx.dialects.encodings.inference import infer_fp4_to_fp
from tritonx.dialects.layout_rules import WithinThreads
from tritonx.ir.types import Shape, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import REGISTER, named_shape

if TYPE_CHECKING:
    from tritonx.dialects.amdg.registers import ScaledUpcastFp4Op, ScaledUpcastFp8Op

    _Upcast = ScaledUpcastFp4Op | ScaledUpcastFp8Op


class ScaledUpcastLayout(WithinThreads["_Upcast"]):
    """The layout suits a matrix instruction, so only the hoist to a dot's loads may change it."""

    def is_pinned(self, op: _Upcast) -> bool:
        return True

    def operand_encodings(
        self, op: _Upcast, result_encoding: Attribute
    ) -> dict[int, Attribute] | None:
        if not isinstance(result_encoding, DistributedEncoding):
            return None
        if not isinstance(axis := op.properties.get("axis"), IntegerAttr):
            return {0: result_encoding, 1: result_encoding}
        packed = infer_fp4_to_fp(result_encoding, shape_of(op.output.type), axis.value.data, False)
        scale = _scale_encoding(shape_of(op.output.type), shape_of(op.scale.type), result_encoding)
        return None if packed is None or scale is None else {0: packed, 1: scale}


def _scale_encoding(
    shape: Shape, scale_shape: Shape, encoding: DistributedEncoding
) -> Attribute | None:
    """Each thread holds the one scale of each run of elements that it holds."""
    if shape == scale_shape:
        return encoding
    if len(shape) != len(scale_shape) or any(size % part for size, part in zip(shape, scale_shape)):
        return None
    bases = {
        unit: [
            [index // (size // part) for index, size, part in zip(basis, shape, scale_shape)]
            for basis in unit_bases
        ]
        for unit, unit_bases in encoding.linear_layout(shape).bases.items()
    }
    layout = LinearLayout(bases, named_shape(scale_shape))
    return LinearEncoding(layout.without_broadcast(REGISTER))
