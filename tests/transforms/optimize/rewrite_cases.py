"""Small kernels of the form `(x, y, n, width)`, the pipelines to try on them, and edge sizes."""

from itertools import product
from pathlib import Path

import numpy as np

import tritonx

KERNELS = {path.stem: path.read_text() for path in Path(__file__).parent.glob("kernels/*.ttir")}
AFTERWARDS = "triton-simplify-indices,triton-sink-splats"
PIPELINES = (
    "triton-optimize",
    f"triton-version-scalars,{AFTERWARDS}",
    f"triton-version-scalars{{arguments=3 values=32}},triton-peel-masks,{AFTERWARDS}",
    f"triton-peel-masks,{AFTERWARDS},triton-unroll-loads{{factor=3}}",
    "triton-widen-products,triton-fuse-reductions,triton-pipeline-loads",
)
# Nothing, one, and each side of the tiles of 2 to 64 elements and of the multiples.
SIZES = [*product((-5, 0, 1, 3, 4, 63, 64, 65, 129), (-40, 0, 1, 15, 16, 17, 32, 33, 100))][::2]
GRID, ELEMENTS = 3, 4096


def rewritten(name, pipeline):
    return tritonx.to_text(tritonx.run(tritonx.parse(KERNELS[name]), pipeline))


def changed_cases():
    return [
        (name, pipeline)
        for name, pipeline in product(sorted(KERNELS), PIPELINES)
        if rewritten(name, pipeline) != rewritten(name, [])
    ]


def sizes_for(name):
    """Without a division by zero, or an index before the tensor."""
    return [(n, w) for n, w in SIZES if w > 0 or name not in ("regroup", "rolled")]


def inputs(seed):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(seed).integers(-4, 5, ELEMENTS).astype(np.float32)
