"""Barriers, fences and waits. They order other ops, so they declare no effects: any is possible."""

from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def

from tritonx.dialects.families import BareOp, define_ops
from tritonx.dialects.llvm.types import POINTER
from tritonx.dialects.nvvm import attributes
from tritonx.ir.constants import FALSE, TRUE
from tritonx.ir.definitions.constraints import BOOL, I32, I64, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.operations import Op


class _ClusterBarrier(BareOp):
    aligned = opt_prop_def(UnitAttr)


_FAMILIES = {
    BareOp: """cp.async.commit.group cp.async.bulk.commit.group wgmma.fence.aligned
        wgmma.commit.group.sync.aligned fence.mbarrier.init fence.sc.cluster exit breakpoint
        barrier0""",
    _ClusterBarrier: "cluster.arrive cluster.arrive.relaxed cluster.wait",
}
WITHOUT_OPERANDS = define_ops("nvvm.", _FAMILIES)


class BarrierOp(Op):
    name = "nvvm.barrier"
    barrier_id = opt_operand_def(i32)
    number_of_threads = opt_operand_def(i32)
    aligned = prop_def(BOOL, TRUE)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = (
        "(`id` `=` $barrier_id^)? (`number_of_threads` `=` $number_of_threads^)? attr-dict"
    )


class BarrierArriveOp(Op):
    name = "nvvm.barrier.arrive"
    barrier_id = opt_operand_def(i32)
    number_of_threads = operand_def(i32)
    assembly_format = (
        "(`id` `=` $barrier_id^)? `number_of_threads` `=` $number_of_threads attr-dict"
    )


class SyncWarpOp(Op):
    name = "nvvm.bar.warp.sync"
    mask = operand_def(i32)
    assembly_format = "$mask attr-dict `:` type($mask)"


class MemoryBarrierOp(Op):
    name = "nvvm.memory.barrier"
    scope = prop_def(attributes.MemScopeAttr)
    assembly_format = "$scope attr-dict"


class FenceProxyOp(BareOp):
    name = "nvvm.fence.proxy"
    kind = prop_def(attributes.ProxyKindAttr)
    space = opt_prop_def(attributes.SharedSpaceAttr)

    def verify_(self) -> None:
        is_shared = self.kind.word == "async.shared"
        require(is_shared == (self.space is not None), "a space with async.shared, and only then")


class CpAsyncWaitGroupOp(Op):
    name = "nvvm.cp.async.wait.group"
    n = prop_def(I32)
    assembly_format = "$n attr-dict"


class CpAsyncBulkWaitGroupOp(Op):
    name = "nvvm.cp.async.bulk.wait_group"
    group = prop_def(I32)
    only_reads = opt_prop_def(UnitAttr, prop_name="read")
    assembly_format = "$group attr-dict"


class CpAsyncMBarrierArriveOp(Op):
    name = "nvvm.cp.async.mbarrier.arrive"
    addr = operand_def(POINTER)
    noinc = prop_def(BOOL, FALSE)
    assembly_format = "$addr attr-dict `:` type($addr)"


class WgmmaWaitGroupOp(Op):
    name = "nvvm.wgmma.wait.group.sync.aligned"
    group = prop_def(I64)
    assembly_format = "attr-dict $group"


class Tcgen05WaitOp(Op):
    name = "nvvm.tcgen05.wait"
    kind = prop_def(attributes.Tcgen05WaitKindAttr)
    assembly_format = "$kind attr-dict"


class Tcgen05FenceOp(Op):
    name = "nvvm.tcgen05.fence"
    kind = prop_def(attributes.Tcgen05FenceKindAttr)
    assembly_format = "$kind attr-dict"


class GridDependencyControlOp(Op):
    name = "nvvm.griddepcontrol"
    kind = prop_def(attributes.GridDependencyActionAttr)
    assembly_format = "$kind attr-dict"


class NanosleepOp(Op):
    name = "nvvm.nanosleep"
    duration = operand_def(i32)
    assembly_format = "attr-dict $duration"


class SetMaxRegisterOp(Op):
    name = "nvvm.setmaxregister"
    reg_count = prop_def(I32, prop_name="regCount")
    action = prop_def(attributes.RegisterActionAttr)
    assembly_format = "$action $reg_count attr-dict"

    def verify_(self) -> None:
        require(self.reg_count.value.data in range(24, 257, 8), "a multiple of 8 from 24 to 256")
