"""The lowering puts the same value in each register as the wheel's does, on varied layouts."""

import math
import random

import pytest
from wheel import NO_TRITON, run_triton
from xdsl.dialects.builtin import ModuleOp, i32

import tritonx
from tritonx.dialects import arith, llvm, tt, ttg
from tritonx.dialects.context import parse_attribute
from tritonx.dialects.encodings import layout_of
from tritonx.ir.constants import int_attr
from tritonx.ir.types import shape_of

PASS = "tritongpu-lower-register-ops"
MODULE = {"ttg.num-ctas": 1, "ttg.num-warps": 4, "ttg.threads-per-warp": 32}
MMA = "#ttg.nvidia_mma<{{versionMajor = {}, versionMinor = 0, warpsPerCTA = {}, instrShape = {}}}>"


def spread(rng, total, rank):
    sizes = [1] * rank
    for _ in range(total.bit_length() - 1):
        sizes[rng.randrange(rank)] *= 2
    return sizes


def blocked(rng, rank):
    return (
        f"#ttg.blocked<{{sizePerThread = {spread(rng, rng.choice((1, 2, 4, 8)), rank)}, "
        f"threadsPerWarp = {spread(rng, 32, rank)}, warpsPerCTA = {spread(rng, 4, rank)}, "
        f"order = {rng.sample(range(rank), rank)}}}>"
    )


def random_tensor(rng):
    rank = rng.choice((1, 2, 2, 3))
    choices = [
        blocked(rng, rank),
        f"#ttg.slice<{{dim = {rng.randrange(rank + 1)}, parent = {blocked(rng, rank + 1)}}}>",
    ]
    mma = rng.choice(
        (MMA.format(2, spread(rng, 4, 2), [16, 8]), MMA.format(3, [4, 1], [16, 16, 16]))
    )
    if rank == 1:
        choices.append(f"#ttg.slice<{{dim = {rng.randrange(2)}, parent = {mma}}}>")
    if rank == 2:
        index = rng.randrange(2) if "Major = 2" in mma else 0
        choices += [mma, f"#ttg.dot_op<{{opIdx = {index}, parent = {mma}, kWidth = 2}}>"]
    shape = spread(rng, rng.choice((16, 256, 512, 1024)), rank)
    if rank > 1 and rng.random() < 0.4:
        shape[rng.randrange(rank)] = 1
    return parse_attribute(f"tensor<{'x'.join(map(str, shape))}xi32, {rng.choice(choices)}>")


def with_registers_shuffled(rng, tensor):
    bases = {name: [*map(list, each)] for name, each in layout_of(tensor).bases.items()}
    rng.shuffle(bases["register"])
    return parse_attribute(f"#ttg.linear<{{{', '.join(f'{k} = {v}' for k, v in bases.items())}}}>")


def random_steps(rng, value):
    """Ops that take `value`; the last one's last result carries on."""
    shape, encoding = shape_of(value.type), value.type.encoding
    rank, small = len(shape), math.prod(shape) <= 2048
    kinds = ["trans", "reshape", "convert", "arith", "splat"] + ["join"] * small
    kinds += ["broadcast"] * 3 * (small and 1 in shape) + ["expand"] * 4 * hasattr(encoding, "dim")
    match rng.choice(kinds):
        case "trans":
            return [tt.TransOp(value, rng.sample(range(rank), rank))]
        case "reshape":
            return [tt.ReshapeOp(value, spread(rng, math.prod(shape), rng.randint(1, 3)))]
        case "convert":
            return [ttg.ConvertLayoutOp(value, with_registers_shuffled(rng, value.type))]
        case "broadcast":
            size = rng.choice((2, 8))
            at = rng.choice([axis for axis in range(rank) if shape[axis] == 1])
            return [tt.BroadcastOp(value, (*shape[:at], size, *shape[at + 1 :]))]
        case "expand":
            return [tt.ExpandDimsOp(value, encoding.dim)]
        case "splat":
            constant = arith.ConstantOp(int_attr(rng.randrange(1, 99)))
            splat = tt.SplatOp(constant.result, shape, encoding)
            return [constant, splat, arith.SubIOp(splat.result, value)]
        case "arith":
            return [rng.choice((arith.MulIOp, arith.ShLIOp, arith.AddIOp))(value, value)]
    other = arith.MulIOp(value, value)
    join = tt.JoinOp(value, other.result)
    shuffle = ttg.ConvertLayoutOp(join.result, with_registers_shuffled(rng, join.result.type))
    return rng.choice(([other, join], [other, join, shuffle, tt.SplitOp(shuffle.result)]))


def random_program(seed):
    rng = random.Random(seed)
    tensor = random_tensor(rng)
    function = tt.FuncOp("f", [tensor], visibility="private")
    block = function.body.block
    value = block.args[0]
    for _ in range(4):
        steps = random_steps(rng, value)
        block.add_ops(steps)
        value = steps[-1].results[-1]
    block.add_op(tt.ReturnOp(value))
    function.function_type = type(function.function_type).from_lists([tensor], [value.type])
    attributes = {name: int_attr(number, i32) for name, number in MODULE.items()}
    return tritonx.to_text(ModuleOp([function], attributes))


