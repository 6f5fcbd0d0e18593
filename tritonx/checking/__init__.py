"""Whether two modules compute the same: chooses inputs, runs both, and compares the runs."""

import tritonx.interpreter  # First, since it says what to install if NumPy is missing.
from tritonx.checking.comparison import check
from tritonx.checking.results import CheckResult, Difference, Gap, Observation, Verdict

__all__ = ["CheckResult", "Difference", "Gap", "Observation", "Verdict", "check"]
