"""Folds and patterns for comparisons and `arith.select`."""

import math
import operator

from xdsl.dialects.builtin import FloatAttr, i1
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith.cast_patterns import EXTENSIONS, extended_alike, integer_as_float
from tritonx.dialects.arith.casts import ExtUIOp, SIToFPOp, UIToFPOp
from tritonx.dialects.arith.choices import INTEGER_PREDICATES, CmpFOp, CmpIOp, SelectOp
from tritonx.dialects.arith.folding import (
    bool_constant,
    constant_of,
    evaluate,
    fold_integers,
    int_constant,
    int_of,
    is_poison,
    negation_of,
    scalar_int_of,
)
from tritonx.dialects.arith.integers import (
    IntegerBinaryOp,
    MaxSIOp,
    MaxUIOp,
    MinSIOp,
    MinUIOp,
    XOrIOp,
)
from tritonx.ir.constants import DenseAttr
from tritonx.ir.forks import known_producer
from tritonx.ir.rewrite.edits import insert_before, replace
from tritonx.ir.rewrite.rules import Folded, InPlace, Rules
from tritonx.ir.types import bit_width, element_of, is_integer

RULES = Rules()

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
_PRECISION = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}


def _holds(relation: str, a: float, b: float) -> bool:
    """The last two letters of a predicate name the order; those before say how to read it."""
    return getattr(operator, relation[-2:])(a, b)


def opposite(relation: str) -> str:
    return relation[:-2] + _OPPOSITE[relation[-2:]]


@RULES.fold(CmpIOp)
def _compares_integers(op: CmpIOp) -> Folded:
    lhs, rhs, relation = op.lhs, op.rhs, op.relation
    if lhs is rhs:
        return int_constant(_holds(relation, 0, 0), op.result.type)
    if relation == "ne" and int_of(rhs) == 0:
        first = known_producer(lhs)
        if isinstance(first, EXTENSIONS) and first.src.type == i1:
            return first.src
    if element_of(lhs.type) == i1 and (relation, int_of(rhs)) in (("ne", 0), ("eq", -1)):
        return lhs
    if constant_of(lhs) is None:
        return None
    if constant_of(rhs) is None:
        mirrored = INTEGER_PREDICATES[relation[:-2] + _MIRRORED[relation[-2:]]]
        return InPlace((rhs, lhs), op.properties | {"predicate": mirrored})
    if is_poison(lhs) or is_poison(rhs):
        return None
    return fold_integers(op, lambda a, b: _holds(relation, a, b), signed=relation[0] != "u")


@RULES.pattern(CmpIOp)
def _compare_before_extending(op: CmpIOp, rewriter: PatternRewriter) -> None:
    if op.relation in ("eq", "ne") and (extensions := extended_alike(op)) is not None:
        replace(rewriter, op, CmpIOp(op.relation, extensions[0].src, extensions[1].src))


@RULES.pattern(XOrIOp)
def _negated_comparison(op: XOrIOp, rewriter: PatternRewriter) -> None:
    first = known_producer(op.lhs)
    if isinstance(first, CmpIOp) and scalar_int_of(op.rhs) == -1:
        replace(rewriter, op, CmpIOp(opposite(first.relation), first.lhs, first.rhs))


def _scalar_float_of(value: SSAValue) -> float | None:
    constant = constant_of(value)
    return constant.value.data if isinstance(constant, FloatAttr) else None


@RULES.fold(CmpFOp)
def _compares_floats(op: CmpFOp) -> Folded:
    a, b, relation = _scalar_float_of(op.lhs), _scalar_float_of(op.rhs), op.relation
    if any(number is not None and math.isnan(number) for number in (a, b)):
        return bool_constant(relation[0] == "u" or relation == "true")
    if a is None or b is None:
        return None
    if relation[-2:] not in _OPPOSITE:
        return bool_constant(relation in ("ord", "true"))
    return bool_constant(_holds(relation, a, b))


