"""How fast one SM of each GPU does each kind of work. Times are in the SM's cycles.

The H200's table was fitted to timings, as `docs/choosing-layouts.md` describes. The others differ
from it only in figures that their makers publish, and have not been measured.
"""

from dataclasses import dataclass, replace

from tritonx.analysis.gpus import Gpu


@dataclass(frozen=True)
class Rates:
    error: float
    """The predicted gain, as a fraction, below which the pass keeps Triton's layouts. On an H200,
    kernels predicted to gain up to 18% gained nothing. For the others, 30% is a guess."""

    # The throughput of units that work at the same time. `Work` says what each counts.
    instructions_per_cycle: float
    cycles_per_pass: float
    cycles_per_request: float
    memory_bytes_per_cycle: float
    product_bytes_per_cycle: float

    # What stalls the whole SM.
    cycles_per_barrier: float
    cycles_per_copy: float

    # The cycles that one program waits, while others run: once, and for each of these.
    start_latency: float
    load_latency: float
    exchange_latency: float
    instruction_latency: float
    access_latency: float


H200 = Rates(
    error=0.2,
    instructions_per_cycle=4,
    cycles_per_pass=1,
    cycles_per_request=1.3,
    memory_bytes_per_cycle=24,
    product_bytes_per_cycle=4096,
    cycles_per_barrier=6,
    cycles_per_copy=3.5,
    start_latency=4500,
    load_latency=180,
    exchange_latency=21,
    instruction_latency=0.3,
    access_latency=1.2,
)
_UNFITTED = replace(H200, error=0.3)
A100 = replace(_UNFITTED, memory_bytes_per_cycle=13, product_bytes_per_cycle=2048)
B200 = replace(_UNFITTED, memory_bytes_per_cycle=28, product_bytes_per_cycle=8192)
MI300X = replace(
    _UNFITTED,
    instructions_per_cycle=1,
    memory_bytes_per_cycle=8,
    product_bytes_per_cycle=2048,
)


def rates_of(gpu: Gpu) -> Rates:
    """The table of the nearest GPU that has one."""
    if gpu.is_amd:
        return MI300X
    return {8: A100, 9: H200, 10: B200}.get(gpu.capability // 10, _UNFITTED)
