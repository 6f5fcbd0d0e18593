"""The part of MLIR's `nvvm` dialect that Triton's lowering for NVIDIA emits."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.nvvm import attributes, exchange, registers, synchronization

DIALECT = collect_dialect(
    "nvvm",
    vars(attributes),
    vars(exchange),
    vars(synchronization),
    synchronization.WITHOUT_OPERANDS,
    registers.REGISTERS,
)
