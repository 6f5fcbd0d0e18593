import re
from pathlib import Path

import pytest

import tritonx
from tests.wheel import LAYOUT_PASS, NO_TRITON, run_triton
from tritonx.reports.explain.report import report_on
from tritonx.reports.quoting import quote_source

KERNELS = Path(__file__).parents[2] / "examples/kernels"
HEADER = """
#a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#rows = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [4, 1],
                      order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4],
                      order = [0, 1]}>
!A = tensor<512xf32, #a>
!B = tensor<512xf32, #b>
!Rows = tensor<32x32xf32, #rows>
!Cols = tensor<32x32xf32, #cols>
"""


def module_text(body):
    return f'{HEADER} module attributes {{"ttg.num-warps" = 4 : i32}} {{{body}}}'


def explained(body):
    module = tritonx.parse(module_text(body))
    before = tritonx.to_text(module, locations=True)
    report = tritonx.explain(module)
    assert tritonx.to_text(module, locations=True) == before
    return report


def explain_one(body):
    (explanation,) = explained(body)
    return explanation


def test_it_names_the_op_on_each_side_with_its_line():
    found = explain_one("""
      tt.func @f(%p: tensor<512x!tt.ptr<f32>, #a>, %q: tensor<512x!tt.ptr<f32>, #b>, %n: i32) {
        %zero = arith.constant 0 : i32
        scf.for %i = %zero to %n step %n : i32 {
          %x = tt.load %p : tensor<512x!tt.ptr<f32>, #a> loc("k.py":3:1)
          %b = ttg.convert_layout %x : !A -> !B
              loc(callsite("/lib/triton/language/standard.py":90:1 at "k.py":4:2))
          tt.store %q, %b : tensor<512x!tt.ptr<f32>, #b> loc("k.py":5:1)
        }
        tt.return
      }""")
    assert (found.cause, found.kind, found.bytes, found.loop_depth) == ("anchor", "shared", 2048, 1)
    assert found.location == tritonx.Position("k.py", 4, 2)
    assert found.reason == (
        "the load at k.py:3 fixes the first layout, and the store at k.py:5 needs the second"
    )


def test_a_costly_slice_gives_both_costs():
    chain = "".join(f"%v{i + 1} = math.exp %v{i} : !A\n" for i in range(5))
    found = explain_one(f"""
      tt.func @f(%f: f32) -> (!A, !B) {{
        %v0 = tt.splat %f : f32 -> !A
        {chain}
        %b = ttg.convert_layout %v5 : !A -> !B
        tt.return %v5, %b : !A, !B
      }}""")
    assert found.cause == "too-costly"
    assert "81,920 against 65,536" in found.reason
    assert found.blamed[-1].op == "math.exp"


def test_a_conflict_names_the_variable():
    found = explain_one("""
      tt.func @f(%f: f32) -> !Rows {
        %s = tt.splat %f : f32 -> !Rows
        %x = math.exp %s : !Rows loc("weights"("k.py":7:1))
        %shuffled = tt.reshape %x allow_reorder : !Rows -> !Cols
        %turned = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Cols
        %sum = arith.addf %shuffled, %turned : !Cols
        %c = ttg.convert_layout %sum : !Cols -> !Rows
        tt.return %c : !Rows
      }""")
    assert found.cause == "conflict"
    assert "`weights` from the math.exp at k.py:7" in found.reason


def test_a_conversion_that_the_pass_would_remove():
    found = explain_one("""
      tt.func @f(%f: f32) -> !B {
        %s = tt.splat %f : f32 -> !A
        %e = math.exp %s : !A
        %b = ttg.convert_layout %e : !A -> !B
        tt.return %b : !B
      }""")
    assert found.cause == "removable"


def test_equal_layouts_that_the_pass_leaves_are_not_called_removable():
    same = "#ttg.slice<{dim = 0, parent = #ttg.blocked<{sizePerThread = [1, 1], \
        threadsPerWarp = [1, 32], warpsPerCTA = [1, 4], order = [1, 0]}>}>"
    other, identical = explained(f"""
      tt.func @f(%x: !A) -> (tensor<512xf32, {same}>, !A) {{
        %y = ttg.convert_layout %x : !A -> tensor<512xf32, {same}>
        %z = ttg.convert_layout %x : !A -> !A
        tt.return %y, %z : tensor<512xf32, {same}>, !A
      }}""")
    assert (other.cause, identical.cause) == ("argument", "removable")
    assert other.reason == identical.reason


