"""Finds rewrites that change how precisely a GPU computes, which the interpreter cannot show.

It rounds every function and every dot correctly, so `tf32` is as good as `ieee` to it.
"""

import re
from collections import Counter
from typing import NamedTuple

from xdsl.dialects.builtin import f32
from xdsl.ir import Operation

from tritonx.dialects import tt
from tritonx.dialects.dots import DOTS
from tritonx.dialects.tt.attributes import INPUT_PRECISION
from tritonx.interpreter.checker.sources import Kernel
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.machine import attribute
from tritonx.ir.locations import position_of
from tritonx.ir.types import element_of, is_float

_TF32_ERROR = 1e-3
"""Relative: it keeps 10 bits of each operand."""
_APPROXIMATE_ERROR = 1e-6
"""Relative: NVIDIA's approximate instructions are good to a few last bits of an f32."""
_FUNCTION = re.compile(
    r"(?:\w+\.|__[a-z]+_)?(?:fast_|precise_|approx_)?(.+?)f*(?:_f\d\d|_r[nzud])?"
)
_OTHER_NAMES = {"fdivide": "div", "fdiv": "div", "fsqrt": "sqrt", "frsqrt": "rsqrt"}
_ALWAYS_EXACT = frozenset(("floor", "ceil", "trunc", "round", "fma", "copysign"))


class _Method(NamedTuple):
    function: str
    way: str
    """One of the ways to compute it, whose last bits differ."""


def _method_of(op: Operation) -> _Method | None:
    if op.name in DOTS:
        operand = op.operands[0].type
        if getattr(operand, "element_type", None) != f32:
            return None
        precision = attribute(op, "inputPrecision")
        is_tf32 = precision is None or INPUT_PRECISION.word(precision).startswith("tf32")
        return _Method("dot", "tf32" if is_tf32 else "ieee")
    if len(op.results) != 1 or not is_float(element_of(op.results[0].type)):
        return None
    name = op.symbol.data if isinstance(op, tt.ExternElementwiseOp) else op.name
    if not (found := _FUNCTION.fullmatch(name)) or found[1] in _ALWAYS_EXACT:
        return None
    flags = sorted(getattr(attribute(op, "fastmath"), "flags", ()))
    way = f"{name} with fastmath<{','.join(flags)}>" if flags else name
    return _Method(_OTHER_NAMES.get(found[1], found[1]), way)


def changed_precision(
    before: Kernel, after: Kernel, tolerance: Tolerance
) -> InterpreterError | None:
    """A function that the second kernel computes in another way, unless the tolerance covers it."""
    old, new = (Counter(filter(None, map(_method_of, each.ops))) for each in (before, after))
    lost = old - new
    for op in after.ops:
        if (method := _method_of(op)) is None or new[method] <= old[method]:
            continue
        error = _TF32_ERROR if method.function == "dot" else _APPROXIMATE_ERROR
        replaced = [
            each.way for each in (lost if old[method] else old) if each.function == method.function
        ]
        if replaced and tolerance.rtol < error:
            message = (
                f"{method.way} stands for {replaced[0]}, which a GPU rounds otherwise; "
                f"an --rtol of {error:.0e} or more accepts that"
            )
            return InterpreterError(message, position_of(op.location))
    return None
