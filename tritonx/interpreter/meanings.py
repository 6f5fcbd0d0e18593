"""What each op means, by its name. The interpreter supports exactly these."""

from tritonx.interpreter import (
    aggregates,
    control,
    dots,
    elementwise,
    external,
    global_memory,
    shared,
    tensors,
)

MEANINGS = {
    name: meaning
    for part in (aggregates, control, dots, global_memory, elementwise, external, shared, tensors)
    for name, meaning in part.MEANINGS.items()
}
