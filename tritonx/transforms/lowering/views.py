"""Lowers the ops that compute nothing: each register of a result is a register of an operand."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.ir import Operation

from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects import tt, ttg
from tritonx.ir.constants import ints_of
from tritonx.ir.types import shape_of
from tritonx.transforms.lowering.converter import Converter, Rule, has_lowered_types
from tritonx.transforms.lowering.registers import Index, held_elements

_Origin = tuple[int, Index]
"""The number of an operand, and one of its elements."""

_Trace = Callable[[Any, int, Index], _Origin]
"""Where an element of an op's result, by its number, comes from."""


def _from_scalar(op: tt.SplatOp, result: int, index: Index) -> _Origin:
    return 0, ()


def _from_only_element(op: tt.UnsplatOp, result: int, index: Index) -> _Origin:
    return 0, (0,) * len(shape_of(op.src.type))


def _before_expansion(op: tt.ExpandDimsOp, result: int, index: Index) -> _Origin:
    axis = op.axis.value.data
    return 0, (*index[:axis], *index[axis + 1 :])


def _before_broadcast(op: tt.BroadcastOp, result: int, index: Index) -> _Origin:
    return 0, tuple(at % size for at, size in zip(index, shape_of(op.src.type)))


def _before_transposition(op: tt.TransOp, result: int, index: Index) -> _Origin:
    return 0, tuple(at for _, at in sorted(zip(ints_of(op.order), index)))


def _before_reshape(op: tt.ReshapeOp, result: int, index: Index) -> _Origin:
    offset, source = 0, []
    for at, size in zip(index, shape_of(op.result.type)):
        offset = offset * size + at
    for size in reversed(shape_of(op.src.type)):
        offset, at = divmod(offset, size)
        source.append(at)
    return 0, tuple(reversed(source))


def _before_join(op: tt.JoinOp, result: int, index: Index) -> _Origin:
    return index[-1], index[:-1]


def _before_split(op: tt.SplitOp, result: int, index: Index) -> _Origin:
    return 0, (*index, result)


def _same_element(op: Operation, result: int, index: Index) -> _Origin:
    return 0, index


def _lower_view(trace: _Trace, op: Operation, converter: Converter) -> None:
    if has_lowered_types(op):
        origins = [
            [trace(op, number, index) for index in held_elements(result.type)]
            for number, result in enumerate(op.results)
        ]
        _move_registers(op, origins, converter)


def _move_registers(
    op: Operation, origins: Sequence[Sequence[_Origin]], converter: Converter
) -> None:
    operands = op.operands
    held = [(n, index) for n, value in enumerate(operands) for index in held_elements(value.type)]
    if all(map(set(held).issuperset, origins)):
        registers = dict(zip(held, [each for v in operands for each in converter.registers(v)]))
        converter.replace_by_registers(op, *([registers[o] for o in each] for each in origins))


def _lower_reshape(op: tt.ReshapeOp, converter: Converter) -> None:
    if op.allow_reorder is None:
        _lower_view(_before_reshape, op, converter)
    elif has_lowered_types(op):
        held = held_elements(op.src.type)
        if len(held) == len(held_elements(op.result.type)):
            _move_registers(op, [[(0, index) for index in held]], converter)


def _lower_conversion(op: ttg.ConvertLayoutOp, converter: Converter) -> None:
    if has_lowered_types(op) and (
        conversion_kind(op.src.type, op.result.type) is ConversionKind.REGISTERS
    ):
        _lower_view(_same_element, op, converter)


_TRACES: dict[type[Operation], _Trace] = {
    tt.SplatOp: _from_scalar,
    tt.UnsplatOp: _from_only_element,
    tt.ExpandDimsOp: _before_expansion,
    tt.BroadcastOp: _before_broadcast,
    tt.TransOp: _before_transposition,
    tt.JoinOp: _before_join,
    tt.SplitOp: _before_split,
}

RULES: dict[str, Rule] = {
    **{op_class.name: partial(_lower_view, trace) for op_class, trace in _TRACES.items()},
    tt.ReshapeOp.name: _lower_reshape,
    ttg.ConvertLayoutOp.name: _lower_conversion,
}
