"""Seeded TTIR kernels: index arithmetic of all kinds, control flow, and accesses that use it."""

import random
from math import prod

SHAPES = [(64,), (1024,), (16, 64), (64, 16), (1, 64), (64, 1), (32, 32), (2, 16, 32), (512, 2)]
ARITHMETIC = ["addi"] * 4 + ["subi", "muli", "muli", "shli", "andi", "ori", "xori"]
ARITHMETIC += [op + sign for op in ("div", "rem", "shr", "max", "min") for sign in ("si", "ui")]
NUMBERS = (0, 1, 1, 2, 3, 4, 8, 16, 64, 96, -1, -8)
ELEMENTS = ("f32", "f16", "i8", "f64")


def tensor(shape, element="i32"):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


class _Kernel:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.scalars = ["%any", "%aligned"]
        self.tensors = []
        self.depth = 0

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def scalar(self):
        if self.random.random() < 0.5:
            return self.random.choice(self.scalars)
        return self.emit(f"arith.constant {self.random.choice(NUMBERS)} : i32")

    def value(self, shape):
        """An old tensor of this shape, or a new one."""
        known = [name for name, other in self.tensors if other == shape]
        pick = self.random.random()
        if known and pick < 0.55:
            return self.random.choice(known)
        if pick < 0.65:
            return self.emit(f"tt.splat {self.scalar()} : i32 -> {tensor(shape)}")
        if pick < 0.75:
            number = self.random.choice(NUMBERS)
            return self.emit(f"arith.constant dense<{number}> : {tensor(shape)}")
        if len(shape) == 1:
            start = self.random.choice((0, 0, 0, 4, 5))
            bounds = f"start = {start} : i32, end = {start + shape[0]} : i32"
            return self.emit(f"tt.make_range {{{bounds}}} : {tensor(shape)}")
        axis = self.random.randrange(len(shape))
        less, thin = shape[:axis] + shape[axis + 1 :], (*shape[:axis], 1, *shape[axis + 1 :])
        types = f"{tensor(less)} -> {tensor(thin)}"
        row = self.emit(f"tt.expand_dims {self.value(less)} {{axis = {axis} : i32}} : {types}")
        return self.emit(f"tt.broadcast {row} : {tensor(thin)} -> {tensor(shape)}")

    def mask(self, shape):
        order = self.random.choice(("slt", "slt", "sle", "sgt", "sge", "ult", "ugt", "eq", "ne"))
        operands = f"{self.value(shape)}, {self.value(shape)}"
        return self.emit(f"arith.cmpi {order}, {operands} : {tensor(shape)}")

    def pointers(self, shape, element):
        type = tensor(shape, f"!tt.ptr<{element}>")
        base = self.emit(f"tt.splat %{element} : !tt.ptr<{element}> -> {type}")
        return self.emit(f"tt.addptr {base}, {self.value(shape)} : {type}, {tensor(shape)}"), type

    def arithmetic(self, shape):
        operands = f"{self.value(shape)}, {self.value(shape)}"
        return self.emit(f"arith.{self.random.choice(ARITHMETIC)} {operands} : {tensor(shape)}")

    def select(self, shape):
        operands = f"{self.mask(shape)}, {self.value(shape)}, {self.value(shape)}"
        return self.emit(f"arith.select {operands} : {tensor(shape, 'i1')}, {tensor(shape)}")

    def reshape(self, shape):
        old = self.random.choice([each for each in (*SHAPES, shape) if prod(each) == prod(shape)])
        return self.emit(f"tt.reshape {self.value(old)} : {tensor(old)} -> {tensor(shape)}")

    def transpose(self, shape):
        order = self.random.sample(range(len(shape)), len(shape))
        old = tuple(shape[order.index(dim)] for dim in range(len(shape)))
        order = f"order = array<i32: {', '.join(map(str, order))}>"
        return self.emit(
            f"tt.trans {self.value(old)} {{{order}}} : {tensor(old)} -> {tensor(shape)}"
        )

    def reduce(self, shape):
        axis = self.random.randint(0, len(shape))
        old = (*shape[:axis], 8, *shape[axis:])
        region = "^bb0(%a: i32, %b: i32): %c = arith.addi %a, %b : i32 tt.reduce.return %c : i32"
        signature = f"({tensor(old)}) -> {tensor(shape)}"
        return self.emit(
            f'"tt.reduce"({self.value(old)}) <{{axis = {axis} : i32}}> ({{{region}}}) : {signature}'
        )

    def join_and_split(self, shape):
        half, pairs = tensor(shape), tensor((*shape, 2))
        both = self.emit(f"tt.join {self.value(shape)}, {self.value(shape)} : {half} -> {pairs}")
        self.lines.append(f"{both}a, {both}b = tt.split {both} : {pairs} -> {half}")
        return f"{both}b"

    def dot(self, shape):
        if len(shape) not in (2, 3):
            return self.value(shape)
        factors = [(*shape[:-1], 32), (*shape[:-2], 32, shape[-1])]
        a, b = (
            self.emit(f"arith.trunci {self.value(s)} : {tensor(s)} to {tensor(s, 'i8')}")
            for s in factors
        )
        types = " * ".join(tensor(each, "i8") for each in factors)
        return self.emit(f"tt.dot {a}, {b}, {self.value(shape)} : {types} -> {tensor(shape)}")

    def load(self, shape):
        pointers, type = self.pointers(shape, "i32")
        rest = [make(shape) for make in (self.mask, self.value)[: self.random.randrange(3)]]
        return self.emit(f"tt.load {', '.join([pointers, *rest])} : {type}")

    def write(self, shape):
        element = self.random.choice(ELEMENTS)
        cast, data = "trunci" if element == "i8" else "sitofp", tensor(shape, element)
        value = self.emit(f"arith.{cast} {self.value(shape)} : {tensor(shape)} to {data}")
        pointers, type = self.pointers(shape, element)
        if self.random.random() < 0.7:
            self.lines.append(f"tt.store {pointers}, {value} : {type}")
        else:
            kind, signature = "add" if element == "i8" else "fadd", f"({type}, {data}) -> {data}"
            self.emit(f"tt.atomic_rmw {kind}, relaxed, gpu, {pointers}, {value} : {signature}")
        return self.value(shape)

    def region(self, shape, scalars=(), tensors=()):
        outside = self.scalars, self.tensors
        self.scalars = [*self.scalars, *scalars]
        self.tensors = [*self.tensors, *((name, shape) for name in tensors)]
        self.depth += 1
        self.steps([shape], 3)
        self.lines.append(f"scf.yield {self.tensors[-1][0]} : {tensor(shape)} }}")
        self.depth -= 1
        self.scalars, self.tensors = outside

    def loop(self, shape):
        start, init, n = self.scalar(), self.value(shape), len(self.lines)
        carried = f"iter_args(%c{n} = {init}) -> ({tensor(shape)})"
        result = self.emit(f"scf.for %k{n} = {start} to %end step %aligned {carried} : i32 {{")
        self.region(shape, [f"%k{n}"], [f"%c{n}"] * 3)
        return result

    def branch(self, shape):
        result = self.emit(f"scf.if %flag -> {tensor(shape)} {{")
        self.region(shape)
        self.lines.append("else {")
        self.region(shape)
        return result

    def steps(self, shapes, count):
        kinds = [self.arithmetic] * 8 + [self.load, self.write] * 2
        kinds += [self.select, self.reshape, self.transpose, self.reduce, self.join_and_split]
        kinds += [self.dot, self.loop, self.branch] if self.depth < 2 else []
        for _ in range(count):
            shape = self.random.choice(shapes)
            self.tensors.append((self.random.choice(kinds)(shape), shape))


def random_ttir(seed, steps=12):
    kernel = _Kernel(seed)
    shapes = kernel.random.sample(SHAPES, 2)
    kernel.steps(shapes, steps)
    for shape in shapes:
        kernel.write(shape)
    aligned = "{tt.divisibility = 16 : i32}"
    pointers = ", ".join(f"%{each}: !tt.ptr<{each}> {aligned}" for each in (*ELEMENTS, "i32"))
    header = (
        f"tt.func @kernel({pointers}, %any: i32, %aligned: i32 {aligned}, %end: i32, %flag: i1)"
    )
    return "\n".join([f"{header} {{", *kernel.lines, "tt.return }"])
