"""Tries each of xDSL's passes on a kernel, and holds the table in the docs to what they do.

`python -m tests.ir.test_xdsl_pass_list` prints that table.
"""

import io
import warnings
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path

import pytest
from xdsl.dialects import arith
from xdsl.universe import XDSL_UNIVERSE

import tritonx
from tests.ir.hosts import owners, run_stock, stock_context
from tritonx.cli.opt_driver import run as tritonx_opt
from tritonx.pipeline.xdsl_passes import FOR_HOSTS_ONLY

# There is something here for each general pass to do.
BAIT = """FUNC @f(%x: f32, %y: f32, %c: i1, %n: index, %k: i32) -> (f32, f32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %two = arith.constant 2 : i32
  %folded = arith.addi %two, %two : i32
  %wide = builtin.unrealized_conversion_cast %k : i32 to i64
  %same = builtin.unrealized_conversion_cast %wide : i64 to i32
  %sum = arith.addi %same, %folded : i32
  %e = math.exp %x : f32
  %again = math.exp %x : f32
  %a = arith.addf %e, %again : f32
  %b = arith.addf %a, %y : f32
  %unrollable = scf.for %i = %c0 to %c4 step %c1 iter_args(%acc = %b) -> (f32) {
    %invariant = arith.mulf %x, %y : f32
    %next = arith.addf %acc, %invariant : f32
    scf.yield %next : f32
  }
  %nest = scf.for %i = %c0 to %c4 step %c1 iter_args(%outer = %sum) -> (i32) {
    %r = scf.for %j = %c0 to %c4 step %c1 iter_args(%inner = %outer) -> (i32) {
      %next = arith.muli %inner, %k : i32
      scf.yield %next : i32
    }
    scf.yield %r : i32
  }
  %shifted = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %nest) -> (i32) {
    %at = arith.addi %i, %c4 : index
    %next = arith.index_cast %at : index to i32
    scf.yield %next : i32
  }
  %chosen = scf.if %c -> (f32) {
    %l = math.log %x : f32
    scf.yield %l : f32
  } else {
    scf.yield %y : f32
  }
  RETURN %unrollable, %chosen, %shifted : f32, f32, i32
}"""
KERNEL = BAIT.replace("FUNC", "tt.func").replace("RETURN", "tt.return")
FUNCTION = BAIT.replace("FUNC", "func.func").replace("RETURN", "func.return")
NEGATE_TWO = """pdl.pattern : benefit(1) {
  %type = pdl.type
  %two = pdl.attribute = 2 : i32
  %root = pdl.operation "arith.constant" {"value" = %two} -> (%type : !pdl.type)
  pdl.rewrite %root {
    %minus_two = pdl.attribute = -2 : i32
    %new = pdl.operation "arith.constant" {"value" = %minus_two} -> (%type : !pdl.type)
    pdl.replace %root with %new
  }
}"""


def passes_that_change(module, context):
    """Among those that need no options. Some add to any module, so only the function counts."""
    found, original = set(), module.body.block.last_op.clone()
    for name, load in XDSL_UNIVERSE.all_passes.items():
        copy = module.clone()
        function = copy.body.block.last_op
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            with redirect_stdout(io.StringIO()):
                load()().apply(context, copy)
            is_same = function.clone().is_structurally_equivalent(original)
            found |= set() if is_same and function.parent else {name}
    return {name for name in found if not name.startswith("test-")}


@cache
def measured():
    """The passes that act on a kernel, and those that act only on the same ops of xDSL's."""
    host = tritonx.new_context(stock_context())
    on_kernel = passes_that_change(tritonx.parse(KERNEL, context=host), host)
    on_host = passes_that_change(tritonx.parse(FUNCTION, context=host), host)
    on_the_function_itself = passes_that_change(tritonx.parse(FUNCTION), host)
    with_dead_op = tritonx.parse(
        KERNEL.replace("%sum =", "%dead = arith.muli %k, %k : i32\n%sum =")
    )
    if "%k, %k" not in str(run_stock("dce", with_dead_op)):
        on_kernel.add("dce")
    patterns = run_stock("apply-pdl", tritonx.parse(NEGATE_TWO + KERNEL, context=host))
    if "arith.constant -2" in tritonx.to_text(patterns):
        on_kernel.add("apply-pdl")
    return on_kernel, on_host - on_kernel - on_the_function_itself


def table():
    def listed(names):
        return ", ".join(f"`{name}`" for name in sorted(names))

    on_kernel, on_host = measured()
    rows = [(listed(on_kernel), "They act on it")]
    for other in dict.fromkeys(sorted(FOR_HOSTS_ONLY.values(), key=lambda other: other is None)):
        names = [name for name in on_host if FOR_HOSTS_ONLY.get(name) == other]
        rows.append((listed(names), f"Nothing; use {other}" if other else "Nothing"))
    return "".join(f"| {names} | {effect} |\n" for names, effect in rows)


def test_the_commands_know_which_passes_would_do_nothing():
    assert measured()[1] == set(FOR_HOSTS_ONLY)
    with pytest.raises(tritonx.PassError, match=r"only on a host's code.*triton-loop-unroll"):
        tritonx_opt(["-scf-for-loop-unroll"])


def test_the_docs_have_the_measured_table():
    assert table() in (Path(__file__).parents[2] / "docs/xdsl.md").read_text(encoding="utf-8")


def test_pdl_gives_kernel_and_host_each_their_own_classes():
    text = NEGATE_TWO + KERNEL + FUNCTION.replace("@f", "@host")
    module = tritonx.parse(text, context=tritonx.new_context(stock_context()))
    _, kernel, host = run_stock("apply-pdl", module).ops
    assert (owners(kernel), owners(host)) == ({"tritonx"}, {"xdsl"})
    assert -2 in [op.value.value.data for op in host.walk() if isinstance(op, arith.ConstantOp)]


if __name__ == "__main__":
    print(table(), end="")
