"""The jobs of the workers, besides those in `building.py`. They need no GPU."""

import json
import os
import pickle
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from tritonx.host.triton.installed import parse_kernel
from tritonx.ir.errors import Error
from tritonx.tuning import building
from tritonx.tuning.building import Candidate
from tritonx.tuning.decisions import Call, Proposal, Situation
from tritonx.tuning.kinds import BlockSizes
from tritonx.tuning.recording import RecordedKernel
from tritonx.tuning.results import Result
from tritonx.tuning.search.hazards import Roles, Unfit, find_roles
from tritonx.tuning.winners import plan_of_winner


class Inspection(NamedTuple):
    roles: Roles
    situation: Situation
    original: Candidate
    proposals: dict[str, list[Proposal]]


def timed(folder: Path, is_inductors: bool, job: Callable[[], object]) -> object:
    """The seconds that the job takes, and its result."""
    os.environ["TRITON_CACHE_DIR"] = str(folder)  # Candidates stay out of the user's cache.
    os.nice(max(0, 5 - os.nice(0)))  # The timing process must not wait for a core.
    start = time.monotonic()
    try:
        with building.inductors_assembler() if is_inductors else nullcontext():
            result = job()
    except Unfit as reason:
        result = reason
    return time.monotonic() - start, result


def misfit(kernel: RecordedKernel, result: Result) -> str | None:
    """Why a saved winner cannot be used, if it cannot."""
    source, sizes = kernel.source, result.choice.get(BlockSizes.name)
    if sizes and any(BlockSizes.key_of(sizes) not in each.other_grids for each in kernel.launches):
        return "its block sizes are not right for all its launches"
    try:
        if source.has_ttir_for(result.choice):
            plan_of_winner(source.with_block_sizes_of(result.choice), result)
    except Error as error:
        return error.message
    return None


def inspect(file: Path, kinds: list[str], exact: bool) -> Inspection:
    kernel: RecordedKernel = pickle.loads(file.read_bytes())
    source, calls = kernel.source, list[Call]()
    if kernel.obstacle:
        raise Unfit(kernel.obstacle, lasting=False)
    roles = find_roles(parse_kernel(source.ttir or source.ttgir, source.name))
    for each in sorted(kernel.launches, key=lambda each: -each.count):
        if len(each.tensors) != roles.pointers:
            raise Unfit("its arguments cannot be matched with those of its IR")
        if any(each.tensors[index].values is None for index in roles.steering):
            cause = "it was only launched during graph capture, or its stream was still busy"
            raise Unfit(f"its indices are not known, as {cause}", lasting=False)
        is_matched = len(each.scalars) == len(roles.scalars)  # A descriptor brings more.
        calls.append(
            Call(each.grid, dict(zip(roles.scalars, each.scalars * is_matched)), each.count)
        )
    block_sizes = [*map(json.loads, source.other_ttir)]
    situation = Situation(calls, exact, source.ttir is not None, block_sizes)
    proposals = building.propose_for_ttir(source, kinds, situation)
    return Inspection(roles, situation, building.build(source, {}, exact, None), proposals)
