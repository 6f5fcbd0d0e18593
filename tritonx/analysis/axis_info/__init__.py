"""Axis info: the runs of consecutive, aligned and equal numbers in integers and pointers.

    offsets = tl.program_id(0) * 128 + tl.arange(0, 128)   contiguity 128, divisibility 128
    pointers = base + offsets                              contiguity 128, divisibility 16
    mask = offsets < count                                 constancy 16

Here `base` and `count` are arguments with the hint `tt.divisibility = 16`. A thread can load four
`f32` with one instruction, since they are adjacent, aligned to 16 bytes, and masked alike.

The results are Triton's, less those that are false for negative numbers. `lattice.py` defines the
facts, `rules.py` and `constants.py` derive an op's from its operands', and `solver.py` carries them
through control flow and calls.
"""

from tritonx.analysis.axis_info.lattice import AxisInfo
from tritonx.analysis.axis_info.solver import AxisInfoAnalysis

__all__ = ["AxisInfo", "AxisInfoAnalysis"]
