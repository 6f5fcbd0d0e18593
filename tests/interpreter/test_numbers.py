"""Arithmetic against Python's exact integers, and roundings that are easy to get wrong."""

import math
import operator
from itertools import product

import ml_dtypes
import numpy as np
import pytest

from tests.interpreter.snippets import evaluate


def _quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


SIGNED = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "divsi": _quotient,
    "remsi": lambda x, y: x - y * _quotient(x, y),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda x, y: -(-x // y),
    "maxsi": max,
    "minsi": min,
    "shrsi": operator.rshift,
    "cmpi slt,": operator.lt,
    "cmpi sge,": operator.ge,
    "cmpi ne,": operator.ne,
}
UNSIGNED = {
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": lambda x, y: -(-x // y),
    "maxui": max,
    "minui": min,
    "shli": operator.lshift,
    "shrui": operator.rshift,
    "cmpi ule,": operator.le,
    "cmpi ugt,": operator.gt,
}


@pytest.mark.parametrize("width", [1, 8, 32, 64])
@pytest.mark.parametrize("name", [*SIGNED, *UNSIGNED])
def test_integers_wrap_around(name, width):
    size, half = 1 << width, 1 << (width - 1)
    numbers = sorted({n % size for n in (0, 1, 3, -1, -7, half, half - 1)})
    pairs = [
        (x, y)
        for x, y in product(numbers, repeat=2)
        if (y or not ("div" in name or "rem" in name)) and (y < width or "sh" not in name)
    ]
    pairs = (pairs * 64)[:64]
    tensor = f"tensor<64xi{width}>"
    columns = [np.array(c, f"u{width // 8}" if width > 1 else bool) for c in zip(*pairs)]
    result = "tensor<64xi1>" if "cmpi" in name else tensor
    body = f"%r = arith.{name} %x, %y : {tensor}"
    found = evaluate(f"%x: {tensor}, %y: {tensor}", body, result, *columns)
    if name in SIGNED:
        pairs = [((x + half) % size - half, (y + half) % size - half) for x, y in pairs]
    meaning = (SIGNED | UNSIGNED)[name]
    assert [int(n) % size for n in found] == [meaning(x, y) % size for x, y in pairs]


@pytest.mark.parametrize("width", [32, 64])
def test_the_high_half_of_a_product(width):
    x, y, t = (1 << width) - 5, (1 << width - 1) + 12345, f"i{width}"
    found = evaluate(f"%x: {t}, %y: {t}", f"%r = tt.mulhiui %x, %y : {t}", t, x, y)
    assert int(found) % (1 << width) == x * y >> width


@pytest.mark.parametrize(
    ("op", "source", "target", "given", "expected"),
    [
        ("arith.extsi %x :", "i1", "i32", 1, -1),
        ("arith.extui %x :", "i8", "i32", -1, 255),
        ("arith.trunci %x :", "i32", "i1", 2, 0),
        ("arith.uitofp %x :", "i32", "f32", -1, 2.0**32),
        ("arith.sitofp %x :", "i32", "bf16", 2**30 + 2**22 + 1, 2.0**30 + 2**23),
        ("arith.fptosi %x :", "f32", "i32", -2.7, -2),
        ("arith.fptosi %x :", "f32", "i64", 1e30, 2**63 - 1),
        ("arith.fptoui %x :", "f32", "i8", -3.0, 0),
        ("arith.truncf %x :", "f32", "f16", 2049.0, 2048.0),
        ("arith.truncf %x :", "f32", "f16", 1e6, math.inf),
        ("arith.truncf %x :", "f64", "bf16", 1 + 2**-8 + 2**-40, 1 + 2**-7),
        ("tt.fp_to_fp %x, rounding = rtz :", "f32", "f16", -2051.9, -2050.0),
        ("tt.fp_to_fp %x, rounding = rtz :", "f32", "f16", 1e6, 65504.0),
        ("tt.fp_to_fp %x, rounding = rtne :", "f32", "f8E4M3FN", 1e6, 448.0),
        ("tt.fp_to_fp %x, rounding = rtne :", "f32", "f8E5M2", 1.375, 1.5),
        ("tt.bitcast %x :", "f32", "i32", -2.0, -(2**30)),
    ],
)
def test_casts(op, source, target, given, expected):
    body = f"%r = {op} {source} {'->' if op.startswith('tt') else 'to'} {target}"
    assert evaluate(f"%x: {source}", body, target, given).item() == expected


