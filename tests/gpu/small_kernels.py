"""Generates small Triton kernels of the ops whose lowering depends most on their layouts.

A kernel is one program. It reads `x`, stores each step's result in a slot of its own in `y`, and
does atomics on `z`. All values are small whole numbers, so every order of adding gives the same
bits. Dimensions of size 1 and tensors smaller than the CTA are common.
"""

from math import prod
from random import Random
from typing import NamedTuple

SLOT = 8192
"""The elements between the starts of two slots: more than any tensor's addresses span."""
SLOTS = 8
TYPES = ("int32", "int32", "float32", "float32", "int8", "int16", "float16", "int64")

_MOST_PER_THREAD = 16
_HEAD = """import triton
import triton.language as tl

@triton.jit
def chain(a, b, c, d):
    return a * c, b * c + d

@triton.jit
def kernel(x, y, z, n):
"""


class SmallKernel(NamedTuple):
    source: str
    dtype: str
    """Of `x` and `y`. `z` holds `int32`."""
    warps: int


def small_kernel(seed, types=TYPES, dots=True):
    writer = _Writer(Random(seed), types)
    steps = [
        *(writer.scan, writer.scan, writer.scan_beside, writer.reduce, writer.reduce),
        *(writer.atomic, writer.gather, writer.join, writer.split, writer.reshape, writer.reshape),
        *(writer.permute, writer.mix, writer.loop, *[writer.dot] * dots),
    ]
    writer.line(f"v = {writer.load(writer.shape)}")
    for left in reversed(range(writer.random.randint(2, 4))):
        while writer.random.choice(steps)() is False:
            pass
        if not left or writer.random.random() < 0.4:
            writer.line(f"tl.store(y + {writer.new_slot()} + {writer.offsets(writer.shape)}, v)")
    return SmallKernel(_HEAD + "".join(writer.lines), writer.dtype, writer.warps)


