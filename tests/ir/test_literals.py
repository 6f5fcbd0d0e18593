"""Numbers and strings keep their bits, and are spelled as MLIR spells them."""

import random

import pytest
from wheel import NO_TRITON, run_triton

import tritonx
from tritonx.dialects.context import parse_attribute
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.text.literals import quoted, unquoted

WIDTHS = {"f64": 64, "f32": 32, "f16": 16, "bf16": 16, "f8E5M2": 8, "f8E4M3FN": 8}


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("1.5", "1.500000e+00 : f64"),
        ("-0.0 : f32", "-0.000000e+00 : f32"),
        ("1.0e-6 : f32", "9.99999997E-7 : f32"),
        ("1.4426950408889634 : f32", "1.44269502 : f32"),
        ("0xFF800000 : f32", "0xFF800000 : f32"),
        ("0x7FC00001 : f32", "0x7FC00001 : f32"),
        ("255 : i8", "-1 : i8"),
        ("255 : ui8", "255 : ui8"),
        ("1 : i1", "true"),
        ("dense<[3, 3]> : tensor<2xi32>", "dense<3> : tensor<2xi32>"),
        ('dense<"0x0102"> : tensor<2xi8>', "dense<[1, 2]> : tensor<2xi8>"),
        (
            "dense<[0.0, -0.0]> : tensor<2xf32>",
            "dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>",
        ),
    ],
)
def test_spelling(written: str, printed: str) -> None:
    assert spell(parse_attribute(written)) == printed


@pytest.mark.parametrize(("type", "width"), WIDTHS.items())
def test_floats_are_spelled_as_the_wheel_spells_them(type: str, width: int) -> None:
    pytest.importorskip("triton", reason=NO_TRITON)
    rng = random.Random(width)
    patterns = range(256) if width == 8 else [rng.getrandbits(width) for _ in range(1000)]
    decimals = [f"{rng.randrange(10**k)}.0e{rng.randint(-9, 2)}" for k in range(1, 9)] * (
        width > 16
    )
    numbers = [*(f"0x{bits:X}" for bits in patterns), *decimals]
    constants = "\n".join(f"%{n} = arith.constant {x} : {type}" for n, x in enumerate(numbers))
    text = f"module {{\n{constants}\n}}"
    assert tritonx.to_text(tritonx.parse(text)).split() == run_triton(text).split()


def test_every_byte_survives_in_a_string() -> None:
    text = bytes(range(256)).decode(errors="surrogateescape")
    assert quoted(text).isascii()
    assert unquoted(quoted(text)) == text


def test_aliases_may_precede_a_lone_attribute() -> None:
    assert spell(parse_attribute("!t = i32\n#a = [!t]\n#a")) == "[i32]"
    with pytest.raises(tritonx.ParseError, match="expected nothing more"):
        parse_attribute("i32 i32")
