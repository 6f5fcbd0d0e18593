"""The default trials include loops without trips, negative integers, and other edge cases."""

import numpy as np
import pytest

import tritonx
from tests.interpreter.snippets import function
from tritonx.interpreter import Verdict, check, run_kernel

ARGUMENTS = "%p: !tt.ptr<i32>, %q: !tt.ptr<i32>, %n: i32, %m: i32"
ALIGNED = ARGUMENTS.replace(": i32", ": i32 {tt.divisibility = 16 : i32}")
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : i32\n" for n in (0, 1, 2, 63, 64, 1000))
LOOP = """%v = scf.for %i = {} to {} step %c1 iter_args(%a = %c2) -> i32 : i32 {{
      scf.yield %c1 : i32
    }}
    tt.store %p, $ : !tt.ptr<i32>"""
LOOPS = {
    "argument": LOOP.format("%c0", "%n"),
    "start": LOOP.format("%n", "%c1000"),
    "one more": "%e = arith.addi %n, %c1 : i32\n" + LOOP.format("%c0", "%e"),
    "tiles": "%s = arith.addi %n, %c63 : i32\n%e = arith.divsi %s, %c64 : i32\n"
    + LOOP.format("%c0", "%e"),
    "maximum": "%e = arith.maxui %n, %m : i32\n" + LOOP.format("%c0", "%e"),
    "loaded": "%l = tt.load %q : !tt.ptr<i32>\n%e = arith.muli %l, %l : i32\n"
    + LOOP.format("%c0", "%e"),
    "inner": "scf.for %j = %c0 to %m step %c1 : i32 {\n" + LOOP.format("%c0", "%n") + "}",
    "while": """%k, %v = scf.while (%i = %c0, %a = %c2) : (i32, i32) -> (i32, i32) {
          %go = arith.cmpi ult, %i, %n : i32
          scf.condition(%go) %i, %a : i32, i32
        } do {
        ^body(%j: i32, %b: i32):
          %next = arith.addi %j, %c1 : i32
          scf.yield %next, %c1 : i32, i32
        }
        tt.store %p, $ : !tt.ptr<i32>""",
}


def _verdicts(signature, body, before, after, **options):
    """Over several seeds, with each word in place of the `$` in the body."""
    modules = [function(signature, CONSTANTS + body.replace("$", w)) for w in (before, after)]
    return {check(*modules, seed=seed, **options).verdict for seed in range(3)}


@pytest.mark.parametrize("arguments", [ARGUMENTS, ALIGNED], ids=["any", "aligned"])
@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_makes_no_trip(loop, arguments):
    assert _verdicts(arguments, LOOPS[loop], "%v", "%c1") == {Verdict.DIFFERENT}


def test_a_fixed_number_of_trials_includes_the_edge_cases():
    assert _verdicts(ALIGNED, LOOPS["argument"], "%v", "%c1", trials=9) == {Verdict.DIFFERENT}


def test_a_given_bound_stays():
    verdicts = _verdicts(ARGUMENTS, LOOPS["argument"], "%v", "%c1", arguments={"arg2": 3})
    assert verdicts == {Verdict.SAME}


def test_a_bound_that_is_assumed_positive_is_no_edge_case():
    body = "%ok = arith.cmpi sgt, %n, %c0 : i32\nllvm.intr.assume %ok : i1\n" + LOOPS["argument"]
    assert _verdicts(ARGUMENTS, body, "%v", "%c1") == {Verdict.SAME}


def test_a_trial_without_trips_does_not_vouch_for_an_endless_loop():
    body = """%e = arith.addi %n, %c1 : i32
        scf.for %i = %c0 to %e step %c0 : i32 {}
        tt.store %p, $ : !tt.ptr<i32>"""
    assert _verdicts(ARGUMENTS, body, "%m", "%m") == {Verdict.UNKNOWN}


@pytest.mark.parametrize("type", ["i8", "i16", "i32"])
def test_integers_in_memory_are_negative(type):
    body = f"""%l = tt.load %q : !tt.ptr<{type}>
        %v = arith.$ %l : {type} to i64
        tt.store %p, %v : !tt.ptr<i64>"""
    arguments = f"%p: !tt.ptr<i64>, %q: !tt.ptr<{type}>"
    assert _verdicts(arguments, body, "extsi", "extui") == {Verdict.DIFFERENT}


def test_integers_in_memory_use_their_high_bits():
    body = """%l = tt.load %q : !tt.ptr<i32>
        %short = arith.trunci %l : i32 to i16
        %v = arith.extsi %short : i16 to i32
        tt.store %p, $ : !tt.ptr<i32>"""
    assert _verdicts(ARGUMENTS, body, "%l", "%v") == {Verdict.DIFFERENT}


@pytest.mark.parametrize("arguments", [ARGUMENTS, ALIGNED], ids=["any", "aligned"])
@pytest.mark.parametrize(("before", "after"), [("divsi", "divui"), ("maxsi", "maxui")])
def test_scalars_are_negative(before, after, arguments):
    body = "%v = arith.$ %n, %m : i32\ntt.store %p, %v : !tt.ptr<i32>"
    assert _verdicts(arguments, body, before, after) == {Verdict.DIFFERENT}


def test_a_scalar_is_negative_while_a_loop_runs():
    body = """scf.for %i = %c0 to %n step %c1 : i32 {
          %v = arith.$ %m, %c1 : i32
          tt.store %p, %v : !tt.ptr<i32>
        }"""
    assert _verdicts(ARGUMENTS, body, "shrsi", "shrui") == {Verdict.DIFFERENT}