@RULES.pattern(CmpFOp)
def _compare_before_converting(op: CmpFOp, rewriter: PatternRewriter) -> None:
    """Compares an integer itself with a constant, where converting it cannot change the outcome."""
    first = known_producer(op.lhs)
    bound, relation = _scalar_float_of(op.rhs), op.relation
    if not isinstance(first, SIToFPOp | UIToFPOp) or bound is None or math.isnan(bound):
        return
    if (precision := _PRECISION.get(op.rhs.type.name)) is None:
        return
    signed, width = isinstance(first, SIToFPOp), bit_width(first.src.type)
    if not 0 < width <= 64:
        return
    lowest = -(1 << width - 1) if signed else 0
    highest = lowest + (1 << width) - 1
    low, high = (integer_as_float(end, op.rhs.type).value.data for end in (lowest, highest))
    if width > precision and (
        math.isinf(high)
        if math.isinf(bound)
        else precision < math.frexp(bound)[1] <= width - signed + 1
    ):
        return
    order = relation[-2:]
    if order not in _OPPOSITE:
        replace(rewriter, op, bool_constant(relation in ("ord", "true")))
    elif not low <= bound <= high or (order in ("eq", "ne") and bound % 1):
        replace(rewriter, op, bool_constant(_holds(order, lowest, bound)))
    elif lowest <= (whole := int(bound)) <= highest:
        if whole != bound:
            order = order[0] + ("e" if _holds(order, whole, bound) else "t")
        prefix = "" if order in ("eq", "ne") else "s" if signed else "u"
        constant = insert_before(rewriter, int_constant(whole, first.src.type), op)
        replace(rewriter, op, CmpIOp(prefix + order, first.src, constant.result))


def _compared_arms(op: SelectOp) -> CmpIOp | None:
    """The condition, if it compares the two values that it chooses between."""
    test = known_producer(op.condition)
    if isinstance(test, CmpIOp) and {test.lhs, test.rhs} == {op.true_value, op.false_value}:
        return test
    return None


@RULES.fold(SelectOp)
def _known_choice(op: SelectOp) -> Folded:
    condition, if_true, if_false = op.operands
    if (truth := int_of(condition)) is not None or if_true is if_false:
        return if_false if truth == 0 else if_true
    if is_poison(if_true) or is_poison(if_false):
        return if_false if is_poison(if_true) else if_true
    if op.result.type == i1 and (int_of(if_true), int_of(if_false)) == (-1, 0):
        return condition
    if (test := _compared_arms(op)) is not None and test.relation in ("eq", "ne"):
        return if_true if test.relation == "ne" else if_false
    if isinstance(constant_of(condition), DenseAttr):
        return evaluate(op, lambda chosen, a, b: a if chosen.value.data else b)
    return None


@RULES.pattern(SelectOp)
def _nested_choice(op: SelectOp, rewriter: PatternRewriter) -> None:
    operands = [*op.operands]
    for arm in (2, 1):
        inner = known_producer(operands[arm])
        if isinstance(inner, SelectOp) and inner.condition is op.condition:
            operands[arm] = inner.operands[arm]
            replace(rewriter, op, SelectOp(*operands))
            return


@RULES.pattern(SelectOp)
def _negated_condition(op: SelectOp, rewriter: PatternRewriter) -> None:
    if op.condition.type == i1 and (condition := negation_of(op.condition)) is not None:
        replace(rewriter, op, SelectOp(condition, op.false_value, op.true_value))


_EXTREMES: dict[tuple[str, bool], type[IntegerBinaryOp]] = {
    ("s", True): MinSIOp,
    ("s", False): MaxSIOp,
    ("u", True): MinUIOp,
    ("u", False): MaxUIOp,
}


@RULES.pattern(SelectOp)
def _chooses_extreme(op: SelectOp, rewriter: PatternRewriter) -> None:
    if (test := _compared_arms(op)) is not None and test.relation not in ("eq", "ne"):
        takes_smaller = (test.relation[1] == "l") == (test.lhs is op.true_value)
        replace(rewriter, op, _EXTREMES[test.relation[0], takes_smaller](test.lhs, test.rhs))


def insert_negation(rewriter: PatternRewriter, condition: SSAValue, anchor: Operation) -> SSAValue:
    true = insert_before(rewriter, bool_constant(True), anchor)
    return insert_before(rewriter, XOrIOp(condition, true.result), anchor).result


@RULES.pattern(SelectOp)
def _chooses_zero_or_one(op: SelectOp, rewriter: PatternRewriter) -> None:
    if not is_integer(result_type := op.result.type):
        return
    arms = int_of(op.true_value), int_of(op.false_value)
    if result_type == i1 and arms == (0, -1):
        replace(rewriter, op, insert_negation(rewriter, op.condition, op))
    elif arms in ((1, 0), (0, 1)):
        bit = op.condition if arms[0] else insert_negation(rewriter, op.condition, op)
        replace(rewriter, op, ExtUIOp(bit, result_type))
