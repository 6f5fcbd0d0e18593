"""Reads `loc(...)`."""

import re
from collections.abc import Callable, Sequence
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

MAX_LOCATION_PARTS = 1 << 16
"""How many locations one may consist of, with its aliases written out."""

_TOO_DEEP = f"locations may nest at most {MAX_LOCATION_DEPTH} deep"
_ALIAS = token(f"#{SUFFIX_NAME}")
_DEFINITION = re.compile(rf"^[ \t]*(#{SUFFIX_NAME})\s*=\s*(?=loc\s*\(|#)", re.MULTILINE)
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
        self._read_ahead: dict[str, tuple[LocationAttr, int]] = {}
        self._measures: dict[int, tuple[int, int, LocationAttr]] = {}
        """By id, the depth and the number of parts of each location that holds others."""
        self._metadata: dict[str, Attribute] = {}
        self._depth = self._ahead = 0

    def read(self, *, counted: bool = False) -> LocationAttr:
        """`counted` says that the use of an alias has taken the level of this location already."""
        scanner = self._scanner
        scanner.expect_word("loc")
        scanner.expect("(")
        location = self._written_out() if counted and not scanner.peek("#") else self._inner()
        scanner.expect(")")
        return location

    def read_definition(self, name: str) -> LocationAttr:
        """What follows `#name =`, which a use above it may have read already."""
        if name in self._read_ahead and self._definitions[name] == self._scanner.pos:
            location, self._scanner.pos = self._read_ahead[name]
            return location
        return self.read()

    def metadata_below(self, name: str) -> Attribute | None:
        """An alias that is not defined yet. A location that is read ahead may rightly use it."""
        if not self._ahead or name not in self._definitions:
            return None
        if name not in self._metadata:
            scanner = self._scanner
            resume, scanner.pos = scanner.pos, self._definitions[name]
            self._metadata[name] = self._read_attribute()
            scanner.pos = resume
        return self._metadata[name]

    def _inner(self) -> LocationAttr:
        if self._depth == MAX_LOCATION_DEPTH:
            self._scanner.fail(_TOO_DEEP)
        self._depth += 1
        location = self._alias() if self._scanner.peek("#") else self._written_out()
        self._depth -= 1
        return location

    def _written_out(self) -> LocationAttr:
        scanner = self._scanner
        start = scanner.pos
        if (text := scanner.optional_string()) is not None:
            if scanner.accept(":"):
                return self._in_file(text)
            child = _NONE
            if scanner.accept("("):
                child = self._inner()
                scanner.expect(")")
            named = unchecked(NameLoc, desc=StringAttr(text), location=child)
            return self._measured(named, (child,), start)
        if scanner.accept_word("callsite"):
            scanner.expect("(")
            callee = self._inner()
            scanner.expect_word("at")
            caller = self._inner()
            scanner.expect(")")
            call = unchecked(CallSiteLoc, callee=callee, caller=caller)
            return self._measured(call, (callee, caller), start)
        if scanner.accept_word("fused"):
            metadata = _NONE
            if scanner.accept("<"):
                metadata = self._read_attribute()
                scanner.expect(">")
            parts = ArrayAttr(scanner.list_in("[", "]", self._inner))
            fused = unchecked(FusedLoc, locations=parts, metadata=metadata)
            return self._measured(fused, (*parts.data, metadata), start)
        return UNKNOWN_LOC if scanner.accept_word("unknown") else scanner.expected("a location")

    def _measured(
        self, location: LocationAttr, parts: Sequence[Attribute], at: int
    ) -> LocationAttr:
        """Applies the limits to a chain of aliases too, which is read without nesting."""
        depth = size = 1
        for part in parts:
            part_depth, part_size, _ = self._measures.get(id(part), (1, 1, part))
            depth, size = max(depth, part_depth + 1), size + part_size
        if depth > MAX_LOCATION_DEPTH:
            self._scanner.fail(_TOO_DEEP, at)
        if size > MAX_LOCATION_PARTS:
            self._scanner.fail(f"a location may have at most {MAX_LOCATION_PARTS} parts", at)
        self._measures[id(location)] = depth, size, location
        return location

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
        if name in self._read_ahead:
            return self._read_ahead[name][0]
        found = self._aliases.get(name)
        if found is None:
            if name not in self._definitions:
                scanner.fail(f"the location {name} is never defined", start)
            resume, scanner.pos = scanner.pos, self._definitions[name]
            self._ahead += 1
            found = self.read(counted=True)
            self._ahead -= 1
            self._read_ahead[name] = found, scanner.pos
            scanner.pos = resume
        if type(found) not in LOCATION_CLASSES:
            scanner.fail(f"expected {name} to be a location", start)
        return cast(LocationAttr, found)

    @cached_property
    def _definitions(self) -> dict[str, int]:
        return {match[1]: match.end() for match in _DEFINITION.finditer(self._scanner.text)}
