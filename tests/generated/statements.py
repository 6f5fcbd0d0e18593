"""Statements without control flow. Each returns the values that later ones may use."""

from collections.abc import Callable
from dataclasses import replace
from math import prod

from tests.generated.builder import I32, NUMBERS, Builder, Value, names
from tests.generated.layouts import MMA, Blocked, DotOperand, Slice, Type, row_major

Statement = Callable[[Builder], list[Value]]

_FLOAT_OPS = ("addf", "mulf", "subf", "maxnumf", "addf")
_BINARY_OPS = {
    "f32": _FLOAT_OPS,
    "f16": _FLOAT_OPS,
    "i32": ("addi", "muli", "subi", "xori", "andi", "minsi"),
    "i1": ("xori", "andi", "ori"),
}
_COMBINERS = {"f32": ("addf", "maxnumf"), "f16": ("addf", "maxnumf"), "i32": ("addi", "maxsi")}
_MATRICES = ((16, 16), (16, 32), (32, 16))
_SHARED = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>"


def _in_blocked(b: Builder, value: Value) -> tuple[Value, Blocked]:
    encoding = value.type.encoding
    if not isinstance(encoding, Blocked):
        encoding = b.random_blocked(len(value.type.shape))
    return b.convert(value, encoding), encoding


def _numbers(b: Builder, value: Value) -> Value:
    return b.cast(value, "i32") if value.type.element == "i1" else value


def combine(b: Builder, left: Value) -> Value:
    name = b.choices.one_of(_BINARY_OPS[left.type.element])
    if b.choices.one_in(5):
        right = b.constant(b.choices.below(4), left.type)
    else:
        right = b.like(left.type, other_than=None if b.choices.one_in(8) else left)
    return b.binary(name, *b.choices.one_of(((left, right), (right, left))))


def _binary(b: Builder) -> list[Value]:
    return [combine(b, b.tensor())]


def _convert(b: Builder) -> list[Value]:
    value = b.tensor()
    return [b.convert(value, b.random_encoding(value.type.shape))]


def _load(b: Builder) -> list[Value]:
    type = b.random_type()
    volatile = " {isVolatile = true}" if b.choices.one_in(8) else ""
    loaded = b.load(type, masked=b.choices.one_in(4), attributes=volatile)
    return [b.convert(loaded, b.random_encoding(type.shape))]


def _free_tensor(b: Builder) -> list[Value]:
    """One that can be made in any layout."""
    type = b.random_type()
    match b.choices.below(3):
        case 0:
            return [b.constant(b.choices.below(4), type)]
        case 1:
            return [b.splat(b.like(Type(type.element)), type)]
        case _:
            return [b.convert(b.offsets(type.shape), type.encoding)]


def _scalar(b: Builder) -> list[Value]:
    return [combine(b, b.like(I32))]


def _cast(b: Builder) -> list[Value]:
    return [b.cast(b.tensor(), b.choices.one_of((*NUMBERS, "i1")))]


def _costly(b: Builder) -> list[Value]:
    value = b.cast(b.tensor(), "f32")
    for _ in range(b.choices.one_of((1, 1, 2, 6))):
        value = b.op(value.type, f"math.{b.choices.one_of(('sin', 'cos', 'erf'))} {value} :")
    return [value]


def _opaque(b: Builder) -> list[Value]:
    value = b.cast(b.tensor(), "f32")
    if b.choices.one_in(2):
        attributes = '{constraints = "=f,f", packed_element = 1 : i32, pure = true}'
        text = f'tt.elementwise_inline_asm "ex2.approx.f32 $0, $1;" {attributes} {value}'
        return [b.view(text, value, value.type)]
    attributes = '{libname = "", libpath = "", pure = true, symbol = "__nv_tanhf"}'
    return [b.op(value.type, f"tt.extern_elementwise {value} {attributes} : ({b.spell(value)}) ->")]


def _select(b: Builder) -> list[Value]:
    first = b.tensor()
    condition = b.like(Type("i1") if b.choices.one_in(4) else replace(first.type, element="i1"))
    second = b.like(first.type, other_than=first)
    types = f" {b.spell(condition)}," if condition.type.shape else ""
    return [b.op(first.type, f"arith.select {condition}, {first}, {second} :{types}")]


def _expand(b: Builder) -> list[Value]:
    value = b.tensor((16,), (32,))
    encoding = value.type.encoding
    if not isinstance(encoding, Slice) or b.choices.one_in(3):
        encoding = Slice(b.choices.below(2), b.random_blocked(2))
    return [b.expand(value, encoding.axis, encoding.parent)]


