"""`cacheModifier = ca evictionPolicy = evict_last`, which 3.9 replaced by a `cachePolicy`."""

from typing import Any, Self

from xdsl.ir import Attribute, Operation
from xdsl.irdl import opt_prop_def

from tritonx.dialects.tt.attributes import CACHE_MODIFIER, EVICTION_POLICY, PADDING
from tritonx.dialects.tt.base import TritonOp
from tritonx.ir.definitions.constraints import I32_ARRAY
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS, Parts
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer

HINTS = "`` custom<_Hints>($cache, $evict)"
"""Where the hints stand in the format of a `CacheHintedOp`."""

ATTRIBUTES = "`` custom<_Attributes>($cache)"
"""Stands for `attr-dict` in the same format."""

_CLAUSES = {
    "cacheModifier": ("cache", CACHE_MODIFIER),
    "evictionPolicy": ("evict", EVICTION_POLICY),
}
_NO_HINTS = {"cache": CACHE_MODIFIER["none"], "evict": EVICTION_POLICY["evict_normal"]}


def hints_of(op: Operation) -> dict[str, Any]:
    """The hints that ask for more than the default."""
    return {
        name: op.properties[name]
        for name, default in _NO_HINTS.items()
        if op.properties.get(name, default) != default
    }


class _Hints:
    @staticmethod
    def read(reader: Reader, parts: Parts) -> None:
        while (keyword := reader.accept_any_word(_CLAUSES)) is not None:
            name, kind = _CLAUSES[keyword]
            reader.expect("=")
            parts.properties[name] = kind.read(reader)

    @staticmethod
    def spell(op: Operation, writer: Writer) -> str:
        hints = hints_of(op)
        return "".join(
            f" {keyword} = {kind.word(hints[name])}"
            for keyword, (name, kind) in _CLAUSES.items()
            if name in hints
        )


class _Attributes:
    @staticmethod
    def read(reader: Reader, parts: Parts) -> None:
        parts.attributes.update(reader.dictionary())

    @staticmethod
    def spell(op: "CacheHintedOp", writer: Writer) -> str:
        entries: dict[str, Attribute] = op.attributes | {
            name: value
            for name, value in op.properties.items()
            if name not in _NO_HINTS and name != OPERAND_SEGMENTS
            if value != op.SIGNATURE.defaults.get(name)
            and f"${name}" not in str(op.assembly_format)
        }
        return f" {writer.dictionary(entries)}" if entries else ""


class CacheHintedOp(TritonOp):
    """An access to global memory, with the hints that it had before Triton 3.9.

    To 3.9 their names mean nothing, so where a dictionary holds them they stay plain attributes.
    """

    cache = opt_prop_def(CACHE_MODIFIER)
    evict = opt_prop_def(EVICTION_POLICY)
    custom_directives = (_Hints, _Attributes)  # pyright: ignore[reportAssignmentType]

    @classmethod
    def read(cls, reader: Reader) -> Self:
        op = super().read(reader)
        for name in tuple(op.attributes):
            if name in cls.SIGNATURE.properties and name not in _NO_HINTS:
                op.properties[name] = op.attributes.pop(name)
        return op


class BlockPointerAccessOp(CacheHintedOp):
    """A load or a store, which until Triton 3.7 could check the bounds of a block pointer."""

    boundary_check = opt_prop_def(I32_ARRAY, prop_name="boundaryCheck")
    padding = opt_prop_def(PADDING)