def test_a_kernel_need_not_end_for_a_negative_size():
    body = """scf.for unsigned %i = %c0 to %n step %c1 : i32 {}
        tt.store %p, $ : !tt.ptr<i32>"""
    assert _verdicts(ARGUMENTS, body, "%m", "%m", max_steps=2000) == {Verdict.SAME}


@pytest.mark.parametrize(
    "choice",
    ["%at = arith.cmpi eq, %id, %c1000 : i32", "%at = arith.cmpi eq, %far, %c1 : i32"],
    ids=["singled out", "distant"],
)
def test_programs_far_from_the_first(choice):
    body = f"""%id = tt.get_program_id y : i32
        %row = arith.divsi %id, %c1000 : i32
        %far = arith.minui %row, %c1 : i32
        {choice}
        %v = arith.select %at, $, %c0 : i32
        tt.store %p, %v : !tt.ptr<i32>"""
    assert _verdicts(ARGUMENTS, body, "%c1", "%c2") == {Verdict.DIFFERENT}


def test_the_first_program_whose_loop_makes_a_trip():
    body = """%id = tt.get_program_id x : i32
        %row = arith.muli %id, %c64 : i32
        %blocks = arith.divsi %row, %c1000 : i32
        %limit = arith.addi %c1000, %c64 : i32
        scf.for %i = %c0 to %blocks step %c1 : i32 {
          %near = arith.cmpi ult, %row, %limit : i32
          tt.store %p, $, %near : !tt.ptr<i32>
        }
        tt.store %q, %c0 : !tt.ptr<i32>"""
    assert _verdicts(ARGUMENTS, body, "%c1", "%c2", trials=20) == {Verdict.DIFFERENT}


FLOATS = "%p: !tt.ptr<f32>, %q: !tt.ptr<f32>"
ROW = """%i = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
    %zero = arith.constant dense<0.0> : tensor<1024xf32>
    %ps = tt.splat %p : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
    %qs = tt.splat %q : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
    %to = tt.addptr %ps, %i : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
    %from = tt.addptr %qs, %i : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
    """


def test_floats_in_memory_are_not_all_finite():
    body = f"""{ROW}%l = tt.load %from : tensor<1024x!tt.ptr<f32>>
        %v = arith.$ %l, %zero : tensor<1024xf32>
        tt.store %to, %v : tensor<1024x!tt.ptr<f32>>"""
    assert _verdicts(FLOATS, body, "maxnumf", "maximumf") == {Verdict.DIFFERENT}


@pytest.mark.parametrize(
    ("stored", "verdict"), [("", Verdict.DIFFERENT), (", %inside", Verdict.SAME)]
)
def test_a_value_that_a_mask_hid_is_not_cancelled_by_a_zero(stored, verdict):
    body = f"""{ROW}%gap = arith.constant dense<500> : tensor<1024xi32>
        %inside = arith.cmpi ne, %i, %gap : tensor<1024xi32>
        %l = tt.load %from$ : tensor<1024x!tt.ptr<f32>>
        %product = arith.mulf %l, %zero : tensor<1024xf32>
        %v = arith.addf %product, %zero : tensor<1024xf32>
        tt.store %to, %v{stored} : tensor<1024x!tt.ptr<f32>>"""
    assert _verdicts(FLOATS, body, ", %inside, %zero", "") == {verdict}


def test_a_loop_makes_no_trip_in_a_branch_that_only_far_programs_take():
    body = f"""%id = tt.get_program_id x : i32
        %far = arith.cmpi sge, %id, %c1000 : i32
        scf.if %far {{ {LOOPS["argument"]} }}
        tt.store %q, %m : !tt.ptr<i32>"""
    assert _verdicts(ALIGNED, body, "%v", "%c1") == {Verdict.DIFFERENT}


def test_a_comparison_that_nothing_uses_gets_no_trials():
    store = "tt.store %p, %n : !tt.ptr<i32>"
    plain, unused = (
        function(ARGUMENTS, CONSTANTS + more + store)
        for more in ("", "%t = arith.cmpi sle, %n, %c1000 : i32\n%u = arith.andi %t, %t : i1\n")
    )
    assert check(unused, plain).trials == check(plain, plain).trials


def test_a_loop_of_branches_grows_no_more_than_it_needs_to():
    body = """cf.br ^test(%c0 : i32)
    ^test(%i: i32):
      %go = arith.cmpi slt, %i, %n : i32
      cf.cond_br %go, ^body, ^end
    ^body:
      tt.store %p, %i : !tt.ptr<i32>
      %next = arith.addi %i, %c1 : i32
      cf.br ^test(%next : i32)
    ^end:"""
    module = function(ARGUMENTS, CONSTANTS + body)
    result = check(module, module)
    assert result.verdict is Verdict.SAME and result.values < 100 * result.trials


def test_a_combiner_that_is_a_call_takes_a_step_for_many_elements():
    module = tritonx.parse(
        """tt.func private @add(%a: f32, %b: f32) -> f32 {
          %c = arith.addf %a, %b : f32
          tt.return %c : f32
        }
        tt.func @f(%x: tensor<4096xf32>) -> f32 {
          %r = "tt.reduce"(%x) <{axis = 0 : i32}> ({
          ^bb0(%a: f32, %b: f32):
            %c = tt.call @add(%a, %b) : (f32, f32) -> f32
            tt.reduce.return %c : f32
          }) : (tensor<4096xf32>) -> f32
          tt.return %r : f32
        }"""
    )
    assert run_kernel(module, 1, np.ones(4096, np.float32), max_steps=100) == [4096]
