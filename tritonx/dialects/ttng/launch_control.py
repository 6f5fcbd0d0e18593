"""Cluster launch control: a running cluster takes over one that has not started."""

from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import SSAValue
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.tt.attributes import PROGRAM_AXIS
from tritonx.dialects.tt.types import TENSOR
from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import MemDescType, contents_of, memdesc_of
from tritonx.dialects.ttng.barriers import require_contiguous, verify_barrier_of_each_cta
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.effects import SHARED_MEMORY, Reads, Writes
from tritonx.ir.types import integer_type

_RESPONSE = integer_type(128)


def _require_response(value: SSAValue) -> None:
    require(contents_of(value)[:2] == ((2,), i64), "a response of type 2xi64")


def _verify_response_buffer(buffer: SSAValue) -> None:
    _require_response(buffer)
    require(
        not any(map(any, memdesc_of(buffer).encoding.cta_bases)),
        "each CTA to hold the whole response",
    )
    require_contiguous(buffer, "a response")


class CLCTryCancelOp(GpuOp):
    """Starts an attempt, whose response goes to the buffer `result`."""

    name = "ttng.clc_try_cancel"
    result = operand_def(MemDescType)
    mbarrier = operand_def(MemDescType)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = """
        $result `,` $mbarrier attr-dict `:` qualified(type($result)) `,` qualified(type($mbarrier))
    """

    def verify_(self) -> None:
        _verify_response_buffer(self.result)
        verify_barrier_of_each_cta(self, self.mbarrier)


class CLCTryCancelSyncOp(GpuOp):
    name = "ttng.clc_try_cancel_sync"
    response = result_def(TENSOR)
    assembly_format = "attr-dict `:` type($response)"

    def verify_(self) -> None:
        _require_response(self.response)


class CLCLoadResultOp(GpuOp):
    name = "ttng.clc_load_result"
    src = operand_def(MemDescType)
    clc_result = result_def(_RESPONSE)
    traits = traits_def(Reads(SHARED_MEMORY))
    assembly_format = "$src attr-dict `:` qualified(type($src)) `->` type($clc_result)"

    def verify_(self) -> None:
        _verify_response_buffer(self.src)


class CLCIsCanceledOp(GpuOp):
    name = "ttng.clc_is_canceled"
    clc_result = operand_def(_RESPONSE)
    is_canceled = result_def(i1)
    traits = traits_def(Pure())
    assembly_format = "$clc_result attr-dict `:` type($clc_result) `->` type($is_canceled)"


class CLCGetProgramIdOp(GpuOp):
    """The program id of the cluster that was taken over."""

    name = "ttng.clc_get_program_id"
    clc_result = operand_def(_RESPONSE)
    result = result_def(i32)
    dim = prop_def(PROGRAM_AXIS)
    traits = traits_def(Pure())
    assembly_format = "$clc_result `,` $dim attr-dict `:` type($clc_result) `->` type($result)"
