"""Pairs up the kernels of two modules, and checks each pair."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from tritonx.dialects import tt, ttg
from tritonx.dialects.adoption import adopted
from tritonx.interpreter.arguments import argument_named
from tritonx.interpreter.checker.kernel_check import MAX_STEPS, KernelCheck
from tritonx.interpreter.checker.results import CheckResult, Verdict
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.functions import entry_of, functions_by_name, is_public, kernels_in
from tritonx.interpreter.machine import Machine, attribute
from tritonx.interpreter.meanings import MEANINGS
from tritonx.ir.locations import position_of
from tritonx.ir.types import element_of, shape_of
from tritonx.ir.verifier import verify_module


class Incomparable(InterpreterError):
    """The two modules do not have the same kernels with the same signatures."""


def check(
    before: ModuleOp,
    after: ModuleOp,
    *,
    seed: int = 0,
    arguments: Mapping[str, int | float] | None = None,
    kernel: str | None = None,
    trials: int | None = None,
    max_steps: int | None = None,
    rtol: float = 0,
    atol: float = 0,
) -> CheckResult:
    """Tests whether each public function of `before`, or just `kernel`, does the same in `after`.

    `arguments` fixes scalar arguments by name. Without `trials`, they go on while they are cheap
    and some store has not run. Floats may differ by `atol + rtol * abs(before)`.
    Raises `InterpreterError` if the two cannot be compared at all.
    """
    seed, arguments, tolerance = int(seed), arguments or {}, Tolerance(rtol, atol)
    max_steps = MAX_STEPS if max_steps is None else max_steps
    if max_steps < 1 or (trials is not None and trials < 1):
        raise InterpreterError("the number of trials and the step limit must be positive")
    if not all(0 <= each < math.inf for each in tolerance):
        raise InterpreterError("a tolerance must be finite, and not negative")
    with adopted(before), adopted(after), np.errstate(all="ignore"):
        verify_module(before)
        verify_module(after)
        kernels = kernels_in(before, kernel)
        for name in arguments:
            if not any(argument_named(function, name) for function in kernels.values()):
                raise InterpreterError(
                    f"no argument is named '{name}'", position_of(before.location)
                )
        _require_same_kernels(kernels, functions_by_name(after), all_kernels=kernel is None)
        if not kernels:
            return CheckResult(Verdict.UNKNOWN, seed, reason="there is no function to run")
        machines = Machine(before, MEANINGS), Machine(after, MEANINGS)
        results: list[CheckResult] = []
        options = machines, seed, arguments, tolerance, trials, max_steps
        for kernel_check in [KernelCheck(name, *options) for name in kernels]:
            results.append(kernel_check.run())
            if results[-1].verdict is Verdict.DIFFERENT:
                break
    worst = min(results, key=lambda r: (r.difference is None, r.reason is None))
    return replace(
        worst,
        trials=sum(result.trials for result in results),
        values=sum(result.values for result in results),
        unreached=tuple(op for result in results for op in result.unreached),
        gaps=tuple(gap for result in results for gap in result.gaps),
    )


def _require_same_kernels(
    kernels: Mapping[str, Operation], others: Mapping[str, Operation], all_kernels: bool
) -> None:
    for name, function in kernels.items():
        if name not in others:
            fault = "is missing from"
        elif _signature(others[name]) != _signature(function):
            fault = "has another signature in"
        elif all_kernels and is_public(function) and not is_public(others[name]):
            fault = "is not public in"
        else:
            continue
        raise Incomparable(f"@{name} {fault} the second module", position_of(function.location))
    for name, other in others.items():
        if all_kernels and is_public(other) and name not in kernels:
            message = f"@{name} is a kernel only in the second module"
            raise Incomparable(message, position_of(other.location))


def _without_layout(type: Attribute) -> tuple[object, ...]:
    if isinstance(type, ttg.MemDescType | tt.TensorDescType):
        return type.name, type.shape, type.element_type
    return shape_of(type), element_of(type)


def _signature(function: Operation) -> list[list[tuple[object, ...]]]:
    results = attribute(function, "function_type").outputs
    inputs = entry_of(function).arg_types
    return [[_without_layout(part) for part in types] for types in (inputs, results)]
