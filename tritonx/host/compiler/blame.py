"""Finds the user's line for a failure that Triton reports without one."""

import io
import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import redirect_stderr

from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from tritonx.dialects import tt, ub
from tritonx.dialects.tt.types import SCALAR_OR_TENSOR
from tritonx.host.triton.installed import TritonModule
from tritonx.host.triton.isolation import PRINTED, transform_in_child
from tritonx.ir.errors import Error, PassError, Position
from tritonx.ir.internals import ops_under, users_of
from tritonx.ir.locations import position_of
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import element_of
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module


def culprit_in(text: str, work: Callable[[TritonModule], object], error: PassError) -> PassError:
    """The error, at the last op of the shortest start of the kernel on which `work` fails alike."""

    def fails_alike(count: int) -> bool:
        try:
            with redirect_stderr(io.StringIO()):
                transform_in_child(_first_ops(parse_module(text), count), PRINTED, work)
        except Error as other:
            return other.message == error.message
        return False

    ops = _statements(parse_module(text))
    count = bisect_left(range(len(ops)), True, key=fails_alike)
    if count == 0:
        return error
    culprit = ops[count - 1]
    return PassError(f"{culprit.name}: {error.message}", position_of(culprit.location))


def _statements(module: ModuleOp) -> list[Operation]:
    """The ops that can be cut: not terminators, nor those in the body of a reduction."""
    return [
        op
        for op in ops_under(module)
        if op.next_op and (parent := op.parent_op()) and parent.name.startswith(("tt.func", "scf."))
    ]


def _first_ops(module: ModuleOp, count: int) -> str:
    """The text without the later ops. What they used goes to a call, so that it is not dead."""
    statements = _statements(module)
    doomed = {inner for op in statements[count:] for inner in op.walk()}
    for op in statements[:count]:
        for value in op.results:
            if SCALAR_OR_TENSOR.accepts(value.type) and not doomed.isdisjoint(users_of(value)):
                symbol = "use_" + re.sub(r"\W", "_", spell(element_of(value.type)))
                call = tt.ExternElementwiseOp(symbol, [value], i32, pure=False)
                Rewriter.insert_op(call, InsertPoint.after(op))
    for op in reversed(statements[count:]):
        poison = {value: ub.PoisonOp(value.type) for value in op.results if value.first_use}
        results = [poison[value].result if value in poison else None for value in op.results]
        Rewriter.replace_op(op, [*poison.values()], results)
    return print_module(module, locations=True)


def origin_in_ptx(ptx: str, log: str) -> PassError:
    """The error, at the source line of the instruction that `ptxas` names, if it names one."""
    if not (named := re.search(r"\.ptx, line (\d+); \w+ *: (.*)", log)):
        return PassError(f"ptxas failed: {log.partition('stderr:')[2].strip().splitlines()[0]}")
    above = "\n".join(ptx.split("\n")[: int(named[1])])
    files = dict(re.findall(r'\.file\s+(\d+) "(.*)"', ptx))
    places = re.findall(r"\.loc\s+(\d+) ([1-9]\d*) (\d+)", above)
    positions = [Position(files[file], int(line), int(column)) for file, line, column in places]
    return PassError(f"ptxas failed: {named[2]}", positions[-1] if positions else None)
