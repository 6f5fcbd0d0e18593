"""The LLVM dialect's types.

Pointers, arrays and `void` are xDSL's. Its struct cannot be packed and is hashed and compared
member by member, and its function type accepts no other struct, so those two are defined here.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

from xdsl.dialects.builtin import IntAttr, IntegerType, NoneAttr, VectorType
from xdsl.dialects.llvm import LLVMArrayType, LLVMPointerType, LLVMVoidType
from xdsl.ir import Attribute, TypeAttribute

from tritonx.ir.definitions.attributes import ParametrizedRecord
from tritonx.ir.definitions.constraints import Kind, require
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_syntax import BORROWED_SYNTAX, AttributeSyntax
from tritonx.ir.text.attribute_writer import AttributeWriter, spell, spell_integers
from tritonx.ir.text.literals import quoted
from tritonx.ir.types import is_float, is_integer, shape_of

VOID = LLVMVoidType()

_MAX_MEMBERS_IN_LINE = 1024
"""A longer struct gets an alias: spelled out on each insert, it would make the text quadratic."""

_FLOATS = frozenset(("bf16", "f16", "f32", "f64", "f80", "f128"))


@lru_cache(maxsize=64)
def pointer_type(address_space: int = 0) -> LLVMPointerType:
    return LLVMPointerType(IntAttr(address_space) if address_space else NoneAttr())


def address_space_of(pointer: Any) -> int:
    return pointer.addr_space.data if isinstance(pointer.addr_space, IntAttr) else 0


class StructType(ParametrizedRecord, TypeAttribute):
    """`!llvm.struct<(i32, ptr)>`, or `!llvm.struct<"name", packed (i8)>`"""

    name = "llvm.struct"
    members: tuple[Attribute, ...]
    packed: bool = False
    label: str | None = None
    opaque: bool = False

    @property
    def ALIAS(self) -> str | None:  # pyright: ignore[reportIncompatibleVariableOverride]
        return "struct" if len(self.members) > _MAX_MEMBERS_IN_LINE else None

    def verify(self) -> None:
        require(all(map(_has_values, self.members)), "members that are not void or functions")

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        if (label := reader.optional_string()) is not None:
            reader.expect(",")
        opaque = label is not None and reader.accept_word("opaque")
        packed = not opaque and reader.accept_word("packed")
        members = () if opaque else tuple(reader.list_in("(", ")", lambda: _read_nested(reader)))
        reader.expect(">")
        return cls(members, packed, label, opaque)

    def spell(self, writer: AttributeWriter) -> str:
        label = "" if self.label is None else f"{quoted(self.label)}, "
        members = ", ".join([_spell_nested(member, writer) for member in self.members])
        body = "opaque" if self.opaque else f"packed ({members})" if self.packed else f"({members})"
        return f"<{label}{body}>"


class FunctionType(ParametrizedRecord, TypeAttribute):
    """`!llvm.func<i32 (ptr, ...)>`"""

    name = "llvm.func"
    inputs: tuple[Attribute, ...]
    output: Attribute = VOID
    is_variadic: bool = False

    @property
    def outputs(self) -> tuple[Attribute, ...]:
        return () if type(self.output) is LLVMVoidType else (self.output,)

    def verify(self) -> None:
        for found in (*self.inputs, *self.outputs):
            if not (VALUE.accepts(found) and _has_values(found)):
                raise Invalid(f"expected {VALUE.description}, found {spell(found)}")

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        reader.expect("<")
        output = _read_nested(reader)
        items = reader.list_in(
            "(", ")", lambda: None if reader.accept("...") else _read_nested(reader)
        )
        inputs = tuple(item for item in items if item is not None)
        require(None not in items[:-1], "'...' only after the last argument")
        reader.expect(">")
        return cls(inputs, output, len(inputs) < len(items))

    def spell(self, writer: AttributeWriter) -> str:
        inputs = [_spell_nested(each, writer) for each in self.inputs] + ["..."] * self.is_variadic
        return f"<{_spell_nested(self.output, writer)} ({', '.join(inputs)})>"


def _read_pointer(reader: AttributeReader) -> Attribute:
    if not reader.accept("<"):
        return pointer_type()
    space = reader.integer()
    require(space >= 0, "an address space that is not negative")
    reader.expect(">")
    return pointer_type(space)


def _spell_pointer(pointer: LLVMPointerType, writer: AttributeWriter) -> str:
    return f"<{space}>" if (space := address_space_of(pointer)) else ""


def _read_array(reader: AttributeReader) -> Attribute:
    reader.expect("<")
    size = reader.integer()
    reader.expect("x")
    element = _read_nested(reader)
    require(size >= 0, "an array size that is not negative")
    require(_has_values(element), "elements that are not void or functions")
    reader.expect(">")
    return LLVMArrayType(size, element)


def _spell_array(array: LLVMArrayType, writer: AttributeWriter) -> str:
    return f"<{array.size.data} x {_spell_nested(array.type, writer)}>"


BORROWED_SYNTAX[LLVMPointerType] = AttributeSyntax(_read_pointer, _spell_pointer)
BORROWED_SYNTAX[LLVMArrayType] = AttributeSyntax(_read_array, _spell_array)
BORROWED_SYNTAX[LLVMVoidType] = AttributeSyntax(lambda reader: VOID, lambda void, writer: "")

_NESTED_READERS = {
    "ptr": _read_pointer,
    "array": _read_array,
    "struct": StructType.read,
    "func": FunctionType.read,
    "void": BORROWED_SYNTAX[LLVMVoidType].read,
}


def _read_nested(reader: AttributeReader) -> Attribute:
    """Inside one of the dialect's types, the others go without `!llvm.`."""
    word = reader.accept_any_word(_NESTED_READERS)
    return reader.type() if word is None else reader.checked(lambda: _NESTED_READERS[word](reader))


