"""The ops that multiply matrices, by name, so that asking does not load their dialects."""

ASYNC_DOTS = frozenset(("ttng.warp_group_dot", "ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled"))
"""These may read their operands from shared memory while the program goes on."""

DOTS = frozenset(("tt.dot", "tt.dot_scaled")) | ASYNC_DOTS
