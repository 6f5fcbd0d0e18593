"""Each pointer argument has a range of addresses to itself, and points at the middle of it."""

from tritonx.interpreter.numbers import Array

_RANGE_BITS = 40
_MIDDLE = 1 << (_RANGE_BITS - 1)


def base_of(argument: int) -> int:
    return (argument + 1) << _RANGE_BITS


def argument_at(addresses: Array) -> Array:
    return ((addresses + _MIDDLE) >> _RANGE_BITS) - 1


def offset_at(addresses: Array) -> Array:
    """In bytes from the argument."""
    return addresses - base_of(argument_at(addresses))


SCRATCH = base_of(-2)
"""Where the memory starts that a kernel allocates for itself."""
