import numpy as np
import pytest

import tritonx
from tests.interpreter.snippets import evaluate
from tritonx.interpreter import run_kernel

MATRIX = "tensor<2x4xi32>"
X = np.array([[3, 1, 4, 1], [5, 9, 2, 6]], np.int32)
PAIR = "^bb0(%a: i32, %b: i32):"
DIGITS = """%ten = arith.constant 10 : i32
    %shifted = arith.muli %a, %ten : i32
    %c = arith.addi %shifted, %b : i32"""
LARGER = """%less = arith.cmpi slt, %a, %b : i32
    %c = scf.if %less -> i32 { scf.yield %b : i32 } else { scf.yield %a : i32 }"""


def _with_region(name, properties, region, result):
    return (
        f'%r = "tt.{name}"(%x) <{{{properties}}}> ({{ {region}\n tt.{name}.return %c : i32 }})'
        f" : ({MATRIX}) -> {result}"
    )


@pytest.mark.parametrize(
    ("name", "properties", "combine", "shape", "expected"),
    [
        ("reduce", "axis = 0 : i32", DIGITS, "4", [35, 19, 42, 16]),
        ("reduce", "axis = 1 : i32", LARGER, "2", [4, 9]),
        ("scan", "axis = 1 : i32, reverse = false", LARGER, "2x4", [[3, 3, 4, 4], [5, 9, 9, 9]]),
        ("scan", "axis = 0 : i32, reverse = true", DIGITS, "2x4", [[53, 91, 24, 61], [5, 9, 2, 6]]),
    ],
)
def test_regions_combine_in_order(name, properties, combine, shape, expected):
    result = f"tensor<{shape}xi32>"
    body = _with_region(name, properties, f"{PAIR} {combine}", result)
    assert evaluate(f"%x: {MATRIX}", body, result, X).tolist() == expected


def test_a_region_is_mapped_over_the_elements():
    region = "^bb0(%a: i32): %c = arith.muli %a, %a : i32"
    body = _with_region("map_elementwise", "pack = 1 : i32", region, MATRIX)
    assert (evaluate(f"%x: {MATRIX}", body, MATRIX, X) == X * X).all()


@pytest.mark.parametrize(
    ("op", "result", "expected"),
    [
        ("tt.trans %x {order = array<i32: 1, 0>}", "tensor<4x2xi32>", X.T),
        ("tt.reshape %x", "tensor<8xi32>", X.ravel()),
        ("tt.expand_dims %x {axis = 1 : i32}", "tensor<2x1x4xi32>", X[:, None]),
        ("tt.join %x, %x", "tensor<2x4x2xi32>", np.dstack([X, X])),
    ],
)
def test_views(op, result, expected):
    found = evaluate(f"%x: {MATRIX}", f"%r = {op} : {MATRIX} -> {result}", result, X)
    assert found.tolist() == expected.tolist()


def test_gather_and_histogram():
    t = "tensor<4xi32>"
    body = f"""%h = tt.histogram %x : {t} -> {t}
        %r = tt.gather %h[%x] {{axis = 0 : i32}} : ({t}, {t}) -> {t}"""
    assert evaluate(f"%x: {t}", body, t, np.int32([3, 0, 3, 3])).tolist() == [3, 1, 3, 3]


def test_a_scaled_dot_unpacks_the_low_half_first():
    a, b, s, c = "tensor<1x16xi8>", "tensor<32x1xf16>", "tensor<1x1xi8>", "tensor<1x1xf32>"
    body = f"""%c = arith.constant dense<0.5> : {c}
        %r = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = fp16 {{fastMath = false}}
          : {a}, {s} * {b} -> {c}"""
    six_then_minus_one, times_four = np.full((1, 16), 0xA7, np.uint8), np.uint8([[129]])
    right = np.float16([[1], [2]] * 16)
    found = evaluate(f"%a: {a}, %s: {s}, %b: {b}", body, c, six_then_minus_one, times_four, right)
    assert found == 16 * (6 - 2) * 4 + 0.5