def returned(module, arguments=None, compute=lambda op, inputs: (op.name, *inputs)):
    """What the function returns: by default a formula over its arguments for each register."""
    block = next(op for op in module.walk() if isinstance(op, llvm.FuncOp)).body.block
    held = dict(zip(block.args, arguments or [[*range(llvm.member_count(block.args[0].type))]]))
    for op in block.ops:
        inputs = [held[value] for value in op.operands]
        if isinstance(op, llvm.ReturnOp):
            return inputs[0]
        if isinstance(op, llvm.UndefOp):
            held[op.res] = [None] * llvm.member_count(op.res.type)
        elif isinstance(op, llvm.InsertValueOp):
            held[op.res] = [*inputs[0]]
            held[op.res][op.indices[0]] = inputs[1]
        elif isinstance(op, llvm.ExtractValueOp):
            held[op.res] = inputs[0][op.indices[0]]
        elif isinstance(op, llvm.BitcastOp):
            held[op.res] = inputs[0]
        elif isinstance(op, llvm.ConstantOp):
            held[op.res] = compute(op, [op.value.value.data])
        else:
            held[op.results[0]] = compute(op, inputs)


def triton_lowering(manager):
    from triton._C.libtriton import nvidia

    nvidia.passes.ttgpuir.add_allocate_shared_memory_nv(manager, 90, 85)
    nvidia.passes.ttgpuir.add_to_llvmir(manager, 90, 85)


@pytest.mark.parametrize("seed", range(60))
def test_registers_agree_with_triton(seed):
    pytest.importorskip("triton", reason=NO_TRITON)
    text = random_program(seed)
    ours = tritonx.run(tritonx.parse(text), PASS)
    assert returned(ours) == returned(tritonx.parse(run_triton(text, triton_lowering)))
    extracts = [op for op in ours.walk() if isinstance(op, llvm.ExtractValueOp)]
    assert all(op.container is op.parent.args[0] for op in extracts)


@pytest.mark.parametrize("seed", range(10))
def test_forwarding_changes_no_register(seed):
    text = random_program(seed)
    plain, forwarded = (tritonx.parse(text) for _ in range(2))
    tritonx.run(plain, f"{PASS}{{forward=false}}")
    assert returned(plain) == returned(tritonx.run(forwarded, PASS))


SAME_TYPE = {
    "i32": """addi subi muli divsi divui remsi remui andi ori xori shli shrsi shrui
        maxsi maxui minsi minui""",
    "f32": "addf subf mulf remf maximumf minimumf maxnumf minnumf",
}
CASTS = "extsi:i8:i32 extui:i1:i64 trunci:i64:i8 extf:f16:f32 truncf:f64:f32 sitofp:i32:f32"
CASTS += " uitofp:i32:f16 fptosi:f32:i32 fptoui:f64:i64"
ELEMENTWISE = [
    *((f"{op} %a, %b : $a", each, each) for each, ops in SAME_TYPE.items() for op in ops.split()),
    *((f"{op} %a : $a to $r", a, r) for op, a, r in (each.split(":") for each in CASTS.split())),
    ("cmpi uge, %a, %b : $a", "i16", "i1"),
    ("cmpf une, %a, %b : $a", "f16", "i1"),
]


def test_each_arith_op_becomes_the_op_that_triton_makes():
    pytest.importorskip("triton", reason=NO_TRITON)
    tensor = f"tensor<512x%s, {blocked(random.Random(0), 1)}>"

    def formula(op, inputs):
        return op.name, op.properties.get("predicate"), op.results[0].type, *inputs

    for op, operand, result in ELEMENTWISE:
        text = f"""module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32}} {{
          tt.func private @f(%a: $a, %b: $a) -> $r {{
            %r = arith.{op}
            tt.return %r : $r
          }}
        }}""".replace("$a", tensor % operand).replace("$r", tensor % result)
        ours = tritonx.run(tritonx.parse(text), PASS)
        theirs = tritonx.parse(run_triton(text, triton_lowering))
        arguments = [range(100), range(100, 200)]
        assert returned(ours, arguments, formula) == returned(theirs, arguments, formula), op


def integer_result(op, inputs):
    a, b = inputs[0], inputs[-1]
    if isinstance(op, llvm.ICmpOp):
        relation = llvm.arithmetic.INTEGER_PREDICATES.word(op.predicate)
        return {"ne": a != b, "sge": a >= b, "slt": a < b}[relation]
    if isinstance(op, llvm.SDivOp | llvm.UDivOp):
        return math.trunc(a / b)
    if isinstance(op, llvm.SelectOp):
        return inputs[1] if a else b
    return {"constant": a, "add": a + b, "mul": a * b, "and": a & b, "xor": a ^ b}[
        op.name.rpartition(".")[2]
    ]


@pytest.mark.parametrize(
    ("name", "rounded", "least"),
    [("ceildivsi", math.ceil, -7), ("floordivsi", math.floor, -7), ("ceildivui", math.ceil, 0)],
)
def test_divisions_round_as_named(name, rounded, least):
    text = f"""tt.func @f(%a: i32, %b: i32) -> i32 {{
      %0 = arith.{name} %a, %b : i32
      tt.return %0 : i32
    }}"""
    module = tritonx.run(tritonx.parse(text), PASS)
    for a in range(least, 8):
        for b in filter(None, range(least, 8)):
            assert returned(module, [a, b], integer_result) == rounded(a / b)
