"""Our passes on xDSL's own ops, which stay xDSL's."""

from itertools import permutations

import pytest
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp, TensorType, f32, i32, i64
from xdsl.ir import Block, Region
from xdsl.pattern_rewriter import PatternRewriterListener

import tritonx
from tests.ir.hosts import READERS, names, owners, run_stock
from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings import BlockedEncoding
from tritonx.ir.constants import int_attr
from tritonx.transforms import PASS_NAMES
from tritonx.transforms.layouts import backward_slice

LAYOUT = "tritongpu-remove-layout-conversions"
NARROW, WIDE = (BlockedEncoding((size,), (32,), (4,), (0,)) for size in (1, 4))

KERNEL = """
tt.func @kernel(%p: !tt.ptr<i32>, %n: i32) {
  %one = arith.constant 1 : i32
  %sum = scf.for %i = %one to %n step %one iter_args(%s = %n) -> (i32) : i32 {
    %next = arith.addi %s, %i : i32
    scf.yield %next : i32
  }
  tt.store %p, %sum : !tt.ptr<i32>
  tt.return
}
"""
HOST = """
func.func @host(%n: index, %x: i32, %out: memref<4xi32>) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r:2 = scf.for %i = %zero to %n step %one iter_args(%idle = %x, %s = %x) -> (i32, i32) {
    %wasted = arith.muli %idle, %x : i32
    %two = arith.constant 2 : i32
    %four = arith.addi %two, %two : i32
    %next = arith.addi %s, %four : i32
    scf.yield %wasted, %next : i32, i32
  }
  "scf.parallel"(%zero, %n, %one) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
  ^bb0(%j: index):
    memref.store %x, %out[%j] : memref<4xi32>
    scf.reduce
  }) : (index, index, index) -> ()
  func.return %r#1 : i32
}
"""
MIXED = """
func.func @mixed(%p: !tt.ptr<f32>) -> tensor<2xf32> {
  %lowest = arith.constant dense<0xFF800000> : tensor<2xf32>
  %x = tt.load %p : !tt.ptr<f32>
  %xs = tt.splat %x : f32 -> tensor<2xf32>
  %larger = arith.maximumf %lowest, %xs : tensor<2xf32>
  func.return %larger : tensor<2xf32>
}
"""
LLVM = """
llvm.func @pair(%s: !llvm.struct<(i32, !llvm.ptr)>, %x: i32) -> !llvm.struct<(i32, !llvm.ptr)> {
  %0 = llvm.insertvalue %x, %s[0] : !llvm.struct<(i32, !llvm.ptr)>
  %1 = llvm.extractvalue %0[0] : !llvm.struct<(i32, !llvm.ptr)>
  %2 = llvm.extractvalue %0[1] : !llvm.struct<(i32, !llvm.ptr)>
  %3 = llvm.add %1, %x : i32
  llvm.store %3, %2 : i32, !llvm.ptr
  llvm.return %0 : !llvm.struct<(i32, !llvm.ptr)>
}
"""


@pytest.mark.parametrize("reader", READERS)
def test_host_code_is_xdsls_in_any_order(reader):
    for parts in permutations((KERNEL, HOST, MIXED, LLVM)):
        module = READERS[reader]("".join(parts))
        module.verify()
        found = {op.sym_name.data: owners(op) for op in module.ops}
        assert found == {
            "kernel": {"tritonx"},
            **{name: {"xdsl"} for name in ("host", "mixed", "pair")},
        }
        assert "dense<0xFF800000>" in tritonx.to_text(module)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "constant",
    [
        "dense<0xFF800000> : tensor<2xf32>",
        "dense<[0xFC00, 1.000000e+00]> : tensor<2xf16>",
        "dense<0x7FC0> : tensor<2xbf16>",
    ],
)
def test_a_hexadecimal_float_is_bits_also_in_a_function_that_xdsl_reads(reader, constant):
    helper = f"func.func @helper() {{\n  %0 = arith.constant {constant}\n  func.return\n}}"
    for parts in permutations((KERNEL, helper)):
        assert constant in tritonx.to_text(READERS[reader]("".join(parts)))


