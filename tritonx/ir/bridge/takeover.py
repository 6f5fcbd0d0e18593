"""Parses our ops and attributes for xDSL's parser, and with them the rest of its input.

A plugin cannot replace xDSL's `arith` or `scf`, which refuse some of what kernels hold. So from the
first sign of Triton's IR on, the parser only finishes the ops that it has begun. A `HostedReader`
reads all later ones.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from xdsl.context import Context
from xdsl.dialect_interfaces import DialectInterface
from xdsl.ir import Block, Operation
from xdsl.utils import exceptions
from xdsl.utils.lexer import Span

from tritonx.ir.bridge import running_tool
from tritonx.ir.bridge.hosted_reader import HostedReader, HostOnly, TritonFound
from tritonx.ir.errors import ParseError
from tritonx.ir.internals import open_dialects, resume_from
from tritonx.ir.text.parser_link import ParserLink
from tritonx.ir.text.truncation import with_truncation

if TYPE_CHECKING:
    from xdsl.parser import AttrParser, Parser

_T = TypeVar("_T")


@dataclass
class KernelDialects(DialectInterface):
    """Each of our dialects has this interface, by which a host's parser finds the others."""

    context_within: Callable[[Context], Context]


def read_op_body(op_class: Any, parser: Parser) -> Operation:
    """Parses what follows the name of one of our ops."""
    link = _link_of(parser, op_class.name)
    reader = link.reader
    start = reader.op_start = max(reader.text.rfind(op_class.name, 0, parser.pos), 0)
    location = reader.location_at(start)
    op = link.by_reader(lambda: reader.checked(lambda: op_class.read(reader)))
    op.location = location
    return op


def read_attribute_body(attribute_class: Any, parser: AttrParser) -> Any:
    """Parses what follows the name of one of our attributes."""
    link = _link_of(parser, attribute_class.name)
    return link.by_reader(lambda: link.reader.checked(lambda: attribute_class.read(link.reader)))


def _link_of(parser: AttrParser, name: str) -> ParserLink:
    link = ParserLink.of(parser)
    if isinstance(link, HostOnly):
        raise TritonFound
    if link is not None:
        return link
    found = _interface(parser.ctx, name.partition(".")[0])
    return _Takeover(
        cast("Parser", parser), found.context_within(parser.ctx) if found else parser.ctx
    )


def _interface(context: Context, dialect_name: str) -> KernelDialects | None:
    dialect = context.get_optional_dialect(dialect_name)
    return None if dialect is None else dialect.get_interface(KernelDialects)


class _Takeover(ParserLink):
    def __init__(self, parser: Parser, kernels: Context) -> None:
        super().__init__(parser, _GuestReader(parser, kernels))
        self.route(
            "parse_optional_operation",
            "parse_optional_region",
            "_parse_alias_def",
            "_parse_file_metadata_dictionary",
            "raise_error",
        )

    def by_reader(self, read: Callable[[], _T]) -> _T:
        parser = self.parser
        self.reader.values = getattr(parser, "ssa_values", {})
        dialects = open_dialects(parser)
        in_our_op = any(_interface(parser.ctx, name) for name in dialects)
        self.reader.in_hosts_op = any(name != "builtin" for name in dialects)
        try:
            with self.reader.within_kernel() if in_our_op else nullcontext():
                result = super().by_reader(read)
        except exceptions.ParseError as refusal:
            if isinstance(refusal, ParseError | SystemExit):
                raise
            self.raise_error(refusal.msg, refusal.span)
        if self.reader.at_end or self.next_is("}"):
            self.reader.require_all_defined()
        return result

    def raise_error(self, msg: str, at_position: Any = None, end_position: Any = None) -> NoReturn:
        reader: _GuestReader = self.reader
        place = self.parser.pos if at_position is None else at_position
        reader.fail(msg, place.start if isinstance(place, Span) else place)

    def parse_optional_operation(self) -> Operation | None:
        at_end = self.parser.pos >= len(self.reader.text) or self.next_is(("}", "^"))
        return None if at_end else self.by_reader(self.reader.operation)

    def _parse_alias_def(self) -> None:
        self.by_reader(self.reader.alias_definition)

    def _parse_file_metadata_dictionary(self) -> None:
        self.by_reader(self.reader.skip_metadata)


class _GuestReader(HostedReader):
    """Shares a parser's aliases, its kind of error, and the blocks of the region that it is in."""

    def __init__(self, parser: Parser, kernels: Context) -> None:
        source = parser.lexer.input
        line, aliases = running_tool.first_line(), parser.attribute_aliases
        super().__init__(kernels, parser.ctx, source.content, source.name, 0, line, aliases)
        self._parser = parser

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        offset = min(self.pos if at is None else at, len(self.text))
        error = with_truncation(ParseError(message, *self.place(offset)), self)
        raise running_tool.for_xdsl(error, Span(offset, offset, self._parser.lexer.input))

    def successor(self) -> Block:
        if len(self._scopes) > 1:
            return super().successor()
        resume_from(self._parser, self.pos)
        block = self._parser.parse_successor()
        self.pos = self._parser.pos
        return block
