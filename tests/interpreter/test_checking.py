"""What `check` counts as a difference, and when it cannot tell."""

import numpy as np
import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp, TensorType, i32
from xdsl.ir import Block

from tests.interpreter.snippets import function
from tritonx.interpreter import InterpreterError, Verdict, check, run_kernel

ARGUMENTS = "%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %x: f32, %y: f32, %n: i32"
STORE_X, STORE_Y = "tt.store %p, %x : !tt.ptr<f32>", "tt.store %p, %y : !tt.ptr<f32>"
STORE_ELSEWHERE = "tt.store %q, %y : !tt.ptr<f32>"
LOAD, COPY = "%l = tt.load %p : !tt.ptr<f32>", "tt.store %q, %l : !tt.ptr<f32>"
VOLATILE = "%v = tt.load %q {isVolatile = true} : !tt.ptr<f32>"
ATOMIC = "%a = tt.atomic_rmw exch, acq_rel, gpu, %q, %x : (!tt.ptr<f32>, f32) -> f32"
PRINT = 'tt.print "x" {hex = false, isSigned = array<i32: 0>} : %x : f32'
FOREVER = """%yes = arith.constant true
    scf.while : () -> () { scf.condition(%yes) } do { scf.yield }"""
IMPURE = """%e = tt.extern_elementwise %x {libname = "", libpath = "", pure = false, symbol = "s"}
    : (f32) -> f32"""
LOW_BYTE = """%b = tt.bitcast %p : !tt.ptr<f32> -> !tt.ptr<i8>
    %seven = arith.constant 7 : i8
    tt.store %b, %seven : !tt.ptr<i8>"""


def _check(before, after, **options):
    return check(*(function(ARGUMENTS, "\n".join(body)) for body in (before, after)), **options)


def _constant_store(literal):
    return [f"%c = arith.constant {literal} : f32", "tt.store %p, %c : !tt.ptr<f32>"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([STORE_X, STORE_ELSEWHERE], [STORE_ELSEWHERE, STORE_X]),
        ([STORE_Y, STORE_X], [STORE_X]),
        ([LOAD, STORE_X], [STORE_X]),
        ([STORE_Y, LOAD, COPY], [STORE_Y, STORE_ELSEWHERE]),
        ([*_constant_store("0x7FC00000"), PRINT], [*_constant_store("0xFFC00001"), PRINT]),
    ],
)
def test_the_same(before, after):
    assert _check(before, after).verdict is Verdict.SAME


@pytest.mark.parametrize(
    ("before", "after", "subject"),
    [
        ([STORE_X], [STORE_Y], "arg0[0]"),
        ([STORE_X], [], "arg0[0]"),
        ([], [STORE_ELSEWHERE], "arg1[0]"),
        ([LOAD, STORE_X, COPY], [STORE_X, LOAD, COPY], "arg1[0]"),
        ([STORE_X], [STORE_X, LOW_BYTE], "arg0[0]"),
        (_constant_store("0.0"), _constant_store("-0.0"), "arg0[0]"),
        ([ATOMIC], [ATOMIC, ATOMIC.replace("%a", "%b")], "ordered effect 2"),
        ([ATOMIC], [ATOMIC.replace("acq_rel", "relaxed")], "ordered effect 1"),
        ([STORE_X, VOLATILE], [STORE_X], "ordered effect 1"),
        ([PRINT, ATOMIC], [ATOMIC, PRINT], "ordered effect 1"),
        ([PRINT], [PRINT.replace("%x", "%y")], "ordered effect 1, print 'x'"),
    ],
)
def test_different(before, after, subject):
    assert _check(before, after).difference.subject == subject


def test_a_difference_has_both_values_and_places():
    result = _check([STORE_X], [LOAD, STORE_Y], arguments={"arg2": 1.5, "arg3": 2}, seed=9)
    before, after = result.difference.before, result.difference.after
    assert (result.verdict, result.seed) == (Verdict.DIFFERENT, 9)
    assert (before.value, before.op, before.position.line) == ("1.5", "tt.store", 2)
    assert (after.value, after.position.line) == ("2.0", 3)


