"""Turns the work of a function's steps into time."""

from collections.abc import Sequence
from itertools import accumulate

from tritonx.analysis.cost.pricing import Held, Pricer, Step
from tritonx.analysis.cost.work import Work, total


def registers_of(steps: Sequence[Step], pricer: Pricer) -> float:
    until: dict[Held, int] = {}
    for step in steps:
        for held, time in step.uses:
            if until.get(held, 0) < time:
                until[held] = time
    changes = [0.0] * (len(pricer.ops) + 2)
    for step in steps:
        for held, time, registers in step.defines:
            changes[time] += registers
            changes[max(until.get(held, 0), time)] -= registers
    return 20 + 0.8 * max(accumulate(changes))


def cycles_of(steps: Sequence[Step], pricer: Pricer) -> float:
    w = total(step.work for step in steps) if steps else Work()
    warps = pricer.warps
    limit = min(255, 2048 / warps)
    spill = max(registers_of(steps, pricer) * 1.3 - limit, 0)
    trips, block = 0.0, None
    for step in sorted(
        (s for s in steps if s.work.barriers or s.work.load_instr),
        key=lambda s: (s.time, s.work.barriers),
    ):
        if step.work.barriers:
            block = None
        elif step.op.name == "tt.load" and block is not step.op.parent:
            trips, block = trips + step.runs, step.op.parent
    memory = w.shuffles + w.shared_instr + w.load_instr + w.store_instr
    issue = w.instructions + 3.6 * w.index + memory
    l1 = (
        0.4 * w.shuffles
        + 1.9 * w.shared_passes
        + 0.4 * w.load_passes
        + 1.65 * w.load_lines
        + 3.8 * w.store_lines
    )
    l2 = 1.1 * w.store_sectors + 0.4 * w.partial_sectors + 0.15 * w.warp_sectors
    latency = (
        (4600 + 29 * w.barriers + 111 * w.shuffle_rounds + 750 * trips + 0.3 * issue + 7 * memory)
        / max(min(32 / warps, 13), 1)
        / warps
    )
    loads = (issue / 4, l1, l2, w.bytes / 16, latency, w.flops / 4096)
    return warps * sum(each**2.3 for each in loads) ** (1 / 2.3) * (1 + 0.8 * spill / limit)
