import pytest

import tritonx
from tritonx.reports.explain.formatting import as_text

HEADER = """
#rows = #ttg.blocked<{sizePerThread = [4, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1],
                      order = [1, 0]}>
#cols = #ttg.blocked<{sizePerThread = [4, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1],
                      order = [0, 1]}>
#mma = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1],
                        instrShape = [16, 8]}>
#s = #ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>
#t = #ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [0, 1]}>
!P = tensor<64x64x!tt.ptr<f16>, #rows>
!Rows = tensor<64x64xf16, #rows>
!Cols = tensor<64x64xf16, #cols>
!A = tensor<64x64xf16, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>>
!B = tensor<64x64xf16, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 2}>>
!C = tensor<64x64xf16, #mma>
!Tile = !ttg.memdesc<64x64xf16, #s, #ttg.shared_memory, mutable>
!Turned = !ttg.memdesc<64x64xf16, #t, #ttg.shared_memory, mutable>
!Ring = !ttg.memdesc<2x64x64xf16, #s, #ttg.shared_memory, mutable>
"""


def explained(body):
    report = tritonx.explain(
        tritonx.parse(f"""{HEADER} module attributes {{"ttg.num-warps" = 4 : i32}} {{
          tt.func @f(%p: !P, %a: !A, %b: !B, %c: !C, %i: i32, %n: i32) {{
            {body}
            tt.return
          }}
        }}""")
    )
    assert report == []
    return report


def staged(body):
    return explained(body).staged


def test_a_transposed_product_makes_a_round_trip():
    (found,) = staged("""
      %d = tt.dot %a, %b, %c : !A * !B -> !C loc("k.py":1:1)
      %e = math.exp %d : !C
      %tile = ttg.local_alloc %e : (!C) -> !Tile loc("k.py":2:1)
      %turned = ttg.memdesc_trans %tile {order = array<i32: 1, 0>} : !Tile -> !Turned
      %back = ttg.local_load %turned : !Turned -> !A
      %r = tt.dot %back, %b, %c : !A * !B -> !C loc("k.py":3:1)""")
    assert (found.kind, found.bytes, found.loop_depth) == ("round-trip", 8192, 0)
    assert found.location.line == 2
    assert found.reason == (
        "it is computed in registers, in the layout of the dot at k.py:1, "
        "and the dot at k.py:3 takes it, transposed, as operand A"
    )


def test_a_pipelined_load_counts_once_with_its_prologue():
    (found,) = staged("""
      %ring = ttg.local_alloc : () -> !Ring
      %first = ttg.memdesc_index %ring[%i] : !Ring -> !Tile
      %0 = ttg.async_copy_global_to_local %p, %first : !P -> !Tile
      %last = scf.for %k = %i to %n step %n iter_args(%ready = %first) -> !Tile : i32 {
        %x = ttg.local_load %ready : !Tile -> !B
        %r = tt.dot %a, %x, %c : !A * !B -> !C
        %next = ttg.memdesc_index %ring[%k] : !Ring -> !Tile
        %1 = ttg.async_copy_global_to_local %p, %next : !P -> !Tile
        scf.yield %next : !Tile
      }""")
    assert (found.kind, found.tensor, found.loop_depth) == ("pipelined-load", "64x64xf16", 1)
    assert found.reason.endswith("as operand B")


def test_a_load_that_a_loop_carries_is_a_load_unless_the_loop_changes_it():
    def kind(update):
        (found,) = staged(f"""
          %tile = ttg.local_alloc : () -> !Tile
          %first = tt.load %p : !P
          %last = scf.for %k = %i to %n step %n iter_args(%x = %first) -> !Rows : i32 {{
            ttg.local_store %x, %tile : !Rows -> !Tile
            %y = ttg.local_load %tile : !Tile -> !B
            %next = {update}
            scf.yield %next : !Rows
          }}""")
        return found.kind

    assert kind("tt.load %p : !P") == "pipelined-load"
    assert kind("math.exp %x : !Rows") == "round-trip"


@pytest.mark.parametrize(
    ("fill", "kind"),
    [
        ("%x = tt.load %p : !P  ttg.local_store %x, %tile : !Rows -> !Tile", "load"),
        ("ttg.async_copy_global_to_local %p, %tile : !P -> !Tile", "async-load"),
    ],
)
def test_a_buffer_that_a_loop_reuses_is_a_pipeline_only_if_it_is_filled_ahead(fill, kind):
    def kinds(prologue):
        found = staged(f"""
          %tile = ttg.local_alloc : () -> !Tile
          {prologue}
          scf.for %k = %i to %n step %n : i32 {{
            %y = ttg.local_load %tile : !Tile -> !B
            {fill}
          }}""")
        return [each.kind for each in found]

    assert kinds("") == [kind]
    assert kinds(fill.replace("%x", "%first")) == ["pipelined-load"]


OPERAND = """
  %x = tt.load %p : !P loc("k.py":1:1)
  %tile = ttg.local_alloc %x : (!Rows) -> !Tile loc("k.py":1:1)
  %y = ttg.local_load %tile : !Tile -> !B
  %r = tt.dot %a, %y, %c : !A * !B -> !C loc("k.py":2:1)"""


def test_a_peeled_iteration_is_listed_with_its_loop():
    text = as_text("k", explained(f"scf.for %k = %i to %n step %n : i32 {{ {OPERAND} }} {OPERAND}"))
    assert text.count("k.py:1: 64x64xf16") == 1
    assert "in a loop and outside" in text and "too narrow to be pipelined" in text


def test_a_buffer_that_is_no_operand_is_not_said_to_be_taken_by_the_dot():
    (found,) = staged("""
      %x = tt.load %p : !P
      %tile = ttg.local_alloc %x : (!Rows) -> !Tile
      %bias = ttg.local_load %tile : !Tile -> !C
      %d = tt.dot %a, %b, %c : !A * !B -> !C loc("k.py":1:1)
      %sum = arith.addf %d, %bias : !C""")
    assert found.reason.endswith("it is read to suit the layout of the dot at k.py:1")


def test_amds_transpose_is_listed_beside_the_load():
    found = staged("""
      %x = tt.load %p : !P
      %t = amdg.in_thread_transpose %x : !Rows -> !Cols
      %tile = ttg.local_alloc %t : (!Cols) -> !Turned
      %y = ttg.local_load %tile : !Turned -> !B""")
    assert [each.kind for each in found] == ["transpose", "load"]


def test_a_buffer_that_nothing_reads_changes_no_layout():
    assert staged("%tile = ttg.local_alloc %c : (!C) -> !Tile") == []
