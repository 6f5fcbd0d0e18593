"""Linear layouts: maps over GF(2) from hardware coordinates to tensor indices."""

from tritonx.linear.layout import LayoutError, LinearLayout

__all__ = ["LayoutError", "LinearLayout"]
