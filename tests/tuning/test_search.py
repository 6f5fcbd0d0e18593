"""`tune` and `tuned` from end to end, with real compiles and processes and a stand-in GPU."""

import importlib.util
import itertools
import json
import multiprocessing
import os
import signal
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from wheel import NO_TRITON
from xdsl.dialects.builtin import IntegerAttr

triton = pytest.importorskip("triton", reason=NO_TRITON)

from stand_in_gpu import tensor  # noqa: E402

import tritonx  # noqa: E402
from tritonx.cli.main import main  # noqa: E402
from tritonx.dialects import tt  # noqa: E402
from tritonx.host.hook.launches import Autotuned, Neighbour  # noqa: E402
from tritonx.processes import Workers  # noqa: E402
from tritonx.tuning import kinds, read_results  # noqa: E402
from tritonx.tuning.decisions import Accuracy, Kind, Proposal  # noqa: E402
from tritonx.tuning.recording import read_recording  # noqa: E402
from tritonx.tuning.search import scheduler, task, timing  # noqa: E402
from tritonx.tuning.search.hazards import Unfit  # noqa: E402

pytestmark = [
    pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork"),
    pytest.mark.filterwarnings("error:.*needs tuning again"),
]

SOURCE = """
import triton
import triton.language as tl

@triton.jit
def transpose(x, y):
    rows, columns = tl.arange(0, 16)[:, None], tl.arange(0, 32)[None, :]
    tile = tl.load(x + rows * 32 + columns)
    tl.store(y + rows + columns * 16, tile * 2)
"""
VERSION_1 = Path(__file__).with_name("version_1.json")
needs_3_9 = pytest.mark.skipif(triton.__version__ != "3.9.0", reason="the file is for 3.9.0")
_numbers = itertools.count()


@pytest.fixture
def transpose(tmp_path):
    def load(source=SOURCE, name="transpose"):
        path = tmp_path / f"kernels_{next(_numbers)}.py"
        path.write_text(source.replace("transpose", name))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return getattr(module, name)

    return load


@pytest.fixture
def only_warps(monkeypatch):
    """Most tests need just some winner, and this is the quickest to find."""
    monkeypatch.setattr(kinds.Warps, "propose", lambda *_: [Proposal(2), Proposal(1)])
    for name in [*kinds.KINDS]:
        if name != "warps":
            monkeypatch.setattr(type(kinds.KINDS[name]), "propose", lambda *_: [])


def launch(kernel, grid=1, **options):
    x, y = tensor(np.arange(512)), tensor(np.zeros(512))
    compiled = kernel[grid, 1, 1](x, y, **options)
    assert y.reshape(32, 16).T.ravel().tolist() == [*range(0, 1024, 2)]
    return compiled


def tune(file, kernel, **options):
    with tritonx.tune(file, workers=1, **options) as results:
        launch(kernel)
    assert results == [each for each in read_results(file) if each.ir == results[0].ir]
    return results[0]


def shared_memory_is_slow(metadata):
    return 100 if metadata.shared else 50


def test_a_winner_is_saved_shown_applied_and_exported(gpu, file, transpose, capsys, tmp_path):
    gpu.microseconds, kernel = shared_memory_is_slow, transpose()
    result = tune(file, kernel, layouts_only=True)
    assert (result.before, result.after, result.layouts_alone) == (100, 50, 50)
    assert len(gpu.launched) == 1, "candidates must not run in the program's process"
    table = capsys.readouterr().err
    assert "100.0 us  50.0 us  2.00      transpose" in table and ".py:" in table
    assert main(["tune", str(file)]) == 0 and capsys.readouterr().out.strip() == table.strip()
    assert [n["kind"] for n in json.loads(file.read_text())["kernels"][0]["choice"]] == ["layouts"]

    for name in ("transpose", "transpose", "renamed"):  # The second is found in Triton's cache.
        with tritonx.tuned(file) as uses:
            assert launch(transpose(name=name)).metadata.shared == 0
        assert uses == [(name, result, True, None)]
    assert launch(kernel).metadata.shared > 0
    gpu.microseconds = None
    assert tune(file, kernel, layouts_only=True, export=tmp_path / "overrides") == result

    with triton.knobs.compilation.scope(), triton.knobs.cache.scope():
        triton.knobs.compilation.override = triton.knobs.compilation.always_compile = True
        triton.knobs.cache.dir = str(tmp_path / "cache")
        triton.knobs.cache.override_dir = str(tmp_path / "overrides")
        assert launch(transpose()).metadata.shared == 0


