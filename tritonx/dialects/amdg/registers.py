"""Ops on tensors in registers: slices, scaled casts and transposes."""

from xdsl.dialects.builtin import IntegerAttr, TensorType
from xdsl.ir import Attribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.encodings import DistributedEncoding, LinearEncoding
from tritonx.dialects.encodings.inference import infer_fp4_to_fp
from tritonx.dialects.layout_rules import WithinThreads
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.inference import require_axis
from tritonx.dialects.tt.traits import SameElement, SameEncoding, SameShape
from tritonx.dialects.tt.types import FLOAT_TENSOR, NUMBER_TENSOR, TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.constants import ints_of
from tritonx.ir.definitions.constraints import I32, I64_ARRAY, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.effects import SHARED_MEMORY, Reads
from tritonx.ir.types import Shape, element_count, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import REGISTER, named_shape


class ExtractSliceOp(Op):
    name = "amdg.extract_slice"
    source = operand_def(TensorType)
    result = result_def(TensorType)
    static_offsets = prop_def(I64_ARRAY)
    traits = traits_def(Pure(), SameElement())
    assembly_format = "$source $static_offsets attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        whole, part = shape_of(self.source.type), shape_of(self.result.type)
        offsets = ints_of(self.static_offsets)
        require(
            len(whole) == len(part) == len(offsets), "a result and offsets of the source's rank"
        )
        require(
            all(0 <= start <= size - taken for size, taken, start in zip(whole, part, offsets)),
            "a slice that lies within the source",
        )


class ConcatOp(Op):
    """Lays its operands side by side, in row-major order, to fill the result."""

    name = "amdg.concat"
    sources = var_operand_def(TENSOR)
    result = result_def(TensorType)
    traits = traits_def(Pure(), SameElement())
    assembly_format = "$sources attr-dict `:` type($sources) `->` type($result)"

    def verify_(self) -> None:
        require(len(set(self.operand_types)) == 1, "one or more operands of one type")
        tile, whole = self.sources[0].type, self.result.type
        require(len(shape_of(tile)) == len(shape_of(whole)), "a result of the operands' rank")
        fits = all(
            part > 0 and size % part == 0 for part, size in zip(shape_of(tile), shape_of(whole))
        )
        fills = element_count(tile) * len(self.sources) == element_count(whole)
        require(fits and fills, "operands that tile the result")


class InThreadTransposeOp(TritonOp):
    """Changes the layout by reordering each thread's registers."""

    name = "amdg.in_thread_transpose"
    src = operand_def(TENSOR)
    result = result_def(TENSOR)
    traits = traits_def(Pure(), SameElement(), SameShape())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"


class LocalLoadPackedTransposedOp(GpuOp):
    """Loads pairs of 4-bit floats, and packs them along K instead."""

    name = "amdg.local_load_packed_transposed"
    src = operand_def(MemDescType)
    token = opt_operand_def(ASYNC_TOKEN)
    result = result_def(TENSOR)
    traits = traits_def(Reads(SHARED_MEMORY))
    assembly_format = (
        "$src (`token` $token^)? attr-dict `:` qualified(type($src)) `->` type($result)"
    )


class _ScaledCastOp(TritonOp):
    input = operand_def(NUMBER_TENSOR)
    scale = operand_def(NUMBER_TENSOR)
    assembly_format = (
        "$input `scale` $scale attr-dict `:` type($input) `,` type($scale) `->` type($output)"
    )


class ScaledUpcastLayout(WithinThreads[_ScaledCastOp]):
    """The layout suits a matrix instruction, so only the hoist to a dot's loads may change it."""

    def is_pinned(self, op: _ScaledCastOp) -> bool:
        return True

    def operand_encodings(
        self, op: _ScaledCastOp, result_encoding: Attribute
    ) -> dict[int, Attribute] | None:
        if not isinstance(result_encoding, DistributedEncoding):
            return None
        shape = shape_of(op.results[0].type)
        if not isinstance(axis := op.properties.get("axis"), IntegerAttr):
            return {0: result_encoding, 1: result_encoding}
        packed = infer_fp4_to_fp(result_encoding, shape, axis.value.data, False)
        scale = _scale_encoding(shape, shape_of(op.scale.type), result_encoding)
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


class ScaledUpcastFp8Op(_ScaledCastOp):
    name = "amdg.scaled_upcast_fp8"
    output = result_def(FLOAT_TENSOR)
    traits = traits_def(Pure(), ScaledUpcastLayout(), SameShape(), SameEncoding())


class _AxisScaledCastOp(_ScaledCastOp):
    output = result_def(NUMBER_TENSOR)
    axis = prop_def(I32)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        require_axis(self.axis.value.data, shape_of(self.input.type))


class ScaledUpcastFp4Op(_AxisScaledCastOp):
    name = "amdg.scaled_upcast_fp4"
    traits = traits_def(ScaledUpcastLayout())


class ScaledDowncastFp4Op(_AxisScaledCastOp):
    name = "amdg.scaled_downcast_fp4"


class ScaledDowncastFp8Op(_AxisScaledCastOp):
    name = "amdg.scaled_downcast_fp8"
