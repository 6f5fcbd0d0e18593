"""Patterns that merge a `ttg.convert_layout` into the op before it or the op after it.

As in Triton, an op that is built anew loses its discardable attributes.
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, tt
from tritonx.dialects.encodings import DotOperandEncoding, MmaEncoding, equivalent
from tritonx.dialects.encodings.inference import is_expensive_view
from tritonx.dialects.layout_rules import layout_rule
from tritonx.dialects.ttg.local_memory import LocalAllocOp, LocalLoadOp, LocalStoreOp
from tritonx.dialects.ttg.registers import ConvertLayoutOp
from tritonx.ir.constants import DenseAttr, ints_of
from tritonx.ir.forks import known_producer
from tritonx.ir.internals import create_op
from tritonx.ir.rewrite.edits import insert_before, replace
from tritonx.ir.rewrite.rules import OpPattern, Rules
from tritonx.ir.types import encoding_of, shape_of


class ConversionCleanUp(OpPattern):
    """Marks the canonicalization patterns that the layout pass runs between its phases."""


RULES = Rules(ConversionCleanUp)

_MAKERS = (tt.SplatOp, tt.MakeRangeOp, tt.HistogramOp, tt.CatOp)


def conversion_behind(value: SSAValue | None) -> ConvertLayoutOp | None:
    """The conversion that gives `value`, if it is one between two encodings."""
    op = None if value is None else known_producer(value)
    return op if isinstance(op, ConvertLayoutOp) and _has_encodings(op) else None


def _has_encodings(conversion: ConvertLayoutOp) -> bool:
    return None not in (encoding_of(conversion.src.type), encoding_of(conversion.result.type))


def _is_respelling(conversion: ConvertLayoutOp) -> bool:
    source, result = conversion.src.type, conversion.result.type
    return equivalent(shape_of(source), source.encoding, result.encoding)


def _rebuilt(
    op: Operation, operands: Sequence[SSAValue] | None = None, like: Operation | None = None
) -> Operation:
    """An op with the properties of `op`, and the result types of `like`."""
    types = (like or op).result_types
    given = op.operands if operands is None else operands
    return create_op(type(op), given, types, op.properties.copy(), {})


def _read_past(rewriter: PatternRewriter, op: Operation, conversion: ConvertLayoutOp) -> None:
    """Rebuilds `op` with the conversion's source as its first operand."""
    replace(rewriter, op, _rebuilt(op, (conversion.src, *op.operands[1:])))


def _converted(value: SSAValue, result_type: Attribute) -> Operation:
    return ConvertLayoutOp.make((value,), (result_type,))


@RULES.pattern(ConvertLayoutOp)
def _merge_into_producer(op: ConvertLayoutOp, rewriter: PatternRewriter) -> None:
    source, result = op.src.type, op.result.type
    if source == result:
        return replace(rewriter, op, op.src)
    producer = known_producer(op.src)
    if producer is None or not _has_encodings(op) or _has_own_lowering(source, result):
        return None
    if isinstance(producer, ConvertLayoutOp):
        replace(rewriter, op, _converted(producer.src, result))
    elif isinstance(producer, arith.ConstantOp):
        if isinstance(producer.value, DenseAttr) and producer.value.splat is not None:
            replace(rewriter, op, arith.ConstantOp(producer.value.replace(type=result)))
    elif isinstance(producer, tt.ReshapeOp):
        feeds_dot = any(isinstance(each.encoding, DotOperandEncoding) for each in (source, result))
        if not feeds_dot and layout_rule(producer).is_free(producer, result.encoding):
            replace(rewriter, op, _rebuilt(producer, (producer.result,), like=op))
    elif isinstance(producer, LocalLoadOp):
        # The memory may be written between the load and the conversion.
        load = _rebuilt(producer, like=op)
        load.location = op.location
        replace(rewriter, op, insert_before(rewriter, load, producer))
    elif isinstance(producer, _MAKERS) and layout_rule(producer).is_free(producer, result.encoding):
        replace(rewriter, op, _rebuilt(producer, like=op))
    return None


def _has_own_lowering(source: TensorType, result: TensorType) -> bool:
    """From one dot's accumulator to the next dot's operand, which must stay recognisable."""
    return (
        isinstance(result.encoding, DotOperandEncoding)
        and isinstance(source.encoding, MmaEncoding)
        and source.encoding.CHAINS_INTO_DOT_OPERAND
    )


@RULES.pattern(tt.ReshapeOp)
def _reshape_reads_past(op: tt.ReshapeOp, rewriter: PatternRewriter) -> None:
    if (conversion := conversion_behind(op.src)) and (
        _is_respelling(conversion)
        or (
            op.allow_reorder is not None
            and not is_expensive_view(conversion.src.type, op.result.type)
        )
    ):
        _read_past(rewriter, op, conversion)


@RULES.pattern(tt.TransOp)
def _trans_reads_past(op: tt.TransOp, rewriter: PatternRewriter) -> None:
    order = ints_of(op.order)
    if order == tuple(range(len(order))):
        replace(rewriter, op, _converted(op.src, op.result.type))
    elif (conversion := conversion_behind(op.src)) and _is_respelling(conversion):
        _read_past(rewriter, op, conversion)


@RULES.pattern(tt.GatherOp, LocalAllocOp, LocalStoreOp)
def _takes_any_layout(op: Operation, rewriter: PatternRewriter) -> None:
    conversion = conversion_behind(next(iter(op.operands), None))
    if conversion and not layout_rule(op).is_pinned(op):
        _read_past(rewriter, op, conversion)


@RULES.pattern(tt.HistogramOp)
def _histogram_reads_past(op: tt.HistogramOp, rewriter: PatternRewriter) -> None:
    if conversion := conversion_behind(op.src):
        operands: list[SSAValue] = [conversion.src]
        if op.mask is not None:
            mask = ConvertLayoutOp(op.mask, conversion.src.type.encoding)
            operands.append(insert_before(rewriter, mask, op).result)
        replace(rewriter, op, _rebuilt(op, operands))


@RULES.pattern(tt.SplitOp)
def _split_reads_past(op: tt.SplitOp, rewriter: PatternRewriter) -> None:
    if conversion := conversion_behind(op.src):
        halves = layout_rule(op).result_encoding(op, conversion.src.type.encoding)
        if halves == op.out_lhs.type.encoding:
            _read_past(rewriter, op, conversion)
