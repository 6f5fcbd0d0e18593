"""Barriers, and waits for asynchronous copies."""

from xdsl.dialects.builtin import i1, i32
from xdsl.irdl import prop_def, result_def, traits_def

from tritonx.dialects.ttg.base import GpuOp
from tritonx.dialects.ttg.types import ASYNC_TOKEN, MemDescType
from tritonx.ir.definitions.constraints import I32
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.effects import SHARED_MEMORY, Reads, Writes


class CondBarrierOp(GpuOp):
    name = "amdg.cond_barrier"
    pred = operand_def(i1)
    assembly_format = "$pred attr-dict"


class ClusterBarrierArriveOp(GpuOp):
    name = "amdg.cluster_barrier_arrive"
    assembly_format = "attr-dict"


class ClusterBarrierWaitOp(GpuOp):
    name = "amdg.cluster_barrier_wait"
    assembly_format = "attr-dict"


class _WaitOp(GpuOp):
    async_token = var_operand_def(ASYNC_TOKEN)
    ret_token = result_def(ASYNC_TOKEN)
    assembly_format = "($async_token^)? attr-dict"


class AsyncWaitOp(_WaitOp):
    name = "amdg.async_wait"
    num_inst = prop_def(I32)


class AsyncTDMWaitOp(_WaitOp):
    name = "amdg.async_tdm_wait"
    num = prop_def(I32)
    assembly_format = "$async_token attr-dict"


class AsyncTDMIntrinsicWaitOp(_WaitOp):
    name = "amdg.async_tdm_intrinsic_wait"
    count = prop_def(I32)


class InitBarrierOp(GpuOp):
    name = "amdg.init_barrier"
    alloc = operand_def(MemDescType)
    count = prop_def(I32)
    traits = traits_def(Writes(SHARED_MEMORY))
    assembly_format = "$alloc `,` $count attr-dict `:` qualified(type($alloc))"


class _BarrierUseOp(GpuOp):
    traits = traits_def(Reads(SHARED_MEMORY), Writes(SHARED_MEMORY))


class WaitBarrierOp(_BarrierUseOp):
    name = "amdg.wait_barrier"
    alloc = operand_def(MemDescType)
    phase = operand_def(i32)
    assembly_format = "$alloc `,` $phase attr-dict `:` qualified(type($alloc))"


class ArriveBarrierOp(_BarrierUseOp):
    name = "amdg.arrive_barrier"
    alloc = operand_def(MemDescType)
    result = result_def(i32)
    count = prop_def(I32)
    assembly_format = "$alloc `,` $count attr-dict `:` qualified(type($alloc)) `->` type($result)"


class AsyncCopyMbarrierArriveOp(_BarrierUseOp):
    name = "amdg.async_copy_mbarrier_arrive"
    barrier = operand_def(MemDescType)
    assembly_format = "$barrier attr-dict `:` qualified(type($barrier))"
