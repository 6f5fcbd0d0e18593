"""xDSL's own passes, traits and conventions on kernels."""

from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest
from xdsl.dialects.builtin import Float16Type, bf16, f16, f32
from xdsl.folder import Folder
from xdsl.irdl import AnyAttr, ParamAttrConstraint
from xdsl.parser import Parser
from xdsl.passes import PassPipeline
from xdsl.pattern_rewriter import (
    PatternRewriteWalker,
    TypeConversionPattern,
    attr_type_rewrite_pattern,
)
from xdsl.traits import CallableOpInterface, ConstantLike, ReturnLike
from xdsl.universe import Universe
from xdsl.utils import exceptions
from xdsl.xdsl_opt_main import xDSLOptMain

import tritonx
from tests.ir.hosts import names, run_stock, stock_context
from tritonx.dialects import tt
from tritonx.transforms import XDSL_NAMES

KERNELS = Path(__file__).parents[2] / "examples/kernels"

LOOP = """tt.func @f(%a: i32, %n: i32, %p: tensor<4x!tt.ptr<i32>>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.addi %c1, %c1 : i32
  %same = arith.addi %c0, %a : i32
  %unused = arith.subi %a, %n : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %x = arith.muli %same, %a : i32
    %y = arith.muli %same, %a : i32
    %q = arith.divsi %x, %y : i32
    %qs = tt.splat %q : i32 -> tensor<4xi32>
    %twos = tt.splat %c2 : i32 -> tensor<4xi32>
    %v = arith.xori %qs, %twos : tensor<4xi32>
    tt.store %p, %v : tensor<4x!tt.ptr<i32>>
  }
  tt.return
}"""


def test_canonicalize_folds():
    text = tritonx.to_text(run_stock("canonicalize", tritonx.parse(LOOP)))
    assert "arith.muli %arg0, %arg0" in text
    assert "dense<2> : tensor<4xi32>" in text
    assert "arith.addi" not in text


def test_a_folded_constant_is_a_kernels_op_which_a_hosts_lowering_leaves():
    module = tritonx.parse("""tt.func @f() -> i32 {
      %two = arith.constant 2 : i32
      %four = arith.addi %two, %two : i32
      tt.return %four : i32
    }""")
    run_stock("convert-arith-to-riscv", run_stock("canonicalize", module))
    assert names(module)[2:] == ["arith.constant", "tt.return"]
    assert "arith.constant 4" in tritonx.to_text(module)


def test_licm_hoists_all_but_what_may_trap():
    module = tritonx.parse(LOOP)
    loop = next(op for op in run_stock("licm", module).walk() if op.name == "scf.for")
    assert names(loop)[1:] == ["arith.divsi", "tt.splat", "arith.xori", "tt.store", "scf.yield"]


@pytest.mark.parametrize(
    ("code", "is_hoisted"),
    [
        ("arith.divsi %a, %four : i32", True),
        ("arith.remui %v, %fours : tensor<2xi32>", True),
        ("arith.divsi %a, %minus : i32", False),
        ("arith.remui %v, %mixed : tensor<2xi32>", False),
        ("llvm.sdiv %a, %n : i32", False),
        ("llvm.urem %a, %n : i32", False),
        ("llvm.lshr %a, %n : i32", True),
        ("scf.if %c -> i32 { scf.yield %a : i32 } else { scf.yield %n : i32 }", True),
        *(
            (
                f'tt.extern_elementwise %a {{libname = "", libpath = "", symbol = "f", {pure}}}'
                " : (i32) -> i32",
                pure.endswith("true"),
            )
            for pure in ("pure = true", "pure = false")
        ),
    ],
)
def test_licm_knows_what_is_safe_to_run_early(code, is_hoisted):
    module = tritonx.parse(f"""tt.func @f(%a: i32, %n: i32, %c: i1, %v: tensor<2xi32>) {{
      %four = arith.constant 4 : i32
      %minus = arith.constant -1 : i32
      %fours = arith.constant dense<4> : tensor<2xi32>
      %mixed = arith.constant dense<[4, 0]> : tensor<2xi32>
      scf.for %i = %a to %n step %four : i32 {{
        %x = {code}
      }}
      tt.return
    }}""")
    loop = next(op for op in run_stock("licm", module).walk() if op.name == "scf.for")
    assert (names(loop) == ["scf.for", "scf.yield"]) is is_hoisted


def test_cse_and_dce():
    assert names(run_stock("cse", tritonx.parse(LOOP))).count("arith.muli") == 1
    assert "arith.subi" not in names(run_stock("dce", tritonx.parse(LOOP)))


@pytest.mark.parametrize("name", ["softmax.ttgir", "matmul.ttgir", "scan.ttgir"])
def test_they_keep_a_kernels_meaning(name):
    text = (KERNELS / name).read_text()
    module = tritonx.parse(text)
    for each in ("canonicalize", "licm", "cse", "dce"):
        run_stock(each, module)
    assert tritonx.check(tritonx.parse(text), module, trials=1).verdict.name == "SAME"


