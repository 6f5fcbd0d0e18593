"""Runs one kernel of two modules on the same made-up inputs, trial after trial.

1. Ordinary trials find sizes at which the kernel ends soon and stores something.
2. Each edge case changes one thing about such a trial.
3. Inputs grow until every loop has run, and has gone twice round the stages of its buffers.
4. Inputs take the constants that the kernel compares them with.
5. More ordinary trials follow while some store has not run.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count as count_from, islice

from tritonx.interpreter.arguments import argument_named, scalar_argument
from tritonx.interpreter.checker.coverage import Coverage
from tritonx.interpreter.checker.edge_cases import Edge
from tritonx.interpreter.checker.outcomes import Outcome, disagreement, observed
from tritonx.interpreter.checker.results import CheckResult, Difference, Gap, Observation, Verdict
from tritonx.interpreter.checker.seeded import SeededWorld
from tritonx.interpreter.checker.sources import Kernel
from tritonx.interpreter.checker.thresholds import threshold_edges
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.checker.trials import Trial, Trials
from tritonx.interpreter.errors import Hazard, InterpreterError, Unfinished
from tritonx.interpreter.machine import Machine, Program
from tritonx.ir.locations import position_of

MAX_STEPS = 1_000_000

_SIDES = ("before", "after")
_FEWEST_TRIALS, _USUAL_TRIALS, _MOST_TRIALS = 2, 8, 256
_USUAL_STEPS = 60_000
"""For all ordinary trials of the first module together; about half a second."""
_TRIAL_STEPS = _USUAL_STEPS // 2
_SEARCH_STEPS = 4 * _USUAL_STEPS
"""The same, while hardly any trial has given a value. Also for all trials at thresholds."""
_AFTER_ALLOWANCE = 8
"""How many times as many steps the second module may take."""

_Attempt = Callable[[int], Difference | None]
"""Runs a trial, given its number."""
_Inputs = tuple[int, tuple[int, ...], dict[str, int | float]]
"""The number of a trial, its program id and its scalar arguments."""


class KernelCheck:
    def __init__(
        self,
        name: str,
        machines: tuple[Machine, Machine],
        seed: int,
        arguments: Mapping[str, int | float],
        tolerance: Tolerance,
    ) -> None:
        self._name, self._machines, self._seed, self._tolerance = name, machines, seed, tolerance
        self._kernels = [Kernel(each.functions[name], each.functions) for each in machines]
        self._coverage = [Coverage(kernel) for kernel in self._kernels]
        given = {
            argument.index: scalar_argument(argument, value)
            for key, value in arguments.items()
            if (argument := argument_named(self._kernels[0].function, key)) is not None
        }
        self._trials = Trials(self._kernels[0], seed, given)
        self._finished = self._telling = self._values = self._steps = 0
        self._longest = self._edge_steps = 0
        self._only_nans = self._any_defined = False
        self._unfinished: Unfinished | None = None
        self._obstacle: InterpreterError | None = None
        self._excuse: InterpreterError | None = None
        """Why a difference did not count: the first module's behaviour was undefined."""

    def run(self, count: int | None, max_steps: int) -> CheckResult:
        for index, attempt in enumerate(islice(self._attempts(count is None, max_steps), count)):
            try:
                if difference := attempt(index):
                    return replace(self._result(Verdict.DIFFERENT), difference=difference)
            except InterpreterError as error:
                self._obstacle = self._obstacle or error
        if doubt := self._obstacle or self._doubt() or self._lack_of_coverage():
            position = doubt.position or position_of(self._kernels[0].function.location)
            return replace(self._result(Verdict.UNKNOWN), reason=doubt.message, position=position)
        return self._result(Verdict.SAME)

    def _attempts(self, thrifty: bool, max_steps: int) -> Iterator[_Attempt]:
        edges_are_due = True
        for attempts in count_from(1):
            yield partial(self._try_ordinary, thrifty=thrifty, max_steps=max_steps)
            last = thrifty and self._has_enough(attempts, max_steps)
            is_settled = attempts >= _USUAL_TRIALS and (self._telling or not thrifty)
            if edges_are_due and self._obstacle is None and (last or is_settled):
                edges_are_due = False
                for edge, limit in self._edges(thrifty, max_steps):
                    yield partial(self._try_edge, edge=edge, limit=limit, max_steps=max_steps)
                    if self._obstacle:
                        break
            if last:
                return

    def _edges(self, thrifty: bool, max_steps: int) -> Iterator[tuple[Edge, int]]:
        """Each with its step limit. Each kind has a budget of steps to itself."""
        usual = max(_TRIAL_STEPS, 2 * self._longest)
        generous = max(usual, _SEARCH_STEPS)
        trips = max(2, 2 * max(coverage.most_stages() for coverage in self._coverage) + 1)
        growth = (
            (edge, max_steps if never_ran else generous)
            for coverage in self._coverage
            for edge, never_ran in coverage.growth(trips)
        )
        thresholds = threshold_edges(self._kernels[0], self._kernels[1], self._seed)
        for edges, budget in (
            (((edge, usual) for edge in self._trials.edges()), MAX_STEPS),
            (growth, 2 * max_steps),
            (((edge, generous) for edge in thresholds), _SEARCH_STEPS),
        ):
            self._edge_steps = 0
            for edge, limit in edges:
                yield edge, min(limit, max_steps)
                if thrifty and self._edge_steps >= budget:
                    break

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

    def _try_edge(self, index: int, edge: Edge, limit: int, max_steps: int) -> Difference | None:
        try:
            return self._try(self._trials.make(index, edge), index, limit, max_steps)
        except Unfinished:
            # A kernel need not end for odd inputs, and smaller ones would not help.
            return None
        finally:
            self._edge_steps += self._machines[0].steps

    def _try(self, trial: Trial, index: int, limit: int, max_steps: int) -> Difference | None:
        world = SeededWorld(trial.contents, notes_reads=trial.nan_where_unread)
        found = self._compare(world, trial, index, limit, max_steps)
        if world.has_strayed and self._trials.promises_range:
            world.undefined(self._kernels[0].function, "a pointer leaves its tt.pointer_range")
        if world.first_undefined is None:
            self._any_defined = True
        elif found:
            op, message = world.first_undefined
            message = f"they differ only in trials in which {message}"
            self._excuse = InterpreterError(message, position_of(op.location))
            return None
        return found

    def _compare(
        self, world: SeededWorld, trial: Trial, index: int, limit: int, max_steps: int
    ) -> Difference | None:
        first, second = self._machines
        inputs = index, trial.program_id, trial.scalars
        try:
            before = self._outcome(0, world, trial, limit)
        except Hazard as hazard:
            return self._fault("before", hazard, inputs)
        other = SeededWorld(world.spoil_unread() if trial.nan_where_unread else trial.contents)
        try:
            after = self._outcome(1, other, trial, max(max_steps, _AFTER_ALLOWANCE * first.steps))
        except Hazard as hazard:
            return self._fault("after", hazard, inputs)
        except Unfinished as error:
            self._steps += second.steps
            if world.first_undefined:
                raise
            if other.first_undefined:
                return self._undefined(other, inputs)
            message = f"the second module does not end where the first does: {error.message}"
            raise InterpreterError(message, error.position) from None
        if other.first_undefined and not world.first_undefined:
            return self._undefined(other, inputs)
        self._record(before, after)
        if found := disagreement(before, after, self._tolerance):
            subject, ours, theirs, close = found
            close = close and not any(self._tolerance)
            return Difference(self._name, subject, ours, theirs, *inputs, within_last_bits=close)
        return None

    def _outcome(self, side: int, world: SeededWorld, trial: Trial, limit: int) -> Outcome:
        function = self._kernels[side].function
        arguments = trial.arguments_for(function)
        program = Program(world, trial.program_id, trial.grid)
        results = self._machines[side].run(function, arguments, program, limit)
        return Outcome(function, world, arguments, results)

    def _fault(self, side: str, hazard: Hazard, inputs: _Inputs) -> Difference:
        earlier, later, *waiting = (
            observed(role, op)
            for role, op in (
                ("earlier", hazard.earlier),
                ("later", hazard.later),
                *(("waiting", op) for op in hazard.waiting),
            )
        )
        return Difference(self._name, hazard.summary, earlier, later, *inputs, side, tuple(waiting))

    def _undefined(self, world: SeededWorld, inputs: _Inputs) -> Difference:
        assert world.first_undefined is not None
        op, message = world.first_undefined
        return Difference(
            self._name, f"a {op.name}", Observation("defined"), observed(message, op), *inputs
        )

    def _record(self, before: Outcome, after: Outcome) -> None:
        self._finished += 1
        for coverage, machine, outcome in zip(self._coverage, self._machines, (before, after)):
            coverage.record(machine.program.entries)
            for op, count in outcome.outputs():
                if count:
                    coverage.silent.pop(op, None)
                if outcome is before:
                    self._values += count
                    self._only_nans = not self._values

    def _has_enough(self, attempts: int, max_steps: int) -> bool:
        silent = self._coverage[0].silent
        if attempts >= _MOST_TRIALS:
            return True
        if self._obstacle is not None:
            return attempts >= _USUAL_TRIALS or self._steps >= _USUAL_STEPS
        if self._telling >= _USUAL_TRIALS and not silent:
            return True
        if self._telling >= _FEWEST_TRIALS:
            return self._steps >= _USUAL_STEPS * (2 if silent else 1)
        return self._steps >= _SEARCH_STEPS + (0 if self._telling else max_steps)

    def _doubt(self) -> InterpreterError | None:
        if self._excuse and not self._any_defined:
            return self._excuse
        # A trial without trips does not vouch for a loop that never ended.
        if self._telling or (self._values and not self._unfinished):
            return None
        if self._only_nans:
            return InterpreterError(f"every value that @{self._name} gave is NaN")
        return self._unfinished or InterpreterError(f"nothing observable ran in @{self._name}")

    def _lack_of_coverage(self) -> InterpreterError | None:
        for coverage, which in zip(self._coverage, ("first", "second")):
            idle, size = sum(count for _, count in coverage.gaps()), coverage.size()
            if 2 * idle > size:
                message = f"no trial reached {idle} of the {size} ops in the {which} @{self._name}"
                return InterpreterError(message)
        return None

    def _result(self, verdict: Verdict) -> CheckResult:
        if not self._finished:
            return CheckResult(verdict, self._seed)
        silent = (op for coverage in self._coverage for op in coverage.silent)
        unreached = tuple(dict.fromkeys((op.name, position_of(op.location)) for op in silent))
        gaps = tuple(
            Gap(side, op.name, position_of(op.location), count)
            for side, coverage in zip(_SIDES, self._coverage)
            for op, count in coverage.gaps()
        )
        return CheckResult(
            verdict, self._seed, self._finished, self._values, unreached=unreached, gaps=gaps
        )
