"""What to try next for one kernel. It neither builds nor times, and may be stopped at any point.

The next step is always the one that is expected to give the fastest kernel:

1. The first guesses together, and then each decision at the TTIR stage by itself.
2. The fastest mix of such decisions so far is the *leader*. Each further decision is tried on top
   of it, and is expected to have the effect that it had before. So those that gained are combined
   first, and those that lost come last or never. Each is also tried on top of the first guesses.
3. Decisions at the TTGIR stage name ops of one build, so they are proposed for a *parent*: the
   fastest mix for each number of warps, and the fastest build that has come from each of those.
"""

import json
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tritonx.tuning.building import Candidate, Plan
from tritonx.tuning.decisions import Choice, Proposal, Stage, Value
from tritonx.tuning.kinds import KINDS, Layouts

# What a step is expected to do to the time before any like it has been timed. Only the order that
# these give matters: first guesses, each kind's best proposal, the TTGIR stage, and then the rest.
_FIRST_GUESS, _BEST_PROPOSAL, _ASKING, _EACH_RANK = 0.98, 0.99, 0.993, 0.005
_SECOND_OPINION = 0.995  # Of a decision on top of the first guesses, once those no longer lead.
_FAILED = 1.05  # The effect of a decision that failed, or changed nothing.
_HOPELESS = 1.1  # A step is not taken if it is expected to be this much slower than the best.
_PROGRESS = 0.988  # A smaller gain may be noise, and is not worth proposing everything anew.
_PATIENCE = 64  # Builds in a row without progress, after which the search ends.
_FINALISTS = 4  # The quick timings may rank builds that are this close in the wrong order.


class Trial(NamedTuple):
    """A candidate that has been timed."""

    candidate: Candidate
    ratio: float
    """Its time as a share of the original's."""
    registers: int

    @property
    def choice(self) -> Choice:
        return self.candidate.choice


class Build(NamedTuple):
    """A step: build and time a choice."""

    choice: Choice
    parent: Trial
    kind: str | None = None
    """The one in which it differs from its parent, if there is just one."""

    @property
    def start(self) -> Plan | None:
        is_shared = _at_ttir(self.choice) == _at_ttir(self.parent.choice)
        return self.parent.candidate.start if is_shared else None


class Ask(NamedTuple):
    """A step: have a kind at the TTGIR stage propose values for a parent."""

    parent: Trial
    kind: str


