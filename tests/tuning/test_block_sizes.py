"""Other block sizes for Inductor's kernels, with its real autotuner and a stand-in GPU."""

import json
from contextlib import nullcontext

import numpy as np
import pytest
from wheel import NO_TRITON

triton = pytest.importorskip("triton", reason=NO_TRITON)
torch = pytest.importorskip("torch", reason="PyTorch is not installed")

from stand_in_gpu import tensor  # noqa: E402
from torch._inductor.async_compile import AsyncCompile, CompiledTritonKernels  # noqa: E402
from torch._inductor.codecache import PyCodeCache  # noqa: E402
from torch._inductor.runtime.hints import DeviceProperties, HeuristicType  # noqa: E402
from torch._inductor.runtime.triton_heuristics import CachingAutotuner  # noqa: E402

import tritonx  # noqa: E402
from tritonx.host.hook.block_sizes import neighbours_of  # noqa: E402
from tritonx.tuning import kinds, recorder  # noqa: E402
from tritonx.tuning.decisions import Proposal  # noqa: E402
from tritonx.tuning.recording import read_recording  # noqa: E402
from tritonx.tuning.search import climb  # noqa: E402

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
    pytest.mark.filterwarnings("error:.*(needs tuning again|tritonx cannot)"),
]

SOURCE = """
import triton
import triton.language as tl
from torch._inductor.runtime import triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties, HeuristicType

@triton_heuristics.cached_autotune(
    size_hints={'x': HINT, 'r0_': 256},
    configs=[triton.Config({'XBLOCK': 1, 'R0_BLOCK': 256}, num_warps=2, num_stages=1)],
    heuristic_type=HeuristicType.REDUCTION,
    filename=__file__,
    triton_meta={
        'signature': {'x': '*fp32', 'y': '*fp32', 'xnumel': 'i32', 'r0_numel': 'i32',
                      'XBLOCK': 'constexpr', 'R0_BLOCK': 'constexpr'},
        'device': DeviceProperties('cuda', 0, 132, 90, 9, 65536, 2048, warp_size=32),
        'constants': {},
        'configs': [{}],
    },
    inductor_meta={'grid_type': 'Grid1D', 'kernel_name': 'row_sums', 'backend_hash': 'A'},
)
@triton.jit
def row_sums(x, y, xnumel, r0_numel, XBLOCK: tl.constexpr, R0_BLOCK: tl.constexpr):
    rows = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:, None]
    sums = tl.zeros([XBLOCK, R0_BLOCK], tl.float32)
    for start in range(0, r0_numel, R0_BLOCK):
        columns = start + tl.arange(0, R0_BLOCK)[None, :]
        sums += tl.load(x + rows * r0_numel + columns, (rows < xnumel) & (columns < r0_numel), 0)
    tl.store(y + rows, tl.sum(sums, 1)[:, None], rows < xnumel)
"""


