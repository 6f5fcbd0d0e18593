"""`cacheModifier = ca evictionPolicy = evict_last`, which 3.9 replaced by a `cachePolicy`."""

from typing import ClassVar, Self

from xdsl.irdl import opt_prop_def

from tritonx.dialects.tt.attributes import CACHE_MODIFIER, EVICTION_POLICY, PADDING
from tritonx.dialects.tt.base import TritonOp
from tritonx.ir.constants import int_array
from tritonx.ir.constraints import I32_ARRAY
from tritonx.ir.signature import OPERAND_SEGMENTS, Parts
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer

_CLAUSES = {
    "cacheModifier": ("cache", CACHE_MODIFIER),
    "evictionPolicy": ("evict", EVICTION_POLICY),
}
_IMPLIED = {
    "cache": CACHE_MODIFIER["none"],
    "evict": EVICTION_POLICY["evict_normal"],
    "boundaryCheck": int_array(()),
}
_NOT_IN_DICTIONARY = ("cache", "evict", OPERAND_SEGMENTS)

OLDER_PROPERTIES = frozenset((*_IMPLIED, "padding"))

HINTS_AND_ATTRIBUTES = "`` custom<HintsAndAttributes>($cache)"
"""Stands for `attr-dict` in the format of a `CacheHintedOp`."""


class HintsAndAttributes:
    @staticmethod
    def read(reader: Reader, parts: Parts) -> None:
        while (keyword := reader.accept_any_word(_CLAUSES)) is not None:
            name, kind = _CLAUSES[keyword]
            reader.expect("=")
            parts.properties[name] = kind.read(reader)
        parts.attributes.update(reader.dictionary())

    @staticmethod
    def spell(op: "CacheHintedOp", writer: Writer) -> str:
        defaults = op.SIGNATURE.defaults | _IMPLIED
        stated = {
            name: value
            for name, value in op.properties.items()
            if name != OPERAND_SEGMENTS and value != defaults.get(name)
        }
        text = "".join(
            f" {keyword} = {kind.word(getattr(op, name))}"
            for keyword, (name, kind) in _CLAUSES.items()
            if name in stated
        )
        entries = op.attributes | {k: v for k, v in stated.items() if k not in _NOT_IN_DICTIONARY}
        return f"{text} {writer.dictionary(entries)}" if entries else text


class CacheHintedOp(TritonOp):
    """A load or a store with the properties that it had before Triton 3.9.

    To 3.9 those names mean nothing, so where a dictionary holds them they stay plain attributes.
    """

    OLDER_PROPERTIES: ClassVar[frozenset[str]] = OLDER_PROPERTIES

    cache = opt_prop_def(CACHE_MODIFIER)
    evict = opt_prop_def(EVICTION_POLICY)
    boundary_check = opt_prop_def(I32_ARRAY, prop_name="boundaryCheck")
    padding = opt_prop_def(PADDING)
    custom_directives = (HintsAndAttributes,)  # pyright: ignore[reportAssignmentType]

    @classmethod
    def read(cls, reader: Reader) -> Self:
        op = super().read(reader)
        for name in tuple(op.attributes):
            if name in cls.SIGNATURE.properties and name not in OLDER_PROPERTIES:
                op.properties[name] = op.attributes.pop(name)
        return op
