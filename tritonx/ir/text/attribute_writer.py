"""Spells types and attributes, and gives them MLIR's aliases."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    CallSiteLoc,
    DenseArrayBase,
    DictionaryAttr,
    FileLineColLoc,
    FloatAttr,
    FunctionType,
    FusedLoc,
    IndexType,
    IntegerAttr,
    IntegerType,
    NameLoc,
    NoneAttr,
    Signedness,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnitAttr,
    UnknownLoc,
    VectorType,
    f64,
    i1,
    i64,
)
from xdsl.ir import Attribute, OpaqueSyntaxAttribute, TypeAttribute

from tritonx.ir.constants import DenseAttr, bits_of
from tritonx.ir.locations import LOCATION_CLASSES, FileRangeLoc
from tritonx.ir.text.attribute_syntax import syntax_of
from tritonx.ir.text.literals import name_or_quoted, quoted, spell_scalar
from tritonx.ir.types import bit_width, encoding_of, is_float, shape_of

_MARK = "\0"
"""Encloses an alias's index until its name is known. Strings escape it, so it is unambiguous."""
_MARKED = re.compile(f"{_MARK}([0-9]+){_MARK}")
_MAX_LISTED_ELEMENTS = 100


@dataclass
class _Alias:
    stem: str
    text: str
    depth: int
    index: int
    precedes_module: bool


class AttributeWriter:
    """With `aliases`, the text holds marks that `with_aliases` turns into names at the end."""

    def __init__(self, *, aliases: bool = False) -> None:
        self._aliases: dict[str, _Alias] | None = {} if aliases else None
        self._spelled: dict[int, tuple[str, int, Attribute]] = {}
        self._depth = 0
        self._early_locations: list[str] = []
        self._names: dict[int, str] = {}

    def attribute(self, attribute: Attribute) -> str:
        """The text of an attribute or a type."""
        known = self._spelled.get(id(attribute)) or self._spell_once(attribute)
        if known[1] > self._depth:
            self._depth = known[1]
        return known[0]

    def types(self, types: Iterable[Attribute]) -> str:
        return ", ".join(map(self.attribute, types))

    def result_types(self, types: Sequence[Attribute]) -> str:
        """What follows an arrow."""
        if len(types) == 1 and type(types[0]) is not FunctionType:
            return self.attribute(types[0])
        return f"({self.types(types)})"

    def signature(self, inputs: Iterable[Attribute], outputs: Sequence[Attribute]) -> str:
        return f"({self.types(inputs)}) -> {self.result_types(outputs)}"

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        spelled = [
            name_or_quoted(key)
            if type(value) is UnitAttr
            else f"{name_or_quoted(key)} = {self.attribute(value)}"
            for key, value in sorted(entries.items())
        ]
        return f"{{{', '.join(spelled)}}}"

    def location(self, location: Attribute, *, early: bool = False) -> str:
        """`loc(...)`. An `early` one is written out; its aliases are defined above the module."""
        text = self._inner_location(location)
        if early:
            self._early_locations.append(text)
            text = self._spell_location(location)
        return f"loc({text})"

    def with_aliases(self, body: str) -> str:
        """The finished text: `body` between the definitions of the aliases that it uses."""
        aliases = list((self._aliases or {}).values())
        pending = [*self._early_locations, *(a.text for a in aliases if a.precedes_module)]
        while pending:
            for index in _MARKED.findall(pending.pop()):
                if not (alias := aliases[int(index)]).precedes_module:
                    alias.precedes_module = True
                    pending.append(alias.text)
        names, above, below = self._alias_names(), [], []
        for index, name in names.items():
            alias = aliases[index]
            (above if alias.precedes_module else below).append(f"{name} = {alias.text}\n")
        return _unmarked("".join((*above, body, "\n", *below)), names)

    def resolved(self, attribute: Attribute) -> str:
        """The finished text of an attribute, with the aliases of what has been spelled so far."""
        return _unmarked(self.attribute(attribute), self._alias_names())

    def _alias_names(self) -> dict[int, str]:
        """By index, in the order of their definitions."""
        if self._aliases and len(self._names) != len(self._aliases):
            self._names, counts = {}, Counter[str]()
            for alias in sorted(self._aliases.values(), key=lambda a: (a.depth, a.stem)):
                self._names[alias.index] = f"{alias.stem}{counts[alias.stem] or ''}"
                counts[alias.stem] += 1
        return self._names

    def _inner_location(self, location: Attribute) -> str:
        text = self.attribute(location)
        return text if self._aliases is not None else text[len("loc(") : -1]

    def _spell_once(self, attribute: Attribute) -> tuple[str, int, Attribute]:
        outer_depth, self._depth = self._depth, 0
        is_location = type(attribute) in LOCATION_CLASSES
        text = f"loc({self._spell_location(attribute)})" if is_location else self._spell(attribute)
        depth = self._depth + 1 if self._depth else 0
        self._depth = outer_depth
        stem = "loc" if is_location else getattr(attribute, "ALIAS", None)
        if stem is not None and self._aliases is not None:
            depth = max(depth, 1)
            new = _Alias(_sigil(attribute) + stem, text, depth, len(self._aliases), not is_location)
            text = f"{_MARK}{self._aliases.setdefault(text, new).index}{_MARK}"
        # The entry holds the attribute, so that its id cannot be reused.
        entry = self._spelled[id(attribute)] = (text, depth, attribute)
        return entry

    def _spell(self, attribute: Any) -> str:
        kind = type(attribute)
        if kind is TensorType:
            text = f"{spell_shape(shape_of(attribute))}{self.attribute(attribute.element_type)}"
            if (encoding := encoding_of(attribute)) is not None:
                text += f", {self.attribute(encoding)}"
            return f"tensor<{text}>"
        if kind is IntegerAttr or kind is FloatAttr:
            suffix = "" if attribute.type == i1 else f" : {self.attribute(attribute.type)}"
            return spell_scalar(attribute) + suffix
        if kind is DenseAttr:
            return f"dense<{_spell_elements(attribute)}> : {self.attribute(attribute.type)}"
        if kind is StringAttr:
            return quoted(attribute.data)
        if kind is IntegerType and attribute.signedness.data is Signedness.SIGNLESS:
            return f"i{attribute.width.data}"
        if is_float(attribute) or kind is IndexType or kind is UnitAttr:
            return attribute.name
        if kind is SymbolRefAttr:
            path = (attribute.root_reference, *attribute.nested_references.data)
            return "::".join(f"@{name_or_quoted(part.data)}" for part in path)
        if kind is VectorType and not attribute.get_num_scalable_dims():
            element = self.attribute(attribute.element_type)
            return f"vector<{spell_shape(shape_of(attribute))}{element}>"
        if kind is ArrayAttr:
            return f"[{', '.join(map(self._array_item, attribute.data))}]"
        if kind is DictionaryAttr:
            return self.dictionary(attribute.data)
        if kind is FunctionType:
            return self.signature(attribute.inputs.data, attribute.outputs.data)
        if kind is DenseArrayBase:
            items = ", ".join(map(spell_scalar, attribute.get_attrs()))
            return f"array<{self.attribute(attribute.elt_type)}{items and ': '}{items}>"
        if (syntax := syntax_of(kind)) is not None:
            return _with_name(attribute, syntax.spell(attribute, self))
        from tritonx.ir.text.printer_link import spell_foreign_attribute

        return spell_foreign_attribute(attribute, self)

    def _array_item(self, item: Any) -> str:
        """Within an array, the default types of numbers go without saying."""
        if type(item) in (IntegerAttr, FloatAttr) and item.type in (i64, f64):
            text = spell_scalar(item)
            return self.attribute(item) if text.startswith("0x") else text
        return self.attribute(item)

    def _spell_location(self, location: Any) -> str:
        kind, inner = type(location), self._inner_location
        if kind is FileLineColLoc:
            return f"{quoted(location.filename.data)}:{location.line.data}:{location.column.data}"
        if kind is FileRangeLoc:
            return f"{quoted(location.filename)}:{location.span_text}"
        if kind is NameLoc:
            bare = type(location.location) in (NoneAttr, UnknownLoc)
            return quoted(location.desc.data) + ("" if bare else f"({inner(location.location)})")
        if kind is CallSiteLoc:
            return f"callsite({inner(location.callee)} at {inner(location.caller)})"
        if kind is FusedLoc:
            bare = type(location.metadata) is NoneAttr
            metadata = "" if bare else f"<{self.attribute(location.metadata)}>"
            return f"fused{metadata}[{', '.join(map(inner, location.locations.data))}]"
        return "unknown"


