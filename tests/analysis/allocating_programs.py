"""Seeded random kernels that need shared and tensor memory."""

import re
from itertools import count
from random import Random

from tests.random_encodings import Encodings, Launch, tensor_text
from tritonx.dialects.encodings import SliceEncoding

ELEMENTS = ("i1", "i8", "i16", "i16", "i32", "i32", "i64")


def module_for(target, launch, body):
    return launch.module(body).replace("{", f'{{ttg.target = "{target}", ', 1)


def function(name, inputs, body, outputs):
    arguments = ", ".join(f"%in{index}: {each}" for index, each in enumerate(inputs))
    values = ", ".join(f"%out#{index}" for index in range(len(outputs)))
    types = ", ".join(outputs)
    return f"""tt.func @{name}({arguments}) -> ({types}) {{
      %out:{len(outputs)} = {body}
      tt.return {values} : {types}
    }}"""


class ScratchOps(Encodings):
    """Each method gives the operand types, the text and the result types of one op."""

    def element(self):
        return self.random.choice(ELEMENTS)

    def conversion(self):
        shape, element = self.shape(), self.element()
        old = self.any(shape)
        new = self.perturbed(old, shape) if self.random.random() < 0.4 else self.any(shape)
        source, result = (tensor_text(shape, each, element) for each in (old, new))
        return [source], f"ttg.convert_layout %in0 : {source} -> {result}", [result]

    def reduction(self, scan=False):
        shape = self.shape()
        encoding = self.blocked(shape) if scan else self.any(shape)
        axis = self.random.randrange(len(shape))
        elements = [self.element() for _ in range(self.random.randint(1, 2))]
        inputs = [tensor_text(shape, encoding, each) for each in elements]
        rest = shape[:axis] + shape[axis + 1 :]
        sliced = SliceEncoding(axis, encoding) if rest else None
        outputs = [tensor_text(rest, sliced, each) if rest else each for each in elements]
        name, outputs = ("tt.scan", inputs) if scan else ("tt.reduce", outputs)
        numbers = range(len(elements))
        pairs = ", ".join(f"%a{index}: {each}" for index, each in enumerate(elements * 2))
        text = f""""{name}"({", ".join(f"%in{index}" for index in numbers)})
          <{{axis = {axis} : i32{", reverse = false" * scan}}}> ({{
          ^bb0({pairs}):
            {name}.return {", ".join(f"%a{index}" for index in numbers)} : {", ".join(elements)}
          }}) : ({", ".join(inputs)}) -> ({", ".join(outputs)})"""
        return inputs, text, outputs

    def scan(self):
        return self.reduction(scan=True)

    def gather(self):
        shape, element = self.shape(), self.element()
        old = self.any(shape)
        new = self.random.choice((old, self.perturbed(old, shape)))
        source, result = (tensor_text(shape, each, element) for each in (old, new))
        indices, axis = tensor_text(shape, new, "i32"), self.random.randrange(len(shape))
        text = f"tt.gather %in0[%in1] {{axis = {axis} : i32}} : ({source}, {indices}) -> {result}"
        return [source, indices], text, [result]

    def histogram(self):
        shapes = [(1 << self.random.randint(0, most),) for most in (9, self.random.choice((1, 8)))]
        source, result = (tensor_text(shape, self.blocked(shape), "i32") for shape in shapes)
        return [source], f"tt.histogram %in0 : {source} -> {result}", [result]

    def atomic(self):
        shape, element = self.shape(), self.random.choice(("i32", "i64"))
        pointer, value = f"!tt.ptr<{element}>", element
        if self.random.random() < 0.8:
            encoding = self.any(shape)
            pointer, value = (tensor_text(shape, encoding, each) for each in (pointer, value))
        text = f"tt.atomic_rmw add, relaxed, gpu, %in0, %in1 : ({pointer}, {value}) -> {value}"
        return [pointer, value], text, [value]


