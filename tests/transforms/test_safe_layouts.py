"""Another build of a kernel keeps what Triton's own build gets right."""

from contextlib import nullcontext

import pytest

import tritonx
from tritonx.analysis.conversions import conversion_kind
from tritonx.transforms.layouts.search.choices import apply_choice
from tritonx.transforms.layouts.search.climb import LayoutSearch
from tritonx.transforms.layouts.search.safety import UnsafeBuild, make_safe

F, P = (f"tensor<8x128x{each}, #layout>" for each in ("f32", "!tt.ptr<f32>"))
ROW = "tensor<8xf32, #ttg.slice<{dim = 1, parent = #layout}>>"


def blocked(run=(1, 1), lanes=(1, 32), warps=(1, 4), order=(1, 0)):
    fields = zip(
        ("sizePerThread", "threadsPerWarp", "warpsPerCTA", "order"), (run, lanes, warps, order)
    )
    return f"#ttg.blocked<{{{', '.join(f'{name} = {list(sizes)}' for name, sizes in fields)}}}>"


ROW_ACROSS_WARPS = blocked()
ROW_IN_A_WARP = blocked(run=(1, 4), warps=(4, 1))
ROW_IN_A_THREAD = blocked(lanes=(32, 1), warps=(4, 1))

OPS = {
    "load": f"%x{{n}} = tt.load %p{{0}} : {P}",
    "store": f"tt.store %p{{0}}, %ones : {P}",
    "add": f"%x{{n}} = tt.atomic_rmw fadd, relaxed, gpu, %p{{0}}, %ones : ({P}, {F}) -> {F}",
    "swap": f"%x{{n}} = tt.atomic_rmw exch, relaxed, gpu, %p{{0}}, %ones : ({P}, {F}) -> {F}",
    "release": "%x{n} = tt.atomic_rmw exch, release, gpu, %{0}, %one : (!tt.ptr<f32>, f32) -> f32",
    "peek": "%x{n} = tt.load %{0} : !tt.ptr<f32>",
    "poke": "tt.store %{0}, %one : !tt.ptr<f32>",
    "call": "tt.call @helper(%{0}) : (!tt.ptr<f32>) -> ()",
    "sum": f"""%x{{n}} = "tt.reduce"(%ones) <{{axis = 1 : i32}}> ({{ ^bb0(%l: f32, %r: f32):
        %s = arith.addf %l, %r : f32
        tt.reduce.return %s : f32 }}) : ({F}) -> {ROW}
        tt.print "" {{hex = false, isSigned = array<i32: 0>}} : %x{{n}} : {ROW}""",
    "scan": f"""%x{{n}} = "tt.scan"(%ones) <{{axis = 0 : i32, reverse = false}}> ({{
        ^bb0(%l: f32, %r: f32):
        %s = arith.addf %l, %r : f32
        tt.scan.return %s : f32 }}) : ({F}) -> {F}""",
    "convert": f"""%x{{n}} = ttg.convert_layout %ones : {F} -> {F.replace("#layout", "#other")}
        tt.print "" {{hex = false, isSigned = array<i32: 0>}} : %x{{n}}
            : {F.replace("#layout", "#other")}""",
    "spread": f"""%one_pointer = tt.splat %{{0}} : !tt.ptr<f32> -> {P.replace("8x128", "1x1")}
        %x = tt.load %one_pointer : {P.replace("8x128", "1x1")}
        %all = tt.broadcast %x : {F.replace("8x128", "1x1")} -> {F}
        tt.store %pa, %all : {P}""",
    "thread": "%x{n} = gpu.thread_id x",
    "|": "gpu.barrier",
    "for": "scf.for %k{n} = %n to %n step %n : i32 {",
    "if": "scf.if %flag {",
    "else": "} else {",
    "end": "}",
    "label": "cf.br ^{0}\n^{0}:",
    "back": "cf.cond_br %flag, ^{0}, ^after{n}\n^after{n}:",
}


def kernel(program, layout=ROW_ACROSS_WARPS, other=ROW_IN_A_WARP, warps=4):
    """`program` is such as `for load:a store:b end`."""
    lines = []
    for n, (name, _, argument) in enumerate(word.partition(":") for word in program.split()):
        lines.append(OPS[name].replace("{n}", str(n)).replace("{0}", argument))
    body = "\n".join(lines)
    return tritonx.parse(f"""
    #layout = {layout}
    #other = {other}
    module attributes {{"ttg.num-warps" = {warps} : i32, ttg.target = "cuda:90"}} {{
      tt.func public @kernel(%a: !tt.ptr<f32>, %b: !tt.ptr<f32>, %c: !tt.ptr<f32>, %n: i32,
                             %flag: i1, %one: f32) {{
        %ones = tt.splat %one : f32 -> {F}
        %pa = tt.splat %a : !tt.ptr<f32> -> {P}
        %pb = tt.splat %b : !tt.ptr<f32> -> {P}
        %pc = tt.splat %c : !tt.ptr<f32> -> {P}
        {body}
        tt.return
      }}
      tt.func private @helper(%p: !tt.ptr<f32>) {{ tt.return }}
    }}""")


