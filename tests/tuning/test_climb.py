"""The order in which a kernel's candidates are tried, on made-up times."""

import math

from tritonx.tuning.building import Candidate, Plan
from tritonx.tuning.decisions import Proposal
from tritonx.tuning.search.climb import Ask, Climb, Trial

EFFECTS = {
    ("peeling", "loops"): 0.8,
    ("unrolling", 4): 1.3,
    ("unrolling", 2): 0.9,
    ("stages", 3): 1.5,
    ("warps", 8): 1.02,
    ("registers", 64): 0.95,
}


def trial_of(choice):
    ratio = math.prod(EFFECTS.get(each, 1) for each in choice.items() if each[0] != "layouts")
    if choice.get("layouts") == {"for": "8"}:  # Other warps pay only with layouts of their own.
        ratio *= 0.7
    plan = Plan("", {"num_warps": choice.get("warps", 4)}, [])
    return Trial(Candidate(choice, str(sorted(choice.items())), [], plan, None), ratio, 32)


def test_gains_are_combined_and_layouts_are_proposed_for_each_number_of_warps():
    proposals = {
        "peeling": [Proposal("loops", is_first_guess=True)],
        "unrolling": [Proposal(4), Proposal(2)],
        "stages": [Proposal(3)],
        "warps": [Proposal(8)],
    }
    climb, built = Climb(trial_of({}), [*proposals, "layouts", "registers"], proposals, {}), []
    while step := climb.next_step():
        if isinstance(step, Ask):
            layouts = {"for": str(step.parent.choice.get("warps", 4))}
            climb.take_proposals(step, [Proposal(layouts if step.kind == "layouts" else 64)])
        else:
            built.append(step.choice)
            climb.take_result(step, trial_of(step.choice))
    best = {
        "peeling": "loops",
        "unrolling": 2,
        "warps": 8,
        "layouts": {"for": "8"},
        "registers": 64,
    }
    assert built[0] == {"peeling": "loops"} and climb.finalists()[0].choice == best
    assert sum("stages" in each for each in built) == 1 and len(built) < 20
