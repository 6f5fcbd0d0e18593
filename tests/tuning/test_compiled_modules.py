"""The kernels of `tritonx.compile` under `tune` and `tuned`, with a stand-in GPU."""

import numpy as np
import pytest
from wheel import NO_TRITON

pytest.importorskip("triton", reason=NO_TRITON)

from stand_in_gpu import tensor

import tritonx
from examples import little_compiler
from tritonx.tuning import kinds
from tritonx.tuning.decisions import Proposal

pytestmark = [
    pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork"),
    pytest.mark.filterwarnings("error:.*needs tuning again"),
]


@pytest.fixture
def softmax(gpu, monkeypatch):
    """The module, and a function that launches its kernel and gives that launch's warps."""
    for kind in kinds.KINDS.values():
        monkeypatch.setattr(type(kind), "propose", lambda *_: [])
    monkeypatch.setattr(kinds.Warps, "propose", lambda *_: [Proposal(1)])
    module, tests = little_compiler.lower("nn.softmax @softmax [2, 100]")
    grid, (rows,), expected = tests["softmax"]

    def launch(kernels):
        kernels["softmax"][grid](tensor(rows), output := tensor(0 * rows))
        np.testing.assert_allclose(output, expected.ravel(), rtol=1e-5)
        return gpu.launched[-1].num_warps

    return module, launch


def test_a_winner_applies_wherever_the_kernel_was_compiled(softmax, file):
    module, launch = softmax
    kernels = tritonx.compile(module)
    with tritonx.tune(file, workers=1) as results:
        assert launch(kernels) == 4
    assert results[0].speedup == 2
    with tritonx.tuned(file) as uses:
        assert launch(kernels) == launch(tritonx.compile(module)) == 1
    assert [each.applied for each in uses] == [True]
    assert launch(kernels) == 4


def test_finished_ttgir_is_timed_but_keeps_its_warps(softmax, file):
    module, launch = softmax
    kernels = tritonx.compile(tritonx.parse(tritonx.compile(module)["softmax"].asm["ttgir"]))
    with tritonx.tune(file, workers=1) as results:
        launch(kernels)
    assert results[0].before == 100
    with tritonx.tuned(file):
        assert launch(kernels) == 4