def test_traits():
    (function,) = tritonx.parse(LOOP).ops
    zero, _, two, *_ = function.body.ops
    assert ConstantLike.get_constant_value(zero.result) is zero.value
    (folded,), _ = Folder(tritonx.new_context()).try_fold(two)
    assert ConstantLike.get_constant_value(folded).value.data == 2
    assert function.get_trait(CallableOpInterface).get_callable_region(function) is function.body


class ToBFloat(TypeConversionPattern):
    @attr_type_rewrite_pattern
    def convert_type(self, typ: Float16Type):
        return bf16


def test_a_type_conversion_sees_inside_our_types():
    text = """
    #shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
    tt.func @f(%p: tensor<8x!tt.ptr<f16>>, %d: !tt.tensordesc<8xf16>,
               %m: !ttg.memdesc<8xf16, #shared, #ttg.shared_memory, mutable>) {
      %half = arith.constant dense<0.5> : tensor<8xf16>
      tt.store %p, %half : tensor<8x!tt.ptr<f16>>
      tt.return
    }"""
    module = tritonx.parse(text)
    PatternRewriteWalker(ToBFloat(recursive=True)).rewrite_module(module)
    module.verify()
    assert tritonx.to_text(module) == tritonx.to_text(tritonx.parse(text.replace("f16", "bf16")))


def test_a_constraint_sees_inside_a_pointer():
    to_half = ParamAttrConstraint.get(tt.PointerType, f16, AnyAttr())
    assert to_half.verifies(tt.PointerType(f16))
    assert not to_half.verifies(tt.PointerType(f32))


def test_a_kernel_may_name_the_hosts_llvm_symbols():
    text = """llvm.func @twice(i32) -> i32
    llvm.mlir.global internal constant @greeting("hi") {addr_space = 0 : i32} : !llvm.array<2 x i8>
    tt.func @f(%a: i32) -> (i32, !llvm.ptr) {
      %0 = llvm.call @twice(%a) : (i32) -> i32
      %1 = llvm.mlir.addressof @greeting : !llvm.ptr
      tt.return %0, %1 : i32, !llvm.ptr
    }"""
    module = run_stock("triton-cse", Parser(stock_context(), text).parse_module())
    assert {"llvm.call", "llvm.mlir.addressof"} < {*names(module)}


@pytest.mark.parametrize("name", XDSL_NAMES.values())
def test_a_pass_is_read_back_from_its_own_spec(name):
    passes = Universe.get_multiverse().all_passes
    original = passes[name]()()
    spec = str(original.spec(include_default=True))
    assert PassPipeline.parse_spec(passes, spec).passes == (original,)


def test_a_kernel_returns_as_a_function_does():
    assert tt.ReturnOp().has_trait(ReturnLike)


def test_errors_are_xdsls():
    with pytest.raises(exceptions.ParseError, match="unknown op"):
        Parser(stock_context(), "tt.func @f() { tt.retrun }").parse_module()
    with pytest.raises(exceptions.VerifyException, match=r"tt\.return"):
        Parser(stock_context(), "tt.func @f() -> i32 { tt.return }").parse_module().verify()
    with pytest.raises(ValueError, match="has no option"):
        PassPipeline.parse_spec(Universe.get_multiverse().all_passes, "triton-cse{fast}")


@pytest.fixture
def tool(monkeypatch, capsys):
    """A tool that is built on `xdsl-opt`'s class, and reads standard input."""
    monkeypatch.setattr("xdsl.ir.Attribute.__post_init__", tt.PointerType.__post_init__)

    def run(text, *flags):
        monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(text.encode())))
        xDSLOptMain(args=flags).run()
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("frontend", ["mlir", "triton"])
def test_the_flags_of_xdsl_opt(tool, frontend):
    invalid = "tt.func @f() -> i32 {\n  tt.return\n}\n"
    assert "tt.return" in tool(invalid, "-f", frontend, "--disable-verify")
    assert '"tt.return"()' in tool(LOOP, "-f", frontend, "-t", "triton", "--print-op-generic")
    sections = "// -----\n".join([invalid, invalid, "tt.func @f() {\n  tt.retrun\n}"])
    flags = "--split-input-file", "--verify-diagnostics", "--parsing-diagnostics"
    printed = tool(sections, "-f", frontend, *flags)
    assert [line[:9] for line in printed.splitlines() if "error" in line] == [
        "stdin:2:3",
        "stdin:6:3",
        "stdin:10:",
    ]
    with pytest.raises(exceptions.ParseError) as raised:
        tool("tt.func @f() { tt.retrun }", "-f", frontend)
    assert not isinstance(raised.value, SystemExit)
