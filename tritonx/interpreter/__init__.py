"""A reference interpreter on NumPy."""

from importlib import import_module
from typing import TYPE_CHECKING

try:
    import ml_dtypes
    import numpy
except ImportError as missing:
    raise ModuleNotFoundError(
        f"the interpreter needs {missing.name}; "
        'in a checkout of tritonx, run: pip install ".[check]"',
        name=missing.name,
    ) from None

from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.launch import run_kernel

__all__ = [
    "CheckResult",
    "Difference",
    "Gap",
    "InterpreterError",
    "Observation",
    "Verdict",
    "check",
    "run_kernel",
]

# The checker's names were released here, and the checker imports this package.
if TYPE_CHECKING:
    from tritonx.checking import CheckResult, Difference, Gap, Observation, Verdict, check
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module("tritonx.checking"), name)