class _Writer:
    """Each step replaces the tensor `v`, or returns False if it does not fit its shape."""

    def __init__(self, random, types):
        self.random, self.lines, self.slots = random, [], 0
        self.dtype, self.warps = random.choice(types), random.choice((1, 2, 4, 4, 4, 8))
        self.most = min(32 * self.warps * _MOST_PER_THREAD, SLOT // 4)
        self.shape = self.any_shape(self.most >> random.choice((0, 0, 1, 1, 2, 3, 4, 5, 6)))

    def any_shape(self, count):
        shape = [1] * self.random.choice((1, 2, 2, 2, 2, 3))
        dims = self.random.choices(range(len(shape)), k=3)
        while prod(shape) < count:
            shape[self.random.choice(dims)] *= 2
        return shape

    def axis(self):
        return self.random.randrange(len(self.shape))

    def line(self, text):
        self.lines.append(f"    {text}\n")

    def assign(self, value):
        mask = 127 if self.dtype == "int8" else 1023
        self.line(f"v = (({value}).to(tl.int32) & {mask}).to(tl.{self.dtype})")

    def new_slot(self):
        self.slots += 1
        return (self.slots - 1) * SLOT

    def offsets(self, shape):
        """Distinct addresses, with the dimensions in some order, and perhaps not aligned."""
        dims = [*reversed(range(len(shape)))]
        if self.random.random() < 0.3:
            self.random.shuffle(dims)
        terms, stride, gap = [], 1, self.random.choice((0, 0, 0, 1))
        for dim in dims:
            index = ", ".join(":" if each == dim else "None" for each in range(len(shape)))
            terms.append(f"tl.arange(0, {shape[dim]})[{index}] * {stride}")
            stride = stride * shape[dim] + gap
        return f"({' + '.join(terms)} + {self.random.choice((0, 0, 16, 1))})"

    def load(self, shape, start=0):
        offsets = self.offsets(shape)
        mask = f", {offsets} < n * {max(prod(shape) // 20, 1)}, 0"
        return f"tl.load(x + {start} + {offsets}{mask * (self.random.random() < 0.2)})"

    def thinned(self):
        return [self.random.choice((1, size)) for size in self.shape]

    def summable(self, value):
        return f"{value}.to(tl.float32)" if self.dtype == "float16" else value

    def scan_of(self, value):
        axis, reverse = self.axis(), self.random.random() < 0.3
        if self.random.random() < 0.25:
            pair = f"({value}.to(tl.int32) | 1, {value}.to(tl.int32))"
            return f"tl.associative_scan({pair}, {axis}, chain, {reverse})[1]"
        return f"tl.cumsum({self.summable(value)}, {axis}, {reverse})"

    def scan(self):
        self.assign(self.scan_of("v"))

    def scan_beside(self):
        """A scan of a row or a column, which is then broadcast."""
        reduced = f"tl.max(v, {self.axis()}, keep_dims=True)"
        self.line(f"w = {self.random.choice((reduced, self.load(self.thinned())))}")
        self.assign(f"v + {self.scan_of('w')}")

    def reduce(self):
        axis, keeps = self.axis(), len(self.shape) == 1 or self.random.random() < 0.7
        kind = self.random.choice(("sum", "sum", "max", "argmax", "argmin", "xor_sum"))
        value = {"sum": self.summable("v"), "xor_sum": "v.to(tl.int32)"}.get(kind, "v")
        reduced = f"tl.{kind}({value}, {axis}, keep_dims={keeps})"
        if keeps and self.random.random() < 0.7:
            self.assign(f"v.to(tl.int32) + {reduced}.to(tl.int32)")
        else:
            self.assign(reduced)
            self.shape[axis : axis + 1] = [1] * keeps

    def atomic(self):
        kind = self.random.choice(("add", "add", "max", "xchg", "cas", "pile"))
        options = f"sem={self.random.choice(('relaxed', 'acq_rel'))!r}"
        base, value = f"z + {self.new_slot()}", "v.to(tl.int32)"
        if kind == "pile":  # Many elements go to one address, so the result is not used.
            pointers = f"tl.broadcast_to({base} + {self.offsets(self.thinned())}, {self.shape})"
            self.line(f"tl.atomic_add({pointers}, {value}, {options})")
            return
        values = f"{value} & 3, {value}" if kind == "cas" else value
        pointers = f"{base} + {self.offsets(self.shape)}"
        self.assign(f"{value} + tl.atomic_{kind}({pointers}, {values}, {options})")

    def gather(self):
        axis, shape = self.axis(), [*self.shape]
        shape[axis] = max(shape[axis] >> self.random.choice((0, 0, 1, 3)), 1)
        indices = f"{self.load(shape, 64)}.to(tl.int32) & {self.shape[axis] - 1}"
        self.line(f"v = tl.gather(v, {indices}, {axis})")
        self.shape = shape

    def join(self):
        if len(self.shape) > 2 or 2 * prod(self.shape) > self.most:
            return False
        self.line(f"v = tl.join(v, {self.load(self.shape, 32)})")
        self.shape.append(2)

    def split(self):
        if prod(self.shape) < 2:
            return False
        self.shape = self.any_shape(prod(self.shape) // 2)[:]
        self.line(f"v, w = tl.split(tl.reshape(v, {[*self.shape, 2]}))")
        self.assign("v.to(tl.int32) * 3 + w.to(tl.int32)")

    def reshape(self):
        self.shape = self.any_shape(prod(self.shape))
        self.line(f"v = tl.reshape(v, {self.shape})")

    def permute(self):
        if len(self.shape) == 1:
            return False
        order = self.random.sample(range(len(self.shape)), len(self.shape))
        self.line(f"v = tl.permute(v, {order})")
        self.shape = [self.shape[dim] for dim in order]

    def mix(self):
        self.assign(f"v + {self.load(self.thinned(), 48)}")

    def loop(self):
        self.line("for k in range(n // 8):")
        start = len(self.lines)
        self.assign(f"v + {self.load(self.shape, 'k * 16')}")
        self.random.choice((self.scan, self.scan_beside, self.mix))()
        self.lines[start:] = (f"    {line}" for line in self.lines[start:])

    def dot(self):
        """Its result's layout is one that the ops around it may take over."""
        if prod(self.shape) < 256 or prod(self.shape) > 1024:
            return False
        rows, columns = prod(self.shape) // 16, self.random.choice((16, 32))
        left = f"tl.reshape(v, {[rows, 16]})"
        factors = (
            f"({each}.to(tl.int32) & 31).to(tl.float16)"
            for each in (left, self.load([16, columns]))
        )
        self.assign(f"tl.dot({', '.join(factors)})")
        self.shape = [rows, columns]
