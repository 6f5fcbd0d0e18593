"""`tt`: tensors, pointers and the ops of a Triton kernel."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.tt import block_pointers, view_and_mask_patterns
from tritonx.dialects.tt.attributes import CachePolicyAttr as CachePolicyAttr
from tritonx.dialects.tt.descriptors import (
    DescriptorGatherOp as DescriptorGatherOp,
    DescriptorLoadOp as DescriptorLoadOp,
    DescriptorReduceOp as DescriptorReduceOp,
    DescriptorScatterOp as DescriptorScatterOp,
    DescriptorStoreOp as DescriptorStoreOp,
    MakeTensorDescOp as MakeTensorDescOp,
)
from tritonx.dialects.tt.dots import DotOp as DotOp, DotScaledOp as DotScaledOp
from tritonx.dialects.tt.elementwise import (
    AddPtrOp as AddPtrOp,
    ApproxDivFOp as ApproxDivFOp,
    BitcastOp as BitcastOp,
    ClampFOp as ClampFOp,
    ElementwiseInlineAsmOp as ElementwiseInlineAsmOp,
    ExternElementwiseOp as ExternElementwiseOp,
    FpToFpOp as FpToFpOp,
    IntToPtrOp as IntToPtrOp,
    MulhiUIOp as MulhiUIOp,
    PreciseDivFOp as PreciseDivFOp,
    PreciseSqrtOp as PreciseSqrtOp,
    PtrToIntOp as PtrToIntOp,
)
from tritonx.dialects.tt.memory import (
    AtomicCASOp as AtomicCASOp,
    AtomicLoadOp as AtomicLoadOp,
    AtomicPollOp as AtomicPollOp,
    AtomicRMWOp as AtomicRMWOp,
    AtomicStoreOp as AtomicStoreOp,
    GridDependencyLaunchDependentsOp as GridDependencyLaunchDependentsOp,
    GridDependencyWaitOp as GridDependencyWaitOp,
    LoadOp as LoadOp,
    StoreOp as StoreOp,
)
from tritonx.dialects.tt.program import (
    AssertOp as AssertOp,
    CallOp as CallOp,
    FuncOp as FuncOp,
    GetNumProgramsOp as GetNumProgramsOp,
    GetProgramIdOp as GetProgramIdOp,
    PrintOp as PrintOp,
    ReturnOp as ReturnOp,
)
from tritonx.dialects.tt.reductions import (
    GatherOp as GatherOp,
    HistogramOp as HistogramOp,
    MapElementwiseOp as MapElementwiseOp,
    MapElementwiseReturnOp as MapElementwiseReturnOp,
    ReduceOp as ReduceOp,
    ReduceReturnOp as ReduceReturnOp,
    ScanOp as ScanOp,
    ScanReturnOp as ScanReturnOp,
)
from tritonx.dialects.tt.shapes import (
    BroadcastOp as BroadcastOp,
    CatOp as CatOp,
    ExpandDimsOp as ExpandDimsOp,
    JoinOp as JoinOp,
    MakeRangeOp as MakeRangeOp,
    ReshapeOp as ReshapeOp,
    SplatOp as SplatOp,
    SplitOp as SplitOp,
    TransOp as TransOp,
    UnsplatOp as UnsplatOp,
)
from tritonx.dialects.tt.types import PointerType as PointerType, TensorDescType as TensorDescType

DIALECT = collect_dialect("tt", globals(), vars(block_pointers))

view_and_mask_patterns.RULES.attach()