DOUBLE = """
import triton
import triton.language as tl

@triton.jit
def transpose(x, y, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK > 16)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at) * 2)
"""


def test_other_block_sizes_are_replayed_on_their_own_grids(gpu, file, transpose, monkeypatch):
    """The fastest has a grid that leaves half of the output unwritten, and one does not compile."""
    kernel, signature = transpose(DOUBLE), {"x": "*fp32", "y": "*fp32", "BLOCK": "constexpr"}
    source = partial(triton.compiler.ASTSource, kernel, signature)
    neighbours = [
        Neighbour({"BLOCK": size}, (grid, 1, 1), partial(source, {"BLOCK": size}))
        for size, grid in ((16, 32), (128, 4), (256, 1))
    ]
    chosen = Autotuned("a problem", {"BLOCK": 64}, False, lambda: neighbours)
    monkeypatch.setattr("tritonx.host.hook.triton_patches._autotuned", lambda: chosen)
    monkeypatch.setattr("tritonx.tuning.recorder._FEWEST_BYTES", 0)
    monkeypatch.setattr("tritonx.tuning.search.climb._PATIENCE", 8)
    gpu.microseconds = lambda _: 10 * gpu.grid[0]
    with tritonx.tune(file, workers=1) as results:
        kernel[(8,)](tensor(np.arange(512)), tensor(np.zeros(512)), 64)
    assert [(n.choice, n.speedup) for n in results] == [({"block-sizes": {"BLOCK": 128}}, 2)]


class Mark(Kind):
    """A kind at the TTIR stage that the stand-in's clock can see."""

    def __init__(self, name, accuracy=Accuracy.EXACT):
        self.name, self.accuracy = name, accuracy

    def propose(self, draft, situation):
        assert [(list(n.grid), n.count) for n in situation.calls] == [([1, 1, 1], 1)]
        return [Proposal(1)]

    def apply(self, draft, value):
        (function,) = (op for op in draft.module.walk() if isinstance(op, tt.FuncOp))
        function.attributes[f"test.{self.name}"] = IntegerAttr(value, 32)
        draft.options[self.name] = value

    def describe(self, draft, value):
        return [f"has {self.name}"]


@pytest.mark.parametrize("fast_math", [False, True])
def test_new_kinds_are_combined_if_they_gain(
    gpu, file, transpose, only_warps, monkeypatch, fast_math
):
    new = Mark("good"), Mark("bad"), Mark("rough", Accuracy.APPROXIMATE)
    table = {each.name: each for each in new} | kinds.KINDS
    for name in table:
        monkeypatch.delitem(kinds.KINDS, name, raising=False)
    kinds.KINDS.update(table)
    effects = {"good": 0.8, "bad": 1.5, "rough": 0.5}

    def spoil(metadata, arguments):
        arguments[1][-1] *= 1 + 1e-4 * hasattr(metadata, "rough")

    gpu.spoil = spoil
    gpu.microseconds = lambda metadata: (
        (50 if metadata.num_warps == 2 else 100)
        * np.prod([effect for name, effect in effects.items() if hasattr(metadata, name)])
    )
    try:
        result = tune(file, transpose(), fast_math=fast_math)
    finally:
        for each in new:
            del kinds.KINDS[each.name]
    assert result.choice == {"good": 1, **({"rough": 1} if fast_math else {}), "warps": 2}
    assert (result.after, result.identical) == ((20, False) if fast_math else (40, True))
    assert result.notes[0] == "has good" and result.notes[-1] == "2 warps, not 4"

    saved = file.read_text()  # To this tritonx, those kinds are now a newer one's.
    with pytest.warns(match="'good' needs a newer tritonx"), tritonx.tuned(file):
        assert launch(transpose()).metadata.num_warps == 4
    tune(file, transpose())
    assert file.read_text() == saved