@pytest.fixture
def row_sums(gpu, monkeypatch, tmp_path):
    """Loads the kernel as a graph would, and launches it on seven rows."""
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "inductor"))
    monkeypatch.setattr("torch._inductor.runtime.triton_helpers.set_driver_to_gpu", lambda: None)
    monkeypatch.setattr("torch._dynamo.device_interface.DeviceGuard", lambda *_: nullcontext())
    monkeypatch.setattr(recorder, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(climb, "_PATIENCE", 20)
    for name in kinds.KINDS.keys() - {"block-sizes"}:
        monkeypatch.setattr(type(kinds.KINDS[name]), "propose", lambda *_: [])
    monkeypatch.setattr(kinds.Warps, "propose", lambda *_: [Proposal(1)])
    gpu.microseconds = lambda kernel: 20 * abs(gpu.grid[0] - 2) + 10 * kernel.num_warps + 10

    def launch(hint=8, source=SOURCE):
        PyCodeCache.cache_clear()
        CompiledTritonKernels.cache_clear()
        kernel = AsyncCompile().triton("row_sums", source.replace("HINT", str(hint)))
        x, y = tensor(np.arange(7 * 200) % 5), tensor(np.zeros(7))
        kernel.run(x, y, 7, 200, stream=0)
        assert y.tolist() == [400] * 7
        return gpu.grid[0], gpu.launched[-1].num_warps

    with torch._inductor.config.patch(compile_threads=1, use_static_triton_launcher=False):
        yield launch


def test_other_block_sizes_are_searched_with_their_grids_and_applied(file, row_sums, tmp_path):
    with tritonx.tuning.record(tmp_path / "recording"):
        assert row_sums() == (7, 2)
    (result,) = tritonx.tuning.replay(file, tmp_path / "recording", workers=1)
    assert result.choice == {"block-sizes": {"XBLOCK": 4}, "warps": 1}
    assert result.notes[0] == "XBLOCK is 4" and (result.before, result.after) == (130, 20)
    with tritonx.tuned(file) as uses:
        assert row_sums() == (2, 1)
    assert uses == [("row_sums", result, True, None)]
    assert row_sums() == (7, 2)
    assert tritonx.tuning.replay(file, tmp_path / "recording", workers=1) == [result]

    with pytest.warns(match="tuned for other sizes"), tritonx.tuned(file):
        assert row_sums(hint=16) == (7, 2), "the same IR for other sizes keeps its block sizes"

    folder = tmp_path / "overrides"
    with pytest.warns() as notices, tritonx.tune(file, budget=0, export=folder):
        row_sums()
    assert "has other block sizes" in str(notices[-1].message) and not folder.exists()
    with tritonx.tune(file, workers=1, export=folder) as results:
        row_sums()
    assert results[0].choice == {"warps": 1} and len([*folder.rglob("*.ttgir")]) == 1


def test_block_sizes_that_inductor_does_not_allow_are_not_pinned(file, row_sums):
    with tritonx.tune(file, workers=1):
        row_sums()
    content = json.loads(file.read_text())
    content["kernels"][0]["choice"][0]["value"] = {"XBLOCK": 16}
    file.write_text(json.dumps(content))
    with pytest.warns(match="cannot be used"), tritonx.tuned(file):
        assert row_sums() == (7, 2)


@pytest.mark.parametrize(
    "other",
    [
        {"hint": 2},
        {"source": SOURCE.replace("Type.REDUCTION", "Type.FIXED")},
        {"source": SOURCE.replace("'grid_type'", "'deterministic': True, 'grid_type'")},
    ],
)
def test_a_kernel_with_the_same_ir_gets_only_sizes_that_it_may_take(file, row_sums, other):
    with tritonx.tune(file, workers=1):
        row_sums()
    with tritonx.tune(file, budget=0):
        row_sums(**other)
    with pytest.warns(match="cannot be used"), tritonx.tuned(file):
        assert row_sums(**other) == (7, 2)
    with pytest.warns(match="not right for all its launches"), tritonx.tune(file, workers=1):
        row_sums(**other)
    with tritonx.tuned(file):
        assert row_sums(**other) == (4 if "hint" in other else 7, 1)


def test_a_run_on_small_tensors_loses_no_block_sizes(gpu, file, row_sums, tmp_path, monkeypatch):
    with tritonx.tuning.record(tmp_path / "recording"):
        row_sums()
    (first,) = tritonx.tuning.replay(file, tmp_path / "recording", workers=1)
    monkeypatch.setattr(recorder, "_FEWEST_BYTES", 1 << 20)
    gpu.microseconds = lambda _: 100
    with tritonx.tune(file, workers=1, fast_math=True) as results:
        row_sums()
    with tritonx.tuning.record(tmp_path / "recording"):
        row_sums()
    assert results == [first]
    assert read_recording(tmp_path / "recording").kernels[0].source.has_ttir_for(first.choice)


def test_an_exact_search_keeps_the_order_of_sums(file, row_sums):
    with tritonx.tune(file, workers=1, exact=True) as results:
        row_sums()
    assert "block-sizes" not in results[0].choice


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ("", [{"XBLOCK": 2}, {"R0_BLOCK": 128}, {"XBLOCK": 2, "R0_BLOCK": 128}, {"R0_BLOCK": 64}]),
        ("'deterministic': True,", []),
    ],
)
def test_only_what_the_descent_may_choose_is_recorded(row_sums, tmp_path, meta, expected):
    with tritonx.tuning.record(tmp_path / "recording"):
        row_sums(hint=2, source=SOURCE.replace("'grid_type'", meta + "'grid_type'"))
    (kernel,) = read_recording(tmp_path / "recording").kernels
    assert [*map(json.loads, kernel.source.other_ttir)] == expected


@pytest.mark.parametrize(("multiple", "expected"), [(1, []), (16, [2, 4])])
def test_a_mix_order_reduction_gets_only_tiles_that_are_always_full(multiple, expected):
    config = triton.Config({"XBLOCK": 1, "RSPLIT_SIZE": 4})
    signature = {"x": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr", "RSPLIT_SIZE": "constexpr"}
    hints = {(0,): [["tt.divisibility", 16]], (1,): [["tt.divisibility", multiple]]}
    device = DeviceProperties("cuda", 0, 132, 90)
    autotuner = CachingAutotuner(
        triton.jit(mix_order),
        {"signature": signature, "configs": [hints], "device": device},
        [config],
        *(None, [], False, HeuristicType.PERSISTENT_REDUCTION),
        size_hints={"x": 4096, "r0_": 256},
        inductor_meta={"grid_type": "MixOrderReductionGrid", "RSPLIT_SIZE": 4},
    )
    assert [each.kwargs["XBLOCK"] for each in neighbours_of(autotuner, config)] == expected


def mix_order(x, xnumel, XBLOCK, RSPLIT_SIZE):
    pass
