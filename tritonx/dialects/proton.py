"""`proton`: the marks that Triton's profiler measures between. Any effect is possible."""

from xdsl.dialects.builtin import StringAttr, UnitAttr, i32
from xdsl.irdl import opt_prop_def, prop_def, result_def

from tritonx.dialects.context import collect_dialect
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op

__all__ = ["DIALECT"]

START_OR_END = "(`start` $isStart^):(`end`)?"


class MarkOp(Op):
    is_start = opt_prop_def(UnitAttr, prop_name="isStart")


class RecordOp(MarkOp):
    name = "proton.record"
    scope = prop_def(StringAttr, prop_name="name")
    assembly_format = f"{START_OR_END} $scope attr-dict"


class AllocateEventOp(Op):
    name = "proton.allocate_event"
    event = result_def(i32)
    scope = prop_def(StringAttr, prop_name="name")
    assembly_format = "$scope attr-dict `:` type($event)"


class EventOp(MarkOp):
    name = "proton.event"
    event = operand_def(i32)
    assembly_format = f"{START_OR_END} $event attr-dict `:` type($event)"


DIALECT = collect_dialect("proton", globals())
