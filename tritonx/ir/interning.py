"""Attributes with named fields, interned as in MLIR.

Equal ones are one object, so comparing and hashing are free. Fields must be hashable; lists become
tuples. `verify` runs once, when an attribute is first made.
"""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Sequence
from functools import cache
from inspect import get_annotations
from typing import TYPE_CHECKING, Any, Self, cast, dataclass_transform
from weakref import WeakValueDictionary

from xdsl.dialects.builtin import ArrayAttr, IntAttr, NoneAttr, StringAttr
from xdsl.ir import Attribute, Data, Operation, ParametrizedAttribute
from xdsl.irdl import AnyAttr, ParamAttrDef
from xdsl.irdl.attributes import ParamDef

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

_REQUIRED = object()
_LIVE: WeakValueDictionary[tuple[Any, ...], Interned] = WeakValueDictionary()


def is_ours(op_class: type[Operation]) -> bool:
    """Whether tritonx defines the op. xDSL has classes of its own under some of the same names."""
    return hasattr(op_class, "SIGNATURE")


class Parsed(tuple["Interned"]):
    """A finished attribute on its way through xDSL's parser, which calls the class on it."""


class QuickMeta(ABCMeta):
    """Has no virtual subclasses, which makes `isinstance` several times as quick."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


@dataclass_transform(frozen_default=True)
class _InternedMeta(QuickMeta):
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
            if values and type(values[0]) is Parsed:
                return values[0][0]
            if named or len(values) != len(cls.FIELDS):
                values = _bind(cls, values, named)
            try:
                record = _LIVE.get((cls, values))
            except TypeError:
                values = _without_lists(values)
                record = _LIVE.get((cls, values))
            if record is None:
                record = object.__new__(cls)
                record.__dict__.update(zip(cls.FIELDS, values), data=values)
                record.verify()
                record = _LIVE.setdefault((cls, values), record)
            return record


def _without_lists(value: Any) -> Any:
    return tuple(map(_without_lists, value)) if type(value) in (list, tuple) else value


def _bind(cls: _InternedMeta, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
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


class Interned(_Data, metaclass=_InternedMeta):
    """An xDSL `Data` attribute whose annotations are its fields."""

    def replace(self, **changes: Any) -> Self:
        """An attribute that differs in the given fields."""
        kept = {field: getattr(self, field) for field in type(self).FIELDS}
        return type(self)(**(kept | changes))

    @classmethod
    def new(cls, params: Any) -> Self:
        return cls(*params)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Any:
        parser.raise_error(f"{cls.name} is builtin, and has no such syntax")

    def print_parameter(self, printer: Printer) -> None:
        """A builtin attribute has `print_builtin` instead."""

    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]
    __hash__ = object.__hash__

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.__dict__["data"]

    def __repr__(self) -> str:
        fields = ", ".join(f"{field}={getattr(self, field)!r}" for field in type(self).FIELDS)
        return f"{type(self).__name__}({fields})"


if TYPE_CHECKING:

    class _Parametrized(Attribute):
        """Hides xDSL's `__init__` from the type checker."""

else:
    _Parametrized = ParametrizedAttribute


class Parametrized(Interned, _Parametrized):
    """Shows its fields to xDSL as parameters, so that type conversions and constraints see inside.

    A field that is no attribute appears as the builtin attribute of its kind.
    """

    @property
    def parameters(self) -> tuple[Attribute, ...]:
        return tuple(map(_as_attribute, vars(self)["data"]))

    @classmethod
    def new(cls, params: Sequence[Attribute]) -> Self:
        if type(params) is Parsed:
            return cast(Self, params[0])
        return cls(*(_as_field(each, cls, name) for each, name in zip(params, cls.FIELDS)))

    @classmethod
    @cache
    def get_irdl_definition(cls) -> ParamAttrDef:
        return ParamAttrDef(cls.name, [(field, ParamDef(AnyAttr())) for field in cls.FIELDS])


def _as_attribute(value: object) -> Attribute:
    match value:
        case None:
            return NoneAttr()
        case int():
            return IntAttr(int(value))
        case str():
            return StringAttr(value)
        case tuple():
            return ArrayAttr(map(_as_attribute, value))
        case _:
            assert isinstance(value, Attribute)
            return value


def _as_field(parameter: Attribute, owner: type[Interned], name: str) -> object:
    match parameter:
        case NoneAttr():
            return None
        case IntAttr():
            return bool(parameter.data) if name in _flags(owner) else parameter.data
        case StringAttr():
            return parameter.data
        case ArrayAttr():
            return tuple(_as_field(each, owner, name) for each in parameter)
        case _:
            return parameter


@cache
def _flags(owner: type) -> set[str]:
    annotations = (item for base in owner.__mro__ for item in get_annotations(base).items())
    return {name for name, annotation in annotations if annotation in (bool, "bool")}
