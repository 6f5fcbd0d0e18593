"""What is recorded of a launch, how it is replayed, and what cannot be replayed."""

from types import SimpleNamespace

import numpy as np
import pytest
from wheel import NO_TRITON

triton = pytest.importorskip("triton", reason=NO_TRITON)

import triton.language as tl  # noqa: E402
from stand_in_gpu import tensor  # noqa: E402

import tritonx  # noqa: E402
from tritonx.tuning import record, recorder  # noqa: E402
from tritonx.tuning.recording import read_recording  # noqa: E402
from tritonx.tuning.search.hazards import Unfit, find_roles  # noqa: E402
from tritonx.tuning.search.replay import Agreement, Replay, _is_close  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


def gather(x, indices, y):
    offsets = tl.arange(0, 64)
    tl.store(y + offsets, tl.load(x + tl.load(indices + offsets)))


def in_place(x, y, counter):
    offsets = tl.arange(0, 64)
    tl.store(y + offsets, tl.load(x + offsets) + 1)
    tl.atomic_add(counter, 1)


def from_tuples(pair, nothing, size: tl.constexpr, out):
    offsets = tl.arange(0, size)
    tl.store(out + offsets, tl.load(pair[0] + offsets) * pair[1][0] + tl.load(pair[1][1]))


def through_table(table, x):
    tl.store(tl.load(table).to(tl.pointer_type(tl.float32)), tl.load(x))


def prints(table, x):
    tl.device_print("x", tl.load(x))


def takes_lock(table, x):
    while tl.atomic_cas(table, tl.zeros([], tl.int64), tl.full([], 1, tl.int64)) == 1:
        pass


def polls(table, x):
    while tl.load(table + tl.program_id(0)) == 0:
        tl.store(x, 1.0)


def runs_assembly(table, x):
    tl.inline_asm_elementwise("st.global.b32 [$1], 0;", "=r,l", [x], tl.int32, False, 1)


def ttir_of(function, **signature):
    source = triton.compiler.ASTSource(triton.jit(function), signature)
    backend = triton.compiler.make_backend(
        target := triton.runtime.driver.active.get_current_target()
    )
    options, context = backend.parse_options({}), triton._C.libtriton.ir.context()
    triton._C.libtriton.ir.load_dialects(context)
    hooks = backend.get_codegen_implementation(options), backend.get_module_map()
    module = source.make_ir(target, options, *hooks, context)
    return tritonx.parse(backend.make_ttir(module, {}, options, 90).str())


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (through_table, "uses a pointer that is not an argument at test_safeguards.py:"),
        (prints, "prints at test_safeguards.py:"),
        (takes_lock, "may wait on other programs"),
        (polls, "may wait on other programs"),
        (runs_assembly, "runs foreign code"),
    ],
)
def test_hazards_are_found_in_the_ir(gpu, function, reason):
    with pytest.raises(Unfit, match=reason):
        find_roles(ttir_of(function, table="*i64", x="*fp32"))


def test_only_what_decides_an_address_a_mask_or_a_branch_steers(gpu):
    def kernel(n, data, index, length, keep, flag, out):
        offsets, total = tl.arange(0, 64), tl.zeros([64], tl.int32)
        for i in range(tl.max(tl.load(length + offsets))):
            total += tl.load(data + offsets + tl.cumsum(tl.load(index + i + offsets), 0))
        if tl.load(flag) > n:
            tl.store(out + offsets, tl.cumsum(total, 0), tl.load(keep + offsets) > 0)

    pointers = dict.fromkeys(("data", "index", "length", "keep", "flag", "out"), "*i32")
    roles = find_roles(ttir_of(kernel, n="i32", **pointers))
    assert (roles.steering, roles.written, roles.scalars) == ({1, 2, 3, 4}, {5}, [0])


@pytest.fixture
def recorded(gpu, tmp_path):
    def run(launch_kernels):
        with record(tmp_path / "recording"):
            kernel = launch_kernels()
        return kernel, read_recording(tmp_path / "recording").kernels[0]

    return run


@pytest.fixture
def replayed(gpu, recorded):
    def run(launch_kernel, varied=False):
        kernel, found = recorded(launch_kernel)
        flat = SimpleNamespace(signature=dict(enumerate(found.signature)))
        kernel = type(kernel)(flat, kernel.metadata_group, kernel.hash)
        roles = find_roles(tritonx.parse(found.source.ttir))
        replay = Replay(gpu, found.launches[0], roles, kernel, varied)
        assert replay.compare(kernel) is Agreement.IDENTICAL
        return replay, kernel

    return run


def test_views_of_one_memory_stay_so_and_the_program_is_not_touched(gpu, replayed):
    memory, counter, seen = tensor(np.arange(160)), tensor([0], np.int32), []
    gpu.spoil = lambda _, arguments: seen.append((arguments[0][:64].tolist(), arguments[2][0]))
    replayed(lambda: triton.jit(in_place)[(2,)](memory[16:], memory[16:80], counter))
    assert seen == [([*range(18, 82)], 2)] * 3
    assert memory.tolist() == [n + 2 * (16 <= n < 80) for n in range(160)]


