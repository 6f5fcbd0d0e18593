"""Loops, branches, calls, and what a program knows of its place in the grid."""

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects import cf, scf, tt
from tritonx.dialects.functions import callee_name
from tritonx.interpreter.errors import InterpreterError, Unfinished
from tritonx.interpreter.machine import (
    Jump,
    Machine,
    Meanings,
    Running,
    Value,
    no_effect,
    same_values,
)
from tritonx.interpreter.numbers import Array, signed, unsigned, width_of, wrap
from tritonx.ir.constants import ints_of

_LEAVING = (
    *(scf.YieldOp, scf.ConditionOp, tt.ReturnOp, "llvm.return", "func.return"),
    *(tt.ReduceReturnOp, tt.ScanReturnOp, tt.MapElementwiseReturnOp),
)
_TRIPS_BEFORE_GIVING_UP = 32
"""A loop that is too long still makes so many, in which a race in its pipeline would show."""

MEANINGS = Meanings()
MEANINGS.of(*_LEAVING)(same_values)
MEANINGS.of(tt.GridDependencyLaunchDependentsOp)(no_effect)


@MEANINGS.of(scf.ForOp)
def _for(op: scf.ForOp, machine: Machine, *operands: Value) -> Running[list[Value]]:
    read = signed if op.unsigned_cmp is None else unsigned
    start, stop, step = (int(read(bound)) for bound in operands[:3])
    if step <= 0 and start < stop:
        raise Unfinished(f"a loop has the step {step}")
    carried, dtype = list(operands[3:]), operands[0].dtype
    for trip, index in enumerate(range(start, stop, max(step, 1))):
        if trip == _TRIPS_BEFORE_GIVING_UP:
            machine.require_steps_for(op.body.block, (stop - index) // step)
        counter = wrap(np.uint64(index % (1 << 64)), dtype)
        carried = yield from machine.run_region(op.body, [counter, *carried])
    return carried


@MEANINGS.of(scf.WhileOp)
def _while(op: scf.WhileOp, machine: Machine, *initial: Value) -> Running[list[Value]]:
    going, *passed = yield from machine.run_region(op.before, initial)
    while going:
        carried = yield from machine.run_region(op.after, passed)
        going, *passed = yield from machine.run_region(op.before, carried)
    return passed


@MEANINGS.of(scf.IfOp)
def _if(op: scf.IfOp, machine: Machine, condition: Array) -> Running[list[Value]]:
    return (yield from machine.run_region(op.regions[0 if condition else 1]))


@MEANINGS.of(scf.ExecuteRegionOp)
def _execute(op: scf.ExecuteRegionOp, machine: Machine) -> Running[list[Value]]:
    return (yield from machine.run_region(op.body))


@MEANINGS.of(scf.IndexSwitchOp)
def _switch_regions(op: scf.IndexSwitchOp, machine: Machine, index: Array) -> Running[list[Value]]:
    cases = dict(zip(ints_of(op.cases), op.case_regions))
    return (yield from machine.run_region(cases.get(int(index), op.default_region)))


@MEANINGS.of(cf.SwitchOp, "llvm.switch")
def _switch(op: cf.SwitchOp, machine: Machine, flag: Array, *_: list[Value]) -> Jump:
    modulus = 1 << width_of(flag.dtype)
    matches = (edge for case, edge in op.cases() if (case - int(flag)) % modulus == 0)
    block, arguments = next(matches, op.edges()[0])
    return Jump(block, [machine.value_of(argument) for argument in arguments])


@MEANINGS.of(cf.BranchOp, "llvm.br")
def _branch(op: Operation, _: Machine, *arguments: Value) -> Jump:
    return Jump(op.successors[0], arguments)


@MEANINGS.of(cf.CondBranchOp, "llvm.cond_br")
def _branch_if(
    op: Operation, _: Machine, condition: Array, if_true: list[Value], if_false: list[Value]
) -> Jump:
    return Jump(op.successors[0], if_true) if condition else Jump(op.successors[1], if_false)


@MEANINGS.of(tt.CallOp, "func.call")
def _call(op: Operation, machine: Machine, *arguments: Value) -> Running[list[Value]]:
    function = machine.functions.get(callee_name(op) or "")
    if function is None:
        raise InterpreterError("a call of a function without a body is not supported")
    return (yield from machine.call(function, arguments))


@MEANINGS.of("llvm.call")
def _call_with_bundles(
    op: Operation, machine: Machine, arguments: list[Value], bundles: list[Value]
) -> Running[list[Value]]:
    return (yield from _call(op, machine, *arguments))


@MEANINGS.of("llvm.intr.assume")
def _assume(op: Operation, machine: Machine, condition: Array, *bundles: Value) -> None:
    if not condition:
        machine.program.world.undefined(op, "an assumption does not hold")


@MEANINGS.of(tt.GetProgramIdOp)
def _program_id(op: tt.GetProgramIdOp, machine: Machine) -> Array:
    return np.int32(machine.program.id[op.axis.value.data])


@MEANINGS.of(tt.GetNumProgramsOp)
def _program_count(op: tt.GetNumProgramsOp, machine: Machine) -> Array:
    return np.int32(machine.program.grid[op.axis.value.data])
