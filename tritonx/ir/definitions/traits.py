"""Traits for definitions. One relation between types serves verifier, parser and constructor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import ConstantLike, HasFolder, OpTrait

from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_writer import spell

Derivation = tuple[str, str, Callable[[Attribute], Attribute] | None]
"""A target, a source, and how the first's type follows from the second's (None: it is the same)."""


def values_named(op: Operation, name: str) -> tuple[SSAValue, ...]:
    """The values of a single, optional or variadic operand or result."""
    found = getattr(op, name)
    return found if isinstance(found, tuple) else () if found is None else (found,)


@dataclass(frozen=True)
class Satisfies(OpTrait):
    """A check that a family of ops shares. It runs before each op's own `verify_`."""

    check: Callable[[Any], None]

    def verify(self, op: Operation) -> None:
        self.check(op)


class Constant(ConstantLike, HasFolder):
    """The op's one result is its property `value`."""

    @classmethod
    def fold(cls, op: Operation) -> tuple[Attribute] | None:
        return (op.properties["value"],) if "value" in op.properties else None


class TypeRelation(OpTrait):
    def derivations(self) -> Iterator[Derivation]:
        raise NotImplementedError


@dataclass(frozen=True, init=False)
class SameType(TypeRelation):
    """The named operands and results, as far as present, have one type."""

    names: tuple[str, ...]

    def __init__(self, *names: str) -> None:
        object.__setattr__(self, "names", names)

    def derivations(self) -> Iterator[Derivation]:
        return ((a, b, None) for a in self.names for b in self.names if a != b)

    def verify(self, op: Operation) -> None:
        named = [(name, value.type) for name in self.names for value in values_named(op, name)]
        for name, found in named[1:]:
            if found is not named[0][1] and found != named[0][1]:
                raise Invalid(
                    f"expected '{name}' to have the type of '{named[0][0]}', "
                    f"{spell(named[0][1])}, found {spell(found)}"
                )


@dataclass(frozen=True)
class DerivedType(TypeRelation):
    """The type of `target` is `derive` of the type of `source`; pairwise if both are variadic.

    The parser calls `derive` before any check, so it must cope with any type: it may return its
    argument unchanged, or raise `VerifyException`.
    """

    target: str
    source: str
    derive: Callable[[Attribute], Attribute]

    def derivations(self) -> Iterator[Derivation]:
        yield self.target, self.source, self.derive

    def verify(self, op: Operation) -> None:
        targets, sources = values_named(op, self.target), values_named(op, self.source)
        for target, source in zip(
            targets, sources * len(targets) if len(sources) == 1 else sources
        ):
            wanted = self.derive(source.type)
            if target.type != wanted:
                raise Invalid(
                    f"expected '{self.target}' to have the type {spell(wanted)} "
                    f"to match '{self.source}', found {spell(target.type)}"
                )
