"""C = A @ B.T through tensor descriptors, by a few programs that each make many tiles.

For sm100, Triton gives the loads, the products and the stores to separate partitions of warps.
"""

import triton
import triton.language as tl

SIGNATURE = {"A": "*fp16", "B": "*fp16", "C": "*fp16", "m": "i32", "n": "i32", "k": "i32"}
CONSTANTS = {"BLOCK": 128, "BLOCK_K": 64, "PROGRAMS": 4}
OPTIONS = {"num_warps": 4, "num_stages": 3}


@triton.jit
def persistent_matmul(
    A, B, C, m, n, k, BLOCK: tl.constexpr, BLOCK_K: tl.constexpr, PROGRAMS: tl.constexpr
):
    a = tl.make_tensor_descriptor(A, [m, k], [k, 1], [BLOCK, BLOCK_K])
    b = tl.make_tensor_descriptor(B, [n, k], [k, 1], [BLOCK, BLOCK_K])
    c = tl.make_tensor_descriptor(C, [m, n], [n, 1], [BLOCK, BLOCK])
    across = tl.cdiv(n, BLOCK)
    tiles = tl.cdiv(m, BLOCK) * across
    for tile in tl.range(tl.program_id(0), tiles, PROGRAMS, flatten=True, warp_specialize=True):
        row, col = tile // across * BLOCK, tile % across * BLOCK
        acc = tl.zeros([BLOCK, BLOCK], tl.float32)
        for start in range(0, k, BLOCK_K):
            acc = tl.dot(a.load([row, start]), b.load([col, start]).T, acc)
        c.store([row, col], acc.to(tl.float16))