def test_the_second_input_keeps_the_indices_and_varies_the_rest(gpu, replayed):
    x, indices, seen = tensor(np.ones(64), np.int32), tensor(np.arange(64)[::-1], np.int32), []
    gpu.spoil = lambda _, arguments: seen.append([each.tolist() for each in arguments])
    replayed(lambda: triton.jit(gather)[(1,)](x, indices, tensor(x, np.int32)), varied=True)
    assert seen[-1][1] == indices.tolist() and len(set(seen[-1][0])) > 20


@pytest.mark.parametrize(
    ("dtype", "change", "agreement"),
    [
        (np.float32, lambda x: x * (1 + 2e-6), Agreement.CLOSE),
        (np.float32, lambda x: x * (1 + 1e-4), Agreement.DIFFERENT),
        (np.float32, lambda x: np.nan, Agreement.DIFFERENT),
        (np.float32, lambda x: np.inf, Agreement.DIFFERENT),
        (np.float32, lambda x: 0, Agreement.DIFFERENT),
        (np.int32, lambda x: x + 1, Agreement.DIFFERENT),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_wrong_element_is_noticed(gpu, replayed, dtype, change, agreement):
    x, y = tensor(np.arange(64) + 10**6, dtype), tensor(np.zeros(64), dtype)
    if dtype is np.float32:
        x[:3] = np.nan, np.inf, -1e30
    replay, kernel = replayed(lambda: triton.jit(in_place)[(1,)](x, y, tensor([0], np.int32)))
    gpu.spoil = lambda _, arguments: arguments[1].put(40, change(arguments[1][40]))
    assert replay.compare(kernel) is agreement


def test_tuples_none_and_constants_are_passed_on(gpu, replayed):
    x, bias, out, seen = tensor(np.arange(32)), tensor([5]), tensor(np.zeros(32)), []
    gpu.spoil = lambda _, arguments: seen.append(arguments[-1].tolist())
    replayed(lambda: triton.jit(from_tuples)[(1,)]((x, (3, bias)), None, 32, out))
    assert seen == [[3 * n + 5 for n in range(32)]] * 3


def test_a_recording_is_bounded_and_tells_grids_apart(gpu, recorded):
    cache, kernel = tensor(np.arange(1 << 20)), triton.jit(in_place)
    counter = tensor([0], np.int32)
    _, found = recorded(
        lambda: [kernel[(n,)](cache, cache, counter) for n in (1, 1, *range(2, 16))]
    )
    assert [each.grid[0] for each in found.launches] == [*range(1, 13)]
    assert [each.count for each in found.launches] == [2, *[1] * 10, 4]
    assert len(found.launches[0].tensors[0].values) <= 4096


def test_a_kernel_whose_ir_was_not_kept_is_skipped_with_the_reason(
    gpu, file, tmp_path, monkeypatch
):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TRITON_STORE_BINARY_ONLY", "1")
    monkeypatch.setattr(triton.knobs.runtime, "kernel_load_start_hook", None)
    gpu.launcher_cls, x = lambda *_: lambda *_: None, tensor(np.arange(64))
    with tritonx.tune(file, quiet=True) as results:
        triton.jit(in_place)[(1,)](x, x, tensor([0], np.int32))
    assert "has not kept its TTGIR" in results[0].notes[0]
    with tritonx.tuned(file) as uses:
        triton.jit(in_place)[(1,)](x, x, tensor([0], np.int32))
    assert uses == [("in_place", results[0], False, None)]


def unsteady(gpu):
    gpu.spoil = lambda _, arguments: arguments[2].put(0, len(gpu.launched))


def faulty(gpu):
    def spoil(*_):
        if gpu.launched:
            raise RuntimeError("an illegal memory access")

    gpu.spoil = spoil


@pytest.mark.parametrize(
    ("arrange", "reason", "done"),
    [
        (lambda gpu: setattr(gpu, "capturing", True), "during graph capture", False),
        (lambda gpu: setattr(gpu, "has_arrived", False), "stream was still busy", False),
        (lambda gpu: setattr(gpu, "free", 1000), "do not fit in the memory", False),
        (lambda gpu: setattr(gpu, "microseconds", lambda _: 3), "too short to time", False),
        (lambda gpu: setattr(gpu, "view_of", lambda _: None), "not a PyTorch tensor", False),
        (faulty, "replaying it failed: RuntimeError: an illegal memory access", False),
        (unsteady, "differ from one run to the next", True),
    ],
)
def test_a_launch_that_is_left_alone_still_runs(gpu, file, monkeypatch, arrange, reason, done):
    monkeypatch.setattr(recorder, "_LONGEST_WAIT", 0)
    x, y = tensor(np.arange(64)), tensor(np.zeros(64))
    arrange(gpu)
    with tritonx.tune(file, quiet=True, workers=1):
        triton.jit(gather)[(1,)](x, tensor(np.arange(64), np.int32), y)
    (result,) = tritonx.tuning.read_results(file)
    assert reason in result.notes[0] and result.done == done and not result.choice
    assert len(gpu.launched) == 1 and y[63] == 63


def test_rounding_in_a_few_large_rows_is_no_difference():
    sizes = np.ones((8, 256), np.float32)
    sizes[3, 1:] = 500  # Its first element is what is left of large terms.
    assert _is_close(
        1e-5, *(sizes.ravel() + error for error in (np.eye(1, 2048, 768)[0] * 1e-4, 0))
    )
    assert not _is_close(1e-5, *(sizes.ravel() + error for error in (np.eye(1, 2048)[0] * 1e-4, 0)))