def test_a_result_holds_plain_numbers():
    result = _check([STORE_X], [STORE_Y], seed=np.int64(1), arguments={"arg4": np.int32(3)})
    found = result.difference
    numbers = [result.seed, result.trials, result.values, found.trial, *found.program_id]
    assert {type(number) for number in numbers} == {int}
    assert [type(value) for value in found.arguments.values()] == [float, float, int]


def test_results_are_compared():
    first, second = (
        function("%x: i32, %y: i32", f"%r = arith.subi {operands} : i32", "i32")
        for operands in ("%x, %y", "%y, %x")
    )
    assert check(first, second).difference.subject == "result 0"


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ([LOAD], [], "nothing observable"),
        (_constant_store("0x7FC00000"), None, "is NaN"),
        ([STORE_X, FOREVER], None, "step limit"),
        ([STORE_X], [STORE_X, FOREVER], "second module does not end"),
        ([STORE_X, IMPURE], None, "not supported"),
    ],
)
def test_cannot_tell(before, after, reason):
    result = _check(before, before if after is None else after, max_steps=500)
    assert result.verdict is Verdict.UNKNOWN
    assert reason in result.reason


def test_a_store_that_never_ran_is_named():
    body = [STORE_X, "%no = arith.constant false", "tt.store %q, %x, %no : !tt.ptr<f32>"]
    ((name, position),) = _check(body, body).unreached
    assert (name, position.line) == ("tt.store", 4)


def test_scalars_respect_their_divisibility():
    arguments = "%n: i32 {tt.divisibility = 16 : i32}"
    first, second = (
        function(arguments, f"%c = arith.constant {c} : i32\n%r = arith.remsi %n, %c : i32", "i32")
        for c in (16, 1)
    )
    assert check(first, second, trials=30).verdict is Verdict.SAME
    assert check(first, second, arguments={"arg0": 17}).verdict is Verdict.DIFFERENT


def test_a_loop_with_a_long_step_makes_several_trips():
    loop = """%zero = arith.constant 0 : i32
        %step = arith.constant 65536 : i32
        %r = scf.for %i = %zero to %n step %step iter_args(%last = %zero) -> i32 : i32 {{
          scf.yield {} : i32
        }}"""
    first, second = (function("%n: i32", loop.format(name), "i32") for name in ("%i", "%zero"))
    assert check(first, second, trials=1).verdict is Verdict.DIFFERENT


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arguments": {"width": 1}}, "no argument is named 'width'"),
        ({"arguments": {"arg4": 0.5}}, "has type i32, and cannot be 0.5"),
        ({"arguments": {"arg4": 2**32}}, "cannot be 4294967296"),
        ({"arguments": {"arg0": 1}}, "cannot be 1"),
        ({"kernel": "g"}, "no function is named 'g'"),
        ({"trials": 0}, "must be positive"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InterpreterError, match=message):
        _check([STORE_X], [STORE_X], **options)


def test_signatures_must_agree():
    with pytest.raises(InterpreterError, match="another signature"):
        check(function("%x: i32", ""), function("%x: i64", ""))


def test_a_module_built_with_xdsls_own_ops():
    def built(combine):
        function = func.FuncOp("f", ([i32], [i32]))
        with ImplicitBuilder(function.body) as (n,):
            zero, one = (arith.ConstantOp.from_int_and_width(each, i32) for each in (0, 1))
            loop = scf.ForOp(zero, n, one, [n], Block(arg_types=[i32, i32]))
            with ImplicitBuilder(loop.body) as (index, total):
                scf.YieldOp(combine(total, index))
            func.ReturnOp(loop)
        return ModuleOp([function])

    adding = built(arith.AddiOp)
    assert run_kernel(adding, 1, 4) == [10]
    assert check(adding, adding, trials=2).verdict is Verdict.SAME
    assert check(adding, built(arith.SubiOp)).verdict is Verdict.DIFFERENT
    assert any(isinstance(op, arith.AddiOp) for op in adding.walk())


def test_a_tensor_of_dynamic_shape_cannot_be_made_up():
    host = ModuleOp([func.FuncOp("f", ([TensorType(i32, [DYNAMIC_INDEX])], []))])
    host.body.block.first_op.body.block.add_op(func.ReturnOp())
    assert "dynamic shape" in check(host, host).reason
