"""Reads `loc(...)`."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import cast

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    CallSiteLoc,
    FusedLoc,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
)
from xdsl.ir import Attribute

from tritonx.ir.internals import unchecked
from tritonx.ir.locations import LOCATION_CLASSES, FileRangeLoc, file_location
from tritonx.ir.text.scanner import SUFFIX_NAME, Scanner, token

MAX_LOCATION_DEPTH = 128
"""Each inlined call adds a level, so this is more generous than `MAX_NESTING`."""

_ALIAS = token(f"#{SUFFIX_NAME}")
_DEFINITION = re.compile(rf"^[ \t]*(#{SUFFIX_NAME})\s*=\s*(?=loc\s*\()", re.MULTILINE)
_NONE = NoneAttr()


class LocationReader:
    """A dump defines most aliases below their uses; those are read when first needed."""

    def __init__(
        self,
        scanner: Scanner,
        aliases: dict[str, Attribute],
        read_attribute: Callable[[], Attribute],
    ) -> None:
        self._scanner = scanner
        self._aliases = aliases
        self._read_attribute = read_attribute
        self._read_ahead: dict[str, LocationAttr] = {}
        self._depth = 0

    def read(self) -> LocationAttr:
        scanner = self._scanner
        scanner.expect_word("loc")
        scanner.expect("(")
        location = self._inner()
        scanner.expect(")")
        return location

    def _inner(self) -> LocationAttr:
        if self._depth == MAX_LOCATION_DEPTH:
            self._scanner.fail(f"locations may nest at most {MAX_LOCATION_DEPTH} deep")
        self._depth += 1
        location = self._alias() if self._scanner.peek("#") else self._written_out()
        self._depth -= 1
        return location

    def _written_out(self) -> LocationAttr:
        scanner = self._scanner
        if (text := scanner.optional_string()) is not None:
            if scanner.accept(":"):
                return self._in_file(text)
            child = _NONE
            if scanner.accept("("):
                child = self._inner()
                scanner.expect(")")
            return unchecked(NameLoc, desc=StringAttr(text), location=child)
        if scanner.accept_word("callsite"):
            scanner.expect("(")
            callee = self._inner()
            scanner.expect_word("at")
            caller = self._inner()
            scanner.expect(")")
            return unchecked(CallSiteLoc, callee=callee, caller=caller)
        if scanner.accept_word("fused"):
            metadata = _NONE
            if scanner.accept("<"):
                metadata = self._read_attribute()
                scanner.expect(">")
            parts = ArrayAttr(scanner.list_in("[", "]", self._inner))
            return unchecked(FusedLoc, locations=parts, metadata=metadata)
        return UNKNOWN_LOC if scanner.accept_word("unknown") else scanner.expected("a location")

    def _in_file(self, filename: str) -> LocationAttr:
        scanner = self._scanner
        span = [scanner.integer()]
        if scanner.accept(":"):
            span.append(scanner.integer())
            if not scanner.accept_word("to"):
                return file_location(StringAttr(filename), *span)
            span.append(span[0] if scanner.peek(":") else scanner.integer())
            scanner.expect(":")
            span.append(scanner.integer())
        return cast(LocationAttr, FileRangeLoc(filename, tuple(span)))

    def _alias(self) -> LocationAttr:
        scanner = self._scanner
        start = scanner.pos
        name = scanner.take(_ALIAS) or scanner.expected("a location")
        found = self._read_ahead.get(name)
        if found is None:
            found = self._aliases.get(name)
        if found is None:
            if name not in self._definitions:
                scanner.fail(f"the location {name} is never defined", start)
            resume, scanner.pos = scanner.pos, self._definitions[name]
            found = self._read_ahead[name] = self.read()
            scanner.pos = resume
        if type(found) not in LOCATION_CLASSES:
            scanner.fail(f"expected {name} to be a location", start)
        return cast(LocationAttr, found)

    @cached_property
    def _definitions(self) -> dict[str, int]:
        return {match[1]: match.end() for match in _DEFINITION.finditer(self._scanner.text)}
