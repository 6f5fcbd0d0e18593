"""Passes values between ops that are lowered and ops that are not."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.builder import Builder
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, UnrealizedConversionCastOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from tritonx.dialects.llvm import pack_struct, unpack_struct
from tritonx.ir.internals import create_op, operands_of, redirect_uses, retype, uses_of
from tritonx.ir.types import is_tensor
from tritonx.transforms.forward_insertvalue import erase_dead_chains
from tritonx.transforms.lowering.registers import lowered_type

_OpT = TypeVar("_OpT", bound=Operation)

Rule = Callable[[Any, "Converter"], None]
"""Replaces an op through the converter, or builds nothing and leaves it."""


def has_lowered_types(op: Operation) -> bool:
    return all(lowered_type(value.type) is not None for value in (*operands_of(op), *op.results))


class Converter:
    def __init__(self, *, forward: bool) -> None:
        self._forward = forward
        self._builder = Builder(InsertPoint(Block()))
        self._location: LocationAttr = UNKNOWN_LOC
        self._lowered: dict[SSAValue, SSAValue] = {}
        self._casts_back: list[Operation] = []

    def start(self, op: Operation) -> None:
        """What is built from now on goes before `op`, and takes its location."""
        self._builder.insertion_point = InsertPoint.before(op)
        self._location = op.location

    def build(self, op: _OpT) -> _OpT:
        op.location = self._location
        return self._builder.insert(op)

    def pack(self, values: Sequence[SSAValue]) -> SSAValue:
        return pack_struct(self._builder, values, location=self._location)

    def unpack(self, struct: SSAValue) -> list[SSAValue]:
        return unpack_struct(self._builder, struct, forward=self._forward, location=self._location)

    def lowered(self, value: SSAValue) -> SSAValue:
        """The value in its LLVM type, through a cast if its definition is not lowered."""
        target = lowered_type(value.type)
        if target is None or target == value.type:
            return value
        return self._lowered.get(value) or self.build(_cast(value, target)).results[0]

    def registers(self, value: SSAValue) -> list[SSAValue]:
        """A scalar has one."""
        lowered = self.lowered(value)
        return self.unpack(lowered) if is_tensor(value.type) else [lowered]

    def replace_by_registers(self, op: Operation, *results: Sequence[SSAValue]) -> None:
        packed = [
            self.pack(registers) if is_tensor(result.type) else registers[0]
            for result, registers in zip(op.results, results, strict=True)
        ]
        self.replace(op, packed)

    def replace(self, op: Operation, lowered: Sequence[SSAValue]) -> None:
        for result, value in zip(op.results, lowered, strict=True):
            if uses := uses_of(result):
                redirect_uses(uses, self._cast_back(value, result.type))
        op.detach()
        op.erase()

    def lower_argument(self, argument: BlockArgument, target: Attribute) -> None:
        original, uses = argument.type, uses_of(argument)
        retype(argument, target)
        self._builder.insertion_point = InsertPoint.at_start(argument.block)
        self._location = argument.location
        redirect_uses(uses, self._cast_back(argument, original))

    def finish(self) -> None:
        """Erases the casts whose users were all lowered, and the packing that only they needed."""
        bypassed: list[Any] = []
        for cast in self._casts_back:
            if cast.results[0].first_use is None:
                if is_tensor(cast.results[0].type):
                    bypassed.append(cast.operands[0].owner)
                cast.detach()
                cast.erase()
        erase_dead_chains(bypassed)

    def _cast_back(self, value: SSAValue, original: Attribute) -> SSAValue:
        if value.type == original:
            return value
        cast = self.build(_cast(value, original))
        self._casts_back.append(cast)
        self._lowered[cast.results[0]] = value
        return cast.results[0]


def _cast(value: SSAValue, target: Attribute) -> Operation:
    return create_op(UnrealizedConversionCastOp, (value,), (target,), {}, {})
