"""The part of MLIR's `nvvm` dialect that Triton's lowering for NVIDIA emits."""

from tritonx.dialects.nvvm import attributes, exchange, registers, synchronization
from tritonx.ir.operations import collect_dialect

DIALECT = collect_dialect(
    "nvvm",
    vars(attributes),
    vars(exchange),
    vars(synchronization),
    synchronization.WITHOUT_OPERANDS,
    registers.REGISTERS,
)
