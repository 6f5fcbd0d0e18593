"""Pairs whose values agree in an ordinary run on the CPU, but would not on a GPU."""

import numpy as np
import pytest

import tritonx
from tests.interpreter.snippets import function, function_text
from tritonx.interpreter import Verdict, check, run_kernel

ALIGNED = "{tt.divisibility = 16 : i32}"
ARGUMENTS = (
    f"%p: !tt.ptr<f32> {ALIGNED}, %q: !tt.ptr<f32> {ALIGNED}, %k: !tt.ptr<i32> {ALIGNED}, "
    "%n: i32, %m: i32, %w: i64"
)
TYPES = {"!I": "256xi32", "!F": "256xf32", "!P": "256x!tt.ptr<f32>", "!K": "256x!tt.ptr<i32>"}
PRELUDE = """%i = tt.make_range {start = 0 : i32, end = 256 : i32} : !I
    %zero = arith.constant dense<0.0> : !F
    %c0 = arith.constant 0 : i32
    %ns = tt.splat %n : i32 -> !I
    %inside = arith.cmpi slt, %i, %ns : !I
    %ps = tt.splat %p : !tt.ptr<f32> -> !P
    %qs = tt.splat %q : !tt.ptr<f32> -> !P
    %ks = tt.splat %k : !tt.ptr<i32> -> !K
    %out = tt.addptr %ps, %i : !P, !I
    %in = tt.addptr %qs, %i : !P, !I
    %ints = tt.addptr %ks, %i : !K, !I
    """
GATHER = """
    %at = tt.addptr %qs, %j : !P, !I
    %v = tt.load %at : !P
    tt.store %out, %v : !P"""


def kernel(body, arguments=ARGUMENTS):
    body = PRELUDE + body
    for name, type in TYPES.items():
        body = body.replace(name, f"tensor<{type}>")
    return function(arguments, body)


def variants(body, before, after, **options):
    """Checks the body with each word in place of its `$`."""
    return check(*(kernel(body.replace("$", word)) for word in (before, after)), **options)


def line_of(observation, body):
    return function_text("", PRELUDE + body).splitlines()[observation.position.line - 1]


def hint(**facts):
    entries = (f"tt.{name} = dense<{n}> : tensor<1xi32>" for name, n in facts.items())
    return f"{{{', '.join(entries)}}}"


def reduced(combine, value="%x"):
    return f"""%all = "tt.reduce"({value}) <{{axis = 0 : i32}}> ({{
        ^bb0(%a: f32, %b: f32):
          %s = arith.{combine} %a, %b : f32
          tt.reduce.return %s : f32
        }}) : (!F) -> f32
        %alls = tt.splat %all : f32 -> !F"""


FALSE_HINTS = {
    "contiguity": ("%j = tt.load %ints $ : !K" + GATHER, hint(contiguity=4, divisibility=4)),
    "divisibility": ("%j = arith.addi %i, %ns $ : !I" + GATHER, hint(divisibility=16)),
    "constancy of a mask": (
        "%j = arith.cmpi slt, %i, %ns $ : !I\ntt.store %out, %zero, %j : !P",
        hint(constancy=4),
    ),
    "constancy of data": (
        "%j = arith.muli %i, %ns $ : !I\ntt.store %ints, %j : !K",
        hint(constancy=4),
    ),
}


@pytest.mark.parametrize("kind", FALSE_HINTS)
def test_a_new_false_hint_is_named(kind):
    body, false_hint = FALSE_HINTS[kind]
    found = variants(body, "", false_hint).difference
    assert found.faulty == "after"
    assert "$" in line_of(found.before, body)


@pytest.mark.parametrize("kind", FALSE_HINTS)
def test_a_hint_about_the_inputs_is_a_promise(kind):
    body, promise = FALSE_HINTS[kind]
    verdict = variants(body, promise, promise).verdict
    assert verdict is (Verdict.UNKNOWN if kind == "constancy of data" else Verdict.SAME)


def test_a_hint_that_no_input_makes_true_is_a_fault():
    body = "%j = arith.addi %i, %i $ : !I" + GATHER
    assert variants(body, *[hint(contiguity=4, divisibility=4)] * 2).difference.faulty == "before"


