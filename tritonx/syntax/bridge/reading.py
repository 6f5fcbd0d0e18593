"""Lets one of our readers and one of xDSL's parsers take turns on the same text."""

# pyright: reportPrivateUsage=false

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar, cast

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, LocationAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import AttrParser, Parser, UnresolvedOperand
from xdsl.traits import IsolatedFromAbove
from xdsl.utils import exceptions
from xdsl.utils.lexer import Input, Span

from tritonx.definitions.attributes import Record
from tritonx.definitions.operations import Op
from tritonx.ir.constants import DenseAttr
from tritonx.ir.errors import Invalid, ParseError, VerifyError
from tritonx.ir.types import element_count
from tritonx.syntax.context import new_context
from tritonx.syntax.parser import with_truncation
from tritonx.syntax.verifier import verify_module
from tritonx.syntax.xdsl_opt_errors import ParseExit, VerifyExit, line_of, under_xdsl_opt
from tritonx.text.attribute_reader import AttributeReader
from tritonx.text.number_reader import MAX_CONSTANT_ELEMENTS
from tritonx.text.reader import Argument, Reader

_T = TypeVar("_T")
_LINK = "_tritonx_link"


def read_op_body(op_class: type[Op], parser: Parser) -> Op:
    """Reads what follows the name of one of our ops, for xDSL's parser."""
    link = _link_of(parser)
    reader = cast(Reader, link.reader)
    start = reader.op_start = max(reader.text.rfind(op_class.name, 0, parser.pos), 0)
    location = reader.location_at(start)
    op = link.by_reader(lambda: reader.checked(lambda: op_class.read(reader)))
    op.location = location
    return op


def read_attribute_body(record: type[Record], parser: AttrParser) -> Record:
    """Reads what follows the name of one of our attributes, for xDSL's parser."""
    link = _link_of(parser)
    return link.by_reader(lambda: link.reader.checked(lambda: record.read(link.reader)))


def read_foreign_op(op_class: type[Operation], reader: Reader) -> Operation:
    """Reads what follows the name of a foreign op."""
    link = _Link.for_reader(reader)
    link.isolated = op_class.has_trait(IsolatedFromAbove)
    link.parser.ssa_values = cast(Any, reader.values)
    link.route("resolve_operand", "parse_optional_successor", "parse_optional_region")
    return link.by_parser(lambda: op_class.parse(link.parser))


def read_foreign_attribute(reader: AttributeReader) -> Attribute:
    link = _Link.for_reader(reader)
    return link.by_parser(link.parser.parse_attribute)


def with_stock_constants(entries: dict[str, Attribute]) -> dict[str, Attribute]:
    """A foreign op's constraints expect xDSL's own class for `dense<...>`."""

    def stock(dense: DenseAttr) -> Attribute:
        if element_count(dense.type) > MAX_CONSTANT_ELEMENTS:
            raise Invalid(f"expected at most {MAX_CONSTANT_ELEMENTS} elements")
        values = [element.value.data for element in dense.elements]
        return DenseIntOrFPElementsAttr.from_list(cast(Any, dense.type), cast(Any, values))

    return {
        name: stock(value) if isinstance(value, DenseAttr) else value
        for name, value in entries.items()
    }


def verify_function(function: Operation) -> None:
    """The strict checks, for xDSL's verifier."""
    try:
        verify_module(function)
    except VerifyError as error:
        if under_xdsl_opt():
            raise VerifyExit(error) from None
        raise


