"""What each op means, by its name. The interpreter supports exactly these."""

from tritonx.interpreter import (
    aggregates,
    control,
    dots,
    effects,
    elementwise,
    external,
    shared,
    tensors,
)

MEANINGS = {
    name: meaning
    for part in (aggregates, control, dots, effects, elementwise, external, shared, tensors)
    for name, meaning in part.MEANINGS.items()
}
