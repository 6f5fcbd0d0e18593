"""The backward slice itself: its two rules, and what it blames when it refuses."""

import tritonx
from tritonx.ir.text.attribute_writer import spell
from tritonx.transforms.layouts import Slice, backward_slice
from tritonx.transforms.layouts.engine import refusals

HEADER = """
#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
"""


def slice_of_last_conversion(body, header=HEADER):
    module = tritonx.parse(f'{header} module attributes {{"ttg.num-warps" = 4 : i32}} {{{body}}}')
    before = tritonx.to_text(module)
    *_, last = (op for op in module.walk() if op.name == "ttg.convert_layout")
    outcome = backward_slice(last, 0, last.result.type.encoding)
    assert tritonx.to_text(module) == before
    return outcome


def names(values):
    return sorted(value.owner.name for value in values)


def test_a_dominating_conversion_ends_the_walk():
    found = slice_of_last_conversion("""
      tt.func @f(%f: f32) {
        %s = tt.splat %f : f32 -> !A
        %e = math.exp %s : !A
        %first = ttg.convert_layout %e : !A -> !B
        %l = math.log %e : !A
        %second = ttg.convert_layout %l : !A -> !B
        tt.return
      }""")
    assert names(found.values) == ["math.log"]
    assert names(found.reused) == ["math.exp"]
    assert names(found.reused.values()) == ["ttg.convert_layout"]


def test_a_conversion_in_a_branch_is_not_reused_after_it():
    found = slice_of_last_conversion("""
      tt.func @f(%f: f32, %go: i1) {
        %s = tt.splat %f : f32 -> !A
        %e = math.exp %s : !A
        scf.if %go { %first = ttg.convert_layout %e : !A -> !B }
        %l = math.log %e : !A
        %second = ttg.convert_layout %l : !A -> !B
        tt.return
      }""")
    assert names(found.values) == ["math.exp", "math.log", "tt.splat"]
    assert not found.reused


def test_reuse_is_decided_for_each_use():
    found = slice_of_last_conversion("""
      tt.func @f(%f: f32) {
        %s = tt.splat %f : f32 -> !A
        %e = math.exp %s : !A
        %early = math.sin %e : !A
        %first = ttg.convert_layout %e : !A -> !B
        %late = math.cos %e : !A
        %sum = arith.addf %early, %late : !A
        %second = ttg.convert_layout %sum : !A -> !B
        tt.return
      }""")
    assert "math.exp" in names(found.values)


TWO_PATHS = """
#want = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1],
                      order = [1, 0]}>
#row = #ttg.blocked<{sizePerThread = [2, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1],
                     order = [1, 0]}>
#column = #ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4],
                        order = [0, 1]}>
!Own = tensor<32xf32, #ttg.slice<{dim = 0, parent = #want}>>
!ForRow = tensor<32xf32, #ttg.slice<{dim = 0, parent = #row}>>
!ForColumn = tensor<32xf32, #ttg.slice<{dim = 1, parent = #column}>>
!Row = tensor<1x32xf32, #row>
"""


def two_paths(operands):
    """Both paths from %x only reorder registers, so the walk passes their conversions."""
    return slice_of_last_conversion(
        f"""
      tt.func @f(%f: f32) {{
        %x = tt.splat %f : f32 -> !Own
        %r = ttg.convert_layout %x : !Own -> !ForRow
        %direct = tt.expand_dims %r {{axis = 0 : i32}} : !ForRow -> !Row
        %c = ttg.convert_layout %x : !Own -> !ForColumn
        %column = tt.expand_dims %c {{axis = 1 : i32}} : !ForColumn -> tensor<32x1xf32, #column>
        %turned = tt.trans %column {{order = array<i32: 1, 0>}} : tensor<32x1xf32, #column> -> !Row
        %sum = arith.addf {operands} : !Row
        %last = ttg.convert_layout %sum : !Row -> tensor<1x32xf32, #want>
        tt.return
      }}""",
        TWO_PATHS,
    )


def test_a_value_in_the_wanted_layout_is_recorded_but_not_recomputed():
    found = two_paths("%direct, %direct")
    assert isinstance(found, Slice)
    assert "tt.splat" not in names(found.values)
    assert "tt.splat" in names(found.layouts)


def test_a_second_path_conflicts_with_the_recorded_layout_in_either_order():
    assert isinstance(two_paths("%turned, %turned"), Slice)
    for operands in ("%direct, %turned", "%turned, %direct"):
        refusal = two_paths(operands)
        assert isinstance(refusal, refusals.Conflict)
        assert refusal.blamed.name == "tt.splat"
        assert refusal.value.type.encoding in refusal.encodings
        assert len({*map(spell, refusal.encodings)}) == 2


def test_a_refusal_names_the_op_to_blame():
    refusal = slice_of_last_conversion("""
      tt.func @f(%p: tensor<512x!tt.ptr<f32>, #a>) {
        %x = tt.load %p : tensor<512x!tt.ptr<f32>, #a>
        %e = math.exp %x : !A
        %b = ttg.convert_layout %e : !A -> !B
        tt.return
      }""")
    assert isinstance(refusal, refusals.Anchored)
    assert refusal.blamed.name == "tt.load"