def assert_barriers(marked, stock_options=None, build_options=None, **options):
    """`+` marks each barrier that the build must get."""
    program = marked.replace("+", "")
    build_options = {"layout": ROW_IN_A_WARP} if build_options is None else build_options
    build = kernel(program, **build_options)
    added = make_safe(kernel(program, **stock_options or {}), build, **options)
    expected = kernel(marked.replace("+", "|"), **build_options)
    assert tritonx.to_text(build) == tritonx.to_text(expected)
    assert added == marked.count("+")


@pytest.mark.parametrize(
    "marked",
    [
        "load:a load:b",
        "load:a load:b + store:c",
        "store:a + load:b",
        "store:a + store:b",
        "load:a | store:b",
        "load:a + sum store:b",
        "for load:a + store:b + end",
        "for store:a + end",
        "load:a + for store:b | end",
        "for load:a end + store:b",
        "load:a + for | end store:b",
        "if load:a else store:b end",
        "load:a + if | end store:b",
        "if store:a end + load:b",
        "label:top load:a + store:b + back:top",
        "load:a + label:next store:b",
        "call:a + load:b + call:a",
        "add:a add:b + load:c",
        "swap:a + swap:b",
        "peek:a poke:b + load:c",
    ],
)
def test_accesses_in_other_threads_are_kept_apart_by_barriers(marked):
    assert_barriers(marked)


@pytest.mark.parametrize(
    ("marked", "disjoint"),
    [
        ("for load:a store:b | end", [0]),
        ("load:a store:b store:c", [1, 2]),
        ("load:a + store:b", [2]),
        ("load:a + store:a", [0, 1, 2]),
        ("store:a + release:b", [0, 1, 2]),
    ],
)
def test_disjoint_arguments_need_no_barrier(marked, disjoint):
    assert_barriers(marked, disjoint=disjoint)


def test_atomic_sums_of_floats_keep_their_order_if_bits_matter():
    assert_barriers("add:a + add:b", exact=True)


def test_a_barrier_inside_a_reduction_or_a_conversion_serves():
    stock = {"layout": ROW_IN_A_WARP, "other": ROW_ACROSS_WARPS}
    assert_barriers("load:a sum store:b", stock, {})
    assert_barriers("load:a convert store:b", stock, {})


def test_a_lost_barrier_is_replaced_even_if_the_accesses_keep_their_threads():
    within_warps = {"other": blocked(lanes=(1, 32), run=(2, 1))}
    assert_barriers("load:a + convert store:b", {}, within_warps)
    assert_barriers("for store:b + load:a + convert end", {}, within_warps)
    assert_barriers("convert load:a store:b", {}, within_warps)


def test_the_same_build_needs_nothing():
    assert_barriers("for load:a store:b sum call:c end", {}, {})


def test_fewer_warps_keep_the_order_and_more_do_not():
    program = "peek:a load:a {} store:a"
    assert_barriers(program.format(""), {}, {"layout": blocked(warps=(1, 2)), "warps": 2})
    assert_barriers(program.format("+"), {}, {"layout": blocked(warps=(1, 8)), "warps": 8})
    assert_barriers("peek:a + poke:a", {}, {"layout": blocked(warps=(1, 8)), "warps": 8})


def test_an_unrolled_loop_in_the_same_layouts_needs_nothing():
    unrolled = kernel("for load:a store:b load:a store:b end")
    assert make_safe(kernel("for load:a store:b end"), unrolled) == 0


def test_a_kernel_whose_threads_may_part_gets_no_barrier_and_no_other_layouts():
    program = "thread load:a store:b"
    with pytest.raises(UnsafeBuild, match="needs a barrier"):
        make_safe(kernel(program), kernel(program, ROW_IN_A_WARP))
    assert LayoutSearch(kernel(program)).neighbours({}) == []


