"""Prints a module as Triton does."""

from xdsl.ir import Operation

from tritonx.text.writer import Writer


def print_module(
    module: Operation, *, generic: bool = False, locations: bool = False, aliases: bool = True
) -> str:
    """With `locations`, values are named after their Python variables, as in Triton's cache."""
    return Writer(generic=generic, locations=locations, aliases=aliases).document(module)
