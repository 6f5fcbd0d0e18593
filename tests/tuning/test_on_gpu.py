"""What a stand-in cannot show: real memory, streams, graphs, descriptors and `torch.compile`."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

NO_GPU = "this needs PyTorch and a GPU"
torch = pytest.importorskip("torch", reason=NO_GPU)
if not torch.cuda.is_available():
    pytest.skip(NO_GPU, allow_module_level=True)

import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

import tritonx  # noqa: E402
from tritonx.host.hook.launches import watching_launches  # noqa: E402, F401
from tritonx.tuning.files import read_results, save_results  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ROWS = 1 << 16


@triton.jit
def normalize(tensors, nothing, total):
    offsets = tl.program_id(0) * 128 + tl.arange(0, 128)
    row = tl.load(tensors[0] + offsets)
    tl.store(tensors[1] + offsets, row / tl.sqrt(tl.sum(row * row)) + 1)
    tl.atomic_add(total + tl.program_id(0), 1)


@triton.jit
def row_sums(source, target, pointer):
    scratch = tl.make_tensor_descriptor(pointer, [1 << 16, 128], [128, 1], [1, 128])
    row = source.load([tl.program_id(0), 0])
    target.store([tl.program_id(0), 0], tl.cumsum(row, 1))
    scratch.store([tl.program_id(0), 0], row * 2)


def tune(file):
    return tritonx.tune(file, workers=2, kernel_budget=3)


def launch_normalize(memory, total):
    normalize[(ROWS,)]((memory[128:], memory[128:]), None, total, num_warps=16)


def test_an_in_place_kernel_on_another_stream_is_tuned_and_nothing_else_changes(file):
    tuned, plain = (torch.arange(128.0 * (ROWS + 1), device="cuda").sin() for _ in range(2))
    total = torch.zeros(ROWS, dtype=torch.int32, device="cuda")
    launch_normalize(plain, total)
    torch.cuda.synchronize()
    state, allocated = torch.cuda.get_rng_state(), torch.cuda.memory_allocated()
    with tune(file) as results, torch.cuda.stream(torch.cuda.Stream()):
        launch_normalize(tuned, total)
    torch.cuda.synchronize()
    assert torch.cuda.memory_allocated() == allocated
    assert torch.equal(tuned, plain) and (total == 2).all()
    assert torch.equal(state, torch.cuda.get_rng_state())
    assert results[0].speedup > 1.2  # Sixteen warps are far too many for a row of 128.
    launch_normalize(plain, total)
    with tritonx.tuned(file):
        launch_normalize(tuned, total)
    torch.testing.assert_close(tuned, plain)


def test_a_launch_during_graph_capture_is_replayed_on_random_numbers(file):
    memory = torch.ones(128 * (ROWS + 1), device="cuda")
    total = torch.zeros(ROWS, dtype=torch.int32, device="cuda")
    launch_normalize(memory, total)
    graph = torch.cuda.CUDAGraph()
    with tune(file) as results, torch.cuda.graph(graph):
        launch_normalize(memory, total)
    graph.replay()
    assert results[0].before and (total == 2).all()


def test_descriptors_and_scratch_memory(file):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    x, sums, doubled = (torch.randn(ROWS, 128, device="cuda") for _ in range(3))
    with tune(file) as results:
        row_sums[(ROWS,)](*(TensorDescriptor.from_tensor(n, [1, 128]) for n in (x, sums)), doubled)
    assert results[0].candidates
    torch.testing.assert_close(sums, x.cumsum(1), atol=1e-4, rtol=0)
    assert torch.equal(doubled, 2 * x)


@triton.jit
def add_to_each(first, distances):
    start = first + tl.load(distances + tl.program_id(1)) + tl.program_id(0) * 1024
    tl.store(start + tl.arange(0, 1024), tl.load(start + tl.arange(0, 1024)) + 1)


@pytest.mark.parametrize("gap", [2, 1 << 10])
def test_a_kernel_that_reaches_other_allocations_harms_nothing(file, gap):
    """With the wide gap, the replay makes a wild access. The next kernel is tuned all the same."""
    tensors = [torch.zeros(1 << 22, device="cuda") for _ in range(2)]
    bystanders = [torch.zeros(gap << 20, device="cuda"), torch.zeros(1 << 24, device="cuda")]
    tensors.append(torch.zeros(1 << 22, device="cuda"))
    distances = [(each.data_ptr() - tensors[0].data_ptr()) // 4 for each in tensors]
    memory, total = torch.ones(128 * (ROWS + 1), device="cuda"), torch.zeros(ROWS).int().cuda()
    with tune(file) as results:
        for _ in range(5):
            add_to_each[(1 << 12, 3)](tensors[0], torch.tensor(distances, device="cuda"))
        launch_normalize(memory, total)
    assert all((each == 5).all() for each in tensors) and not any(map(torch.any, bystanders))
    assert results[1].choice


@triton.jit
def wait_for(flag):
    while tl.load(flag, volatile=True) == 0:
        pass


def test_recording_does_not_wait_for_a_stream_with_a_pending_receive(file):
    flag, total = torch.zeros(1).int().pin_memory(), torch.zeros(ROWS).int().cuda()
    memory, other = torch.ones(128 * (ROWS + 1), device="cuda"), torch.cuda.Stream()
    with tritonx.tune(file, budget=0):  # Loading a kernel for the first time would wait too.
        launch_normalize(memory, total)
    with torch.cuda.stream(other):
        wait_for[(1,)](flag)
    with tritonx.tune(file, budget=0) as results:
        launch_normalize(memory, total)
    assert results and not other.query()
    flag += 1
    other.synchronize()


def model(x, weight):
    y = torch.nn.functional.layer_norm((x @ weight).sin(), [256]).cumsum(0)
    return (y * y.sigmoid()).sum(0)


OPTIONS = {
    "default": {},
    "max-autotune": {
        "max_autotune": True,
        "coordinate_descent_tuning": True,
        "max_autotune_gemm_backends": "TRITON",
        "test_configs.max_mm_configs": 2,
    },
    "reduce-overhead": {"triton.cudagraphs": True},
    "cpp_wrapper": {"cpp_wrapper": True},
}


def run_model(way, folder):
    torch.manual_seed(0)
    given = torch.randn(512, 64, device="cuda"), torch.randn(64, 256, device="cuda") / 8
    if way in OPTIONS:
        compiled = torch.compile(model, options=OPTIONS[way])
        given[1].requires_grad_(way != "cpp_wrapper")
    else:
        where = {"path": os.path.join(folder, "artifact"), "format": way}
        if not os.path.exists(where["path"]):
            graph = make_fx(lambda *n: [model(*n)])(*given)
            torch._inductor.standalone_compile(
                graph, given, dynamic_shapes="from_example_inputs"
            ).save(**where)
        loaded = torch._inductor.CompiledArtifact.load(**where)
        compiled = lambda *inputs: loaded(*inputs)[0]  # noqa: E731

    def step(function):
        torch.compiler.cudagraph_mark_step_begin()
        y = function(*given)
        return y.clone(), y.requires_grad and torch.autograd.grad(y.mean(), given[1])[0].clone()

    for _ in range(3):
        torch.testing.assert_close(step(compiled), step(model), rtol=1e-2, atol=1)


def any_choice(result):
    """One that suits the kernel, so that the test does not depend on what is faster."""
    half = next(iter(result.configurations.values())).get("XBLOCK", 1) // 2
    return ({"block-sizes": {"XBLOCK": half}} if half else {}) | {"registers": 128}


@pytest.mark.parametrize("way", [*OPTIONS, "binary", "unpacked"])
def test_every_winner_of_torch_compile_is_applied_in_a_fresh_process(file, way, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(file.with_name("inductor")))
    torch.compiler.reset()
    with tritonx.tune(file, budget=0):
        run_model(way, file.parent)
    results = [replace(each, choice=any_choice(each), done=True) for each in read_results(file)]
    save_results(file, results)
    pinned = {
        problem: configuration | each.choice.get("block-sizes", {})
        for each in results
        for problem, configuration in each.configurations.items()
    }
    assert any("block-sizes" in each.choice for each in results)
    script = f"""
