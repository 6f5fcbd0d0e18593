"""`tt`: tensors, pointers and the ops of a Triton kernel."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.tt import view_and_mask_patterns
from tritonx.dialects.tt.attributes import CachePolicyAttr
from tritonx.dialects.tt.descriptors import (
    DescriptorGatherOp,
    DescriptorLoadOp,
    DescriptorReduceOp,
    DescriptorScatterOp,
    DescriptorStoreOp,
    MakeTensorDescOp,
)
from tritonx.dialects.tt.dots import DotOp, DotScaledOp
from tritonx.dialects.tt.elementwise import (
    AddPtrOp,
    ApproxDivFOp,
    BitcastOp,
    ClampFOp,
    ElementwiseInlineAsmOp,
    ExternElementwiseOp,
    FpToFpOp,
    IntToPtrOp,
    MulhiUIOp,
    PreciseDivFOp,
    PreciseSqrtOp,
    PtrToIntOp,
)
from tritonx.dialects.tt.memory import (
    AtomicCASOp,
    AtomicLoadOp,
    AtomicPollOp,
    AtomicRMWOp,
    AtomicStoreOp,
    GridDependencyLaunchDependentsOp,
    GridDependencyWaitOp,
    LoadOp,
    StoreOp,
)
from tritonx.dialects.tt.program import (
    AssertOp,
    CallOp,
    FuncOp,
    GetNumProgramsOp,
    GetProgramIdOp,
    PrintOp,
    ReturnOp,
)
from tritonx.dialects.tt.reductions import (
    GatherOp,
    HistogramOp,
    MapElementwiseOp,
    MapElementwiseReturnOp,
    ReduceOp,
    ReduceReturnOp,
    ScanOp,
    ScanReturnOp,
)
from tritonx.dialects.tt.shapes import (
    BroadcastOp,
    CatOp,
    ExpandDimsOp,
    JoinOp,
    MakeRangeOp,
    ReshapeOp,
    SplatOp,
    SplitOp,
    TransOp,
    UnsplatOp,
)
from tritonx.dialects.tt.types import PointerType, TensorDescType
from tritonx.dialects.versions import block_pointers

DIALECT = collect_dialect("tt", globals(), vars(block_pointers))

__all__ = [
    "DIALECT",
    "AddPtrOp",
    "ApproxDivFOp",
    "AssertOp",
    "AtomicCASOp",
    "AtomicLoadOp",
    "AtomicPollOp",
    "AtomicRMWOp",
    "AtomicStoreOp",
    "BitcastOp",
    "BroadcastOp",
    "CachePolicyAttr",
    "CallOp",
    "CatOp",
    "ClampFOp",
    "DescriptorGatherOp",
    "DescriptorLoadOp",
    "DescriptorReduceOp",
    "DescriptorScatterOp",
    "DescriptorStoreOp",
    "DotOp",
    "DotScaledOp",
    "ElementwiseInlineAsmOp",
    "ExpandDimsOp",
    "ExternElementwiseOp",
    "FpToFpOp",
    "FuncOp",
    "GatherOp",
    "GetNumProgramsOp",
    "GetProgramIdOp",
    "GridDependencyLaunchDependentsOp",
    "GridDependencyWaitOp",
    "HistogramOp",
    "IntToPtrOp",
    "JoinOp",
    "LoadOp",
    "MakeRangeOp",
    "MakeTensorDescOp",
    "MapElementwiseOp",
    "MapElementwiseReturnOp",
    "MulhiUIOp",
    "PointerType",
    "PreciseDivFOp",
    "PreciseSqrtOp",
    "PrintOp",
    "PtrToIntOp",
    "ReduceOp",
    "ReduceReturnOp",
    "ReshapeOp",
    "ReturnOp",
    "ScanOp",
    "ScanReturnOp",
    "SplatOp",
    "SplitOp",
    "StoreOp",
    "TensorDescType",
    "TransOp",
    "UnsplatOp",
]

view_and_mask_patterns.RULES.attach()