@pytest.mark.parametrize(
    ("op", "type", "operands", "expected"),
    [
        ("arith.addf", "bf16", (256.0, 1.0), 256.0),
        ("arith.addf", "f16", (2050.0, 1.0), 2052.0),
        ("arith.remf", "f32", (-7.0, 4.0), -3.0),
        ("arith.maxnumf", "f32", (math.nan, 1.0), 1.0),
        ("arith.maximumf", "f32", (math.nan, 1.0), math.nan),
        ("arith.maximumf", "f16", (0.0, -0.0), 0.0),
        ("arith.minimumf", "f32", (0.0, -0.0), -0.0),
        ("math.round", "f32", (-2.5,), -3.0),
        ("math.roundeven", "f32", (2.5,), 2.0),
        ("math.rsqrt", "f32", (16.0,), 0.25),
        ("math.erf", "f64", (0.5,), math.erf(0.5)),
        ("math.fma", "f32", (1 + 2**-12, 1 + 2**-12, 2**-60), 1 + 2**-11 + 2**-23),
        ("math.fma", "f64", (1 + 2**-30, 1 - 2**-30, -1.0), -(2**-60)),
    ],
)
def test_floats_are_rounded_once(op, type, operands, expected):
    names = [f"%x{index}" for index in range(len(operands))]
    arguments = ", ".join(f"{name}: {type}" for name in names)
    found = evaluate(arguments, f"%r = {op} {', '.join(names)} : {type}", type, *operands)
    assert repr(float(found)) == repr(expected)


@pytest.mark.parametrize(
    ("predicate", "truth"),
    [
        *[("false", "0000"), ("oeq", "0100"), ("ogt", "0010"), ("ole", "1100"), ("one", "1010")],
        *[("ord", "1110"), ("ueq", "0101"), ("ult", "1001"), ("une", "1011"), ("uno", "0001")],
        ("true", "1111"),
    ],
)
def test_float_comparisons(predicate, truth):
    t, x = "tensor<4xbf16>", np.array([0, 1, 2, np.nan], ml_dtypes.bfloat16)
    body = f"%r = arith.cmpf {predicate}, %x, %y : {t}"
    found = evaluate(f"%x: {t}, %y: {t}", body, "tensor<4xi1>", x, np.ones_like(x))
    assert "".join(str(int(bit)) for bit in found) == truth


def _library(symbol, x):
    attributes = f'{{libname = "", libpath = "", pure = true, symbol = "{symbol}"}}'
    body = f"%r = tt.extern_elementwise %x {attributes} : (f32) -> f32"
    return evaluate("%x: f32", body, "f32", x)


@pytest.mark.parametrize(
    ("symbol", "meaning"),
    [("__nv_erff", math.erf), ("__nv_fast_cosf", math.cos), ("__ocml_log1p_f32", math.log1p)],
)
def test_known_symbols(symbol, meaning):
    assert _library(symbol, 0.5) == np.float32(meaning(0.5))


def test_an_unknown_symbol_is_a_function_of_its_name_and_operands():
    calls = [("mine", 1.0), ("mine", 1.0), ("mine", 2.0), ("yours", 1.0)]
    first, again, *others = (_library(*call) for call in calls)
    assert first == again
    assert first not in others


@pytest.mark.parametrize(("sign", "high"), [("s", -3), ("u", 97)])
def test_a_full_product(sign, high):
    body = f"%low, %r = arith.mul{sign}i_extended %x, %y : i8"
    assert evaluate("%x: i8, %y: i8", body, "i8", -7, 100) == high


def test_a_carry():
    body = "%sum, %r = arith.addui_extended %x, %y : i8, i1"
    assert [evaluate("%x: i8, %y: i8", body, "i1", 200, y) for y in (55, 56)] == [False, True]
