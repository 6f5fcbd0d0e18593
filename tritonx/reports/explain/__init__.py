"""Why each layout conversion of a module is there, and what it costs."""

from tritonx.reports.explain.conversions import Blame, Explanation, Layout, explain

__all__ = ["Blame", "Explanation", "Layout", "explain"]
