"""`tuned`: puts the winners of a tuning file in the place of the kernels that Triton compiles."""

import functools
import hashlib
import json
import os
import warnings
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from typing import Any, NamedTuple

from tritonx.host.hook.blocks import Binary, Configuration, Kernel, Rewrite
from tritonx.host.hook.digest import pipeline_digest
from tritonx.host.hook.inside import rewriting
from tritonx.host.hook.launches import Launch, watching_launches
from tritonx.host.triton.installed import import_triton
from tritonx.ir.errors import Error
from tritonx.tuning.building import Digests, Plan, Source, cached, compiled, digest_of, planned
from tritonx.tuning.card import current_card
from tritonx.tuning.files import FilePath, read_results
from tritonx.tuning.kinds import BlockSizes
from tritonx.tuning.results import Result, key_of

_ENTRY = "tritonx_entry"
"""In a winner's metadata: the `ir` of its entry."""
_MOST_NAMED = 8  # Kernels, in one warning.


class Use(NamedTuple):
    """What `tuned` did with one specialization of a kernel that was launched."""

    kernel: str
    result: Result | None
    """Its entry in the tuning file, if it has one."""
    applied: bool
    problem: str | None = None
    """Why the file needs tuning again for it, if it does."""


@contextmanager
def tuned(path: FilePath) -> Generator[list[Use]]:
    """Gives each kernel that the block asks for the winner that `tune` saved in `path`.

    Nothing is timed, and autotuners take the configurations that were tuned. The block is given a
    list, which gains a `Use` for each kernel when that is first launched. A kernel that has no
    entry, or whose entry does not fit, is left as it is, and one warning at the end names it.

    Raises `tritonx.Error` on entry if the file is missing, damaged or newer.
    """
    results = read_results(path)
    winners, uses = _Winners(results), list[Use]()
    facts = [(key_of(n), n.choice, n.built, n.configurations, n.after or n.before) for n in results]
    key = pipeline_digest([]) + json.dumps(facts)
    seen: set[str] = set()

    def on_launch(launch: Launch) -> None:
        if launch.kernel.hash not in seen:
            seen.add(launch.kernel.hash)
            uses.append(
                winners.use_of(launch.kernel, launch.autotuned.problem if launch.autotuned else "")
            )

    try:
        with (
            rewriting(Rewrite(key, replace=winners.replace, pin=winners.pin)),
            watching_launches(on_launch, first_only=True),
        ):
            yield uses
    finally:
        if problems := [f"{each.kernel} {each.problem}" for each in uses if each.problem]:
            warnings.warn(f"{os.fspath(path)} needs tuning again: {listed(problems)}", stacklevel=3)


def listed(items: list[str]) -> str:
    more = len(items) - _MOST_NAMED
    return "; ".join(items[:_MOST_NAMED]) + f"; and {more} more" * (more > 0)


def is_tuned(kernel: Kernel) -> bool:
    return hasattr(kernel.metadata, _ENTRY)


def plan_of_winner(source: Source, result: Result) -> Plan:
    """Raises `tritonx.Error` if the entry does not fit the kernel, or is not held to be safe."""
    plan = planned(source, result.choice, result.exact)
    if result.built and result.built != digest_of(plan.ttgir):
        raise Error("its decisions now give other IR than was checked")
    return plan


class Entries:
    """The results for one card and one version of Triton."""

    def __init__(self, results: Iterable[Result], card: str, triton: str) -> None:
        self.by_ir = {n.ir: n for n in results if (n.card, n.triton) == (card, triton)}
        self.names = {each.kernel for each in self.by_ir.values()}

    def find(self, name: str, digests: Digests) -> Result | None:
        """Inductor numbers its kernels in order, so an entry also serves under another name."""
        found = (self.by_ir.get(digests.as_named(each)) for each in (name, *sorted(self.names)))
        return next(filter(None, found), None)

    def fastest_for(self, problem: str) -> Result | None:
        """Several runs may have tuned a problem, such as with and without coordinate descent."""
        found = [each for each in self.by_ir.values() if problem in each.configurations]
        return min(found, key=lambda each: each.after or each.before or 1e30, default=None)


class _Winners:
    def __init__(self, results: list[Result]) -> None:
        self._results = results
        self._by_card: dict[str, Entries] = {}
        self._card: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Inductor's workers cannot ask the card for its name."""
        return vars(self) | {"_card": _card_name(), "_by_card": {}}

    def replace(self, kernel: Kernel, problem: str) -> Binary | None:
        try:
            result = self._entry_for(kernel, problem)
            return _winner(kernel, result) if result and result.choice else None
        except Exception:  # `use_of` tells why, if the kernel is ever launched.
            return None

    def pin(self, problem: str) -> Configuration | None:
        best = self._entries().fastest_for(problem)
        return best and best.configurations[problem] | best.choice.get(BlockSizes.name, {})

    def use_of(self, kernel: Kernel, autotuned: str) -> Use:
        if is_tuned(kernel):
            entry = self._entries().by_ir.get(getattr(kernel.metadata, _ENTRY))
            return Use(kernel.name, entry, True)
        result = self._entry_for(kernel, autotuned)
        if result is None:
            return Use(kernel.name, None, False, self._why_no_entry(kernel.name))
        if not result.choice:
            return Use(kernel.name, result, False)
        if BlockSizes.name in result.choice and autotuned not in result.configurations:
            return Use(
                kernel.name, result, False, "has block sizes that were tuned for other sizes"
            )
        try:
            _winner(kernel, result)
            problem = "was compiled outside the block"
        except Exception as error:
            problem = f"has a winner that cannot be used ({getattr(error, 'message', error)})"
        return Use(kernel.name, result, False, problem)

    def _entries(self) -> Entries:
        card = self._card or _card_name()
        if card not in self._by_card:
            self._by_card[card] = Entries(self._results, card, import_triton().__version__)
        return self._by_card[card]

    def _entry_for(self, kernel: Kernel, problem: str) -> Result | None:
        entries, ttgir = self._entries(), kernel.asm.get("ttgir", "")
        if (pinned := entries.fastest_for(problem)) and BlockSizes.name in pinned.choice:
            return pinned  # Its key is the IR with the block sizes that were recorded.
        return entries.find(kernel.name, digests_of(ttgir)) if entries.names else None

    def _why_no_entry(self, name: str) -> str:
        if not self._entries().names:
            return f"was not tuned on {_card_name()} with Triton {import_triton().__version__}"
        if name in self._entries().names:
            return "has changed, or has other constants or types"
        return "has no entry"


def _winner(kernel: Kernel, result: Result) -> Binary:
    source = Source.of(kernel)
    facts = kernel.hash, result.ir, result.choice, result.exact, result.built or pipeline_digest([])
    key = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
    if binary := cached(source, key):
        return binary
    plan = plan_of_winner(source, result)
    return compiled(source, plan._replace(options=plan.options | {_ENTRY: result.ir}), key)


digests_of = functools.lru_cache(512)(Digests)


def _card_name() -> str:
    try:
        return current_card().name
    except (ImportError, RuntimeError):
        return "a machine without a GPU"