@pytest.mark.parametrize(("error", "exact"), [(1e-3, False), (1e-6, True)])
def test_a_fast_candidate_with_other_results_loses(gpu, file, transpose, only_warps, error, exact):
    def spoil(metadata, arguments):
        arguments[1][-1] *= 1 + error * (metadata.num_warps < 4)

    gpu.spoil = spoil
    assert not tune(file, transpose(), exact=exact).choice


def test_a_fault_that_the_recorded_input_hides_is_found(gpu, file, transpose, only_warps):
    def spoil(metadata, arguments):
        if metadata.num_warps < 4:
            arguments[1][:] = arguments[1][::-1].copy()

    gpu.spoil = spoil
    with tritonx.tune(file, workers=1) as results:
        transpose()[(1,)](tensor(np.ones(512)), tensor(np.zeros(512)))
    assert not results[0].choice and "results differ" in results[0].notes[0]


@pytest.mark.parametrize(
    "fault", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: time.sleep(60)]
)
def test_a_crash_or_a_hang_costs_one_candidate(
    gpu, file, transpose, only_warps, monkeypatch, fault
):
    monkeypatch.setattr(timing, "JOB_SECONDS", 3)
    gpu.spoil = lambda metadata, _: metadata.num_warps == 2 and fault()
    assert tune(file, transpose()).choice == {"warps": 1}


def test_a_candidate_that_spoils_the_input_costs_no_other(gpu, file, transpose, only_warps):
    def spoil(metadata, arguments):
        for each in arguments if metadata.num_warps == 2 else ():
            each += 1

    gpu.spoil = spoil
    assert tune(file, transpose()).choice == {"warps": 1}


def test_a_candidate_that_was_lucky_at_first_is_not_kept(gpu, file, transpose, only_warps):
    luck = itertools.chain([50] * 50, itertools.repeat(99))
    gpu.microseconds = lambda metadata: next(luck) if metadata.num_warps < 4 else 100
    assert tune(file, transpose()).notes[0].startswith("no gain: none of")


def test_a_winner_must_not_lose_on_any_grid(gpu, file, transpose, only_warps):
    times = {(1, 2): 30, (2, 2): 110, (1, 1): 80, (2, 1): 80}
    gpu.microseconds = lambda metadata: times.get((gpu.grid[0], metadata.num_warps), 100)
    with tritonx.tune(file, workers=1) as results:
        for grid in (1, 1, 1, 1, 1, 2):
            launch(transpose(), grid)
    assert (results[0].choice, results[0].launches) == ({"warps": 1}, 6)


def test_the_kernel_with_most_to_gain_is_searched_first(gpu, file, transpose, only_warps):
    gpu.microseconds = lambda metadata: 25 if metadata.num_warps < 4 else 50
    kernels = transpose(), transpose(SOURCE.replace("tile * 2", "tile + tile"), "hot")
    steps = []
    with pytest.MonkeyPatch.context() as patch:
        take = task.Task._after_building
        patch.setattr(
            task.Task,
            "_after_building",
            lambda self, *given: steps.append(self._source.name) or take(self, *given),
        )
        with tritonx.tune(file, workers=1):
            for kernel in (kernels[0], *[kernels[1]] * 9):
                launch(kernel)
    assert steps[:2] == ["hot", "hot"] and "transpose" in steps


