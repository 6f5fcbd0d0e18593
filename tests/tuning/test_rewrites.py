"""The rewrites of TTIR as decisions: what each proposes, and that any mix of them is right."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import tritonx
from tritonx.interpreter import run_kernel
from tritonx.tuning.decisions import Accuracy, Call, Draft, Situation
from tritonx.tuning.rewrites import REWRITES

KERNELS = Path(__file__).parents[1] / "transforms/optimize/kernels"


def draft_of(name):
    return Draft(tritonx.parse((KERNELS / f"{name}.ttir").read_text()), {})


def proposals(name, *sizes, exact=False):
    situation = Situation([Call((3,), {2: n, 3: width}, 1) for n, width in sizes], exact)
    found = {kind.name: [*kind.propose(draft_of(name), situation)] for kind in REWRITES}
    return {kind: [each.value for each in values] for kind, values in found.items() if values}


def test_only_what_changes_the_kernel_is_proposed():
    assert proposals("hashed", (100, 3)).keys() == {"products", "sizes", "peeling", "versioning"}


def test_sizes_that_vary_are_not_fixed_and_the_multiple_is_one_that_was_seen():
    found = proposals("rows", (6, 18), (4, 18))
    assert (found["sizes"], found["versioning"]) == ([[[3, 18]]], [2])


def test_exact_tuning_keeps_the_layouts_of_sums():
    found = proposals("log_sum", (3, 100), exact=True)
    assert "exponentials" in found and not found.keys() & {"peeling", "unrolling", "stages"}


@pytest.mark.parametrize("name", ["rows", "variance", "log_sum", "regroup"])
def test_any_mix_is_right_at_other_sizes_too(name):
    def output(module, sizes):
        y = np.zeros(4096, np.float32)
        run_kernel(module, 3, np.arange(4096, dtype=np.float32) % 7, y, *sizes)
        return y

    offered, rng = json.loads(json.dumps(proposals(name, (5, 32)))), random.Random(name)
    for _ in range(3):
        draft = draft_of(name)
        for kind in REWRITES:
            if kind.name in offered and kind.accuracy < Accuracy.APPROXIMATE and rng.random() < 0.7:
                value = rng.choice(offered[kind.name])
                assert kind.is_valid(value)
                kind.apply(draft, value)
        for sizes in ((5, 32), (70, 16), (3, 17)):
            expected = output(draft_of(name).module, sizes)
            np.testing.assert_array_equal(output(draft.module, sizes), expected)
