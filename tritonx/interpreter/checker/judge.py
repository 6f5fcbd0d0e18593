"""Runs one trial on both modules, and decides whether it shows a difference."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from xdsl.ir import Operation

from tritonx.analysis.barriers import may_synchronize
from tritonx.interpreter.checker.accesses import new_risk, reordered_arguments
from tritonx.interpreter.checker.claims import Claims, FalseClaim, describe_value, op_of
from tritonx.interpreter.checker.coverage import Coverage
from tritonx.interpreter.checker.outcomes import (
    Disagreement,
    Outcome,
    disagreement,
    fault_in,
    observed,
)
from tritonx.interpreter.checker.results import Observation
from tritonx.interpreter.checker.seeded import Contents, SeededWorld
from tritonx.interpreter.checker.sources import Kernel
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.checker.trials import ORDINARY, Trial
from tritonx.interpreter.checker.unspecified import (
    keeping_order,
    marked_nsw,
    noting_overflow,
    offset_arithmetic,
    with_junk,
)
from tritonx.interpreter.errors import Hazard, InterpreterError, Unfinished
from tritonx.interpreter.machine import Machine, Meaning, Override, Overrides, Program, Value
from tritonx.interpreter.tensors import may_reorder
from tritonx.ir.locations import position_of

_AFTER_ALLOWANCE = 8
"""How many times as many steps the second module may take."""


class Side:
    """The kernel in one of the two modules."""

    def __init__(self, name: str, machine: Machine, kernel: str) -> None:
        self.name, self.machine = name, machine
        self.kernel = Kernel(machine.functions[kernel], machine.functions)
        self.coverage = Coverage(self.kernel)
        self._claims = Claims(self.kernel)
        self._limit = 0
        self._wrong_shortcuts: dict[Operation, None] = {}
        self._poisoned: list[Operation] = []
        self._watchers = _stacked(
            dict.fromkeys(filter(may_synchronize, self.kernel.ops), _note_exchange),
            noting_overflow(marked_nsw(self.kernel), self._poisoned),
            self.coverage.watchers,
            self._claims.shortcuts(self._wrong_shortcuts, taken=()),
        )

    def run(self, trial: Trial, world: SeededWorld, limit: int) -> Outcome:
        self._wrong_shortcuts.clear()
        self._poisoned.clear()
        self._limit = limit
        outcome = self._run(trial, world, self._watchers)
        for op in self._poisoned:
            world.undefined(op, "arithmetic that is marked nsw overflows")
        return outcome

    def again(self, trial: Trial, contents: Contents, overrides: Overrides) -> Outcome:
        """Repeats the latest run, with some ops changed."""
        return self._run(trial, SeededWorld(contents), overrides)

    def _run(self, trial: Trial, world: SeededWorld, overrides: Overrides) -> Outcome:
        if trial.edge.variation is not None:
            overrides = _stacked(overrides, trial.edge.variation(self.kernel))
        function = self.kernel.function
        arguments = trial.arguments_for(function)
        program = Program(world, trial.program_id, trial.grid, overrides)
        results = self.machine.run(function, arguments, program, self._limit)
        return Outcome(function, world, arguments, results)

    def false_claim(self, trial: Trial, outcome: Outcome) -> tuple[FalseClaim, Operation] | None:
        """A claim that would change the outcome of the latest run, with the op that it misleads."""
        contents, suspects = outcome.world.contents, [*self._wrong_shortcuts]

        def matter(ops: Collection[Operation]) -> bool:
            try:
                compiled = self.again(trial, contents, self._claims.shortcuts({}, taken=ops))
            except InterpreterError:
                return True
            return disagreement(outcome, compiled, Tolerance()) is not None

        if not suspects or not matter(suspects):
            return None
        user = next((op for op in suspects if suspects[1:] and matter([op])), suspects[0])
        found: list[FalseClaim] = []
        self.again(trial, contents, self._claims.audit(user, trial.arguments, found))
        claim = found[0] if found else FalseClaim(user.operands[0], False, "runs, but has none")
        return claim, user


class Judge:
    def __init__(self, before: Side, after: Side, tolerance: Tolerance) -> None:
        self._before, self._after, self._tolerance = before, after, tolerance
        self.finished = self.values = 0
        """How many trials both modules ran to their end, and how many values those compared."""
        self.gave_nan = False
        self.reordered: dict[tuple[int, int], None] = {}
        """The pairs of a read and a written argument that matter if they are one tensor."""
        self._excuse: InterpreterError | None = None
        """Why some trial did not count. That is a doubt only if none did."""
        self._any_counted = False
        self._reordering: InterpreterError | None = None

    def doubt(self) -> InterpreterError | None:
        return self._reordering or (None if self._any_counted else self._excuse)

    def judge(self, trial: Trial, limit: int, max_steps: int) -> Disagreement | None:
        """Raises `Unfinished` if the first module takes more than `limit` steps."""
        world, values = SeededWorld(trial.contents), self.values
        found = self._compare(world, trial, limit, max_steps)
        if trial.promises_range and world.has_strayed():
            world.undefined(self._before.kernel.function, "a pointer leaves its tt.pointer_range")
        if world.first_undefined is None:
            self._any_counted |= self.values > values
            return found
        if found:
            op, message = world.first_undefined
            message = f"they differ only in trials in which {message}"
            self._excuse = InterpreterError(message, position_of(op.location))
        return None

    def _compare(
        self, world: SeededWorld, trial: Trial, limit: int, max_steps: int
    ) -> Disagreement | None:
        try:
            before = self._before.run(trial, world, limit)
        except Hazard as hazard:
            return fault_in("before", hazard)
        other = SeededWorld(world.spoil_unread() if trial.edge.nan_where_unread else trial.contents)
        limit = max(max_steps, _AFTER_ALLOWANCE * self._before.machine.steps)
        try:
            after = self._after.run(trial, other, limit)
        except Hazard as hazard:
            return fault_in("after", hazard)
        except Unfinished as error:
            if world.first_undefined or trial.edge.is_extreme:
                raise
            if other.first_undefined:
                return _undefined(*other.first_undefined)
            message = f"the second module does not end where the first does: {error.message}"
            raise InterpreterError(message, error.position) from None
        self._record(before, after)
        tolerance = self._tolerance.for_rough_inputs() if trial.edge.is_rough else self._tolerance
        if other.first_undefined and not world.first_undefined:
            found = _undefined(*other.first_undefined)
        else:
            found = disagreement(before, after, tolerance) or new_risk(before, after, tolerance)
        if found is None:
            return self._false_claim(trial, before, after)
        return None if self._is_excused(trial, before, after, tolerance) else found

    def _record(self, before: Outcome, after: Outcome) -> None:
        self.finished += 1
        self.reordered |= dict.fromkeys(reordered_arguments(before.world, after.world))
        for side, outcome in ((self._before, before), (self._after, after)):
            side.coverage.record(side.machine.program.entries)
            for op, count in outcome.outputs():
                if count:
                    side.coverage.silent.pop(op, None)
                if outcome is before:
                    self.values += count
                    self.gave_nan |= not count

    def _is_excused(
        self, trial: Trial, before: Outcome, after: Outcome, tolerance: Tolerance
    ) -> bool:
        """Whether the first module leaves open what the two runs disagree about."""
        contents = before.world.contents
        if trial.edge.is_extreme and self._overflows(trial, contents):
            return True
        if trial.edge.variation is with_junk:
            with_zeros = self._before.again(replace(trial, edge=ORDINARY), contents, {})
            if disagreement(before, with_zeros, Tolerance()):
                return True
        if op := next(filter(may_reorder, self._before.kernel.ops), None):
            ours, theirs = (
                side.again(trial, contents, keeping_order(side.kernel))
                for side in (self._before, self._after)
            )
            if disagreement(before, after, tolerance) and not disagreement(ours, theirs, tolerance):
                message = f"they differ only in the order of elements, which {op.name} may choose"
                self._reordering = InterpreterError(message, position_of(op.location))
                return True
        return False

    def _overflows(self, trial: Trial, contents: Contents) -> bool:
        """Kernels, and Triton's passes, take it that offsets fit their type."""
        overflowed: list[Operation] = []
        ops = offset_arithmetic(self._before.kernel)
        self._before.again(trial, contents, noting_overflow(ops, overflowed))
        return bool(overflowed)

    def _false_claim(self, trial: Trial, before: Outcome, after: Outcome) -> Disagreement | None:
        for side, outcome in ((self._before, before), (self._after, after)):
            if (found := side.false_claim(trial, outcome)) is None:
                continue
            (value, is_hint, words), user = found
            op, source = op_of(value), "a hint" if is_hint else "Triton's axis info"
            subject = f"{source} says that {describe_value(value)} has {words}"
            if is_hint and side is self._before and side.kernel.arguments_of(value):
                # The first module's hints about its inputs are promises, like its assumptions.
                message = f"in every trial, {subject}"
                self._excuse = InterpreterError(message, position_of(op.location))
                before.world.undefined(op, subject)
            elif is_hint or not self._overflows(trial, before.world.contents):
                ops = observed("claim", op), observed("misled", user)
                return Disagreement(subject, *ops, faulty=side.name)
            return None
        return None


def _undefined(op: Operation, message: str) -> Disagreement:
    return Disagreement(f"a {op.name}", Observation("defined"), observed(message, op))


def _note_exchange(meaning: Meaning, op: Operation, machine: Machine, *given: Value) -> Value:
    world = machine.program.world
    assert isinstance(world, SeededWorld)
    world.exchanges.append(op)
    return meaning(op, machine, *given)


def _stacked(*layers: Overrides) -> Overrides:
    """Where several override one op, the last is the innermost."""

    def both(outer: Override, inner: Override, meaning: Meaning, *given: Value) -> Value:
        return outer(partial(inner, meaning), *given)

    stacked: dict[Operation, Override] = {}
    for layer in layers:
        for op, override in layer.items():
            stacked[op] = partial(both, stacked[op], override) if op in stacked else override
    return stacked
