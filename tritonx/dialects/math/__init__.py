"""MLIR's `math` dialect, on scalars and on tensors with encodings."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.math import constant_folds
from tritonx.dialects.math.operators import *

DIALECT = collect_dialect("math", globals())
constant_folds.RULES.attach()
