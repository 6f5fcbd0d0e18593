"""`inside_triton` with PyTorch. All but the first test launch kernels, and so need a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from wheel import NO_TRITON
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern

from tritonx import inside_triton
from tritonx.dialects import math

triton = pytest.importorskip("triton", reason=NO_TRITON)
torch = pytest.importorskip("torch", reason="PyTorch is not installed")
tl = triton.language

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


class _SineToCosine(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, math.SinOp):
            rewriter.replace(op, math.CosOp(op.operands[0]))


class SineToCosine(ModulePass):
    """A wrong pass, so that a kernel's output shows whether it ran."""

    name = "sine-to-cosine"

    def apply(self, ctx, op):
        PatternRewriteWalker(_SineToCosine()).rewrite_module(op)


@pytest.fixture(autouse=True)
def empty_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    torch.compiler.reset()


def angles(device="cuda"):
    return torch.linspace(0, 1, 4096, device=device, requires_grad=True)


def wave(x):
    return x.sin() + x.cos()


def is_rewritten(result, ordinary, rewritten):
    found = [torch.allclose(result, each, atol=1e-2) for each in (ordinary, rewritten)]
    assert found[0] != found[1]
    return found[1]


def forward_is_rewritten(x, y):
    return is_rewritten(y, wave(x), 2 * x.cos())


def backward_is_rewritten(x, y):
    [gradient] = torch.autograd.grad(y, x, torch.ones_like(y))
    return is_rewritten(gradient, x.cos() - x.sin(), torch.zeros_like(x))


def both_are_rewritten(function):
    torch.compiler.cudagraph_mark_step_begin()
    y = function(x := angles())
    forward, backward = forward_is_rewritten(x, y), backward_is_rewritten(x, y)
    assert forward == backward
    return forward


def test_a_function_is_traced_once_for_each_pipeline():
    compiled, x = torch.compile(lambda x: x.t().t()), torch.zeros(2, 2)
    counts = torch._dynamo.utils.counters["stats"]

    def is_traced():
        before = counts["unique_graphs"]
        compiled(x)
        return counts["unique_graphs"] > before

    assert is_traced()
    for is_new in (True, False):
        for pipeline in ("cse", "canonicalize"):
            with inside_triton(pipeline):
                assert is_traced() == is_new
        is_traced()
        assert not is_traced()


@needs_gpu
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_inductors_kernels_get_the_pipeline_only_in_the_block(mode):
    from torch._inductor.async_compile import AsyncCompile

    AsyncCompile.wait_pool_ready()
    compiled = torch.compile(wave, mode=mode)
    assert not both_are_rewritten(compiled)
    for _ in range(4):  # CUDA graphs are warmed up, recorded and replayed.
        with inside_triton(SineToCosine):
            assert both_are_rewritten(compiled)
        assert not both_are_rewritten(compiled)


@needs_gpu
def test_a_backward_graph_follows_its_forward_graph():
    compiled, x = torch.compile(wave), angles()
    with inside_triton(SineToCosine):
        inside = compiled(x)
    outside = compiled(x)
    assert backward_is_rewritten(x, inside)
    with inside_triton(SineToCosine):
        assert not backward_is_rewritten(x, outside)


@needs_gpu
def test_autotuned_templates_get_the_pipeline():
    options = {"max_autotune": True, "max_autotune_gemm_backends": "TRITON"}
    options["test_configs.max_mm_configs"] = 2
    compiled = torch.compile(lambda a: (a @ a).sin(), options=options)
    a = torch.rand(128, 128, device="cuda", dtype=torch.half) / 8
    with inside_triton(SineToCosine):
        assert is_rewritten(compiled(a), (a @ a).sin(), (a @ a).cos())
    assert not is_rewritten(compiled(a), (a @ a).sin(), (a @ a).cos())


@needs_gpu
def test_both_share_the_cache_of_graphs_but_not_their_kernels():
    script = (
        "from test_torch_compile import *\n"
        "with inside_triton(SineToCosine): assert both_are_rewritten(torch.compile(wave))\n"
        "assert not both_are_rewritten(torch.compile(wave))\n"
        "print(torch._dynamo.utils.counters['inductor']['fxgraph_cache_hit'])"
    )
    folder = Path(__file__).parent
    path = os.pathsep.join(map(str, (folder, folder.parent, *sys.path)))
    command, environment = [sys.executable, "-c", script], os.environ | {"PYTHONPATH": path}
    assert [int(subprocess.check_output(command, env=environment)) for _ in range(2)] == [2, 4]


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (2, 4)], key=[])
@triton.jit
def sine_kernel(source, result):
    offsets = tl.arange(0, 4096)
    tl.store(result + offsets, tl.sin(tl.load(source + offsets)))


def sine(x):
    result = torch.empty_like(x)
    sine_kernel[(1,)](x, result)
    return result


class SineInBackward(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x.clone())
    backward = staticmethod(lambda _, gradient: sine(gradient))


def sine_on_autograds_thread(x):
    leaf = angles()
    return torch.autograd.grad(SineInBackward.apply(leaf), leaf, x)[0]


@needs_gpu
@pytest.mark.parametrize("launch", ["plain", "compiled", "backward"])
def test_an_autotuned_kernel_gets_the_pipeline_however_it_is_launched(launch):
    ways = {"plain": sine, "compiled": torch.compile(sine), "backward": sine_on_autograds_thread}
    function, x = ways[launch], angles().detach()
    assert not is_rewritten(function(x), x.sin(), x.cos())
    with inside_triton(SineToCosine):
        assert is_rewritten(function(x), x.sin(), x.cos())
    assert not is_rewritten(function(x), x.sin(), x.cos())
