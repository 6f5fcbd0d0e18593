"""Passes values between ops that are lowered and ops that are not."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, UnrealizedConversionCastOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.dialects.llvm import pack_struct, unpack_struct
from tritonx.ir.internals import create_op, uses_of
from tritonx.ir.rewrite.edits import replace, retype, set_uses
from tritonx.ir.types import is_tensor
from tritonx.transforms.forward_insertvalue import EraseDeadChain
from tritonx.transforms.lowering.registers import lowered_type

_OpT = TypeVar("_OpT", bound=Operation)

Rule = Callable[[Any, "Converter"], None]
"""Replaces an op through the converter, or builds nothing and leaves it."""


def has_lowered_types(op: Operation) -> bool:
    return all(lowered_type(value.type) is not None for value in (*op.operands, *op.results))


class Converter:
    def __init__(self, rewriter: PatternRewriter, *, forward: bool) -> None:
        self._forward = forward
        self._rewriter = rewriter
        self._location: LocationAttr = UNKNOWN_LOC
        self._lowered: dict[SSAValue, SSAValue] = {}
        self._casts_back: list[Operation] = []

    def start(self, op: Operation) -> None:
        """What is built from now on goes before `op`, and takes its location."""
        self._rewriter.insertion_point = InsertPoint.before(op)
        self._location = op.location

    def build(self, op: _OpT) -> _OpT:
        op.location = self._location
        return self._rewriter.insert(op)

    def pack(self, values: Sequence[SSAValue]) -> SSAValue:
        return pack_struct(self._rewriter, values, location=self._location)

    def unpack(self, struct: SSAValue) -> list[SSAValue]:
        return unpack_struct(self._rewriter, struct, forward=self._forward, location=self._location)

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
        values = [
            value if result.first_use is None else self._cast_back(value, result.type)
            for result, value in zip(op.results, lowered, strict=True)
        ]
        replace(self._rewriter, op, values)

    def lower_argument(self, argument: BlockArgument, target: Attribute) -> None:
        original, uses = argument.type, uses_of(argument)
        retype(self._rewriter, argument, target)
        self._rewriter.insertion_point = InsertPoint.at_start(argument.block)
        self._location = argument.location
        set_uses(self._rewriter, uses, self._cast_back(argument, original))

    def finish(self) -> None:
        """Erases the casts whose users were all lowered, and the packing that only they needed."""
        bypassed: list[Operation] = []
        for cast in self._casts_back:
            if cast.results[0].first_use is None:
                packing = cast.operands[0].owner
                if is_tensor(cast.results[0].type) and isinstance(packing, Operation):
                    bypassed.append(packing)
                self._rewriter.erase(cast)
        for packing in reversed(bypassed):
            EraseDeadChain().match_and_rewrite(packing, self._rewriter)

    def _cast_back(self, value: SSAValue, original: Attribute) -> SSAValue:
        if value.type == original:
            return value
        cast = self.build(_cast(value, original))
        self._casts_back.append(cast)
        self._lowered[cast.results[0]] = value
        return cast.results[0]


def _cast(value: SSAValue, target: Attribute) -> Operation:
    return create_op(UnrealizedConversionCastOp, (value,), (target,), {}, {})
