"""Axis info: each rule's facts, and how control flow and calls carry them."""

import pytest

import tritonx
from tritonx.analysis.axis_info import AxisInfo, AxisInfoAnalysis
from tritonx.dialects import tt

ROW = "tensor<64xi32>"
PRELUDE = f"""
tt.func @f(%base: !tt.ptr<f32> {{tt.divisibility = 16 : i32}},
           %n: i32 {{tt.divisibility = 8 : i32}}, %any: {ROW}, %flag: i1) {{
  %range = tt.make_range {{start = 0 : i32, end = 64 : i32}} : {ROW}
  %ns = tt.splat %n : i32 -> {ROW}
  %bases = tt.splat %base : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  %ptrs = tt.addptr %bases, %range : tensor<64x!tt.ptr<f32>>, {ROW}
  %one = arith.constant dense<1> : {ROW}
  %four = arith.constant dense<4> : {ROW}
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant 4 : i32
  %true = arith.constant true
"""


def marked_info(text):
    """The axis info of each value that the module prints."""
    module = tritonx.parse(text)
    facts = AxisInfoAnalysis(module)
    prints = [op for op in module.walk() if isinstance(op, tt.PrintOp)]
    return [facts[op.operands[0]] for op in prints]


def show(value, type=ROW):
    return f'tt.print "" {{hex = false, isSigned = array<i32: 0>}} : {value} : {type}\n'


def info_of(body, type=ROW):
    (info,) = marked_info(f"{PRELUDE}{body}\n{show('%x', type)}tt.return\n}}")
    return info


def row(contiguity, divisibility, constancy, constant=None):
    return AxisInfo((contiguity,), (divisibility,), (constancy,), constant)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("addi %range, %ns", row(64, 8, 1)),
        ("addi %range, %range", row(1, 2, 1)),
        ("addi %range, %any", row(1, 1, 1)),
        ("subi %range, %ns", row(64, 8, 1)),
        ("subi %ns, %range", row(1, 1, 1)),
        ("muli %range, %one", row(64, 1 << 30, 1)),
        ("muli %range, %four", row(1, 4, 1)),
        ("muli %ns, %four", row(1, 32, 64)),
        ("muli %four, %four", row(1, 16, 64, 16)),
        ("divsi %range, %four", row(1, 1, 4)),
        ("divui %ns, %four", row(1, 2, 64)),
        ("remsi %range, %ns", row(8, 8, 1)),
        ("remui %any, %one", row(1, 1 << 62, 64, 0)),
        ("shli %ns, %one", row(1, 16, 64)),
        ("shrui %ns, %one", row(1, 4, 64)),
        ("shrsi %ns, %any", row(1, 1, 1)),
        ("andi %ns, %four", row(1, 1, 64)),
        ("maxsi %ns, %four", row(1, 4, 64)),
        ("minui %range, %ns", row(1, 1, 1)),
        ("subi %one, %four", row(1, 1, 64, -3)),
        ("subi %one, %four overflow<nuw>", row(1, 1, 64)),
        ("select %flag, %ns, %four", row(1, 4, 64)),
        ("select %true, %range, %any", row(64, 1 << 30, 1)),
        ("addi %any, %any {tt.contiguity = dense<4> : tensor<1xi32>}", row(4, 1, 1)),
        ("addi %any, %any {tt.contiguity = dense<[4, 2]> : tensor<2xi32>}", row(1, 1, 1)),
        ("addi %any, %any {tt.divisibility = 0 : i32}", row(1, 1, 1)),
    ],
)
def test_arithmetic(op, expected):
    assert info_of(f"%x = arith.{op} : {ROW}") == expected


@pytest.mark.parametrize(
    ("comparison", "constancy"),
    [("slt, %range, %ns", 8), ("sgt, %ns, %range", 8), ("sle, %range, %ns", 1)],
)
def test_a_mask_is_constant_between_multiples_of_its_bound(comparison, constancy):
    info = info_of(f"%x = arith.cmpi {comparison} : {ROW}", "tensor<64xi1>")
    assert info == row(1, 1, constancy)


def test_pointers_count_bytes():
    narrow = "tensor<64x!tt.ptr<f16>>"
    cast = f"%x = tt.bitcast %ptrs : tensor<64x!tt.ptr<f32>> -> {narrow}"
    assert info_of(cast, narrow) == row(1, 4, 1)


