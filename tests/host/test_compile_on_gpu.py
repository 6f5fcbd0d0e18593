"""What only a GPU shows of `tritonx.compile`: launches, graphs, descriptors and tuning."""

import pytest

NO_GPU = "this needs PyTorch and a GPU"
torch = pytest.importorskip("torch", reason=NO_GPU)
if not torch.cuda.is_available():
    pytest.skip(NO_GPU, allow_module_level=True)

from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

import tritonx  # noqa: E402
from examples import little_compiler  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error:.*needs tuning again")

SCALE = """
tt.func @scale(%d: !tt.tensordesc<16x64xf32>, %m: i32, %n: i32, %s0: i64, %s1: i64, %by: f32) {
  %zero = arith.constant 0 : i32
  %x = tt.descriptor_load %d[%zero, %zero] : !tt.tensordesc<16x64xf32> -> tensor<16x64xf32>
  %factor = tt.splat %by : f32 -> tensor<16x64xf32>
  %y = arith.mulf %x, %factor : tensor<16x64xf32>
  tt.descriptor_store %d[%zero, %zero], %y : !tt.tensordesc<16x64xf32>, tensor<16x64xf32>
  tt.return
}"""


def test_a_descriptor_and_a_float_reach_the_kernel_from_ttir_and_ttgir():
    first = tritonx.compile(tritonx.parse(SCALE))["scale"]
    second = tritonx.compile(tritonx.parse(first.asm["ttgir"]))["scale"]
    x = torch.ones(16, 64, device="cuda")
    for kernel in (first, second):
        kernel[(1,)](TensorDescriptor.from_tensor(x, [16, 64]), 1.5)
    assert (x == 2.25).all()


def test_a_kernel_is_explained_tuned_and_captured(tmp_path):
    module, tests = little_compiler.lower("nn.softmax @softmax [32768, 128]")
    grid, (rows,), right = tests["softmax"]
    x, expected = torch.tensor(rows, device="cuda"), torch.tensor(right, device="cuda")
    kernel = tritonx.compile(module, num_warps=16)["softmax"]  # Far too many for a row of 128.
    assert tritonx.explain(kernel).accesses
    with tritonx.tune(file := tmp_path / "tuning.json", workers=4, kernel_budget=6) as results:
        kernel[grid](x, output := torch.empty_like(x))
    assert results[0].speedup > 1.2
    with tritonx.tuned(file) as uses, torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        kernel[grid](x, output)
    assert [each.applied for each in uses] == [True]
    output.zero_()
    graph.replay()
    torch.testing.assert_close(output, expected)
