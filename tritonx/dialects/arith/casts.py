"""Conversions between element types."""

from xdsl.dialects.builtin import IndexType, UnitAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.arith.flags import (
    FASTMATH_CLAUSE,
    FIXED_INTEGERS,
    FLOATS,
    INTEGERS,
    MAY_OVERFLOW,
    NUMBERS,
    OVERFLOW_CLAUSE,
    ROUNDING,
    FastMathAttr,
    OverflowAttr,
)
from tritonx.dialects.checks import require_same_shape
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import bit_width, element_of, encoding_of, with_element


def _format(clauses: str = "") -> str:
    return f"$src {clauses} attr-dict `:` type($src) `to` type($result)"


class CastOp(Op):
    src = operand_def()
    result = result_def()
    traits = traits_def(Pure(), Elementwise())
    assembly_format = _format()

    def __init__(self, src: SSAValue, result_type: Attribute) -> None:
        """Given only an element type, the result has the shape and the encoding of `src`."""
        is_element = element_of(result_type) is result_type
        result = with_element(src.type, result_type) if is_element else result_type
        self.assemble(src=src, result=result)

    def verify_(self) -> None:
        require_same_shape(self.src.type, self.result.type)
        require(encoding_of(self.src.type) == encoding_of(self.result.type), "one encoding")
        self.verify_elements(element_of(self.src.type), element_of(self.result.type))

    def verify_elements(self, src: Attribute, result: Attribute) -> None:
        pass


class _Widening(CastOp):
    def verify_elements(self, src: Attribute, result: Attribute) -> None:
        require(bit_width(result) > bit_width(src), f"a result wider than {spell(src)}")


class _Narrowing(CastOp):
    def verify_elements(self, src: Attribute, result: Attribute) -> None:
        require(bit_width(result) < bit_width(src), f"a result narrower than {spell(src)}")


class _BetweenIntegers(CastOp):
    src = operand_def(FIXED_INTEGERS)
    result = result_def(FIXED_INTEGERS)


class _BetweenFloats(CastOp):
    src = operand_def(FLOATS)
    result = result_def(FLOATS)
    fastmath = opt_prop_def(FastMathAttr)
    assembly_format = _format(FASTMATH_CLAUSE)


class _Rounding(_BetweenFloats):
    rounding = opt_prop_def(ROUNDING, prop_name="roundingmode")
    assembly_format = _format(f"($rounding^)? {FASTMATH_CLAUSE}")


class _IntegerToFloat(CastOp):
    src = operand_def(FIXED_INTEGERS)
    result = result_def(FLOATS)


class _FloatToInteger(CastOp):
    src = operand_def(FLOATS)
    result = result_def(FIXED_INTEGERS)


class _IndexCast(CastOp):
    src = operand_def(INTEGERS)
    result = result_def(INTEGERS)

    def verify_elements(self, src: Attribute, result: Attribute) -> None:
        require((type(src) is IndexType) != (type(result) is IndexType), "an index on one side")


class _FromUnsigned(CastOp):
    non_negative = opt_prop_def(UnitAttr, prop_name="nonNeg")
    assembly_format = _format("(`nneg` $non_negative^)?")


class ExtSIOp(_BetweenIntegers, _Widening):
    name = "arith.extsi"


class ExtUIOp(_BetweenIntegers, _Widening, _FromUnsigned):
    name = "arith.extui"


class TruncIOp(_BetweenIntegers, _Narrowing):
    name = "arith.trunci"
    overflow = prop_def(OverflowAttr, MAY_OVERFLOW, prop_name="overflowFlags")
    assembly_format = _format(OVERFLOW_CLAUSE)


class ExtFOp(_BetweenFloats, _Widening):
    name = "arith.extf"


class TruncFOp(_Rounding, _Narrowing):
    name = "arith.truncf"


class ConvertFOp(_Rounding):
    name = "arith.convertf"

    def verify_elements(self, src: Attribute, result: Attribute) -> None:
        require(src != result and bit_width(src) == bit_width(result), "two floats of one width")


class SIToFPOp(_IntegerToFloat):
    name = "arith.sitofp"


class UIToFPOp(_IntegerToFloat, _FromUnsigned):
    name = "arith.uitofp"


class FPToSIOp(_FloatToInteger):
    name = "arith.fptosi"


class FPToUIOp(_FloatToInteger):
    name = "arith.fptoui"


class IndexCastOp(_IndexCast):
    name = "arith.index_cast"


class IndexCastUIOp(_IndexCast, _FromUnsigned):
    name = "arith.index_castui"


class BitcastOp(CastOp):
    name = "arith.bitcast"
    src = operand_def(NUMBERS)
    result = result_def(NUMBERS)

    def verify_elements(self, src: Attribute, result: Attribute) -> None:
        require(bit_width(src) == bit_width(result), f"a result as wide as {spell(src)}")