def _spell_nested(nested: Attribute, writer: AttributeWriter) -> str:
    return writer.attribute(nested).removeprefix("!llvm.")


def _has_values(found: Attribute) -> bool:
    return type(found) is not LLVMVoidType and type(found) is not FunctionType


def member_count(aggregate: Attribute) -> int:
    """The number of members of a struct or an array; 0 for any other type."""
    if type(aggregate) is StructType:
        return len(aggregate.members)
    return aggregate.size.data if type(aggregate) is LLVMArrayType else 0


def member_type(aggregate: Attribute, position: Sequence[int]) -> Attribute:
    """The type at a position in nested structs and arrays. Raises `VerifyException` if none is."""
    found: Any = aggregate
    for index in position:
        if not 0 <= index < member_count(found):
            raise Invalid(
                f"expected a position within {spell(aggregate)}, found {spell_integers(position)}"
            )
        found = found.members[index] if type(found) is StructType else found.type
    return found


def _is_vector(found: Attribute) -> bool:
    return type(found) is VectorType and len(shape_of(found)) == 1


def _or_vector(scalar: Kind[Any]) -> Kind[Attribute]:
    return Kind(
        f"{scalar.description}, or a vector of such",
        lambda found: scalar.accepts(found.element_type if _is_vector(found) else found),
    )


def pointer_into(address_space: int) -> Kind[LLVMPointerType]:
    pointer = pointer_type(address_space)
    return Kind(spell(pointer), lambda found: found == pointer)


INTEGER = Kind[IntegerType]("a signless integer", is_integer)
FLOAT = Kind[Attribute](
    "one of LLVM's floats", lambda found: is_float(found) and found.name in _FLOATS
)
POINTER = Kind[LLVMPointerType]("an !llvm.ptr", lambda found: type(found) is LLVMPointerType)
STRUCT = Kind[StructType]("an !llvm.struct", lambda found: type(found) is StructType)
AGGREGATE = Kind[Attribute](
    "an !llvm.struct or an !llvm.array", lambda found: type(found) in (StructType, LLVMArrayType)
)
SCALAR = Kind[Attribute](
    "an integer, a float or an !llvm.ptr",
    lambda found: is_integer(found) or FLOAT.accepts(found) or POINTER.accepts(found),
)
INTEGER_LIKE, FLOAT_LIKE = _or_vector(INTEGER), _or_vector(FLOAT)
POINTER_LIKE, SCALAR_LIKE = _or_vector(POINTER), _or_vector(SCALAR)
VECTOR = Kind[VectorType](
    "a vector", lambda found: _is_vector(found) and SCALAR_LIKE.accepts(found)
)
VALUE = Kind[Attribute](
    "a type that LLVM has",
    lambda found: AGGREGATE.accepts(found) or SCALAR_LIKE.accepts(found) or found == VOID,
)
