"""Pairs that really differ in ways that are easy to miss, and how far `check` reaches."""

import tracemalloc

import numpy as np
import pytest

import tritonx
from tests.interpreter.snippets import evaluate, function, function_text
from tritonx.interpreter import InterpreterError, Verdict, check

ARGUMENTS = "%p: !tt.ptr<f32>, %q: !tt.ptr<i32>, %x: f32, %n: i32, %m: i32"
STORE = "tt.store %p, %x : !tt.ptr<f32>"
OTHER = "tt.store %q, %m : !tt.ptr<i32>"


def _check(before, after, **options):
    return check(*(function(ARGUMENTS, "\n".join(body)) for body in (before, after)), **options)


def _atomic(semantic):
    return f"%a = tt.atomic_rmw exch, {semantic}, gpu, %q, %n : (!tt.ptr<i32>, i32) -> i32"


@pytest.mark.parametrize(
    ("fence", "may_sink", "may_rise"),
    [
        (_atomic("relaxed"), True, True),
        (_atomic("acquire"), True, False),
        (_atomic("release"), False, True),
        (_atomic("acq_rel"), False, False),
        ("gpu.barrier", False, False),
        ("ttg.barrier all", False, False),
        ("ttg.barrier local", True, True),
        ("tt.grid_dependency_wait", True, False),
    ],
)
def test_a_store_crosses_only_what_does_not_order_it(fence, may_sink, may_rise):
    above, below = [STORE, fence], [fence, STORE]
    assert (_check(above, below, trials=1).verdict is Verdict.SAME) == may_sink
    assert (_check(below, above, trials=1).verdict is Verdict.SAME) == may_rise


def test_barriers_may_be_added_and_merged_but_not_lost():
    barrier = "gpu.barrier"
    assert _check([STORE, OTHER], [OTHER, barrier, STORE]).verdict is Verdict.SAME
    assert _check([STORE, barrier, barrier, OTHER], [STORE, barrier, OTHER]).verdict is Verdict.SAME
    assert "gpu.barrier" in _check([STORE, barrier, OTHER], [STORE, OTHER]).difference.subject


def test_the_old_value_may_not_be_written_back():
    rewrite = [OTHER, "%old = tt.load %p : !tt.ptr<f32>", "tt.store %p, %old : !tt.ptr<f32>"]
    assert "never written" in _check([OTHER], rewrite).difference.before.value
    assert _check(rewrite, [OTHER]).verdict is Verdict.SAME


ROW = """%i = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
    %ps = tt.splat %p : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
    %at = tt.addptr %ps, %i : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    %row = tt.load %at : tensor<64x!tt.ptr<f32>>"""
REDUCED = """%r = "tt.reduce"(%row) <{axis = 0 : i32}> ({
    ^bb0(%a: f32, %b: f32):
      %s = arith.$ %a, %b : f32
      tt.reduce.return %s : f32
    }) : (tensor<64xf32>) -> f32
    %k = arith.constant 500.0 : f32
    %hit = arith.cmpf ogt, %r, %k : f32"""
