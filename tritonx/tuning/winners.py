"""`tuned`: applies the winners in a tuning file while Triton compiles."""

import json
import os
import re
import warnings
from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

from tritonx.host.hook.blocks import Rewrite
from tritonx.host.hook.digest import pipeline_digest
from tritonx.host.hook.inside import rewriting
from tritonx.host.triton.installed import import_triton
from tritonx.ir.errors import Error
from tritonx.tuning.binaries import digest_without_locations
from tritonx.tuning.card import current_card
from tritonx.tuning.results import FilePath, Result, key_of, read_results
from tritonx.tuning.variants import Variant, apply_variant

_KERNEL_NAME = re.compile(r'tt\.func public @"?([^"(]+)')


@contextmanager
def tuned(path: FilePath) -> Generator[None]:
    """Compiles each kernel that the block asks for with the winner that `tune` saved in `path`.

    Nothing is timed. A kernel that differs from the one that was tuned, or that runs on another
    card or version of Triton, is left as it is, and one warning at the end names all such kernels.

    Raises `tritonx.Error` on entry if the file is missing, damaged or newer.
    """
    results = read_results(path)
    winners = [each for each in results if each.choice]
    key = pipeline_digest([]) + json.dumps([(key_of(each), each.choice) for each in winners])
    names, applier = {each.kernel for each in winners}, _Applier(results)
    rewrite = Rewrite(key, applier.edit, kernels=names, own_autotuning=False, setting=_card_name)
    try:
        with rewriting(rewrite):
            yield
    finally:
        if missed := applier.missed():
            warnings.warn(f"{os.fspath(path)} needs tuning again: {missed}", stacklevel=3)


def _card_name() -> str:
    try:
        return current_card().name
    except (ImportError, RuntimeError):
        return "a machine without a GPU"


class _Applier:
    def __init__(self, results: list[Result]) -> None:
        version = import_triton().__version__
        self._choices = {(n.card, n.ir): n.choice for n in results if n.triton == version}
        self._matched: set[str] = set()
        self._misses: dict[str, str] = {}

    def edit(self, ttgir: str, metadata: dict[str, Any]) -> str | None:
        name, card = "".join(_KERNEL_NAME.findall(ttgir)[:1]), _card_name()
        choice = self._choices.get((card, digest_without_locations(ttgir)))
        if choice is None:
            is_known = any(card == each for each, _ in self._choices)
            elsewhere = f"was not tuned on {card} with Triton {import_triton().__version__}"
            changed = "has changed, or has other constants or types"
            self._misses.setdefault(name, changed if is_known else elsewhere)
            return None
        try:
            text = apply_variant(ttgir, Variant.from_json(choice)) if choice else None
        except Error as error:
            self._misses[name] = f"has an entry that does not fit it ({error.message})"
            return None
        self._matched.add(name)
        return text

    def missed(self) -> str:
        """An autotuner compiles many versions of a kernel, of which only one need match."""
        names = sorted(self._misses.keys() - self._matched)
        return "; ".join(f"{name} {self._misses[name]}" for name in names)
