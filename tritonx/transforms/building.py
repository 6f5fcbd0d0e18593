"""Builds new ops in front of an old one, whose location they take."""

from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith
from tritonx.ir.constants import DenseAttr, float_attr, int_attr
from tritonx.ir.rewrite.edits import insert_before
from tritonx.ir.types import element_of, is_float, is_tensor


@dataclass(frozen=True)
class Builder:
    """`build(arith.AddIOp(x, build.constant(1, x.type)))` inserts both ops and gives the sum."""

    rewriter: PatternRewriter
    anchor: Operation

    def __call__(self, op: Operation) -> SSAValue:
        return insert_before(self.rewriter, op, self.anchor).results[0]

    def constant(self, number: float, like: Attribute) -> SSAValue:
        """A scalar, or a tensor that has the number in every element."""
        element = element_of(like)
        value = float_attr(number, element) if is_float(element) else int_attr(int(number), element)
        return self(arith.ConstantOp(DenseAttr(like, (value,)) if is_tensor(like) else value))

    def compare(self, relation: str, value: SSAValue, number: int) -> SSAValue:
        return self(arith.CmpIOp(relation, value, self.constant(number, value.type)))
