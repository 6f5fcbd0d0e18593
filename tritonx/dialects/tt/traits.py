"""Traits that relate the tensors of one op."""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.traits import OpTrait

from tritonx.dialects.tt.base import types_of
from tritonx.ir.definitions.constraints import require
from tritonx.ir.types import element_of, encoding_of, is_tensor, shape_of


@dataclass(frozen=True)
class SameShape(OpTrait):
    """All operands and results are scalars, or all are tensors of one shape."""

    def verify(self, op: Operation) -> None:
        shapes = {shape_of(found) if is_tensor(found) else None for found in types_of(op)}
        require(len(shapes) <= 1, "operands and results that agree in shape")


@dataclass(frozen=True)
class SameEncoding(OpTrait):
    """Each operand and result that has an encoding has that of the first operand, if it has one."""

    def verify(self, op: Operation) -> None:
        encodings = [*map(encoding_of, types_of(op))]
        if op.operands and encodings[0] is not None:
            require(
                all(encoding in (encodings[0], None) for encoding in encodings),
                "operands and results that agree in encoding",
            )


@dataclass(frozen=True)
class SameElement(OpTrait):
    """All operands and results have one element type."""

    def verify(self, op: Operation) -> None:
        elements = [*map(element_of, types_of(op))]
        require(
            all(element == elements[0] for element in elements),
            "operands and results that agree in element type",
        )