import torch._inductor.async_compile
from test_on_gpu import *
torch._inductor.async_compile.AsyncCompile.wait_pool_ready()
chosen = {{}}
note = lambda launch: chosen.update([launch.autotuned[:2]])
with tritonx.tuned({str(file)!r}) as uses, watching_launches(note, first_only=True):
    run_model({way!r}, {str(file.parent)!r})
assert chosen == {pinned!r}, chosen
assert all(each.applied for each in uses), uses
assert len({{each.result.ir for each in uses}}) == {len(results)} > 1, uses
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_torch_compile_is_searched_forward_and_backward(file):
    x = torch.randn(16, 64, 64, 64, device="cuda", requires_grad=True)
    upsample = torch.compile(
        lambda x: torch.nn.functional.interpolate(x, scale_factor=2, mode="bilinear").sin()
    )

    def step():
        y = upsample(x)
        return y, torch.autograd.grad(y, x, torch.ones_like(y))[0]

    expected = step()
    with tune(file) as results:
        torch.testing.assert_close(step(), expected)
    assert sum(bool(each.candidates) for each in results) >= 2
    assert not [each for each in results if "failed" in each.notes[0]]
    with tritonx.tuned(file) as uses:
        torch.testing.assert_close(step(), expected)
    assert [each.problem for each in uses] == [None] * len(results)
