"""IR from a fork, or from a Triton that is too old or too new."""

from functools import partial

import pytest
from xdsl.dialects.builtin import UnitAttr

import tritonx
from tests.ir.hosts import run_stock

LAYOUTS = """
#a = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [1, 32], warpsPerCTA = [1, 1],
                   order = [1, 0]}>
#b = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1],
                   order = [0, 1]}>
"""
SQUARE = "tensor<32x32xf32>"
ORDER = "order = array<i32: 1, 0>"


def kernel(body, arguments=f"%x: {SQUARE}"):
    function = f"tt.func @f({arguments}) {{\n{body}\ntt.return\n}}"
    return f'{LAYOUTS}module attributes {{"ttg.num-warps" = 1 : i32}} {{\n{function}\n}}'


def used(*values, type=SQUARE):
    return "".join(
        f'\ntt.print "" {{hex = false, isSigned = array<i32: 0>}} : {value} : {type}'
        for value in values
    )


def forked_trans(source, mode):
    return f'"tt.trans"({source}) <{{mode = {mode}, {ORDER}}}> : ({SQUARE}) -> {SQUARE}'


def after(passes, text):
    return tritonx.to_text(tritonx.run(tritonx.parse(text), passes))


def test_an_unknown_property_is_printed_as_a_property():
    text = after([], kernel('"ttg.barrier"() <{addrSpace = 1 : i32, named = "x"}> : () -> ()'))
    assert '"ttg.barrier"() <{addrSpace = 1 : i32, named = "x"}>' in text


def test_only_ops_that_agree_in_an_unknown_property_are_merged():
    body = "".join(f"%{i} = {forked_trans('%x', mode)}\n" for i, mode in enumerate((1, 2, 1)))
    text = after("cse", kernel(body + used("%0", "%1", "%2")))
    assert (text.count("mode = 1"), text.count("mode = 2")) == (1, 1)


def test_xdsls_printer_keeps_an_unknown_property_a_property():
    module = tritonx.parse(kernel(f"%0 = {forked_trans('%x', 1)}{used('%0')}"))
    assert tritonx.to_text(tritonx.parse(str(module))) == tritonx.to_text(module)
    assert "tt.print " in str(module)


@pytest.mark.parametrize(
    "canonicalize",
    [lambda module: tritonx.run(module, "canonicalize"), partial(run_stock, "canonicalize")],
    ids=["ours", "xdsl"],
)
def test_no_rule_folds_a_forked_op_or_looks_through_it(canonicalize):
    plain = f"{{{ORDER}}} : {SQUARE} -> {SQUARE}"
    body = f"%0 = tt.trans %x {plain}\n%1 = {forked_trans('%0', 1)}\n%2 = tt.trans %1 {plain}"
    text = tritonx.to_text(canonicalize(tritonx.parse(kernel(body + used("%2")))))
    assert (text.count("tt.trans"), text.count("mode = 1")) == (3, 1)


def test_a_copy_in_another_layout_keeps_the_property():
    a, b = "tensor<32x32xf32, #a>", "tensor<32x32xf32, #b>"
    body = (
        f'%0 = "tt.splat"(%x) <{{mode = 1}}> : (f32) -> {a}\n'
        f"%1 = ttg.convert_layout %0 : {a} -> {b}{used('%0', type=a)}{used('%1', type=b)}"
    )
    text = after("tritongpu-remove-layout-conversions", kernel(body, "%x: f32"))
    assert "convert_layout" not in text
    assert text.count("tt.splat") == text.count("mode = 1") == 2


@pytest.mark.parametrize(
    "name",
    [
        "tritongpu-remove-layout-conversions",
        "tritonintelgpu-remove-layout-conversions",
        "tritongpu-assign-layouts",
        "tritongpu-lower-register-ops",
        "canonicalize",
    ],
)
@pytest.mark.parametrize("source", ["%argument", "%splat"])
def test_a_forked_conversion_stays_between_its_layouts(name, source):
    a, b = "tensor<32x32xf32, #a>", "tensor<32x32xf32, #b>"
    body = (
        f"%splat = tt.splat %x : f32 -> {a}\n"
        f'%0 = "ttg.convert_layout"({source}) <{{mode = 1}}> : ({a}) -> {b}\n'
        f"%1 = ttg.convert_layout %0 : {b} -> {a}{used('%1', type=a)}"
    )
    module = tritonx.parse(kernel(body, f"%x: f32, %argument: {a}"))
    (before,) = (op for op in module.walk() if "mode" in op.properties)
    types = before.operand_types, before.result_types
    (kept,) = (op for op in tritonx.run(module, name).walk() if "mode" in op.properties)
    assert (kept.operand_types, kept.result_types) == types


