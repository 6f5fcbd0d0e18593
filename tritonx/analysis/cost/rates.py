"""How fast one SM of each GPU does each kind of work. Times are in the SM's cycles.

The H200's table was fitted to timings, as `docs/figures.md` describes. The others differ
from it only in figures that their makers publish, and have not been measured.
"""

from dataclasses import dataclass, replace

from tritonx.analysis.gpus import Gpu


@dataclass(frozen=True)
class Rates:
    error: float
    """The predicted gain, as a fraction, below which the pass keeps Triton's layouts. On an H200,
    with their models held out of the fit, 8 of 68 layouts predicted to gain 15 to 20% lost over 5%,
    and 1 of the 197 above that. For the others, 30% is a guess."""

    # The throughput of units that work at the same time. `Work` says what each counts.
    instructions_per_cycle: float
    cycles_per_pass: float
    cycles_per_shared_pass: float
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
    pass_latency: float
    """For each cycle of its passes."""


H200 = Rates(
    error=0.2,
    instructions_per_cycle=4,
    cycles_per_pass=0.74,
    cycles_per_shared_pass=0.37,
    cycles_per_request=1.26,
    memory_bytes_per_cycle=17.4,
    product_bytes_per_cycle=4096,
    cycles_per_barrier=2,
    cycles_per_copy=3.1,
    start_latency=2700,
    load_latency=70,
    exchange_latency=23,
    instruction_latency=0.5,
    access_latency=0.87,
    pass_latency=2.3,
)
_UNFITTED = replace(H200, error=0.3)
A100 = replace(_UNFITTED, memory_bytes_per_cycle=9, product_bytes_per_cycle=2048)
B200 = replace(_UNFITTED, memory_bytes_per_cycle=20, product_bytes_per_cycle=8192)
MI300X = replace(
    _UNFITTED,
    instructions_per_cycle=1,
    memory_bytes_per_cycle=6,
    product_bytes_per_cycle=2048,
)


def rates_of(gpu: Gpu) -> Rates:
    """The table of the nearest GPU that has one."""
    if gpu.is_amd:
        return MI300X
    return {8: A100, 9: H200, 10: B200}.get(gpu.capability // 10, _UNFITTED)