@pytest.fixture
def ctrl_c_works():
    """A shell starts a background job with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_works")
def test_what_the_budget_or_ctrl_c_left_undone_is_tried_again(gpu, file, transpose, only_warps):
    assert tune(file, transpose(), budget=0).notes == ["skipped: the time budget is spent"]
    program = os.getpid()

    def interrupt(metadata, interruptions=iter([signal.SIGINT])):  # noqa: B008
        if metadata.num_warps == 1 and (found := next(interruptions, None)):
            os.kill(program, found)
            time.sleep(0.5)
        return {4: 100, 2: 50, 1: 25}[metadata.num_warps]

    gpu.microseconds = interrupt
    with pytest.raises(KeyboardInterrupt):
        tune(file, transpose())
    (result,) = read_results(file)
    assert (result.choice, result.done) == ({"warps": 2}, False)
    gpu.microseconds = lambda metadata: 25 * metadata.num_warps
    result = tune(file, transpose())
    assert (result.choice, result.done) == ({"warps": 1}, True)


def test_sigterm_leaves_no_samples_behind(gpu, file, transpose, only_warps, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    program = os.getpid()

    def terminate(metadata):
        os.kill(program, signal.SIGTERM)
        time.sleep(5)

    gpu.microseconds = terminate
    with pytest.raises(SystemExit, match="143"):
        tune(file, transpose())
    assert not [*scratch.iterdir()] and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_rank_whose_peer_waits_for_it_finishes(gpu, file, transpose, only_warps):
    """Its card is busy with a receive until the peer has had an answer, after the block."""
    program, (ours, theirs) = os.getpid(), multiprocessing.Pipe()
    peer = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(theirs.recv()))
    peer.start()
    gpu.synchronize = lambda: os.getpid() != program or ours.poll(20) or pytest.fail("it hangs")
    try:
        with pytest.raises(SystemExit), tritonx.tune(file, workers=1):
            sys.exit(launch(transpose()) and 0)
    finally:
        ours.send("answer")
        peer.join()
    assert ours.recv() == "answer" and read_results(file)[0].choice


def edit(file, **fields):
    content = json.loads(file.read_text())
    content["kernels"][0] |= fields
    file.write_text(json.dumps(content))


def test_an_entry_that_no_longer_holds_is_told_and_replaced(gpu, file, transpose, only_warps):
    winner = tune(file, transpose())
    edit(file, built="0" * 24, comment="mine")
    with pytest.warns(match="transpose has a winner that cannot be used"), tritonx.tuned(file):
        assert launch(transpose()).metadata.num_warps == 4
    with pytest.warns(match="searched again: transpose"):
        assert tune(file, transpose()).built == winner.built
    assert '"comment": "mine"' in file.read_text()

    with pytest.warns(match="need other options, and stay .*: transpose"):
        assert tune(file, transpose(), layouts_only=True, budget=0).choice

    edit(file, identical=False)
    with pytest.warns(match="not exact, and are dropped: transpose"):
        assert not tune(file, transpose(), exact=True, budget=0).choice


def test_autotuning_is_pinned_and_a_twin_is_not_exported(
    gpu, file, transpose, only_warps, tmp_path
):
    def autotuned(*timings):
        configs, times = [triton.Config({}, num_warps=n) for n in (8, 4)], iter(timings)

        def bench(run, quantiles):
            run()
            return [next(times)] * 3

        return triton.autotune(configs, [], do_bench=bench, cache_results=True)(transpose())

    with pytest.warns(match=r"left out of .*transpose \(it is also compiled with other warps"):
        result = tune(file, autotuned(2, 1), export=tmp_path / "overrides")
    assert result.launches == 1 and not [*tmp_path.glob("overrides/*/*")]
    with tritonx.tuned(file) as uses:
        assert launch(autotuned()).metadata.num_warps == 2
    assert [each.applied for each in uses] == [True]
    assert launch(autotuned()).metadata.num_warps == 4


def test_export_replaces_and_removes_only_its_own_files(gpu, file, transpose, only_warps, tmp_path):
    tune(file, transpose(), export=tmp_path / "overrides")
    (override,) = tmp_path.glob("overrides/*/*")
    exported, export = override.read_text(), {"budget": 0, "export": tmp_path / "overrides"}
    override.write_text("my own")
    with pytest.warns(match="may be your own"):
        tune(file, transpose(), **export)
    with pytest.warns(match="would still override it"):
        tune(tmp_path / "other.json", transpose(), **export)
    assert override.read_text() == "my own"
    override.write_text(exported)
    with pytest.warns(match="its file is removed"):
        tune(tmp_path / "other.json", transpose(), **export)
    assert not override.exists()


def out_of_memory(*_):
    raise Unfit("the card is full", lasting=False)


@pytest.mark.parametrize("job", ["measure", "judge"])
def test_a_search_that_fails_says_so_and_keeps_a_winner(
    gpu, file, transpose, only_warps, monkeypatch, job
):
    with monkeypatch.context() as patch:
        patch.setattr(timing.Bench, job, out_of_memory)
        result = tune(file, transpose())
    assert "the card is full" in result.notes[0] and not result.done
    winner = tune(file, transpose()).choice
    edit(file, done=False)
    monkeypatch.setattr(timing.Bench, job, out_of_memory)
    assert tune(file, transpose()).choice == winner != {}


def test_a_saved_winner_that_proves_wrong_is_dropped(gpu, file, transpose, only_warps):
    assert tune(file, transpose()).choice
    edit(file, done=False)
    gpu.spoil = lambda metadata, arguments: metadata.num_warps < 4 and arguments[1].put(0, 7)
    with pytest.warns(match=r"transpose \(its results differ"):
        assert not tune(file, transpose()).choice


@pytest.mark.usefixtures("ctrl_c_works")
def test_ctrl_c_in_the_middle_of_a_save_loses_nothing(
    gpu, file, transpose, only_warps, monkeypatch
):
    def finish(self, result, usual=task.Task._finish):
        signal.raise_signal(signal.SIGINT)
        usual(self, result)

    monkeypatch.setattr(task.Task, "_finish", finish)
    with pytest.raises(KeyboardInterrupt):
        tune(file, transpose())
    assert read_results(file)[0].choice
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("suffix", ["ttir", "ttgir"])
def test_a_kernel_from_a_file_of_ir_is_tuned(gpu, file, transpose, tmp_path, suffix):
    (path := tmp_path / f"kernel.{suffix}").write_text(launch(transpose()).asm[suffix])
    early = triton.compile(str(path))
    assert {"ttir": "warps", "ttgir": "ttgir-warps"}[suffix] in tune(file, early).choice
    with pytest.warns(match="was compiled outside the block"), tritonx.tuned(file) as uses:
        launch(triton.compile(str(path)))
        launch(early)
    assert [each.applied for each in uses] == [True, False]
    assert gpu.launched[-2].num_warps < 4


@needs_3_9
def test_a_file_of_version_1_outlives_comments_and_names_but_not_changes(gpu, transpose):
    edited = SOURCE.replace("    tile =", "    # A comment.\n    tile =").replace("rows", "i")
    with warnings.catch_warnings(record=True) as notices:
        warnings.filterwarnings("always", ".*needs tuning again")
        with tritonx.tuned(VERSION_1):
            metadata = launch(transpose(edited)).metadata
            assert (metadata.shared, metadata.num_warps) == (0, 2)
            assert launch(transpose(), num_warps=8).metadata.shared > 0
            launch(transpose(SOURCE.replace("tile * 2", "tile + tile"), "other"))
        gpu.name = "Another card"
        with tritonx.tuned(VERSION_1):
            assert launch(transpose(edited + "\n", "third")).metadata.shared > 0
    assert [str(each.message).partition("again: ")[2] for each in notices][-2:] == [
        "transpose has changed, or has other constants or types; other has no entry",
        "third was not tuned on Another card with Triton 3.9.0",
    ]


@needs_3_9
def test_a_winner_of_version_1_that_does_not_fit_is_kept_and_named(gpu, file, transpose):
    file.write_text(VERSION_1.read_text().replace('"17 24"', '"17 999"'))
    with pytest.warns(match="transpose has a winner that cannot be used"), tritonx.tuned(file):
        launch(transpose())
    assert tune(file, transpose(), budget=0).choice["ttgir-warps"] == 2


SCRIPT = """
import sys, numpy, stand_in_gpu
x = stand_in_gpu.tensor(numpy.zeros(512))
print(sys.argv[1:], transpose[(1,)](x, stand_in_gpu.tensor(x)).metadata.num_warps)
sys.exit(7)
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(source, *options):
        (script := tmp_path / "script.py").write_text(source)
        status = main(["tune", *map(str, options), str(script), "--exact", "-h"])
        return status, *capsys.readouterr()

    return run


