"""Keeps more of a loop's loads in flight at once, by unrolling or pipelining it."""

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.ranges import RangeAnalysis
from tritonx.analysis.widths import ALIGNMENT
from tritonx.dialects import scf, tt
from tritonx.ir.constants import int_attr
from tritonx.ir.effects import only_reads
from tritonx.ir.internals import ops_under
from tritonx.ir.tracing import trace
from tritonx.ir.types import bit_width, is_tensor
from tritonx.transforms.loop_unroll import STAGES, unroll
from tritonx.transforms.optimize.divisions import misleading_division
from tritonx.transforms.optimize.fast_path import hot_ops, is_copyable
from tritonx.transforms.optimize.kernels import KernelPass

_MOST_OPS = 1200
"""The largest that a rewrite may make a loop's body. Beyond that, compiling takes seconds."""


def simple_loops(kernel: tt.FuncOp, ranges: RangeAnalysis, copies: int = 3) -> list[scf.ForOp]:
    """The innermost loops that count up from zero or more by a constant, and may be copied.

    A loop with an attribute, such as a number of stages, stays as its author asked for it.
    """

    def is_simple(loop: scf.ForOp) -> bool:
        start, _, step = ranges.operands(loop)[:3]
        counts_up = start.low >= 0 and 0 < (step.constant or 0) < 2**24
        if loop.attributes or loop.unsigned_cmp or not counts_up or bit_width(loop.step.type) < 32:
            return False
        ops = ops_under(loop)
        is_innermost = not any(isinstance(op, scf.ForOp | scf.WhileOp) for op in ops)
        return is_innermost and len(ops) * copies <= _MOST_OPS and is_copyable(loop)

    loops = (op for op in hot_ops(kernel) if isinstance(op, scf.ForOp))
    return [*filter(is_simple, loops)]


def loading_loops(kernel: tt.FuncOp, trips: int, copies: int) -> list[scf.ForOp]:
    """The simple loops that load tensors, and may make that many trips."""
    ranges = RangeAnalysis(kernel)
    # Unrolling aligns the counter, unless its step has done so already.
    multiple = ALIGNMENT if misleading_division(kernel, offsets_fit=True) else 1
    return [
        loop
        for loop in simple_loops(kernel, ranges, copies)
        if any(map(_loads_tensor, loop.block.ops))
        if ranges.operands(loop)[2].low % multiple == 0
        if (known := loop.trip_count()) is None or known >= trips
    ]


def _loads_tensor(op: Operation) -> bool:
    return isinstance(op, tt.LoadOp) and is_tensor(op.result.type)


@dataclass(frozen=True)
class UnrollLoadsPass(KernelPass):
    """Unrolls the innermost loops that load and have no dot."""

    name = "triton-unroll-loads"

    factor: int = 2

    def __post_init__(self) -> None:
        if self.factor < 2:
            raise ValueError("factor must be at least 2")

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        for loop in (loops := loading_loops(kernel, self.factor, self.factor)):
            trace(loop, "unroll", "is unrolled {factor} times", factor=self.factor)
            unroll(rewriter, loop, self.factor, starts_in_order=False)
        return bool(loops)


@dataclass(frozen=True)
class PipelineLoadsPass(KernelPass):
    """Asks Triton to pipeline the loads of loops without a dot, which it does not by itself."""

    name = "triton-pipeline-loads"

    stages: int = 3

    def __post_init__(self) -> None:
        if self.stages < 2:
            raise ValueError("stages must be at least 2")

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        # Triton's pipeliner moves a load above the stores of earlier trips, even to its address.
        loops = [*filter(only_reads, loading_loops(kernel, self.stages, 1))]
        for loop in loops:
            trace(loop, "pipeline", "gets {stages} stages", stages=self.stages)
            loop.attributes[STAGES] = int_attr(self.stages)
            rewriter.notify_op_modified(loop)
        return bool(loops)
