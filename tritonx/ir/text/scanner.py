"""Reads tokens straight off the text, with no token objects in between."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple, NoReturn, TypeVar

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute

from tritonx.ir.errors import ParseError, Position
from tritonx.ir.text.literals import unquoted

_T = TypeVar("_T")

MAX_NESTING = 64
"""How deep regions may nest, and how deep attributes and types may."""

GAP = r"[ \t\r\n]*+(?://[^\n]*+[ \t\r\n]*+)*+"
SUFFIX_NAME = r"(?:[0-9]++|[A-Za-z$._-][A-Za-z0-9$._-]*+)"
STRING = r'"(?:[^"\\\n]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"'

Matcher = Callable[[str, int], re.Match[str] | None]


Operand = tuple[str, int, int]
"""A use whose type is not yet known: the value's name, its result number, and the use's offset."""


class Argument(NamedTuple):
    """An argument that an op declares for the entry block of its region."""

    name: Operand
    type: Attribute
    location: LocationAttr | None = None


def token(pattern: str) -> Matcher:
    """Matches a token, as group 1, and the space and comments after it."""
    return re.compile(f"({pattern}){GAP}").match


_GAP = re.compile(GAP).match
_WORD = token(r"[A-Za-z_][A-Za-z0-9_$.]*+")
_INTEGER = token(r"-?(?:0x[0-9A-Fa-f]{1,256}+|[0-9]{1,256}+)(?![.0-9])")
_STRING = token(STRING)
_SYMBOL = token(rf"@(?:[A-Za-z_][A-Za-z0-9_$.]*+|{STRING})")
_ANY_TOKEN = re.compile(r"[%#!^@]?[\w$.]{1,40}|->|.", re.DOTALL).match


def _described(found: str) -> str:
    """Names a character that looks like another, such as the no-break space of a web page."""
    name = "" if found.isascii() or len(found) > 1 else unicodedata.name(found, "").lower()
    return f"{found!r} ({name})" if name else repr(found)


class Scanner:
    """`pos` is always at the start of the next token."""

    def __init__(self, text: str, filename: str, pos: int = 0, first_line: int = 1) -> None:
        self.text = text
        self.filename = filename
        self.first_line = first_line
        self.pos = pos
        self.move_to(pos)

    def move_to(self, pos: int) -> None:
        self.pos = _GAP(self.text, pos).end()  # pyright: ignore[reportOptionalMemberAccess]

    @property
    def at_end(self) -> bool:
        return self.pos >= len(self.text)

    def peek(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.pos)

    def accept(self, punctuation: str) -> bool:
        text, pos = self.text, self.pos
        if not text.startswith(punctuation, pos):
            return False
        self.pos = _GAP(text, pos + len(punctuation)).end()  # pyright: ignore[reportOptionalMemberAccess]
        return True

    def expect(self, punctuation: str) -> None:
        text, pos = self.text, self.pos
        if not text.startswith(punctuation, pos):
            self.expected(f"'{punctuation}'")
        self.pos = _GAP(text, pos + len(punctuation)).end()  # pyright: ignore[reportOptionalMemberAccess]

    def take(self, matcher: Matcher) -> str | None:
        """The next token, if `matcher` (made by `token`) matches it."""
        match = matcher(self.text, self.pos)
        if match is None:
            return None
        self.pos = match.end()
        return match[1]

    def peek_word(self) -> str | None:
        match = _WORD(self.text, self.pos)
        return match and match[1]

    def word(self) -> str:
        return self.take(_WORD) or self.expected("a name")

    def accept_word(self, word: str) -> bool:
        return self.text.startswith(word, self.pos) and self.accept_any_word((word,)) is not None

    def accept_any_word(self, words: Collection[str]) -> str | None:
        match = _WORD(self.text, self.pos)
        if match is None or match[1] not in words:
            return None
        self.pos = match.end()
        return match[1]

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            self.expected(f"'{word}'")

    def choice(self, words: Collection[str]) -> str:
        """One of these words, bare or in quotes."""
        start = self.pos
        found = self.optional_string() or self.take(_WORD)
        if found is None or found not in words:
            self.pos = start
            self.expected("one of " + ", ".join(words))
        return found

    def optional_integer(self) -> int | None:
        literal = self.take(_INTEGER)
        return None if literal is None else int(literal, 16 if "x" in literal else 10)

    def integer(self) -> int:
        value = self.optional_integer()
        return self.expected("an integer") if value is None else value

    def integers(self) -> tuple[int, ...]:
        """`[1, 2, 3]`"""
        return tuple(self.list_in("[", "]", self.integer))

    def boolean(self) -> bool:
        return self.choice(("true", "false")) == "true"

    def optional_string(self) -> str | None:
        literal = self.take(_STRING)
        if literal is None and self.peek('"'):
            self.fail("this string has an unknown escape or no closing quote")
        return None if literal is None else unquoted(literal)

    def string(self) -> str:
        value = self.optional_string()
        return self.expected("a string") if value is None else value

    def symbol(self) -> str:
        """`@name`, without the `@`."""
        name = (self.take(_SYMBOL) or self.expected("a symbol such as @name"))[1:]
        return unquoted(name) if name.startswith('"') else name

    def list_of(self, read_item: Callable[[], _T]) -> list[_T]:
        """One or more items with commas between them."""
        items = [read_item()]
        while self.accept(","):
            items.append(read_item())
        return items

    def list_in(self, opening: str, closing: str, read_item: Callable[[], _T]) -> list[_T]:
        self.expect(opening)
        if self.accept(closing):
            return []
        items = self.list_of(read_item)
        if not self.accept(closing):
            self.expected(f"',' or '{closing}'")
        return items

    def expected(self, what: str) -> NoReturn:
        """Fails at the next token or, if that starts a line, where the last one ended."""
        found = _ANY_TOKEN(self.text, self.pos)
        seen = "the end of the input" if found is None else _described(found[0])
        before = self.text[max(self.pos - 4096, 0) : self.pos]
        code = before.rstrip()
        at_line_start = "\n" in before[len(code) :] and "//" not in code[code.rfind("\n") + 1 :]
        at = self.pos - len(before) + len(code) if at_line_start and code else self.pos
        self.fail(f"expected {what}, found {seen}", at)

    def fail(self, message: str, at: int | None = None) -> NoReturn:
        raise ParseError(message, *self.place(self.pos if at is None else at))

    def place(self, offset: int) -> tuple[Position, str]:
        """The position of an offset, and the text of its line."""
        start = self.text.rfind("\n", 0, offset) + 1
        end = self.text.find("\n", offset)
        line = self.first_line + self.text.count("\n", 0, start)
        position = Position(self.filename, line, offset - start + 1)
        return position, self.text[start : None if end < 0 else end].rstrip("\r")
