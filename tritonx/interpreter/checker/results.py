"""What a check finds."""

from dataclasses import dataclass
from enum import Enum

from tritonx.ir.errors import Position


class Verdict(Enum):
    SAME = "same"
    """Something was observed, and no trial showed a difference."""
    DIFFERENT = "different"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Observation:
    """One module's side of a difference. There is no op if the module does nothing there."""

    value: str
    op: str | None = None
    position: Position | None = None


@dataclass(frozen=True)
class Difference:
    kernel: str
    subject: str
    """What differs, such as `Out[3]` or `result 0`."""
    before: Observation
    after: Observation
    trial: int
    program_id: tuple[int, ...]
    arguments: dict[str, int | float]
    """The scalar arguments of the trial."""
    faulty: str | None = None
    """The module, "before" or "after", if it has the fault that `subject` describes.

    That is a race, a deadlock or a false claim, and the observations are two ops of that module.
    """
    waiting: tuple[Observation, ...] = ()
    """In a deadlock, the waits of the other partitions."""
    within_last_bits: bool = False
    """Whether floats differ by so little that a tolerance may be called for."""
    edge_case: str = ""
    """What is unusual about the trial's inputs, beyond its scalar arguments."""


@dataclass(frozen=True)
class Gap:
    """A branch, a loop's body or a function that no trial reached."""

    side: str
    """The module: "before" or "after"."""
    op: str
    position: Position | None
    """The name and the place of its first op."""
    size: int
    """How many ops it has, constants and terminators aside."""


@dataclass(frozen=True)
class CheckResult:
    verdict: Verdict
    seed: int
    trials: int = 0
    """How many ran to their end in both modules."""
    values: int = 0
    """How many written, printed and returned values other than NaN were compared."""
    difference: Difference | None = None
    reason: str | None = None
    """Why the verdict is unknown."""
    position: Position | None = None
    """The place that the reason is about."""
    unreached: tuple[tuple[str, Position | None], ...] = ()
    """The stores, atomics and prints of either module that never gave anything but NaN."""
    gaps: tuple[Gap, ...] = ()
