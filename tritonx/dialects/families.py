"""Families of ops that differ only in their names."""

from collections.abc import Iterable, Mapping

from tritonx.ir.definitions.operations import Op, define_op


def define_ops(prefix: str, families: Mapping[type[Op], str | Iterable[str]]) -> dict[str, object]:
    """A namespace for `collect_dialect`. A base's names may come in one string, with spaces."""
    return {
        name: define_op(prefix + name, base)
        for base, names in families.items()
        for name in (names.split() if isinstance(names, str) else names)
    }
