"""Small edits that the phases of the layout pass share."""

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.constants import DenseAttr
from tritonx.ir.rewrite.edits import copy_op, insert_after_definition
from tritonx.ir.types import is_tensor, with_encoding


def convert_after_definition(
    rewriter: PatternRewriter, value: SSAValue, encoding: Attribute
) -> ConvertLayoutOp:
    return insert_after_definition(rewriter, ConvertLayoutOp(value, encoding), value)


def copy_in_encoding(op: Operation, encoding: Attribute) -> Operation:
    """A detached copy of `op`, with the same operands, whose tensor results have `encoding`."""
    types = [with_encoding(t, encoding) if is_tensor(t) else t for t in op.result_types]
    copy = copy_op(op, result_types=types)
    retype_constant(copy)
    return copy


def retype_constant(op: Operation) -> None:
    """A dense constant repeats its result's type in its value."""
    if isinstance(value := op.properties.get("value"), DenseAttr) and len(op.results) == 1:
        op.properties["value"] = value.replace(type=op.results[0].type)