CONDITIONS = {
    "a float argument": "%k = arith.constant 1.5 : f32\n%hit = arith.cmpf oeq, %x, %k : f32",
    "a size": "%k = arith.constant 4096 : i32\n%hit = arith.cmpi sgt, %n, %k : i32",
    "an unfolded constant": """%a = arith.constant 3000 : i32
        %k = arith.addi %a, %a : i32
        %hit = arith.cmpi eq, %n, %k : i32""",
    "a counter that a loop carries": """%zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %step = arith.constant 8 : i32
        %count = scf.for %i = %zero to %n step %step iter_args(%c = %zero) -> (i32) : i32 {
          %next = arith.addi %c, %one : i32
          scf.yield %next : i32
        }
        %k = arith.constant 300 : i32
        %hit = arith.cmpi eq, %count, %k : i32""",
    "a quotient": """%k = arith.constant 777 : i32
        %d = arith.divsi %n, %k : i32
        %hit = arith.cmpi eq, %d, %k : i32""",
    "a loaded label": """%k = arith.constant -1234 : i32
        %l = tt.load %q : !tt.ptr<i32>
        %hit = arith.cmpi eq, %l, %k : i32""",
    "two at once": """%k = arith.constant 5000 : i32
        %z = arith.constant 0.0 : f32
        %big = arith.cmpi sge, %n, %k : i32
        %zero = arith.cmpf ole, %x, %z : f32
        %hit = arith.andi %big, %zero : i1""",
    "three equalities, nested and negated": """%k = arith.constant 77 : i32
        %z = arith.constant 3.0 : f32
        %a = arith.cmpf une, %x, %z : f32
        %b = arith.cmpi ne, %k, %n : i32
        %other = arith.ori %a, %b : i1
        %hit = scf.if %other -> i1 {
          %no = arith.constant false
          scf.yield %no : i1
        } else {
          %l = tt.load %q : !tt.ptr<i32>
          %c = arith.cmpi eq, %l, %k : i32
          %true = arith.constant true
          %no = arith.constant false
          %d = arith.select %c, %true, %no : i1
          scf.yield %d : i1
        }""",
    **{
        f"{op} of two sizes": f"""%k = arith.constant 5000 : i32
            %d = arith.{op} %n, %m : i32
            %hit = arith.cmpi eq, %d, %k : i32"""
        for op in ("addi", "subi", "divsi")
    },
    "a whole number of tiles": """%k = arith.constant 4000 : i32
        %z = arith.constant 0 : i32
        %d = arith.remsi %n, %k : i32
        %whole = arith.cmpi eq, %d, %z : i32
        %some = arith.cmpi ne, %n, %z : i32
        %hit = arith.andi %whole, %some : i1""",
    "a tensor of one element": """%k = arith.constant dense<4200> : tensor<1xi32>
        %qs = tt.splat %q : !tt.ptr<i32> -> tensor<1x!tt.ptr<i32>>
        %l = tt.load %qs : tensor<1x!tt.ptr<i32>>
        %above = arith.cmpi sgt, %l, %k : tensor<1xi32>
        %hit = tt.unsplat %above : tensor<1xi1>""",
    "a NaN argument": "%hit = arith.cmpf uno, %x, %x : f32",
    "an infinite argument": """%k = arith.constant 0xFF800000 : f32
        %hit = arith.cmpf oeq, %x, %k : f32""",
    "a large grid": """%k = arith.constant 1000 : i32
        %g = tt.get_num_programs y : i32
        %hit = arith.cmpi sgt, %g, %k : i32""",
    "a sum": ROW + "\n" + REDUCED.replace("$", "addf"),
    "a maximum": ROW + "\n" + REDUCED.replace("$", "maxnumf"),
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_rare_condition_is_met_in_either_module(condition):
    plain = [OTHER]
    rare = [
        CONDITIONS[condition],
        "%v = arith.select %hit, %n, %m : i32",
        OTHER.replace("%m", "%v"),
    ]
    assert _check(plain, rare).verdict is _check(rare, plain).verdict is Verdict.DIFFERENT


def test_a_mask_reaches_a_program_far_off():
    body = """%k = arith.constant 64 : i32
        %far = arith.constant dense<{}> : tensor<64xi32>
        %id = tt.get_program_id x : i32
        %first = arith.muli %id, %k : i32
        %firsts = tt.splat %first : i32 -> tensor<64xi32>
        %j = arith.addi %firsts, %i : tensor<64xi32>
        %ns = tt.splat %n : i32 -> tensor<64xi32>
        %inside = arith.cmpi slt, %j, %ns : tensor<64xi32>
        %capped = arith.minsi %j, %far : tensor<64xi32>
        %v = arith.sitofp %capped : tensor<64xi32> to tensor<64xf32>
        tt.store %at, %v, %inside : tensor<64x!tt.ptr<f32>>"""
    before, after = ([ROW, body.format(limit)] for limit in (50_000, 60_000))
    assert _check(before, after).verdict is Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("hint", "verdict"), [("", Verdict.DIFFERENT), ("{tt.pointer_range = 32 : i32}", Verdict.SAME)]
)
def test_offsets_may_be_narrowed_only_within_a_promised_range(hint, verdict):
    body = """%wide = tt.load %q : !tt.ptr<i64>
        %narrow = arith.trunci %wide : i64 to i32
        %at = tt.addptr %p, {} : !tt.ptr<f32>, {}
        %r = tt.load %at : !tt.ptr<f32>"""
    before, after = (
        function(f"%p: !tt.ptr<f32> {hint}, %q: !tt.ptr<i64>", body.format(*offset), "f32")
        for offset in (("%wide", "i64"), ("%narrow", "i32"))
    )
    assert check(before, after).verdict is verdict