def test_the_command_records_replays_and_applies(gpu, file, command, monkeypatch, capsys):
    forks = scheduler.Workers
    monkeypatch.setattr(scheduler, "Workers", Workers)
    recording = file.with_name("step.recording")
    assert command(SOURCE + SCRIPT, "--record", recording) == (7, "['--exact', '-h'] 4\n", "")
    assert main(["tune", "--workers=1", "--replay", str(recording), str(file)]) == 0
    assert "Faster: 1 of 1" in capsys.readouterr().err
    status, output, report = command(SOURCE + SCRIPT, "--apply", file)
    assert (status, output) == (7, "['--exact', '-h'] 2\n") and "1 of 1 launched" in report
    status, _, errors = command(SOURCE + SCRIPT, "--record", file)
    assert status == 1 and "not a recording" in errors and read_results(file)

    saved, failing = recording.read_bytes(), SCRIPT.replace("sys.exit(7)", "1 / 0")
    assert command(SOURCE.replace("* 2", "* 3") + failing, "--record", recording)[0] == 1
    assert recording.read_bytes() == saved
    gpu.name = "Another card"
    monkeypatch.setattr(scheduler, "Workers", forks)
    assert main(["tune", "--replay", str(recording), str(file.with_name("new.json"))]) == 1
    assert "recorded on Stand-in, but this card is Another card" in capsys.readouterr().err