@pytest.mark.parametrize("argument", ["%n: i32", "%p: !tt.ptr<f32>"])
def test_a_new_hint_on_an_argument_is_false(argument):
    plain = ARGUMENTS.replace(f"{argument} {ALIGNED}", argument)
    hinted = plain.replace(argument, f"{argument} {ALIGNED}")
    body = "tt.store %out, %zero" + ", %inside" * (argument == "%n: i32") + " : !P"
    found = check(kernel(body, plain), kernel(body, hinted)).difference
    assert (found.faulty, found.before.op) == ("after", "tt.func")
    assert check(kernel(body, hinted), kernel(body, plain)).verdict is Verdict.SAME


BELOW_ZERO = """%c = arith.constant dense<64> : !I
    %d = arith.subi %i, %c : !I
    %j = arith.$ %d, %c : !I"""


@pytest.mark.parametrize("op", ["remsi", "divsi"])
def test_tritons_axis_info_is_false_below_zero(op):
    assert variants(BELOW_ZERO + GATHER, op, op).difference.before.op == f"arith.{op}"
    masked = GATHER.replace("%at :", "%at, %on, %zero :")
    body = BELOW_ZERO + "\n%on = arith.cmpi sge, %i, %c : !I" + masked
    assert variants(body, op, op).verdict is Verdict.SAME


FLOAT_GUARDS = {
    "an epsilon": (
        f"""%square = arith.mulf %x, %x : !F
        {reduced("addf", "%square")}
        %epsilon = arith.constant dense<$> : !F
        %sum = arith.addf %alls, %epsilon : !F
        %v = arith.divf %x, %sum : !F""",
        *("1.0e-12", "0.0"),
    ),
    "a row of -inf": (
        f"""{reduced("maxnumf")}
        %least = arith.constant dense<-1.0e30> : !F
        %safe = arith.maxnumf %alls, %least : !F
        %d = arith.subf %x, $ : !F
        %v = math.exp %d : !F""",
        *("%safe", "%alls"),
    ),
    "a row of one value": (
        f"""{reduced("maxnumf")}
        %d = arith.subf %x, %alls : !F
        %e = math.exp %x : !F
        %one = arith.constant dense<1.0> : !F
        %spread = arith.mulf %d, %d : !F
        {reduced("addf", "%spread").replace("%all", "%sum")}
        %epsilon = arith.constant dense<$> : !F
        %total = arith.addf %sums, %epsilon : !F
        %v = arith.divf %d, %total : !F""",
        *("1.0e-12", "0.0"),
    ),
    "the maximum in a softmax": (
        f"""{reduced("maxnumf")}
        %d = arith.subf %x, $ : !F
        %e = math.exp %d : !F
        {reduced("addf", "%e").replace("%all", "%sum")}
        %v = arith.divf %e, %sums : !F""",
        *("%alls", "%zero"),
    ),
}


@pytest.mark.parametrize("guard", FLOAT_GUARDS)
def test_a_dropped_guard_shows_whatever_the_tolerance(guard):
    body, *words = FLOAT_GUARDS[guard]
    body = f"%x = tt.load %in : !P\n{body}\ntt.store %out, %v : !P"
    assert variants(body, *words, rtol=1e-2, atol=1e-4).verdict is Verdict.DIFFERENT


@pytest.mark.parametrize(("there", "back"), [(2.0**-20, 2.0**20), (2.0**20, 2.0**-20)])
def test_floats_at_the_ends_of_their_range(there, back):
    body = f"""%x = tt.load %in : !P
        %there = arith.constant dense<{there:.17e}> : !F
        %back = arith.constant dense<{back:.17e}> : !F
        %y = arith.mulf %x, %there : !F
        %z = arith.mulf %y, %back : !F
        tt.store %out, $ : !P"""
    assert variants(body, "%x", "%z").verdict is Verdict.DIFFERENT