def test_a_store_behind_another_conversion_is_not_blamed():
    first, second = explained("""
      tt.func @f(%p: tensor<512x!tt.ptr<f32>, #a>, %q: tensor<512x!tt.ptr<f32>, #b>) {
        %x = tt.load %p : tensor<512x!tt.ptr<f32>, #a> loc("k.py":3:1)
        %y = tt.load %q : tensor<512x!tt.ptr<f32>, #b> loc("k.py":4:1)
        %b = ttg.convert_layout %x : !A -> !B
        %sum = arith.addf %y, %b : !B
        %a = ttg.convert_layout %sum : !B -> !A
        tt.store %p, %a : tensor<512x!tt.ptr<f32>, #a> loc("k.py":5:1)
        tt.return
      }""")
    assert [blame.location.line for blame in first.blamed] == [3, 4]
    assert [blame.location.line for blame in second.blamed] == [4, 5]


def test_two_conversions_that_could_be_one():
    found = explained("""
      tt.func @f(%x: !A) -> !A {
        %b = ttg.convert_layout %x : !A -> !B
        %e = math.exp %b : !B
        %a = ttg.convert_layout %e : !B -> !A
        tt.return %a : !A
      }""")
    assert [each.cause for each in found] == ["removable", "replaceable"]
    assert found[0].reason.endswith("nothing needs the second")


def test_a_conversion_that_recomputing_would_need_again():
    found = explain_one("""
      tt.func @f(%f: f32, %lo: i32, %hi: i32) -> !Rows {
        %init = tt.splat %f : f32 -> !Rows
        %r = scf.for %i = %lo to %hi step %hi iter_args(%x = %init) -> !Rows : i32 {
          %t = tt.trans %x {order = array<i32: 1, 0>} : !Rows -> !Cols
          %c = ttg.convert_layout %t : !Cols -> !Rows
          %next = arith.mulf %x, %c : !Rows
          scf.yield %next : !Rows
        }
        tt.return %r : !Rows
      }""")
    assert found.cause == "recreated"


def test_layouts_that_read_alike_are_told_apart():
    lanes = "sizePerThread = [1, 1], threadsPerWarp = [1, 32], order = [1, 0]"
    target = f"tensor<32x128xf32, #ttg.blocked<{{{lanes}, warpsPerCTA = [2, 2]}}>>"
    found = explain_one(f"""
      tt.func @f(%x: tensor<32x128xf32, #rows>) -> {target} {{
        %y = ttg.convert_layout %x : tensor<32x128xf32, #rows> -> {target}
        tt.return %y : {target}
      }}""")
    assert "over 4x1 warps" in found.source.words
    assert "over 2x2 warps" in found.target.words


def test_a_reason_does_not_count_on_a_conversion_that_would_go():
    module = tritonx.parse(f"""{HEADER}
      module attributes {{"ttg.num-warps" = 4 : i32}} {{
        tt.func @f(%f: f32) -> (!A, !B, !B) {{
          %v0 = tt.splat %f : f32 -> !A
          {"".join(f"%v{i + 1} = math.exp %v{i} : !A " for i in range(5))}
          %gone = ttg.convert_layout %v4 : !A -> !B
          %b = ttg.convert_layout %v5 : !A -> !B
          tt.return %v5, %b, %b : !A, !B, !B
        }}
      }}""")
    assert [each.cause for each in tritonx.explain(module)] == ["removable", "too-costly"]


@pytest.mark.parametrize("path", sorted(KERNELS.glob("*.ttgir")), ids=lambda path: path.name)
def test_shared_is_where_tritons_allocator_gives_a_buffer(path):
    pytest.importorskip("triton", reason=NO_TRITON)
    for text in (path.read_text(), run_triton(path.read_text(), LAYOUT_PASS)):
        allocated = re.findall(r"ttg.convert_layout.*", run_triton(text, "allocate-shared-memory"))
        kinds = [each.kind for each in report_on(tritonx.parse(text), with_hints=False)]
        assert [kind == "shared" for kind in kinds] == ["allocation.offset" in a for a in allocated]


@pytest.mark.parametrize("source", ["tensor<512xf32>", 'tensor<512xf32, "other">'])
def test_a_conversion_without_a_known_layout_is_a_located_error(source):
    with pytest.raises(tritonx.Error, match="expected a known layout") as raised:
        explain_one(f"""
          tt.func @f(%x: {source}) -> !B {{
            %b = ttg.convert_layout %x : {source} -> !B loc("k.py":4:2)
            tt.return %b : !B
          }}""")
    assert raised.value.position == tritonx.Position("k.py", 4, 2)


def test_quotes_follow_edits_to_the_source(tmp_path):
    source = tmp_path / "k.py"

    def quoted(line):
        return [*quote_source(tritonx.Position(str(source), line, 1), tmp_path / "k.ttgir")]

    for text in ("x = 1", "y = 2"):
        source.write_text(f"pass\n{text}\n")
        assert quoted(2) == [f"      2 | {text}"]
    assert quoted(0) == quoted(3) == []
