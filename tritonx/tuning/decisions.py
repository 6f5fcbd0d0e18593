"""What the tuner can decide about a kernel.

A *decision* is a kind with a value, such as `warps` with `8`. A *choice* has at most one decision
of each kind. To add a kind, subclass `Kind` and list it in `kinds.KINDS`; the search, the tuning
file and the table need no change.

    class Unroll(Kind):
        name = "unroll"

        def propose(self, draft, situation):
            return [Proposal(2), Proposal(4)] if has_a_loop(draft.module) else []

        def apply(self, draft, value):
            run(draft.module, UnrollPass(factor=value))

        def describe(self, draft, value):
            return [f"loops are unrolled {value} times"]
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, ClassVar, NamedTuple

from xdsl.dialects.builtin import ModuleOp

Value = Any
"""Anything that JSON gives back unchanged, except None."""
Choice = dict[str, Value]
"""The value for each kind's name. The empty choice is the kernel as Triton compiles it."""


class Stage(Enum):
    """The IR that a kind of decision acts on."""

    TTIR = auto()
    """Before Triton's TTGIR stage. Each is proposed once, for the kernel as it was recorded, and
    must then apply after any mix of the kinds before it, if need be by changing nothing."""
    TTGIR = auto()
    """After that stage. Each is proposed anew for the result of the decisions before it."""


class Accuracy(IntEnum):
    """What a kind of decision may do to results."""

    EXACT = auto()
    """It keeps every bit."""
    EXACT_ON_REQUEST = auto()
    """It may add floats in another order, but proposes no such value if `Situation.exact`."""
    REORDERED = auto()
    """It may add floats in another order, so `exact=True` rules it out."""
    APPROXIMATE = auto()
    """It computes with less precision, so it needs `fast_math=True`."""


@dataclass
class Draft:
    """A kernel on its way through the decisions."""

    module: ModuleOp
    options: dict[str, Any]
    """Triton's, such as `num_warps`, and the `target`. A kind at the TTIR stage may change them."""
    exact: bool = False


class Call(NamedTuple):
    """Launches with one grid and the same scalars."""

    grid: Sequence[int]
    scalars: dict[int, int | float]
    """By their index among the arguments of the kernel's `tt.func`."""
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]


@dataclass(frozen=True)
class Situation:
    """What a kind may go by besides the IR. A decision must be right for other launches too."""

    calls: Sequence[Call]
    """As recorded, the most frequent first."""
    exact: bool = False
    has_ttir: bool = True
    """False if the kernel came as TTGIR, so that no decision at the TTIR stage is possible."""
    block_sizes: Sequence[dict[str, int]] = ()
    """The other ones that the recording has TTIR for, the nearest first."""
    current: Value = None
    """At the TTGIR stage: this kind's value in the build that is to be improved, if it has one."""
    rivals: Sequence[Value] = ()
    """At the TTGIR stage: other values of this kind that have gained on the same IR."""
    registers: int = 0
    """At the TTGIR stage: how many a thread of that build uses."""


class Proposal(NamedTuple):
    value: Value
    is_first_guess: bool = False
    """The first guesses of all kinds at the TTIR stage are tried together before anything else."""


class Kind(ABC):
    """One way to change a kernel. Its methods run in worker processes, where Triton may abort."""

    name: ClassVar[str]
    """As the tuning file has it."""
    stage: ClassVar[Stage] = Stage.TTIR
    accuracy: ClassVar[Accuracy] = Accuracy.EXACT
    names_ops: ClassVar[bool] = False
    """Whether its values refer to ops of the TTGIR, and so lapse if an earlier decision changes."""

    @abstractmethod
    def propose(self, draft: Draft, situation: Situation) -> Iterable[Proposal]:
        """The alternatives worth timing, the most promising first. It must not change the draft."""

    @abstractmethod
    def apply(self, draft: Draft, value: Value) -> None:
        """Changes the draft, alike in every process. Raises `tritonx.Error` if it does not fit."""

    @abstractmethod
    def describe(self, draft: Draft, value: Value) -> list[str]:
        """Lines for the table that say what `apply` is about to change."""

    def is_valid(self, value: Value) -> bool:
        """Whether a value from a tuning file has the right form."""
        return True
