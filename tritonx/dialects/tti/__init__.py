"""`tti`: the ops that Triton's sanitizers add. Those that are not pure may have any effect."""

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.tti import global_accesses, local_checks

__all__ = ["DIALECT"]

DIALECT = collect_dialect(
    "tti", vars(global_accesses), global_accesses.FAMILIES, vars(local_checks), local_checks.LOCKS
)
