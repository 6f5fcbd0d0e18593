"""Pairs the kernels of two builds, and then the facts of each pair."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tritonx.ir.errors import Position
from tritonx.reports.diff.facts import Build, Fact, is_python
from tritonx.reports.diff.logs import Divergence, divergences
from tritonx.reports.quoting import short_place

_T = TypeVar("_T")
_NOTABLE_SHARE = 0.05
"""Of a kernel's cycles. Each op's share moves a little whenever another op changes."""


class Change(NamedTuple):
    """One side is None for a fact that the other build lacks."""

    aspect: str
    subject: str
    location: Position | None
    before: str | None
    after: str | None
    cycles: int
    """How many more the second build is estimated to take for it."""


class Comparison(NamedTuple):
    before: Build | None
    after: Build | None
    changes: Sequence[Change] = ()
    """Those of the source line that changed most come first."""
    divergences: Sequence[Divergence] = ()

    @property
    def differs(self) -> bool:
        if self.before is None or self.after is None or self.before.text != self.after.text:
            return True
        if self.before.dumps and self.after.dumps and self.before.totals != self.after.totals:
            return True  # One compile has failed.
        return any(each.is_lasting for each in self.divergences)

    @property
    def ops(self) -> dict[str, int]:
        """How many more of each op the second build has."""
        more = Counter(self.after.ops if self.after else {})
        more.subtract(self.before.ops if self.before else {})
        return {name: n for name, n in sorted(more.items(), key=lambda each: -abs(each[1])) if n}

    @property
    def cycles(self) -> int:
        return _cycles(self.after) - _cycles(self.before)


def compare(first: Sequence[Build], second: Sequence[Build]) -> list[Comparison]:
    """The greatest change of cost first. A cache may hold many builds under one kernel's name."""
    keys: list[Callable[[Build], Hashable]] = [
        lambda build: (build.kernel, build.name or id(build)),
        lambda build: (build.kernel, build.text),
        lambda build: (build.kernel, build.settings),
        lambda build: (build.kernel, build.settings[0]),
        lambda build: build.kernel,
        lambda build: (len(first) == len(second) == 1 and not build.name) or id(build),
    ]
    found: list[Comparison] = []
    for a, b in _paired(first, second, keys):
        changes, diverged = (_changes(a, b), divergences(a.dumps, b.dumps)) if a and b else ((), ())
        found.append(Comparison(a, b, changes, diverged))
    return sorted(found, key=lambda each: (None in each[:2], -abs(each.cycles)))


def _paired(
    first: Iterable[_T], second: Iterable[_T], keys: Iterable[Callable[[_T], Hashable]]
) -> Iterator[tuple[_T | None, _T | None]]:
    """Pairs those that agree in the first key, of the rest those in the second, and so on."""
    left, right = dict(enumerate(first)), dict(enumerate(second))
    for key in keys:
        waiting = defaultdict[Hashable, deque[int]](deque)
        for index, each in right.items():
            waiting[key(each)].append(index)
        for index, each in [*left.items()]:
            if alike := waiting[key(each)]:
                yield left.pop(index), right.pop(alike.popleft())
    yield from ((each, None) for each in left.values())
    yield from ((None, each) for each in right.values())


def _changes(before: Build, after: Build) -> list[Change]:
    # Lines pair facts only while no edit has moved them. Lines of IR move with every change.
    lines = [{_line(f) for f in build.facts if f.aspect == "access"} for build in (before, after)]
    is_same_source = lines[0] == lines[1]

    def line(fact: Fact) -> Hashable:
        return _line(fact) if is_same_source and is_python(fact.location) else id(fact)

    def is_notable(cost: Fact, cycles: int) -> bool:
        is_paired = is_same_source or cost.location is None
        return is_paired and abs(cycles) > _NOTABLE_SHARE * max(_cycles(before), _cycles(after))

    keys: list[Callable[[Fact], Hashable]] = [
        lambda fact: (fact.aspect, fact.subject, fact.value, line(fact)),
        lambda fact: (fact.aspect, fact.subject, line(fact)),
        lambda fact: (fact.aspect, fact.subject, fact.value),
        lambda fact: (
            id(fact) if fact.aspect == "cost" and fact.location else fact.aspect + fact.subject
        ),
    ]
    changes: list[Change] = []
    for old, new in _paired(before.facts, after.facts, keys):
        values = old and old.value, new and new.value
        if (fact := new or old) is not None and values[0] != values[1]:
            cycles = (new.cycles if new else 0) - (old.cycles if old else 0)
            if fact.aspect != "cost" or is_notable(fact, cycles):
                changes.append(Change(fact.aspect, fact.subject, fact.location, *values, cycles))
    by_line = Counter[str]()
    for each in changes:
        by_line[_line(each)] += abs(each.cycles)
    return sorted(changes, key=lambda c: (-by_line[_line(c)], _line(c), -abs(c.cycles)))


def _line(of: Fact | Change) -> str:
    return short_place(of.location)


def _cycles(build: Build | None) -> int:
    return int(build.totals.get("estimated_cycles", 0)) if build else 0
