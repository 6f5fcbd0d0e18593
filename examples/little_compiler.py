"""A whole compiler, from a dialect of its own to a GPU: python examples/little_compiler.py

Each op of the dialect `nn` is a layer of fixed size. A pattern lowers it to a kernel in TTIR, which
has no layouts: like Triton's own front end, it only promises that its pointers are aligned. The
kernels are checked against NumPy on the CPU, compiled, and launched if there is a GPU.
"""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import builtin
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, f16, f32, i32, i64
from xdsl.ir import Block, Dialect, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition, prop_def
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern, op_type_rewrite_pattern

import tritonx
from tritonx.dialects import arith, math, scf, tt
from tritonx.interpreter import run_kernel
from tritonx.ir.constants import float_attr, int_attr
from tritonx.transforms.rewriting import replace

PROGRAM = """
nn.swiglu @gate [10000]
nn.softmax @attend [16, 1000]
nn.matmul @project [128, 256, 192]
"""
BLOCK, TILE, DEPTH = 1024, 128, 64


class LayerOp(IRDLOperation):
    sym_name = prop_def(builtin.SymbolNameConstraint())
    sizes = prop_def(builtin.DenseArrayBase.constr(i64))
    assembly_format = "$sym_name $sizes attr-dict"


@irdl_op_definition
class SwigluOp(LayerOp):
    name = "nn.swiglu"

    def test(self, random):
        """The grid, the inputs and the right output."""
        (size,) = self.sizes.get_values()
        x, y = random.standard_normal((2, size), np.float32)
        return (-(-size // BLOCK),), [x, y], x / (1 + np.exp(-x)) * y


@irdl_op_definition
class SoftmaxOp(LayerOp):
    name = "nn.softmax"

    def test(self, random):
        x = random.standard_normal(self.sizes.get_values(), np.float32)
        return (len(x),), [x], np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


@irdl_op_definition
class MatmulOp(LayerOp):
    name = "nn.matmul"

    def verify_(self):
        if any(np.array(self.sizes.get_values()) % (TILE, TILE, DEPTH)):
            raise tritonx.VerifyError(f"expected multiples of {TILE}, {TILE} and {DEPTH}")

    def test(self, random):
        m, n, k = self.sizes.get_values()
        a, b = random.integers(-2, 3, (m, k)), random.integers(-2, 3, (k, n))
        product = a.astype(np.float32) @ b.astype(np.float32)
        return (m // TILE, n // TILE), [np.float16(a), np.float16(b)], np.float16(product)


def spread(value, shape):
    """A number, a scalar or a tensor, repeated to fill a shape."""
    if isinstance(value, int | float):
        attribute = int_attr(value) if isinstance(value, int) else float_attr(value, f32)
        value = arith.ConstantOp(attribute).result
    repeat = tt.BroadcastOp if hasattr(value.type, "shape") else tt.SplatOp
    return repeat(value, shape).result if shape else value


def apply(op_class, *operands):
    """An elementwise op, with NumPy's broadcasting."""
    types = [getattr(each, "type", None) for each in operands]
    shape = np.broadcast_shapes(*(each.get_shape() for each in types if hasattr(each, "shape")))
    return op_class(*(spread(each, shape) for each in operands)).result


def indices(axis, stride, size):
    """`program_id(axis) * stride + arange(size)`"""
    start = apply(arith.MulIOp, tt.GetProgramIdOp(axis).result, stride)
    return apply(arith.AddIOp, start, tt.MakeRangeOp(0, size).result)


def below(values, limit):
    return apply(lambda left, right: arith.CmpIOp("slt", left, right), values, limit)


def tile(base, rows, columns, width):
    """Pointers to these rows and columns of a matrix."""
    starts = apply(arith.MulIOp, tt.ExpandDimsOp(rows, 1).result, width)
    return apply(tt.AddPtrOp, apply(tt.AddPtrOp, base, starts), tt.ExpandDimsOp(columns, 0).result)


def reduce(op_class, values):
    reduction = tt.ReduceOp([values], axis=0)
    with ImplicitBuilder(reduction.combine_op) as pair:
        tt.ReduceReturnOp(op_class(*pair).result)
    return reduction.results[0]


def replace_by_kernel(rewriter, op, element_type, count):
    """Gives a builder for the body of a kernel that takes `count` pointers."""
    kernel = tt.FuncOp(op.sym_name.data, [tt.PointerType(element_type)] * count)
    kernel.arg_attrs = ArrayAttr([DictionaryAttr({"tt.divisibility": int_attr(16)})] * count)
    replace(rewriter, op, kernel)
    return ImplicitBuilder(kernel.body)


class LowerSwiglu(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SwigluOp, rewriter):
        with replace_by_kernel(rewriter, op, f32, 3) as (*inputs, output):
            offsets = indices("x", BLOCK, BLOCK)
            inside = below(offsets, *op.sizes.get_values())
            x, y = (tt.LoadOp(apply(tt.AddPtrOp, p, offsets), inside).result for p in inputs)
            divisor = apply(arith.AddFOp, 1.0, apply(math.ExpOp, apply(arith.NegFOp, x)))
            result = apply(arith.MulFOp, apply(arith.DivFOp, x, divisor), y)
            tt.StoreOp(apply(tt.AddPtrOp, output, offsets), result, inside)
            tt.ReturnOp()


class LowerSoftmax(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SoftmaxOp, rewriter):
        _, width = op.sizes.get_values()
        block = 1 << (width - 1).bit_length()
        with replace_by_kernel(rewriter, op, f32, 2) as (source, output):
            offsets = indices("x", width, block)
            inside = below(tt.MakeRangeOp(0, block).result, width)
            padding = spread(-np.inf, [block])
            x = tt.LoadOp(apply(tt.AddPtrOp, source, offsets), inside, padding).result
            powers = apply(math.ExpOp, apply(arith.SubFOp, x, reduce(arith.MaxNumFOp, x)))
            result = apply(arith.DivFOp, powers, reduce(arith.AddFOp, powers))
            tt.StoreOp(apply(tt.AddPtrOp, output, offsets), result, inside)
            tt.ReturnOp()


class LowerMatmul(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MatmulOp, rewriter):
        _, n, k = op.sizes.get_values()
        with replace_by_kernel(rewriter, op, f16, 3) as (a, b, c):
            rows, columns = indices("x", TILE, TILE), indices("y", TILE, TILE)
            zeros, bounds = spread(0.0, [TILE, TILE]), [spread(each, []) for each in (0, k, DEPTH)]
            loop = scf.ForOp(*bounds, [zeros], Region(Block(arg_types=[i32, zeros.type])))
            with ImplicitBuilder(loop.body) as (start, total):
                depth = apply(arith.AddIOp, start, tt.MakeRangeOp(0, DEPTH).result)
                left = tt.LoadOp(tile(a, rows, depth, k)).result
                right = tt.LoadOp(tile(b, depth, columns, n)).result
                scf.YieldOp(tt.DotOp(left, right, total).d)
            tt.StoreOp(tile(c, rows, columns, n), arith.TruncFOp(loop.results[0], f16).result)
            tt.ReturnOp()


def lower(program):
    """A module of kernels, and for each of their names a test."""
    context = tritonx.new_context()
    context.load_dialect(Dialect("nn", [SwigluOp, SoftmaxOp, MatmulOp]))
    module = tritonx.parse(program, "program.nn", context=context)
    tests = {op.sym_name.data: op.test(np.random.default_rng(0)) for op in module.ops}
    for pattern in (LowerSwiglu(), LowerSoftmax(), LowerMatmul()):
        PatternRewriteWalker(pattern).rewrite_module(module)
    return module, tests


if __name__ == "__main__":
    module, tests = lower(PROGRAM)
    for name, (grid, inputs, expected) in tests.items():
        run_kernel(module, grid, *inputs, output := np.zeros_like(expected), kernel=name)
        np.testing.assert_allclose(output, expected, rtol=1e-5)
        print(f"{name} is right on the CPU")

    has_gpu = find_spec("torch") and (torch := import_module("torch")).cuda.is_available()
    for name, kernel in tritonx.compile(module, None if has_gpu else "cuda:90").items():
        print(f"{name} is compiled, and takes {kernel.metadata.shared} bytes of shared memory")
        if has_gpu:
            grid, inputs, expected = tests[name]
            tensors = [torch.tensor(each, device="cuda") for each in (*inputs, 0 * expected)]
            kernel[grid](*tensors)
            np.testing.assert_allclose(tensors[-1].cpu(), expected, rtol=1e-5)
            print(f"{name} is right on the GPU")