def _broadcast(b: Builder) -> list[Value]:
    value = b.tensor((16, 1), (1, 16), (32, 1), (1, 32))
    return [b.broadcast(value, tuple(max(size, 16) for size in value.type.shape))]


def _transpose(b: Builder) -> list[Value]:
    value, encoding = _in_blocked(b, b.tensor(*_MATRICES, (16, 1), (1, 16)))
    type = Type(value.type.element, value.type.shape[::-1], encoding.transposed())
    return [b.view(f"tt.trans {value} {{order = array<i32: 1, 0>}}", value, type)]


def _reshape(b: Builder) -> list[Value]:
    shapes = b.choices.one_of((((16, 16), (256,)), ((16, 32), (32, 16))))
    value, registers = b.tensor(*shapes), b.choices.one_of((1, 2))
    value = b.convert(value, row_major(value.type.shape, registers))
    shape = shapes[value.type.shape == shapes[0]]
    flags = b.choices.one_of(("", "", " allow_reorder", " allow_reorder efficient_layout"))
    type = Type(value.type.element, shape, row_major(shape, registers))
    return [b.view(f"tt.reshape {value}{flags}", value, type)]


def _join_and_split(b: Builder) -> list[Value]:
    first, encoding = _in_blocked(b, b.tensor())
    second = b.like(first.type, other_than=first)
    type = Type(first.type.element, (*first.type.shape, 2), encoding.joined())
    pairs = b.view(f"tt.join {first}, {second}", first, type)
    pairs = b.binary(_BINARY_OPS[type.element][0], pairs, b.constant(1, type))
    encoding = b.random_blocked(len(first.type.shape))
    pairs, half = b.convert(pairs, encoding.joined()), replace(first.type, encoding=encoding)
    return b.define([half, half], f"tt.split {pairs} : {b.spell(pairs)} -> {b.spell(half)}")


def _fold(
    b: Builder, name: str, properties: str, sources: list[Value], result: Type
) -> list[Value]:
    """A reduction or a scan."""
    results = b.define(
        [result] * len(sources), f'"{name}"({names(sources)}) <{{{properties}}}> ({{'
    )
    element = Type(result.element)
    arguments = [b.fresh(element) for _ in range(2 * len(sources))]
    b.line(f"^bb0({', '.join(f'{argument}: {element.element}' for argument in arguments)}):")
    with b.region():
        combined = [
            b.binary(b.choices.one_of(_COMBINERS[element.element]), left, right)
            for left, right in zip(arguments, arguments[len(sources) :])
        ]
        b.line(f"{name}.return {names(combined)} : {b.spell(*combined)}")
    b.line(f"}}) : ({b.spell(*sources)}) -> ({b.spell(*results)})")
    return results


def reduce(b: Builder, value: Value) -> list[Value]:
    value = _numbers(b, value)
    element, shape, encoding = value.type.element, value.type.shape, value.type.encoding
    assert encoding is not None
    sources = [value, b.like(value.type)] if b.choices.one_in(5) else [value]
    axis = b.choices.one_of([axis for axis, size in enumerate(shape) if size > 1])
    if prod(shape) == shape[axis] and len(shape) == 2:
        axis = 1 - axis
    rest = shape[:axis] + shape[axis + 1 :]
    result = Type(element, rest, Slice(axis, encoding) if rest else None)
    return _fold(b, "tt.reduce", f"axis = {axis} : i32", sources, result)


def _reduce(b: Builder) -> list[Value]:
    return reduce(b, b.tensor())


def _scan(b: Builder) -> list[Value]:
    value, _ = _in_blocked(b, _numbers(b, b.tensor()))
    axis, reverse = b.choices.below(len(value.type.shape)), b.choices.one_of(("false", "true"))
    return _fold(b, "tt.scan", f"axis = {axis} : i32, reverse = {reverse}", [value], value.type)


def _gather(b: Builder) -> list[Value]:
    source = _numbers(b, b.tensor())
    shape = source.type.shape
    axis = b.choices.below(len(shape))
    indices = b.like(Type("i32", shape, b.random_encoding(shape)))
    indices = b.binary("andi", indices, b.constant(shape[axis] - 1, indices.type))
    text = (
        f"tt.gather {source}[{indices}] {{axis = {axis} : i32}} : ({b.spell(source, indices)}) ->"
    )
    return [b.op(replace(indices.type, element=source.type.element), text)]


def _dot(b: Builder) -> list[Value]:
    shape, parent = (16, 16), b.choices.one_of((MMA, MMA, b.blocked[2][0]))
    left, right = (b.like(Type("f16", shape, DotOperand(index, parent))) for index in (0, 1))
    total = b.like(Type("f32", shape, parent))
    text = f"tt.dot {left}, {right}, {total} : {b.spell(left)} * {b.spell(right)} ->"
    return [b.convert(b.op(total.type, text), b.random_encoding(shape))]


