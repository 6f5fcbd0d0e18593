"""Each change of layout in a kernel: why it is there, what it costs, and what would remove it."""

from tritonx.reports.explain.report import Blame, Explanation, Layout, Report, StagedChange, explain

__all__ = ["Blame", "Explanation", "Layout", "Report", "StagedChange", "explain"]
