"""Other choices for what Triton leaves open. The interpreter's own could hide a difference."""

import operator
from collections.abc import Iterable
from functools import partial

import numpy as np
from xdsl.ir import Operation

from tritonx.analysis.pointers import is_address
from tritonx.dialects import arith, tt, ttg, ttng, ub
from tritonx.interpreter.checker.sources import Kernel
from tritonx.interpreter.machine import Machine, Meaning, Override, Overrides, Value, attribute
from tritonx.interpreter.numbers import Array, signed, unsigned, width_of
from tritonx.interpreter.tensors import in_row_major_order, may_reorder

_JUNK_BYTE = 0x55
"""Repeated, it is a finite number far from zero in every type."""
_DIVISIONS = arith.DivSIOp | arith.DivUIOp | arith.RemSIOp | arith.RemUIOp
_SHIFTS = arith.ShLIOp | arith.ShRSIOp | arith.ShRUIOp
_MAY_OVERFLOW = {
    arith.AddIOp: operator.add,
    arith.SubIOp: operator.sub,
    arith.MulIOp: operator.mul,
    arith.ShLIOp: lambda number, bits: number * np.exp2(bits),
}


def with_junk(kernel: Kernel) -> Overrides:
    """Undefined values are junk, where they would be 0."""
    return {op: override for op in kernel.ops if (override := _spoiler_of(op))}


def _spoiler_of(op: Operation) -> Override | None:
    if isinstance(op, tt.LoadOp) and op.mask and not op.other:
        return partial(_junk_where, lambda pointers, mask, other: ~mask)
    if isinstance(op, _DIVISIONS):
        return partial(_junk_where, lambda x, y: y == 0)
    if isinstance(op, _SHIFTS):
        return partial(_junk_where, lambda x, bits: unsigned(bits) >= width_of(x.dtype))
    if isinstance(op, ub.PoisonOp):
        return partial(_junk_where, lambda: True)
    if isinstance(op, ttg.LocalAllocOp | ttng.TMEMAllocOp) and not op.operands:
        return _junk_buffer
    return None


def _junk_where(is_undefined: Meaning, meaning: Meaning, *given: Value) -> Value:
    result = meaning(*given)
    if not isinstance(result, np.ndarray | np.generic):
        return result
    junk = np.full(result.itemsize, _JUNK_BYTE, np.uint8).view(result.dtype)[0]
    return np.where(is_undefined(*given[2:]), junk if result.dtype != bool else True, result)[()]


def _junk_buffer(meaning: Meaning, *given: Value) -> Value:
    buffer = meaning(*given)
    buffer.storage.data[:] = _JUNK_BYTE
    return buffer


def reducing_backwards(kernel: Kernel) -> Overrides:
    """Which of two elements a reduction takes as its first operand depends on the layout."""

    def backwards(meaning: Meaning, op: tt.ReduceOp, machine: Machine, *sources: Array) -> Value:
        return meaning(op, machine, *(np.flip(each, op.axis.value.data) for each in sources))

    return {op: backwards for op in kernel.ops if isinstance(op, tt.ReduceOp)}


def keeping_order(kernel: Kernel) -> Overrides:
    """The ops that may reorder their elements do not."""
    ops = filter(may_reorder, kernel.ops)
    return dict.fromkeys(ops, lambda _, *given: in_row_major_order(*given))


def offset_arithmetic(kernel: Kernel) -> list[Operation]:
    """The ops that may overflow on the way to an address."""
    addresses = (each for op in kernel.ops for each in op.operands if is_address(each))
    sources = kernel.backward_slice(addresses)
    return [op for op in kernel.ops if type(op) in _MAY_OVERFLOW and op.results[0] in sources]


def marked_nsw(kernel: Kernel) -> list[Operation]:
    ops = (op for op in kernel.ops if type(op) in _MAY_OVERFLOW)
    return [op for op in ops if "nsw" in attribute(op, "overflowFlags").flags]


def noting_overflow(ops: Iterable[Operation], overflowed: list[Operation]) -> Overrides:
    """Lists those of the ops whose signed result wraps around."""

    def watch(meaning: Meaning, op: Operation, machine: Machine, *given: Array) -> Value:
        exact = _MAY_OVERFLOW[type(op)](*(signed(each).astype(np.float64) for each in given))
        limit = 2.0 ** (width_of(given[0].dtype) - 1)
        if np.any((exact < -limit) | (exact >= limit)):
            overflowed.append(op)
        return meaning(op, machine, *given)

    return dict.fromkeys(ops, watch)
