"""Cuts a log written under `MLIR_ENABLE_DUMP` into its compiles, and tells how each one ended."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tritonx.pipeline.source import Dump

_KERNEL = re.compile(r"\btt\.func public @([\w$.]+)")
_FAILURE = re.compile(
    r"Failures have been detected while processing|PassManager::run failed"
    r"|Assertion [`'].*' failed|LLVM ERROR: |UNREACHABLE executed"
)
_WRECK = re.compile(r"\s*// -----// IR Dump After \S+ Failed")
"""The banner of what a pass had made of the module when it failed."""
_FIRST_LOWERING = "convert-scf-to-cf"
_TTIR, _TTGIR, _LLVM = range(3)


@dataclass
class Compile:
    kernels: list[str]
    dumps: list[Dump]
    """Those in Triton's dialects."""
    lowering: str | None = None
    """The pass that leaves them for LLVM's, if the log goes that far."""
    stopped_in: str | None = None
    """The pass that failed, or in which the log breaks off."""

    @property
    def finished(self) -> Dump | None:
        """The last dump before loops become branches, if the log gets that far."""
        pairs = zip(self.dumps, [*self.dumps[1:], None])
        found = [d for d, then in pairs if _FIRST_LOWERING in (d.before, then and then.after)]
        return found[-1] if found else None


def compiles_in(dumps: Iterable[Dump]) -> list[Compile]:
    """A compile ends where it fails, where the kernel changes, or where the IR goes up a level."""
    compiles: list[Compile] = []
    last_level, has_failed = _TTIR, False
    for dump in dumps:
        kernels = _KERNEL.findall(dump.text)
        level = _TTGIR if "ttg.num-warps" in dump.text else _TTIR
        level = _LLVM if "llvm.func" in dump.text and not kernels else level
        is_wreck = _WRECK.match(dump.text) is not None
        fails = is_wreck or _FAILURE.search(dump.text) is not None
        if level != _LLVM and (
            not compiles
            or (has_failed and not is_wreck)
            or level < last_level
            or (kernels and set(kernels).isdisjoint(compiles[-1].kernels or kernels))
        ):
            compiles.append(Compile(kernels, [dump]))
        elif not compiles:
            continue
        elif level == _LLVM:
            compiles[-1].lowering = compiles[-1].lowering or dump.after
        elif not is_wreck:
            compiles[-1].dumps.append(dump)
        if fails or level != _LLVM:
            compiles[-1].stopped_in = dump.after if is_wreck else dump.before
        elif not has_failed:
            # A whole log, too, ends with the dump before a pass, but in LLVM's dialect.
            compiles[-1].stopped_in = None
        last_level, has_failed = level, fails
    return compiles
