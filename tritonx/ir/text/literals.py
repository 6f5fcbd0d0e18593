"""Strings and numbers, spelled as MLIR spells them."""

import math
import re
from typing import Any

from xdsl.dialects.builtin import FloatAttr, IntegerAttr

from tritonx.ir.constants import Scalar, bits_of
from tritonx.ir.types import bit_width, is_integer

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_SIGNIFICAND_BITS = {"f64": 53, "f32": 24, "f16": 11, "tf32": 11, "bf16": 8}
_SHORT_DIGITS = 6
_MAX_PADDING_ZEROS = 3


def quoted(text: str) -> str:
    def escape(match: re.Match[bytes]) -> bytes:
        return b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0]

    return f'"{_NEEDS_ESCAPE.sub(escape, text.encode(errors="surrogateescape")).decode()}"'


def unquoted(literal: str) -> str:
    """The value of a well-formed string literal. Bytes that are not UTF-8 survive as surrogates."""

    def unescape(match: re.Match[bytes]) -> bytes:
        return _NAMED_ESCAPES.get(match[1]) or bytes([int(match[1], 16)])

    if "\\" not in literal:
        return literal[1:-1]
    raw = _ESCAPE.sub(unescape, literal[1:-1].encode(errors="surrogateescape"))
    return raw.decode(errors="surrogateescape")


def name_or_quoted(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quoted(name)


def spell_scalar(scalar: Scalar) -> str:
    """A number without its type."""
    if not isinstance(scalar, IntegerAttr):
        return _spell_float(scalar)
    if bit_width(scalar.type) == 1 and is_integer(scalar.type):
        return "true" if scalar.value.data else "false"
    return str(scalar.value.data)


def _spell_float(scalar: FloatAttr[Any]) -> str:
    """Six digits if they read back the same, else all that the type holds, else the bits."""
    value, type = scalar.value.data, scalar.type
    if math.isfinite(value):
        sign = "-" if math.copysign(1, value) < 0 else ""
        digits, exponent = _decimal(abs(value), _SHORT_DIGITS)
        fraction = digits[1:].ljust(_SHORT_DIGITS, "0")
        short = f"{sign}{digits[0]}.{fraction}e{exponent + len(digits) - 1:+03d}"
        if type.round(float(short)) == value:
            return short
        full = _spell_in_full(abs(value), 2 + _SIGNIFICAND_BITS.get(type.name, 4) * 59 // 196)
        if "." in full:
            return sign + full
    return f"0x{bits_of(scalar):X}"


def _spell_in_full(value: float, precision: int) -> str:
    digits, exponent = _decimal(value, precision)
    leading = exponent + len(digits) - 1
    if exponent >= 0:
        scientific = exponent > _MAX_PADDING_ZEROS or leading >= precision
    else:
        scientific = -leading > _MAX_PADDING_ZEROS
    if scientific:
        return f"{digits[0]}.{digits[1:] or '0'}E{leading:+d}"
    if exponent >= 0:
        return digits + "0" * exponent
    if leading >= 0:
        return f"{digits[: leading + 1]}.{digits[leading + 1 :]}"
    return f"0.{'0' * (-leading - 1)}{digits}"


def _decimal(value: float, precision: int) -> tuple[str, int]:
    """Digits and a power of ten. LLVM truncates before it rounds, so `format` would differ."""
    if value == 0:
        return "0", 0
    numerator, denominator = value.as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    significand = numerator * 5**-exponent
    # 196/59 is LLVM's estimate of the bits in one decimal digit.
    surplus = max(significand.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    significand //= 10**surplus
    rounded = max(len(str(significand)) - precision, 0)
    if rounded:
        significand = (significand // 10 ** (rounded - 1) + 5) // 10
    digits = str(significand).rstrip("0")
    return digits, exponent + surplus + rounded + len(str(significand)) - len(digits)
