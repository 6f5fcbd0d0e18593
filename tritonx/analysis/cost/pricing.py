"""Prices the ops of one function, in the layouts that they have or in any others."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from tritonx.analysis.aliases import views_of
from tritonx.analysis.allocation.scratch import element_bytes
from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import pointee_bytes
from tritonx.analysis.cost import work
from tritonx.analysis.cost.rates import rates_of
from tritonx.analysis.cost.samples import Sampler, bits_within
from tritonx.analysis.cost.work import Work, count
from tritonx.analysis.gpus import gpu_of
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.encodings import DistributedEncoding, MmaEncoding, layout_of
from tritonx.dialects.encodings.base import contiguous_run, has_layout
from tritonx.dialects.encodings.memory import SharedEncoding
from tritonx.dialects.layout_rules import Elementwise, layout_rule
from tritonx.dialects.tt.base import num_warps
from tritonx.dialects.tt.types import PointerType
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.ir.effects import GLOBAL_MEMORY, WRITE, effects_of
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import (
    bit_width,
    element_of,
    encoding_of,
    is_float,
    shape_of,
    with_encoding,
)
from tritonx.linear.tensors import REGISTER

UNKNOWN_TRIPS = 16
"""How often a loop is taken to run if its bounds do not say."""

Held = tuple[SSAValue, Attribute]
"""A tensor in a layout, which need not be the one that its type gives."""


class Step(NamedTuple):
    """One op, or one conversion, in given layouts. Times are positions in program order."""

    op: Operation
    time: int
    runs: float
    work: Work
    """Of all the runs."""
    defines: tuple[tuple[Held, int, float], ...]
    """Each result, from when it lives, and the registers that it takes."""
    uses: tuple[tuple[Held, int], ...]
    """Each operand, and until when it has to live for this step."""


def held_now(values: Iterable[SSAValue]) -> list[Held]:
    """Those of the values that have a layout, in that layout."""
    pairs = ((value, encoding_of(value.type)) for value in values)
    return [(value, each) for value, each in pairs if isinstance(each, DistributedEncoding)]


def addresses_of(op: Operation) -> SSAValue | None:
    """For an access to global memory through a tensor of pointers or offsets, that tensor."""
    if op.name.startswith("amdg.buffer_"):
        return getattr(op, "offsets", None)
    if op.regions or not op.operands or not has_layout(op.operands[0].type):
        return None
    if not isinstance(element_of(op.operands[0].type), PointerType):
        return None
    is_access = any(effect.resource == GLOBAL_MEMORY for effect in effects_of(op) or ())
    return op.operands[0] if is_access else None


def writes_global_memory(op: Operation) -> bool:
    return any(e.kind is WRITE and e.resource == GLOBAL_MEMORY for e in effects_of(op) or ())


class Pricer:
    def __init__(self, function: Operation) -> None:
        self.gpu = gpu_of(function)
        self.rates = rates_of(self.gpu)
        self.spare_bytes = self.gpu.shared_limit or 48 * 1024
        """The shared memory that no allocation can take, wherever they are placed."""
        self.warps = num_warps(function)
        self.ops: list[Operation] = []
        """In program order, without the scalar ops inside reductions and the like."""
        self._span: dict[Operation | Block, tuple[int, int]] = {}
        self._runs: dict[Block | None, float] = {}
        self._number(function, 1)
        self.facts = AxisInfoAnalysis(function)
        self.samples = Sampler(self.ops, self.facts)
        self.buffer_bytes = self._live_buffers()
        """The shared memory that allocations take at each time."""

    def _number(self, parent: Operation, runs: float) -> None:
        for region in parent.regions:
            for block in region.blocks:
                self._runs[block], first = runs, len(self.ops)
                for op in block.ops:
                    self.ops.append(op)
                    time = len(self.ops)
                    if op.regions and not isinstance(op, tt.ReduceOp | tt.ScanOp):
                        self._number(op, runs * _runs_of_regions(op))
                    self._span[op] = time, len(self.ops)
                self._span[block] = first, len(self.ops)

    def _live_buffers(self) -> list[int]:
        changes = [0] * (len(self.ops) + 2)
        for op in self.ops:
            if isinstance(op, ttg.LocalAllocOp):
                buffer, (time, _) = memdesc_of(op.result), self._span[op]
                users = (use.operation for view in views_of(op) for use in view.uses)
                end = max((self._needed_until(op.result, user) for user in users), default=time)
                size = prod(buffer.shape) * element_bytes(buffer.element_type)
                self.spare_bytes -= size + 1024
                changes[time] += size
                changes[end + 1] -= size
        return [*accumulate(changes)]

    def present_steps(self) -> list[Step]:
        """The function as it stands."""
        steps: list[Step] = []
        for op in self.ops:
            arguments = (arg for each in op.regions for block in each.blocks for arg in block.args)
            steps.append(self.step(op, held_now(op.operands), held_now((*op.results, *arguments))))
        return steps

    def step(self, op: Operation, operands: Sequence[Held], results: Sequence[Held]) -> Step:
        """The op, with its tensors in these layouts."""
        runs = self._runs[op.parent]
        return Step(
            op,
            self._span[op][0],
            runs,
            _times(self._work(op, operands, results), runs),
            tuple(map(self._definition, results)),
            tuple((held, self._needed_until(held[0], op)) for held in operands),
        )

    def conversion(
        self, value: SSAValue, old: Attribute, new: Attribute, place: Operation | None
    ) -> Step:
        """A conversion in the place of an op, or else straight after the value's definition."""
        time = self._span[place][0] if place else self._defined_at(value)
        runs = self.runs(place) if place else self._runs[_block_of(value)]
        types = (with_encoding(value.type, encoding) for encoding in (old, new))
        return Step(
            place or self.ops[time - 1],
            time,
            runs,
            _times(work.conversion(*types, self.gpu), runs),
            (((value, new), time, self._definition((value, new))[2]),),
            (((value, old), self._needed_until(value, place) if place else time),),
        )

    def runs(self, op: Operation) -> float:
        """How often the op runs in one program."""
        return self._runs[op.parent]

    def _defined_at(self, value: SSAValue) -> int:
        first, last = self._span[value.owner]
        return last if isinstance(value, OpResult) else first

    def _needed_until(self, value: SSAValue, user: Operation) -> int:
        """A value from outside a loop lives until the end of that loop."""
        home, until, op = _block_of(value), 0, user
        while op.parent is not home and (outer := op.parent_op()) is not None:
            op = outer
            if isinstance(op, scf.ForOp | scf.WhileOp):
                until = self._span[op][1]
        return until or self._span.get(user, (0, 0))[0]

    def _definition(self, held: Held) -> tuple[Held, int, float]:
        value = held[0]
        return held, self._defined_at(value), self._distinct(held) * bit_width(value.type) / 32

    def _distinct(self, held: Held) -> int:
        """The elements that a thread really keeps. It needs only the first of a run of indices."""
        value, encoding = held
        shape, mask = shape_of(value.type), self.samples[value].varying
        if mask and not is_float(element_of(value.type)):
            mask &= ~bits_within(shape, self.facts[value].contiguity)
        return count(encoding.linear_layout(shape).flat_bases(REGISTER), mask)

    def _work(self, op: Operation, operands: Sequence[Held], results: Sequence[Held]) -> Work:
        if results and isinstance(layout_rule(op), Elementwise):
            n = work.instructions_per_element(op) * self._distinct(results[0])
            return (
                Work(instructions=n) if is_float(element_of(results[0][0].type)) else Work(index=n)
            )
        if op.name in ("gpu.barrier", "ttg.barrier", "ttg.async_wait"):
            return Work(barriers=1)
        if ("dot" in op.name and hasattr(op, "a")) or op.name.startswith("ttng.tc_gen5_mma"):
            return self._dot(op)
        if not operands and not results:
            return Work(index=work.instructions_per_element(op))
        tensor = with_encoding((operands or results)[0][0].type, (operands or results)[0][1])
        if (addresses := addresses_of(op)) is not None:
            return self._global_access(op, addresses, tensor)
        if isinstance(op, tt.ReduceOp | tt.ScanOp):
            return work.combination(op, layout_of(tensor))
        if isinstance(op, ttg.ConvertLayoutOp) and operands and results:
            return work.conversion(tensor, with_encoding(tensor, results[0][1]), self.gpu)
        if isinstance(op, ttg.LocalAllocOp | ttg.LocalStoreOp | ttg.LocalLoadOp):
            buffer = next(
                t for t in (*op.operand_types, *op.result_types) if isinstance(t, ttg.MemDescType)
            )
            if isinstance(buffer.encoding, SharedEncoding):
                return work.shared_access(tensor, buffer, self.gpu, store=bool(operands))
        return Work()

    def _dot(self, op: Operation) -> Work:
        a, d = op.a.type, op.d.type
        depth = (a.shape if isinstance(a, ttg.MemDescType) else shape_of(a))[-1]
        products = prod(d.shape if isinstance(d, ttg.MemDescType) else shape_of(d)) * depth
        if has_layout(d) and not isinstance(encoding_of(d), MmaEncoding):
            return Work(instructions=count(layout_of(d).flat_bases(REGISTER)) * depth)
        return Work(flops=products * element_bytes(a.element_type) / self.warps)

    def _global_access(self, op: Operation, addresses: SSAValue, tensor: Attribute) -> Work:
        layout, strides = layout_of(tensor), self.samples[addresses].strides
        dim, run = contiguous_run(layout)
        if isinstance(element_of(addresses.type), PointerType):
            size, aligned = pointee_bytes(addresses.type), self.facts.aligned_run(addresses, dim)
        else:
            size, aligned = pointee_bytes(op.ptr.type), self.facts[addresses].contiguity[dim]
            strides = [stride * size for stride in strides]
        if (mask := getattr(op, "mask", None)) is not None:
            aligned = min(aligned, self.facts[mask].constancy[dim])
        vector = min(run, aligned, max(16 // size, 1))
        return work.global_access(
            layout, tuple(strides), vector, size, writes=writes_global_memory(op)
        )


def _block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def _runs_of_regions(op: Operation) -> float:
    if isinstance(op, scf.ForOp) and (trips := op.trip_count()) is not None:
        return trips
    if isinstance(op, scf.ForOp | scf.WhileOp):
        return UNKNOWN_TRIPS
    return 1 / len(op.regions) if isinstance(op, TiedOp) else 1


def _times(once: Work, runs: float) -> Work:
    return once if runs == 1 else Work(*(each * runs for each in once[:-1]), once.scratch)
