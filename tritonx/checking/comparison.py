"""Runs two modules on the same made-up inputs, trial after trial, and compares what they do."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count as count_from
from itertools import islice
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tritonx.checking.edge_cases import Edge
from tritonx.checking.outcomes import Outcome, disagreement
from tritonx.checking.results import CheckResult, Difference, Verdict
from tritonx.checking.seeded import SeededWorld
from tritonx.checking.trials import Trial, Trials
from tritonx.interpreter.arguments import argument_named, scalar_argument
from tritonx.interpreter.errors import InterpreterError, Unfinished
from tritonx.interpreter.global_memory import OUTPUTS
from tritonx.interpreter.machine import Machine, Program, attribute, entry_of, kernels_in
from tritonx.interpreter.meanings import MEANINGS
from tritonx.interpreter.shared import is_memdesc
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.types import element_of, shape_of
from tritonx.ir.verifier import verify_module

_MAX_STEPS = 1_000_000

_FEWEST_TRIALS, _USUAL_TRIALS, _MOST_TRIALS = 2, 8, 256
_USUAL_STEPS = 60_000
"""For all ordinary trials of the first module together; about half a second."""
_TRIAL_STEPS = _USUAL_STEPS // 2
_SEARCH_STEPS = 4 * _USUAL_STEPS
"""The same, while hardly any trial has given a value."""
_AFTER_ALLOWANCE = 8
"""How many times as many steps the second module may take."""

_Attempt = Callable[[int], Difference | None]
"""Runs a trial, given its number."""


def check(
    before: ModuleOp,
    after: ModuleOp,
    *,
    seed: int = 0,
    arguments: Mapping[str, int | float] | None = None,
    kernel: str | None = None,
    trials: int | None = None,
    max_steps: int | None = None,
) -> CheckResult:
    """Tests whether each public function of `before`, or just `kernel`, does the same in `after`.

    `arguments` fixes scalar arguments by name. Without `trials`, they go on while they are cheap
    and some store has not run. Raises `InterpreterError` if the two cannot be compared at all.
    """
    verify_module(before)
    verify_module(after)
    return compare(before, after, int(seed), arguments or {}, kernel, trials, max_steps)


def compare(
    before: ModuleOp,
    after: ModuleOp,
    seed: int,
    arguments: Mapping[str, int | float],
    kernel: str | None = None,
    trials: int | None = None,
    max_steps: int | None = None,
) -> CheckResult:
    """`check` for modules that are known to be valid."""
    max_steps = _MAX_STEPS if max_steps is None else max_steps
    if max_steps < 1 or (trials is not None and trials < 1):
        raise InterpreterError("the number of trials and the step limit must be positive")
    machines = Machine(before, MEANINGS), Machine(after, MEANINGS)
    kernels = kernels_in(before, kernel)
    for name in arguments:
        if not any(argument_named(function, name) for function in kernels.values()):
            raise InterpreterError(f"no argument is named '{name}'", position_of(before.location))
    checks = [_KernelCheck(name, machines, seed, arguments) for name in kernels]
    if not checks:
        return CheckResult(Verdict.UNKNOWN, seed, reason="there is no function to run")
    results: list[CheckResult] = []
    for kernel_check in checks:
        results.append(kernel_check.run(trials, max_steps))
        if results[-1].verdict is Verdict.DIFFERENT:
            break
    worst = min(results, key=lambda r: (r.difference is None, r.reason is None))
    return replace(
        worst,
        trials=sum(result.trials for result in results),
        values=sum(result.values for result in results),
        unreached=tuple(op for result in results for op in result.unreached),
    )


def _without_layout(type: Any) -> tuple[object, ...]:
    if is_memdesc(type) or type.name == "tt.tensordesc":
        return type.name, type.shape, type.element_type
    return shape_of(type), element_of(type)


def _signature(function: Operation) -> list[list[tuple[object, ...]]]:
    results = attribute(function, "function_type").outputs
    inputs = [argument.type for argument in entry_of(function).args]
    return [[_without_layout(part) for part in types] for types in (inputs, results)]


class _KernelCheck:
    def __init__(
        self,
        name: str,
        machines: tuple[Machine, Machine],
        seed: int,
        arguments: Mapping[str, int | float],
    ) -> None:
        self._name, self._machines, self._seed = name, machines, seed
        function, other = (machine.functions.get(name) for machine in machines)
        assert function is not None
        self._position = position_of(function.location)
        if other is None or _signature(other) != _signature(function):
            fault = "is missing from" if other is None else "has another signature in"
            raise InterpreterError(f"@{name} {fault} the second module", self._position)
        given = {
            argument.index: scalar_argument(argument, value)
            for key, value in arguments.items()
            if (argument := argument_named(function, key)) is not None
        }
        self._trials = Trials(function, seed, given)
        self._unreached = {id(op): op for op in ops_under(function) if op.name in OUTPUTS}
        self._finished = self._telling = self._values = self._steps = 0
        self._longest = self._edge_steps = 0
        self._only_nans = False
        self._unfinished: Unfinished | None = None
        self._obstacle: InterpreterError | None = None

    def run(self, count: int | None, max_steps: int) -> CheckResult:
        for index, attempt in enumerate(islice(self._attempts(count is None, max_steps), count)):
            try:
                if difference := attempt(index):
                    return replace(self._result(Verdict.DIFFERENT), difference=difference)
            except InterpreterError as error:
                self._obstacle = self._obstacle or error
        if doubt := self._doubt():
            position = doubt.position or self._position
            return replace(self._result(Verdict.UNKNOWN), reason=doubt.message, position=position)
        return self._result(Verdict.SAME)

    def _attempts(self, thrifty: bool, max_steps: int) -> Iterator[_Attempt]:
        """Ordinary trials find sizes that end. Then come the edge cases, and more ordinary ones."""
        edges_are_due = True
        for attempts in count_from(1):
            yield partial(self._try_ordinary, thrifty=thrifty, max_steps=max_steps)
            last = thrifty and self._has_enough(attempts, max_steps)
            is_settled = attempts >= _USUAL_TRIALS and (self._telling or not thrifty)
            if edges_are_due and self._obstacle is None and (last or is_settled):
                edges_are_due = False
                for edge in self._trials.edges():
                    if self._obstacle or (thrifty and self._edge_steps >= _MAX_STEPS):
                        break
                    yield partial(self._try_edge, edge=edge, max_steps=max_steps)
            if last:
                return

    def _try_ordinary(self, index: int, thrifty: bool, max_steps: int) -> Difference | None:
        # A trial that takes long is better replaced by a smaller one, until that has failed.
        patient = not thrifty or (not self._telling and self._steps >= _SEARCH_STEPS)
        limit = max_steps if patient else min(_TRIAL_STEPS, max_steps)
        values, first = self._values, self._machines[0]
        try:
            difference = self._try(self._trials.make(index), index, limit, max_steps)
        except Unfinished as error:
            self._unfinished = error
            self._trials.shrink()
            return None
        finally:
            self._steps += first.steps
        if self._values > values:
            self._telling += 1
            self._longest = max(self._longest, first.steps)
        return difference

    def _try_edge(self, index: int, edge: Edge, max_steps: int) -> Difference | None:
        limit = min(max(_TRIAL_STEPS, 2 * self._longest), max_steps)
        try:
            return self._try(self._trials.make(index, edge), index, limit, max_steps)
        except Unfinished:
            # A kernel need not end for odd inputs, and smaller ones would not help.
            return None
        finally:
            self._edge_steps += self._machines[0].steps

    def _try(self, trial: Trial, index: int, limit: int, max_steps: int) -> Difference | None:
        first, second = self._machines
        before = self._outcome(first, trial, limit)
        if trial.nan_where_unread:
            trial = replace(trial, contents=before.world.spoil_unread(), nan_where_unread=False)
        try:
            after = self._outcome(second, trial, max(max_steps, _AFTER_ALLOWANCE * first.steps))
        except Unfinished as error:
            self._steps += second.steps
            message = f"the second module does not end where the first does: {error.message}"
            raise InterpreterError(message, error.position) from None
        self._finished += 1
        for op, count in before.outputs():
            self._values += count
            self._only_nans = not self._values
            if count:
                self._unreached.pop(id(op), None)
        found = disagreement(before, after)
        return found and Difference(self._name, *found, index, trial.program_id, trial.scalars)

    def _outcome(self, machine: Machine, trial: Trial, limit: int) -> Outcome:
        function = machine.functions[self._name]
        world = SeededWorld(trial.contents, notes_reads=trial.nan_where_unread)
        arguments = trial.fresh_arguments()
        results = machine.run(
            function, arguments, Program(world, trial.program_id, trial.grid), limit
        )
        return Outcome(function, world, arguments, results)

    def _has_enough(self, attempts: int, max_steps: int) -> bool:
        if attempts >= _MOST_TRIALS:
            return True
        if self._obstacle is not None:
            return attempts >= _USUAL_TRIALS or self._steps >= _USUAL_STEPS
        if self._telling >= _USUAL_TRIALS and not self._unreached:
            return True
        if self._telling >= _FEWEST_TRIALS:
            return self._steps >= _USUAL_STEPS * (2 if self._unreached else 1)
        return self._steps >= _SEARCH_STEPS + (0 if self._telling else max_steps)

    def _doubt(self) -> InterpreterError | None:
        # A trial without trips does not vouch for a loop that never ended.
        if self._obstacle is not None or self._telling or (self._values and not self._unfinished):
            return self._obstacle
        if self._only_nans:
            return InterpreterError(f"every value that @{self._name} gave is NaN")
        return self._unfinished or InterpreterError(f"nothing observable ran in @{self._name}")

    def _result(self, verdict: Verdict) -> CheckResult:
        unreached = tuple((op.name, position_of(op.location)) for op in self._unreached.values())
        return CheckResult(verdict, self._seed, self._finished, self._values, unreached=unreached)
