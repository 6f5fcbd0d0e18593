"""Compiles an arithmetic expression to an elementwise kernel: python examples/little_compiler.py

Like a real front end, it computes in one default layout and converts around each memory access,
which wants a coalesced one. The layout pass then removes the conversions.
"""

import ast

from xdsl.builder import ImplicitBuilder
from xdsl.dialects.builtin import ModuleOp, f32
from xdsl.ir import SSAValue

import tritonx
from tritonx.dialects import arith, math, tt, ttg
from tritonx.dialects.encodings import BlockedEncoding
from tritonx.ir.constants import float_attr, int_attr

BLOCK, WARPS = 1024, 4
DEFAULT = BlockedEncoding((1,), (32,), (WARPS,), (0,))
COALESCED = BlockedEncoding((4,), (32,), (WARPS,), (0,))
OPERATORS = {
    ast.Add: arith.AddFOp,
    ast.Sub: arith.SubFOp,
    ast.Mult: arith.MulFOp,
    ast.Div: arith.DivFOp,
}
FUNCTIONS = {"exp": math.ExpOp, "sqrt": math.SqrtOp}


def splat(scalar: SSAValue) -> SSAValue:
    return tt.SplatOp(scalar, (BLOCK,), DEFAULT).result


def block_of(base: SSAValue) -> SSAValue:
    """Pointers to the elements that this program handles, ready for a load or a store."""
    start = arith.MulIOp(tt.GetProgramIdOp("x").result, arith.ConstantOp(int_attr(BLOCK)).result)
    offsets = arith.AddIOp(splat(start.result), tt.MakeRangeOp(0, BLOCK, DEFAULT).result)
    return ttg.ConvertLayoutOp(tt.AddPtrOp(splat(base), offsets.result).result, COALESCED).result


def emit(node: ast.expr, inputs: dict[str, SSAValue]) -> SSAValue:
    match node:
        case ast.Name(name):
            return ttg.ConvertLayoutOp(tt.LoadOp(block_of(inputs[name])).result, DEFAULT).result
        case ast.Constant(int(number) | float(number)):
            return splat(arith.ConstantOp(float_attr(number, f32)).result)
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return OPERATORS[type(operator)](emit(left, inputs), emit(right, inputs)).result
        case ast.Call(ast.Name(name), [argument]) if name in FUNCTIONS:
            return FUNCTIONS[name](emit(argument, inputs)).result
    raise ValueError(f"cannot compile {ast.unparse(node)}")


def build(expression: str, names: list[str]) -> ModuleOp:
    """A kernel that takes a pointer for each name, and then one for the result."""
    kernel = tt.FuncOp("elementwise", [tt.PointerType(f32)] * (len(names) + 1))
    with ImplicitBuilder(kernel.body) as (*inputs, output):
        result = emit(ast.parse(expression, mode="eval").body, dict(zip(names, inputs)))
        tt.StoreOp(block_of(output), ttg.ConvertLayoutOp(result, COALESCED).result)
        tt.ReturnOp()
    return ModuleOp([kernel], {"ttg.num-warps": int_attr(WARPS)})


if __name__ == "__main__":
    module = build("x / (1 + exp(0 - x)) * y", ["x", "y"])
    tritonx.run(module, "tritongpu-remove-layout-conversions,cse")
    print(tritonx.to_text(module), end="")
