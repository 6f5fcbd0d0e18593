"""Casts and arithmetic that work on each element alone."""

from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr, f32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def, var_result_def
from xdsl.traits import ConditionallySpeculatable, EffectInstance, MemoryEffect, Pure

from tritonx.dialects.layout_rules import Elementwise
from tritonx.dialects.tt.attributes import PROPAGATE_NAN, ROUNDING
from tritonx.dialects.tt.base import TritonOp, types_of
from tritonx.dialects.tt.traits import SameEncoding, SameShape
from tritonx.dialects.tt.types import (
    FLOAT_LIKE,
    I64_LIKE,
    INT_LIKE,
    POINTER_LIKE,
    SCALAR_OR_TENSOR,
    PointerType,
    scalar_or_tensor,
)
from tritonx.ir.constants import FALSE, bool_attr
from tritonx.ir.definitions.constraints import BOOL, I32, Kind, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.effects import ANYWHERE, NO_EFFECTS, READ, WRITE, Effects
from tritonx.ir.types import bit_width, element_count, element_of, is_tensor, shape_of, with_element

_ANY_ACCESS = frozenset(EffectInstance(kind, None, ANYWHERE) for kind in (READ, WRITE))
_F32_LIKE = scalar_or_tensor(Kind("f32", lambda found: found == f32))


class _CastOp(TritonOp):
    traits = traits_def(Pure(), Elementwise(), SameShape(), SameEncoding())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"

    def __init__(self, src: SSAValue, element_type: Attribute) -> None:
        self.assemble(src=src, result=with_element(src.type, element_type))


class IntToPtrOp(_CastOp):
    name = "tt.int_to_ptr"
    src = operand_def(I64_LIKE)
    result = result_def(POINTER_LIKE)


class PtrToIntOp(_CastOp):
    name = "tt.ptr_to_int"
    src = operand_def(POINTER_LIKE)
    result = result_def(I64_LIKE)


class BitcastOp(_CastOp):
    name = "tt.bitcast"
    src = operand_def(SCALAR_OR_TENSOR)
    result = result_def(SCALAR_OR_TENSOR)

    def verify_(self) -> None:
        source, target = element_of(self.src.type), element_of(self.result.type)
        spaces = [t.address_space if type(t) is PointerType else None for t in (source, target)]
        require(spaces[0] == spaces[1], "two pointers into one address space, or no pointer")
        require(bit_width(source) == bit_width(target), "element types of the same width")


class FpToFpOp(_CastOp):
    name = "tt.fp_to_fp"
    src = operand_def(FLOAT_LIKE)
    result = result_def(FLOAT_LIKE)
    rounding = opt_prop_def(ROUNDING)
    assembly_format = (
        "$src attr-dict (`,` `rounding` `=` $rounding^)? `:` type($src) `->` type($result)"
    )

    def __init__(self, src: SSAValue, element_type: Attribute, rounding: str | None = None) -> None:
        mode = None if rounding is None else ROUNDING[rounding]
        self.assemble(src=src, result=with_element(src.type, element_type), rounding=mode)

    def verify_(self) -> None:
        narrows = bit_width(self.result.type) < bit_width(self.src.type)
        require(self.rounding is not None or not narrows, "a rounding mode for a narrower result")


class ClampFOp(TritonOp):
    name = "tt.clampf"
    x = operand_def(FLOAT_LIKE)
    min = operand_def()
    max = operand_def()
    result = result_def()
    propagate_nan = prop_def(PROPAGATE_NAN, prop_name="propagateNan")
    traits = traits_def(Pure(), Elementwise(), SameType("x", "min", "max", "result"))
    assembly_format = (
        "$x `,` $min `,` $max `,` `propagateNan` `=` $propagateNan attr-dict `:` type($result)"
    )

    def __init__(
        self, x: SSAValue, min: SSAValue, max: SSAValue, *, propagate_nan: bool = False
    ) -> None:
        policy = PROPAGATE_NAN["all" if propagate_nan else "none"]
        self.assemble(x=x, min=min, max=max, propagate_nan=policy)


class PreciseSqrtOp(TritonOp):
    name = "tt.precise_sqrt"
    x = operand_def(FLOAT_LIKE)
    result = result_def()
    traits = traits_def(Pure(), Elementwise(), SameType("x", "result"))
    assembly_format = "$x attr-dict `:` type($x)"

    def __init__(self, x: SSAValue) -> None:
        self.assemble(x=x)


