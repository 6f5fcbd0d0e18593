"""Comparisons, and the choice between two values."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import i1, i64
from xdsl.ir import SSAValue
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.arith.flags import (
    FASTMATH_CLAUSE,
    FLOATS,
    INTEGERS,
    STRICT_MATH,
    FastMathAttr,
)
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.definitions.constraints import Keywords, require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import bool_like

_ORDERS = ("eq", "gt", "ge", "lt", "le", "ne")
INTEGER_PREDICATES = Keywords(
    ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"), i64
)
FLOAT_PREDICATES = Keywords(
    ("false", *(f"o{o}" for o in _ORDERS), "ord", *(f"u{o}" for o in _ORDERS), "uno", "true"), i64
)


class _Comparison(Op):
    PREDICATES: ClassVar[Keywords]
    result = result_def()
    traits = traits_def(
        SameType("lhs", "rhs"), DerivedType("result", "lhs", bool_like), Pure(), Elementwise()
    )

    def __init__(self, predicate: str, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(predicate=self.PREDICATES[predicate], lhs=lhs, rhs=rhs)

    @property
    def relation(self) -> str:
        """The predicate's keyword, such as `slt`."""
        return self.PREDICATES.word(self.properties["predicate"])  # pyright: ignore[reportArgumentType]


class CmpIOp(_Comparison):
    name = "arith.cmpi"
    PREDICATES: ClassVar[Keywords] = INTEGER_PREDICATES
    predicate = prop_def(INTEGER_PREDICATES)
    lhs = operand_def(INTEGERS)
    rhs = operand_def(INTEGERS)
    assembly_format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"


class CmpFOp(_Comparison):
    name = "arith.cmpf"
    PREDICATES: ClassVar[Keywords] = FLOAT_PREDICATES
    predicate = prop_def(FLOAT_PREDICATES)
    lhs = operand_def(FLOATS)
    rhs = operand_def(FLOATS)
    fastmath = prop_def(FastMathAttr, STRICT_MATH)
    assembly_format = f"$predicate `,` $lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs)"


class SelectOp(Op):
    """The condition is one `i1` for the whole value, or one for each element."""

    name = "arith.select"
    condition = operand_def()
    true_value = operand_def()
    false_value = operand_def()
    result = result_def()
    traits = traits_def(SameType("true_value", "false_value", "result"), Pure(), Elementwise())

    def __init__(self, condition: SSAValue, true_value: SSAValue, false_value: SSAValue) -> None:
        self.assemble(condition=condition, true_value=true_value, false_value=false_value)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        operands, attributes = reader.operands(), reader.dictionary()
        if len(operands) != 3:
            reader.fail("expected a condition and two values", reader.op_start)
        reader.expect(":")
        condition, result = i1, reader.type()
        if reader.accept(","):
            condition, result = result, reader.type()
        values = reader.resolve_all(operands, (condition, result, result))
        return cls.make(values, (result,), attributes)

    def spell(self, writer: Writer) -> str:
        typed = (self.result,) if self.condition.type == i1 else (self.condition, self.result)
        operands = writer.values(self.operands)
        return f" {operands}{writer.attr_dict(self)} : {writer.types_of(typed)}"

    def verify_(self) -> None:
        require(
            self.condition.type in (bool_like(self.result.type), i1),
            "a condition of type i1, or a tensor of i1 with the result's shape and encoding",
        )