def test_a_tie_in_a_reduction_may_go_either_way():
    body = """%x = tt.load %in : !P
        %best:2 = "tt.reduce"(%x, %i) <{axis = 0 : i32}> ({
        ^bb0(%a: f32, %ai: i32, %b: f32, %bi: i32):
          %less = arith.cmpf olt, %a, %b : f32
          %tie = arith.cmpf oeq, %a, %b : f32
          %later = arith.cmpi sgt, %ai, %bi : i32
          %yields = arith.andi %tie, %later : i1
          %stable = arith.ori %less, %yields : i1
          %c = arith.select $, %b, %a : f32
          %ci = arith.select $, %bi, %ai : i32
          tt.reduce.return %c, %ci : f32, i32
        }) : (!F, !I) -> (f32, i32)
        tt.store %k, %best#1 : !tt.ptr<i32>"""
    assert "backwards" in variants(body, "%stable", "%less").difference.edge_case


NARROWED = {
    "an argument": "%narrow = arith.trunci %w : i64 to i32\n%wide = arith.addi %w, %w0 : i64",
    "a product": """%narrow = arith.muli %n, %m : i32
        %a = arith.extsi %n : i32 to i64
        %b = arith.extsi %m : i32 to i64
        %wide = arith.muli %a, %b : i64""",
    "a row's offset": """%id = tt.get_program_id x : i32
        %size = arith.constant 4096 : i32
        %narrow = arith.muli %id, %size : i32
        %a = arith.extsi %id : i32 to i64
        %b = arith.extsi %size : i32 to i64
        %wide = arith.muli %a, %b : i64""",
}


@pytest.mark.parametrize("what", NARROWED)
def test_narrowing_shows_at_large_sizes_and_widening_does_not(what):
    body = f"""%w0 = arith.constant 0 : i64
        {NARROWED[what]}
        %extended = arith.extsi %narrow : i32 to i64
        %at = tt.addptr %k, $ : !tt.ptr<i32>, i64
        tt.store %at, %c0 : !tt.ptr<i32>"""
    assert variants(body, "%wide", "%extended").verdict is Verdict.DIFFERENT
    if what != "an argument":
        widened = body.replace("%wide = arith.muli %a, %b : i64", "")
        assert (
            check(
                kernel(widened.replace("$", "%extended")), kernel(body.replace("$", "%wide"))
            ).verdict
            is Verdict.SAME
        )


def test_the_second_group_of_a_large_grid():
    body = """%id = tt.get_program_id x : i32
        %c8 = arith.constant 8 : i32
        %c256 = arith.constant 256 : i32
        %columns = arith.divsi %m, %c256 : i32
        %in_group = arith.muli %columns, %c8 : i32
        %group = arith.divsi %id, %in_group : i32
        %row = arith.muli %group, $ : i32
        tt.store %k, %row : !tt.ptr<i32>"""
    assert variants(body, "%c8", "%c256").verdict is Verdict.DIFFERENT


def test_a_loop_that_is_empty_for_one_relation_of_its_inputs():
    body = """%c1 = arith.constant 1 : i32
        %c5 = arith.constant 5 : i32
        %d = arith.subi %n, %m : i32
        %e = arith.subi %d, %c5 : i32
        %end = math.absi %e : i32
        %v = scf.for %t = %c0 to %end step %c1 iter_args(%a = %c5) -> i32 : i32 {
          scf.yield %c1 : i32
        }
        tt.store %k, $ : !tt.ptr<i32>"""
    assert variants(body, "%v", "%c1").verdict is Verdict.DIFFERENT


def test_a_load_past_all_that_the_first_module_touches():
    body = "%v = tt.load %in$ : !P\ntt.store %out, %v, %inside : !P"
    assert variants(body, ", %inside", "").difference.after.value == "read"
    assert variants(body, "", ", %inside").verdict is Verdict.SAME


UNDEFINED = {
    "masked lanes": ("%v = tt.load %in, %inside$ : !P\ntt.store %out, %v : !P", ", %zero", ""),
    "poison": ("%u = ub.poison : !F\ntt.store %out, $ : !P", "%zero", "%u"),
    "a division by zero": (
        "%u = arith.divsi %n, %c0 : i32\ntt.store %k, $ : !tt.ptr<i32>",
        *("%c0", "%u"),
    ),
}


