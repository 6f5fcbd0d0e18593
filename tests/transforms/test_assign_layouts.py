"""The cost model, and the global choice of layouts that rests on it."""

import json

import pytest

import tritonx
from tritonx.transforms.layouts.search.choices import apply_choice, changes_of
from tritonx.transforms.layouts.search.climb import LayoutSearch

PASS = "tritongpu-assign-layouts"
F, P, I = (f"tensor<2048x{each}, #wide>" for each in ("f32", "!tt.ptr<f32>", "i32"))  # noqa: E741
PLAIN = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"
NARROW = F.replace("#wide", "#narrow")


def kernel(*lines, run=16, target="cuda:90"):
    """With 16 adjacent `f32` for each thread, no access uses all of the sectors that it touches."""
    blocked = "#ttg.blocked<{{sizePerThread = [{}], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}}>"  # noqa: E501
    pointers = ", ".join(f"%{name}: !tt.ptr<f32> {{tt.divisibility = 16 : i32}}" for name in "ab")
    text = [
        f"#wide = {blocked.format(run)}",
        f"#narrow = {blocked.format(1)}",
        f'module attributes {{"ttg.num-warps" = 4 : i32, ttg.target = "{target}"}} {{',
        f"tt.func public @kernel({pointers}, %n: i32) {{",
        f"%i = tt.make_range {{start = 0 : i32, end = 2048 : i32}} : {I}",
        *(f"%{name}s = tt.splat %{name} : !tt.ptr<f32> -> {P}" for name in "ab"),
        *(f"%p{name} = tt.addptr %{name}s, %i : {P}, {I}" for name in "ab"),
        *lines,
        "tt.return }}",
    ]
    return tritonx.parse("\n".join(text), "k.ttgir")


def load(name, pointers):
    return f"%{name} = tt.load %{pointers} : {P}"


def store(pointers, name):
    return f"tt.store %{pointers}, %{name} : {P}"


def loop(trips, *body):
    bounds = (f"%c{name} = arith.constant {n} : i32" for name, n in zip("lsu", (0, 1, trips)))
    return *bounds, "scf.for %k = %cl to %cu step %cs : i32 {", *body, "}"


def summed(combine="arith.addf"):
    return (
        '%sum = "tt.reduce"(%x) <{axis = 0 : i32}> ({ ^bb0(%l: f32, %r: f32):',
        f"%s = {combine} %l, %r : f32",
        f"tt.reduce.return %s : f32 }}) : ({F}) -> f32",
        "tt.store %b, %sum : !tt.ptr<f32>",
    )


COPY = load("x", "pa"), store("pb", "x")
ROUND_TRIP = (
    load("x", "pa"),
    f"%y = ttg.convert_layout %x : {F} -> {NARROW}",
    f"%z = ttg.convert_layout %y : {NARROW} -> {F}",
    store("pb", "z"),
)


def total(module):
    return tritonx.estimate(module).total


def moved_ops(module, **options):
    """For each candidate, the names of the ops that it changes."""
    candidates = LayoutSearch(module, **options).neighbours({})
    return [[change.op.name for change in changes_of(module, each.choice)] for each in candidates]


def test_parts_add_up_and_name_their_lines():
    estimate = tritonx.estimate(kernel(*ROUND_TRIP))
    assert sum(part.cycles for part in estimate.parts) == pytest.approx(estimate.total)
    kinds = {part.position.line: part.kind for part in estimate.parts}
    assert [kinds[line] for line in range(10, 14)] == ["access", *["conversion"] * 2, "access"]


@pytest.mark.parametrize(("run", "used"), [(1, 1), (4, 1), (16, 0.5)])
def test_an_access_tells_how_much_of_its_sectors_it_uses(run, used):
    parts = tritonx.estimate(kernel(*COPY, run=run)).parts
    assert [part.coalescing for part in parts if part.kind == "access"] == [used, used]


def test_a_gather_that_axis_info_cannot_see_through_is_sampled():
    def coalescing(op, number):
        lines = (
            f"%c = arith.constant dense<{number}> : {I}",
            f"%j = {op} %i, %c : {I}",
            f"%pj = tt.addptr %as, %j : {P}, {I}",
            load("x", "pj"),
        )
        return max(part.coalescing or 0 for part in tritonx.estimate(kernel(*lines, run=1)).parts)

    assert (coalescing("arith.divsi", 2), coalescing("arith.muli", 100)) == (1, 0.125)


@pytest.mark.parametrize("target", ["cuda:80", "cuda:90", "cuda:100", "hip:gfx942", "xpu"])
def test_wasted_sectors_conversions_and_trips_cost_more(target):
    copy = total(kernel(*COPY, run=4, target=target))
    assert copy < total(kernel(*COPY, target=target))
    assert copy < total(kernel(*ROUND_TRIP, run=4, target=target))
    assert copy * 4 < total(kernel(*loop(8, *COPY), run=4, target=target))