class Climb:
    def __init__(
        self,
        original: Trial,
        kinds: Sequence[str],
        proposals: dict[str, list[Proposal]],
        earlier_winner: Choice,
    ) -> None:
        self.trials = [original]
        self.digests = [original.candidate.digest]
        self._proposals = proposals
        self._ttgir_kinds = [name for name in kinds if KINDS[name].stage is Stage.TTGIR]
        guess = {name: n.value for name, all in proposals.items() for n in all if n.is_first_guess}
        self._guesses = [earlier_winner, _at_ttir(earlier_winner), guess]
        self._leader = self._best = original
        self._parents: dict[object, Trial] = {_family(original): original}
        self._asked: dict[tuple[str, str], list[tuple[str, Build]]] = {}
        self._effects: dict[str, float] = {}
        self._started = {_key({})}
        self._patience = _PATIENCE

    def next_step(self) -> Build | Ask | None:
        """None if there is nothing to do, at least until another step has ended."""
        expected, step = min(self._steps(), key=lambda each: each[0], default=(math.inf, None))
        if step is None or expected > _HOPELESS or self._patience <= 0:
            return None
        if isinstance(step, Ask):
            self._asked[step.parent.candidate.digest, step.kind] = []
        else:
            self._started.add(_key(step.choice))
            self._patience -= 1
        return step

    def rivals(self, step: Ask) -> list[Value]:
        """The other values of the kind that have gained on the same IR."""
        own = step.parent.choice
        others = (each for each in self._by_time() if _at_ttir(each.choice) == _at_ttir(own))
        values = (each.choice.get(step.kind) for each in others if each.ratio < _PROGRESS)
        return [each for each in values if each not in (None, own.get(step.kind))][:_FINALISTS]

    def to_beat(self, step: Build) -> float:
        """The ratio below which the step's result will matter."""
        rival = self._leader if step.choice == _at_ttir(step.choice) else step.parent
        return max(rival.ratio, self._best.ratio)

    def take_proposals(self, step: Ask, proposals: Sequence[Proposal]) -> None:
        choices = (_with(step.parent.choice, step.kind, each.value) for each in proposals)
        builds = [(_key(each), Build(each, step.parent, step.kind)) for each in choices]
        self._asked[step.parent.candidate.digest, step.kind] = builds

    def take_result(self, step: Build, trial: Trial | None) -> None:
        """`trial` is None if the choice failed, was wrong or changed nothing."""
        if step.kind in step.choice:
            change = trial.ratio / step.parent.ratio if trial else _FAILED
            replaced = self._effect(step.kind, step.parent.choice.get(step.kind), 1)
            self._effects[_key({step.kind: step.choice[step.kind]})] = change * replaced
        if trial is None:
            return
        self.trials.append(trial)
        if trial.ratio < self._best.ratio * _PROGRESS:
            self._best, self._patience = trial, _PATIENCE
        if trial.choice == _at_ttir(trial.choice) and trial.ratio < self._leader.ratio * _PROGRESS:
            self._leader, self._patience = trial, _PATIENCE
        rival = self._parents.get(family := _family(trial))
        if rival is None and trial.choice != _at_ttir(trial.choice):
            rival = step.parent
        if rival is None or trial.ratio < rival.ratio * _PROGRESS or trial is self._leader:
            self._parents[family] = trial

    def finalists(self) -> list[Trial]:
        """The fastest few, and the fastest that changes only layouts."""
        gaining = [each for each in self._by_time() if each.ratio < _PROGRESS]
        plain = [each for each in gaining if each.choice.keys() == {Layouts.name}][:1]
        return gaining[:_FINALISTS] + [each for each in plain if each not in gaining[:_FINALISTS]]

    def _by_time(self) -> list[Trial]:
        return sorted(self.trials, key=lambda each: each.ratio)

    def _steps(self) -> Iterator[tuple[float, Build | Ask]]:
        """Each with the time that is expected of it, as a share of the best of its stage."""
        for expected, step in self._ttir_steps():
            if _key(step.choice) not in self._started:
                yield expected, step
        for parent in self._parents.values():
            is_plain = parent.choice == _at_ttir(parent.choice)
            standing = parent.ratio / (self._leader if is_plain else self._best).ratio
            for kind in self._ttgir_kinds:
                builds = self._asked.get((parent.candidate.digest, kind))
                if builds is None:
                    yield standing * _ASKING, Ask(parent, kind)
                for rank, (key, step) in enumerate(builds or ()):
                    if key not in self._started:
                        yield standing * self._expected(step, _BEST_PROPOSAL, rank), step

    def _ttir_steps(self) -> Iterator[tuple[float, Build]]:
        leader = self._leader
        yield from ((0, Build(each, self.trials[0])) for each in self._guesses)
        gainers, together = dict[str, Value](), 1.0
        for kind, proposals in self._proposals.items():
            steps = [Build(_with(leader.choice, kind, n.value), leader, kind) for n in proposals]
            for rank, (step, proposal) in enumerate(zip(steps, proposals)):
                prior = _FIRST_GUESS if proposal.is_first_guess else _BEST_PROPOSAL
                yield self._expected(step, prior, rank), step
            best = min(steps, key=lambda step: self._expected(step, 1, 0), default=None)
            if best and (expected := self._expected(best, 1, 0)) < _PROGRESS:
                gainers[kind], together = best.choice[kind], together * expected
        yield together, Build(leader.choice | gainers, leader)
        yield from self._steps_from_guess()
        for kind, value in leader.choice.items():
            yield 1 / self._effect(kind, value, 1), Build(_with(leader.choice, kind, None), leader)

    def _steps_from_guess(self) -> Iterator[tuple[float, Build]]:
        """The leader may owe its lead to a decision that stands in the way of a better one."""
        guess = next((each for each in self.trials if each.choice == self._guesses[-1]), None)
        if guess is not None and guess is not self._leader:
            for kind in (each for each in self._proposals if each not in guess.choice):
                for rank, proposal in enumerate(self._proposals[kind]):
                    step = Build(_with(guess.choice, kind, proposal.value), guess, kind)
                    yield _SECOND_OPINION + _EACH_RANK * rank, step

    def _expected(self, step: Build, prior: float, rank: int) -> float:
        effect = self._effect(step.kind, step.choice[step.kind or ""], 0)
        if not effect:
            return prior + _EACH_RANK * rank
        return effect / self._effect(step.kind, step.parent.choice.get(step.kind or ""), 1)

    def _effect(self, kind: str | None, value: Value, default: float) -> float:
        """The time with a decision, as a share of that with none of its kind, when last timed."""
        return self._effects.get(_key({kind or "": value}), default)


def _key(choice: Choice) -> str:
    return json.dumps(choice, sort_keys=True)


def _at_ttir(choice: Choice) -> Choice:
    return {name: value for name, value in choice.items() if KINDS[name].stage is Stage.TTIR}


def _with(choice: Choice, kind: str, value: Value) -> Choice:
    """With that value for the kind, or without the kind for None."""
    later = [*KINDS][[*KINDS].index(kind) + 1 :]
    kept = {name: n for name, n in choice.items() if name not in later or not KINDS[name].names_ops}
    return {name: each for name, each in (kept | {kind: value}).items() if each is not None}


def _family(trial: Trial) -> object:
    """One parent is kept of each family."""
    if trial.choice == _at_ttir(trial.choice):
        return trial.candidate.start.options["num_warps"]
    return _key(_at_ttir(trial.choice))
