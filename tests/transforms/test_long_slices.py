"""Remembering what long slices found saves the walks, and changes no decision."""

from dataclasses import dataclass, replace
from math import inf

import pytest

import tritonx
from benchmarks.growth import unrolled
from tests.generated.kernels import kernel
from tests.generated.tapes import random_tape
from tritonx.transforms.layouts import (
    IntelRemoveLayoutConversionsPass,
    RemoveLayoutConversionsPass,
)
from tritonx.transforms.layouts.engine import long_slices
from tritonx.transforms.layouts.engine.slice import Slicer

PASSES = [RemoveLayoutConversionsPass, IntelRemoveLayoutConversionsPass]


def with_cheap_conversions(pass_class):
    """The pass, such that even short slices cost too much."""

    @dataclass(frozen=True)
    class Reluctant(pass_class):
        def policy(self, module):
            policy = super().policy(module)
            return replace(policy, costs=replace(policy.costs, convert_per_byte=1))

    return Reluctant


@pytest.mark.parametrize("pass_class", PASSES)
@pytest.mark.parametrize("seed", range(10))
def test_the_result_is_the_same(pass_class, seed, monkeypatch):
    text, results = kernel(random_tape(seed)) if seed else unrolled(20), []
    for length in (0, inf):
        monkeypatch.setattr(long_slices, "LONG", length)
        module = tritonx.run(tritonx.parse(text), with_cheap_conversions(pass_class))
        results.append(tritonx.to_text(module))
    assert results[0] == results[1]


@pytest.mark.parametrize("pass_class", PASSES)
@pytest.mark.parametrize("start", ["%start", "%fixed"], ids=["too costly", "blocked"])
def test_an_unrolled_loop_is_walked_only_a_few_times(pass_class, start, monkeypatch):
    size, visits, visit = 110, [], Slicer.visit
    monkeypatch.setattr(Slicer, "visit", lambda *args: visits.append(1) or visit(*args))
    text = unrolled(size).replace("@kernel(", "@kernel(%fixed: !narrow, ")
    module = tritonx.run(tritonx.parse(text.replace("= %start", f"= {start}")), pass_class)
    assert tritonx.to_text(module).count("ttg.convert_layout") == size
    assert len(visits) < 30 * size
