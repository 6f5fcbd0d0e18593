"""Folds and canonicalization patterns, by dialect. A dialect's load when one of its ops is met."""

from collections.abc import Sequence
from importlib import import_module

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern

from tritonx.definitions.operations import Op
from tritonx.rewrite.edits import Fold, Rules

_MODULES: dict[str, tuple[str, ...]] = {
    "arith": ("arith_integers", "arith_floats", "arith_choices", "arith_casts"),
    "math": ("math",),
    "scf": ("scf_if", "scf_while", "scf_ties"),
    "cf": ("cf",),
    "tt": ("tt", "conversions"),
    "ttg": ("ttg", "conversions"),
    "ttng": ("ttng", "conversions"),
    "amdg": ("amdg",),
    "llvm": ("llvm",),
}
"""The modules of this package whose `RULES` concern each dialect's ops."""


def _rules(op_class: type[Operation]) -> list[Rules]:
    if not issubclass(op_class, Op):
        return []
    modules = _MODULES.get(op_class.dialect_name(), ())
    return [import_module(f"{__name__}.{module}").RULES for module in modules]


def folds_for(op_class: type[Operation]) -> Sequence[Fold]:
    return [fold for rules in _rules(op_class) for fold in rules.folds.get(op_class.name, ())]


def patterns_for(op_class: type[Operation]) -> Sequence[RewritePattern]:
    return [pattern for rules in _rules(op_class) for pattern in rules.patterns_for(op_class)]
