"""Vectors over GF(2), each packed into one int."""

from collections.abc import Iterable, Sequence


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def log2(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


def combine(vectors: Sequence[int], selection: int) -> int:
    """The sum of the vectors whose bits are set in `selection`."""
    total = 0
    while selection:
        lowest = selection & -selection
        total ^= vectors[lowest.bit_length() - 1]
        selection ^= lowest
    return total


class Span:
    """The space that some vectors span. Of dependent vectors, the earliest ones are its basis."""

    def __init__(self, vectors: Iterable[int]):
        # Leading bit -> a vector with that leading bit, and the given vectors that sum to it.
        self._pivots: dict[int, tuple[int, int]] = {}
        self.redundant = 0
        """A mask of the given vectors that are sums of earlier ones."""
        for index, vector in enumerate(vectors):
            rest, selection = self._reduce(vector)
            if rest:
                self._pivots[rest.bit_length()] = (rest, selection | 1 << index)
            else:
                self.redundant |= 1 << index

    @property
    def dimension(self) -> int:
        return len(self._pivots)

    def solve(self, vector: int) -> int | None:
        """A mask of the given vectors that sum to `vector`, or None if it is outside the span."""
        rest, selection = self._reduce(vector)
        return None if rest else selection

    def _reduce(self, vector: int) -> tuple[int, int]:
        selection = 0
        while pivot := self._pivots.get(vector.bit_length()):
            vector ^= pivot[0]
            selection ^= pivot[1]
        return vector, selection
