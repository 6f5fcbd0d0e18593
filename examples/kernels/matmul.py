"""C = relu(A @ B + bias) for row-major matrices whose sides are multiples of the blocks."""

import triton
import triton.language as tl

SIGNATURE = {"A": "*fp16", "B": "*fp16", "Bias": "*fp16", "C": "*fp16", "n": "i32", "k": "i32"}
CONSTANTS = {"BLOCK_M": 128, "BLOCK_N": 128, "BLOCK_K": 64}
OPTIONS = {"num_warps": 8, "num_stages": 3}


@triton.jit
def matmul(
    A, B, Bias, C, n, k, BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr
):
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)
    cols = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)
    inner = tl.arange(0, BLOCK_K)
    a_tile = A + rows[:, None] * k + inner[None, :]
    b_tile = B + inner[:, None] * n + cols[None, :]

    acc = tl.zeros([BLOCK_M, BLOCK_N], tl.float32)
    for _ in range(0, k, BLOCK_K):
        acc = tl.dot(tl.load(a_tile), tl.load(b_tile), acc)
        a_tile += BLOCK_K
        b_tile += BLOCK_K * n

    acc = tl.maximum(acc + tl.load(Bias + cols)[None, :], 0.0)
    tl.store(C + rows[:, None] * n + cols[None, :], acc.to(tl.float16))
