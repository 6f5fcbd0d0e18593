"""`tune` and `tuned` from end to end, with real compiles and a stand-in for the GPU."""

import importlib.util
import itertools
import sys
import warnings
import weakref
from pathlib import Path

import numpy as np
import pytest
from wheel import NO_TRITON

triton = pytest.importorskip("triton", reason=NO_TRITON)

from stand_in_gpu import tensor  # noqa: E402

import tritonx  # noqa: E402
from tritonx.cli.main import main  # noqa: E402
from tritonx.ir.collector import collector_paused  # noqa: E402
from tritonx.processes import Workers  # noqa: E402
from tritonx.tuning import climb, read_results, tuner  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")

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
_numbers = itertools.count()


class InThisProcess(Workers):
    """Starting processes would take most of these tests' time."""

    def start(self):
        pass

    def submit(self, tag, job):
        self._jobs[tag] = job

    def finished(self, timeout):
        tag = next(iter(self._jobs))
        yield tag, self._jobs.pop(tag)()


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(climb, "_PATIENCE", 3)
    monkeypatch.setattr(tuner, "Workers", InThisProcess)


@pytest.fixture
def transpose(tmp_path):
    def load(source=SOURCE, folder=tmp_path):
        path = folder / f"kernels_{next(_numbers)}.py"
        path.write_text(source)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.transpose

    return load


def launch(kernel, size=512):
    x, y = tensor(np.arange(size)), tensor(np.zeros(size))
    compiled = kernel[(1,)](x, y)
    assert y[:512].reshape(32, 16).T.ravel().tolist() == [*range(0, 1024, 2)]
    return compiled


def tune(file, kernel, **options):
    with tritonx.tune(file, workers=1, kernel_budget=600, **options) as results:
        launch(kernel)
    assert results == [each for each in read_results(file) if each.ir == results[0].ir]
    return results[0]


def shared_memory_is_slow(metadata):
    return 100 if metadata.shared else 50


def fewer_warps_are_fast(metadata):
    return 50 if metadata.num_warps < 4 else 100


def test_a_winner_is_saved_shown_applied_and_exported(gpu, file, transpose, capsys, tmp_path):
    gpu.microseconds, kernel = shared_memory_is_slow, transpose()
    result = tune(file, kernel, layouts_only=True)
    assert (result.before, result.after, result.layouts_alone) == (100, 50, 50)
    table = capsys.readouterr().err
    assert "100.0 us  50.0 us  2.00      transpose" in table and ".py:" in table
    assert main(["tune", str(file)]) == 0 and capsys.readouterr().out.strip() == table.strip()

    timings = gpu.timings
    with tritonx.tuned(file):
        assert launch(kernel).metadata.shared == 0
    assert launch(kernel).metadata.shared > 0
    assert tune(file, kernel, export=tmp_path / "overrides") == result
    assert gpu.timings == timings

    with triton.knobs.compilation.scope(), triton.knobs.cache.scope():
        triton.knobs.compilation.override = triton.knobs.compilation.always_compile = True
        triton.knobs.cache.dir = str(tmp_path / "cache")
        triton.knobs.cache.override_dir = str(tmp_path / "overrides")
        assert launch(transpose()).metadata.shared == 0


def test_the_gain_of_layouts_alone_is_reported_apart_from_that_of_warps(gpu, file, transpose):
    gpu.microseconds = fewer_warps_are_fast
    result = tune(file, transpose())
    assert result.choice == {"warps": 2} and result.notes == ["2 warps, not 4"]
    assert (result.before, result.after, result.layouts_alone) == (100, 50, 100)
    with tritonx.tuned(file):
        assert launch(transpose()).metadata.num_warps == 2


@pytest.mark.parametrize(("error", "exact"), [(1e-3, False), (1e-6, True)])
def test_a_fast_candidate_with_other_results_loses(gpu, file, transpose, error, exact):
    def spoil(metadata, arguments):
        arguments[1][-1] *= 1 + error * (metadata.num_warps < 4)

    gpu.microseconds, gpu.spoil = fewer_warps_are_fast, spoil
    result = tune(file, transpose(), exact=exact)
    assert not result.choice and result.done