def test_live_tensors_take_registers():
    loads = [load(f"x{n}", "pa") for n in range(8)]
    stores = [store("pb", f"x{n}") for n in range(8)]
    in_turn = [line for pair in zip(loads, stores) for line in pair]
    many, few = (tritonx.estimate(kernel(*each)).registers for each in (loads + stores, in_turn))
    assert many > 3 * few


def below(name, bound):
    constant = f"%{name}_bound = arith.constant dense<{bound}> : {I}"
    return constant, f"%{name} = arith.cmpi slt, %i, %{name}_bound : {I}"


def test_registers_that_hold_only_padding_are_dropped():
    def held(run, *masks):
        lines = *masks, f"%x = tt.load %pa, %m : {P}", f"tt.store %pb, %x, %m : {P}"
        live = tritonx.estimate(kernel(*lines, run=run)).live
        return next(registers for value, registers in live if value.owner.name == "tt.load")

    assert held(4, *below("m", 1536)) == 12
    assert held(16, *below("m", 1536)) == held(4, *below("m", 2048)) == 16
    assert held(4, *below("m", 1536), *below("other", 1800)) == 16


@pytest.mark.parametrize(
    "hint",
    [
        "evictionPolicy = evict_last",
        "{cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_last>}",
    ],
)
def test_a_load_that_is_kept_in_the_cache_costs_less(hint):
    kept = kernel(f"%x = tt.load %pa {hint} : {P}", store("pb", "x"), run=4)
    assert total(kept) < total(kernel(*COPY, run=4))


def test_what_follows_from_a_remainder_is_computed_once():
    def with_period(period):
        lines = (
            f"%c = arith.constant dense<{period}> : {I}",
            f"%j = arith.remsi %i, %c : {I}",
            f"%f = arith.sitofp %j : {I} to {F}",
            f"%x = math.sin %f : {F}",
        )
        return total(kernel(*lines, store("pb", "x"), run=4))

    assert with_period(64) < with_period(96)


def branches(first, second, attributes="{tritonx.fast_path}"):
    return (
        "%g = arith.cmpi eq, %n, %n : i32",
        "scf.if %g {",
        *first,
        "} else {",
        *second,
        f"}} {attributes}",
    )


def test_a_fast_path_counts_for_most():
    marked, plain = branches(COPY, ()), branches(COPY, (), "")
    assert total(kernel(*marked)) > total(kernel(*plain)) > total(kernel(*branches((), COPY)))


def test_ttir_is_refused():
    text = "tt.func @f() { %i = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>\ntt.return }"  # noqa: E501
    with pytest.raises(tritonx.Error, match=r"f\.ttir:1:.*TTIR"):
        tritonx.estimate(tritonx.parse(text, "f.ttir"))
    with pytest.raises(tritonx.PassError, match="convert-triton-to-tritongpu"):
        tritonx.run(tritonx.parse(text), PASS)


def test_the_pass_coalesces_and_removes_conversions():
    text = tritonx.to_text(after := tritonx.run(kernel(*ROUND_TRIP), PASS + "{disjoint=0}"))
    assert "sizePerThread = [4]" in text
    assert "convert_layout" not in text
    assert total(after) == pytest.approx(total(kernel(*COPY, run=4)))


def test_the_pass_takes_arguments_to_overlap_and_pays_for_the_barrier():
    predicted = LayoutSearch(kernel(*ROUND_TRIP)).clear_winner().speedup
    after = tritonx.run(kernel(*ROUND_TRIP), PASS)
    names = [op.name for op in after.walk() if op.name in ("tt.load", "gpu.barrier", "tt.store")]
    assert names == ["tt.load", "gpu.barrier", "tt.store"]
    assert total(kernel(*ROUND_TRIP)) / total(after) == pytest.approx(predicted)


def test_the_branch_beside_a_fast_path_keeps_layouts_that_suit_it():
    byte_pointers = P.replace("f32", "i8")
    copy_of_bytes = (
        f"%r = tt.make_range {{start = 0 : i32, end = 2048 : i32}} : {I}",
        "%bytes = tt.bitcast %b : !tt.ptr<f32> -> !tt.ptr<i8>",
        f"%s = tt.splat %bytes : !tt.ptr<i8> -> {byte_pointers}",
        f"%p = tt.addptr %s, %r : {byte_pointers}, {I}",
        f"%y = tt.load %p : {byte_pointers}",
        f"tt.store %p, %y : {byte_pointers}",
    )
    module = tritonx.run(kernel(*branches(COPY, copy_of_bytes)), PASS)
    loads = [op.results[0].type for op in module.walk() if op.name == "tt.load"]
    assert [each.encoding.size_per_thread for each in loads] == [(4,), (16,)]


def test_only_a_pointer_can_be_disjoint():
    with pytest.raises(tritonx.PassError, match=r"k\.ttgir:4:.*pointers, \[0, 1\]"):
        tritonx.run(kernel(*COPY), PASS + "{disjoint=1,2}")


