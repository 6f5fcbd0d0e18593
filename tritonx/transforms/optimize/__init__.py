"""Rewrites of TTIR that make kernels faster, each a pass of its own.

    versioning.py    a guarded copy of the kernel that knows more about its scalar arguments
    peeling.py       full tiles run without their mask
    indices.py       unsigned and narrow divisions; one multiplication for both halves of a product
    splats.py        a scalar is carried in place of a tensor of equal elements
    exponentials.py  one exponential in an online softmax
    softmax.py       an online softmax rescales once for several tiles
    maxima.py        a reduction takes its maximum in one op
    reuse.py         a masked load takes what an earlier load has read
    reductions.py    independent reductions share their barriers
    loops.py         unrolling and pipelining
    evictions.py     loads lose their eviction policies
    fast_math.py     approximate math, the only one that changes results

The first two put their conditions into one guard (`fast_path.py`), and the later ones then find
what it proves through the analysis of integer ranges. Most of them also make some kernels slower.
So `rules.py` applies each only where it has always paid, and the tuner times the rest.
"""
