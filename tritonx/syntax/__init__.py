"""Whole modules: their context, reading, verifying and printing."""