@pytest.mark.parametrize(
    ("parts", "llvm_owner"),
    [
        ((MIXED, LLVM, HOST), "xdsl"),
        ((MIXED, LLVM, HOST, "llvm.mlir.global external @global_smem() : i8\n"), "tritonx"),
        (("// It was a tt.func.", LLVM), "tritonx"),
    ],
)
def test_only_a_lowered_kernel_is_ours_in_a_module_of_tritons(parts, llvm_owner):
    text = f'module attributes {{"ttg.num-warps" = 4 : i32}} {{{"".join(parts)}}}'
    for op in READERS["tritonx-parse"](text).ops:
        assert owners(op) == {llvm_owner if op.name.startswith("llvm.") else "xdsl"}


def test_a_func_func_is_read_without_a_host():
    text = tritonx.to_text(built_with_xdsl("func"))
    assert tritonx.to_text(module := tritonx.parse(text)) == text
    assert "ttg.convert_layout" not in names(tritonx.run(module, LAYOUT))
    assert owners(module) == {"tritonx"}


def test_an_op_that_needs_our_types_keeps_them_in_a_hosts_function():
    module = READERS["tritonx-parse"]("""func.func @f(%s: !llvm.struct<(f32, f32)>) {
      %0 = nvg.wgmma_wait_group %s {pendings = 0 : i32} : !llvm.struct<(f32, f32)>
      func.return
    }""")
    assert "nvg.wgmma_wait_group" in names(tritonx.run(module, "cse"))


def test_the_sign_of_a_zero_survives_among_other_zeros():
    module = READERS["xdsl-parser"]("%0 = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>")
    assert "-0.0" in tritonx.to_text(module)


@pytest.mark.parametrize("reader", READERS)
def test_a_mistake_in_host_code_is_found_where_it_is(reader):
    with pytest.raises(Exception, match=r":17:.*(\n.*)*two"):
        READERS[reader](KERNEL + HOST.replace("constant 2 :", "constant two :"))


@pytest.mark.parametrize("name", PASS_NAMES)
def test_the_host_lowers_its_code_after_each_pass(name):
    module = READERS["xdsl-parser"](KERNEL + HOST)
    options = "{target=cuda:90}" if name.startswith("convert-") else ""
    options = "{version=3.6}" if name == "triton-respell" else options
    if "layouts" in name or name.endswith(("coalesce", "memory")):
        module.attributes["ttg.num-warps"] = int_attr(4)
    tritonx.run(module, name + options)
    kernel, host = run_stock("convert-scf-to-cf", module).ops
    assert owners(host) == {"xdsl"}
    assert "scf.for" not in names(host)
    assert "scf.for" in names(kernel)


@pytest.mark.parametrize(
    ("name", "text", "gone"),
    [
        ("tritongpu-canonicalize-loops", HOST, "arith.muli"),
        ("canonicalize", HOST, "%c2_i32"),
        ("llvm-forward-insertvalue", LLVM, "extractvalue %0"),
    ],
)
def test_a_pass_acts_on_plain_host_code(name, text, gone):
    module = READERS["xdsl-parser"](text)
    assert gone in tritonx.to_text(module)
    tritonx.run(module, name).verify()
    assert gone not in tritonx.to_text(module)
    assert owners(module) == {"xdsl"}


def built_with_xdsl(kind):
    """A loop that carries a tensor in one layout only to convert it afterwards."""
    narrow, wide = (TensorType(f32, [512], each) for each in (NARROW, WIDE))
    if kind == "tt":
        function, leave = tt.FuncOp("f", [i32, wide], [wide]), tt.ReturnOp
    else:
        function, leave = func.FuncOp("f", ([i32, wide], [wide])), func.ReturnOp
    with ImplicitBuilder(function.body) as (count, start):
        half = arith.ConstantOp(DenseIntOrFPElementsAttr.from_list(narrow, [0.5]))
        one = arith.ConstantOp.from_int_and_width(1, 32)
        init = ttg.ConvertLayoutOp(start, NARROW).result
        with ImplicitBuilder(body := Region(Block(arg_types=[i32, narrow]))) as (_, carried):
            scf.YieldOp(arith.MulfOp(carried, half))
        loop = scf.ForOp(one, count, one, [init], body)
        leave(ttg.ConvertLayoutOp(loop.results[0], WIDE).result)
    return ModuleOp([function], {"ttg.num-warps": int_attr(4)})


