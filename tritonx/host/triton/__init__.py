"""Compiling with the installed Triton, and borrowing its passes. Nothing here patches it."""
