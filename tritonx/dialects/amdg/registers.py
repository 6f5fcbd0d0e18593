"""Ops on tensors in registers: slices, scaled casts and transposes."""

from xdsl.dialects.builtin import TensorType
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.definitions.constraints import I32, I64_ARRAY, require
from tritonx.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.definitions.operations import Op, op_definition
from tritonx.dialects.amdg.upcast_layouts import ScaledUpcastLayout
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.inference import require_axis
from tritonx.dialects.tt.traits import SameElement, SameEncoding, SameShape
from tritonx.dialects.tt.types import FLOAT_TENSOR, NUMBER_TENSOR, TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.constants import ints_of
from tritonx.ir.effects import SHARED_MEMORY, Reads
from tritonx.ir.types import element_count, shape_of


@op_definition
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


@op_definition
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


@op_definition
class InThreadTransposeOp(TritonOp):
    """Changes the layout by reordering each thread's registers."""

    name = "amdg.in_thread_transpose"
    src = operand_def(TENSOR)
    result = result_def(TENSOR)
    traits = traits_def(Pure(), SameElement(), SameShape())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"


@op_definition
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


@op_definition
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


@op_definition
class ScaledUpcastFp4Op(_AxisScaledCastOp):
    name = "amdg.scaled_upcast_fp4"
    traits = traits_def(ScaledUpcastLayout())


@op_definition
class ScaledDowncastFp4Op(_AxisScaledCastOp):
    name = "amdg.scaled_downcast_fp4"


@op_definition
class ScaledDowncastFp8Op(_AxisScaledCastOp):
    name = "amdg.scaled_downcast_fp8"