@pytest.mark.parametrize("kind", ["tt", "func"])
def test_a_built_kernel_gets_the_result_of_its_text(kind):
    module = built_with_xdsl(kind)
    from_text = READERS["tritonx-parse"](tritonx.to_text(module))
    before, added, erased = set(module.walk()), set(), set()
    listener = PatternRewriterListener(
        operation_insertion_handler=[added.add], operation_removal_handler=[erased.add]
    )
    tritonx.run(module, LAYOUT, listener=listener).verify()
    assert tritonx.to_text(module) == tritonx.to_text(tritonx.run(from_text, LAYOUT))
    assert "ttg.convert_layout" not in names(module)
    assert owners(module) == {"xdsl"}
    assert set(module.walk()) == (before | added) - erased


def test_an_op_that_xdsl_refuses_on_tensors_is_ours_to_judge():
    narrow, wide = (TensorType(i64, [512], each) for each in (NARROW, WIDE))
    function = tt.FuncOp("f", [], [wide])
    with ImplicitBuilder(function.body):
        indices = tt.MakeRangeOp(0, 512, NARROW)
        longer = arith.ExtSIOp.create(operands=indices.results, result_types=[narrow])
        tt.ReturnOp(ttg.ConvertLayoutOp(longer.result, WIDE).result)
    module = tritonx.run(ModuleOp([function], {"ttg.num-warps": int_attr(4)}), LAYOUT)
    assert names(function) == ["tt.func", "tt.make_range", "arith.extsi", "tt.return"]
    assert "arith.extsi %0 :" in tritonx.to_text(module)


def test_a_slice_goes_through_xdsls_ops():
    module = built_with_xdsl("func")
    product = next(op for op in module.walk() if isinstance(op, arith.MulfOp))
    assert product.result in backward_slice(product.next_op, 0, WIDE).values


def test_a_form_that_we_cannot_stand_for_is_named():
    module = built_with_xdsl("tt")
    product = next(op for op in module.walk() if isinstance(op, arith.MulfOp))
    product.properties["fastmath"] = int_attr(1)
    with pytest.raises(tritonx.PassError, match=r"arith\.mulf"):
        tritonx.transforms.pass_class(LAYOUT)().apply(tritonx.new_context(), module)
    assert owners(module) == {"xdsl"}


def test_a_function_of_both_projects_types_is_printed_and_left_as_it_was():
    module = READERS["xdsl-parser-new-context"]("""
    llvm.func @f(%p: !llvm.ptr<1>, %s: !llvm.struct<(f32)>) {
      %one = llvm.mlir.constant(1 : i32) : i32
      %id = nvvm.read.ptx.sreg.tid.x : i32
      %pair = llvm.inline_asm operand_attrs = [] "ld", "=r,=r,l" %p
        : (!llvm.ptr<1>) -> !llvm.struct<(i32, i32)>
      llvm.return
    }""")
    types = [op.result_types for op in module.walk()]
    assert "llvm.inline_asm" in tritonx.to_text(tritonx.run(module, "symbol-dce"))
    assert [op.result_types for op in module.walk()] == types


LOOSE = """
%a, %b = "test.op"() {weights = dense<[1, 2]> : tensor<2xi32>} : () -> (i64, i64)
%filled = arith.constant dense<1.5> : memref<4xf32>
%larger = llvm.call_intrinsic "llvm.smax"(%a, %b) [%a : i64] : (i64, i64) -> i64
"test.op"() ({
  %early = "test.op"(%late, %larger) : (i32, i64) -> i32
  %late = "test.op"(%early) : (i32) -> i32
  "test.termop"() : () -> ()
}) : () -> ()
hw.module @inner(out y: i1) {
  %true = hw.constant true
  hw.output %true : i1
}
hw.module @outer() {
  %y = hw.instance "it" @inner() -> (y: i1)
  hw.output
}
"""


@pytest.mark.parametrize("reader", READERS)
def test_ops_that_stand_loose_below_a_kernel_are_read_as_xdsl_reads_them(reader):
    module = READERS[reader](KERNEL + LOOSE)
    assert "hw.instance" in tritonx.to_text(module)
    tritonx.verify(module)
    module.body.block.first_op.detach()
    alone = READERS["xdsl-parser"](LOOSE)
    assert str(module) == str(alone)
    assert [op.attributes for op in module.ops] == [op.attributes for op in alone.ops]


@pytest.mark.parametrize("type", ["memref<4xf32>", "complex<f32>", "tuple<i32>"])
def test_a_kernel_may_pass_on_a_type_that_only_xdsl_reads(type):
    text = f"tt.func @f(%arg0: {type}) -> {type} {{\n  tt.return %arg0 : {type}\n}}"
    assert f"tt.return %arg0 : {type}" in tritonx.to_text(tritonx.parse(text))