@pytest.mark.parametrize("what", UNDEFINED)
def test_an_undefined_value_is_no_zero(what):
    body, defined, undefined = UNDEFINED[what]
    assert variants(body, defined, undefined).verdict is Verdict.DIFFERENT
    assert variants(body, undefined, defined).verdict is Verdict.SAME


def test_a_new_promise_not_to_overflow():
    body = """%x = tt.load %ints : !K
        %v = arith.muli %x, %x $ : !I
        tt.store %ints, %v : !K"""
    assert "nsw" in variants(body, "", "overflow<nsw>").difference.after.value


def _orders(*ops, order):
    return check(*(kernel("\n".join(each)) for each in (ops, [ops[i] for i in order])))


LOAD, KEEP = "%v = tt.load %in : !P", "%j = arith.bitcast %v : !F to !I\ntt.store %ints, %j : !K"


def test_two_arguments_may_be_one_tensor():
    found = _orders("tt.store %out, %zero : !P", LOAD, KEEP, order=(1, 0, 2)).difference
    assert found.edge_case == "arg1 and arg0 are the same tensor"


@pytest.mark.parametrize(
    ("semantic", "may_rise", "may_sink"),
    [("relaxed", True, True), ("acquire", False, True), ("release", True, False)],
)
def test_a_load_crosses_only_what_does_not_order_it(semantic, may_rise, may_sink):
    fence = f"%a = tt.atomic_rmw exch, {semantic}, gpu, %k, %n : (!tt.ptr<i32>, i32) -> i32"
    store = "tt.store %out, %v : !P"
    assert (_orders(fence, LOAD, store, order=(1, 0, 2)).difference is None) == may_rise
    assert (_orders(LOAD, fence, store, order=(1, 0, 2)).difference is None) == may_sink


def test_a_load_may_not_rise_above_the_barrier_after_a_store():
    ops = "tt.store %in, %zero : !P", "gpu.barrier", LOAD, KEEP
    assert _orders(*ops, order=(0, 2, 1, 3)).difference.faulty == "after"


def test_any_element_of_a_store_may_win():
    body = """%last = arith.constant dense<255> : !I
        tt.store %ks, $ : !K"""
    assert "several" in variants(body, "%last", "%i").difference.after.value


def _blocked(per_thread, warps=4):
    return (
        f"#ttg.blocked<{{sizePerThread = [{per_thread}], threadsPerWarp = [32], "
        f"warpsPerCTA = [{warps}], order = [0]}}>"
    )


def _ttgir(arguments, body, result=None, warps=4):
    attributes = f'"ttg.num-warps" = {warps} : i32, "ttg.threads-per-warp" = 32 : i32'
    return tritonx.parse(
        f"module attributes {{{attributes}}} {{ {function_text(arguments, body, result)} }}"
    )


def test_reading_back_in_another_layout_needs_a_barrier():
    def reading_back(per_thread, between=""):
        lines = []
        for name, layout in (("a", _blocked(1)), ("b", _blocked(per_thread))):
            ints, pointers = (f"tensor<512x{each}, {layout}>" for each in ("i32", "!tt.ptr<i32>"))
            lines += [f"%i{name} = tt.make_range {{start = 0 : i32, end = 512 : i32}} : {ints}"]
            for base in "pq":
                lines += [
                    f"%{base}s{name} = tt.splat %{base} : !tt.ptr<i32> -> {pointers}",
                    f"%{base}{name} = tt.addptr %{base}s{name}, %i{name} : {pointers}, {ints}",
                ]
            if name == "a":
                lines += [f"tt.store %pa, %ia : {pointers}", between]
        lines += [f"%v = tt.load %pb : {pointers}", f"tt.store %qb, %v : {pointers}"]
        return _ttgir("%p: !tt.ptr<i32>, %q: !tt.ptr<i32>", "\n".join(lines))

    found = check(reading_back(1), reading_back(4)).difference
    assert (found.faulty, found.before.op, found.after.op) == ("after", "tt.store", "tt.load")
    assert check(reading_back(1), reading_back(4, "gpu.barrier")).verdict is Verdict.SAME