def test_calls_branches_and_while_loops():
    module = tritonx.parse("""
        tt.func private @next(%n: i32) -> i32 {
          %one = arith.constant 1 : i32
          %three = arith.constant 3 : i32
          %odd = arith.trunci %n : i32 to i1
          %half = arith.shrsi %n, %one : i32
          cf.cond_br %odd, ^grow, ^done(%half : i32)
        ^grow:
          %triple = arith.muli %n, %three : i32
          %more = arith.addi %triple, %one : i32
          cf.br ^done(%more : i32)
        ^done(%r: i32):
          tt.return %r : i32
        }
        tt.func public @collatz(%start: i32) -> i32 {
          %one = arith.constant 1 : i32
          %r:2 = scf.while (%n = %start, %count = %one) : (i32, i32) -> (i32, i32) {
            %going = arith.cmpi ne, %n, %one : i32
            scf.condition(%going) %n, %count : i32, i32
          } do {
          ^bb0(%n: i32, %count: i32):
            %next = tt.call @next(%n) : (i32) -> i32
            %more = arith.addi %count, %one : i32
            scf.yield %next, %more : i32, i32
          }
          tt.return %r#1 : i32
        }""")
    assert run_kernel(module, 1, 27) == [112]


def test_llvm_aggregates_are_values():
    t = "!llvm.struct<(i32, array<2 x i32>)>"
    module = tritonx.parse(f"""
        llvm.func @f(%x: i32) -> i32 {{
          %two = llvm.mlir.constant(2 : index) : i32
          %zero = llvm.mlir.zero : {t}
          %old = llvm.insertvalue %x, %zero[1, 1] : {t}
          %new = llvm.insertvalue %two, %old[1, 1] : {t}
          %a = llvm.extractvalue %old[1, 1] : {t}
          %b = llvm.extractvalue %new[1, 1] : {t}
          %r = llvm.sdiv %a, %b : i32
          llvm.return %r : i32
        }}""")
    assert run_kernel(module, 1, -7) == [-3]


def test_views_of_shared_memory_share_their_elements():
    module = tritonx.parse("""
        #b = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [1, 1],
                           order = [1, 0]}>
        #s = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
        !whole = !ttg.memdesc<2x4xi32, #s, #ttg.shared_memory, mutable>
        !half = !ttg.memdesc<2x2xi32, #s, #ttg.shared_memory, mutable, 2x4>
        module attributes {"ttg.num-warps" = 1 : i32} {
          tt.func @f(%x: tensor<2x4xi32, #b>) -> (tensor<2x4xi32, #b>, tensor<2x4xi32, #b>) {
            %zeros = arith.constant dense<0> : tensor<2x2xi32, #b>
            %whole = ttg.local_alloc %x : (tensor<2x4xi32, #b>) -> !whole
            %old = ttg.local_load %whole : !whole -> tensor<2x4xi32, #b>
            %half = ttg.memdesc_subslice %whole[0, 2] : !whole -> !half
            ttg.local_store %zeros, %half : tensor<2x2xi32, #b> -> !half
            %rows = arith.constant dense<1> : tensor<2x4xi32, #b>
            %seen = ttg.local_atomic_scatter_rmw add, %whole[%rows], %x {axis = 0 : i32}
              : (!whole, tensor<2x4xi32, #b>, tensor<2x4xi32, #b>) -> tensor<2x4xi32, #b>
            %new = ttg.local_load %whole : !whole -> tensor<2x4xi32, #b>
            tt.return %old, %new : tensor<2x4xi32, #b>, tensor<2x4xi32, #b>
          }
        }""")
    old, new = run_kernel(module, 1, X)
    assert old.tolist() == X.tolist()
    assert new.tolist() == [[3, 1, 0, 0], [13, 19, 6, 7]]


@pytest.mark.parametrize(
    "body",
    [
        """cf.switch %x : i32, [default: ^done(%x : i32), -2: ^done(%y : i32)]
        ^done(%r: i32):""",
        """%index = arith.index_cast %x : i32 to index
        %r = scf.index_switch %index -> i32
        case -2 { scf.yield %y : i32 } default { scf.yield %x : i32 }""",
    ],
)
def test_switches(body):
    assert [evaluate("%x: i32, %y: i32", body, "i32", x, 9) for x in (-2, 1)] == [9, 1]
