"""Loops, branches, calls, and what a program knows of its place in the grid."""

from typing import Any

import numpy as np
from xdsl.ir import Operation

from tritonx.interpreter.errors import InterpreterError, Unfinished
from tritonx.interpreter.machine import (
    Jump,
    Machine,
    Meanings,
    attribute,
    no_effect,
    number,
    same_values,
)
from tritonx.interpreter.numbers import Array, signed, unsigned, width_of, wrap
from tritonx.ir.constants import ints_of

_LEAVING = (
    "scf.yield",
    "scf.condition",
    "tt.return",
    "tt.reduce.return",
    "tt.scan.return",
    "tt.map_elementwise.return",
    "llvm.return",
)
_HINTS_AND_BARRIERS = (
    "llvm.intr.assume",
    "gpu.barrier",
    "ttg.barrier",
    "ttg.local_barrier",
    "tt.grid_dependency_wait",
    "tt.grid_dependency_launch_dependents",
)

MEANINGS = Meanings()
MEANINGS.of(*_LEAVING)(same_values)
MEANINGS.of(*_HINTS_AND_BARRIERS)(no_effect)


@MEANINGS.of("scf.for")
def _for(op: Operation, machine: Machine, *operands: Any) -> list[Any]:
    read = signed if attribute(op, "unsignedCmp") is None else unsigned
    start, stop, step = (int(read(bound)) for bound in operands[:3])
    if step <= 0 and start < stop:
        raise Unfinished(f"a loop has the step {step}")
    carried, dtype = list(operands[3:]), operands[0].dtype
    for index in range(start, stop, max(step, 1)):
        counter = wrap(np.uint64(index % (1 << 64)), dtype)
        carried = machine.run_region(op.regions[0], [counter, *carried])
    return carried


@MEANINGS.of("scf.while")
def _while(op: Operation, machine: Machine, *initial: Any) -> list[Any]:
    going, *passed = machine.run_region(op.regions[0], initial)
    while going:
        carried = machine.run_region(op.regions[1], passed)
        going, *passed = machine.run_region(op.regions[0], carried)
    return passed


@MEANINGS.of("scf.if")
def _if(op: Operation, machine: Machine, condition: Array) -> list[Any]:
    return machine.run_region(op.regions[0 if condition else 1])


@MEANINGS.of("scf.execute_region")
def _execute(op: Operation, machine: Machine) -> list[Any]:
    return machine.run_region(op.regions[0])


@MEANINGS.of("scf.index_switch")
def _switch_regions(op: Operation, machine: Machine, index: Array) -> list[Any]:
    default, *regions = op.regions
    cases = dict(zip(ints_of(attribute(op, "cases")), regions))
    return machine.run_region(cases.get(int(index), default))


@MEANINGS.of("cf.switch", "llvm.switch")
def _switch(op: Any, machine: Machine, flag: Array, *_: Any) -> Jump:
    modulus = 1 << width_of(flag.dtype)
    matches = (edge for case, edge in op.cases() if (case - int(flag)) % modulus == 0)
    block, arguments = next(matches, op.edges()[0])
    return Jump(block, [machine.value_of(argument) for argument in arguments])


@MEANINGS.of("cf.br", "llvm.br")
def _branch(op: Operation, _: Machine, *arguments: Any) -> Jump:
    return Jump(op.successors[0], arguments)


@MEANINGS.of("cf.cond_br", "llvm.cond_br")
def _branch_if(op: Operation, _: Machine, condition: Array, *arguments: Any) -> Jump:
    taken, other = op.successors
    count = len(taken.args)
    return Jump(taken, arguments[:count]) if condition else Jump(other, arguments[count:])


@MEANINGS.of("tt.call", "llvm.call")
def _call(op: Operation, machine: Machine, *arguments: Any) -> list[Any]:
    callee = attribute(op, "callee")
    function = callee and machine.functions.get(callee.root_reference.data)
    if function is None:
        raise InterpreterError("a call of a function without a body is not supported")
    return machine.call(function, arguments)


@MEANINGS.of("tt.get_program_id")
def _program_id(op: Operation, machine: Machine) -> Array:
    return np.int32(machine.program.id[number(op, "axis")])


@MEANINGS.of("tt.get_num_programs")
def _program_count(op: Operation, machine: Machine) -> Array:
    return np.int32(machine.program.grid[number(op, "axis")])
