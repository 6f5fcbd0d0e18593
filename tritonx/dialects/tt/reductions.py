"""Ops that combine or pick elements from all over a tensor, and those with a scalar region."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import opt_prop_def, prop_def, region_def, result_def, traits_def, var_result_def
from xdsl.traits import IsTerminator, Pure, RecursiveMemoryEffect

from tritonx.dialects.checks import require_types
from tritonx.dialects.encodings import BlockedEncoding
from tritonx.dialects.layout_rules import AnyLayout, LayoutRule, Rigid, SameLayout
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.inference import reduced, require_axis, require_type, sliced, unsliced
from tritonx.dialects.tt.traits import SameEncoding, SameShape
from tritonx.dialects.tt.types import INT_TENSOR, SCALAR_OR_TENSOR, TENSOR
from tritonx.ir.constants import bool_attr, int_attr
from tritonx.ir.definitions.constraints import BOOL, I32, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.traits import DerivedType, Satisfies
from tritonx.ir.effects import WRITE, effects_of
from tritonx.ir.errors import FaultAt
from tritonx.ir.internals import ops_under
from tritonx.ir.types import bool_like, element_of, encoding_of, shape_of, tensor_type, with_element
from tritonx.ir.verifier import LooksAtOthers


def _elements(values: Sequence[SSAValue], repeat: int = 1) -> list[Attribute]:
    return [element_of(value.type) for value in values for _ in range(repeat)]


def _combiner(srcs: Sequence[SSAValue]) -> Region:
    return Region(Block(arg_types=_elements(srcs) * 2))


class _CombiningOp(TritonOp):
    """The region takes two elements of each operand, and gives one.

    A constructor makes its block, for the caller to fill.
    """

    srcs = var_operand_def(TENSOR)
    result = var_result_def(SCALAR_OR_TENSOR)
    axis = prop_def(I32)
    combine_op = region_def("single_block")

    def verify_(self) -> None:
        srcs, block = self.srcs, self.combine_op.block
        require(srcs, "at least one operand")
        require(len({shape_of(src.type) for src in srcs}) == 1, "operands of one shape")
        require(len({encoding_of(src.type) for src in srcs}) == 1, "operands of one encoding")
        require_axis(self.axis.value.data, shape_of(srcs[0].type))
        require_types(self.result_types, [self.result_for(src.type) for src in srcs], "the results")
        require_types(block.arg_types, _elements(srcs) * 2, "the region's arguments")
        last, wanted = block.last_op, f"{self.name}.return"
        if last is None or last.name != wanted:
            raise FaultAt(self, f"expected the region to end with {wanted}")
        require_types(last.operand_types, _elements(srcs), f"the operands of {wanted}")

    def result_for(self, source: Attribute) -> Attribute:
        return source


class ReduceLayout(LayoutRule["ReduceOp"]):
    def result_encoding(self, op: "ReduceOp", operand_encoding: Attribute) -> Attribute | None:
        return (
            sliced(op.axis.value.data, operand_encoding) if shape_of(op.results[0].type) else None
        )

    def operand_encoding(self, op: "ReduceOp", result_encoding: Attribute) -> Attribute | None:
        return unsliced(op.axis.value.data, result_encoding)


class ReduceOp(_CombiningOp):
    name = "tt.reduce"
    traits = traits_def(Pure(), ReduceLayout())

    def __init__(self, srcs: Sequence[SSAValue], axis: int) -> None:
        result = [reduced(src.type, axis) for src in srcs]
        self.assemble(srcs=srcs, axis=int_attr(axis), result=result, combine_op=_combiner(srcs))

    def result_for(self, source: Attribute) -> Attribute:
        return reduced(source, self.axis.value.data)


class ScanLayout(SameLayout):
    """Triton lowers scans only in blocked layouts."""

    def result_encoding(self, op: Operation, operand_encoding: Attribute) -> Attribute | None:
        return operand_encoding if isinstance(operand_encoding, BlockedEncoding) else None

    def operand_encoding(self, op: Operation, result_encoding: Attribute) -> Attribute | None:
        return self.result_encoding(op, result_encoding)


class ScanOp(_CombiningOp):
    name = "tt.scan"
    reverse = prop_def(BOOL)
    traits = traits_def(Pure(), ScanLayout())

    def __init__(self, srcs: Sequence[SSAValue], axis: int, *, reverse: bool = False) -> None:
        self.assemble(
            srcs=srcs,
            axis=int_attr(axis),
            reverse=bool_attr(reverse),
            result=[src.type for src in srcs],
            combine_op=_combiner(srcs),
        )


def _verify_scalar_op(op: "MapElementwiseOp") -> None:
    pack, entry = op.pack.value.data, op.scalar_op.first_block
    require(op.srcs and op.result, "at least one operand and one result")
    require(pack > 0 and pack & (pack - 1) == 0, "a 'pack' that is a power of two")
    count = pack * len(op.srcs)
    if entry is None or len(entry.args) != count:
        raise FaultAt(op, f"expected a region with {count} argument(s)")
    require_types(entry.arg_types, _elements(op.srcs, pack), "the region's arguments")


class MapElementwiseOp(TritonOp):
    """Runs its region on `pack` elements of each operand at a time."""

    name = "tt.map_elementwise"
    srcs = var_operand_def(TENSOR)
    result = var_result_def(TENSOR)
    pack = prop_def(I32)
    scalar_op = region_def()
    traits = traits_def(
        RecursiveMemoryEffect(),
        SameShape(),
        SameEncoding(),
        SameLayout(),
        Satisfies(_verify_scalar_op),
        LooksAtOthers(),
    )

    def verify_(self) -> None:
        for op in ops_under(self, post_order=True):
            if any(effect.kind is WRITE for effect in effects_of(op) or ()):
                raise FaultAt(op, "expected no write to memory within tt.map_elementwise")


class _RegionReturnOp(TritonOp):
    PARENT: ClassVar[type[Operation]]

    result = var_operand_def()
    traits = traits_def(Pure(), IsTerminator())
    assembly_format = "$result attr-dict `:` type($result)"

    def __init__(self, *values: SSAValue) -> None:
        self.assemble(result=values)

    def verify_(self) -> None:
        require(type(self.parent_op()) is self.PARENT, f"to stand directly in a {self.PARENT.name}")


class ReduceReturnOp(_RegionReturnOp):
    PARENT: ClassVar[type[Operation]] = ReduceOp
    name = "tt.reduce.return"


class ScanReturnOp(_RegionReturnOp):
    PARENT: ClassVar[type[Operation]] = ScanOp
    name = "tt.scan.return"


class MapElementwiseReturnOp(_RegionReturnOp):
    PARENT: ClassVar[type[Operation]] = MapElementwiseOp
    name = "tt.map_elementwise.return"
    assembly_format = "attr-dict ($result^ `:` type($result))?"

    def verify_(self) -> None:
        super().verify_()
        if isinstance(parent := self.parent_op(), MapElementwiseOp):
            wanted = _elements(parent.result, parent.pack.value.data)
            require_types(self.operand_types, wanted, "the operands")


class HistogramLayout(AnyLayout["HistogramOp"], Rigid["HistogramOp"]):
    def relies_on_operands(self, op: "HistogramOp", result_encoding: Attribute) -> bool:
        """Only in that the mask must keep the layout of the values."""
        return op.mask is not None


class HistogramOp(TritonOp):
    name = "tt.histogram"
    src = operand_def(INT_TENSOR)
    mask = opt_operand_def()
    result = result_def(INT_TENSOR)
    traits = traits_def(Pure(), DerivedType("mask", "src", bool_like), HistogramLayout())
    assembly_format = "$src (`,` $mask^)? attr-dict `:` type($src) `->` type($result)"

    def __init__(self, src: SSAValue, bins: int, mask: SSAValue | None = None) -> None:
        """Any layout will do for the counts, so they take that of `src`."""
        self.assemble(src=src, mask=mask, result=tensor_type((bins,), i32, encoding_of(src.type)))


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


class GatherOp(TritonOp):
    name = "tt.gather"
    src = operand_def(TENSOR)
    indices = operand_def(INT_TENSOR)
    result = result_def(TENSOR)
    axis = prop_def(I32)
    efficient_layout = opt_prop_def(UnitAttr)
    traits = traits_def(Pure(), GatherLayout())
    assembly_format = "$src `[` $indices `]` attr-dict `:` functional-type(operands, results)"

    def __init__(self, src: SSAValue, indices: SSAValue, axis: int) -> None:
        result = with_element(indices.type, element_of(src.type))
        self.assemble(src=src, indices=indices, axis=int_attr(axis), result=result)

    def verify_(self) -> None:
        source, indices, axis = self.src.type, self.indices.type, self.axis.value.data
        require_type(self.result.type, with_element(indices, element_of(source)))
        require(len(shape_of(indices)) == len(shape_of(source)), "indices of the source's rank")
        require_axis(axis, shape_of(source))
        for dim, (wanted, found) in enumerate(zip(shape_of(source), shape_of(indices))):
            require(dim == axis or found == wanted, f"{wanted} indices along dimension {dim}")
