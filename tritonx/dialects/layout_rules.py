"""Traits by which an op takes part in layout propagation.

An op without a `LayoutRule` keeps the layouts of its operands and results as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic

from typing_extensions import TypeVar
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import OpTrait

from tritonx.ir.effects import is_effect_free

__all__ = ["AnyLayout", "Elementwise", "LayoutRule", "SameLayout"]

_OpT = TypeVar("_OpT", bound=Operation, default=Operation, contravariant=True)
"""The class of the ops that a rule is for."""


@dataclass(frozen=True)
class LayoutRule(OpTrait, Generic[_OpT]):
    """Relates the one encoding of an op's tensor operands to the one of its tensor results.

    Most rules define only `result_encoding` and `operand_encoding`.
    """

    def result_encoding(self, op: _OpT, operand_encoding: Attribute) -> Attribute | None:
        """What the results get if the operands have this encoding; None if nothing follows."""
        return None

    def operand_encoding(self, op: _OpT, result_encoding: Attribute) -> Attribute | None:
        """What the operands need for the results to have this encoding; None if none will do."""
        return None

    def operand_encodings(
        self, op: _OpT, result_encoding: Attribute
    ) -> dict[int, Attribute] | None:
        """`operand_encoding` by operand index. An operand that is left out may have any layout."""
        encoding = self.operand_encoding(op, result_encoding)
        return None if encoding is None else dict.fromkeys(range(len(op.operands)), encoding)

    def results_fed_by(self, op: _OpT, operand_index: int) -> Sequence[SSAValue]:
        """The results to which a layout spreads forward from this operand."""
        return op.results

    def is_free(self, op: _OpT, result_encoding: Attribute) -> bool:
        """Whether the op gives this encoding at no cost, with its operands as they are."""
        return False

    def relies_on_operands(self, op: _OpT, result_encoding: Attribute) -> bool:
        """Whether `is_free` holds only while the operands keep their layouts."""
        return True

    def is_pinned(self, op: _OpT) -> bool:
        """Whether the results' layout was chosen on purpose, so that it anchors others."""
        return "efficient_layout" in op.properties

    def is_rigid(self, op: _OpT) -> bool:
        """Whether the op's meaning may rest on its present layouts, so that none may be chosen.

        That is so if it may reorder elements, or takes several of a thread's elements at once.
        """
        groups = (op.properties.get(name) for name in ("pack", "packed_element", "contiguity"))
        return (
            self.is_pinned(op)
            or "allow_reorder" in op.properties
            or any(isinstance(size, IntegerAttr) and size.value.data > 1 for size in groups)
        )


class Rigid(LayoutRule[_OpT]):
    """Propagation may change the op's layouts as Triton does, but a global choice may not."""

    def is_rigid(self, op: _OpT) -> bool:
        return True


class WithinThreads(LayoutRule[_OpT]):
    """No element leaves its thread, so a dot's operand may be converted before the op."""


class SameLayout(LayoutRule[_OpT]):
    """All tensor operands and results share one encoding."""

    def result_encoding(self, op: _OpT, operand_encoding: Attribute) -> Attribute | None:
        return operand_encoding

    def operand_encoding(self, op: _OpT, result_encoding: Attribute) -> Attribute | None:
        return result_encoding


class Elementwise(SameLayout, WithinThreads):
    """Each element of a result depends only on the operands' elements at the same index."""

    def is_rigid(self, op: Operation) -> bool:
        """Foreign code with effects may care which thread runs it, and how often."""
        return super().is_rigid(op) or not is_effect_free(op)


class AccessLayout(SameLayout):
    """A memory access: its layout decides how it coalesces, so none spreads forward into it."""

    def results_fed_by(self, op: Operation, operand_index: int) -> Sequence[SSAValue]:
        return ()


class PassThrough(SameLayout, Rigid):
    """Each result is the operand at the same position, as after a wait."""

    def results_fed_by(self, op: Operation, operand_index: int) -> Sequence[SSAValue]:
        return (op.results[operand_index],)


class AnyLayout(LayoutRule[_OpT]):
    """The op can give any layout, as `tt.splat` can."""

    def is_free(self, op: _OpT, result_encoding: Attribute) -> bool:
        return True


class DescriptorLayout(AnyLayout, Rigid):
    """A descriptor's load can give any layout, but its staging is derived from that layout."""


_NO_RULE = Rigid()


@lru_cache(maxsize=2048)
def _rule_of_class(op_class: type[Operation]) -> LayoutRule:
    return op_class.get_trait(LayoutRule) or _NO_RULE


def layout_rule(op: Operation) -> LayoutRule:
    """The op's rule; for an op without one, a rule that allows no change."""
    return _rule_of_class(type(op))
