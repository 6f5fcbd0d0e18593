"""The base class of the ops that take or give buffers."""

from typing import ClassVar

from tritonx.definitions.constraints import require
from tritonx.dialects.tt.base import TritonOp, num_ctas, types_of
from tritonx.dialects.ttg.types import MemDescType


class GpuOp(TritonOp):
    """Checks that each buffer is laid out for the module's number of CTAs."""

    LIMITS_TENSOR_SIZE: ClassVar[bool] = False

    def verify_(self) -> None:
        for found in types_of(self):
            if type(found) is MemDescType:
                ctas, wanted = 1 << len(found.encoding.cta_bases), num_ctas(self)
                require(
                    ctas == wanted, f"buffers for {wanted} CTA(s), as in the module, found {ctas}"
                )
        super().verify_()
