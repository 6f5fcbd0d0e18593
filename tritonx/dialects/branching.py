"""What the branches of `cf` and `llvm` have in common."""

from collections.abc import Sequence

from xdsl.dialects.builtin import VectorType, i1
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    opt_prop_def,
    prop_def,
    successor_def,
    traits_def,
    var_successor_def,
)
from xdsl.traits import IsTerminator, Pure

from tritonx.dialects.checks import require_types
from tritonx.ir.constants import DenseAttr, bits_of, int_array, ints_of, wrapped_int_attr
from tritonx.ir.definitions.constraints import I32_ARRAY, Kind, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS
from tritonx.ir.edges import BranchingOp, Edge
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import element_count, is_integer


class _Branch(BranchingOp, Op):
    traits = traits_def(IsTerminator(), Pure())

    def verify_(self) -> None:
        for index, (block, values) in enumerate(self.edges()):
            require(block.parent is self.parent_region(), "successors in the op's own region")
            require_types(
                [value.type for value in values],
                block.arg_types,
                f"the values for successor {index}",
            )


def _edge_format(block: str, values: str) -> str:
    return f"${block} (`(` ${values}^ `:` type(${values}) `)`)?"


class OneWayOp(_Branch):
    dest_operands = var_operand_def()
    dest = successor_def()
    assembly_format = f"{_edge_format('dest', 'dest_operands')} attr-dict"

    def __init__(self, dest: Block, values: Sequence[SSAValue] = ()) -> None:
        self.assemble(dest=[dest], dest_operands=values)

    def edge_sizes(self) -> Sequence[int]:
        return (len(self.operands),)


class TwoWayOp(_Branch):
    condition = operand_def(i1)
    true_dest_operands = var_operand_def()
    false_dest_operands = var_operand_def()
    branch_weights = opt_prop_def(I32_ARRAY)
    true_dest = successor_def()
    false_dest = successor_def()
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "$condition (`weights` `(` $branch_weights^ `)`)?"
        f" `,` {_edge_format('true_dest', 'true_dest_operands')}"
        f" `,` {_edge_format('false_dest', 'false_dest_operands')} attr-dict"
    )

    def __init__(self, condition: SSAValue, if_true: Edge, if_false: Edge) -> None:
        self.assemble(
            condition=condition,
            true_dest=[if_true.block],
            true_dest_operands=if_true.values,
            false_dest=[if_false.block],
            false_dest_operands=if_false.values,
        )

    def edge_sizes(self) -> Sequence[int]:
        return ints_of(self.properties[OPERAND_SEGMENTS])[1:]

    def set_edge_sizes(self, sizes: Sequence[int]) -> None:
        self.properties[OPERAND_SEGMENTS] = int_array((1, *sizes))

    def verify_(self) -> None:
        super().verify_()
        weights = self.branch_weights
        require(weights is None or len(ints_of(weights)) in (0, 2), "one weight for each successor")


class MultiWayOp(_Branch):
    """Its first edge is the default; each other one belongs to a case."""

    flag = operand_def(Kind("an integer", is_integer))
    default_operands = var_operand_def()
    case_operands = var_operand_def()
    case_values = opt_prop_def(DenseAttr)
    case_operand_segments = prop_def(I32_ARRAY)
    default_destination = successor_def()
    case_destinations = var_successor_def()
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def __init__(self, flag: SSAValue, default: Edge, cases: Sequence[tuple[int, Edge]]) -> None:
        keys = [wrapped_int_attr(key, flag.type) for key, _ in cases]
        self.assemble(
            flag=flag,
            default_destination=[default.block],
            default_operands=default.values,
            case_values=DenseAttr.of(VectorType(flag.type, [len(keys)]), keys) if keys else None,
            case_destinations=[edge.block for _, edge in cases],
            case_operands=[value for _, edge in cases for value in edge.values],
            case_operand_segments=int_array(tuple(len(edge.values) for _, edge in cases)),
        )

    def cases(self) -> list[tuple[int, Edge]]:
        """Each case's bit pattern, with its edge."""
        if (keys := self.case_values) is None:
            return []
        edges = self.edges()[1:]
        elements = keys.elements * len(edges) if keys.splat is not None else keys.elements
        return list(zip(map(bits_of, elements), edges))

    def edge_sizes(self) -> Sequence[int]:
        return len(self.default_operands), *ints_of(self.case_operand_segments)

    def set_edge_sizes(self, sizes: Sequence[int]) -> None:
        self.properties[OPERAND_SEGMENTS] = int_array((1, sizes[0], sum(sizes[1:])))
        self.case_operand_segments = int_array(tuple(sizes[1:]))

    def verify_(self) -> None:
        keys, sizes = self.case_values, ints_of(self.case_operand_segments)
        count = 0 if keys is None else element_count(keys.type)
        require(count == len(sizes) == len(self.case_destinations), "one successor for each case")
        require(
            keys is None or all(key.type == self.flag.type for key in keys.elements),
            "cases of the flag's type",
        )
        require(
            min(sizes, default=0) >= 0 and sum(sizes) == len(self.case_operands),
            "case_operand_segments to divide the cases' operands",
        )
        super().verify_()


def read_edge(reader: Reader) -> Edge:
    block = reader.successor()
    if not reader.accept("("):
        return Edge(block)
    operands = reader.operands()
    reader.expect(":")
    types: list[Attribute] = reader.types()
    reader.expect(")")
    return Edge(block, reader.resolve_all(operands, types))


def spell_edge(edge: Edge, writer: Writer) -> str:
    block, values = edge
    passed = f"({writer.values(values)} : {writer.types_of(values)})" if values else ""
    return writer.label(block) + passed
