"""Reading and replacing the members of structs, arrays and vectors."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects.builtin import DenseArrayBase, VectorType, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.llvm.types import AGGREGATE, INTEGER, VECTOR, member_type
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.definitions.constraints import I32_ARRAY, I64_ARRAY, require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.errors import Invalid
from tritonx.ir.internals import create_op, operands_of, type_of
from tritonx.ir.text.attribute_writer import spell, spell_integers
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.types import element_count, element_of

Position = tuple[int, ...]
"""The way to a member: one index for each level of nested structs and arrays."""


def position_attr(position: Sequence[int]) -> DenseArrayBase[Any]:
    return int_array(tuple(position), i64)


class _MemberOp(Op):
    position = prop_def(I64_ARRAY)

    @property
    def indices(self) -> Position:
        return ints_of(self.properties["position"])

    def verify_member(self, aggregate: SSAValue, member: SSAValue) -> None:
        require(self.indices, "a position with at least one index")
        wanted = member_type(type_of(aggregate), self.indices)
        if type_of(member) is not wanted and type_of(member) != wanted:
            raise Invalid(f"expected a member of type {spell(wanted)}, found {spell(member.type)}")

    def spell(self, writer: Writer) -> str:
        operands = [*operands_of(self)]
        attributes = writer.attr_dict(self, ("position",)) if self.attributes else ""
        place = f"{writer.values(reversed(operands))}{spell_integers(self.indices)}"
        # MLIR leaves a space where it omits an inferred type, here and in `shufflevector`.
        return f" {place}{attributes} : {writer.attribute(type_of(operands[0]))} "


def _read_place(reader: Reader) -> tuple[SSAValue, Attribute, dict[str, Any], dict[str, Any]]:
    """`%container[1] {...} : type`, as the container, the member's type and both dictionaries."""
    container, position, attributes = reader.operand(), I64_ARRAY.read(reader), reader.dictionary()
    reader.expect(":")
    aggregate = reader.type()
    member = member_type(aggregate, ints_of(position))
    return reader.resolve(container, aggregate), member, {"position": position}, attributes


class ExtractValueOp(_MemberOp):
    """`llvm.extractvalue %container[1] : !llvm.struct<(i32, f32)>`"""

    name = "llvm.extractvalue"
    container = operand_def(AGGREGATE)
    res = result_def()
    traits = traits_def(Pure())

    def __init__(self, container: SSAValue, position: Sequence[int]) -> None:
        member = member_type(container.type, position)
        self.assemble(container=container, position=position_attr(position), res=member)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        container, member, properties, attributes = _read_place(reader)
        return create_op(cls, (container,), (member,), properties, attributes)

    def verify_(self) -> None:
        self.verify_member(self.container, self.res)


class InsertValueOp(_MemberOp):
    """`llvm.insertvalue %value, %container[1] : !llvm.struct<(i32, f32)>`"""

    name = "llvm.insertvalue"
    container = operand_def(AGGREGATE)
    value = operand_def()
    res = result_def()
    traits = traits_def(SameType("container", "res"), Pure())

    def __init__(self, value: SSAValue, container: SSAValue, position: Sequence[int]) -> None:
        self.assemble(container=container, value=value, position=position_attr(position))

    @classmethod
    def read(cls, reader: Reader) -> Self:
        value = reader.operand()
        reader.expect(",")
        container, member, properties, attributes = _read_place(reader)
        operands = container, reader.resolve(value, member)
        return create_op(cls, operands, (type_of(container),), properties, attributes)

    def verify_(self) -> None:
        self.verify_member(self.container, self.value)


class ExtractElementOp(Op):
    name = "llvm.extractelement"
    vector = operand_def(VECTOR)
    position = operand_def(INTEGER)
    res = result_def()
    traits = traits_def(DerivedType("res", "vector", element_of), Pure())
    assembly_format = "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"


class InsertElementOp(Op):
    name = "llvm.insertelement"
    vector = operand_def(VECTOR)
    value = operand_def()
    position = operand_def(INTEGER)
    res = result_def()
    traits = traits_def(
        SameType("vector", "res"), DerivedType("value", "vector", element_of), Pure()
    )
    assembly_format = (
        "$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"
    )


def _shuffled(vector: Attribute, mask: Attribute) -> Attribute:
    require(VECTOR.accepts(vector) and ints_of(mask), "vectors and a mask that is not empty")
    return VectorType(element_of(vector), [len(ints_of(mask))])


class ShuffleVectorOp(Op):
    """`llvm.shufflevector %v1, %v2 [0, 3] : vector<2xf32>`, where -1 in the mask gives poison."""

    name = "llvm.shufflevector"
    v1 = operand_def(VECTOR)
    v2 = operand_def()
    res = result_def()
    mask = prop_def(I32_ARRAY)
    traits = traits_def(SameType("v1", "v2"), Pure())

    @classmethod
    def read(cls, reader: Reader) -> Self:
        first = reader.operand()
        reader.expect(",")
        second, mask, attributes = reader.operand(), I32_ARRAY.read(reader), reader.dictionary()
        reader.expect(":")
        vector = reader.type()
        operands = reader.resolve_all((first, second), (vector, vector))
        return create_op(cls, operands, (_shuffled(vector, mask),), {"mask": mask}, attributes)

    def spell(self, writer: Writer) -> str:
        return (
            f" {writer.values(self.operands)} {spell_integers(ints_of(self.mask))}"
            f"{writer.attr_dict(self, ('mask',))} : {writer.attribute(self.v1.type)} "
        )

    def verify_(self) -> None:
        limit = 2 * element_count(self.v1.type)
        require(all(-1 <= i < limit for i in ints_of(self.mask)), f"a mask from -1 to {limit - 1}")
        require(
            self.res.type == _shuffled(self.v1.type, self.mask), "one element for each in the mask"
        )
