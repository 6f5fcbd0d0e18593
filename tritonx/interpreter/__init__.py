"""A reference interpreter on NumPy, and the checker that compares two modules with it."""

try:
    import ml_dtypes
    import numpy
except ImportError as missing:
    raise ModuleNotFoundError(
        f"the interpreter needs {missing.name}; run: pip install numpy ml_dtypes",
        name=missing.name,
    ) from None

from tritonx.interpreter.checker.comparison import check
from tritonx.interpreter.checker.results import CheckResult, Difference, Gap, Observation, Verdict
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
