"""A short, seeded run of the generator. `run.py` makes long ones."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings

from tests.generated.properties import ASSIGNMENT, CANDIDATE, GENERATORS, TRITONS_FAULTS, Judge
from tests.generated.reference import Reference, TritonFailed
from tests.generated.tapes import TAPES, random_tape, shrink
from tests.wheel import LAYOUT_PASS, NO_TRITON

SEEDED = settings(max_examples=20, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def reference():
    pytest.importorskip("triton", reason=NO_TRITON)
    yield (started := Reference())
    started.close()


@pytest.mark.parametrize("name", GENERATORS)
@SEEDED
@given(tape=TAPES)
def test_a_pass_ends_and_keeps_the_program_valid_and_its_meaning(name, tape):
    assert not Judge().faults(tape, [name]), GENERATORS[name](tape)


@SEEDED
@given(tape=TAPES)
def test_the_layout_pass_gives_tritons_result(reference, tape):
    faults = Judge(reference).faults(tape, [LAYOUT_PASS])
    assert all(fault.kind in TRITONS_FAULTS for fault in faults), GENERATORS[LAYOUT_PASS](tape)


@pytest.mark.parametrize("name", [ASSIGNMENT, CANDIDATE])
def test_triton_lowers_the_layouts_that_are_chosen(reference, name):
    judge = Judge(reference)
    faults = [fault for seed in range(4) for fault in judge.faults(random_tape(seed), [name])]
    assert all(fault.kind in TRITONS_FAULTS for fault in faults)
    assert judge.tally["new layouts that Triton lowers"]


def test_triton_accepts_the_programs(reference):
    for generate in dict.fromkeys(GENERATORS.values()):
        for seed in range(30):
            assert "return" in reference.run(generate(random_tape(seed)))
    with pytest.raises(TritonFailed):
        reference.run("tt.func @f() { tt.return %undefined : i32 }")


def test_shrinking_keeps_the_steps_that_matter():
    tape = random_tape(0)
    assert shrink(tape, lambda shorter: tape[2] in shorter) == [tape[0], tape[2]]


_PRINT_RESULTS = """
import tritonx
from tests.generated.properties import GENERATORS, transform
from tests.generated.tapes import random_tape

for name, generate in GENERATORS.items():
    for seed in range(5):
        module = tritonx.parse(generate(random_tape(seed)))
        transform(module, name, tritonx.new_context())
        print(tritonx.to_text(module))
"""


def test_results_do_not_depend_on_the_hash_seed():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", _PRINT_RESULTS],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in ("1", "2")
    )
    assert first
    assert first == second