def test_good_layouts_stay_to_the_letter():
    assert tritonx.to_text(tritonx.run(kernel(*COPY, run=4), PASS)) == tritonx.to_text(
        kernel(*COPY, run=4)
    )


def test_candidates_are_distinct_data_and_cost_what_was_predicted():
    candidates = LayoutSearch(kernel(*ROUND_TRIP)).best(6)
    texts = set()
    for choice, speedup in candidates:
        apply_choice(module := kernel(*ROUND_TRIP), json.loads(json.dumps(choice)))
        tritonx.verify(module)
        texts.add(tritonx.to_text(module))
        assert total(kernel(*ROUND_TRIP)) / total(module) == pytest.approx(speedup, rel=0.02)
    assert len(texts) == 6


def test_each_access_can_move_alone_and_two_moves_combine():
    search = LayoutSearch(module := kernel(*COPY))
    alone = {}
    for choice, _ in search.neighbours({}):
        if len(changes := changes_of(module, choice)) == 1:
            alone.setdefault(changes[0].position.line, choice)
    both = search.combined(alone[10], alone[11])
    assert [change.op.name for change in changes_of(module, both.choice)] == ["tt.load", "tt.store"]


@pytest.mark.parametrize("numbers", ["0", "99", "x"])
def test_a_choice_for_other_ir_is_refused(numbers):
    [encoding] = LayoutSearch(module := kernel(*COPY)).clear_winner().choice
    with pytest.raises(tritonx.Error, match="do not fit"):
        apply_choice(module, {encoding: numbers})


@pytest.mark.parametrize(("combine", "is_kept"), [("arith.addf", True), ("arith.maxnumf", False)])
def test_exact_keeps_the_order_of_sums(combine, is_kept):
    module = kernel(load("x", "pa"), *summed(combine))
    assert any("tt.reduce" in names for names in moved_ops(module))
    assert any("tt.reduce" in names for names in moved_ops(module, exact=True)) != is_kept


@pytest.mark.parametrize(
    ("packed", "pure", "stays"), [(1, "true", False), (2, "true", True), (1, "false", True)]
)
def test_assembly_that_may_see_its_layout_keeps_it(packed, pure, stays):
    options = f'constraints = "=r,r", packed_element = {packed} : i32, pure = {pure}'
    assembly = f'%y = tt.elementwise_inline_asm "" {{{options}}} %x : {F} -> {F}'
    module = kernel(load("x", "pa"), assembly, store("pb", "y"))
    [op] = (op for op in module.walk() if "asm" in op.name)
    before, search = op.result_types, LayoutSearch(module)
    apply_choice(module, search.best(1)[0].choice)
    assert (op.result_types == before) == stays


def test_index_arithmetic_may_end_in_a_buffer():
    sink = f"%m = ttg.local_alloc %i : ({I}) -> !ttg.memdesc<2048xi32, {PLAIN}, #ttg.shared_memory>"
    module = kernel(sink, *loop(64, load("x", "pa"), store("pb", "x")))
    before = tritonx.estimate(module).total
    assert tritonx.estimate(tritonx.run(module, PASS)).total < before


@pytest.mark.parametrize("is_asynchronous", [True, False])
def test_a_loop_does_not_convert_a_product_that_is_still_being_computed(is_asynchronous):
    dot = "ttng.warp_group_dot %a, %a, %sum {isAsync = true} : !tile * !tile -> !sum"
    module = tritonx.parse(f"""
    #mma = #ttg.nvidia_mma<{{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1],
                            instrShape = [16, 64, 16]}}>
    #rows = #ttg.blocked<{{sizePerThread = [1, 4], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1],
                          order = [1, 0]}}>
    #shared = #ttg.nvmma_shared<{{swizzlingByteWidth = 128, transposed = false,
                                 elementBitWidth = 16}}>
    !tile = !ttg.memdesc<64x64xf16, #shared, #ttg.shared_memory>
    !sum = tensor<64x64xf32, #mma>
    !out = tensor<64x64xf32, #rows>
    module attributes {{"ttg.num-warps" = 4 : i32, ttg.target = "cuda:90"}} {{
      tt.func public @kernel(%a: !tile, %first: !sum, %i: i32, %n: i32, %again: i1) -> !out {{
        %last = scf.for %k = %i to %n step %i iter_args(%sum = %first) -> (!sum) : i32 {{
          %next = {dot if is_asynchronous else "math.exp %sum : !sum"}
          %late = ttng.warp_group_dot_wait %next {{pendings = 1 : i32}} : !sum
          %kept = arith.select %again, %first, %late : !sum
          scf.yield %kept : !sum
        }}
        %done = ttng.warp_group_dot_wait %last {{pendings = 0 : i32}} : !sum
        %out = ttg.convert_layout %done : !sum -> !out
        tt.return %out : !out
      }}
    }}""")
    assert any("scf.for" in names for names in moved_ops(module)) != is_asynchronous
