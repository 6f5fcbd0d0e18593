"""Writes down where each buffer of shared memory lies."""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.allocation.packing import Buffer
from tritonx.analysis.allocation.shared_plan import SharedPlan
from tritonx.dialects import ttg
from tritonx.ir.constants import int_attr
from tritonx.transforms.rewriting import RewritePass


@dataclass(frozen=True)
class AllocateSharedMemoryPass(RewritePass):
    """Sets `allocation.offset` on each op that needs shared memory, and the total `ttg.shared`."""

    name = "allocate-shared-memory"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        plan = SharedPlan(module)
        owned: dict[Operation, list[Buffer]] = defaultdict(list)
        for frame in plan.frames.values():
            for buffer in frame.buffers:
                owned[buffer.op].append(buffer)
        for owner, buffers in owned.items():
            offsets = [int_attr(buffer.offset) for buffer in buffers]
            owner.attributes["allocation.offset"] = (
                ArrayAttr(offsets) if offsets[1:] else offsets[0]
            )
            if not isinstance(owner, ttg.LocalAllocOp) and owner not in plan.frames:
                owner.attributes["allocation.size"] = int_attr(buffers[0].size)
            rewriter.notify_op_modified(owner)
        module.attributes["ttg.shared"] = int_attr(plan.size)
        rewriter.notify_op_modified(module)