def test_data_lies_between_two_limits():
    clamp = """%k = arith.constant dense<{}> : tensor<64xf32>
        %half = arith.constant dense<0.5> : tensor<64xf32>
        %y = arith.mulf %row, %half : tensor<64xf32>
        %v = arith.minnumf %y, %k : tensor<64xf32>
        %finite = math.isfinite %row : tensor<64xf32>
        tt.store %at, %v, %finite : tensor<64x!tt.ptr<f32>>"""
    before, after = ([ROW, clamp.format(limit)] for limit in (448.0, 450.0))
    assert _check(before, after).verdict is Verdict.DIFFERENT


def test_inputs_grow_until_an_unrolled_loop_runs():
    loop = """%zero = arith.constant 0 : i32
        %step = arith.constant 300 : i32
        %rest = arith.remsi %n, %step : i32
        %most = arith.subi %n, %rest : i32
        %v = scf.for %i = %zero to %most step %step iter_args(%a = %m) -> i32 : i32 {{
          %b = arith.{} %a, %i : i32
          scf.yield %b : i32
        }}
        tt.store %q, %v : !tt.ptr<i32>"""
    assert _check([loop.format("addi")], [loop.format("subi")]).verdict is Verdict.DIFFERENT


def _unreachable(count):
    adds = "".join(f"%u{i} = arith.addi %n, %m : i32\n" for i in range(count))
    return f"%never = arith.cmpi ne, %n, %n : i32\nscf.if %never {{\n{adds}}}"


def test_what_no_trial_reached_is_listed_and_may_be_too_much():
    result = _check([STORE], [STORE, _unreachable(2)])
    (gap,) = result.gaps
    assert (result.verdict, gap.side, gap.position.line, gap.size) == (Verdict.SAME, "after", 5, 2)
    result = _check([STORE, _unreachable(4)], [STORE])
    assert result.reason == "no trial reached 4 of the 7 ops in the first @f"


def test_a_kernel_that_only_one_module_has():
    one = function_text(ARGUMENTS, STORE)
    modules = tritonx.parse(one), tritonx.parse(one + one.replace("@f", "@g"))
    for before, after in (modules, modules[::-1]):
        with pytest.raises(InterpreterError, match="@g"):
            check(before, after)
        assert check(before, after, kernel="f", trials=1).verdict is Verdict.SAME


def test_a_trial_that_breaks_an_assumption_proves_nothing():
    assumed = """%k = arith.constant 9 : i32
        %small = arith.cmpi slt, %n, %k : i32
        llvm.intr.assume %small : i1
        %v = arith.minsi %n, %k : i32"""
    before, after = ([assumed, OTHER.replace("%m", name)] for name in ("%v", "%n"))
    assert _check(before, after).verdict is Verdict.SAME
    assert "assumption" in _check(before, after, arguments={"arg3": 10}, trials=2).reason


def _returning(type, literal):
    return function("", f"%r = arith.constant {literal} : {type}", type)


