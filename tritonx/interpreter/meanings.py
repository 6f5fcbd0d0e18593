"""What each op means, by its name. The interpreter supports exactly these."""

from tritonx.interpreter import (
    aggregates,
    amd,
    control,
    descriptors,
    dots,
    elementwise,
    external,
    global_memory,
    shared,
    synchronization,
    tensor_cores,
    tensors,
)

_PARTS = (
    *(aggregates, amd, control, descriptors, dots, elementwise, external),
    *(global_memory, shared, synchronization, tensor_cores, tensors),
)
MEANINGS = {name: meaning for part in _PARTS for name, meaning in part.MEANINGS.items()}

OUTPUTS = frozenset(
    (
        *("tt.store", "tt.atomic_store", "tt.atomic_rmw", "tt.atomic_cas", "tt.print"),
        *("tt.descriptor_store", "tt.descriptor_scatter", "tt.descriptor_reduce"),
        *("ttng.async_tma_copy_local_to_global", "ttng.async_tma_scatter", "ttng.async_tma_reduce"),
        *("amdg.buffer_store", "amdg.buffer_atomic_rmw", "amdg.buffer_atomic_cas"),
    )
)
"""The ops that give a kernel's output."""
