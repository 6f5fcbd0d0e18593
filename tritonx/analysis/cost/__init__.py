"""What a kernel costs in its layouts."""

from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Operation

from tritonx.analysis.cost.pricing import Pricer, Step
from tritonx.analysis.cost.timing import cycles_of, registers_of
from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.functions import functions_in, is_function
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import Error, Position
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.types import is_tensor

__all__ = ["Estimate", "Part", "estimate"]


class Part(NamedTuple):
    op: Operation
    kind: str
    cycles: float
    position: Position | None
    coalescing: float | None


@dataclass(frozen=True)
class Estimate:
    total: float
    parts: tuple[Part, ...]
    registers: int


def estimate(module: Operation) -> Estimate:
    require_layouts(module, Error)
    parts: list[Part] = []
    registers = 0.0
    with collector_paused():
        for function in (module,) if is_function(module) else functions_in(module):
            steps = (pricer := Pricer(function)).present_steps()
            cycles, weights = cycles_of(steps, pricer), [sum(s.work[:13]) for s in steps]
            scale = cycles / (sum(weights) or 1)
            parts += (_part(step, weight * scale) for step, weight in zip(steps, weights) if weight)
            registers = max(registers, registers_of(steps, pricer))
    parts.sort(key=lambda part: -part.cycles)
    return Estimate(sum(part.cycles for part in parts), tuple(parts), round(registers))


def require_layouts(module: Operation, error: type[Error]) -> None:
    """Raises `error` if the module has tensors, but none with a layout."""
    tensors = [each for op in ops_under(module) for each in op.results if is_tensor(each.type)]
    if tensors and not any(has_layout(each.type) for each in tensors):
        message = "this is TTIR, which has no layouts yet; run convert-triton-to-tritongpu first"
        raise error(message, position_of(tensors[0].op.location))


def _part(step: Step, cycles: float) -> Part:
    sectors = step.work.load_sectors + step.work.store_sectors
    coalescing = min(step.work.bytes / 32 / sectors, 1) if sectors else None
    return Part(step.op, _kind(step), cycles, position_of(step.op.location), coalescing)


def _kind(step: Step) -> str:
    if step.work.bytes:
        return "access"
    if isinstance(step.op, ttg.ConvertLayoutOp):
        return "conversion"
    if isinstance(step.op, tt.ReduceOp | tt.ScanOp):
        return "reduction"
    return "shared" if step.work.shared_passes else "dot" if step.work.flops else "arithmetic"
