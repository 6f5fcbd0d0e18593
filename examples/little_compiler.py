"""Compiles an arithmetic expression to an elementwise kernel: python examples/little_compiler.py

Like Triton's own front end, it builds tensors with no encodings, and only promises that its
pointers are aligned. Three passes then find layouts in which a thread moves four floats at once.
"""

import ast

from xdsl.builder import ImplicitBuilder
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, f32
from xdsl.ir import SSAValue

import tritonx
from tritonx.dialects import arith, math, tt
from tritonx.ir.constants import float_attr, int_attr

BLOCK = 1024
ALIGNED = DictionaryAttr({"tt.divisibility": int_attr(16)})
PASSES = [
    "convert-triton-to-tritongpu{target=cuda:90 num-warps=4}",
    "tritongpu-coalesce",
    "tritongpu-remove-layout-conversions",
    "cse",
]
OPERATORS = {
    ast.Add: arith.AddFOp,
    ast.Sub: arith.SubFOp,
    ast.Mult: arith.MulFOp,
    ast.Div: arith.DivFOp,
}
FUNCTIONS = {"exp": math.ExpOp, "sqrt": math.SqrtOp}


def splat(scalar: SSAValue) -> SSAValue:
    return tt.SplatOp(scalar, (BLOCK,)).result


def block_of(base: SSAValue) -> SSAValue:
    """Pointers to the elements that this program handles."""
    start = arith.MulIOp(tt.GetProgramIdOp("x").result, arith.ConstantOp(int_attr(BLOCK)).result)
    offsets = arith.AddIOp(splat(start.result), tt.MakeRangeOp(0, BLOCK).result)
    return tt.AddPtrOp(splat(base), offsets.result).result


def emit(node: ast.expr, inputs: dict[str, SSAValue]) -> SSAValue:
    match node:
        case ast.Name(name):
            return tt.LoadOp(block_of(inputs[name])).result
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
    kernel.arg_attrs = ArrayAttr([ALIGNED] * (len(names) + 1))
    with ImplicitBuilder(kernel.body) as (*inputs, output):
        result = emit(ast.parse(expression, mode="eval").body, dict(zip(names, inputs)))
        tt.StoreOp(block_of(output), result)
        tt.ReturnOp()
    return ModuleOp([kernel])


if __name__ == "__main__":
    module = build("x / (1 + exp(0 - x)) * y", ["x", "y"])
    tritonx.run(module, PASSES)
    print(tritonx.to_text(module), end="")
