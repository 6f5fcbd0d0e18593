"""Checks that the verifiers of several dialects share."""

from collections.abc import Iterable

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute

from tritonx.ir.definitions.constraints import Kind
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import element_of, is_integer, shape_of

INTEGER_OR_INDEX = Kind[Attribute](
    "an integer or an index", lambda found: is_integer(found) or type(found) is IndexType
)


def require_types(found: Iterable[Attribute], wanted: Iterable[Attribute], what: str) -> None:
    found, wanted = tuple(found), tuple(wanted)
    if found != wanted:
        wanted_text, found_text = (", ".join(map(spell, types)) for types in (wanted, found))
        raise Invalid(f"expected {what} to have the types ({wanted_text}), found ({found_text})")


def require_same_shape(first: Attribute, second: Attribute) -> None:
    shaped = element_of(first) is not first or element_of(second) is not second
    if shaped and (type(first) is not type(second) or shape_of(first) != shape_of(second)):
        raise Invalid(f"expected one shape, found {spell(first)} and {spell(second)}")
