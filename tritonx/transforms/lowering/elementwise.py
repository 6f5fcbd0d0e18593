"""Lowers constants, and the ops that work on each element alone, one register at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from xdsl.ir import Attribute, Operation, SSAValue

from tritonx.dialects import arith, llvm, tt
from tritonx.ir.constants import DenseAttr, int_attr
from tritonx.ir.definitions.operations import Op
from tritonx.ir.types import bit_width, element_of, is_float
from tritonx.transforms.lowering.converter import Converter, Rule, has_lowered_types
from tritonx.transforms.lowering.registers import held_elements, scalar_type

_Emit = Callable[[Any, Sequence[SSAValue], Attribute, Converter], Operation]
"""For one register of each operand, the op that gives the result's, of this type; not inserted."""

_COUNTERPARTS: dict[str, type[Op]] = {
    "arith.addi": llvm.AddOp,
    "arith.subi": llvm.SubOp,
    "arith.muli": llvm.MulOp,
    "arith.divsi": llvm.SDivOp,
    "arith.divui": llvm.UDivOp,
    "arith.remsi": llvm.SRemOp,
    "arith.remui": llvm.URemOp,
    "arith.andi": llvm.AndOp,
    "arith.ori": llvm.OrOp,
    "arith.xori": llvm.XOrOp,
    "arith.shli": llvm.ShlOp,
    "arith.shrsi": llvm.AShrOp,
    "arith.shrui": llvm.LShrOp,
    "arith.maxsi": llvm.INTRINSICS["smax"],
    "arith.maxui": llvm.INTRINSICS["umax"],
    "arith.minsi": llvm.INTRINSICS["smin"],
    "arith.minui": llvm.INTRINSICS["umin"],
    "arith.addf": llvm.FAddOp,
    "arith.subf": llvm.FSubOp,
    "arith.mulf": llvm.FMulOp,
    "arith.divf": llvm.FDivOp,
    "arith.remf": llvm.FRemOp,
    "arith.negf": llvm.FNegOp,
    "arith.maximumf": llvm.INTRINSICS["maximum"],
    "arith.minimumf": llvm.INTRINSICS["minimum"],
    "arith.maxnumf": llvm.INTRINSICS["maxnum"],
    "arith.minnumf": llvm.INTRINSICS["minnum"],
    "arith.extsi": llvm.SExtOp,
    "arith.extui": llvm.ZExtOp,
    "arith.trunci": llvm.TruncOp,
    "arith.extf": llvm.FPExtOp,
    "arith.truncf": llvm.FPTruncOp,
    "arith.sitofp": llvm.SIToFPOp,
    "arith.uitofp": llvm.UIToFPOp,
    "arith.fptosi": llvm.FPToSIOp,
    "arith.fptoui": llvm.FPToUIOp,
    "arith.select": llvm.SelectOp,
    "arith.bitcast": llvm.BitcastOp,
    "tt.bitcast": llvm.BitcastOp,
    "tt.int_to_ptr": llvm.IntToPtrOp,
    "tt.ptr_to_int": llvm.PtrToIntOp,
}
_MOVING_BITS = ("arith.select", "arith.bitcast", "tt.bitcast")


def _counterpart(
    op: Operation, inputs: Sequence[SSAValue], result: Attribute, _: object
) -> Operation:
    op_class = _COUNTERPARTS[op.name]
    if isinstance(result, llvm.LLVMPointerType) and op_class is llvm.BitcastOp:
        op_class = llvm.BitcastOp if inputs[0].type == result else llvm.AddrSpaceCastOp
    return op_class.make(inputs, (result,))


def _compare_integers(op: arith.CmpIOp, inputs: Sequence[SSAValue], *_: object) -> Operation:
    return llvm.ICmpOp(op.relation, *inputs)


def _compare_floats(op: arith.CmpFOp, inputs: Sequence[SSAValue], *_: object) -> Operation:
    is_constant = op.relation in ("true", "false")
    return llvm.FCmpOp(f"_{op.relation}" if is_constant else op.relation, *inputs)


def _offset_pointer(op: tt.AddPtrOp, inputs: Sequence[SSAValue], *_: object) -> Operation:
    pointer = cast(tt.PointerType, element_of(op.result.type))
    return llvm.GEPOp(inputs[0], inputs[1], scalar_type(pointer.pointee) or pointer.pointee)


def _divide_and_round(
    op: Operation, inputs: Sequence[SSAValue], result: Attribute, converter: Converter
) -> Operation:
    """LLVM rounds towards zero, so an inexact quotient on the other side needs one more step."""
    build, (dividend, divisor) = converter.build, inputs
    is_signed, rounds_up = op.name != "arith.ceildivui", op.name != "arith.floordivsi"
    zero = build(llvm.ConstantOp(int_attr(0, result), result)).res
    step = build(llvm.ConstantOp(int_attr(1 if rounds_up else -1, result), result)).res
    quotient = build((llvm.SDivOp if is_signed else llvm.UDivOp)(dividend, divisor)).res
    product = build(llvm.MulOp(quotient, divisor)).res
    needs_step = build(llvm.ICmpOp("ne", product, dividend)).res
    if is_signed:
        signs = build(llvm.XOrOp(dividend, divisor)).res
        on_that_side = build(llvm.ICmpOp("sge" if rounds_up else "slt", signs, zero)).res
        needs_step = build(llvm.AndOp(needs_step, on_that_side)).res
    return llvm.SelectOp(needs_step, build(llvm.AddOp(quotient, step)).res, quotient)


def _has_counterpart(op: Operation) -> bool:
    """LLVM cannot compute with 8-bit floats, and its instructions take no rounding mode."""
    elements = [element_of(value.type) for value in (*op.operands, *op.results)]
    has_small_float = any(is_float(each) and bit_width(each) < 16 for each in elements)
    return "roundingmode" not in op.properties and (op.name in _MOVING_BITS or not has_small_float)


def _lower_elementwise(emit: _Emit, op: Operation, converter: Converter) -> None:
    result = op.results[0].type
    element = scalar_type(element_of(result))
    if element is None or not (has_lowered_types(op) and _has_counterpart(op)):
        return
    count = len(held_elements(result))
    registers = {value: converter.registers(value) for value in dict.fromkeys(op.operands)}
    # The one register of a scalar, such as a select's condition, serves every element.
    columns = [registers[value] * (count // len(registers[value])) for value in op.operands]
    results = [converter.build(emit(op, row, element, converter)) for row in zip(*columns)]
    converter.replace_by_registers(op, [each.results[0] for each in results])


def _lower_constant(op: arith.ConstantOp, converter: Converter) -> None:
    """A tensor of differing elements stays: which of them a thread holds depends on its id."""
    value = op.value.splat if isinstance(op.value, DenseAttr) else op.value
    element = scalar_type(element_of(op.result.type))
    if value is not None and element is not None and has_lowered_types(op):
        register = converter.build(llvm.ConstantOp(value, element)).res
        converter.replace_by_registers(op, [register] * len(held_elements(op.result.type)))


_EMITTERS: dict[str, _Emit] = {
    **dict.fromkeys(_COUNTERPARTS, _counterpart),
    **dict.fromkeys(("arith.ceildivsi", "arith.ceildivui", "arith.floordivsi"), _divide_and_round),
    "arith.cmpi": _compare_integers,
    "arith.cmpf": _compare_floats,
    "tt.addptr": _offset_pointer,
}

RULES: dict[str, Rule] = {
    **{name: partial(_lower_elementwise, emit) for name, emit in _EMITTERS.items()},
    arith.ConstantOp.name: _lower_constant,
}