class _Link:
    """Keeps a parser and a reader at one position.

    The methods that are named like the parser's can stand in for them on that one instance.
    """

    def __init__(self, parser: Parser, reader: AttributeReader) -> None:
        self.parser = parser
        self.reader: Any = reader
        self.isolated = False
        setattr(parser, _LINK, self)
        self.route("parse_optional_location")

    @staticmethod
    def for_reader(reader: AttributeReader) -> "_Link":
        parser = Parser(reader.context, "")
        parser.lexer.input = Input(reader.text, reader.filename)
        parser.attribute_aliases = reader.aliases
        return _Link(parser, reader)

    def route(self, *methods: str) -> None:
        for name in methods:
            setattr(self.parser, name, getattr(self, name))

    def by_reader(self, read: Callable[[], _T]) -> _T:
        self.reader.pos = self.parser.pos
        result = read()
        self.parser._resume_from(self.reader.pos)
        return result

    def by_parser(self, parse: Callable[[], _T]) -> _T:
        reader: AttributeReader = self.reader
        start, end = reader.pos, len(reader.text)
        try:
            self.parser._resume_from(start)
            result = parse()
        except (ParseError, ParseExit):
            raise
        except exceptions.ParseError as refusal:
            reader.fail(refusal.msg, min(refusal.span.start, end))
        except Exception as refusal:  # xDSL's constructors refuse with any kind of exception.
            detail = " ".join(str(refusal).split()) or type(refusal).__name__
            reader.fail(f"this is not valid: {detail}", start)
        reader.pos = min(self.parser.pos, end)
        return result

    def _next_is(self, prefix: str | tuple[str, ...]) -> bool:
        return self.reader.text.startswith(prefix, self.parser.pos)

    def parse_optional_location(self) -> LocationAttr | None:
        return self.by_reader(self.reader.optional_location) if self._next_is("loc") else None

    def resolve_operand(self, operand: UnresolvedOperand, type: Attribute) -> SSAValue:
        return self.reader.resolve((operand.operand_name, operand.index, operand.span.start), type)

    def parse_optional_successor(self) -> Block | None:
        return self.by_reader(self.reader.successor) if self._next_is("^") else None

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        if not self._next_is("{"):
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


class _Takeover(_Link):
    """Hands the rest of a parser's input to a reader, from the first sign of Triton's IR on.

    A plugin cannot replace xDSL's `arith` or `scf`, which refuse Triton's tensors. So the parser
    only finishes the ops that it has begun, and the reader reads all later ones in our context.
    """

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser, _GuestReader(parser))
        self.route(
            "parse_optional_operation",
            "parse_optional_region",
            "_parse_alias_def",
            "_parse_file_metadata_dictionary",
            "raise_error",
        )

    def by_reader(self, read: Callable[[], _T]) -> _T:
        self.reader.values = getattr(self.parser, "ssa_values", {})
        try:
            result = super().by_reader(read)
        except exceptions.ParseError as refusal:
            if isinstance(refusal, ParseExit):
                raise
            self.raise_error(refusal.msg, refusal.span)
        if self.reader.at_end or self._next_is("}"):
            self.reader.require_all_defined()
        return result

    def raise_error(self, msg: str, at_position: Any = None, end_position: Any = None) -> NoReturn:
        reader: Reader = self.reader
        reader.fail(msg, self.parser.pos if at_position is None else _start_of(at_position))

    def parse_optional_operation(self) -> Operation | None:
        at_end = self.parser.pos >= len(self.reader.text) or self._next_is(("}", "^"))
        return None if at_end else self.by_reader(self.reader.operation)

    def _parse_alias_def(self) -> None:
        self.by_reader(self.reader.alias_definition)

    def _parse_file_metadata_dictionary(self) -> None:
        self.by_reader(self.reader.skip_metadata)


class _GuestReader(Reader):
    """Shares a parser's aliases, its kind of error, and the blocks of the region that it is in."""

    def __init__(self, parser: Parser) -> None:
        source = parser.lexer.input
        context = new_context(parser.ctx)
        text, name = source.content, source.name
        first_line = line_of(text.encode(errors="replace"), name) if under_xdsl_opt() else 1
        super().__init__(context, text, name, 0, first_line, parser.attribute_aliases)
        self._parser = parser
        self._came_late = bool(getattr(parser, "ssa_values", None))

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        offset = min(self.pos if at is None else at, len(self.text))
        span = Span(offset, offset, self._parser.lexer.input)
        if not under_xdsl_opt():
            raise exceptions.ParseError(span, message)
        if self._came_late:
            message += "; xDSL's dialects read the first ops, and -f triton reads all with ours"
        raise ParseExit(with_truncation(ParseError(message, *self.place(offset)), self), span)

    def successor(self) -> Block:
        if len(self._scopes) > 1:
            return super().successor()
        self._parser._resume_from(self.pos)
        block = self._parser.parse_successor()
        self.pos = self._parser.pos
        return block


def _start_of(place: int | Span) -> int:
    return place if isinstance(place, int) else place.start


def _link_of(parser: AttrParser) -> _Link:
    return getattr(parser, _LINK, None) or _Takeover(cast(Parser, parser))
