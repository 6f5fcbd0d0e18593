"""Prints a module as Triton does."""

from xdsl.ir import Operation

from tritonx.dialects.adoption import adopted
from tritonx.ir.text.writer import Writer


def print_module(
    module: Operation, *, generic: bool = False, locations: bool = False, aliases: bool = True
) -> str:
    """With `locations`, values are named after their Python variables, as in Triton's cache."""
    with adopted(module, strict=False):
        return Writer(generic=generic, locations=locations, aliases=aliases).document(module)
