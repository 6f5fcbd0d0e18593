"""Prints a module as Triton does."""

from xdsl.ir import Operation

from tritonx.dialects.adoption import adopted
from tritonx.ir.collector import collector_paused
from tritonx.ir.text.writer import Writer
from tritonx.ir.verifier import find_fault


@collector_paused()
def print_module(
    module: Operation, *, generic: bool = False, locations: bool = False, aliases: bool = True
) -> str:
    """With `locations`, values are named after their Python variables, as in Triton's cache.

    Invalid IR that an op's own syntax cannot express is printed in generic form.
    """
    with adopted(module, strict=False):
        try:
            return Writer(generic=generic, locations=locations, aliases=aliases).document(module)
        except Exception:
            if find_fault(module) is None:
                raise
            return Writer(generic=True, locations=locations, aliases=aliases).document(module)
