"""When two numbers count as the same."""

from typing import NamedTuple

import ml_dtypes
import numpy as np

from tritonx.interpreter.numbers import Array, is_floating, unsigned

_FEW_LAST_BITS = {1: 0, 2: 2, 4: 16, 8: 16}
"""By the bytes of a float: a difference, in units of its last place, that rounding may explain."""


class Tolerance(NamedTuple):
    """As for `numpy.isclose`, relative to the first number. With none, all bits must agree."""

    rtol: float = 0
    atol: float = 0

    def for_rough_inputs(self) -> "Tolerance":
        """Where rounding errors can grow without limit, only NaNs and infinities must agree."""
        return self._replace(atol=float(np.finfo(np.float32).max)) if any(self) else self

    def differing(self, first: Array, second: Array) -> Array:
        """All NaNs are equal: hardware does not promise their sign or payload."""
        different = unsigned(first) != unsigned(second)
        if not is_floating(first.dtype) or not different.any():
            return different
        x, y = first.astype(np.float64), second.astype(np.float64)
        if not any(self):
            return different & ~(np.isnan(x) & np.isnan(y))
        close = np.isclose(y, x, self.rtol, self.atol, equal_nan=True)
        if first.itemsize == 1:
            close |= np.isfinite(x + y) & (np.abs(_rank(first) - _rank(second)) <= 1)
        return ~close


def _rank(floats: Array) -> Array:
    """How many 8-bit floats each is away from zero."""
    bits = unsigned(floats).astype(np.int16)
    return np.where(bits & 0x80, -(bits & 0x7F), bits)


def within_last_bits(first: Array, second: Array) -> bool:
    """A sum may cancel, so small elements are allowed the error of a typical one."""
    if not is_floating(first.dtype):
        return False
    rtol = float(ml_dtypes.finfo(first.dtype).eps) * _FEW_LAST_BITS[first.itemsize]
    sizes = np.abs(np.nan_to_num(np.ravel(first).astype(np.float64), posinf=0, neginf=0))
    tolerance = Tolerance(rtol, rtol * float(np.median(sizes)) or np.finfo(np.float64).tiny)
    return not tolerance.differing(first, second).any()
