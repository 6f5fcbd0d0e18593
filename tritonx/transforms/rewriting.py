"""The public edit for patterns. It is defined with the others, in `tritonx.rewrite.edits`."""

from tritonx.rewrite.edits import replace

__all__ = ["replace"]
