"""IRDL constraints that say in words what they expect, and may give a property a short form."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Self, TypeVar

from xdsl.dialects.builtin import DenseArrayBase, IntegerAttr, IntegerType, TensorType, i1, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import AttrConstraint

from tritonx.ir.constants import int_array, int_attr, ints_of
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter, spell, spell_integers
from tritonx.ir.text.literals import name_or_quoted, spell_scalar
from tritonx.ir.text.number_reader import NUMBER, read_bare_number
from tritonx.ir.types import element_of, is_tensor

_AttrT = TypeVar("_AttrT", bound=Attribute)


def require(condition: object, expectation: str) -> None:
    """Fails verification unless `condition` holds. The message reads "expected <expectation>"."""
    if not condition:
        raise Invalid(f"expected {expectation}")


class Kind(AttrConstraint[_AttrT], Generic[_AttrT]):
    """The types or attributes that pass a test, such as `Kind("a float", is_float)`."""

    def __init__(self, description: str, accepts: Callable[[Any], bool]) -> None:
        vars(self).update(description=description, accepts=accepts)

    description: str
    accepts: Callable[[Any], bool]

    def verify(self, attr: Attribute, constraint_context: object) -> None:
        if not self.accepts(attr):
            raise Invalid(f"expected {self.description}, found {spell(attr)}")

    def mapping_type_vars(self, type_var_mapping: object) -> Self:
        return self

    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]
    __hash__ = object.__hash__


def tensor_of(element: Kind[Any]) -> Kind[TensorType]:
    return Kind(
        f"a tensor whose element is {element.description}",
        lambda found: is_tensor(found) and element.accepts(found.element_type),
    )


def like(element: Kind[Any]) -> Kind[Attribute]:
    """The element itself, or a tensor or vector of it."""
    return Kind(
        f"{element.description}, or a tensor of such",
        lambda found: element.accepts(element_of(found)),
    )


class ShortForm(Kind[_AttrT]):
    """A kind of property that has a syntax of its own where a format names it."""

    @abstractmethod
    def follows(self, reader: AttributeReader) -> bool: ...

    @abstractmethod
    def read(self, reader: AttributeReader) -> _AttrT: ...

    @abstractmethod
    def spell(self, attribute: _AttrT, writer: AttributeWriter) -> str: ...


class IntOf(ShortForm[IntegerAttr[Any]]):
    """An integer of one type, which a format leaves out: `4`, for `4 : i32`."""

    type: IntegerType

    def __init__(self, type: IntegerType) -> None:
        super().__init__(
            "true or false" if type == i1 else f"an integer of type {spell(type)}",
            lambda found: isinstance(found, IntegerAttr) and found.type == type,
        )
        vars(self)["type"] = type

    def follows(self, reader: AttributeReader) -> bool:
        return NUMBER(reader.text, reader.pos) is not None

    def read(self, reader: AttributeReader) -> Any:
        return read_bare_number(reader, self.type)

    def spell(self, attribute: IntegerAttr[Any], writer: AttributeWriter) -> str:
        return spell_scalar(attribute)


class IntsOf(ShortForm[DenseArrayBase[Any]]):
    """`[1, 2]`, for `array<i32: 1, 2>`. `ints_of` gives the values."""

    type: IntegerType

    def __init__(self, type: IntegerType) -> None:
        super().__init__(
            f"an array<{spell(type)}: ...>",
            lambda found: isinstance(found, DenseArrayBase) and found.elt_type == type,
        )
        vars(self)["type"] = type

    def follows(self, reader: AttributeReader) -> bool:
        return reader.peek("[")

    def read(self, reader: AttributeReader) -> DenseArrayBase[Any]:
        start, values = reader.pos, reader.integers()
        try:
            return int_array(values, self.type)
        except ValueError:
            reader.fail(f"expected integers that fit {spell(self.type)}", start)

    def spell(self, attribute: DenseArrayBase[Any], writer: AttributeWriter) -> str:
        return spell_integers(ints_of(attribute))


class Keywords(ShortForm[IntegerAttr[Any]]):
    """MLIR's integer enum: a keyword in a format, a number in a dictionary.

    `SEMANTICS["relaxed"]` is the attribute, and `SEMANTICS.word(attribute)` the keyword.
    """

    _attributes: dict[str, IntegerAttr[Any]]
    _words: dict[int, str]

    def __init__(self, cases: Sequence[str] | Mapping[str, int], type: IntegerType = i32) -> None:
        numbers = cases if isinstance(cases, Mapping) else {w: i for i, w in enumerate(cases)}
        words = {number: word for word, number in reversed(list(numbers.items()))}
        listed = ", ".join(f"{number} ({word})" for word, number in numbers.items())
        super().__init__(
            f"an {spell(type)} among {listed}",
            lambda found: (
                isinstance(found, IntegerAttr) and found.type == type and found.value.data in words
            ),
        )
        attributes = {word: int_attr(number, type) for word, number in numbers.items()}
        vars(self).update(_attributes=attributes, _words=words)

    def __getitem__(self, word: str) -> IntegerAttr[Any]:
        if word not in self._attributes:
            raise Invalid(f"expected one of {', '.join(self._attributes)}, found {word!r}")
        return self._attributes[word]

    def word(self, attribute: IntegerAttr[Any]) -> str:
        return self._words[attribute.value.data]

    def follows(self, reader: AttributeReader) -> bool:
        return reader.peek_word() in self._attributes

    def read(self, reader: AttributeReader) -> IntegerAttr[Any]:
        return self._attributes[reader.choice(self._attributes)]

    def spell(self, attribute: IntegerAttr[Any], writer: AttributeWriter) -> str:
        return name_or_quoted(self.word(attribute))


BOOL, I32, I64 = IntOf(i1), IntOf(i32), IntOf(i64)
I32_ARRAY, I64_ARRAY = IntsOf(i32), IntsOf(i64)
