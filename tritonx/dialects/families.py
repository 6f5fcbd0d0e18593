"""Families of ops that differ only in their names."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from tritonx.ir.definitions.operations import Op

_Bases = TypeVar("_Bases", bound=type[Op] | tuple[type[Op], ...])


class BareOp(Op):
    """Its text is its name and its dictionary of attributes."""

    assembly_format = "attr-dict"


def define_ops(prefix: str, families: Mapping[_Bases, str | Iterable[str]]) -> dict[str, type[Op]]:
    """A namespace for `collect_dialect`. A family's names may come in one string, with spaces."""
    return {
        name: _define_op(prefix + name, bases if isinstance(bases, tuple) else (bases,))
        for bases, names in families.items()
        for name in (names.split() if isinstance(names, str) else names)
    }


def _define_op(name: str, bases: tuple[type[Op], ...]) -> type[Op]:
    class_name = f"{name.title().replace('.', '')}Op"
    return type(class_name, bases, {"name": name, "__module__": bases[0].__module__})
