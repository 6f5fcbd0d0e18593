"""`gluon`: the placeholders that stand for layouts until Gluon has resolved them."""

from xdsl.irdl import result_def, traits_def

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.encodings.base import UnresolvedEncoding
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.traits import SameElement, SameShape
from tritonx.dialects.tt.types import TENSOR
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.types import encoding_of

__all__ = ["DIALECT"]


class AutoEncoding(UnresolvedEncoding):
    """To be taken from a `gluon.set_auto_layout` that the tensor reaches."""

    name = "gluon.auto_encoding"


class CoalescedEncoding(UnresolvedEncoding):
    """To be chosen so that the loads and stores of the tensor coalesce."""

    name = "gluon.coalesced_encoding"


class SetAutoLayoutOp(TritonOp):
    name = "gluon.set_auto_layout"
    src = operand_def(TENSOR)
    result = result_def(TENSOR)
    traits = traits_def(SameShape(), SameElement())
    assembly_format = "$src attr-dict `:` type($src) `->` type($result)"

    def verify_(self) -> None:
        require(encoding_of(self.src.type) is AutoEncoding(), "an operand in auto_encoding")
        require(encoding_of(self.result.type) not in (None, AutoEncoding()), "a result's layout")


DIALECT = collect_dialect("gluon", globals())
