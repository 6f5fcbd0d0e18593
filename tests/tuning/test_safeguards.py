"""Tuning leaves the program's memory alone, and refuses what it cannot repeat safely."""

import numpy as np
import pytest
from wheel import NO_TRITON

triton = pytest.importorskip("triton", reason=NO_TRITON)

import triton.language as tl  # noqa: E402
from stand_in_gpu import Stream, tensor  # noqa: E402

import tritonx  # noqa: E402
from tritonx.host.hook.launches import watching_launches  # noqa: E402
from tritonx.tuning import card  # noqa: E402
from tritonx.tuning.accesses import find_accesses  # noqa: E402
from tritonx.tuning.rehearsal import Rehearsal  # noqa: E402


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
        (through_table, "writes through a pointer that is not an argument, at test_safeguards.py:"),
        (prints, "prints at test_safeguards.py:"),
        (takes_lock, "may wait on other programs"),
        (polls, "may wait on other programs"),
        (runs_assembly, "runs foreign code"),
    ],
)
def test_hazards_are_found_in_the_ir(gpu, function, reason):
    with pytest.raises(Exception, match=reason):
        find_accesses(ttir_of(function, table="*i64", x="*fp32"))


def test_writes_are_followed_through_loops_branches_descriptors_and_casts(gpu):
    def kernel(a, b, c, d, e, n):
        target = a
        for _ in range(n):
            target = b if n > 3 else target + 1
        tl.store(target.to(tl.pointer_type(tl.int32)), 1)
        while tl.load(c) > 0:
            c += 1
        block = tl.make_tensor_descriptor(d, [64, 64], [64, 1], [16, 16])
        block.store([0, 0], tl.zeros([16, 16], tl.float32) + tl.load(e, volatile=True) + tl.load(c))

    found = find_accesses(ttir_of(kernel, **dict.fromkeys("abcde", "*fp32"), n="i32"))
    assert (found.written, found.reinterpreted) == ({0, 1, 3}, {0, 1})
    assert found.read >= {2, 4} and found.read.isdisjoint({0, 1})


def test_the_program_gets_the_results_of_an_untuned_run(gpu, file):
    """`y` is a view of the same memory as `x`, and the counter sees every extra launch."""
    memory, counter = tensor(np.arange(160)), tensor([0], np.int32)
    gpu.copy_microseconds = 100
    with tritonx.tune(file, quiet=True) as results:
        triton.jit(in_place)[(2,)](memory[16:], memory[16:80], counter)
    assert len(gpu.launched) > 1 and "near the card's bandwidth" in results[0].notes[0]
    assert memory.tolist() == [n + 2 * (16 <= n < 80) for n in range(160)]
    assert counter.tolist() == [2]


def rehearsal_of(gpu, launch_kernel):
    launches = []
    with watching_launches(launches.append):
        launch_kernel()
    (launch,) = launches
    accesses = find_accesses(tritonx.parse(launch.kernel.asm["ttir"]))
    return Rehearsal(gpu, launch, accesses), launch.kernel


@pytest.mark.parametrize(
    ("dtype", "change", "agreement"),
    [
        (np.float32, lambda x: x, "identical"),
        (np.float32, lambda x: x * (1 + 2e-6), "close"),
        (np.float32, lambda x: x * (1 + 1e-4), "different"),
        (np.float32, lambda x: np.nan, "different"),
        (np.float32, lambda x: np.inf, "different"),
        (np.float32, lambda x: 0, "different"),
        (np.int32, lambda x: x + 1, "different"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_wrong_element_is_noticed(gpu, dtype, change, agreement):
    x, y = tensor(np.arange(64) + 10**6, dtype), tensor(np.zeros(64), dtype)
    if dtype is np.float32:
        x[:3] = np.nan, np.inf, -1e30
    counter = tensor([0], np.int32)
    rehearsal, kernel = rehearsal_of(gpu, lambda: triton.jit(in_place)[(1,)](x, y, counter))
    gpu.spoil = lambda _, arguments: arguments[1].put(40, change(arguments[1][40]))
    assert rehearsal.compare(kernel) == agreement


def test_tuples_none_and_constants_are_passed_on(gpu):
    x, bias, out = tensor(np.arange(32)), tensor([5]), tensor(np.zeros(32))
    kernel = triton.jit(from_tuples)
    rehearsal, compiled = rehearsal_of(gpu, lambda: kernel[(1,)]((x, (3, bias)), None, 32, out))
    out[:], seen = 0, []
    gpu.spoil = lambda _, arguments: seen.append(arguments[-1].tolist())
    assert rehearsal.compare(compiled) == "identical"
    assert seen == [[3 * n + 5 for n in range(32)]] and not out.any()


def unsteady(gpu):
    gpu.spoil = lambda _, arguments: arguments[1].put(0, len(gpu.launched))


@pytest.mark.parametrize(
    ("arrange", "reason", "done"),
    [
        (lambda gpu: setattr(gpu, "capturing", True), "during graph capture", False),
        (lambda gpu: setattr(gpu, "free", 1000), "would not fit in memory", False),
        (lambda gpu: setattr(gpu, "microseconds", lambda _: 3), "too short to time", False),
        (lambda gpu: setattr(gpu, "tensor_behind", lambda _: None), "not a PyTorch tensor", True),
        (lambda gpu: setattr(gpu, "allocate", None), "tuning failed: TypeError", False),
        (unsteady, "differ from one run to the next", True),
    ],
)
def test_a_launch_that_is_left_alone_still_runs(gpu, file, arrange, reason, done):
    x, y, counter = tensor(np.arange(64)), tensor(np.zeros(64)), tensor([0], np.int32)
    arrange(gpu)
    with tritonx.tune(file, quiet=True):
        triton.jit(in_place)[(1,)](x, y, counter)
    (result,) = tritonx.tuning.read_results(file)
    assert reason in result.notes[0] and result.done == done and not result.choice
    assert counter.tolist() == [1] and y[63] == 64


def test_a_stream_that_may_be_waiting_for_this_launch_is_not_waited_for(gpu, file, monkeypatch):
    monkeypatch.setattr(card, "_LONGEST_WAIT", 0)
    monkeypatch.setattr(card, "_streams_in_use", set())
    x, counter = tensor(np.zeros(64)), tensor([0], np.int32)
    with tritonx.tune(file, quiet=True) as results:
        triton.jit(polls)[(1,)](tensor([1], np.int64), x)
        gpu.queue.is_idle, gpu.queue = False, Stream()
        triton.jit(in_place)[(1,)](x, x, counter)
    assert "another stream is busy" in results[1].notes[0] and not gpu.timings


def test_only_the_configuration_that_autotuning_chose_is_seen(gpu):
    def bench(run, quantiles):
        run()
        return [gpu.launched[-1].num_warps] * 3

    configs = [triton.Config({}, num_warps=n) for n in (4, 2)]
    kernel = triton.autotune(configs, [], do_bench=bench)(triton.jit(in_place))
    launches = []
    with watching_launches(launches.append):
        kernel[(1,)](tensor(np.zeros(64)), tensor(np.zeros(64)), tensor([0], np.int32))
    kernel[(1,)](tensor(np.zeros(64)), tensor(np.zeros(64)), tensor([0], np.int32))
    assert [each.kernel.metadata.num_warps for each in launches] == [2]
