"""Decides which trials one kernel gets, and what their results add up to.

1. Ordinary trials find sizes at which the kernel ends soon and stores something.
2. Each edge case changes one thing about such a trial.
3. Inputs grow until every loop has run, and has gone twice round the stages of its buffers.
4. Inputs take the constants that the kernel compares them with.
5. Steps 2 to 4 are repeated behind each guard on the arguments that only one module has.
6. More ordinary trials follow while some store has not run.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count as count_from, islice

from tritonx.interpreter.arguments import argument_named, scalar_argument
from tritonx.interpreter.checker.conditions import new_guards
from tritonx.interpreter.checker.edge_cases import Edge, EdgeCases
from tritonx.interpreter.checker.judge import Judge, Side
from tritonx.interpreter.checker.precision import changed_precision
from tritonx.interpreter.checker.results import CheckResult, Difference, Gap, Verdict
from tritonx.interpreter.checker.thresholds import threshold_edges
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.checker.trials import ORDINARY, Trials
from tritonx.interpreter.checker.untested import untested_change
from tritonx.interpreter.errors import InterpreterError, Unfinished
from tritonx.interpreter.machine import Machine
from tritonx.ir.locations import position_of

MAX_STEPS = 1_000_000

_FEWEST_TRIALS, _USUAL_TRIALS, _MOST_TRIALS = 2, 8, 256
"""The ordinary trials of a costly kernel, of a cheap one, and of one with a store yet to run."""
_USUAL_STEPS = 60_000
"""For all ordinary trials of the first module together; about half a second."""
_TRIAL_STEPS = _USUAL_STEPS // 2
_SEARCH_STEPS = 4 * _USUAL_STEPS
"""The same, while hardly any trial has given a value. Also for each kind of rarer edge case."""

_Attempt = Callable[[int], Difference | None]
"""Runs a trial, given its number."""


class KernelCheck:
    """With `trials` as None, their number follows from what they cost and what they reach."""

    def __init__(
        self,
        name: str,
        machines: tuple[Machine, Machine],
        seed: int,
        arguments: Mapping[str, int | float],
        tolerance: Tolerance,
        trials: int | None,
        max_steps: int,
    ) -> None:
        self._name, self._seed, self._tolerance = name, seed, tolerance
        self._count, self._max_steps = trials, max_steps
        self._sides = Side("before", machines[0], name), Side("after", machines[1], name)
        self._before, self._after = (side.kernel for side in self._sides)
        self._judge = Judge(*self._sides, tolerance)
        given = {
            argument.index: scalar_argument(argument, value)
            for key, value in arguments.items()
            if (argument := argument_named(self._before.function, key)) is not None
        }
        self._edge_cases = EdgeCases(self._before, given, seed)
        self._trials = Trials(self._edge_cases, given, seed)
        self._useful_trials = 0
        """How many ordinary trials gave a value."""
        self._ordinary_steps = self._longest_trial = self._edge_steps = 0
        self._unfinished: Unfinished | None = None
        self._obstacle: InterpreterError | None = None

    def run(self) -> CheckResult:
        for index, attempt in enumerate(islice(self._attempts(), self._count)):
            try:
                if difference := attempt(index):
                    return replace(self._result(Verdict.DIFFERENT), difference=difference)
            except InterpreterError as error:
                self._obstacle = self._obstacle or error
        if doubt := next(filter(None, self._doubts()), None):
            position = doubt.position or position_of(self._before.function.location)
            return replace(self._result(Verdict.UNKNOWN), reason=doubt.message, position=position)
        return self._result(Verdict.SAME)

    def _attempts(self) -> Iterator[_Attempt]:
        edges_are_due = True
        for attempts in count_from(1):
            yield self._try_ordinary
            last = self._count is None and self._has_enough(attempts)
            is_settled = attempts >= _USUAL_TRIALS and (self._useful_trials or self._count)
            if edges_are_due and self._obstacle is None and (last or is_settled):
                edges_are_due = False
                for guard in (Edge(), *new_guards(self._before, self._after)):
                    for edge, limit in self._edges():
                        if self._obstacle is None:
                            yield partial(self._try_edge, edge=edge | guard, limit=limit)
            if last:
                return

    def _edges(self) -> Iterator[tuple[Edge, int]]:
        """Each with its step limit. Each kind has a budget of steps to itself."""
        usual = max(_TRIAL_STEPS, 2 * self._longest_trial)
        generous = max(usual, _SEARCH_STEPS)
        coverages = [side.coverage for side in self._sides]
        trips = max(2, 2 * max(coverage.most_stages() for coverage in coverages) + 1)
        growth = (
            (edge, self._max_steps if never_ran else generous)
            for coverage in coverages
            for edge, never_ran in coverage.growth(trips)
        )

        def each(edges: Iterable[Edge], limit: int = usual) -> Iterator[tuple[Edge, int]]:
            return ((edge, limit) for edge in edges)

        cases = self._edge_cases
        for edges, budget in (
            (each(cases.common()), MAX_STEPS),
            (growth, 2 * self._max_steps),
            (each(threshold_edges(self._before, self._after, self._seed), generous), _SEARCH_STEPS),
            (each(cases.of_floats(any(self._tolerance))), _USUAL_STEPS),
            (each(cases.of_addresses(self._judge.reordered)), _USUAL_STEPS),
        ):
            self._edge_steps = 0
            for edge, limit in edges:
                yield edge, min(limit, self._max_steps)
                if self._count is None and self._edge_steps >= budget:
                    break

    def _try_ordinary(self, index: int) -> Difference | None:
        # A trial that takes long is better replaced by a smaller one, until that has failed.
        patient = self._count or (not self._useful_trials and self._ordinary_steps >= _SEARCH_STEPS)
        limit = self._max_steps if patient else min(_TRIAL_STEPS, self._max_steps)
        values, (first, second) = self._judge.values, (side.machine for side in self._sides)
        try:
            difference = self._try(index, ORDINARY, limit)
        except Unfinished as error:
            self._unfinished = error
            self._trials.shrink()
            return None
        except InterpreterError:
            self._ordinary_steps += second.steps
            raise
        finally:
            self._ordinary_steps += first.steps
        if self._judge.values > values:
            self._useful_trials += 1
            self._longest_trial = max(self._longest_trial, first.steps)
        return difference

    def _try_edge(self, index: int, edge: Edge, limit: int) -> Difference | None:
        try:
            return self._try(index, edge, limit)
        except Unfinished:
            # A kernel need not end for odd inputs, and smaller ones would not help.
            return None
        finally:
            self._edge_steps += self._sides[0].machine.steps

    def _try(self, index: int, edge: Edge, limit: int) -> Difference | None:
        trial = self._trials.make(index, edge)
        if (found := self._judge.judge(trial, limit, self._max_steps)) is None:
            return None
        is_close = found.within_last_bits and not any(self._tolerance)
        inputs = index, trial.program_id, trial.scalars
        details = found.faulty, found.waiting, is_close, edge.description
        return Difference(self._name, found.subject, found.before, found.after, *inputs, *details)

    def _has_enough(self, attempts: int) -> bool:
        silent, steps = self._sides[0].coverage.silent, self._ordinary_steps
        if attempts >= _MOST_TRIALS:
            return True
        if self._obstacle is not None:
            return attempts >= _USUAL_TRIALS or steps >= _USUAL_STEPS
        if self._useful_trials >= _USUAL_TRIALS and not silent:
            return True
        if self._useful_trials >= _FEWEST_TRIALS:
            return steps >= _USUAL_STEPS * (2 if silent else 1)
        return steps >= _SEARCH_STEPS + (0 if self._useful_trials else self._max_steps)

    def _doubts(self) -> Iterator[InterpreterError | None]:
        """The reasons why finding no difference may mean nothing, the weightiest first."""
        yield self._obstacle
        yield self._judge.doubt()
        # A trial without trips does not vouch for a loop that never ended.
        if not self._useful_trials and (not self._judge.values or self._unfinished):
            if self._judge.gave_nan and not self._judge.values:
                yield InterpreterError(f"every value that @{self._name} gave is NaN")
            yield self._unfinished or InterpreterError(f"nothing observable ran in @{self._name}")
        first, second = (side.coverage for side in self._sides)
        for coverage, which in ((first, "first"), (second, "second")):
            idle, size = sum(count for _, count in coverage.gaps()), coverage.size()
            if 2 * idle > size:
                message = f"no trial reached {idle} of the {size} ops in the {which} @{self._name}"
                yield InterpreterError(message)
        yield changed_precision(self._before, self._after, self._tolerance)
        for coverage, other, which in ((second, first, "second"), (first, second, "first")):
            # Whoever asks for a few trials knows that they leave much out.
            if self._count is None and (op := untested_change(coverage, other.kernel)):
                message = f"only the {which} module has this {op.name}, and no trial tested it"
                yield InterpreterError(message, position_of(op.location))

    def _result(self, verdict: Verdict) -> CheckResult:
        if not self._judge.finished:
            return CheckResult(verdict, self._seed)
        silent = (op for side in self._sides for op in side.coverage.silent)
        unreached = tuple(dict.fromkeys((op.name, position_of(op.location)) for op in silent))
        gaps = tuple(
            Gap(side.name, op.name, position_of(op.location), count)
            for side in self._sides
            for op, count in side.coverage.gaps()
        )
        counts = self._judge.finished, self._judge.values
        return CheckResult(verdict, self._seed, *counts, unreached=unreached, gaps=gaps)
