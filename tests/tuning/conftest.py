"""Each test gets a stand-in GPU. Triton's cache is shared, for the compiles are real."""

import pytest
from wheel import NO_TRITON

from tritonx.tuning import card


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
    monkeypatch.setattr(card, "Card", lambda driver: driver)
    return stand_in


@pytest.fixture
def file(tmp_path):
    return tmp_path / "layouts.json"
