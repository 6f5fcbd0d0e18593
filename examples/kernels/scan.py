"""The recurrence h[t] = gate[t] * h[t - 1] + x[t] along each row, one BLOCK after another."""

import triton
import triton.language as tl

SIGNATURE = {"Gate": "*fp32", "X": "*fp32", "H": "*fp32", "length": "i32"}
CONSTANTS = {"ROWS": 4, "BLOCK": 256}
OPTIONS = {"num_warps": 4}


@triton.jit
def compose(gate_before, x_before, gate, x):
    return gate_before * gate, x_before * gate + x


@triton.jit
def scan(Gate, X, H, length, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    steps = tl.arange(0, BLOCK)
    state = tl.zeros([ROWS], tl.float32)
    for start in range(0, length, BLOCK):
        offsets = rows[:, None] * length + (start + steps)[None, :]
        pairs = tl.load(Gate + offsets), tl.load(X + offsets)
        gate, x = tl.associative_scan(pairs, 1, compose)
        h = gate * state[:, None] + x
        tl.store(H + offsets, h)
        state = tl.sum(tl.where(steps[None, :] == BLOCK - 1, h, 0.0), 1)
