"""The `<{name = value, ...}>` syntax that encodings share, and checks on its values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from tritonx.ir.definitions.constraints import require
from tritonx.ir.errors import Invalid
from tritonx.ir.text.attribute_reader import UNKNOWN_CAUSE, AttributeReader
from tritonx.linear.bits import is_power_of_two

Sizes = tuple[int, ...]
Bases = tuple[Sizes, ...]
FieldReader = Callable[[AttributeReader], object]

_LIMIT = 1 << 31


class Fields(dict[str, Any]):
    """The fields that were read. Asking for one that was left out is a diagnostic."""

    def __missing__(self, name: str) -> NoReturn:
        raise Invalid(f"expected the field {name}")


def number(reader: AttributeReader) -> int:
    start, value = reader.pos, reader.integer()
    if not 0 <= value < _LIMIT:
        reader.fail(f"expected an integer from 0 to {_LIMIT - 1}", start)
    if reader.accept(":"):
        reader.type()
    return value


def numbers(reader: AttributeReader) -> Sizes:
    return tuple(reader.list_in("[", "]", lambda: number(reader)))


def vectors(reader: AttributeReader) -> Bases:
    return tuple(reader.list_in("[", "]", lambda: numbers(reader)))


def read_braces(
    reader: AttributeReader,
    known: Mapping[str, FieldReader],
    *,
    skip_unknown: bool = False,
    brackets: str = "{}",
) -> Fields:
    """`{name = value, ...}` in any order. Triton passes over unknown fields of some encodings."""
    fields = Fields()

    def read_field() -> None:
        start, name = reader.pos, reader.optional_string() or reader.word()
        if name in fields:
            reader.fail(f"the field {name} is given twice", start)
        if name not in known and not skip_unknown:
            reader.fail(
                f"unknown field {name}, not one of {', '.join(known)}; {UNKNOWN_CAUSE}", start
            )
        reader.expect("=")
        fields[name] = known.get(name, AttributeReader.attribute)(reader)

    reader.list_in(brackets[0], brackets[1], read_field)
    return fields


def read_fields(
    reader: AttributeReader, known: Mapping[str, FieldReader], *, skip_unknown: bool = False
) -> Fields:
    """`<{name = value, ...}>`"""
    reader.expect("<")
    fields = read_braces(reader, known, skip_unknown=skip_unknown)
    reader.expect(">")
    return fields


def read_struct(reader: AttributeReader, known: Mapping[str, FieldReader]) -> Fields:
    """`<name = value, ...>`"""
    return read_braces(reader, known, brackets="<>")


def spell_struct(**fields: object) -> str:
    return f"<{spell_braces(**fields)[1:-1]}>"


def spell_braces(**fields: object) -> str:
    """`{name = value, ...}`, without the fields that are None. A string is written as it is."""
    given = (f"{name} = {_spell(value)}" for name, value in fields.items() if value is not None)
    return f"{{{', '.join(given)}}}"


def spell_fields(**fields: object) -> str:
    return f"<{spell_braces(**fields)}>"


def _spell(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spell, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def require_powers_of_two(name: str, sizes: Sequence[int]) -> None:
    require(all(map(is_power_of_two, sizes)), f"powers of two in {name}, found {list(sizes)}")


def require_order(name: str, order: Sequence[int]) -> None:
    require(
        sorted(order) == list(range(len(order))),
        f"{name} to name each of {len(order)} dimensions once, found {list(order)}",
    )


def require_one_of(name: str, value: object, allowed: Sequence[object]) -> None:
    if value not in allowed:
        *others, last = map(_spell, allowed)
        choices = f"{', '.join(others)} or {last}" if others else last
        raise Invalid(f"expected {name} to be {choices}, found {_spell(value)}")
