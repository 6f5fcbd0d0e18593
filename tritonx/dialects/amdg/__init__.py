"""`amdg`: the ops that Triton's AMD back end adds to TTGIR."""

from tritonx.dialects.amdg import (
    buffers,
    concat_patterns,
    data_mover,
    masked,
    older_forms,
    registers,
    synchronization,
)
from tritonx.dialects.context import collect_dialect
from tritonx.dialects.ttg import retired_ops

DIALECT = collect_dialect(
    "amdg", *map(vars, (buffers, data_mover, masked, registers, synchronization, retired_ops))
)

concat_patterns.RULES.attach()
