"""Why a conversion cannot be removed. Planners return these; `tritonx explain` renders them."""

from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, SSAValue


@dataclass(frozen=True)
class Refusal:
    blamed: Operation


@dataclass(frozen=True)
class Anchored(Refusal):
    """The op must not run again in another layout: it is costly, has effects, or is pinned."""


@dataclass(frozen=True)
class Argument(Refusal):
    """The value is an argument of the op's region, and its layout is fixed from outside."""


@dataclass(frozen=True)
class Conflict(Refusal):
    """Two paths want different layouts of one value."""

    value: SSAValue
    encodings: tuple[Attribute, Attribute]


@dataclass(frozen=True)
class NoRule(Refusal):
    """No layout of the op's operands gives its result the wanted one."""


@dataclass(frozen=True)
class LoopResult(Refusal):
    """The value comes out of a loop, which would have to run in both layouts."""


@dataclass(frozen=True)
class TooCostly(Refusal):
    """Recomputing costs more than converting. The op is the one that costs most."""

    recompute_cost: int
    convert_cost: int


@dataclass(frozen=True)
class Duplicates(Refusal):
    """The op has other users, and a second copy is forbidden or could round differently."""


@dataclass(frozen=True)
class SlowerLoad(Refusal):
    """The load would need more memory messages in the wanted layout."""


@dataclass(frozen=True)
class NotApplicable(Refusal):
    """This step is not meant for the conversion, such as recomputation for a dot's operand."""


@dataclass(frozen=True)
class Recreated(Refusal):
    """Recomputing could remove the conversion, but the pass would then make one like it."""
