"""Whether two modules compute the same: chooses inputs, runs both, and compares the runs."""

from tritonx.checking.comparison import check
from tritonx.checking.results import CheckResult, Difference, Observation, Verdict

__all__ = ["CheckResult", "Difference", "Observation", "Verdict", "check"]