class Nest:
    """A kernel whose buffers are born, viewed, carried and used in nested control flow."""

    LAUNCH = Launch(4, 32, 1)
    PLAIN = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>"

    def __init__(self, seed):
        self.random, self.numbers = Random(seed), count()

    def text(self, target):
        arguments = "%flag: !tt.ptr<i1>, %zero: i32, %n: i32"
        callee = f"tt.func private @callee({arguments}) attributes {{noinline = true}}"
        functions = [
            f"{header} {{\n{self.block({}, depth, kernel)}\ntt.return\n}}"
            for header, depth, kernel in ((callee, 1, False), (f"tt.func @k({arguments})", 3, True))
        ]
        call = "tt.call @callee(%flag, %zero, %n) : (!tt.ptr<i1>, i32, i32) -> ()"
        functions[1] = functions[1].replace("\ntt.return", f"\n{call}\ntt.return")
        return module_for(target, self.LAUNCH, "\n".join(functions))

    def name(self):
        return f"%v{next(self.numbers)}"

    def block(self, visible, depth, specializes=False):
        """Adds what it defines to `visible`, a map from names to types."""
        kinds = [self.allocate, self.allocate, self.columns, self.use, self.use]
        kinds += [self.branch, self.loop, self.spin, *[self.specialize] * specializes] * (depth > 0)
        lines = [self.allocate(visible, depth)]
        lines += [
            self.random.choice(kinds)(visible, depth) for _ in range(self.random.randint(1, 5))
        ]
        return "\n".join(lines)

    def condition(self):
        """A name and its definition. The compiler would see through one that it had met before."""
        name = self.name()
        return name, f"{name} = tt.load %flag {{isVolatile = true}} : !tt.ptr<i1>"

    def allocate(self, visible, depth, buffer=None):
        size, alignment = 1 << self.random.randint(2, 7), self.random.choice((4, 16, 128))
        buffer = buffer or f"!ttg.memdesc<{size}xi32, {self.PLAIN}, #ttg.shared_memory, mutable>"
        visible[name := self.name()] = buffer
        return f"{name} = ttg.local_alloc {{alignment = {alignment} : i32}} : () -> {buffer}"

    def columns(self, visible, depth):
        rows, columns = self.random.choice((64, 128)), 1 << self.random.randint(1, 7)
        block = f"blockM = {rows}, blockN = {columns}, colStride = 1"
        buffer = f"{rows}x{columns}xf32, #ttng.tensor_memory_encoding<{block}>, #ttng.tensor_memory"
        visible[name := self.name()] = f"!ttg.memdesc<{buffer}, mutable>"
        return f"{name} = ttng.tmem_alloc : () -> {visible[name]}"

    def pick(self, visible, space="memory"):
        return self.random.choice([each for each in visible.items() if space in each[1]])

    def use(self, visible, depth):
        return "ttg.local_dealloc {} : {}".format(*self.pick(visible))

    def arm(self, visible, depth, value, buffer):
        """The body of a region, and the value of type `buffer` that it gives."""
        inner = dict(visible)
        body = self.block(inner, depth - 1) + "\n" + self.allocate(inner, depth, buffer)
        return body, self.random.choice((value, [*inner][-1]))

    def branch(self, visible, depth):
        value, buffer = self.pick(visible, "shared")
        arms = [self.arm(visible, depth, value, buffer) for _ in range(2)]
        first, second = (f"{{\n{body}\nscf.yield {last} : {buffer}\n}}" for body, last in arms)
        visible[name := self.name()] = buffer
        flag, load = self.condition()
        return f"{load}\n{name} = scf.if {flag} -> ({buffer}) {first} else {second}"

    def loop(self, visible, depth):
        (value, buffer), carried = self.pick(visible, "shared"), self.name()
        body, last = self.arm(visible | {carried: buffer}, depth, value, buffer)
        visible[name := self.name()] = buffer
        return f"""{name} = scf.for {self.name()} = %zero to %n step %n
          iter_args({carried} = {value}) -> ({buffer}) : i32 {{
          {body}
          scf.yield {last} : {buffer}
        }}"""

    def spin(self, visible, depth):
        before, after = (self.block(dict(visible), depth - 1) for _ in range(2))
        flag, load = self.condition()
        return f"""scf.while : () -> () {{\n{before}\n{load}\nscf.condition({flag})
        }} do {{\n{after}\nscf.yield\n}}"""

    def specialize(self, visible, depth):
        value, buffer = self.pick(visible)
        arguments = f"%flag: !tt.ptr<i1>, %zero: i32, %n: i32, %captured: {buffer}"
        uses = f"ttg.local_dealloc %captured : {buffer}"
        partitions = "\n".join(
            f"partition{index}({arguments}) num_warps({self.random.choice((1, 2, 4))}) {{\n"
            f"{self.block({'%captured': buffer}, depth - 1)}\n{uses}\nttg.warp_return\n}}"
            for index in range(self.random.randint(1, 2))
        )
        partitions = re.sub(r"%(flag|zero|n)\b", r"%own_\1", partitions)
        return f"""ttg.warp_specialize(%flag, %zero, %n, {value})
          default {{\n{self.block(dict(visible), depth - 1)}\nttg.warp_yield\n}}
          {partitions} : (!tt.ptr<i1>, i32, i32, {buffer}) -> ()"""
