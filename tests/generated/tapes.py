"""Programs are built from tapes: lists of steps, each a few bytes that decide one statement.

Every tape gives a valid program, so a failing one shrinks by dropping steps and zeroing bytes.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from hypothesis import strategies

T = TypeVar("T")
Tape = Sequence[bytes]

_STEP_BYTES = 24
_LENGTHS = (4, 22)

TAPES = strategies.lists(
    strategies.binary(min_size=_STEP_BYTES, max_size=_STEP_BYTES),
    min_size=_LENGTHS[0],
    max_size=_LENGTHS[1],
)


def random_tape(seed: int) -> Tape:
    random = Random(seed)
    return [random.randbytes(_STEP_BYTES) for _ in range(random.randint(*_LENGTHS))]


def shrink(tape: Tape, fails: Callable[[Tape], bool]) -> Tape:
    """Drops steps while the tape still fails; Hypothesis shrinks only what it drew itself."""
    while True:
        length = len(tape)
        for index in reversed(range(1, length)):
            if fails(shorter := [*tape[:index], *tape[index + 1 :]]):
                tape = shorter
        if len(tape) == length:
            return tape


class Choices:
    """Spends one step. Zero bytes, and a step that has run out, give the first option."""

    def __init__(self, step: bytes) -> None:
        self._left = int.from_bytes(step, "little")

    def below(self, limit: int) -> int:
        self._left, choice = divmod(self._left, limit)
        return choice

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def one_in(self, odds: int) -> bool:
        return self.below(odds) == odds - 1

    def recent(self, options: Sequence[T]) -> T:
        """Prefers the last options, which makes chains, but reaches all, which makes sharing."""
        reach = min(self.one_of((1, 2, 4, len(options))), len(options))
        return options[-1 - self.below(reach)]
