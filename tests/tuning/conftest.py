"""Each test gets a stand-in GPU. Triton's cache is shared, for the compiles are real."""

import pytest
from wheel import NO_TRITON

from tritonx.processes import Workers
from tritonx.tuning import card
from tritonx.tuning.search import climb, scheduler


class Forks(Workers):
    """They start at once, and know the test's rules for the stand-in."""

    def __init__(self, count, fresh, time_limit=None):
        super().__init__(count, time_limit=time_limit)

    def __class_getitem__(cls, _):
        return cls


@pytest.fixture(scope="session")
def triton_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("triton")


@pytest.fixture
def gpu(monkeypatch, triton_cache):
    triton = pytest.importorskip("triton", reason=NO_TRITON)
    from stand_in_gpu import StandInGpu

    stand_in = StandInGpu()
    monkeypatch.setenv("TRITON_CACHE_DIR", str(triton_cache))
    monkeypatch.setattr(triton.runtime.driver, "_active", stand_in)
    monkeypatch.setattr(triton.knobs.runtime, "kernel_load_start_hook", stand_in.note_files)
    monkeypatch.setattr(card, "Card", lambda index: stand_in)
    monkeypatch.setattr(scheduler, "Workers", Forks)
    monkeypatch.setattr(climb, "_PATIENCE", 3)
    return stand_in


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tuning.json"