def test_shapes():
    body = f"""
      %a = tt.expand_dims %range {{axis = 0 : i32}} : {ROW} -> tensor<1x64xi32>
      %b = tt.broadcast %a : tensor<1x64xi32> -> tensor<4x64xi32>
      %c = tt.reshape %b : tensor<4x64xi32> -> tensor<4x4x16xi32>
      %x = tt.trans %c {{order = array<i32: 2, 0, 1>}} : tensor<4x4x16xi32> -> tensor<16x4x4xi32>"""
    assert info_of(body, "tensor<16x4x4xi32>") == AxisInfo((16, 1, 1), (16, 1, 1), (1, 4, 1))


def test_a_loop_weakens_what_it_carries():
    text = f"""{PRELUDE}
      %x = scf.for %i = %c0 to %n step %c4 iter_args(%row = %range) -> ({ROW}) : i32 {{
        {show("%i", "i32")}
        %next = arith.addi %row, %ns : {ROW}
        scf.yield %next : {ROW}
      }}
      {show("%x")} tt.return }}"""
    assert marked_info(text) == [row(1, 4, 1), row(64, 8, 1)]


def test_a_branch_that_never_runs_gives_nothing():
    branches = f"-> {ROW} {{ scf.yield %ns : {ROW} }} else {{ scf.yield %four : {ROW} }}"
    assert info_of(f"%x = scf.if %flag {branches}") == row(1, 4, 64)
    assert info_of(f"%x = scf.if %true {branches}") == row(1, 8, 64)


def test_branches_between_blocks():
    body = f"""
      cf.br ^loop(%range : {ROW})
    ^loop(%x: {ROW}):
      %next = arith.addi %x, %four : {ROW}
      cf.cond_br %flag, ^loop(%next : {ROW}), ^exit
    ^exit:"""
    assert info_of(body) == row(64, 4, 1)


def test_a_parameter_has_what_all_calls_give_it():
    text = f"""
    tt.func private @g(%p: i32) {{ {show("%p", "i32")} tt.call @g(%p) : (i32) -> () tt.return }}
    {PRELUDE}
      tt.call @g(%n) : (i32) -> ()
      tt.call @g(%c4) : (i32) -> ()
      tt.return }}"""
    assert marked_info(text) == [row(1, 4, 1)]


@pytest.mark.parametrize(("per_thread", "plain", "masked"), [(1, 1, 1), (4, 4, 2), (8, 4, 2)])
def test_vector_width(per_thread, plain, masked):
    layout = (
        f"#ttg.blocked<{{sizePerThread = [{per_thread}], threadsPerWarp = [32],"
        " warpsPerCTA = [4], order = [0]}>"
    )
    module = tritonx.parse(f"""
    module attributes {{"ttg.num-warps" = 4 : i32}} {{
      tt.func @f(%p: tensor<1024x!tt.ptr<f32>, {layout}>
                     {{tt.contiguity = 64 : i32, tt.divisibility = 32 : i32}},
                 %m: tensor<1024xi1, {layout}> {{tt.constancy = 2 : i32}}) {{ tt.return }}
    }}""")
    facts, (pointers, mask) = AxisInfoAnalysis(module), module.body.block.first_op.body.block.args
    assert facts.aligned_run(pointers, 0) == 8
    assert (facts.vector_width(pointers), facts.vector_width(pointers, mask)) == (plain, masked)


@pytest.mark.parametrize(
    ("start", "may_be_negative"),
    [
        ("muli %id, %c4", False),
        ("muli %flat, %c4", False),
        ("subi %c0, %c4", True),
        ("addi %n, %c0", True),
    ],
)
@pytest.mark.parametrize(("op", "runs"), [("remsi", row(4, 4, 1)), ("divsi", row(1, 1, 4))])
def test_only_triton_finds_runs_below_zero(op, runs, start, may_be_negative):
    body = f"""%id = tt.get_program_id x : i32
        %programs = tt.get_num_programs y : i32
        %flat = arith.muli %id, %programs : i32
        %start = arith.{start} : i32
        %starts = tt.splat %start : i32 -> {ROW}
        %index = arith.addi %starts, %range : {ROW}
        %x = arith.{op} %index, %four : {ROW}"""
    assert info_of(body) == (row(1, 1, 1) if may_be_negative else runs)
    module = tritonx.parse(f"{PRELUDE}{body}\ntt.return\n}}")
    value = [*module.walk()][-2].results[0]
    assert AxisInfoAnalysis(module, like_triton=True)[value] == runs
