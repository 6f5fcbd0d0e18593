"""Why a conversion cannot be removed. Planners return these; `tritonx explain` renders them."""

from dataclasses import dataclass
from typing import ClassVar

from xdsl.ir import Attribute, Operation, SSAValue


@dataclass(frozen=True)
class Refusal:
    blamed: Operation
    reason: ClassVar[str] = "the policy objects to {blamed}"
    """What `-debug-only` prints. It may name any field."""


class Anchored(Refusal):
    reason = "{blamed} must not run again in another layout: it is costly, pinned or has effects"


class Argument(Refusal):
    reason = "it needs an argument of {blamed}, whose layout is fixed from outside"


@dataclass(frozen=True)
class Conflict(Refusal):
    value: SSAValue
    encodings: tuple[Attribute, Attribute]
    reason = "two paths want different layouts of {value}: {encodings}"


class NoRule(Refusal):
    reason = "no layout of the operands of {blamed} gives its result the wanted one"


class LoopResult(Refusal):
    reason = "it needs a value that {blamed} would have to carry in both layouts"


@dataclass(frozen=True)
class TooCostly(Refusal):
    recompute_cost: int
    convert_cost: int
    reason = "recomputing costs {recompute_cost} or more, most for {blamed}, against {convert_cost}"


class Duplicates(Refusal):
    reason = "{blamed} has other users, and a second copy is forbidden or could round differently"


class SlowerLoad(Refusal):
    reason = "{blamed} would need more memory messages in the wanted layout"


@dataclass(frozen=True)
class NotApplicable(Refusal):
    why: str
    reason = "{why}"


class Recreated(Refusal):
    reason = "it feeds itself through a loop, so recomputing would make another like it"
