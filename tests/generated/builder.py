"""Writes one kernel as text, and knows which values are in scope."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import prod

from tests.generated.layouts import (
    LANES,
    MMA,
    WARPS,
    Blocked,
    DotOperand,
    Encoding,
    Shape,
    Slice,
    Type,
    random_blocked,
)
from tests.generated.tapes import Choices, Tape

I1, I32 = Type("i1"), Type("i32")
NUMBERS = ("f32", "i32", "f16")
SHAPES = ((16, 16), (16,), (256,), (16, 16), (16, 32), (16, 1), (1, 16), (32,))

_CASTS = {
    ("f32", "f16"): "truncf",
    ("f16", "f32"): "extf",
    ("i32", "f32"): "sitofp",
    ("i32", "f16"): "sitofp",
    ("i1", "i32"): "extui",
    ("i1", "f32"): "uitofp",
    ("i1", "f16"): "uitofp",
}


@dataclass(frozen=True)
class Value:
    name: str
    type: Type

    def __str__(self) -> str:
        return self.name


def names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


class Builder:
    def __init__(self, tape: Tape) -> None:
        self.steps = list(reversed(tape))
        self.choices = Choices(self.steps.pop())
        # Few layouts to a program, so that different paths meet in the same one.
        self.blocked = {r: [random_blocked(self.choices, r) for _ in range(3)] for r in (1, 2)}
        self.lines: list[str] = []
        self.helpers: list[str] = []
        """The lines of the functions that precede the kernel."""
        self.depth = 0
        self.values = [Value("%n", I32)]
        """What statements may pick from, oldest first."""
        self.used: set[str] = set()
        self._offsets: dict[Shape, Value] = {}
        self._aliases: dict[Encoding, str] = {}
        self._count = 0

    def module(self) -> str:
        aliases = [f"{alias} = {encoding}" for encoding, alias in self._aliases.items()]
        pointers = [
            f"%{role}_{element}: !tt.ptr<{element}>"
            for role in ("in", "out")
            for element in NUMBERS
        ]
        head = [
            f'module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = {WARPS} : i32, '
            f'ttg.target = "cuda:80", "ttg.threads-per-warp" = {LANES} : i32}} {{',
            *self.helpers,
            f"  tt.func public @kernel({', '.join(pointers)}, %n: i32) {{",
        ]
        return "\n".join([*aliases, *head, *self.lines, "    tt.return", "  }", "}", ""])

    def spell(self, *items: Type | Value) -> str:
        return ", ".join(self._type(i.type if isinstance(i, Value) else i) for i in items)

    def _type(self, type: Type) -> str:
        if type.encoding is None:
            return type.element
        sizes = "x".join(map(str, type.shape))
        return f"tensor<{sizes}x{type.element}, {self._encoding(type.encoding)}>"

    def _encoding(self, encoding: Encoding) -> str:
        match encoding:
            case Slice(axis, parent):
                return f"#ttg.slice<{{dim = {axis}, parent = {self._encoding(parent)}}}>"
            case DotOperand(index, parent):
                width = ", kWidth = 2" if parent == MMA else ""
                return f"#ttg.dot_op<{{opIdx = {index}, parent = {self._encoding(parent)}{width}}}>"
            case _:
                return self._aliases.setdefault(encoding, f"#layout{len(self._aliases)}")

    def line(self, text: str) -> None:
        self.lines.append("  " * (self.depth + 2) + text)

    def number(self) -> int:
        self._count += 1
        return self._count

    def fresh(self, type: Type) -> Value:
        return Value(f"%v{self.number()}", type)

    def define(self, types: Sequence[Type], text: str) -> list[Value]:
        results = [self.fresh(type) for type in types]
        self.line(f"{names(results)} = {text}" if results else text)
        return results

    def op(self, type: Type, text: str) -> Value:
        """An op whose text ends in its result type."""
        return self.define([type], f"{text} {self.spell(type)}")[0]

    def view(self, text: str, source: Value, type: Type) -> Value:
        return self.op(type, f"{text} : {self.spell(source)} ->")

    def binary(self, name: str, left: Value, right: Value) -> Value:
        return self.op(left.type, f"arith.{name} {left}, {right} :")

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        name = "cmpf" if left.type.element[0] == "f" else "cmpi"
        text = f"arith.{name} {predicate}, {left}, {right} : {self.spell(left)}"
        return self.define([replace(left.type, element="i1")], text)[0]

    def constant(self, number: int, type: Type = I32) -> Value:
        literal = str(number / 2 if type.element[0] == "f" else number)
        if type.element == "i1":
            literal = "true" if number % 2 else "false"
        if type == I1:
            return self.define([I1], f"arith.constant {literal}")[0]
        return self.op(type, f"arith.constant {f'dense<{literal}>' if type.shape else literal} :")

    @contextmanager
    def region(self, arguments: Sequence[Value] = ()) -> Iterator[None]:
        values, offsets = self.values, self._offsets
        self.values, self._offsets = [*values, *arguments], dict(offsets)
        self.depth += 1
        yield
        self.depth -= 1
        self.values, self._offsets = values, offsets

    def random_blocked(self, rank: int) -> Blocked:
        return self.choices.one_of(self.blocked[rank])

    def random_encoding(self, shape: Shape) -> Encoding:
        if len(shape) == 1 and self.choices.one_in(3):
            return Slice(self.choices.below(2), self.random_blocked(2))
        if len(shape) == 2 and self.choices.one_in(10):
            return MMA
        return self.random_blocked(len(shape))

    def random_type(self) -> Type:
        shape = self.choices.one_of(SHAPES)
        return Type(self.choices.one_of(NUMBERS), shape, self.random_encoding(shape))

    def pick(self, suits: Callable[[Type], bool]) -> Value | None:
        options = [value for value in self.values if suits(value.type)]
        if not options:
            return None
        value = self.choices.recent(options)
        self.used.add(value.name)
        return value

    def tensor(self, *shapes: Shape) -> Value:
        """A tensor in scope, of one of these shapes if any are given; loaded if there is none."""
        found = self.pick(lambda type: type.shape in shapes if shapes else bool(type.shape))
        shape = self.choices.one_of(shapes or SHAPES)
        return found or self.load(Type("f32", shape, self.random_encoding(shape)))

    def like(self, type: Type, other_than: Value | None = None) -> Value:
        """Some value, cast and converted to this type."""
        found = self.pick(
            lambda t: t.shape == type.shape and (other_than is None or t is not other_than.type)
        )
        return self.convert(self.cast(found or self.load(type), type.element), type.encoding)

    def convert(self, value: Value, encoding: Encoding | None) -> Value:
        if value.type.encoding == encoding:
            return value
        type = replace(value.type, encoding=encoding)
        return self.view(f"ttg.convert_layout {value}", value, type)

    def cast(self, value: Value, element: str) -> Value:
        source = value.type.element
        if source == element:
            return value
        if element == "i1":
            predicate = "olt" if source[0] == "f" else "slt"
            return self.compare(predicate, value, self.constant(1 + (source == "i32"), value.type))
        if element == "i32" and source != "i1":
            # `fptosi` is undefined out of range, so take the bits.
            value = self.cast(value, "f32")
            return self.view(f"tt.bitcast {value}", value, replace(value.type, element="i32"))
        text = f"arith.{_CASTS[source, element]} {value} : {self.spell(value)} to"
        return self.op(replace(value.type, element=element), text)

    def arange(self, size: int, encoding: Encoding) -> Value:
        text = f"tt.make_range {{end = {size} : i32, start = 0 : i32}} :"
        return self.op(Type("i32", (size,), encoding), text)

    def splat(self, scalar: Value, like: Type) -> Value:
        return self.view(f"tt.splat {scalar}", scalar, replace(like, element=scalar.type.element))

    def expand(self, value: Value, axis: int, parent: Encoding) -> Value:
        value = self.convert(value, Slice(axis, parent))
        shape = (*value.type.shape[:axis], 1, *value.type.shape[axis:])
        text = f"tt.expand_dims {value} {{axis = {axis} : i32}}"
        return self.view(text, value, Type(value.type.element, shape, parent))

    def broadcast(self, value: Value, shape: Shape) -> Value:
        if value.type.shape == shape:
            return value
        return self.view(f"tt.broadcast {value}", value, replace(value.type, shape=shape))

    def offsets(self, shape: Shape) -> Value:
        """The row-major index of each element. All accesses of one shape share it."""
        if shape not in self._offsets:
            encoding = self.random_blocked(len(shape))
            if len(shape) == 1:
                self._offsets[shape] = self.arange(shape[0], encoding)
            else:
                rows = self.expand(self.arange(shape[0], Slice(1, encoding)), 1, encoding)
                rows = self.binary("muli", rows, self.constant(shape[1], rows.type))
                columns = self.expand(self.arange(shape[1], Slice(0, encoding)), 0, encoding)
                parts = [self.broadcast(part, shape) for part in (rows, columns)]
                self._offsets[shape] = self.binary("addi", *parts)
        return self._offsets[shape]

    def pointers(self, role: str, type: Type) -> Value:
        """One address for each element, in the `in` or `out` buffer of its type."""

        def advance(base: Value, offsets: Value) -> Value:
            text = f"tt.addptr {base}, {offsets} : {self.spell(base, offsets)}"
            return self.define([base.type], text)[0]

        base = Value(f"%{role}_{type.element}", Type(f"!tt.ptr<{type.element}>"))
        if role == "out":
            # Apart from other writes, which would hide this one.
            base = advance(base, self.constant(self.number() * max(map(prod, SHAPES))))
        if not type.shape:
            return base
        offsets = self.offsets(type.shape)
        return self.convert(advance(self.splat(base, offsets.type), offsets), type.encoding)

    def load(self, type: Type, masked: bool = False, attributes: str = "") -> Value:
        if type.element == "i1":
            return self.cast(self.load(replace(type, element="f32")), "i1")
        operands = [self.pointers("in", type)]
        if masked:
            operands += [self.like(replace(type, element="i1")), self.constant(3, type)]
        text = f"tt.load {names(operands)}{attributes} : {self.spell(operands[0])}"
        return self.define([type], text)[0]

    def storable(self, value: Value) -> Value:
        """The value as a number, in a layout that a memory access might have."""
        value = self.cast(value, "i32") if value.type.element == "i1" else value
        shape = value.type.shape
        return self.convert(value, self.random_blocked(len(shape))) if shape else value

    def store(self, value: Value, role: str = "out", masked: bool = False) -> None:
        value = self.storable(value)
        operands = [self.pointers(role, value.type), value]
        if masked:
            operands.append(self.like(replace(value.type, element="i1")))
        self.line(f"tt.store {names(operands)} : {self.spell(operands[0])}")
