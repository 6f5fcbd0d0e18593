"""Finds the pass after which two logs of one kernel's compile diverge.

Two versions of Triton run different passes, and may differ at first and agree later. So the dumps
are not compared in step: the logs diverge where they leave the last module that both have.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

from tritonx.analysis.widths import is_access
from tritonx.dialects import tt, ttg
from tritonx.dialects.dots import DOTS
from tritonx.dialects.tt.base import types_of
from tritonx.ir.errors import Error
from tritonx.ir.internals import ops_under
from tritonx.pipeline.reading import parse_module
from tritonx.pipeline.source import Dump
from tritonx.reports.diff.facts import normal_text

_HEAVY = ttg.ConvertLayoutOp | ttg.LocalAllocOp | ttg.LocalLoadOp | tt.ReduceOp | tt.ScanOp


class Divergence(NamedTuple):
    of: str
    """`ir`, or `layouts` for just the accesses, dots, reductions, conversions and buffers."""
    after: str | None
    """A pass as `--at-pass` takes it, such as `canonicalize:3`. None if they never agree."""
    log: str
    """`before` or `after`: the log in which that pass changes the module."""
    line: int
    is_lasting: bool
    """False if the logs end in the same module all the same."""


class _Exit(NamedTuple):
    """Where one log leaves what the two have in common."""

    divergence: Divergence
    by: str | None
    idle: list[str | None]
    """The passes before that one that left the common module as it was."""


def divergences(first: Sequence[Dump], second: Sequence[Dump]) -> list[Divergence]:
    """That of the IR and, if it comes at another pass, that of the layouts."""
    if not first or not second:
        return []
    logs, read = {"before": first, "after": second}, cache(_keys_of)
    found: list[Divergence] = []
    for of in ("ir", "layouts"):
        # The first line of a dump is its banner.
        keys = {n: [read(d.text.partition("\n")[2])[of] for d in log] for n, log in logs.items()}
        exits = [each for name in logs if (each := _exit(of, name, logs[name], keys))]
        # A pass that did nothing in the other log came before that log's own change.
        ranks = [
            (own.by not in other.idle, len(own.idle)) for own, other in zip(exits, exits[::-1])
        ]
        found += [exits[ranks.index(min(ranks))].divergence] if exits else []
    if found[1:] and (found[1].after == found[0].after or not found[1].is_lasting):
        found.pop()
    return found


def _exit(of: str, name: str, log: Sequence[Dump], keys: dict[str, list[Hashable]]) -> _Exit | None:
    common, own = {*keys["before"]} & {*keys["after"]}, keys[name]
    if is_lasting := keys["before"][-1] != keys["after"][-1]:
        index = max((i + 1 for i, key in enumerate(own) if key in common), default=0)
    else:  # They end alike, so only the first difference tells something.
        index = next((i for i, key in enumerate(own) if key not in common), len(own))
    if index == len(own):
        return None
    passes = [dump.after for dump in log]
    by, run = passes[index], passes[: index + 1].count(passes[index])
    after = None if index == 0 else f"{by}:{run}" if passes.count(by) > 1 else by
    idle = passes[own.index(own[index - 1]) + 1 : index]
    return _Exit(Divergence(of, after, name, log[index].first_line, is_lasting), by, idle)


def _keys_of(text: str) -> dict[str, Hashable]:
    try:
        module = parse_module(text)
    except Error:
        return {"ir": text, "layouts": text}
    normal, ops = normal_text(module), ops_under(module)
    heavy = (op for op in ops if isinstance(op, _HEAVY) or op.name in DOTS or is_access(op))
    counts = Counter((op.name, *types_of(op)) for op in heavy)
    return {"ir": normal, "layouts": frozenset(counts.items())}
