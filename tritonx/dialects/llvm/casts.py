"""Conversions between scalars, or between vectors of them."""

from typing import Any

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.llvm.arithmetic import FastMathOp
from tritonx.dialects.llvm.attributes import NO_FLAGS, OVERFLOW
from tritonx.dialects.llvm.types import FLOAT_LIKE, INTEGER_LIKE, POINTER_LIKE, SCALAR_LIKE
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.types import bit_width, element_count, element_of, shape_of

_TYPES = "attr-dict `:` type($arg) `to` type($res)"


class _Cast(Op):
    arg = operand_def(INTEGER_LIKE)
    res = result_def(INTEGER_LIKE)
    traits = traits_def(Pure())
    assembly_format = f"$arg {_TYPES}"

    def __init__(self, arg: SSAValue, result_type: Attribute) -> None:
        self.assemble(arg=arg, res=result_type)

    def verify_(self) -> None:
        source, target = self.arg.type, self.res.type
        require(shape_of(source) == shape_of(target), "a result of the operand's shape")
        self.verify_widths(bit_width(source), bit_width(target))

    def verify_widths(self, source: int, target: int) -> None:
        pass


class _Extension(_Cast):
    def verify_widths(self, source: int, target: int) -> None:
        require(target > source, "a result that is wider than the operand")


class _Truncation(_Cast):
    def verify_widths(self, source: int, target: int) -> None:
        # Triton's sanitizers truncate to the same width, which MLIR lets pass.
        require(target <= source, "a result that is no wider than the operand")


class _FromUnsigned(_Cast):
    non_neg = opt_prop_def(UnitAttr, prop_name="nonNeg")
    assembly_format = f"(`nneg` $non_neg^)? $arg {_TYPES}"


class _BetweenFloats(FastMathOp, _Cast):
    arg = operand_def(FLOAT_LIKE)
    res = result_def(FLOAT_LIKE)
    assembly_format = f"$arg (`fastmath` `` $fastmath_flags^)? {_TYPES}"


class SExtOp(_Extension):
    name = "llvm.sext"


class ZExtOp(_FromUnsigned, _Extension):
    name = "llvm.zext"


class TruncOp(_Truncation):
    name = "llvm.trunc"
    overflow_flags = prop_def(OVERFLOW, NO_FLAGS, prop_name="overflowFlags")
    assembly_format = f"$arg (`overflow` `<` $overflow_flags^ `>`)? {_TYPES}"


class FPExtOp(_BetweenFloats, _Extension):
    name = "llvm.fpext"


class FPTruncOp(_BetweenFloats, _Truncation):
    name = "llvm.fptrunc"


class SIToFPOp(_Cast):
    name = "llvm.sitofp"
    res = result_def(FLOAT_LIKE)


class UIToFPOp(_FromUnsigned):
    name = "llvm.uitofp"
    res = result_def(FLOAT_LIKE)


class FPToSIOp(_Cast):
    name = "llvm.fptosi"
    arg = operand_def(FLOAT_LIKE)


class FPToUIOp(_Cast):
    name = "llvm.fptoui"
    arg = operand_def(FLOAT_LIKE)


class IntToPtrOp(_Cast):
    name = "llvm.inttoptr"
    res = result_def(POINTER_LIKE)


class PtrToIntOp(_Cast):
    name = "llvm.ptrtoint"
    arg = operand_def(POINTER_LIKE)


class PtrToAddrOp(_Cast):
    name = "llvm.ptrtoaddr"
    arg = operand_def(POINTER_LIKE)


class AddrSpaceCastOp(_Cast):
    name = "llvm.addrspacecast"
    arg = operand_def(POINTER_LIKE)
    res = result_def(POINTER_LIKE)


class BitcastOp(_Cast):
    name = "llvm.bitcast"
    arg = operand_def(SCALAR_LIKE)
    res = result_def(SCALAR_LIKE)

    def verify_(self) -> None:
        types: Any = self.arg.type, self.res.type
        if any(map(POINTER_LIKE.accepts, types)):
            source, target = map(element_of, types)
            require(source == target, "pointers into one address space on both sides")
        source, target = (bit_width(each) * element_count(each) for each in types)
        require(source == target, f"a result of the operand's {source} bits, found {target}")
