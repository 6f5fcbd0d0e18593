"""What a stand-in cannot show: real memory, streams, graphs, descriptors and `torch.compile`."""

import pytest

NO_GPU = "this needs PyTorch and a GPU"
torch = pytest.importorskip("torch", reason=NO_GPU)
if not torch.cuda.is_available():
    pytest.skip(NO_GPU, allow_module_level=True)

import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

import tritonx  # noqa: E402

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
    return tritonx.tune(file, workers=2, kernel_budget=12)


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


def test_graph_capture_is_left_alone(file):
    memory = torch.ones(128 * (ROWS + 1), device="cuda")
    total = torch.zeros(ROWS, dtype=torch.int32, device="cuda")
    launch_normalize(memory, total)
    graph = torch.cuda.CUDAGraph()
    with tune(file) as results, torch.cuda.graph(graph):
        launch_normalize(memory, total)
    graph.replay()
    assert "graph capture" in results[0].notes[0] and (total == 2).all()


def test_descriptors_and_scratch_memory(file):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    x, sums, doubled = (torch.randn(ROWS, 128, device="cuda") for _ in range(3))
    with tune(file) as results:
        row_sums[(ROWS,)](*(TensorDescriptor.from_tensor(n, [1, 128]) for n in (x, sums)), doubled)
    assert results[0].seconds
    torch.testing.assert_close(sums, x.cumsum(1), atol=1e-4, rtol=0)
    assert torch.equal(doubled, 2 * x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_torch_compile_is_tuned_forward_and_backward(file, mode):
    x = torch.randn(16, 64, 64, 64, device="cuda", requires_grad=True)
    upsample = torch.compile(
        lambda x: torch.nn.functional.interpolate(x, scale_factor=2, mode="bilinear").sin(),
        mode=mode,
    )

    def step():
        y = upsample(x)
        return y.clone(), torch.autograd.grad(y, x, torch.ones_like(y))[0].clone()

    expected = step()
    with tune(file) as results:
        for _ in range(3):
            torch.testing.assert_close(step(), expected)
    assert sum(bool(each.seconds) for each in results) >= 2
    assert not [each for each in results if "failed" in each.notes[0]]
    with tritonx.tuned(file):
        torch.testing.assert_close(step(), expected)
