"""The base class of the ops that take or give buffers."""

from typing import ClassVar

from xdsl.ir import Operation
from xdsl.irdl import traits_def

from tritonx.dialects.tt.base import TritonOp, num_ctas, types_of
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.traits import Satisfies


def _verify_buffers(op: Operation) -> None:
    for found in types_of(op):
        if isinstance(found, MemDescType):
            ctas, wanted = 1 << len(found.encoding.cta_bases), num_ctas(op)
            require(ctas == wanted, f"buffers for {wanted} CTA(s), as in the module, found {ctas}")


class GpuOp(TritonOp):
    """Checks that each buffer is laid out for the module's number of CTAs."""

    LIMITS_TENSOR_SIZE: ClassVar[bool] = False
    traits = traits_def(Satisfies(_verify_buffers))
