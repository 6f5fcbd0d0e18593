"""MLIR's `rocdl` dialect: what AMD's back end leaves in TTGIR, and what its lowering emits."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.rocdl import compute, memory, scheduling, small_floats
from tritonx.dialects.rocdl.scheduling import (
    IglpOptOp,
    SBarrierOp,
    SchedBarrierOp,
    SchedGroupBarrierOp,
    SchedGroupMaskAttr,
    SetPrioOp,
)

__all__ = [
    "DIALECT",
    "IglpOptOp",
    "SBarrierOp",
    "SchedBarrierOp",
    "SchedGroupBarrierOp",
    "SchedGroupMaskAttr",
    "SetPrioOp",
]

DIALECT = collect_dialect(
    "rocdl",
    vars(scheduling),
    scheduling.FAMILIES,
    vars(compute),
    compute.FAMILIES,
    vars(memory),
    memory.FAMILIES,
    small_floats.CONVERSIONS,
)
