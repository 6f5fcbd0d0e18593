"""TTGIR kernels: nested control flow around random statements.

The weights aim at faults that layout passes have had. Values are shared between regions and asked
for in several layouts (copies that do not dominate, slices that disagree, stale copies), `if`s come
in chains, atomics and float reductions sit between conversions, and some loop values only steer.
"""

from dataclasses import replace

from tests.generated.builder import I1, I32, Builder, Value, names
from tests.generated.layouts import Type
from tests.generated.statements import STATEMENTS, Statement, combine, reduce
from tests.generated.tapes import Choices, Tape

_MAX_DEPTH = 3


def kernel(tape: Tape) -> str:
    b = Builder(tape)
    _statements(b, len(tape))
    tensors = [value for value in b.values if value.type.shape] or [b.tensor()]
    unused = [value for value in tensors[:-1] if value.name not in b.used]
    for value in (*unused[-2:], tensors[-1]):
        b.store(value)
    return b.module()


def _statements(b: Builder, count: int) -> None:
    outer = b.choices
    for _ in range(count):
        if not b.steps:
            break
        b.choices = Choices(b.steps.pop())
        results = b.choices.one_of(_ANY if b.depth < _MAX_DEPTH else _STRAIGHT)(b)
        b.values += [value for value in results if value not in b.values]
    b.choices = outer


def _carried(b: Builder) -> list[Value]:
    values = [b.tensor() for _ in range(b.choices.one_of((1, 1, 2, 3)))]
    if b.choices.one_in(3):
        values[0] = b.convert(values[0], b.random_encoding(values[0].type.shape))
    return [b.like(I32), *values] if b.choices.one_in(4) else values


def _next_values(b: Builder, arguments: list[Value]) -> list[Value]:
    """What a loop's body hands on: mostly updates, but also unchanged and swapped values."""
    return [
        b.like(argument.type)
        if b.choices.one_in(2)
        else argument
        if b.choices.one_in(6)
        else combine(b, argument)
        for argument in arguments
    ]


def _yield(b: Builder, values: list[Value]) -> None:
    b.line(f"scf.yield {names(values)} : {b.spell(*values)}" if values else "scf.yield")


def _bindings(arguments: list[Value], values: list[Value]) -> str:
    return ", ".join(f"{argument} = {value}" for argument, value in zip(arguments, values))


def _condition(b: Builder) -> Value:
    match b.choices.below(8):
        case 7:
            return b.constant(b.choices.below(2), I1)
        case 5 | 6:
            # A tensor that may have no other use than to steer.
            value = b.tensor()
            while value.type.shape:
                value = reduce(b, value)[0]
            return b.cast(value, "i1")
        case 4:
            return b.like(I1)
        case _:
            bit = b.binary("andi", b.like(I32), b.constant(b.choices.one_of((1, 2))))
            condition = b.compare("eq", bit, b.constant(0))
            b.values.append(condition)
            return condition


def _for(b: Builder) -> list[Value]:
    initial = _carried(b)
    trips = b.constant(b.choices.one_of((2, 3, 2, 3, 1, 0)))
    if b.choices.one_in(2):
        trips = b.binary("andi", b.values[0], b.constant(3))
    start, step, index = b.constant(0), b.constant(1), b.fresh(I32)
    arguments = [b.fresh(value.type) for value in initial]
    results = b.define(
        [value.type for value in initial],
        f"scf.for {index} = {start} to {trips} step {step} "
        f"iter_args({_bindings(arguments, initial)}) -> ({b.spell(*initial)}) : i32 {{",
    )
    with b.region([index, *arguments]):
        _statements(b, 1 + b.choices.below(6))
        _yield(b, _next_values(b, arguments))
    b.line("}")
    return results


def _while(b: Builder) -> list[Value]:
    initial = [b.constant(0), *_carried(b)]
    before = [b.fresh(value.type) for value in initial]
    # The two regions need not take the same values.
    order = list(range(1, len(before)))[:: b.choices.one_of((1, -1))]
    after = [b.fresh(before[index].type) for index in (0, *order)]
    results = b.define(
        [value.type for value in after],
        f"scf.while ({_bindings(before, initial)}) "
        f": ({b.spell(*before)}) -> ({b.spell(*after)}) {{",
    )
    with b.region(before):
        _statements(b, b.choices.below(3))
        going = b.compare("slt", before[0], b.constant(b.choices.one_of((2, 3))))
        if b.choices.one_in(3):
            going = b.binary("andi", going, _condition(b))
        passed = [before[index] for index in order]
        passed = [before[0], *(_next_values(b, passed) if b.choices.one_in(2) else passed)]
        b.line(f"scf.condition({going}) {names(passed)} : {b.spell(*passed)}")
    b.line("} do {")
    b.line(f"^bb0({', '.join(f'{value}: {b.spell(value)}' for value in after)}):")
    with b.region(after):
        _statements(b, 1 + b.choices.below(4))
        carried = [after[1 + order.index(index)] for index in range(1, len(before))]
        _yield(b, [b.binary("addi", after[0], b.constant(1)), *_next_values(b, carried)])
    b.line("}")
    return results


def _open_if(b: Builder, condition: Value, types: list[Type]) -> list[Value]:
    return b.define(types, f"scf.if {condition}{f' -> ({b.spell(*types)})' if types else ''} {{")


def _if(b: Builder) -> list[Value]:
    types = [] if b.choices.one_in(6) else [value.type for value in _carried(b)]
    results = _open_if(b, _condition(b), types)
    for closing in ("} else {", "}"):
        with b.region():
            _statements(b, b.choices.below(4))
            if not types and b.choices.one_in(2):
                b.store(b.tensor())
            _yield(b, [b.like(type) for type in types])
        b.line(closing)
    return results


def _chained_ifs(b: Builder) -> list[Value]:
    """Each passes the last one's result on or replaces it, so that the paths double."""
    value, conditions = b.tensor(), [_condition(b), _condition(b)]
    loaded = replace(value.type, encoding=b.random_encoding(value.type.shape))
    for index in range(b.choices.one_of((2, 2, 3, 3, 10))):
        (result,) = _open_if(b, conditions[index % 2], [value.type])
        with b.region():
            if b.choices.one_in(2):
                _yield(b, [b.convert(b.load(loaded), value.type.encoding)])
            else:
                _yield(b, [combine(b, value)])
        b.line("} else {")
        with b.region():
            _yield(b, [value])
        b.line("}")
        value = result
    return [value]


def _early_return(b: Builder) -> list[Value]:
    if b.depth == 0:
        label = b.number()
        leaving = b.compare("eq", b.values[0], b.constant(7))
        b.line(f"cf.cond_br {leaving}, ^leave{label}, ^stay{label}")
        b.line(f"^leave{label}:")
        b.line("tt.return")
        b.line(f"^stay{label}:")
    return []


def _weighted(weights: dict[Statement, int]) -> list[Statement]:
    return [statement for statement, weight in weights.items() for _ in range(weight)]


_STRAIGHT = _weighted(STATEMENTS)
_ANY = _STRAIGHT + _weighted({_for: 8, _if: 5, _while: 3, _chained_ifs: 1, _early_return: 1})
