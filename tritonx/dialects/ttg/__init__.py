"""`ttg`: layouts, shared memory and warps, for any GPU."""

from tritonx.dialects import encodings
from tritonx.dialects.context import collect_dialect
from tritonx.dialects.encodings import memory, shared, shared_linear
from tritonx.dialects.ttg import buffer_patterns, conversion_patterns, retired_ops
from tritonx.dialects.ttg.local_memory import (
    GlobalScratchAllocOp,
    LocalAllocOp,
    LocalAtomicScatterRMWOp,
    LocalDeallocOp,
    LocalGatherOp,
    LocalLoadOp,
    LocalScatterOp,
    LocalStoreOp,
)
from tritonx.dialects.ttg.pipelining import MaskOp, MaskReturnOp, PredicateStageOp
from tritonx.dialects.ttg.registers import ConvertLayoutOp, Fp4ToFpOp, InlineAsmOp
from tritonx.dialects.ttg.synchronization import (
    AsyncCommitGroupOp,
    AsyncCopyGlobalToLocalOp,
    AsyncWaitOp,
    BarrierOp,
)
from tritonx.dialects.ttg.types import AsyncTokenType, MemDescType
from tritonx.dialects.ttg.views import (
    MemDescIndexOp,
    MemDescReinterpretOp,
    MemDescReshapeOp,
    MemDescSubsliceOp,
    MemDescTransOp,
)
from tritonx.dialects.ttg.warps import (
    WarpIdOp,
    WarpReturnOp,
    WarpSpecializeOp,
    WarpSpecializePartitionsOp,
    WarpYieldOp,
)

DIALECT = collect_dialect(
    "ttg", globals(), vars(retired_ops), *map(vars, (encodings, memory, shared, shared_linear))
)

__all__ = [
    "DIALECT",
    "AsyncCommitGroupOp",
    "AsyncCopyGlobalToLocalOp",
    "AsyncTokenType",
    "AsyncWaitOp",
    "BarrierOp",
    "ConvertLayoutOp",
    "Fp4ToFpOp",
    "GlobalScratchAllocOp",
    "InlineAsmOp",
    "LocalAllocOp",
    "LocalAtomicScatterRMWOp",
    "LocalDeallocOp",
    "LocalGatherOp",
    "LocalLoadOp",
    "LocalScatterOp",
    "LocalStoreOp",
    "MaskOp",
    "MaskReturnOp",
    "MemDescIndexOp",
    "MemDescReinterpretOp",
    "MemDescReshapeOp",
    "MemDescSubsliceOp",
    "MemDescTransOp",
    "MemDescType",
    "PredicateStageOp",
    "WarpIdOp",
    "WarpReturnOp",
    "WarpSpecializeOp",
    "WarpSpecializePartitionsOp",
    "WarpYieldOp",
]

buffer_patterns.RULES.attach()
conversion_patterns.RULES.attach()
