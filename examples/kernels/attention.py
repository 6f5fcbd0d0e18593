"""Causal attention with an online softmax. Each program makes BLOCK_M rows of one head."""

import triton
import triton.language as tl

SIGNATURE = {"Q": "*fp16", "K": "*fp16", "V": "*fp16", "Out": "*fp16", "length": "i32"}
CONSTANTS = {"BLOCK_M": 128, "BLOCK_N": 64, "DIM": 64}
OPTIONS = {"num_warps": 4, "num_stages": 3}


@triton.jit
def attention(
    Q, K, V, Out, length, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, DIM: tl.constexpr
):
    first_row = tl.program_id(0) * BLOCK_M
    head = tl.program_id(1) * length * DIM
    rows = first_row + tl.arange(0, BLOCK_M)
    dims = tl.arange(0, DIM)
    q = tl.load(Q + head + rows[:, None] * DIM + dims[None, :])

    top = tl.full([BLOCK_M], float("-inf"), tl.float32)
    total = tl.zeros([BLOCK_M], tl.float32)
    acc = tl.zeros([BLOCK_M, DIM], tl.float32)
    for start in range(0, first_row + BLOCK_M, BLOCK_N):
        cols = start + tl.arange(0, BLOCK_N)
        k = tl.load(K + head + cols[None, :] * DIM + dims[:, None])
        scores = tl.dot(q, k) * DIM**-0.5
        scores = tl.where(rows[:, None] >= cols[None, :], scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights = tl.exp(scores - new_top[:, None])
        decay = tl.exp(top - new_top)
        total = total * decay + tl.sum(weights, 1)
        v = tl.load(V + head + cols[:, None] * DIM + dims[None, :])
        acc = tl.dot(weights.to(tl.float16), v, acc * decay[:, None])
        top = new_top

    out = (acc / total[:, None]).to(tl.float16)
    tl.store(Out + head + rows[:, None] * DIM + dims[None, :], out)
