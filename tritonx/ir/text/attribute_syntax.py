"""How the reader and the writer find the syntax of a dialect's attribute."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Attribute

from tritonx.ir.interning import Interned


@dataclass(frozen=True)
class AttributeSyntax:
    """Parses and prints what follows an attribute's name, with an attribute reader or writer."""

    read: Callable[[Any], Attribute]
    spell: Callable[[Any, Any], str]


BORROWED_SYNTAX: dict[type[Attribute], AttributeSyntax] = {}
"""A dialect that reuses one of xDSL's attribute classes may enter it here when it is imported."""


def syntax_of(attribute_class: Any) -> AttributeSyntax | None:
    """Our attribute classes have both methods themselves. None leaves the class to xDSL."""
    return (
        attribute_class
        if Interned in attribute_class.__mro__
        else BORROWED_SYNTAX.get(attribute_class)
    )
