"""Constants, and the values that stand for none in particular."""

from typing import Any

from xdsl.dialects.builtin import ArrayAttr, FloatAttr, IntegerAttr, StringAttr, i8
from xdsl.dialects.llvm import LLVMArrayType
from xdsl.ir import Attribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.llvm.types import AGGREGATE, VALUE, member_count, member_type
from tritonx.ir.constants import DenseAttr
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import Constant
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import bit_width, element_count, element_of, integer_type, is_integer


def string_type(text: StringAttr) -> Attribute:
    return LLVMArrayType(len(text.data.encode(errors="surrogateescape")), i8)


def _fits(value: Any, target: Any) -> bool:
    if isinstance(value, IntegerAttr):
        return is_integer(target)
    if isinstance(value, FloatAttr):
        # LLVM has no 8-bit floats, so an integer of the same width may hold the bits.
        return target in (value.type, integer_type(bit_width(value.type)))
    if isinstance(value, StringAttr):
        return target == string_type(value)
    if isinstance(value, ArrayAttr):
        return (
            AGGREGATE.accepts(target)
            and len(value) == member_count(target)
            and all(_fits(each, member_type(target, (i,))) for i, each in enumerate(value))
        )
    if isinstance(value, DenseAttr):
        count = 1
        while type(target) is LLVMArrayType:
            count, target = count * member_count(target), target.type
        return count * element_count(target) == element_count(value.type) and all(
            _fits(each, element_of(target)) for each in value.elements[:1]
        )
    return False


class ConstantOp(Op):
    name = "llvm.mlir.constant"
    res = result_def(VALUE)
    value = prop_def(Attribute)
    traits = traits_def(Pure(), Constant())
    assembly_format = "`(` $value `)` attr-dict `:` type($res)"

    def __init__(self, value: Attribute, result_type: Attribute) -> None:
        self.assemble(value=value, res=result_type)

    def verify_(self) -> None:
        if not _fits(self.value, self.res.type):
            raise Invalid(
                f"expected a value of type {spell(self.res.type)}, found {spell(self.value)}"
            )


class UniformOp(Op):
    """A value of any type, each of whose members is a value of the same kind."""

    res = result_def(VALUE)
    traits = traits_def(Pure(), Constant())
    assembly_format = "attr-dict `:` type($res)"

    def __init__(self, result_type: Attribute) -> None:
        self.assemble(res=result_type)


class UndefOp(UniformOp):
    name = "llvm.mlir.undef"


class PoisonOp(UniformOp):
    name = "llvm.mlir.poison"


class ZeroOp(UniformOp):
    name = "llvm.mlir.zero"