def test_a_forked_branch_is_not_joined_with_its_neighbour():
    branch = f"{{{used('%x')}\nscf.yield\n}}"
    body = f'"scf.if"(%c) <{{mode = 1}}> ({branch}, {{}}) : (i1) -> ()\nscf.if %c {branch}'
    text = after("canonicalize", kernel(body, f"%x: {SQUARE}, %c: i1"))
    assert (text.count("scf.if"), text.count("mode = 1")) == (2, 1)


PAIR = "!llvm.struct<(i32, i32)>"
MERGEABLE = {
    "sums": "%1 = arith.addi %x, %two : i32\n%r = arith.addi %1, %two : i32",
    "casts": "%1 = arith.extsi %x : i32 to i64\n%r = arith.trunci %1 : i64 to i32",
    "choice": "%1 = arith.cmpi eq, %x, %two : i32\n%r = arith.select %1, %x, %two : i32",
    "insert": f"%1 = llvm.insertvalue %x, %s[0] : {PAIR}\n%r = llvm.extractvalue %1[0] : {PAIR}",
    "uniform": f"%1 = llvm.mlir.zero : {PAIR}\n%r = llvm.extractvalue %1[0] : {PAIR}",
}


@pytest.mark.parametrize("forked", [0, 1], ids=["producer", "user"])
@pytest.mark.parametrize("case", MERGEABLE)
def test_mlirs_own_ops_are_not_merged_once_forked(case, forked):
    body = f"%two = arith.constant 2 : i32\n{MERGEABLE[case]}{used('%r', type='i32')}"
    text, passes = kernel(body, f"%x: i32, %s: {PAIR}"), "llvm-forward-insertvalue,canonicalize"
    plain, module = tritonx.parse(text), tritonx.parse(text)
    pair = list(module.walk())[3:5]
    pair[forked].properties["mode"] = UnitAttr()
    assert len(list(tritonx.run(module, passes).walk())) > len(
        list(tritonx.run(plain, passes).walk())
    )
    assert all(op.parent is not None for op in pair)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("ttng.wait_named", "ttng.wait_named %x"),
        ("tlx.release", "tlx.release %x"),
        ("#ttg.odd", "tt.return {a = #ttg.odd<1>}"),
        ("!ttng.odd", "tt.return {a = !ttng.odd}"),
        ("mode", "tt.return {a = #ttng.tensor_memory_scales_encoding<mode = 1>}"),
    ],
)
def test_an_unknown_name_is_put_down_to_a_fork(name, line):
    with pytest.raises(tritonx.ParseError, match=f"{name}.*fork.*newer"):
        tritonx.parse(kernel(line))


@pytest.mark.parametrize(
    ("sign", "line"),
    [
        ("triton_gpu.local_alloc", "%0 = triton_gpu.local_alloc %x : () -> i32"),
        ("#ttg.shared", "tt.return {a = #ttg.shared<{vec = 1}>}"),
        ("tt.experimental_descriptor_load", "%0 = tt.experimental_descriptor_load %x[]"),
        ("tt.splat", f"%0 = tt.splat %x : (f32) -> {SQUARE}"),
        ("ttng.async_tma_scatter", "ttng.async_tma_scatter %x[%x, %x] %x : !tt.ptr<i8>, i32"),
        ("triton_gpu.num-warps", 'tt.return {"triton_gpu.num-warps" = 4}'),
    ],
)
def test_too_old_a_triton_is_named_whatever_fails(sign, line):
    with pytest.raises(
        tritonx.ParseError, match=rf"^old:8:.*'{sign}' is from Triton 3\.3 or older"
    ):
        tritonx.parse(kernel(line), "old")


def test_a_comment_or_a_path_is_no_sign_of_age():
    with pytest.raises(tritonx.ParseError, match="unknown op"):
        tritonx.parse(kernel('// triton_gpu.blocked\narith.nope loc("triton_gpu.py":1:1)'))