def test_no_tensor_outlives_the_launch(gpu, file, transpose):
    """Not even until the next collection, and though jobs are left over from the search."""
    alive, allocate, kernel = [], gpu.allocate, transpose()
    gpu.allocate = lambda size: alive.append(weakref.ref(new := allocate(size))) or new
    with collector_paused(), tritonx.tune(file, workers=4, kernel_budget=0.3) as results:
        kernel[(1,)](gpu.allocate(2048).view(np.float32), gpu.allocate(2048).view(np.float32))
        assert results[0].seconds and len(alive) > 2
        assert not [each for each in alive if each() is not None]


def test_a_candidate_that_was_lucky_at_first_is_not_kept(gpu, file, transpose):
    luck = itertools.chain([50] * 20, itertools.repeat(99))
    gpu.microseconds = lambda metadata: next(luck) if metadata.shared == 0 else 100
    assert tune(file, transpose(), layouts_only=True).notes[0].startswith("no gain: none of")


def test_a_winner_that_loses_at_another_size_is_dropped(gpu, file, transpose):
    gpu.microseconds, kernel = shared_memory_is_slow, transpose()
    with tritonx.tune(file, workers=1, kernel_budget=600, layouts_only=True) as results:
        launch(kernel)
        assert results[0].choice
        gpu.microseconds = lambda metadata: 150 - shared_memory_is_slow(metadata)
        launch(kernel, size=4096)
    (result,) = read_results(file)
    assert not result.choice and "slower in a launch of another size" in result.notes[0]


def test_what_the_budget_or_ctrl_c_left_undone_is_tried_again(gpu, file, transpose):
    def interrupt(metadata):
        raise KeyboardInterrupt

    assert tune(file, transpose(), budget=0).notes == ["skipped: the time budget is spent"]
    gpu.copy_microseconds = 100
    finished = tune(file, transpose())
    assert finished.done and finished.before == 100
    gpu.microseconds = interrupt
    with pytest.raises(KeyboardInterrupt):
        tune(file, transpose(SOURCE.replace("tile * 2", "tile + tile")))
    assert read_results(file) == [finished]


@pytest.mark.skipif(triton.__version__ != "3.9.0", reason="the file is for Triton 3.9.0")
def test_a_file_of_version_1_outlives_comments_and_names_but_not_changes(gpu, transpose):
    edited = SOURCE.replace("    tile =", "    # A comment.\n    tile =").replace("rows", "i")
    with warnings.catch_warnings(record=True) as notices:
        warnings.filterwarnings("always", ".*needs tuning again")
        with tritonx.tuned(VERSION_1):
            metadata = launch(transpose(edited)).metadata
            assert (metadata.shared, metadata.num_warps) == (0, 2)
        with tritonx.tuned(VERSION_1):
            for factor in ("tile + tile", "tile * 4 / 2"):
                assert launch(transpose(SOURCE.replace("tile * 2", factor))).metadata.shared > 0
        gpu.name = "Another card"
        with tritonx.tuned(VERSION_1):
            assert launch(transpose(edited)).metadata.shared > 0
    assert [str(each.message).partition("again: ")[2] for each in notices][-2:] == [
        "transpose has changed, or has other constants or types",
        "transpose was not tuned on Another card with Triton 3.9.0",
    ]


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


def test_the_command_tunes_an_unchanged_script_in_real_workers(gpu, file, command, monkeypatch):
    monkeypatch.setattr(tuner, "Workers", Workers)
    monkeypatch.setattr(climb, "_PATIENCE", 2)
    gpu.microseconds = fewer_warps_are_fast
    status, output, table = command(SOURCE + SCRIPT, "--workers", 1, "--kernel-budget", 600, file)
    assert (status, output) == (7, "['--exact', '-h'] 4\n") and "Faster: 1 of 1" in table
    assert command(SOURCE + SCRIPT, "--apply", file) == (7, "['--exact', '-h'] 2\n", "")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "launched no Triton kernel"),
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit('Why')", "Why"),
    ],
)
def test_a_script_that_fails_or_has_no_kernels_is_an_error(file, command, source, message):
    status, _, errors = command(source, file)
    assert status == 1 and message in errors and "runpy" not in errors
