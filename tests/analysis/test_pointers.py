"""Which arguments a kernel may read or write."""

import tritonx
from tritonx.analysis.pointers import argument_accesses

P = "!tt.ptr<f32>"


def accesses(body, helpers=""):
    module = tritonx.parse(f"""
        tt.func public @kernel(%a: {P}, %n: i32, %b: {P}, %c: {P}, %flag: i1, %x: f32) {{
          {body}
          tt.return
        }}
        {helpers}""")
    return argument_accesses(module.body.block.first_op)


def test_arguments_are_counted_as_in_the_signature():
    found = accesses(f"""
        %p = tt.addptr %b, %n : {P}, i32
        %v = tt.load %a {{isVolatile = true}} : {P}
        tt.store %p, %v : {P}""")
    assert found == ([0, 2, 3], {0}, {2}, set(), None)


def test_pointers_that_a_loop_swaps_have_both_origins():
    found = accesses(f"""
        scf.for %i = %n to %n step %n iter_args(%p = %a, %q = %b) -> ({P}, {P}) : i32 {{
          tt.store %p, %x : {P}
          scf.yield %q, %p : {P}, {P}
        }}""")
    assert found.written == {0, 2}


def test_pointers_are_followed_through_branches_and_calls():
    found = accesses(
        f"""
        %r = tt.call @next(%c, %n) : ({P}, i32) -> {P}
        cf.cond_br %flag, ^join(%r : {P}), ^join(%b : {P})
        ^join(%p: {P}):
        tt.store %p, %x : {P}""",
        f"""
        tt.func private @next(%p: {P}, %n: i32) -> {P} {{
          %v = tt.load %p : {P}
          %q = tt.addptr %p, %n : {P}, i32
          tt.return %q : {P}
        }}""",
    )
    assert (found.read, found.written, found.untraced_write) == ({3}, {2, 3}, None)


def test_a_pointer_from_an_integer_may_be_any_argument():
    found = accesses(f"""
        %wide = arith.extsi %n : i32 to i64
        %p = tt.int_to_ptr %wide : i64 -> {P}
        %q = arith.select %flag, %p, %a : {P}
        tt.store %q, %x : {P}""")
    assert found.written == {0, 2, 3} and found.untraced_write.name == "tt.store"


def test_a_write_in_another_type_is_told_apart():
    found = accesses(f"""
        %p = tt.bitcast %a : {P} -> !tt.ptr<i32>
        tt.store %p, %n : !tt.ptr<i32>""")
    assert found.reinterpreted == {0}
