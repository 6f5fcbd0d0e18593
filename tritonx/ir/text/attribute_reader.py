"""Reads types and attributes. Text that was seen before is looked up, not read again."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects import builtin
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    IntegerType,
    LocationAttr,
    Signedness,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    VectorType,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.exceptions import VerifyException

from tritonx.ir.constants import UNIT
from tritonx.ir.internals import unchecked
from tritonx.ir.text import number_reader
from tritonx.ir.text.attribute_syntax import syntax_of
from tritonx.ir.text.location_reader import LocationReader
from tritonx.ir.text.parser_link import read_foreign_attribute
from tritonx.ir.text.scanner import GAP, MAX_NESTING, STRING, SUFFIX_NAME, Scanner, token
from tritonx.ir.types import INDEX, Shape, integer_type, is_float, tensor_type

_T = TypeVar("_T")

UNKNOWN_CAUSE = "it is likely from a fork of Triton, or from a version newer than 3.9"
_NOT_TRITONS = (
    "affine async bufferization chlo complex index linalg memref mhlo sdy shape sparse_tensor "
    "spirv stablehlo tensor torch tosa transform vector vhlo xla"
)
"""Dialects of MLIR and of other compilers, whose files get mistaken for Triton's."""

MAX_ALIAS_GROWTH = 1 << 16
"""By how many characters one alias, with those in it written out, may outgrow the whole text."""


def why_unknown(name: str) -> str:
    """Where an op, a type or an attribute of this name is likely to come from."""
    if (dialect := name.partition(".")[0]) in _NOT_TRITONS.split():
        return f"{dialect} is no part of Triton's IR, which is what a .ttir or .ttgir file has"
    return UNKNOWN_CAUSE


def _angle_brackets(depth: int) -> str:
    inner = "" if depth == 0 else f"|{_angle_brackets(depth - 1)}"
    return rf"<(?:[^<>\n]++{inner})*+>"


# These only guess an extent: a guess is remembered once a real reading has ended at the same place.
_TYPE_TEXT = token(rf"[!\w$.]++(?:{_angle_brackets(4)}|(?!{GAP}<|-\w))")
_DICTIONARY_TEXT = token(rf'\{{(?:[^{{}}"\n]++|{STRING})*+\}}')

_PREFIXED_NAME = token(f"[#!]{SUFFIX_NAME}")
_ALIAS_DEFINITION = token(f"[#!]{SUFFIX_NAME}{GAP}=")
_ALIAS_USES = re.compile(f"[#!]{SUFFIX_NAME}").findall
_DIMENSION = token(r"(?:[0-9]{1,18}+|\?)[ \t]*+x")
_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]{1,4})")
_SIGNEDNESS = {"s": Signedness.SIGNED, "u": Signedness.UNSIGNED}
_NAMED_TYPES: dict[str, Attribute] = {
    "index": INDEX,
    "none": builtin.NoneType(),
    **{value.name: value for value in vars(builtin).values() if is_float(value)},
}
_NO_ELEMENTS = (TensorType, FunctionType, builtin.NoneType)
_TOO_DEEP = f"attributes and types may nest at most {MAX_NESTING} deep"
_XDSL_TYPES = frozenset(("memref", "complex", "tuple"))
_LEFT_TO_XDSL = _XDSL_TYPES | {"affine_map", "affine_set", "strided", "dense_resource"}
_TYPE_WORDS = _XDSL_TYPES | {*_NAMED_TYPES, "tensor", "vector"}


