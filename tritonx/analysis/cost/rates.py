"""How fast each GPU does each kind of work."""

from dataclasses import dataclass

from tritonx.analysis.gpus import Gpu


@dataclass(frozen=True)
class Rates:
    error: float = 0.05


def rates_of(gpu: Gpu) -> Rates:
    return Rates()