@pytest.mark.parametrize(
    ("type", "first", "second", "options", "same"),
    [
        ("f32", "100.0", "100.5", {"rtol": 0.01}, True),
        ("f32", "100.0", "101.5", {"rtol": 0.01}, False),
        ("f32", "0.0", "0.5", {"atol": 0.5}, True),
        ("f32", "1.0", "0x7FC00000", {"atol": 1e30}, False),
        ("f32", "1.0", "0x7F800000", {"rtol": 1e30}, False),
        ("i32", "1000", "1001", {"rtol": 1, "atol": 9}, False),
        ("f8E4M3FN", "1.0", "1.125", {}, False),
        ("f8E4M3FN", "1.0", "1.125", {"rtol": 1e-6}, True),
        ("f8E4M3FN", "1.0", "1.25", {"rtol": 1e-6}, False),
        ("f8E5M2", "57344.0", "0x7C", {"rtol": 1e-6}, False),
    ],
)
def test_tolerances(type, first, second, options, same):
    result = check(_returning(type, first), _returning(type, second), trials=1, **options)
    assert (result.verdict is Verdict.SAME) == same


@pytest.mark.parametrize(("other", "close"), [("1.0000002", True), ("1.001", False)])
def test_a_difference_in_the_last_bits_is_marked(other, close):
    found = check(_returning("f32", "1.0"), _returning("f32", other)).difference
    assert found.within_last_bits == close


@pytest.mark.parametrize(
    ("op", "x", "y", "results"),
    [
        ("addf", 1, 2.0**-80, (1, 1 + 2.0**-23, 1, 1)),
        ("subf", -1, 2.0**-24, (-1 - 2.0**-23, -1, -1, -1 - 2.0**-23)),
        ("subf", 1, 1, (-0.0, 0.0, 0.0, 0.0)),
        ("mulf", 2.0**127, 2, (2.0**128 - 2.0**104, np.inf, 2.0**128 - 2.0**104, np.inf)),
        ("divf", 1, 3, tuple(n * 2.0**-25 for n in (11184810, 11184811, 11184810, 11184811))),
    ],
)
def test_rounding_modes(op, x, y, results):
    for mode, result in zip(("downward", "upward", "toward_zero", "to_nearest_away"), results):
        found = evaluate("%x: f32, %y: f32", f"%r = arith.{op} %x, %y {mode} : f32", "f32", x, y)
        assert found.tobytes() == np.float32(result).tobytes(), mode


def test_narrow_indices_have_no_sign():
    body = """%from = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
        %i = arith.constant dense<200> : tensor<2xi8>
        %r = tt.gather %from[%i] {axis = 0 : i32}
          : (tensor<512xi32>, tensor<2xi8>) -> tensor<2xi32>"""
    assert evaluate("", body, "tensor<2xi32>").tolist() == [200, 200]


def test_values_are_freed_after_their_last_use():
    type, x = "tensor<65536xf32>", np.ones(1 << 16, np.float32)
    adds = "".join(f"%v{i + 1} = arith.addf %v{i}, %v0 : {type}\n" for i in range(100))
    tracemalloc.start()
    result = evaluate(f"%v0: {type}", adds.replace("%v100", "%r"), type, x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (result == 101).all()
    assert peak < 20 * x.nbytes


def test_pointers_from_a_table_do_not_overlap():
    """Prefetching swaps a store and a load, which is sound only for different addresses."""
    pointers = """%one = arith.constant 1 : i32
        %next = tt.addptr %table, %one : !tt.ptr<i64>, i32
        %i = tt.load %table : !tt.ptr<i64>
        %j = tt.load %next : !tt.ptr<i64>
        %a = tt.int_to_ptr %i : i64 -> !tt.ptr<f32>
        %b = tt.int_to_ptr %j : i64 -> !tt.ptr<f32>"""
    store, load = "tt.store %a, %x : !tt.ptr<f32>", "%r = tt.load %b : !tt.ptr<f32>"
    before, after = (
        function("%table: !tt.ptr<i64>, %x: f32", "\n".join((pointers, *order)), "f32")
        for order in ((store, load), (load, store))
    )
    assert check(before, after).verdict is Verdict.SAME
