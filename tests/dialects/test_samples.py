"""Each sample is written as Triton prints it, so we must print it back unchanged."""

from pathlib import Path

import pytest
from wheel import NO_TRITON, run_triton

import tritonx
from tritonx.dialects.versions import predates_3_9

SAMPLES = {path.stem: path.read_text() for path in Path(__file__).with_name("samples").iterdir()}
OLDER = ["triton-3.4", "triton-3.5"]


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_a_sample_is_printed_as_it_came(name):
    assert tritonx.to_text(tritonx.parse(SAMPLES[name])) == SAMPLES[name]


@pytest.mark.parametrize("name", ["gluon", "nvws", "rocdl", "tti"])
def test_triton_takes_our_generic_form_for_the_sample(name):
    pytest.importorskip("triton", reason=NO_TRITON)
    generic = tritonx.to_text(tritonx.parse(SAMPLES[name]), generic=True)
    assert run_triton(generic).strip() == SAMPLES[name].strip()


@pytest.mark.parametrize("name", OLDER)
def test_each_older_module_shows_its_age_and_keeps_its_spelling_in_a_copy(name):
    whole = tritonx.parse(SAMPLES[name])
    assert all(map(predates_3_9, whole.ops))
    assert tritonx.to_text(whole.clone()) == SAMPLES[name]


def test_a_ring_of_barriers_has_a_stage_for_each():
    module = tritonx.parse(SAMPLES["triton-3.4"])
    ring = [op.result.type for op in module.walk() if op.name == "ttg.local_alloc"][-1]
    assert (ring.shape, ring.stages, ring.tile_shape) == ((3,), 3, (1,))


def test_a_finished_kernel_of_today_shows_no_age():
    path = Path(__file__).parents[2] / "examples/kernels/attention.final.ttgir"
    assert not predates_3_9(tritonx.parse(path.read_text()))
