"""Remembering what long slices found saves the walks, and changes no decision."""

from dataclasses import dataclass, replace
from math import inf

import pytest

import tritonx
from benchmarks.growth import unrolled
from tests.generated.kernels import kernel
from tests.generated.tapes import random_tape
from tritonx.transforms.layouts import (
    CostModel,
    IntelRemoveLayoutConversionsPass,
    Rematerialize,
    RemoveLayoutConversionsPass,
    TritonPolicy,
    phases,
)
from tritonx.transforms.layouts.engine import long_slices
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.planner import wanted_by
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


def chain_with_three_conversions():
    """The first conversion turns the cache on, and the second puts the third's slice in it."""
    tile = "threadsPerWarp = [32], warpsPerCTA = [4], order = [0]"
    a, b = (f"tensor<512xi32, #ttg.blocked<{{sizePerThread = [{n}], {tile}}}>>" for n in (1, 4))
    lines = [
        'module attributes {"ttg.num-warps" = 4 : i32} {',
        f"tt.func @f() -> ({a}, {b}, {b}, {b}) {{",
        f"%v0 = tt.make_range {{start = 0 : i32, end = 512 : i32}} : {a}",
        *(f"%v{i + 1} = arith.muli %v{i}, %v{i} : {a}" for i in range(200)),
        *(f"%c{i} = ttg.convert_layout %v{i} : {a} -> {b}" for i in (200, 199, 120)),
        f"tt.return %v200, %c200, %c199, %c120 : {a}, {b}, {b}, {b} }} }}",
    ]
    return tritonx.parse("\n".join(lines))


def unless_nearly_even(refusal):
    return refusal if refusal and refusal.recompute_cost > 4 * refusal.convert_cost else None


class GenerousPolicy(TritonPolicy):
    def objection(self, *args):
        return unless_nearly_even(super().objection(*args))


class GenerousCosts(CostModel):
    def objection(self, *args):
        return unless_nearly_even(super().objection(*args))


class NoSurvivors(CostModel):
    def survivors(self, conversion, values):
        return super().survivors(conversion, values) if len(values) > 150 else {}


class GenerousPlanner(Rematerialize):
    def plan(self, conversion):
        if unless_nearly_even(refusal := super().plan(conversion)):
            return refusal
        slicer = self.new_slicer()
        return slicer.extend(*wanted_by(conversion)) or Plan(conversion, slicer.freeze())


class RelentingPolicy(TritonPolicy):
    """Refuses the start of the chain twice, and has no other objection."""

    def may_recompute(self, op):
        if op.name == "tt.make_range":
            op.asked = getattr(op, "asked", 0) + 1
        return getattr(op, "asked", 3) > 2

    def objection(self, *args):
        return None


OVERRIDES = {
    "Policy.objection": lambda usual: GenerousPolicy(**vars(usual)),
    "Policy.may_recompute": lambda usual: RelentingPolicy(**vars(usual)),
    "CostModel.objection": lambda usual: replace(usual, costs=GenerousCosts(**vars(usual.costs))),
    "CostModel.survivors": lambda usual: replace(usual, costs=NoSurvivors(**vars(usual.costs))),
    "Rematerialize.plan": lambda usual: replace(usual, phases=[phases.once(GenerousPlanner)]),
}


@pytest.mark.parametrize("override", OVERRIDES.values(), ids=OVERRIDES)
def test_the_cache_bypasses_no_override(override):
    class Changed(RemoveLayoutConversionsPass):
        def policy(self, module):
            return override(replace(super().policy(module), phases=[phases.once(Rematerialize)]))

    text = tritonx.to_text(tritonx.run(chain_with_three_conversions(), Changed()))
    assert text.count("ttg.convert_layout") == 2
