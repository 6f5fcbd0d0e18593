"""Softmax along the rows of a matrix, ROWS rows at a time."""

import triton
import triton.language as tl

SIGNATURE = {"X": "*fp32", "Y": "*fp32", "width": "i32"}
CONSTANTS = {"ROWS": 4, "BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def softmax(X, Y, width, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    cols = tl.arange(0, BLOCK)
    offsets = rows[:, None] * width + cols[None, :]
    inside = cols[None, :] < width
    x = tl.load(X + offsets, mask=inside, other=float("-inf"))
    weights = tl.exp(x - tl.max(x, 1)[:, None])
    tl.store(Y + offsets, weights / tl.sum(weights, 1)[:, None], mask=inside)
