"""Layer normalisation of ROWS rows at a time, which also saves each row's mean."""

import triton
import triton.language as tl

SIGNATURE = {
    "X": "*fp16",
    "Scale": "*fp32",
    "Shift": "*fp32",
    "Y": "*fp16",
    "Mean": "*fp32",
    "width": "i32",
}
CONSTANTS = {"ROWS": 4, "BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def layer_norm(X, Scale, Shift, Y, Mean, width, ROWS: tl.constexpr, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    cols = tl.arange(0, BLOCK)
    offsets = rows[:, None] * width + cols[None, :]
    inside = cols < width
    x = tl.load(X + offsets, mask=inside[None, :], other=0.0).to(tl.float32)
    mean = tl.sum(x, 1) / width
    centred = tl.where(inside[None, :], x - mean[:, None], 0.0)
    variance = tl.sum(centred * centred, 1) / width
    scale = tl.load(Scale + cols, mask=inside)
    shift = tl.load(Shift + cols, mask=inside)
    y = centred * tl.rsqrt(variance + 1e-5)[:, None] * scale[None, :] + shift[None, :]
    tl.store(Y + offsets, y.to(tl.float16), mask=inside[None, :])
    tl.store(Mean + rows, mean)
