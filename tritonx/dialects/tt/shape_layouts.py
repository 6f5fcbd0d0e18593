"""The layout rules of the ops that change a tensor's shape or move its elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, Operation, SSAValue

from tritonx.dialects.encodings import (
    BlockedEncoding,
    DistributedEncoding,
    SliceEncoding,
    layout_of,
    unique_elements_per_thread,
)
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.inference import (
    infer_join,
    infer_reshape,
    infer_split,
    infer_trans,
    is_expensive_view,
)
from tritonx.dialects.layout_rules import AnyLayout, LayoutRule, Rigid, SameLayout, WithinThreads
from tritonx.ir.constants import ints_of
from tritonx.ir.types import encoding_of, shape_of, with_encoding
from tritonx.linear.tensors import REGISTER

if TYPE_CHECKING:
    from tritonx.dialects.tt.reductions import HistogramOp, ReduceOp
    from tritonx.dialects.tt.shapes import (
        BroadcastOp,
        CatOp,
        ExpandDimsOp,
        JoinOp,
        ReshapeOp,
        SplitOp,
        TransOp,
    )


def _sliced(axis: int, encoding: Attribute) -> Attribute | None:
    return SliceEncoding(axis, encoding) if isinstance(encoding, DistributedEncoding) else None


def _unsliced(axis: int, encoding: Attribute) -> Attribute | None:
    if isinstance(encoding, SliceEncoding) and encoding.dim == axis:
        return encoding.parent
    return None


class ReduceLayout(LayoutRule["ReduceOp"]):
    def result_encoding(self, op: ReduceOp, operand_encoding: Attribute) -> Attribute | None:
        return (
            _sliced(op.axis.value.data, operand_encoding) if shape_of(op.results[0].type) else None
        )

    def operand_encoding(self, op: ReduceOp, result_encoding: Attribute) -> Attribute | None:
        return _unsliced(op.axis.value.data, result_encoding)


class ExpandDimsLayout(WithinThreads["ExpandDimsOp"]):
    def result_encoding(self, op: ExpandDimsOp, operand_encoding: Attribute) -> Attribute | None:
        return _unsliced(op.axis.value.data, operand_encoding)

    def operand_encoding(self, op: ExpandDimsOp, result_encoding: Attribute) -> Attribute | None:
        return _sliced(op.axis.value.data, result_encoding)


class ScanLayout(SameLayout):
    """Triton lowers scans only in blocked layouts."""

    def result_encoding(self, op: Operation, operand_encoding: Attribute) -> Attribute | None:
        return operand_encoding if isinstance(operand_encoding, BlockedEncoding) else None

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        return self.result_encoding(op, result_encoding)


class BroadcastLayout(SameLayout["BroadcastOp"], WithinThreads["BroadcastOp"]):
    def is_free(self, op: BroadcastOp, result_encoding: Attribute) -> bool:
        """True if each thread already holds the elements that it would repeat."""
        held, needed = op.src.type, with_encoding(op.src.type, result_encoding)
        return held == needed or (
            has_layout(held)
            and has_layout(needed)
            and layout_of(held).without_broadcast(REGISTER)
            == layout_of(needed).without_broadcast(REGISTER)
        )


class TransLayout(WithinThreads["TransOp"]):
    def result_encoding(self, op: TransOp, operand_encoding: Attribute) -> Attribute | None:
        return infer_trans(operand_encoding, shape_of(op.src.type), ints_of(op.order))

    def operand_encoding(self, op: TransOp, result_encoding: Attribute) -> Attribute | None:
        order = ints_of(op.order)
        inverse = tuple(map(order.index, range(len(order))))
        return infer_trans(result_encoding, shape_of(op.result.type), inverse)


@dataclass(frozen=True)
class ReshapeLayout(WithinThreads["ReshapeOp"]):
    use_slices: bool = True

    def result_encoding(self, op: ReshapeOp, operand_encoding: Attribute) -> Attribute | None:
        return self.infer(op, op.src.type, operand_encoding, op.result.type)

    def operand_encoding(self, op: ReshapeOp, result_encoding: Attribute) -> Attribute | None:
        return self.infer(op, op.result.type, result_encoding, op.src.type)

    def is_free(self, op: ReshapeOp, result_encoding: Attribute) -> bool:
        """A reshape that may reorder only renames registers, if their number stays the same."""
        return (
            op.allow_reorder is not None
            and not self.is_pinned(op)
            and not is_expensive_view(op.src.type, with_encoding(op.result.type, result_encoding))
        )

    def infer(
        self, op: ReshapeOp, old: Attribute, encoding: Attribute, new: Attribute
    ) -> Attribute | None:
        hint, reorder = encoding_of(new), op.allow_reorder is not None
        return infer_reshape(shape_of(old), encoding, shape_of(new), hint, reorder, self.use_slices)


class JoinLayout(WithinThreads["JoinOp"]):
    def result_encoding(self, op: JoinOp, operand_encoding: Attribute) -> Attribute | None:
        return infer_join(operand_encoding, shape_of(op.lhs.type))

    def operand_encoding(self, op: JoinOp, result_encoding: Attribute) -> Attribute | None:
        return infer_split(result_encoding, shape_of(op.result.type))


class SplitLayout(WithinThreads["SplitOp"]):
    def result_encoding(self, op: SplitOp, operand_encoding: Attribute) -> Attribute | None:
        return infer_split(operand_encoding, shape_of(op.src.type))

    def operand_encoding(self, op: SplitOp, result_encoding: Attribute) -> Attribute | None:
        return infer_join(result_encoding, shape_of(op.out_lhs.type))


class CatLayout(Rigid["CatOp"]):
    def is_free(self, op: CatOp, result_encoding: Attribute) -> bool:
        """The order is unspecified, so any layout will do that holds as many in each thread."""
        wanted = with_encoding(op.result.type, result_encoding)
        if not (has_layout(wanted) and has_layout(op.lhs.type)):
            return False
        return unique_elements_per_thread(wanted) == 2 * unique_elements_per_thread(op.lhs.type)


class HistogramLayout(AnyLayout["HistogramOp"], Rigid["HistogramOp"]):
    def relies_on_operands(self, op: HistogramOp, result_encoding: Attribute) -> bool:
        """Only in that the mask must keep the layout of the values."""
        return op.mask is not None


class RowGatherLayout(Rigid):
    """The offsets pick rows, so they are laid out like a column of the result."""

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        return _sliced(1, result_encoding)


class GatherLayout(Rigid):
    """The result has the layout of the indices; the source may have any."""

    _INDICES = 1

    def result_encoding(self, op: Operation, operand_encoding: Attribute) -> Attribute | None:
        return operand_encoding

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        return result_encoding

    def operand_encodings(self, op: Operation, result_encoding: Attribute) -> dict[int, Attribute]:
        return {self._INDICES: result_encoding}

    def results_fed_by(self, op: Operation, operand_index: int) -> Sequence[SSAValue]:
        return op.results if operand_index == self._INDICES else ()
