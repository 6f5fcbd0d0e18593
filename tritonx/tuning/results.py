"""What tuning found for each kernel, as data and as a table."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from tritonx.host.hook.blocks import Configuration
from tritonx.reports.quoting import WIDTH, printable, table
from tritonx.tuning.decisions import Choice


@dataclass(frozen=True)
class Result:
    """One kernel on one card with one version of Triton. Times are microseconds a launch."""

    kernel: str
    card: str
    triton: str
    ir: str
    """A digest of the kernel's final TTGIR without locations."""
    before: float | None = None
    after: float | None = None
    layouts_alone: float | None = None
    """The best time that was found by changing nothing but layouts."""
    choice: Choice = field(default_factory=dict)
    """The decisions that `tuned` applies, in order. It is empty if the kernel is left as it is."""
    identical: bool = True
    """Whether the winner's outputs were the original's bit for bit."""
    notes: list[str] = field(default_factory=list)
    """What changed at which line, or why nothing did."""
    seconds: float | None = None
    """Its share of the search's time, if it was searched."""
    done: bool = True
    """False if tuning again will try the kernel again."""
    launches: int = 1
    """How often it was launched while it was recorded."""
    candidates: int = 0
    """How many have been timed, in all runs."""
    kinds: list[str] = field(default_factory=list)
    """The kinds of decision that the search could make."""
    exact: bool = False
    """Whether it was searched with `exact=True`."""
    built: str = ""
    """A digest of the winner's TTGIR. No other TTGIR has been checked, so no other is applied."""
    configurations: dict[str, Configuration] = field(default_factory=dict)
    """What an autotuner chose to get this kernel, for each problem. `tuned` pins it."""

    @property
    def speedup(self) -> float:
        return self.before / self.after if self.before and self.after else 1.0


def key_of(result: Result) -> tuple[str, str, str, str]:
    return result.kernel, result.card, result.triton, result.ir


def format_results(results: Sequence[Result]) -> str:
    """A table for each card and version of Triton, with the largest gains first."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in sorted(results, key=lambda each: (-each.speedup, -(each.before or 0))):
        groups.setdefault((result.card, result.triton), []).append(result)
    return "\n".join(map(_table_of, groups.values())) or "No kernel has been tuned.\n"


def _table_of(results: list[Result]) -> str:
    rows: list[Sequence[str]] = [("before", "after", "speed-up", "kernel")]
    for each in results:
        times = ("-" if time is None else f"{time:.1f} us" for time in (each.before, each.after))
        rows.append((*times, f"{each.speedup:.2f}" if each.choice else "-", each.kernel))
    header, *lines = table(rows).splitlines()
    text = [printable(f"{results[0].card}, Triton {results[0].triton}"), header]
    for line, result in zip(lines, results):
        text.append(line)
        for note in map(printable, result.notes):
            text += textwrap.wrap(note, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 6)
    summary = f"Faster: {sum(bool(each.choice) for each in results)} of {len(results)} kernels."
    if timed := [(each.before * each.launches, each) for each in results if each.before]:
        mean = geometric_mean(each.speedup for _, each in timed)
        whole = sum(time for time, _ in timed) / sum(time / each.speedup for time, each in timed)
        summary += f" Geometric mean: {mean:.3f}. All launches together: {whole:.3f}."
    return "\n".join((*text, summary, ""))
