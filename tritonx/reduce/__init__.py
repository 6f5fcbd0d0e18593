"""Shrinks a module while it fails in the same way.

failures.py       what it means to fail, and to fail in the same way
editor.py         edits that keep a module valid, by turning values into arguments and results
structure.py      reductions of functions, ops, operands and attributes
control_flow.py   reductions of loops, branches and jumps
tensors.py        reductions of shapes and layouts
search.py         tries the reductions, on large parts of the module first
"""
