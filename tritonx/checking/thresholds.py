"""Trials just below, at and just above each constant that a kernel compares something with."""

import math
from collections.abc import Iterator
from random import Random

import numpy as np
from xdsl.ir import Operation, SSAValue

from tritonx.checking.edge_cases import Edge
from tritonx.checking.sources import Kernel, Source, Use, constant_in
from tritonx.dialects import cf, scf
from tritonx.ir.types import element_of, is_float

_COMPARING = frozenset(
    {"tt.clampf", "math.clampf", "llvm.icmp", "llvm.fcmp", "arith.cmpi", "arith.cmpf"}
    | {f"arith.{end}{kind}" for end in ("min", "max") for kind in ("si", "ui", "numf", "imumf")}
)
_FLOAT_STEP = 2**-6
"""Relative to the constant. Even bf16 shows it."""
_COMMON_VALUE = 48
"""For both sides of a comparison of two inputs. It is a multiple of the usual divisibility."""
_MIXTURES = 12

_Values = tuple[tuple[Source, float], ...]


def _comparisons(op: Operation) -> Iterator[tuple[list[SSAValue], float]]:
    """Values, and a number that the op tells apart from its neighbours."""
    if op.name in _COMPARING:
        constants = [c for c in map(constant_in, op.operands) if c is not None]
        variables = [value for value in op.operands if constant_in(value) is None]
        yield from ((variables, constant) for constant in constants)
        if not constants and "cmp" in op.name:
            yield variables, _COMMON_VALUE
    elif isinstance(op, cf.SwitchOp):
        yield from (([op.flag], case) for case, _ in op.cases())
    elif isinstance(op, scf.ForOp):
        yield [op.upper_bound], (constant_in(op.lower_bound) or 0) + 1


def _cases(kernel: Kernel) -> Iterator[tuple[_Values, bool]]:
    """What inputs to set, and whether to round them down."""
    for op in kernel.ops:
        for (first, *others), number in filter(lambda found: found[0], _comparisons(op)):
            step = (abs(number) or 1) * _FLOAT_STEP if is_float(element_of(first.type)) else 1
            solved = kernel.solve(first, number + np.array([0, step, -step]))
            for other in others:
                fixed = kernel.solve(other, np.full(3, number))
                # A size against an index is an ordinary trial's business.
                is_pair = solved and fixed and Use.PROGRAM_ID not in {s.use for s in solved | fixed}
                solved = solved | fixed if is_pair and solved.keys().isdisjoint(fixed) else {}
            # The elements of one tensor can lie on all sides at once.
            for side in range(1 if {source.use for source in solved} == {Use.TENSOR} else 3):
                values = tuple(
                    (source, float(wanted[side]))
                    for source, wanted in solved.items()
                    if math.isfinite(wanted[side])
                )
                if values:
                    yield values, any(w[side] < w[0] for w in solved.values())


def threshold_edges(before: Kernel, after: Kernel, seed: int) -> Iterator[Edge]:
    """The likeliest to show a difference come first, since there may be time for only some."""
    first, second = dict.fromkeys(_cases(before)), dict.fromkeys(_cases(after))

    def rank(case: tuple[_Values, bool]) -> tuple[bool, bool]:
        moves_program = any(source.use is Use.PROGRAM_ID for source, _ in case[0])
        return case in first and case in second, moves_program

    cases = sorted(first | second, key=rank)
    edges = [Edge(values=dict(values), rounds_down=down) for values, down in cases]
    yield from edges
    yield from _mixtures(edges, Random(seed))


def _mixtures(edges: list[Edge], random: Random) -> list[Edge]:
    """Several scalars at their thresholds at once, for conditions within conditions."""
    choices: dict[Source, list[float]] = {}
    for edge in edges:
        for source, value in edge.values.items():
            if source.use is Use.SCALAR:
                choices.setdefault(source, []).append(value)
    mixed = [
        tuple((source, random.choice(values)) for source, values in choices.items())
        for _ in range(_MIXTURES if len(choices) > 1 else 0)
    ]
    return [Edge(values=dict(values)) for values in dict.fromkeys(mixed)]
