"""`ttng`: the barriers, copy engine, tensor cores and tensor memory of NVIDIA's GPUs."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.encodings import tensor_memory as tensor_memory_encodings
from tritonx.dialects.ttg import retired_ops
from tritonx.dialects.ttng import predicate_patterns
from tritonx.dialects.ttng.attributes import (
    BlockRepOrderAttr,
    CachePolicyAttr,
    LoadReductionAttr,
    TensorDescIm2ColType,
)
from tritonx.dialects.ttng.barriers import (
    ArriveBarrierOp,
    AsyncCopyMbarrierArriveOp,
    AsyncSharedStoreOp,
    BarrierExpectOp,
    ClusterBarrierOp,
    FenceAsyncSharedOp,
    FenceMBarrierInitReleaseClusterOp,
    InitBarrierOp,
    InvalBarrierOp,
    WaitBarrierOp,
)
from tritonx.dialects.ttng.launch_control import (
    CLCGetProgramIdOp,
    CLCIsCanceledOp,
    CLCLoadResultOp,
    CLCTryCancelOp,
    CLCTryCancelSyncOp,
)
from tritonx.dialects.ttng.packed_arithmetic import PackedArithOp
from tritonx.dialects.ttng.tensor_core import TCGen5CommitOp, TCGen5MMAOp, TCGen5MMAScaledOp
from tritonx.dialects.ttng.tensor_memory import (
    TMEMAllocOp,
    TMEMCopyOp,
    TMEMLoadOp,
    TMEMStoreOp,
    TMEMSubSliceOp,
    TMEMWaitOp,
)
from tritonx.dialects.ttng.tma import (
    AsyncTMACopyGlobalToLocalOp,
    AsyncTMACopyLocalToGlobalOp,
    AsyncTMAGatherOp,
    AsyncTMAReduceOp,
    AsyncTMAScatterOp,
    ReinterpretTensorDescOp,
    TensormapCreateOp,
    TensormapFenceproxyAcquireOp,
    TMAStoreWaitOp,
)
from tritonx.dialects.ttng.warp_group_dot import WarpGroupDotOp, WarpGroupDotWaitOp

DIALECT = collect_dialect("ttng", globals(), vars(retired_ops), vars(tensor_memory_encodings))

__all__ = [
    "DIALECT",
    "ArriveBarrierOp",
    "AsyncCopyMbarrierArriveOp",
    "AsyncSharedStoreOp",
    "AsyncTMACopyGlobalToLocalOp",
    "AsyncTMACopyLocalToGlobalOp",
    "AsyncTMAGatherOp",
    "AsyncTMAReduceOp",
    "AsyncTMAScatterOp",
    "BarrierExpectOp",
    "BlockRepOrderAttr",
    "CLCGetProgramIdOp",
    "CLCIsCanceledOp",
    "CLCLoadResultOp",
    "CLCTryCancelOp",
    "CLCTryCancelSyncOp",
    "CachePolicyAttr",
    "ClusterBarrierOp",
    "FenceAsyncSharedOp",
    "FenceMBarrierInitReleaseClusterOp",
    "InitBarrierOp",
    "InvalBarrierOp",
    "LoadReductionAttr",
    "PackedArithOp",
    "ReinterpretTensorDescOp",
    "TCGen5CommitOp",
    "TCGen5MMAOp",
    "TCGen5MMAScaledOp",
    "TMAStoreWaitOp",
    "TMEMAllocOp",
    "TMEMCopyOp",
    "TMEMLoadOp",
    "TMEMStoreOp",
    "TMEMSubSliceOp",
    "TMEMWaitOp",
    "TensorDescIm2ColType",
    "TensormapCreateOp",
    "TensormapFenceproxyAcquireOp",
    "WaitBarrierOp",
    "WarpGroupDotOp",
    "WarpGroupDotWaitOp",
]

predicate_patterns.RULES.attach()
