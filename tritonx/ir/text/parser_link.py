"""Lets one of our readers and one of xDSL's parsers take turns on the same text.

A *foreign* op or attribute is one that is defined with xDSL alone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from xdsl.context import Context
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, LocationAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove
from xdsl.utils import exceptions
from xdsl.utils.lexer import Input

from tritonx.ir.constants import DenseAttr
from tritonx.ir.errors import Invalid, ParseError
from tritonx.ir.internals import resume_from
from tritonx.ir.text.number_reader import MAX_CONSTANT_ELEMENTS
from tritonx.ir.text.scanner import Argument, Scanner
from tritonx.ir.types import element_count
from tritonx.ir.xdsl_patches import stand_in

if TYPE_CHECKING:
    from xdsl.parser import AttrParser, Parser, UnresolvedOperand

_T = TypeVar("_T")
_LINK = "_tritonx_link"


def read_foreign_op(op_class: type[Operation], reader: Any) -> Operation:
    """Parses what follows the name of a foreign op, for a `Reader`."""
    link = ParserLink.for_reader(reader, reader.context)
    link.isolated = op_class.has_trait(IsolatedFromAbove)
    link.parser.ssa_values = reader.values
    link.route("resolve_operand", "parse_optional_successor", "parse_optional_region")
    return link.by_parser(lambda: op_class.parse(link.parser))


def read_foreign_attribute(reader: Any) -> Attribute:
    link = ParserLink.for_reader(reader, reader.context)
    return link.by_parser(link.parser.parse_attribute)


def stock_constant(value: Attribute) -> Attribute:
    """A foreign op's constraints expect xDSL's own class for `dense<...>`."""
    if not isinstance(value, DenseAttr):
        return value
    if element_count(value.type) > MAX_CONSTANT_ELEMENTS:
        raise Invalid(f"expected at most {MAX_CONSTANT_ELEMENTS} elements")
    numbers = [element.value.data for element in value.elements]
    return DenseIntOrFPElementsAttr.from_list(cast(Any, value.type), cast(Any, numbers))


class ParserLink:
    """Keeps a parser and a reader at one position.

    The methods that are named like the parser's can stand in for them on that one instance.
    """

    def __init__(self, parser: Parser, reader: Scanner) -> None:
        self.parser = parser
        self.reader: Any = reader
        self.isolated = False
        setattr(parser, _LINK, self)
        self.route("parse_optional_location")

    @classmethod
    def for_reader(cls, reader: Any, context: Context) -> Self:
        """A new parser of the reader's text."""
        from xdsl.parser import Parser  # Most runs need not pay for this import.

        parser = Parser(context, "")
        parser.lexer.input = Input(reader.text, reader.filename)
        parser.attribute_aliases = reader.aliases
        return cls(parser, reader)

    @staticmethod
    def of(parser: AttrParser) -> ParserLink | None:
        return getattr(parser, _LINK, None)

    def route(self, *methods: str) -> None:
        for name in methods:
            stand_in(self.parser, name, getattr(self, name))

    def by_reader(self, read: Callable[[], _T]) -> _T:
        self.reader.pos = self.parser.pos
        result = read()
        resume_from(self.parser, self.reader.pos)
        return result

    def by_parser(self, parse: Callable[[], _T]) -> _T:
        reader: Scanner = self.reader
        start, end = reader.pos, len(reader.text)
        try:
            resume_from(self.parser, start)
            result = parse()
        except (ParseError, SystemExit):
            raise
        except exceptions.ParseError as refusal:
            reader.fail(refusal.msg, min(refusal.span.start, end))
        except Exception as refusal:  # xDSL's constructors refuse with any kind of exception.
            detail = " ".join(str(refusal).split()) or type(refusal).__name__
            reader.fail(f"this is not valid: {detail}", start)
        reader.pos = min(self.parser.pos, end)
        return result

    def next_is(self, prefix: str | tuple[str, ...]) -> bool:
        return self.reader.text.startswith(prefix, self.parser.pos)

    def parse_optional_location(self) -> LocationAttr | None:
        return self.by_reader(self.reader.optional_location) if self.next_is("loc") else None

    def resolve_operand(self, operand: UnresolvedOperand, type: Attribute) -> SSAValue:
        return self.reader.resolve((operand.operand_name, operand.index, operand.span.start), type)

    def parse_optional_successor(self) -> Block | None:
        return self.by_reader(self.reader.successor) if self.next_is("^") else None

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if not self.next_is("{"):
            return None
        declared = [
            Argument(
                (argument.name.text[1:], 0, argument.name.start), argument.type, argument.location
            )
            for argument in arguments or ()
        ]
        region = self.by_reader(lambda: self.reader.region(declared, isolated=self.isolated))
        if arguments is not None and not region.blocks:
            region.add_block(Block())
        return region
