"""Why a kernel is slow: its narrow accesses, its changes of layout, and its registers."""

from tritonx.reports.explain.registers import Registers
from tritonx.reports.explain.report import (
    Access,
    Blame,
    Explanation,
    Layout,
    Report,
    StagedChange,
    explain,
)

__all__ = [
    "Access",
    "Blame",
    "Explanation",
    "Layout",
    "Registers",
    "Report",
    "StagedChange",
    "explain",
]
