"""How values flow into and out of the functions that a module defines."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from tritonx.dialects import tt
from tritonx.ir.definitions.operations import Op
from tritonx.ir.internals import blocks_in


class CallFlow(NamedTuple):
    relays: set[Operation]
    """The calls and returns that do nothing with their operands but pass them on."""
    sources: dict[SSAValue, list[SSAValue]]
    """What is passed to each parameter, and what is returned as each result of a call."""


def flow_through_calls(ops: Sequence[Operation]) -> CallFlow:
    """`ops` are all the ops of a module."""
    flow = CallFlow(set(), {})
    calls = [op for op in ops if isinstance(op, tt.CallOp)]
    # An unknown op may be a call too.
    callers_are_known = bool(calls) and all(isinstance(op, Op) for op in ops)
    for call in calls:
        callee = call.function()
        if callee is None or callee.body.first_block is None:
            continue
        _relay(flow, call, callee.body.first_block.args)
        if callers_are_known and not callee.is_public:
            for block in blocks_in(callee.body):
                if isinstance(block.last_op, tt.ReturnOp):
                    _relay(flow, block.last_op, call.results)
    return flow


def _relay(flow: CallFlow, op: Operation, targets: Sequence[SSAValue]) -> None:
    flow.relays.add(op)
    for target, source in zip(targets, op.operands):
        flow.sources.setdefault(target, []).append(source)