def spell(attribute: Attribute) -> str:
    """The text of an attribute or a type, without aliases."""
    return AttributeWriter().attribute(attribute)


def spell_shape(shape: Sequence[int]) -> str:
    """`4x8x`, up to the element type."""
    return "".join("?x" if size == DYNAMIC_INDEX else f"{size}x" for size in shape)


def spell_integers(values: Iterable[int]) -> str:
    """`[1, 2, 3]`"""
    return f"[{', '.join(map(str, values))}]"


def _unmarked(text: str, names: Mapping[int, str]) -> str:
    pieces = text.split(_MARK)
    pieces[1::2] = [names[int(index)] for index in pieces[1::2]]
    return "".join(pieces)


def _sigil(attribute: Attribute) -> str:
    return "!" if isinstance(attribute, TypeAttribute) else "#"


def _with_name(attribute: Attribute, body: str) -> str:
    if isinstance(attribute, OpaqueSyntaxAttribute):
        return f"{_sigil(attribute)}{attribute.name.replace('.', '<', 1)}{body}>"
    return f"{_sigil(attribute)}{attribute.name}{body}"


def _spell_elements(dense: DenseAttr) -> str:
    if len(dense.elements) > _MAX_LISTED_ELEMENTS and bit_width(dense.type) > 1:
        size = (bit_width(dense.type) + 7) // 8
        raw = b"".join(bits_of(element).to_bytes(size, "little") for element in dense.elements)
        return f'"0x{raw.hex().upper()}"'
    rows = [spell_scalar(element) for element in dense.elements]
    if len(rows) > 1:
        for size in reversed(dense.shape):
            rows = [f"[{', '.join(rows[i : i + size])}]" for i in range(0, len(rows), size)]
    return "".join(rows)
