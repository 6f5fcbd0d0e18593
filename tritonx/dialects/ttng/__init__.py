"""`ttng`: the barriers, copy engine, tensor cores and tensor memory of NVIDIA's GPUs."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.encodings import tensor_memory as tensor_memory_encodings
from tritonx.dialects.ttg import retired_ops
from tritonx.dialects.ttng import older_forms, predicate_patterns
from tritonx.dialects.ttng.attributes import (
    BlockRepOrderAttr as BlockRepOrderAttr,
    CachePolicyAttr as CachePolicyAttr,
    LoadReductionAttr as LoadReductionAttr,
    TensorDescIm2ColType as TensorDescIm2ColType,
)
from tritonx.dialects.ttng.barriers import (
    ArriveBarrierOp as ArriveBarrierOp,
    AsyncCopyMbarrierArriveOp as AsyncCopyMbarrierArriveOp,
    AsyncSharedStoreOp as AsyncSharedStoreOp,
    BarrierExpectOp as BarrierExpectOp,
    ClusterBarrierOp as ClusterBarrierOp,
    FenceAsyncSharedOp as FenceAsyncSharedOp,
    FenceMBarrierInitReleaseClusterOp as FenceMBarrierInitReleaseClusterOp,
    InitBarrierOp as InitBarrierOp,
    InvalBarrierOp as InvalBarrierOp,
    WaitBarrierOp as WaitBarrierOp,
)
from tritonx.dialects.ttng.launch_control import (
    CLCGetProgramIdOp as CLCGetProgramIdOp,
    CLCIsCanceledOp as CLCIsCanceledOp,
    CLCLoadResultOp as CLCLoadResultOp,
    CLCTryCancelOp as CLCTryCancelOp,
    CLCTryCancelSyncOp as CLCTryCancelSyncOp,
)
from tritonx.dialects.ttng.packed_arithmetic import PackedArithOp as PackedArithOp
from tritonx.dialects.ttng.tensor_core import (
    TCGen5CommitOp as TCGen5CommitOp,
    TCGen5MMAOp as TCGen5MMAOp,
    TCGen5MMAScaledOp as TCGen5MMAScaledOp,
)
from tritonx.dialects.ttng.tensor_memory import (
    TMEMAllocOp as TMEMAllocOp,
    TMEMCopyOp as TMEMCopyOp,
    TMEMLoadOp as TMEMLoadOp,
    TMEMStoreOp as TMEMStoreOp,
    TMEMSubSliceOp as TMEMSubSliceOp,
    TMEMWaitOp as TMEMWaitOp,
)
from tritonx.dialects.ttng.tma import (
    AsyncTMACopyGlobalToLocalOp as AsyncTMACopyGlobalToLocalOp,
    AsyncTMACopyLocalToGlobalOp as AsyncTMACopyLocalToGlobalOp,
    AsyncTMAGatherOp as AsyncTMAGatherOp,
    AsyncTMAReduceOp as AsyncTMAReduceOp,
    AsyncTMAScatterOp as AsyncTMAScatterOp,
    ReinterpretTensorDescOp as ReinterpretTensorDescOp,
    TensormapCreateOp as TensormapCreateOp,
    TensormapFenceproxyAcquireOp as TensormapFenceproxyAcquireOp,
    TMAStoreWaitOp as TMAStoreWaitOp,
)
from tritonx.dialects.ttng.warp_group_dot import (
    WarpGroupDotOp as WarpGroupDotOp,
    WarpGroupDotWaitOp as WarpGroupDotWaitOp,
)

DIALECT = collect_dialect("ttng", globals(), vars(retired_ops), vars(tensor_memory_encodings))

predicate_patterns.RULES.attach()
