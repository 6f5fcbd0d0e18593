"""Traits by which an op takes part in layout propagation.

An op without a `LayoutRule` keeps the layouts of its operands and results as they are.
"""

from dataclasses import dataclass
from functools import lru_cache

from xdsl.ir import Attribute, Operation
from xdsl.traits import OpTrait


@dataclass(frozen=True)
class LayoutRule(OpTrait):
    """Relates the one encoding of an op's tensor operands to the one of its tensor results."""

    def result_encoding(self, op: Operation, operand_encoding: Attribute) -> Attribute | None:
        """What the results get if the operands have this encoding; None if nothing follows."""
        return None

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        """What the operands need for the results to have this encoding; None if none will do."""
        return None

    def is_free(self, op: Operation, result_encoding: Attribute) -> bool:
        """Whether the op gives this encoding at no cost, with its operands as they are."""
        return False

    def carries_forward(self, op: Operation, operand_index: int) -> bool:
        """Whether a layout that reaches this operand should spread to the results."""
        return True


class SameLayout(LayoutRule):
    """All tensor operands and results share one encoding, as for `tt.broadcast`."""

    def result_encoding(self, op: Operation, operand_encoding: Attribute) -> Attribute | None:
        return operand_encoding

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        return result_encoding


class Elementwise(SameLayout):
    """Each element of a result depends only on the operands' elements at the same index."""


class AnyLayout(LayoutRule):
    """The op has no tensor operands and can give any layout, as `tt.splat` can."""

    def is_free(self, op: Operation, result_encoding: Attribute) -> bool:
        return True


@lru_cache(maxsize=2048)
def _rule_of_class(op_class: type[Operation]) -> LayoutRule | None:
    return op_class.get_trait(LayoutRule)


def layout_rule(op: Operation) -> LayoutRule | None:
    return _rule_of_class(type(op))
