"""What a kernel costs in its layouts. `docs/choosing-layouts.md` describes the model.

samples.py    how addresses and values change from element to element
schedule.py   when each op runs, and how often
padding.py    the end of a tile that a constant mask cuts off
work.py       what one warp does for an access, a conversion or a reduction
pricing.py    a `Step` for each op: its work and live tensors, in its own layouts or in others
timing.py     registers, occupancy, and the cycles of all the steps together
rates.py      one table for each GPU
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from xdsl.ir import Operation, SSAValue

from tritonx.analysis.cost.pricing import Pricer, Step, addresses_of, is_dot
from tritonx.analysis.cost.timing import Timing
from tritonx.dialects import tt, ttg
from tritonx.dialects.adoption import adopted
from tritonx.dialects.encodings.base import has_layout, layout_of
from tritonx.dialects.functions import functions_in, is_function
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.types import is_tensor

__all__ = ["Estimate", "Part", "estimate"]

Kind = Literal["access", "conversion", "reduction", "shared", "dot", "arithmetic"]


class Part(NamedTuple):
    """One op's share of the total, with all the trips of the loops around it."""

    op: Operation
    kind: Kind
    cycles: float
    position: Position | None
    coalescing: float | None
    """For an access, the share that one instruction uses of the sectors that it touches."""


@dataclass(frozen=True)
class Estimate:
    total: float
    """The cycles for which one program occupies an SM. Compare it between layouts of one kernel."""
    parts: tuple[Part, ...]
    """The costliest first. They add up to the total."""
    registers: int
    """For each thread, roughly."""
    peak: Operation | None = None
    live: tuple[tuple[SSAValue, float], ...] = ()
    """The op at which most registers are taken, and the values in them, each with its number."""


def estimate(module: Operation) -> Estimate:
    """Prices a module of TTGIR, or one function. Raises `Error` for TTIR, which has no layouts."""
    parts: list[Part] = []
    total, registers, peak, live = 0.0, 0.0, None, ()
    with collector_paused(), adopted(module, strict=False):
        require_layouts(module, Error)
        for function in (module,) if is_function(module) else functions_in(module):
            pricer = Pricer(function)
            if steps := pricer.present_steps():
                timing = Timing(steps, pricer)
                shares = zip(steps, timing.by_step())
                parts += (_part(step, cycles, pricer) for step, cycles in shares if any(step.work))
                total += timing.cycles
                if timing.registers > registers:
                    registers, live = timing.registers, tuple(timing.live_at_peak())
                    peak = pricer.schedule.ops[timing.peak_time - 1]
    parts.sort(key=lambda part: -part.cycles)
    return Estimate(total, tuple(parts), round(registers), peak, live)


def require_layouts(module: Operation, error: type[Error]) -> None:
    """Raises `error` if the module has tensors, but none with a layout."""
    tensors = [each for op in ops_under(module) for each in op.results if is_tensor(each.type)]
    if tensors and not any(has_layout(each.type) for each in tensors):
        message = "this is TTIR, which has no layouts yet; run convert-triton-to-tritongpu first"
        raise error(message, position_of(tensors[0].op.location))


def _part(step: Step, cycles: float, pricer: Pricer) -> Part:
    op, position = step.op, position_of(step.op.location)
    if (addresses := addresses_of(op)) is not None:
        access = pricer.global_access(op, addresses, layout_of(addresses.type))
        return Part(op, "access", cycles, position, access.coalescing)
    return Part(op, _kind(step), cycles, position, None)


def _kind(step: Step) -> Kind:
    if isinstance(step.op, ttg.ConvertLayoutOp):
        return "conversion"
    if isinstance(step.op, tt.ReduceOp | tt.ScanOp):
        return "reduction"
    if is_dot(step.op):
        return "dot"
    return "shared" if step.work.shared_passes or step.work.barriers else "arithmetic"
