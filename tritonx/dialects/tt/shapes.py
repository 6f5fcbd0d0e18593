"""Ops that make a tensor, or give its elements another shape."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import TensorType, UnitAttr, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import NoMemoryEffect, Pure

from tritonx.dialects.encodings import layout_of, unique_elements_per_thread
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.encodings.inference import (
    infer_join,
    infer_reshape,
    infer_split,
    infer_trans,
    is_expensive_view,
)
from tritonx.dialects.layout_rules import AnyLayout, Rigid, SameLayout, WithinThreads
from tritonx.dialects.tt import inference
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.inference import require_equivalent, require_type, sliced, unsliced
from tritonx.dialects.tt.traits import SameElement
from tritonx.dialects.tt.types import INT_TENSOR, SCALAR_OR_TENSOR, TENSOR
from tritonx.ir.constants import UNIT, int_array, int_attr, ints_of
from tritonx.ir.definitions.constraints import I32, I32_ARRAY, require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.types import (
    element_count,
    element_of,
    encoding_of,
    shape_of,
    tensor_type,
    with_encoding,
)
from tritonx.linear.tensors import REGISTER

_SOURCE_TO_RESULT = "$src attr-dict `:` type($src) `->` type($result)"


class MakeRangeOp(TritonOp):
    name = "tt.make_range"
    result = result_def(INT_TENSOR)
    start = prop_def(I32)
    end = prop_def(I32)
    traits = traits_def(Pure(), AnyLayout())
    assembly_format = "attr-dict `:` type($result)"

    def __init__(self, start: int, end: int, encoding: Attribute | None = None) -> None:
        result = tensor_type((end - start,), i32, encoding)
        self.assemble(start=int_attr(start), end=int_attr(end), result=result)

    def verify_(self) -> None:
        count, result = self.end.value.data - self.start.value.data, self.result.type
        require(count > 0, "'start' to be less than 'end'")
        require_type(result, tensor_type((count,), i32, encoding_of(result)))


class SplatOp(TritonOp):
    name = "tt.splat"
    src = operand_def(SCALAR_OR_TENSOR)
    result = result_def(TENSOR)
    traits = traits_def(Pure(), SameElement(), AnyLayout())
    assembly_format = _SOURCE_TO_RESULT

    def __init__(
        self, src: SSAValue, shape: Sequence[int], encoding: Attribute | None = None
    ) -> None:
        self.assemble(src=src, result=tensor_type(shape, src.type, encoding))


class UnsplatOp(TritonOp):
    name = "tt.unsplat"
    src = operand_def(TENSOR)
    result = result_def()
    traits = traits_def(Pure(), DerivedType("result", "src", element_of))
    assembly_format = "$src attr-dict `:` type($src)"

    def __init__(self, src: SSAValue) -> None:
        self.assemble(src=src)

    def verify_(self) -> None:
        require(element_count(self.src.type) == 1, "a tensor of exactly one element")


class _ViewOp(TritonOp):
    src = operand_def(TENSOR)
    result = result_def(TENSOR)
    traits = traits_def(Pure(), SameElement())
    assembly_format = _SOURCE_TO_RESULT


class ExpandDimsLayout(WithinThreads["ExpandDimsOp"]):
    def result_encoding(self, op: "ExpandDimsOp", operand_encoding: Attribute) -> Attribute | None:
        return unsliced(op.axis.value.data, operand_encoding)

    def operand_encoding(self, op: "ExpandDimsOp", result_encoding: Attribute) -> Attribute | None:
        return sliced(op.axis.value.data, result_encoding)


class ExpandDimsOp(_ViewOp):
    name = "tt.expand_dims"
    axis = prop_def(I32)
    traits = traits_def(ExpandDimsLayout())

    def __init__(self, src: SSAValue, axis: int) -> None:
        self.assemble(src=src, axis=int_attr(axis), result=inference.expanded(src.type, axis))

    def verify_(self) -> None:
        require_type(self.result.type, inference.expanded(self.src.type, self.axis.value.data))


class BroadcastLayout(SameLayout["BroadcastOp"], WithinThreads["BroadcastOp"]):
    def is_free(self, op: "BroadcastOp", result_encoding: Attribute) -> bool:
        """True if each thread already holds the elements that it would repeat."""
        held, needed = op.src.type, with_encoding(op.src.type, result_encoding)
        return held == needed or (
            has_layout(held)
            and has_layout(needed)
            and layout_of(held).without_broadcast(REGISTER)
            == layout_of(needed).without_broadcast(REGISTER)
        )


class BroadcastOp(_ViewOp):
    name = "tt.broadcast"
    traits = traits_def(BroadcastLayout())

    def __init__(self, src: SSAValue, shape: Sequence[int]) -> None:
        result = tensor_type(shape, element_of(src.type), encoding_of(src.type))
        self.assemble(src=src, result=result)

    def verify_(self) -> None:
        source, result = shape_of(self.src.type), shape_of(self.result.type)
        require(len(source) == len(result), "a result of the operand's rank")
        for axis, (old, new) in enumerate(zip(source, result)):
            require(old in (1, new), f"dimension {axis} of the operand to be 1 or {new}")
        inference.verify_broadcast(self.src.type, self.result.type)


@dataclass(frozen=True)
class ReshapeLayout(WithinThreads["ReshapeOp"]):
    use_slices: bool = True

    def result_encoding(self, op: "ReshapeOp", operand_encoding: Attribute) -> Attribute | None:
        return self.infer(op, op.src.type, operand_encoding, op.result.type)

    def operand_encoding(self, op: "ReshapeOp", result_encoding: Attribute) -> Attribute | None:
        return self.infer(op, op.result.type, result_encoding, op.src.type)

    def is_free(self, op: "ReshapeOp", result_encoding: Attribute) -> bool:
        """A reshape that may reorder only renames registers, if their number stays the same."""
        return (
            op.allow_reorder is not None
            and not self.is_pinned(op)
            and not is_expensive_view(op.src.type, with_encoding(op.result.type, result_encoding))
        )

    def infer(
        self, op: "ReshapeOp", old: Attribute, encoding: Attribute, new: Attribute
    ) -> Attribute | None:
        hint, reorder = encoding_of(new), op.allow_reorder is not None
        return infer_reshape(shape_of(old), encoding, shape_of(new), hint, reorder, self.use_slices)


class ReshapeOp(_ViewOp):
    name = "tt.reshape"
    allow_reorder = opt_prop_def(UnitAttr)
    efficient_layout = opt_prop_def(UnitAttr)
    traits = traits_def(ReshapeLayout())
    assembly_format = (
        "$src (`allow_reorder` $allow_reorder^)? (`efficient_layout` $efficient_layout^)?"
        " attr-dict `:` type($src) `->` type($result)"
    )

    def __init__(self, src: SSAValue, shape: Sequence[int], *, allow_reorder: bool = False) -> None:
        result = inference.reshaped(src.type, tuple(shape), None, allow_reorder)
        self.assemble(src=src, result=result, allow_reorder=UNIT if allow_reorder else None)

    def verify_(self) -> None:
        source, result = self.src.type, self.result.type
        encoding = encoding_of(result)
        # Before 3.9 such a reshape could take any layout, and any could keep repeated registers.
        if self.allow_reorder is not None and None not in (encoding, encoding_of(source)):
            source, result = with_encoding(source, None), with_encoding(result, None)
        wanted = inference.reshaped(source, shape_of(result), encoding, allow_reorder=False)
        require_equivalent(result, wanted, ignore_copies=True)


class TransLayout(WithinThreads["TransOp"]):
    def result_encoding(self, op: "TransOp", operand_encoding: Attribute) -> Attribute | None:
        return infer_trans(operand_encoding, shape_of(op.src.type), ints_of(op.order))

    def operand_encoding(self, op: "TransOp", result_encoding: Attribute) -> Attribute | None:
        order = ints_of(op.order)
        inverse = tuple(map(order.index, range(len(order))))
        return infer_trans(result_encoding, shape_of(op.result.type), inverse)


class TransOp(_ViewOp):
    name = "tt.trans"
    order = prop_def(I32_ARRAY)
    traits = traits_def(TransLayout())

    def __init__(self, src: SSAValue, order: Sequence[int]) -> None:
        result = inference.transposed(src.type, tuple(order))
        self.assemble(src=src, order=int_array(tuple(order)), result=result)

    def verify_(self) -> None:
        wanted = inference.transposed(self.src.type, ints_of(self.order))
        require_equivalent(self.result.type, wanted)


class _PairOp(TritonOp):
    lhs = operand_def(TENSOR)
    rhs = operand_def()
    result = result_def(TENSOR)
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"


class CatLayout(Rigid["CatOp"]):
    def is_free(self, op: "CatOp", result_encoding: Attribute) -> bool:
        """The order is unspecified, so any layout will do that holds as many in each thread."""
        wanted = with_encoding(op.result.type, result_encoding)
        if not (has_layout(wanted) and has_layout(op.lhs.type)):
            return False
        return unique_elements_per_thread(wanted) == 2 * unique_elements_per_thread(op.lhs.type)


class CatOp(_PairOp):
    """The elements of both operands, in any order."""

    name = "tt.cat"
    traits = traits_def(NoMemoryEffect(), SameType("lhs", "rhs"), SameElement(), CatLayout())

    def verify_(self) -> None:
        count = 2 * element_count(self.lhs.type)
        require(element_count(self.result.type) == count, f"a result of {count} elements")


class JoinLayout(WithinThreads["JoinOp"]):
    def result_encoding(self, op: "JoinOp", operand_encoding: Attribute) -> Attribute | None:
        return infer_join(operand_encoding, shape_of(op.lhs.type))

    def operand_encoding(self, op: "JoinOp", result_encoding: Attribute) -> Attribute | None:
        return infer_split(result_encoding, shape_of(op.result.type))


class JoinOp(_PairOp):
    name = "tt.join"
    traits = traits_def(Pure(), SameType("lhs", "rhs"), SameElement(), JoinLayout())

    def __init__(self, lhs: SSAValue, rhs: SSAValue) -> None:
        self.assemble(lhs=lhs, rhs=rhs, result=inference.joined(lhs.type))

    def verify_(self) -> None:
        half, result = self.lhs.type, self.result.type
        shape = (*shape_of(half), 2)
        require_type(result, tensor_type(shape, element_of(half), encoding_of(result)))
        require_equivalent(half, inference.halved(result), "operands", ignore_copies=True)


class SplitLayout(WithinThreads["SplitOp"]):
    def result_encoding(self, op: "SplitOp", operand_encoding: Attribute) -> Attribute | None:
        return infer_split(operand_encoding, shape_of(op.src.type))

    def operand_encoding(self, op: "SplitOp", result_encoding: Attribute) -> Attribute | None:
        return infer_join(result_encoding, shape_of(op.out_lhs.type))


class SplitOp(TritonOp):
    name = "tt.split"
    src = operand_def(TENSOR)
    out_lhs = result_def(TensorType)
    out_rhs = result_def()
    traits = traits_def(Pure(), SameType("out_lhs", "out_rhs"), SplitLayout())
    assembly_format = "$src attr-dict `:` type($src) `->` type($out_lhs)"

    def __init__(self, src: SSAValue) -> None:
        self.assemble(src=src, out_lhs=inference.halved(src.type))

    def result_names(self) -> tuple[str, ...]:
        return "outLHS", "outRHS"

    def verify_(self) -> None:
        wanted = inference.halved(self.src.type)
        require_equivalent(self.out_lhs.type, wanted, "results", ignore_copies=True)
