"""MLIR's `cf` dialect: branches between blocks."""

from tritonx.dialects.cf import branch_patterns
from tritonx.dialects.cf.jumps import AssertOp, BranchOp, CondBranchOp, SwitchOp
from tritonx.dialects.context import collect_dialect
from tritonx.ir.edges import Edge

__all__ = ["AssertOp", "BranchOp", "CondBranchOp", "Edge", "SwitchOp"]

DIALECT = collect_dialect("cf", globals())
branch_patterns.RULES.attach()
