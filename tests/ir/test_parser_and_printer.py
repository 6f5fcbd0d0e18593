"""Our ops under xDSL's parser and printer, and xDSL's ops under ours."""

from io import StringIO
from pathlib import Path

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp
from xdsl.ir import Dialect
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator

import tritonx
from tests.ir.hosts import stock_context
from tritonx.dialects import tt

KERNELS = Path(__file__).parents[2] / "examples/kernels"


def stock_text(module: ModuleOp, *, generic: bool = False, locations: bool = False) -> str:
    text = StringIO()
    Printer(text, print_generic_format=generic, print_debuginfo=locations).print_op(module)
    return text.getvalue()


@pytest.mark.parametrize("locations", [False, True])
@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("name", ["scan.ttgir", "attention.final.ttgir"])
def test_what_xdsl_prints_reads_back_in_both(name: str, generic: bool, locations: bool) -> None:
    module = tritonx.parse((KERNELS / name).read_text())
    printed = stock_text(module, generic=generic, locations=locations)
    for again in (tritonx.parse(printed), Parser(stock_context(), printed).parse_module()):
        again.verify()
        assert tritonx.to_text(again) == tritonx.to_text(module)


def test_xdsls_parser_reads_a_dump_with_its_locations() -> None:
    text = (KERNELS / "softmax.ttgir").read_text()
    module = Parser(stock_context(), text).parse_module()
    expected = tritonx.to_text(tritonx.parse(text), locations=True)
    assert tritonx.to_text(module, locations=True) == expected


def test_one_parsers_takeover_leaves_the_context_as_it_was() -> None:
    context = stock_context()
    assert isinstance(Parser(context, "!tt.ptr<f32>").parse_type(), tt.PointerType)
    _, constant = Parser(context, "%0 = arith.constant 1 : i32").parse_module().walk()
    assert type(constant).__module__ == "xdsl.dialects.arith"


@irdl_op_definition
class ScopeOp(IRDLOperation):
    name = "user.scope"
    src = operand_def()
    result = result_def()
    weights = prop_def(DenseIntOrFPElementsAttr)
    body = region_def()
    traits = traits_def(NoTerminator())
    assembly_format = "$src `by` $weights `in` $body attr-dict `:` type($src) `->` type($result)"


WITH_USER_OP = """\
#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%arg0: tensor<128xf32, #blocked>) -> !tt.ptr<f32> {
    %0 = user.scope %arg0 by dense<[1, 2]> : tensor<2xi32> in {
      %1 = arith.addf %arg0, %arg0 : tensor<128xf32, #blocked>
    } : tensor<128xf32, #blocked> -> !tt.ptr<f32>
    tt.return %0 : !tt.ptr<f32>
  }
}
"""  # noqa: E501


def user_context() -> Context:
    context = tritonx.new_context()
    context.load_dialect(Dialect("user", [ScopeOp]))
    return context


@pytest.mark.parametrize("generic", [False, True])
def test_a_users_op_keeps_xdsls_format(generic: bool) -> None:
    module = tritonx.parse(WITH_USER_OP, context=user_context())
    for text in (tritonx.to_text(module, generic=generic), stock_text(module, generic=generic)):
        assert tritonx.to_text(tritonx.parse(text, context=user_context())) == WITH_USER_OP


def test_an_error_in_a_users_op_is_ours() -> None:
    with pytest.raises(tritonx.ParseError) as raised:
        tritonx.parse(WITH_USER_OP.replace(" by ", " to "), "k.mlir", context=user_context())
    assert raised.value.position == tritonx.Position("k.mlir", 4, 27)
