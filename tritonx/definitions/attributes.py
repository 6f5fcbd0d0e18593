'''How tritonx defines attributes and types.

    class PointerType(Record, TypeAttribute):
        """`!tt.ptr<f32>`"""

        name = "tt.ptr"
        pointee: Attribute
        address_space: int = 1

        @classmethod
        def read(cls, reader: AttributeReader) -> Self:
            reader.expect("<")
            pointee = reader.type()
            space = reader.integer() if reader.accept(",") else 1
            reader.expect(">")
            return cls(pointee, space)

        def spell(self, writer: AttributeWriter) -> str:
            return f"<{writer.attribute(self.pointee)}>"

Records are interned, as in MLIR: equal ones are one object, so comparing and hashing are free.
Fields must be hashable; lists become tuples. `verify` runs once, when a record is first made, and
raises `Invalid`, which is an xDSL `VerifyException`.
'''

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Callable
from dataclasses import dataclass
from inspect import get_annotations
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform
from weakref import WeakValueDictionary

from xdsl.ir import Attribute, Data

from tritonx.ir.interop import bridge

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

    from tritonx.text.attribute_reader import AttributeReader
    from tritonx.text.attribute_writer import AttributeWriter

_REQUIRED = object()
_LIVE_RECORDS: WeakValueDictionary[tuple[Any, ...], Record] = WeakValueDictionary()


class _Parsed(tuple["Record"]):
    """A finished record on its way through xDSL's parser, which calls the class on it."""


@dataclass_transform(frozen_default=True)
class _RecordMeta(ABCMeta):
    FIELDS: dict[str, object]

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        super().__init__(name, bases, namespace)
        own = {
            field: namespace.get(field, _REQUIRED)
            for field, annotation in get_annotations(cls).items()
            if "ClassVar" not in str(annotation)
        }
        cls.FIELDS = {**getattr(cls, "FIELDS", {}), **own}

    if not TYPE_CHECKING:

        def __call__(cls, *values, **named):
            if values and type(values[0]) is _Parsed:
                return values[0][0]
            if named or len(values) != len(cls.FIELDS):
                values = _bind(cls, values, named)
            try:
                record = _LIVE_RECORDS.get((cls, values))
            except TypeError:
                values = _without_lists(values)
                record = _LIVE_RECORDS.get((cls, values))
            if record is None:
                record = object.__new__(cls)
                record.__dict__.update(zip(cls.FIELDS, values), data=values)
                record.verify()
                record = _LIVE_RECORDS.setdefault((cls, values), record)
            return record


def _without_lists(value: Any) -> Any:
    return tuple(map(_without_lists, value)) if type(value) in (list, tuple) else value


def _bind(cls: _RecordMeta, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
    remaining = list(cls.FIELDS.items())[len(values) :]
    values += tuple(named.pop(field, default) for field, default in remaining)
    if named or len(values) != len(cls.FIELDS) or any(value is _REQUIRED for value in values):
        raise TypeError(f"{cls.__name__} takes the fields {', '.join(cls.FIELDS)}")
    return values


if TYPE_CHECKING:

    class _Data(Attribute):
        """Hides `data` from the type checker, which would take it for a field."""

else:
    _Data = Data


class Record(_Data, metaclass=_RecordMeta):
    """An interned xDSL `Data` attribute with named fields."""

    ALIAS: ClassVar[str | None] = None
    """The stem of the alias that stands for it in a printed module, such as `blocked`."""

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        """Reads what follows the name."""
        return cls()

    def spell(self, writer: AttributeWriter) -> str:
        """The text that follows the name."""
        return ""

    def replace(self, **changes: Any) -> Self:
        """A record that differs in the given fields."""
        kept = {field: getattr(self, field) for field in type(self).FIELDS}
        return type(self)(**(kept | changes))

    @classmethod
    def new(cls, params: Any) -> Self:
        return cls(*params)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        return _Parsed((bridge().read_attribute_body(cls, parser),))

    def print_parameter(self, printer: Printer) -> None:
        bridge().print_attribute_body(self, printer)

    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]
    __hash__ = object.__hash__

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.__dict__["data"]

    def __repr__(self) -> str:
        fields = ", ".join(f"{field}={getattr(self, field)!r}" for field in type(self).FIELDS)
        return f"{type(self).__name__}({fields})"


@dataclass(frozen=True)
class AttributeSyntax:
    """Our syntax for an attribute class of xDSL's, as `Record.read` and `Record.spell`."""

    read: Callable[[AttributeReader], Attribute]
    spell: Callable[[Any, AttributeWriter], str]


BORROWED_SYNTAX: dict[type[Attribute], AttributeSyntax] = {}
"""A dialect that reuses one of xDSL's attribute classes may enter it here when it is imported."""
