"""The examples, as Triton finishes them for several GPUs, do what their TTIR does."""

import pytest
from wheel import NO_TRITON

import tritonx
from tritonx.interpreter import Verdict

pytest.importorskip("triton", reason=NO_TRITON)

from benchmarks.pipeline_faults import planted
from examples.kernels.stages import ir_at
from tritonx.host.hook.blocks import Place


@pytest.mark.parametrize(
    ("kernel", "target", "op"),
    [
        ("attention", "cuda:100", "ttng.tc_gen5_mma"),
        ("matmul", "hip:gfx950", "amdg.cond_barrier"),
        ("persistent_matmul", "cuda:90", "ttng.tensormap_create"),
        ("persistent_matmul", "cuda:100", "ttg.warp_specialize"),
    ],
)
def test_a_finished_kernel_passes_and_a_planted_fault_does_not(kernel, target, op):
    source = tritonx.parse(ir_at(kernel, target, Place("before", "convert-triton-to-tritongpu")))
    finished = tritonx.parse(ir_at(kernel, target))
    assert op in {each.name for each in finished.walk()}
    assert tritonx.check(source, finished, trials=2).verdict is Verdict.SAME
    _, _, faulty = next(planted(finished))
    assert tritonx.check(source, faulty).difference.faulty == "after"
