"""A reference interpreter on NumPy, and a check that two modules compute the same."""

try:
    import ml_dtypes
    import numpy
except ImportError as missing:
    raise ModuleNotFoundError(
        f"the interpreter needs {missing.name}; "
        'in a checkout of tritonx, run: pip install ".[check]"',
        name=missing.name,
    ) from None

from tritonx.interpreter.checking import check
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.launch import run_kernel
from tritonx.interpreter.results import CheckResult, Difference, Observation, Verdict

__all__ = [
    "CheckResult",
    "Difference",
    "InterpreterError",
    "Observation",
    "Verdict",
    "check",
    "run_kernel",
]