def test_ranks_that_record_to_one_file_keep_each_other_s_kernels(gpu, file, transpose, only_warps):
    recording, shared = file.with_name("step.recording"), transpose()
    own = [transpose(name=f"of_rank_{number}") for number in range(3)]
    has_begun = multiprocessing.Barrier(3)

    def rank(number):
        with tritonx.tuning.record(recording):
            has_begun.wait()
            launch(shared, grid=1 + number // 2)
            launch(own[number])

    ranks = [multiprocessing.get_context("fork").Process(target=rank, args=(n,)) for n in range(3)]
    for step in ("start", "join"):
        for each in ranks:
            getattr(each, step)()
    kernels = {each.source.name: each.launches for each in read_recording(recording).kernels}
    assert kernels.keys() == {"transpose", "of_rank_0", "of_rank_1", "of_rank_2"}
    assert {each.grid[0]: each.count for each in kernels["transpose"]} == {1: 2, 2: 1}

    gpu.name = "Another card"
    with tritonx.tuning.record(recording):
        launch(shared)
    with pytest.warns(match="recorded on Stand-in are left out"):
        (result,) = tritonx.tuning.replay(file, recording, workers=1)
    assert result.card == "Another card" and len(read_recording(recording).kernels) == 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "launched no Triton kernel"),
        ("import warnings; warnings.simplefilter('ignore')", "launched no Triton kernel"),
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit('Why')", "Why"),
    ],
)
def test_a_script_that_fails_or_has_no_kernels_is_an_error(file, command, source, message):
    status, _, errors = command(source, file)
    assert status == 1 and message in errors and "runpy" not in errors
