"""Trials just below, at and just above each constant that a kernel compares something with."""

import math
import operator
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from xdsl.ir import Operation, SSAValue

from tritonx.dialects import arith, cf, scf
from tritonx.dialects.functions import parameters_of
from tritonx.interpreter.checker.conditions import Terms, conditions_around, conjunctions_in
from tritonx.interpreter.checker.edge_cases import MOST_OF_A_KIND, Edge, Target
from tritonx.interpreter.checker.sources import DIVISIONS, Kernel, Source, Use, constant_in
from tritonx.ir.types import element_of, is_float, is_integer, is_tensor

_COMPARING = frozenset(
    {"tt.clampf", "math.clampf", "llvm.icmp", "llvm.fcmp", "arith.cmpi", "arith.cmpf"}
    | {f"arith.{end}{kind}" for end in ("min", "max") for kind in ("si", "ui", "numf", "imumf")}
)
_SIDES = (0, 1, -1)
"""At a constant, above it and below it."""
_FLOAT_STEP = 2**-6
"""Relative to the constant. Even bf16 shows it."""
_USUAL_DIVISIBILITY = 16
"""The multiple that Triton's launcher states in `tt.divisibility`."""
_COMMON_VALUE = 3 * _USUAL_DIVISIBILITY
"""For both sides of a comparison of two inputs."""
_MIXTURES = 12
"""How many trials put all scalars at some threshold at once."""

_Threshold = Sequence[tuple[SSAValue, float]]
"""Values with their numbers. The first goes to both sides of its number, and the others stay."""
_Case = tuple[tuple[Source, Target], ...]


def _thresholds(op: Operation) -> Iterator[_Threshold]:
    if op.name in _COMPARING:
        constants = [c for c in map(constant_in, op.operands) if c is not None]
        variables = [value for value in op.operands if constant_in(value) is None]
        for number in constants or [_COMMON_VALUE] * ("cmp" in op.name):
            yield [(value, number) for value in variables]
        if isinstance(op, arith.CmpIOp) and len(constants) == len(variables):
            yield from _through_operands(variables[0], int(constants[0]))
    elif isinstance(op, cf.SwitchOp):
        yield from ([(op.flag, case)] for case, _ in op.cases())
    elif isinstance(op, scf.ForOp):
        yield [(op.upper_bound, (constant_in(op.lower_bound) or 0) + 1)]
        if (end := constant_in(op.upper_bound)) is not None:
            yield [(op.lower_bound, end - 1)]


def _through_operands(value: SSAValue, number: int) -> Iterator[_Threshold]:
    """Operands for which a scalar comes to `number`, where `Kernel.solve` would guess badly."""
    op = value.owner
    if is_tensor(value.type) or not isinstance(op, Operation) or len(op.operands) != 2:
        return
    (left, right), unit = op.operands, _USUAL_DIVISIBILITY
    if constant := constant_in(right):
        # Otherwise `n % 64 == 0` is met only by 0, for which a kernel does nothing.
        if isinstance(op, arith.RemSIOp | arith.RemUIOp):
            yield [(left, math.lcm(int(constant), unit) + number)]
        elif isinstance(op, arith.AndIOp):
            yield [(left, abs(constant))]
    elif isinstance(op, arith.AddIOp):
        yield [(left, number - unit), (right, unit)]
        yield [(right, number - unit), (left, unit)]
    elif isinstance(op, arith.SubIOp):
        yield [(left, number + unit), (right, unit)]
    elif op.name in DIVISIONS:
        yield [(left, (number + 1) * unit), (right, unit)]


def _sides(kernel: Kernel, threshold: _Threshold) -> list[_Case]:
    """The inputs for each of `_SIDES`."""
    (first, number), *others = threshold
    step = (abs(number) or 1) * _FLOAT_STEP if is_float(element_of(first.type)) else 1
    solved = kernel.solve(first, number + step * np.array(_SIDES))
    for other, its_number in others:
        fixed = kernel.solve(other, np.full(len(_SIDES), its_number))
        # A size against an index is an ordinary trial's business.
        is_pair = solved and fixed and Use.PROGRAM_ID not in {s.use for s in solved | fixed}
        solved = solved | fixed if is_pair and solved.keys().isdisjoint(fixed) else {}
    # The elements of one tensor can lie on all sides at once.
    at_once = {source.use for source in solved} == {Use.TENSOR}
    return [
        tuple(
            (source, Target(float(wanted[side]), bool(wanted[side] < wanted[0])))
            for source, wanted in solved.items()
            if math.isfinite(wanted[side])
        )
        for side in ([0] * len(_SIDES) if at_once else range(len(_SIDES)))
    ]


