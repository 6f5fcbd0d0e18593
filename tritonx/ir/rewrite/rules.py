"""Folds and canonicalization patterns as plain functions, and the xDSL traits that offer them.

    RULES = Rules()

    @RULES.fold(AddIOp)
    def _add_zero(op: AddIOp) -> Folded:
        return op.lhs if is_zero(op.rhs) else None

    @RULES.pattern(BroadcastOp)
    def _broadcast_of_splat(op: BroadcastOp, rewriter: PatternRewriter) -> None:
        if isinstance(splat := op.src.owner, SplatOp):
            replace(rewriter, op, SplatOp(splat.src, op.result.type))

The dialect then calls `RULES.attach()`, which gives those ops xDSL's `HasFolder` and
`HasCanonicalizationPatternsTrait`. So xDSL's canonicalizer finds them, and so does ours.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import (
    Commutative,
    ConstantLike,
    HasCanonicalizationPatternsTrait,
    HasFolder,
    OpTrait,
)

from tritonx.ir.forks import has_unknown_property
from tritonx.ir.rewrite.edits import insert_before, replace

_TraitT = TypeVar("_TraitT", bound=OpTrait)


@dataclass(frozen=True)
class InPlace:
    """A fold's wish to change the op itself. What is None stays as it is."""

    operands: Sequence[SSAValue]
    properties: Mapping[str, Attribute] | None = None
    regions: tuple[Region, ...] | None = None


Folded = SSAValue | Operation | Sequence[SSAValue | Operation] | InPlace | None
"""What a fold gives for each result: a value, or a new constant op that is not yet inserted.

A fold changes no IR, and gives None if it does not apply.
"""

Fold = Callable[[Any], Folded]
Rewrite = Callable[[Any, PatternRewriter], None]


@dataclass(frozen=True)
class OpPattern(RewritePattern):
    """A function as a pattern on the ops of these classes."""

    roots: tuple[type[Operation], ...]
    rewrite: Rewrite

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if type(op) in self.roots:
            self.rewrite(op, rewriter)


@dataclass
class Rules:
    """Folds and patterns. Those of one op are tried in the order in which they are attached."""

    pattern_class: type[OpPattern] = OpPattern
    folds: list[tuple[type[Operation], Fold]] = field(default_factory=list)
    patterns: list[OpPattern] = field(default_factory=list)

    def fold(self, *ops: type[Operation]) -> Callable[[Fold], Fold]:
        def register(function: Fold) -> Fold:
            self.folds += [(op_class, function) for op_class in ops]
            return function

        return register

    def pattern(self, *ops: type[Operation]) -> Callable[[Rewrite], OpPattern]:
        def register(function: Rewrite) -> OpPattern:
            self.patterns.append(self.pattern_class(ops, function))
            return self.patterns[-1]

        return register

    def attach(self) -> None:
        for op_class, fold in self.folds:
            _trait_of(op_class, _Folds).folds.append(fold)
            _trait_of(op_class, _Patterns)
        for pattern in self.patterns:
            for op_class in pattern.roots:
                _trait_of(op_class, _Patterns).patterns.append(pattern)


@dataclass(frozen=True)
class _Folds(HasFolder):
    folds: list[Fold] = field(default_factory=list, compare=False)

    def fold(self, op: Operation) -> Sequence[SSAValue | Attribute] | None:  # pyright: ignore[reportIncompatibleMethodOverride]
        """What xDSL's folder can express, which is values and scalars. `_AllRules` does more."""
        folded = None if has_unknown_property(op) else _first_fold(op, self.folds)
        if folded is None or isinstance(folded, InPlace):
            return None
        results: list[SSAValue | Attribute] = []
        for each in _as_sequence(folded):
            result = each.properties["value"] if isinstance(each, Operation) else each
            if not isinstance(result, SSAValue | IntegerAttr | FloatAttr):
                return None
            results.append(result)
        return results


@dataclass(frozen=True)
class _Patterns(HasCanonicalizationPatternsTrait):
    patterns: list[RewritePattern] = field(default_factory=list, compare=False)

    def get_patterns(self, op: type[Operation]) -> tuple[RewritePattern, ...]:
        return (_AllRules(self.patterns),)

    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        """xDSL calls `get_patterns`, which knows the op."""
        return ()


@dataclass(frozen=True)
class _AllRules(RewritePattern):
    """An op's folds and then its patterns, for xDSL's canonicalizer."""

    patterns: Sequence[RewritePattern]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if has_unknown_property(op):
            return
        apply_folds(op, folds_of(type(op)), rewriter)
        for pattern in self.patterns:
            if not rewriter.has_done_action:
                pattern.match_and_rewrite(op, rewriter)


def _trait_of(op_class: type[Operation], trait_class: type[_TraitT]) -> _TraitT:
    for trait in op_class.traits:
        if type(trait) is trait_class:
            return trait
    op_class.traits.add_trait(trait := trait_class())
    return trait


def canonicalization_patterns(op_class: type[Operation]) -> Iterator[RewritePattern]:
    """The patterns that an op's traits offer, without its folds."""
    for trait in op_class.get_traits_of_type(HasCanonicalizationPatternsTrait):
        yield from trait.patterns if isinstance(trait, _Patterns) else trait.get_patterns(op_class)


def folds_of(op_class: type[Operation]) -> list[Fold]:
    folds = [fold for trait in op_class.get_traits_of_type(_Folds) for fold in trait.folds]
    if op_class.has_trait(Commutative, value_if_unregistered=False):
        folds.append(_constants_to_the_right)
    return folds


def apply_folds(op: Operation, folds: Sequence[Fold], rewriter: PatternRewriter) -> None:
    """Carries out the first fold that applies."""
    if (folded := _first_fold(op, folds)) is None:
        return
    if isinstance(folded, InPlace):
        op.operands = folded.operands
        op.properties = op.properties if folded.properties is None else dict(folded.properties)
        op.regions = folded.regions or op.regions
        rewriter.notify_op_modified(op)
    else:
        values = [
            each if isinstance(each, SSAValue) else insert_before(rewriter, each, op).results[0]
            for each in _as_sequence(folded)
        ]
        replace(rewriter, op, values)


def _first_fold(op: Operation, folds: Sequence[Fold]) -> Folded:
    for fold in folds:
        if (folded := fold(op)) is not None:
            return folded
    return None


def _as_sequence(
    folded: SSAValue | Operation | Sequence[SSAValue | Operation],
) -> Sequence[SSAValue | Operation]:
    return (folded,) if isinstance(folded, SSAValue | Operation) else folded


@cache
def is_constant(op_class: type[object]) -> bool:
    return issubclass(op_class, Operation) and op_class.has_trait(
        ConstantLike, value_if_unregistered=False
    )


def _constants_to_the_right(op: Operation) -> Folded:
    operands = [*op.operands]
    if not any(is_constant(type(value.owner)) for value in operands[:-1]):
        return None
    ordered = sorted(operands, key=lambda value: is_constant(type(value.owner)))
    return None if ordered == operands else InPlace(ordered)
