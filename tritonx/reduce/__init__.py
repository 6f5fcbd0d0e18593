"""Shrinks a module while it fails in the same way.

failures   what it means to fail, and to fail in the same way
editor     edits that keep a module valid, by turning values into arguments and results
structure  reductions that remove functions, ops, loops, branches and operands
tensors    reductions of shapes and layouts
search     tries the reductions, on large parts of the module first
"""