def _through_shared_memory(b: Builder) -> list[Value]:
    value = _numbers(b, b.tensor(*_MATRICES))
    element, (rows, columns) = value.type.element, value.type.shape
    memory = Type(
        f"!ttg.memdesc<{rows}x{columns}x{element}, {_SHARED}, #ttg.shared_memory, mutable>"
    )
    buffer = b.op(memory, f"ttg.local_alloc {value} : ({b.spell(value)}) ->")
    type = replace(value.type, encoding=b.random_encoding(value.type.shape))
    loaded = b.view(f"ttg.local_load {buffer}", buffer, type)
    if b.choices.one_in(2):
        later = b.like(value.type, other_than=value)
        b.line(f"ttg.local_store {later}, {buffer} : {b.spell(later)} -> {b.spell(buffer)}")
    return [loaded]


def _call(b: Builder) -> list[Value]:
    """Sometimes leaves the function uncalled."""
    value, name = _numbers(b, b.tensor()), f"@helper{b.number()}"
    kernel_lines, b.lines, parameter = b.lines, b.helpers, b.fresh(value.type)
    result = replace(value.type, encoding=b.random_encoding(value.type.shape))
    b.line(f"tt.func private {name}({parameter}: {b.spell(value)}) -> {b.spell(result)} {{")
    with b.region():
        if b.choices.one_in(2):
            _print_value(b, parameter)
        doubled = b.binary(_BINARY_OPS[result.element][0], parameter, parameter)
        b.line(f"tt.return {b.convert(doubled, result.encoding)} : {b.spell(result)}")
    b.line("}")
    b.lines = kernel_lines
    if b.choices.one_in(4):
        return []
    return [b.op(result, f"tt.call {name}({value}) : ({b.spell(value)}) ->")]


def _through_descriptor(b: Builder) -> list[Value]:
    """Stores a tile and loads one, which overlap each other and the edge."""
    value = b.storable(b.tensor(*_MATRICES))
    element, (rows, columns) = value.type.element, value.type.shape
    block, size, zero = f"{rows}x{columns}x{element}", b.constant(columns), b.constant(0)
    strides = names([b.constant(stride, Type("i64")) for stride in (columns, 1)])
    (descriptor,) = b.define(
        [Type(f"!tt.tensordesc<{block}>")],
        f"tt.make_tensor_descriptor %out_{element}, [{size}, {size}], [{strides}] "
        f": <{element}>, <{block}>",
    )
    b.line(
        f"tt.descriptor_store {descriptor}[{zero}, {zero}], {value} : {b.spell(descriptor, value)}"
    )
    type = replace(value.type, encoding=b.random_blocked(2))
    return [b.view(f"tt.descriptor_load {descriptor}[{b.constant(4)}, {zero}]", descriptor, type)]


def _store(b: Builder) -> list[Value]:
    # Writing where the loads read shows a load that moves or is repeated.
    b.store(b.tensor(), b.choices.one_of(("out", "out", "in")), masked=b.choices.one_in(4))
    return []


def _atomic(b: Builder) -> list[Value]:
    value = b.storable(b.tensor())
    pointers = b.pointers(b.choices.one_of(("out", "in")), value.type)
    kind = "add" if value.type.element == "i32" else "fadd"
    text = f"tt.atomic_rmw {kind}, relaxed, gpu, {pointers}, {value}"
    return [b.op(value.type, f"{text} : ({b.spell(pointers, value)}) ->")]


def _print_value(b: Builder, value: Value) -> None:
    b.line(f'tt.print "x" {{hex = false, isSigned = array<i32: 0>}} : {value} : {b.spell(value)}')


def _print(b: Builder) -> list[Value]:
    _print_value(b, b.tensor())
    return []


STATEMENTS: dict[Statement, int] = {
    _binary: 14,
    _convert: 8,
    _load: 6,
    _free_tensor: 4,
    _scalar: 1,
    _cast: 4,
    _costly: 2,
    _opaque: 1,
    _select: 2,
    _expand: 3,
    _broadcast: 3,
    _transpose: 2,
    _reshape: 2,
    _join_and_split: 1,
    _reduce: 4,
    _scan: 1,
    _gather: 1,
    _dot: 2,
    _through_shared_memory: 1,
    _call: 1,
    _through_descriptor: 1,
    _store: 4,
    _atomic: 2,
    _print: 1,
}
"""Each with its weight."""
