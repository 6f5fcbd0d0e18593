"""`ttg`: layouts, shared memory and warps, for any GPU."""

from tritonx.dialects import encodings
from tritonx.dialects.context import collect_dialect
from tritonx.dialects.encodings import memory, shared, shared_linear
from tritonx.dialects.ttg import buffer_patterns, conversion_patterns, retired_ops
from tritonx.dialects.ttg.local_memory import (
    GlobalScratchAllocOp as GlobalScratchAllocOp,
    LocalAllocOp as LocalAllocOp,
    LocalAtomicScatterRMWOp as LocalAtomicScatterRMWOp,
    LocalDeallocOp as LocalDeallocOp,
    LocalGatherOp as LocalGatherOp,
    LocalLoadOp as LocalLoadOp,
    LocalScatterOp as LocalScatterOp,
    LocalStoreOp as LocalStoreOp,
)
from tritonx.dialects.ttg.pipelining import (
    MaskOp as MaskOp,
    MaskReturnOp as MaskReturnOp,
    PredicateStageOp as PredicateStageOp,
)
from tritonx.dialects.ttg.registers import (
    ConvertLayoutOp as ConvertLayoutOp,
    Fp4ToFpOp as Fp4ToFpOp,
    InlineAsmOp as InlineAsmOp,
)
from tritonx.dialects.ttg.synchronization import (
    AsyncCommitGroupOp as AsyncCommitGroupOp,
    AsyncCopyGlobalToLocalOp as AsyncCopyGlobalToLocalOp,
    AsyncWaitOp as AsyncWaitOp,
    BarrierOp as BarrierOp,
)
from tritonx.dialects.ttg.types import AsyncTokenType as AsyncTokenType, MemDescType as MemDescType
from tritonx.dialects.ttg.views import (
    MemDescIndexOp as MemDescIndexOp,
    MemDescReinterpretOp as MemDescReinterpretOp,
    MemDescReshapeOp as MemDescReshapeOp,
    MemDescSubsliceOp as MemDescSubsliceOp,
    MemDescTransOp as MemDescTransOp,
)
from tritonx.dialects.ttg.warps import (
    WarpIdOp as WarpIdOp,
    WarpReturnOp as WarpReturnOp,
    WarpSpecializeOp as WarpSpecializeOp,
    WarpSpecializePartitionsOp as WarpSpecializePartitionsOp,
    WarpYieldOp as WarpYieldOp,
)

DIALECT = collect_dialect(
    "ttg", globals(), vars(retired_ops), *map(vars, (encodings, memory, shared, shared_linear))
)

buffer_patterns.RULES.attach()
conversion_patterns.RULES.attach()
