"""The xDSL `Context` in which Triton's IR is read."""

from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin

from tritonx.dialects import dialect_factories


def new_context(base: Context | None = None, *, allow_unregistered: bool = False) -> Context:
    """A context with tritonx's dialects, and with all the other ones that `base` knows.

    Where both have a dialect of one name, such as `arith`, tritonx's is used. `base` is unchanged.
    """
    context = Context(allow_unregistered or (base is not None and base.allow_unregistered))
    factories = {"builtin": lambda: Builtin, **dialect_factories()}
    for name, factory in factories.items():
        context.register_dialect(name, factory)
    if base is not None:
        for name in base.registered_dialect_names:
            if name not in factories:
                context.register_dialect(name, partial(base.get_dialect, name))
    return context
