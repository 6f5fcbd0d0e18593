"""Real uses of `torch.compile`, Liger and FLA. Each returns a function that runs it once."""

import torch
import torch.nn.functional as F

WORKLOADS = {}
BF = torch.bfloat16


def workload(function):
    WORKLOADS[function.__name__] = function
    return function


def randn(*shape, dtype=BF, grad=False):
    return torch.randn(shape, device="cuda", dtype=dtype).requires_grad_(grad)


def both_ways(function, *inputs):
    def run():
        out = function(
            *[x.clone() if torch.is_tensor(x) and x.requires_grad else x for x in inputs]
        )
        outs = [
            o
            for o in (out if isinstance(out, (tuple, list)) else [out])
            if torch.is_tensor(o) and o.requires_grad
        ]
        if outs:
            torch.autograd.backward(outs, [torch.randn_like(o) for o in outs])

    return run


def compiled(function, *inputs):
    return both_ways(torch.compile(function, dynamic=False), *inputs)


def rms(x, w):
    return (x.float() * torch.rsqrt(x.float().pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * w


def rotate(x, cos, sin):
    a, b = x.chunk(2, -1)
    return x * cos + torch.cat((-b, a), -1) * sin


@workload
def inductor_rmsnorm():
    return compiled(
        lambda x, y, w: rms(x + y, w),
        randn(8192, 4096, grad=True),
        randn(8192, 4096),
        randn(4096, grad=True),
    )


@workload
def inductor_qknorm_rope():
    def f(q, w, c, s):
        return rotate(rms(q, w).transpose(1, 2), c, s).contiguous()

    return compiled(
        f,
        randn(4, 2048, 32, 128, grad=True),
        randn(128, grad=True),
        randn(2048, 128),
        randn(2048, 128),
    )


@workload
def inductor_layernorm():
    def f(x, y, w, b):
        return F.layer_norm(F.dropout(x, 0.1) + y, (768,), w, b)

    return compiled(
        f,
        randn(32768, 768, grad=True),
        randn(32768, 768, dtype=torch.float),
        randn(768, dtype=torch.float, grad=True),
        randn(768, dtype=torch.float, grad=True),
    )


@workload
def inductor_softmax():
    def f(x, m):
        return torch.softmax(x.float() * 0.125 + m, -1).to(BF)

    return compiled(
        f, randn(16, 12, 512, 512, grad=True), randn(16, 1, 512, 512, dtype=torch.float)
    )


@workload
def inductor_cross_entropy():
    return compiled(
        lambda x, t: F.cross_entropy(x.float(), t),
        randn(2048, 32000, grad=True),
        torch.randint(32000, (2048,), device="cuda"),
    )


@workload
def inductor_batchnorm_pool():
    net = torch.nn.Sequential(
        torch.nn.BatchNorm2d(64), torch.nn.ReLU(), torch.nn.MaxPool2d(3, 2, 1)
    ).cuda()
    return compiled(
        net, randn(32, 64, 112, 112).contiguous(memory_format=torch.channels_last).requires_grad_()
    )


@workload
def inductor_convnext():
    def f(x, w, b):
        return F.gelu(F.layer_norm(x.permute(0, 2, 3, 1), (192,), w, b))

    return compiled(
        f, randn(128, 192, 28, 28, grad=True), randn(192, grad=True), randn(192, grad=True)
    )


@workload
def inductor_fp8():
    def f(x):
        g = x.view(8192, 32, 128).float()
        s = g.abs().amax(-1, keepdim=True).clamp(min=1e-6) / 448
        c = x.float().abs().amax(0, keepdim=True).clamp(min=1e-6) / 448
        return (
            (g / s).to(torch.float8_e4m3fn),
            s,
            (x.float() / c).to(torch.float8_e4m3fn).t().contiguous(),
        )

    return compiled(f, randn(8192, 4096))


@workload
def inductor_router():
    def f(x, p):
        v, i = torch.sort(torch.softmax(x.float(), -1), dim=-1, descending=True)
        return v[:, :8] / v[:, :8].sum(-1, keepdim=True), i[:, :8].contiguous(), torch.cumsum(p, -1)

    return compiled(f, randn(65536, 64), randn(8192, 1024, dtype=torch.float))


@workload
def inductor_flex():
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    mask = create_block_mask(lambda b, h, q, k: q >= k, None, None, 2048, 2048)
    return compiled(
        lambda q, k, v: flex_attention(q, k, v, block_mask=mask),
        *(randn(2, 16, 2048, 64, grad=True) for _ in range(3)),
    )


def liger():
    import liger_kernel.transformers.functional as L

    return L


def several(*runs):
    def run():
        for each in runs:
            try:
                each()
            except Exception as error:  # The libraries refuse some cards and versions of Triton.
                print("skipped:", repr(error)[:300], flush=True)

    return run


@workload
def liger_norms():
    L = liger()
    return several(
        both_ways(L.liger_rms_norm, randn(8192, 4096, grad=True), randn(4096, grad=True), 1e-6),
        both_ways(L.liger_rms_norm, randn(262144, 128, grad=True), randn(128, grad=True), 1e-6),
        both_ways(
            L.liger_layer_norm,
            randn(16384, 1024, grad=True),
            randn(1024, grad=True),
            randn(1024, grad=True),
            1e-6,
        ),
    )


@workload
def liger_misc():
    L = liger()
    q, k = (randn(4, 2048, n, 128).transpose(1, 2).requires_grad_() for n in (32, 8))
    return several(
        both_ways(L.liger_rope, q, k, randn(1, 2048, 128), randn(1, 2048, 128)),
        both_ways(L.liger_swiglu, randn(4096, 11008, grad=True), randn(4096, 11008, grad=True)),
        both_ways(
            L.liger_cross_entropy,
            randn(2048, 32000, grad=True),
            torch.randint(32000, (2048,), device="cuda"),
        ),
        both_ways(
            L.liger_group_norm,
            randn(64, 64, 2048, grad=True, dtype=torch.float),
            randn(64, grad=True, dtype=torch.float),
            randn(64, grad=True, dtype=torch.float),
            64,
            16,
            1e-6,
        ),
    )


def qkv(grad, B=4, T=4096, H=16, D=128):
    return [F.normalize(randn(B, T, H, D), dim=-1).requires_grad_(grad) for _ in range(3)]


@workload
def fla_gated_delta():
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule

    return both_ways(
        chunk_gated_delta_rule,
        *qkv(False),
        F.logsigmoid(randn(4, 4096, 16, dtype=torch.float) + 3),
        randn(4, 4096, 16).sigmoid(),
    )


@workload
def fla_gla():
    from fla.ops.gla import chunk_gla

    return both_ways(chunk_gla, *qkv(False), F.logsigmoid(randn(4, 4096, 16, 128) + 3))


@workload
def fla_linear():
    from fla.ops.simple_gla import chunk_simple_gla

    return both_ways(chunk_simple_gla, *qkv(True))


@workload
def fla_modules():
    from fla.modules import FusedRMSNormGated, L2Norm, RotaryEmbedding, ShortConvolution

    def x(*shape):
        return randn(*shape, grad=True)

    return several(
        both_ways(FusedRMSNormGated(128).cuda().to(BF), x(4, 4096, 16, 128), x(4, 4096, 16, 128)),
        both_ways(L2Norm(), x(4, 4096, 16, 128)),
        both_ways(RotaryEmbedding(128).cuda(), randn(4, 4096, 16, 128), randn(4, 4096, 16, 128)),
        both_ways(ShortConvolution(2048, 4).cuda().to(BF), randn(4, 4096, 2048)),
    )


@workload
def inductor_upsample():
    def f(x, y):
        return F.avg_pool2d(torch.cat((F.interpolate(x, scale_factor=2, mode="bilinear"), y), 1), 2)

    return compiled(f, randn(16, 64, 64, 64, grad=True), randn(16, 64, 128, 128, grad=True))


class Block(torch.nn.Module):
    """A layer of a Llama-like model."""

    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norms = torch.nn.Parameter(torch.ones(2, width))
        self.head_norm = torch.nn.Parameter(torch.ones(width // heads))
        sizes = (width, 3 * width), (width, width), (width, 6 * width), (3 * width, width)
        self.qkv, self.out, self.up, self.down = (torch.nn.Linear(*n, bias=False) for n in sizes)

    def forward(self, x, cos, sin):
        q, k, v = self.qkv(rms(x, self.norms[0])).unflatten(-1, (3, self.heads, -1)).unbind(2)
        q, k = (rotate(rms(each, self.head_norm).transpose(1, 2), cos, sin) for each in (q, k))
        attended = F.scaled_dot_product_attention(q, k, v.transpose(1, 2), is_causal=True)
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        gate, value = self.up(rms(x, self.norms[1])).chunk(2, -1)
        return x + self.down(F.silu(gate) * value)


def training_step(layers=2, width=512, heads=8, vocabulary=8192, batch=32, length=1024):
    """Forward, backward and the optimizer, for a small language model."""
    embedding = torch.nn.Embedding(vocabulary, width)
    head = torch.nn.Linear(width, vocabulary, bias=False)
    blocks = [Block(width, heads) for _ in range(layers)]
    model = torch.nn.ModuleList([embedding, head, *blocks]).to("cuda", BF)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    tokens = torch.randint(vocabulary, (batch, length + 1), device="cuda")
    angles = randn(length, width // heads)

    @torch.compile(dynamic=False)
    def loss(inputs, targets, cos, sin):
        x = embedding(inputs)
        for block in blocks:
            x = block(x, cos, sin)
        return F.cross_entropy(head(x).flatten(0, 1).float(), targets.flatten())

    def step():
        loss(tokens[:, :-1], tokens[:, 1:], angles.cos(), angles.sin()).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step
