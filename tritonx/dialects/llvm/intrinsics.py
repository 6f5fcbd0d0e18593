"""LLVM's intrinsics, `llvm.intr.*`. Most differ only in name, and are made from a table."""

from xdsl.dialects.builtin import i1
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.families import BareOp, define_ops
from tritonx.dialects.llvm.arithmetic import FastMathOp
from tritonx.dialects.llvm.types import FLOAT_LIKE, INTEGER, INTEGER_LIKE, POINTER, STRUCT
from tritonx.ir.constants import int_array
from tritonx.ir.definitions.constraints import BOOL, I32, I32_ARRAY
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.effects import Reads, Writes
from tritonx.ir.types import bool_like


class _Function(Op):
    """`llvm.intr.smax(%a, %b) : (i32, i32) -> i32`"""

    assembly_format = "`(` operands `)` attr-dict `:` functional-type(operands, results)"


class _Unary(Op):
    a = operand_def()
    traits = traits_def(SameType("a", "res"), Pure())


class _Binary(Op):
    a = operand_def()
    b = operand_def()
    traits = traits_def(SameType("a", "b", "res"), Pure())


class _Ternary(Op):
    a = operand_def()
    b = operand_def()
    c = operand_def()
    traits = traits_def(SameType("a", "b", "c", "res"), Pure())


class _OnIntegers(Op):
    res = result_def(INTEGER_LIKE)


class _OnFloats(FastMathOp):
    res = result_def(FLOAT_LIKE)


class _WithExponent(_Unary):
    a = operand_def()
    power = operand_def(INTEGER_LIKE)


class _ToInteger(_OnIntegers):
    a = operand_def(FLOAT_LIKE)
    traits = traits_def(Pure())


class _WithOverflow(Op):
    a = operand_def(INTEGER_LIKE)
    b = operand_def()
    res = result_def(STRUCT)
    traits = traits_def(SameType("a", "b"), Pure())


class _Absolute(_Unary, _OnIntegers):
    is_int_min_poison = prop_def(BOOL)


class _CountZeros(_Unary, _OnIntegers):
    is_zero_poison = prop_def(BOOL)


class _FloatClass(Op):
    a = operand_def(FLOAT_LIKE)
    res = result_def()
    bit = prop_def(I32)
    traits = traits_def(DerivedType("res", "a", bool_like), Pure())


class _Expect(_Binary, _OnIntegers):
    assembly_format = "$a `,` $b attr-dict `:` type($a)"


class _Assume(Op):
    cond = operand_def(i1)
    op_bundle_sizes = prop_def(I32_ARRAY, int_array(()))
    assembly_format = "$cond `:` type($cond) attr-dict"


class _Copy(Op):
    dst = operand_def(POINTER)
    src = operand_def(POINTER)
    len = operand_def(INTEGER)
    is_volatile = prop_def(BOOL, prop_name="isVolatile")
    traits = traits_def(Reads(), Writes())


_FAMILIES: dict[tuple[type[Op], ...], str] = {
    (_Function, _Unary, _OnFloats): """acos asin atan ceil cos cosh exp exp10 exp2 fabs floor log
        log10 log2 nearbyint rint round roundeven sin sinh sqrt tan tanh trunc""",
    (_Function, _Binary, _OnFloats): "atan2 copysign maximum maxnum minimum minnum pow",
    (_Function, _Ternary, _OnFloats): "fma fmuladd",
    (_Function, _WithExponent, _OnFloats): "ldexp powi",
    (_Function, _ToInteger): "llrint llround lrint lround",
    (_Function, _Unary, _OnIntegers): "bitreverse bswap ctpop",
    (_Function, _Binary, _OnIntegers): """smax smin umax umin sadd.sat sshl.sat ssub.sat uadd.sat
        ushl.sat usub.sat""",
    (_Function, _Ternary, _OnIntegers): "fshl fshr",
    (_WithOverflow,): """sadd.with.overflow smul.with.overflow ssub.with.overflow
        uadd.with.overflow umul.with.overflow usub.with.overflow""",
    (_Absolute,): "abs",
    (_CountZeros,): "ctlz cttz",
    (_FloatClass,): "is.fpclass",
    (_Expect,): "expect",
    (_Assume,): "assume",
    (BareOp,): "debugtrap trap",
    (_Copy,): "memcpy memmove",
}


INTRINSICS = define_ops("llvm.intr.", _FAMILIES)
"""The op classes, by what follows `llvm.intr.` in their names."""
