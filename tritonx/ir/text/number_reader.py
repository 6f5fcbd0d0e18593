"""Reads numbers, `dense<...>` tensors and `array<...>` lists."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import (
    DenseArrayBase,
    IndexType,
    IntegerType,
    Signedness,
    TensorType,
    VectorType,
    f64,
    i1,
    i64,
)
from xdsl.ir import Attribute

from tritonx.ir.constants import (
    DenseAttr,
    Scalar,
    float_attr,
    float_from_bits,
    scalar_from_bits,
    wrapped_int_attr,
)
from tritonx.ir.text.scanner import MAX_NESTING, Scanner, token
from tritonx.ir.types import bit_width, element_count, element_of, is_float, shape_of

MAX_CONSTANT_ELEMENTS = 1 << 16
"""How many elements a constant may write out. A splat may have any shape."""

NUMBER = token(
    r"-?(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][+-]?[0-9]++)?)?)|(?:true|false)(?![\w$.])"
)
_MAX_DIGITS = 1024
_TOO_LARGE = f"a constant may write out at most {MAX_CONSTANT_ELEMENTS} elements"

_Literal = tuple[int, str]
"""A number's offset and text, kept until its type has been read."""


def read_number(scanner: Scanner, read_type: Callable[[], Attribute]) -> Scalar:
    """`1`, `1.5 : f32`, `true`"""
    literal = _literal(scanner)
    if literal[1] in ("true", "false"):
        return _scalar(scanner, literal, i1)
    default = f64 if "." in literal[1] else i64
    return _scalar(scanner, literal, read_type() if scanner.accept(":") else default)


def read_bare_number(scanner: Scanner, type: Attribute) -> Scalar:
    """A number whose type is known, so that it need not be written."""
    return _scalar(scanner, _literal(scanner), type)


def read_array(scanner: Scanner, read_type: Callable[[], Attribute]) -> Attribute:
    """What follows the word `array`."""
    scanner.expect("<")
    start = scanner.pos
    element: Any = read_type()
    if not (isinstance(element, IntegerType) or is_float(element)) or bit_width(element) > 64:
        scanner.fail("expected an integer or float type of at most 64 bits", start)
    literals: list[_Literal] = []
    if scanner.accept(":"):
        scanner.list_of(lambda: _append_literal(scanner, literals))
    scanner.expect(">")
    values: list[Any] = [_scalar(scanner, literal, element).value.data for literal in literals]
    return DenseArrayBase.from_list(element, values)


def read_dense(scanner: Scanner, read_type: Callable[[], Attribute]) -> DenseAttr:
    """What follows the word `dense`."""
    scanner.expect("<")
    start = scanner.pos
    literals: list[_Literal] = []
    blob = scanner.optional_string()
    shape = None if blob is not None or scanner.peek(">") else _nested(scanner, literals, 0)
    scanner.expect(">")
    scanner.expect(":")
    type_start = scanner.pos
    type = read_type()
    if not isinstance(type, TensorType | VectorType) or any(size < 0 for size in shape_of(type)):
        scanner.fail("expected a tensor or vector type of known shape", type_start)
    if blob is not None:
        return DenseAttr.of(type, _decode(scanner, blob, type, start))
    if shape != () and shape != shape_of(type) and (literals or element_count(type)):
        scanner.fail(f"expected one value, or values of shape {list(shape_of(type))}", start)
    return DenseAttr.of(type, [_scalar(scanner, each, element_of(type)) for each in literals])


def _literal(scanner: Scanner) -> _Literal:
    start = scanner.pos
    text = scanner.take(NUMBER) or scanner.expected("a number")
    if len(text) > _MAX_DIGITS:
        scanner.fail(f"a number may have at most {_MAX_DIGITS} digits", start)
    return start, text


def _append_literal(scanner: Scanner, literals: list[_Literal]) -> None:
    if len(literals) == MAX_CONSTANT_ELEMENTS:
        scanner.fail(_TOO_LARGE)
    literals.append(_literal(scanner))


def _nested(scanner: Scanner, literals: list[_Literal], depth: int) -> tuple[int, ...]:
    """Reads a number or a list of any rank into `literals`, and returns its shape."""
    start = scanner.pos
    if not scanner.peek("["):
        _append_literal(scanner, literals)
        return ()
    if depth == MAX_NESTING:
        scanner.fail(f"lists may nest at most {MAX_NESTING} deep")
    shapes = scanner.list_in("[", "]", lambda: _nested(scanner, literals, depth + 1))
    if len(set(shapes)) > 1:
        scanner.fail("expected rows of one shape", start)
    return (len(shapes), *(shapes[0] if shapes else ()))


def _decode(scanner: Scanner, blob: str, type: Attribute, at: int) -> list[Scalar]:
    element = element_of(type)
    size = (bit_width(element) + 7) // 8
    if not (isinstance(element, IntegerType | IndexType) or is_float(element)) or not size:
        scanner.fail(f"expected integer or float elements, found {element}", at)
    if len(blob) > 2 + 2 * size * MAX_CONSTANT_ELEMENTS:
        scanner.fail(_TOO_LARGE, at)
    try:
        raw = bytes.fromhex(blob[2:]) if blob.startswith("0x") else b""
    except ValueError:
        raw = b""
    if len(raw) not in (size, size * element_count(type)):
        scanner.fail(f'expected "0x" and {size} bytes for one or for each element', at)
    return [
        scalar_from_bits(int.from_bytes(raw[i : i + size], "little"), element)
        for i in range(0, len(raw), size)
    ]


def _scalar(scanner: Scanner, literal: _Literal, type: Attribute) -> Scalar:
    at, text = literal
    width = bit_width(type)
    if text in ("true", "false"):
        if type != i1:
            scanner.fail(f"expected a number of type {type}, found '{text}'", at)
        return wrapped_int_attr(text == "true", type)
    if is_float(type):
        if width > 64:
            scanner.fail(f"constants of type {type} are not supported", at)
        if "." in text:
            try:
                return float_attr(float(text), type)
            except ValueError:
                scanner.fail(f"{text} is out of range for {type}", at)
        if not text.startswith("0x") or int(text, 16) >> width:
            scanner.fail(f"expected a number with a point, or {width} bits in hexadecimal", at)
        return float_from_bits(int(text, 16), type)
    if not isinstance(type, IntegerType | IndexType) or "." in text:
        scanner.fail(f"{text} cannot have the type {type}", at)
    value = int(text, 16 if "x" in text else 10)
    signedness = type.signedness.data if isinstance(type, IntegerType) else Signedness.SIGNLESS
    lowest, beyond = signedness.value_range(width)
    if not lowest <= value < beyond:
        scanner.fail(f"{text} is out of range for {type}", at)
    return wrapped_int_attr(value, type)
