"""MLIR's `scf` dialect: structured loops and branches."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.scf import if_patterns, tie_patterns, while_patterns
from tritonx.dialects.scf.branches import ExecuteRegionOp, IfOp, IndexSwitchOp
from tritonx.dialects.scf.loops import ForOp, WhileOp
from tritonx.dialects.scf.terminators import ConditionOp, YieldOp

__all__ = ["ConditionOp", "ExecuteRegionOp", "ForOp", "IfOp", "IndexSwitchOp", "WhileOp", "YieldOp"]

FAST_PATH = "tritonx.fast_path"
"""The attribute of an `scf.if` whose first branch is a faster copy that nearly always runs."""

DIALECT = collect_dialect("scf", globals())

if_patterns.RULES.attach()
while_patterns.RULES.attach()
tie_patterns.RULES.attach()