@pytest.mark.parametrize(
    "layout",
    [
        blocked(lanes=(16, 2)),
        blocked(run=(16, 1)),
        blocked(run=(1, 4)),
        blocked(run=(4, 1)),
    ],
)
def test_a_scan_in_a_layout_that_triton_mishandles_is_refused(layout):
    with pytest.raises(UnsafeBuild, match=r"mishandle tt\.scan"):
        make_safe(kernel("scan"), kernel("scan", layout))
    assert make_safe(kernel("scan", layout), kernel("scan", layout)) == 0
    module = kernel("scan")
    number = [op.name for op in module.walk()].index("tt.scan") - 2
    with pytest.raises(tritonx.Error, match="cannot take"):
        apply_choice(module, {layout: str(number)})
    apply_choice(module, {ROW_IN_A_WARP: str(number)})


def test_a_reduction_in_a_linear_layout_is_refused():
    linear = """#ttg.linear<{register = [[0, 32], [0, 64], [0, 16]], warp = [[2, 0], [4, 0]],
        lane = [[0, 1], [1, 0], [0, 2], [0, 4], [0, 8]], block = []}>"""
    with pytest.raises(UnsafeBuild, match=r"tt\.reduce with a linear layout"):
        make_safe(kernel("sum"), kernel("sum", linear))


def test_a_reduction_that_does_not_commute_stays_within_a_thread():
    def last(layout):
        text = tritonx.to_text(kernel("sum", layout))
        return tritonx.parse(text.replace("arith.addf", "arith.subf"))

    assert make_safe(kernel("sum", ROW_IN_A_THREAD), kernel("sum")) == 0
    with pytest.raises(UnsafeBuild, match="spread over threads"):
        make_safe(last(ROW_IN_A_THREAD), last(ROW_ACROSS_WARPS))


def test_every_candidate_of_the_search_is_safe_as_it_is():
    program = "for load:a sum store:b end scan swap:c"
    candidates = LayoutSearch(kernel(program)).neighbours({})
    for choice, _ in candidates:
        apply_choice(build := kernel(program), choice)
        assert make_safe(kernel(program), build) == 0
    assert len(candidates) > 10


@pytest.mark.parametrize(("first", "is_safe"), [(64, True), (-64, False)])
def test_a_remainder_below_zero_gets_no_wider_access(first, is_safe):
    def wrapping(run):
        i, p = (f"tensor<1024x{each}, #layout>" for each in ("i32", "!tt.ptr<f32>"))
        return tritonx.parse(f"""
        #layout = {blocked((run,), (32,), (4,), (0,))}
        module attributes {{"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"}} {{
          tt.func public @kernel(%a: !tt.ptr<f32> {{tt.divisibility = 16 : i32}}) {{
            %range = tt.make_range {{start = 0 : i32, end = 1024 : i32}} : {i}
            %first = arith.constant dense<{first}> : {i}
            %size = arith.constant dense<64> : {i}
            %i = arith.addi %range, %first : {i}
            %wrapped = arith.remsi %i, %size : {i}
            %base = tt.splat %a : !tt.ptr<f32> -> {p}
            %p = tt.addptr %base, %wrapped : {p}, {i}
            %x = tt.load %p {{isVolatile = true}} : {p}
            tt.return
          }}
        }}""")

    assert bool(LayoutSearch(wrapping(1)).neighbours({})) == is_safe
    with nullcontext() if is_safe else pytest.raises(UnsafeBuild, match="remainder"):
        make_safe(wrapping(1), wrapping(4))


def test_a_broadcast_keeps_one_encoding_as_older_tritons_demand():
    candidates = LayoutSearch(kernel("spread:b")).neighbours({})
    for choice, _ in candidates:
        apply_choice(build := kernel("spread:b"), choice)
        [op] = (op for op in build.walk() if op.name == "tt.broadcast")
        assert op.src.type.encoding == op.result.type.encoding
    assert candidates


@pytest.mark.parametrize(("element", "steps"), [("i8", 2), ("i16", 1)])
def test_bytes_are_reordered_within_each_thread_before_a_shuffle(element, steps):
    old, new = (f"tensor<256x8x{element}, {blocked((1, run), (16, 2), (4, 1))}>" for run in (4, 1))
    text = f"""module attributes {{"ttg.num-warps" = 4 : i32}} {{
      tt.func public @kernel(%x: {old}) -> {new} {{
        %y = ttg.convert_layout %x : {old} -> {new}
        tt.return %y : {new}
      }}
    }}"""
    build = tritonx.parse(text)
    for _ in range(2):
        make_safe(tritonx.parse(text), build)
    tritonx.verify(build)
    conversions = (op for op in build.walk() if op.name == "ttg.convert_layout")
    kinds = [conversion_kind(op.src.type, op.result.type).value for op in conversions]
    assert kinds == ["registers", "warp"][-steps:]
