"""A range holds every number that its value can take."""

import random

import numpy as np
import pytest

import tritonx
from tritonx.analysis.ranges import Interval, RangeAnalysis
from tritonx.dialects import arith, tt
from tritonx.dialects.arith.evaluation import compare, compute

ANYTHING = Interval(-(2**31), 2**31 - 1)
BINARY = (
    "addi subi muli divsi divui remsi remui minsi maxsi minui maxui andi ori xori shli shrsi shrui"
)
RELATIONS = "eq ne slt sle sgt sge ult ule ugt uge"


def ranges_of_marked(body):
    module = tritonx.parse(f"tt.func @f(%n: i32) {{\n{body}\ntt.return\n}}")
    ranges = RangeAnalysis(module)
    return [ranges[op.results[0]] for op in module.walk() if "marked" in op.attributes]


def test_a_guard_on_the_program_id_keeps_a_product_from_wrapping():
    assert ranges_of_marked("""
        %c = arith.constant 128 : i32
        %pid = tt.get_program_id x : i32
        %0 = arith.muli %pid, %c {marked} : i32
        %small = arith.cmpi slt, %pid, %c : i32
        scf.if %small {
          %again = tt.get_program_id x : i32
          %1 = arith.muli %again, %c {marked} : i32
        } else {
          %2 = arith.muli %pid, %c {marked} : i32
        }""") == [ANYTHING, Interval(0, 127 * 128), ANYTHING]


def test_a_counter_stops_at_its_last_step():
    assert ranges_of_marked("""
        %0 = arith.constant 0 : i32
        %step = arith.constant 32 : i32
        %end = arith.constant 100 : i32
        scf.for %i = %0 to %end step %step : i32 {
          %1 = arith.addi %i, %0 {marked} : i32
        }""") == [Interval(0, 96)]


def small_intervals(rng):
    ends = (-128, -127, -9, -1, 0, 1, 2, 7, 8, 64, 126, 127)
    return [Interval(*sorted(rng.choices(ends, k=2))) for _ in range(2)]


def samples(a, b):
    def some(interval):
        return sorted({*map(int, np.linspace(*interval, 7))})

    return [(x, y) for x in some(a) for y in some(b)]


@pytest.mark.parametrize("name", [*BINARY.split(), *(f"cmpi {r}," for r in RELATIONS.split())])
def test_each_result_is_in_its_range(name):
    module = tritonx.parse(
        f"tt.func @f(%a: i8, %b: i8) {{\n%0 = arith.{name} %a, %b : i8\ntt.return}}"
    )
    op, rng = next(op for op in module.walk() if op.results), random.Random(0)
    for _ in range(150):
        a, b = small_intervals(rng)
        low, high = RangeAnalysis(module, dict(zip(op.operands, (a, b))))[op.results[0]]
        for x, y in samples(a, b):
            result = compare(op, x, y) if isinstance(op, arith.CmpIOp) else compute(op, x, y)
            assert result is None or low <= result <= high, (a, b, x, y)


@pytest.mark.parametrize("relation", RELATIONS.split())
def test_a_condition_rules_out_only_what_fails_it(relation):
    module = tritonx.parse(f"""tt.func @f(%a: i8, %b: i8) {{
        %0 = arith.cmpi {relation}, %a, %b : i8
        scf.if %0 {{ %1 = tt.mulhiui %a, %b : i8 }}
        tt.return }}""")
    test = next(op for op in module.walk() if isinstance(op, arith.CmpIOp))
    inner, rng = next(op for op in module.walk() if isinstance(op, tt.MulhiUIOp)), random.Random(0)
    for _ in range(150):
        a, b = small_intervals(rng)
        left, right = RangeAnalysis(module, dict(zip(test.operands, (a, b)))).operands(inner)
        for x, y in samples(a, b):
            assert not compare(test, x, y) or (left.low <= x <= left.high), (a, b, x, y)
            assert not compare(test, x, y) or (right.low <= y <= right.high), (a, b, x, y)