class AttributeReader(Scanner):
    def __init__(
        self,
        context: Context,
        text: str,
        filename: str,
        pos: int = 0,
        first_line: int = 1,
        aliases: dict[str, Attribute] | None = None,
    ) -> None:
        super().__init__(text, filename, pos, first_line)
        self.context = context
        self.aliases: dict[str, Attribute] = {} if aliases is None else aliases
        self._locations = LocationReader(self, self.aliases, self.attribute)
        self._types: dict[str, Attribute] = {}
        self._dictionaries: dict[str, dict[str, Attribute]] = {}
        self._attribute_depth = self._deepest = 0
        self._alias_depths: dict[str, int] = {}
        self._alias_lengths: dict[str, int] = {}

    def type(self) -> Attribute:
        guess = _TYPE_TEXT(self.text, self.pos)
        if guess is not None and (known := self._types.get(guess[1])) is not None:
            self.pos = guess.end()
            return known
        found = self.checked(self._new_type)
        if guess is not None and guess.end() == self.pos:
            self._types[guess[1]] = found
        return found

    def types(self) -> list[Attribute]:
        """One or more types with commas between them."""
        return self.list_of(self.type)

    def result_types(self) -> list[Attribute]:
        """What follows an arrow: one type, or any number in parentheses."""
        return self.list_in("(", ")", self.type) if self.peek("(") else [self.type()]

    def signature(self) -> tuple[list[Attribute], list[Attribute]]:
        """`(a, b) -> c`"""
        inputs = self.list_in("(", ")", self.type)
        self.expect("->")
        return inputs, self.result_types()

    def peek_type(self) -> bool:
        word = self.peek_word()
        if word is None:
            return self.peek(("!", "("))
        return word in _TYPE_WORDS or bool(_INTEGER_TYPE.fullmatch(word))

    def shape(self) -> Shape:
        """`4x8x`, up to the element type."""
        sizes: list[int] = []
        while (dimension := self.take(_DIMENSION)) is not None:
            if len(sizes) == MAX_NESTING:
                self.fail(f"a shape may have at most {MAX_NESTING} dimensions")
            sizes.append(DYNAMIC_INDEX if dimension[0] == "?" else int(dimension[:-1]))
        return tuple(sizes)

    def attribute(self) -> Attribute:
        return self.checked(self._new_attribute)

    def dictionary(self) -> dict[str, Attribute]:
        """`{a = 1, b}` as a new dictionary; an empty one if no brace follows."""
        if not self.text.startswith("{", self.pos) or self.peek("{-#"):
            return {}
        guess = _DICTIONARY_TEXT(self.text, self.pos)
        if guess is not None and (known := self._dictionaries.get(guess[1])) is not None:
            self.pos = guess.end()
            return known.copy()
        entries: dict[str, Attribute] = {}
        self.list_in("{", "}", lambda: self._entry(entries))
        if guess is not None and guess.end() == self.pos:
            self._dictionaries[guess[1]] = entries.copy()
        return entries

    def keyword_dictionary(self) -> dict[str, Attribute]:
        """`attributes {a = 1}`, if it follows."""
        if not self.accept_word("attributes"):
            return {}
        return self.dictionary() if self.peek("{") else self.expected("'{'")

    def optional_location(self) -> LocationAttr | None:
        if self.text.startswith("loc", self.pos) and self.peek_word() == "loc":
            return self._locations.read()
        return None

    def peek_alias_definition(self) -> bool:
        return _ALIAS_DEFINITION(self.text, self.pos) is not None

    def alias_definition(self) -> None:
        """`#name = attribute` or `!name = type`"""
        start = self.pos
        name = self.take(_PREFIXED_NAME) or self.expected("the name of an alias")
        if "." in name:
            self.fail("expected an alias name without a dot", start)
        if name in self.aliases:
            self.fail(f"{name} is already defined", start)
        self.expect("=")
        if name[0] == "#" and self.peek_word() == "loc":
            self.aliases[name] = self._locations.read_definition(name)
            return
        self._deepest, body = 0, self.pos
        self.aliases[name] = self.type() if name[0] == "!" else self.attribute()
        self._measure_alias(name, self.text[body : self.pos], start)

    def _measure_alias(self, name: str, body: str, at: int) -> None:
        """Aliases are printed written out, so a chain of them must not evade the limits."""
        used = [use for use in _ALIAS_USES(body) if use in self._alias_depths]
        depth = max((self._deepest, *(self._alias_depths[use] + 1 for use in used)))
        length = len(body) + sum(self._alias_lengths[use] for use in used)
        if depth > MAX_NESTING:
            self.fail(_TOO_DEEP, at)
        if length > len(self.text) + MAX_ALIAS_GROWTH:
            excess = f"over {MAX_ALIAS_GROWTH} characters longer than the whole input"
            self.fail(f"written out, {name} would be {excess}", at)
        self._alias_depths[name], self._alias_lengths[name] = depth, length

    def _reach(self, depth: int, at: int) -> None:
        if depth > self._deepest:
            if depth > MAX_NESTING:
                self.fail(_TOO_DEEP, at)
            self._deepest = depth

    def checked(self, read: Callable[[], _T]) -> _T:
        """Reads something one level down; what its constructor refuses is an error at its start."""
        start = self.pos
        self._reach(self._attribute_depth + 1, start)
        self._attribute_depth += 1
        try:
            return read()
        except VerifyException as refusal:
            self.fail(str(refusal), start)
        finally:
            self._attribute_depth -= 1

    def _entry(self, entries: dict[str, Attribute]) -> None:
        start = self.pos
        key = self.string() if self.peek('"') else self.word()
        if not key or key in entries:
            self.fail(f"expected a new, non-empty name, found '{key}'", start)
        entries[key] = self.attribute() if self.accept("=") else UNIT

    def _new_type(self) -> Attribute:
        start = self.pos
        if self.peek("!"):
            return self._of_dialect()
        if self.peek("("):
            return function_type(*self.signature())
        word = self.peek_word() or self.expected("a type")
        if word in _LEFT_TO_XDSL:
            found = read_foreign_attribute(self)
            if isinstance(found, TypeAttribute):
                return found
        elif word in ("tensor", "vector"):
            return self._shaped()
        elif word in _NAMED_TYPES:
            return _NAMED_TYPES[self.word()]
        elif (integer := _INTEGER_TYPE.fullmatch(self.word())) is not None:
            sign, width = integer[1], int(integer[2])
            return IntegerType(width, _SIGNEDNESS[sign]) if sign else integer_type(width)
        self.fail(f"expected a type, found '{word}'", start)

    def _shaped(self) -> Attribute:
        is_vector = self.word() == "vector"
        self.expect("<")
        start = self.pos
        shape, element = self.shape(), self.type()
        if type(element) in _NO_ELEMENTS or (is_vector and type(element) is VectorType):
            self.fail("expected elements such as integers, floats or pointers", start)
        if is_vector and any(size <= 0 for size in shape):
            self.fail("expected a vector's sizes to be positive", start)
        encoding = self.attribute() if not is_vector and self.accept(",") else None
        self.expect(">")
        return VectorType(element, shape) if is_vector else tensor_type(shape, element, encoding)

    def _new_attribute(self) -> Attribute:
        first = self.text[self.pos : self.pos + 1]
        if first == "#":
            return self._of_dialect()
        if first == '"':
            return StringAttr(self.string())
        if first == "[":
            return ArrayAttr(self.list_in("[", "]", self.attribute))
        if first == "{":
            return DictionaryAttr(dict(sorted(self.dictionary().items())))
        if first == "@":
            names = [self.symbol()]
            while self.accept("::"):
                names.append(self.symbol())
            return SymbolRefAttr(names[0], names[1:])
        if number_reader.NUMBER(self.text, self.pos):
            return number_reader.read_number(self, self.type)
        if self.accept_word("dense"):
            return number_reader.read_dense(self, self.type)
        if self.accept_word("array"):
            return number_reader.read_array(self, self.type)
        if self.accept_word("unit"):
            return UNIT
        if (location := self.optional_location()) is not None:
            return location
        if self.peek_word() in _LEFT_TO_XDSL:
            return read_foreign_attribute(self)
        return self.type() if self.peek_type() else self.expected("an attribute")

    def _of_dialect(self) -> Attribute:
        """`#alias`, `#dialect.name<...>` or `#dialect<name ...>`, and the same with `!`."""
        start = self.pos
        written = self.take(_PREFIXED_NAME) or self.expected("a name")
        name, wrapped = written[1:], "." not in written
        if wrapped:
            if not self.accept("<"):
                if written not in self.aliases:
                    if (below := self._locations.metadata_below(written)) is not None:
                        return below
                    self.fail(f"the alias {written} is not defined", start)
                self._reach(self._attribute_depth - 1 + self._alias_depths.get(written, 1), start)
                return self.aliases[written]
            name += f".{self.word() if self.peek_word() else ''}"
        is_type = written[0] == "!"
        lookup = self.context.get_optional_type if is_type else self.context.get_optional_attr
        found: Any = lookup(name)
        if found is None:
            kind = "type" if is_type else "attribute"
            self.fail(f"unknown {kind} {written[0]}{name}; {why_unknown(name)}", start)
        if (syntax := syntax_of(found)) is None:
            self.pos = start
            return read_foreign_attribute(self)
        attribute = syntax.read(self)
        if wrapped:
            self.expect(">")
        return attribute


def function_type(inputs: list[Attribute], outputs: list[Attribute]) -> FunctionType:
    return unchecked(FunctionType, inputs=ArrayAttr(inputs), outputs=ArrayAttr(outputs))