def _special(kernel: Kernel, threshold: _Threshold) -> Iterator[_Case]:
    """A scalar float is NaN, or the infinity that it is compared with. Tensors get both anyway."""
    value, number = threshold[0]
    if is_float(value.type):
        scalars = [source for source in kernel.solve(value, 1) if source.use is Use.SCALAR]
        for special in (math.nan, number) if math.isinf(number) else (math.nan,):
            yield tuple((source, Target(special)) for source in scalars)


def _joint(kernel: Kernel, terms: Terms, moves_program: bool = False) -> _Case:
    """Inputs for which all the comparisons come out as they should."""
    values: dict[Source, Target] = {}
    for op, truth in terms:
        holds = getattr(operator, op.PREDICATES.word(op.predicate)[-2:], None)
        if holds and (threshold := next(_thresholds(op))):
            sign = 1 if threshold[0][0] is op.lhs else -1
            sides = zip(_SIDES, _sides(kernel, threshold))
            case = next(case for side, case in sides if holds(sign * side, 0) == truth)
            values |= {
                source: target for source, target in case if source.is_argument or moves_program
            }
    return tuple(values.items())


def _without_trips(kernel: Kernel, loop: scf.ForOp) -> _Case:
    """Inputs that lead to a loop and leave it empty, where a threshold alone would not."""
    sources = kernel.backward_slice([loop.upper_bound], whole=False)
    scalars = [each for each in parameters_of(kernel.function) if each in sources]
    # For an end such as `abs(n - m - 5)` to be 0, the inputs that are not solved for are 0.
    zeros = {Source(Use.SCALAR, each.index): Target(0) for each in scalars if is_integer(each.type)}
    empty = _sides(kernel, [(loop.upper_bound, constant_in(loop.lower_bound) or 0)])[0]
    way_in = _joint(kernel, conditions_around(loop), moves_program=True)
    return tuple((zeros | dict(empty) | dict(way_in)).items()) if way_in or len(zeros) > 1 else ()


def _cases(kernel: Kernel) -> Iterator[_Case]:
    for op in kernel.ops:
        for threshold in filter(None, _thresholds(op)):
            yield from _sides(kernel, threshold)
            yield from _special(kernel, threshold)
    yield from (_joint(kernel, terms) for terms in dict.fromkeys(conjunctions_in(kernel)))


def threshold_edges(before: Kernel, after: Kernel, seed: int) -> Iterator[Edge]:
    """The likeliest to show a difference come first, since there may be time for only some."""
    first, second = (dict.fromkeys(filter(None, _cases(kernel))) for kernel in (before, after))

    def rank(case: _Case) -> tuple[bool, bool]:
        moves_program = any(source.use is Use.PROGRAM_ID for source, _ in case)
        return case in first and case in second, moves_program

    loops = (op for op in before.ops if isinstance(op, scf.ForOp))
    empty = [*dict.fromkeys(filter(None, (_without_trips(before, loop) for loop in loops)))]
    cases = empty[:MOST_OF_A_KIND] + sorted(first | second, key=rank)
    return (Edge(values=dict(case)) for case in cases + _mixtures(cases, Random(seed)))


def _mixtures(cases: list[_Case], random: Random) -> list[_Case]:
    """Several scalars at their thresholds at once, for conditions that meet only in the data."""
    choices: dict[Source, list[Target]] = {}
    for case in cases:
        for source, target in case:
            if source.use is Use.SCALAR and math.isfinite(target.number):
                choices.setdefault(source, []).append(target)
    mixed = [
        tuple((source, random.choice(targets)) for source, targets in choices.items())
        for _ in range(_MIXTURES if len(choices) > 1 else 0)
    ]
    return list(dict.fromkeys(mixed))
