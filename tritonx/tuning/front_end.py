"""Adds the TTIR for other block sizes to a recording, so that the search needs no Python source.

Triton's front end needs the program's own functions, so it runs in forks of the program.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tritonx.host.triton.installed import import_triton
from tritonx.processes import default_worker_count, run_in_children
from tritonx.tuning.building import Source, ttir_of

_SECONDS_EACH = 2  # On average, or the fork is held to hang. Most kernels take under a tenth.


class Wanted(NamedTuple):
    """An item of `source.other_ttir`."""

    source: Source
    key: str
    python: Callable[[], Any]
    """Gives Triton's `ASTSource`."""


def add_other_ttir(wanted: Sequence[Wanted]) -> None:
    """What fails only costs the search some candidates."""
    count, texts = min(default_worker_count(), len(wanted)), [""] * len(wanted)
    try:
        kernels = [(each.python(), each.source) for each in wanted]
        jobs = [partial(_ttir_of_each, kernels[start::count]) for start in range(count)]
        made = run_in_children(jobs, _SECONDS_EACH * (5 + len(kernels) // max(count, 1)))
    except Exception as error:
        made = [error]
    for start, share in enumerate(made):
        if isinstance(share, Exception):
            warnings.warn(f"tritonx cannot try all other block sizes: {share!r}", stacklevel=1)
        else:
            texts[start::count] = share
    for each, ttir in zip(wanted, texts):
        if ttir:
            each.source.other_ttir[each.key] = ttir


def _ttir_of_each(kernels: Iterable[tuple[Any, Source]]) -> list[str]:
    return [_ttir_or_nothing(python, source) for python, source in kernels]


def _ttir_or_nothing(python: Any, source: Source) -> str:
    with suppress(import_triton("compiler").CompilationError):  # A block may be too small for it.
        return ttir_of(python, source.metadata)
    return ""