def test_a_reshape_that_may_reorder_moves_no_data():
    def reshaping(per_thread, flag="allow_reorder"):
        old, new = (f"tensor<64xi32, {_blocked(n, 1)}>" for n in (2, per_thread))
        return _ttgir(f"%v: {old}", f"%r = tt.reshape %v {flag} : {old} -> {new}", new, 1)

    (moved,) = run_kernel(reshaping(1), 1, np.arange(64, dtype=np.int32))
    assert moved.tolist() == [*range(0, 64, 2), *range(1, 64, 2)]
    assert check(reshaping(2, ""), reshaping(1)).verdict is Verdict.DIFFERENT
    assert "order of elements" in check(reshaping(2), reshaping(1)).reason


LESS_PRECISE = {
    "a division": ("%v = $ %x, %x : !F", "tt.precise_divf", "arith.divf"),
    "fast math": ("%v = arith.mulf %x, %x $ : !F", "", "fastmath<nnan>"),
    "a library call": (
        '%v = tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "$"}'
        " : (!F) -> !F",
        *("__nv_expf", "__nv_fast_expf"),
    ),
    "a dot": (
        """%a = tt.reshape %x : !F -> tensor<16x16xf32>
        %d = tt.dot %a, %a, %a $ : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
        %v = tt.reshape %d : tensor<16x16xf32> -> !F""",
        *("", ", inputPrecision = tf32"),
    ),
}


@pytest.mark.parametrize("what", LESS_PRECISE)
def test_a_change_of_precision_needs_a_tolerance(what):
    body, *words = LESS_PRECISE[what]
    body = f"%x = tt.load %in : !P\n{body}\ntt.store %out, %v : !P"
    assert "--rtol" in variants(body, *words, trials=1).reason
    assert variants(body, *words, trials=1, rtol=1e-2).verdict is Verdict.SAME


RARELY = """%odd = arith.constant 1234567 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %square = arith.muli %n, %n : i32
    %hash = arith.xori %square, %odd : i32
    %hit = arith.cmpi eq, %hash, %c1 : i32
    """


@pytest.mark.parametrize(
    "choice",
    [
        "%v = arith.select %hit, $, %m : i32",
        "%v = scf.if %hit -> i32 { scf.yield $ : i32 } else { scf.yield %m : i32 }",
        "%u = arith.addi %n, $ : i32\n%v = arith.select %hit, %u, %m : i32",
    ],
)
def test_a_change_on_a_path_that_no_trial_takes(choice):
    body = f"{RARELY}{choice}\ntt.store %k, %v : !tt.ptr<i32>"
    assert "no trial tested it" in variants(body, "%c1", "%c2").reason
    assert variants(body, "%c1", "%c1").verdict is Verdict.SAME


GUARDS = {
    "multiples": """%c16 = arith.constant 16 : i32
        %both = arith.ori %n, %m : i32
        %rest = arith.remsi %both, %c16 : i32
        %aligned = arith.cmpi eq, %rest, %c0 : i32
        %positive = arith.cmpi sgt, %n, %c0 : i32
        %guard = arith.andi %aligned, %positive : i1""",
    "constants": """%c = arith.constant 768 : i32
        %first = arith.cmpi eq, %n, %c : i32
        %second = arith.cmpi eq, %m, %c : i32
        %guard = arith.andi %first, %second : i1""",
}


@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize("wrong", [None, 0, 1])
def test_edge_cases_reach_both_sides_of_a_guard(guard, wrong):
    def copy(is_wrong):
        return f"""%x = tt.load %in, %inside, %zero : !P
            %v = arith.{"maximumf" if is_wrong else "maxnumf"} %x, %zero : !F
            tt.store %out, %v, %inside : !P"""

    guarded = (
        f"{GUARDS[guard]}\nscf.if %guard {{ {copy(wrong == 0)} }} else {{ {copy(wrong == 1)} }}"
    )
    result = check(kernel(copy(False)), kernel(guarded))
    assert result.verdict is (Verdict.SAME if wrong is None else Verdict.DIFFERENT)
