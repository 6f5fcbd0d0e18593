"""Ops on tensors in registers."""

from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr, UnitAttr, bf16, f16, i8
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def, var_result_def
from xdsl.traits import Pure

from tritonx.dialects.encodings import DistributedEncoding, NvidiaMmaEncoding, equivalent, layout_of
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.inference import infer_fp4_to_fp
from tritonx.dialects.encodings.memory import PARTITION
from tritonx.dialects.layout_rules import LayoutRule, Rigid, WithinThreads
from tritonx.dialects.tt.elementwise import EffectsUnlessPure
from tritonx.dialects.tt.inference import require_axis
from tritonx.dialects.tt.types import FLOAT_TENSOR, SCALAR_OR_TENSOR, TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.rules import require_same_contents
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.constants import TRUE, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32, Kind, require, tensor_of
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.types import (
    element_of,
    encoding_of,
    is_tensor,
    shape_of,
    tensor_type,
    with_encoding,
)
from tritonx.linear.tensors import BLOCK, WARP


class ConversionLayout(LayoutRule["ConvertLayoutOp"]):
    def result_encoding(
        self, op: "ConvertLayoutOp", operand_encoding: Attribute
    ) -> Attribute | None:
        """The operand's own, which makes the conversion needless."""
        return operand_encoding

    def is_free(self, op: "ConvertLayoutOp", result_encoding: Attribute) -> bool:
        """It may as well convert to another layout, but Triton adds none into an accumulator's."""
        return not self.relies_on_operands(op, result_encoding) or result_encoding == encoding_of(
            op.src.type
        )

    def relies_on_operands(self, op: "ConvertLayoutOp", result_encoding: Attribute) -> bool:
        return isinstance(result_encoding, NvidiaMmaEncoding)

    def is_pinned(self, op: "ConvertLayoutOp") -> bool:
        """A fork's conversion may do more than convert, so it stays between its two layouts."""
        return has_unknown_property(op)


class ConvertLayoutOp(GpuOp):
    """The same tensor, spread over the threads in another way."""

    name = "ttg.convert_layout"
    src = operand_def(TENSOR)
    result = result_def(TENSOR)
    force_warp_shuffle = opt_prop_def(UnitAttr)
    traits = traits_def(Pure(), ConversionLayout())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"

    def __init__(self, src: SSAValue, encoding: Attribute | None) -> None:
        self.assemble(src=src, result=with_encoding(src.type, encoding))

    def verify_(self) -> None:
        require_same_contents(self.src, self.result)
        if self.force_warp_shuffle is not None:
            require(self._stays_in_warp(), "no element to leave its warp under force_warp_shuffle")

    def _stays_in_warp(self) -> bool:
        source, result = self.src.type, self.result.type
        if not (has_layout(source) and has_layout(result)):
            return False
        origins = layout_of(result).invert_and_compose(layout_of(source))
        return origins.quotient((BLOCK, WARP)) is not None


def unpacks_to(packed: Attribute, unpacked: Attribute, axis: int) -> bool:
    """Whether each thread's bytes of `packed` hold just its 4-bit elements of `unpacked`."""
    found, encoding = encoding_of(packed), encoding_of(unpacked)
    if not isinstance(found, DistributedEncoding) or not isinstance(encoding, DistributedEncoding):
        return found is encoding
    wanted = infer_fp4_to_fp(encoding, shape_of(unpacked), axis, False)
    return wanted is not None and equivalent(shape_of(packed), wanted, found)


def doubled(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return tuple(2 * size if dim == axis else size for dim, size in enumerate(shape))


def verify_fp4_unpacking(packed: Attribute, unpacked: Attribute, axis: int) -> None:
    rank = len(shape_of(packed))
    require(0 <= axis < rank, f"an axis below the rank, {rank}, found {axis}")
    wanted = doubled(shape_of(packed), axis)
    require(shape_of(unpacked) == wanted, f"a result of shape {list(wanted)}, two for each byte")
    require(
        unpacks_to(packed, unpacked, axis),
        "encodings under which each byte and its two elements are in the same thread",
    )


class Fp4UnpackLayout(WithinThreads["Fp4ToFpOp"], Rigid["Fp4ToFpOp"]):
    def result_encoding(self, op: "Fp4ToFpOp", operand_encoding: Attribute) -> Attribute | None:
        return infer_fp4_to_fp(operand_encoding, shape_of(op.src.type), op.axis.value.data, True)

    def operand_encoding(self, op: "Fp4ToFpOp", result_encoding: Attribute) -> Attribute | None:
        return infer_fp4_to_fp(result_encoding, shape_of(op.result.type), op.axis.value.data, False)

    def results_fed_by(self, op: "Fp4ToFpOp", operand_index: int) -> Sequence[SSAValue]:
        """None: the packed load's layout is no good for the unpacked tensor."""
        return ()


class Fp4ToFpOp(GpuOp):
    """Unpacks each byte into two E2M1 floats, side by side along `axis`."""

    name = "ttg.fp4_to_fp"
    src = operand_def(tensor_of(Kind("i8", lambda found: found == i8)))
    result = result_def(FLOAT_TENSOR)
    axis = prop_def(I32)
    traits = traits_def(Pure(), Fp4UnpackLayout())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"

    def __init__(self, src: SSAValue, element_type: Attribute, axis: int) -> None:
        shape, encoding = shape_of(src.type), encoding_of(src.type)
        require_axis(axis, shape)
        if encoding is not None:
            encoding = infer_fp4_to_fp(encoding, shape, axis, True)
            require(encoding is not None, "an encoding whose registers can be unpacked")
        result = tensor_type(doubled(shape, axis), element_type, encoding)
        self.assemble(src=src, axis=int_attr(axis), result=result)

    def verify_(self) -> None:
        require(element_of(self.result.type) in (f16, bf16), "a result of f16 or bf16")
        verify_fp4_unpacking(self.src.type, self.result.type, self.axis.value.data)


_ASM_ARGUMENT: Kind[Attribute] = Kind(
    f"{SCALAR_OR_TENSOR.description} or a memdesc",
    lambda found: isinstance(found, MemDescType) or SCALAR_OR_TENSOR.accepts(found),
)


class InlineAsmOp(GpuOp):
    """Assembly that each thread runs once, on all its elements of the arguments."""

    name = "ttg.inline_asm"
    args = var_operand_def(_ASM_ARGUMENT)
    result = var_result_def(SCALAR_OR_TENSOR)
    asm_string = prop_def(StringAttr)
    constraints = prop_def(StringAttr)
    pure = prop_def(BOOL)
    traits = traits_def(EffectsUnlessPure())
    assembly_format = "$asm_string attr-dict ($args^)? `:` functional-type($args, $result)"

    def verify_(self) -> None:
        for value in (*self.args, *self.result):
            if is_tensor(value.type):
                require(encoding_of(value.type) is not None, "every tensor to have an encoding")
            elif isinstance(value.type, MemDescType):
                require(self.pure != TRUE, "assembly that takes a memdesc to be impure")
                require(
                    PARTITION not in value.type.layout.in_dims,
                    "buffers with one base address, not partitioned ones",
                )