class _BinaryOp(TritonOp):
    result = result_def()
    traits = traits_def(Pure(), Elementwise(), SameType("x", "y", "result"))
    assembly_format = "$x `,` $y attr-dict `:` type($x)"

    def __init__(self, x: SSAValue, y: SSAValue) -> None:
        self.assemble(x=x, y=y)


class PreciseDivFOp(_BinaryOp):
    name = "tt.precise_divf"
    x = operand_def(FLOAT_LIKE)
    y = operand_def()


class ApproxDivFOp(_BinaryOp):
    name = "tt.approx_divf"
    x = operand_def(_F32_LIKE)
    y = operand_def()


class MulhiUIOp(_BinaryOp):
    name = "tt.mulhiui"
    x = operand_def(INT_LIKE)
    y = operand_def()


class AddPtrOp(TritonOp):
    name = "tt.addptr"
    ptr = operand_def(POINTER_LIKE)
    offset = operand_def(INT_LIKE)
    result = result_def()
    traits = traits_def(
        Pure(), Elementwise(), SameType("ptr", "result"), SameShape(), SameEncoding()
    )
    assembly_format = "$ptr `,` $offset attr-dict `:` type($result) `,` type($offset)"

    def __init__(self, ptr: SSAValue, offset: SSAValue) -> None:
        self.assemble(ptr=ptr, offset=offset)


class EffectsUnlessPure(MemoryEffect, ConditionallySpeculatable):
    """The op may read and write anything, unless its property `pure` is true."""

    @classmethod
    def get_effects(cls, op: Operation) -> Effects:
        return _ANY_ACCESS if op.properties.get("pure", FALSE) == FALSE else NO_EFFECTS

    @classmethod
    def is_speculatable(cls, op: Operation) -> bool:
        return not cls.get_effects(op)


class _ForeignCodeOp(TritonOp):
    pure = prop_def(BOOL)
    traits = traits_def(EffectsUnlessPure(), Elementwise(), SameEncoding())

    def verify_(self) -> None:
        shapes = {shape_of(found) for found in types_of(self) if is_tensor(found)}
        require(len(shapes) <= 1, "the same shape for all tensors")
        takes_tensor = any(map(is_tensor, self.operand_types))
        require(
            all(is_tensor(found) == takes_tensor for found in self.result_types),
            "tensor results exactly where an operand is a tensor",
        )


class ExternElementwiseOp(_ForeignCodeOp):
    name = "tt.extern_elementwise"
    srcs = var_operand_def(SCALAR_OR_TENSOR)
    result = result_def(SCALAR_OR_TENSOR)
    libname = prop_def(StringAttr)
    libpath = prop_def(StringAttr)
    symbol = prop_def(StringAttr)
    assembly_format = "operands attr-dict `:` functional-type(operands, $result)"

    def __init__(
        self,
        symbol: str,
        srcs: Sequence[SSAValue],
        element_type: Attribute,
        *,
        pure: bool = True,
        libname: str = "",
        libpath: str = "",
    ) -> None:
        tensor = next((src.type for src in srcs if is_tensor(src.type)), element_type)
        self.assemble(
            srcs=srcs,
            result=with_element(tensor, element_type),
            symbol=StringAttr(symbol),
            libname=StringAttr(libname),
            libpath=StringAttr(libpath),
            pure=bool_attr(pure),
        )


class ElementwiseInlineAsmOp(_ForeignCodeOp):
    name = "tt.elementwise_inline_asm"
    args = var_operand_def()
    result = var_result_def(SCALAR_OR_TENSOR)
    asm_string = prop_def(StringAttr)
    constraints = prop_def(StringAttr)
    packed_element = prop_def(I32)
    assembly_format = "$asm_string attr-dict ($args^ `:` type($args))? `->` type($result)"

    def verify_(self) -> None:
        super().verify_()
        packed = self.packed_element.value.data
        require(packed > 0, "a positive packed_element")
        if self.args and is_tensor(self.args[0].type):
            count = element_count(self.args[0].type)
            require(count % packed == 0, f"a packed_element that divides the {count} elements")
