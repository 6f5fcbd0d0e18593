"""Prices the ops of one function, in the layouts that they have or in any others."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import NamedTuple

from xdsl.ir import Attribute, Operation, SSAValue

from tritonx.analysis.allocation.scratch import element_bytes
from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import pointee_bytes
from tritonx.analysis.axis_info.solver import MAX_ACCESS_BITS
from tritonx.analysis.barriers import BARRIERS, crosses_warps, is_barrier
from tritonx.analysis.cost import work
from tritonx.analysis.cost.padding import find_bounds, used_shares
from tritonx.analysis.cost.rates import rates_of
from tritonx.analysis.cost.samples import Sampler, bits_within
from tritonx.analysis.cost.schedule import Schedule
from tritonx.analysis.cost.work import GlobalAccess, Price, Work, distinct_elements
from tritonx.analysis.gpus import gpu_of
from tritonx.dialects import tt, ttg
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings import DistributedEncoding, MmaEncoding
from tritonx.dialects.encodings.base import contiguous_run, has_layout
from tritonx.dialects.encodings.memory import SharedEncoding
from tritonx.dialects.layout_rules import Elementwise, layout_rule
from tritonx.dialects.tt.attributes import EVICTION_POLICY
from tritonx.dialects.tt.base import num_warps, threads_per_warp, types_of
from tritonx.dialects.tt.types import PointerType
from tritonx.dialects.ttg.types import contents_of
from tritonx.ir.effects import GLOBAL_MEMORY, SHARED_MEMORY, WRITE, effects_of
from tritonx.ir.types import bit_width, element_of, encoding_of, is_float, shape_of, with_encoding
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import REGISTER

_USUAL_SHARED_BYTES = 48 * 1024
"""What CUDA gives any kernel; assumed for a GPU whose limit is not known."""

_STAGING = ttg.LocalAllocOp | ttg.LocalStoreOp | ttg.LocalLoadOp


class LaidOut(NamedTuple):
    """A tensor in a layout, which need not be the one that its type gives."""

    value: SSAValue
    encoding: DistributedEncoding

    @property
    def type(self) -> Attribute:
        return with_encoding(self.value.type, self.encoding)

    @property
    def layout(self) -> LinearLayout:
        return self.encoding.linear_layout(shape_of(self.value.type))


class Result(NamedTuple):
    tensor: LaidOut
    live_from: int
    registers: float
    """For each thread."""


class Operand(NamedTuple):
    tensor: LaidOut
    live_until: int


class Step(NamedTuple):
    """One op in given layouts."""

    op: Operation
    time: int
    """Its position in the `Schedule`."""
    runs: float
    work: Work
    """Of all the runs together."""
    scratch_bytes: int = 0
    is_barrier: bool = False
    """Whether all warps are sure to wait for each other in it."""
    results: Sequence[Result] = ()
    operands: Sequence[Operand] = ()


def as_laid_out(values: Iterable[SSAValue]) -> list[LaidOut]:
    """Those of the values that have a layout, in that layout."""
    pairs = ((value, encoding_of(value.type)) for value in values)
    return [LaidOut(value, each) for value, each in pairs if isinstance(each, DistributedEncoding)]


def addresses_of(op: Operation) -> SSAValue | None:
    """For an access to global memory through a tensor of pointers or offsets, that tensor."""
    if op.name.startswith("amdg.buffer_"):
        addresses = getattr(op, "offsets", None)
    elif op.operands and isinstance(element_of(op.operands[0].type), PointerType):
        effects = None if op.regions else effects_of(op)
        is_access = any(effect.resource == GLOBAL_MEMORY for effect in effects or ())
        addresses = op.operands[0] if is_access else None
    else:
        return None
    return addresses if addresses and has_layout(addresses.type) else None


def is_dot(op: Operation) -> bool:
    return op.name in DOTS


class Pricer:
    def __init__(self, function: Operation) -> None:
        self.gpu = gpu_of(function)
        self.rates = rates_of(self.gpu)
        self.shared_limit = self.gpu.shared_limit or _USUAL_SHARED_BYTES
        self.warps, self.lanes = num_warps(function), threads_per_warp(function)
        self.schedule = Schedule(function)
        self._facts = AxisInfoAnalysis(function, like_triton=True)
        self._samples = Sampler(self.schedule.ops, self._facts)
        self._bounds = find_bounds(self.schedule.ops, self._samples)

    def present_steps(self) -> list[Step]:
        """The function as it stands."""
        steps: list[Step] = []
        for op in self.schedule.ops:
            arguments = (arg for each in op.regions for block in each.blocks for arg in block.args)
            steps.append(
                self.step(op, as_laid_out(op.operands), as_laid_out((*op.results, *arguments)))
            )
        return steps

    def step(self, op: Operation, operands: Sequence[LaidOut], results: Sequence[LaidOut]) -> Step:
        """The op, with its tensors in these layouts."""
        schedule, (once, scratch_bytes) = self.schedule, self._price(op, operands, results)
        layouts = (each.layout for each in (*operands, *results))
        return Step(
            op,
            schedule.time(op),
            runs := schedule.runs(op),
            once.times(runs),
            scratch_bytes,
            bool(once.barriers) and is_barrier(op, [*layouts]),
            [Result(each, schedule.time(each.value), self._registers(each)) for each in results],
            [Operand(each, schedule.needed_until(each.value, op)) for each in operands],
        )

    def conversion(self, source: LaidOut, target: LaidOut, op: Operation | None) -> Step:
        """A conversion in the place of `op`, or else straight after the value's definition."""
        schedule, value = self.schedule, source.value
        time, runs = schedule.time(op or value), schedule.runs(op or value)
        once, scratch_bytes = work.conversion_price(source.type, target.type, self.gpu)
        return Step(
            op or schedule.ops[time - 1],
            time,
            runs,
            once.times(runs),
            scratch_bytes,
            crosses_warps(source.layout, target.layout),
            [Result(target, time, self._registers(target))],
            [Operand(source, schedule.needed_until(value, op) if op else time)],
        )

    def barrier_after(self, op: Operation) -> Step:
        runs = self.schedule.runs(op)
        return Step(op, self.schedule.end(op), runs, Work(barriers=runs), is_barrier=True)

    def global_access(
        self, op: Operation, addresses: SSAValue, layout: LinearLayout
    ) -> GlobalAccess:
        strides, (dim, run) = self._samples[addresses].strides, contiguous_run(layout)
        if isinstance(element_of(addresses.type), PointerType):
            size, aligned = pointee_bytes(addresses.type), self._facts.aligned_run(addresses, dim)
        else:
            base = next(t for t in op.operand_types if isinstance(t, PointerType))
            size, aligned = pointee_bytes(base), self._facts[addresses].contiguity[dim]
            strides = [stride * size for stride in strides]
        if (mask := getattr(op, "mask", None)) is not None:
            aligned = min(aligned, self._facts[mask].constancy[dim])
        vector = min(run, aligned, max(MAX_ACCESS_BITS // (8 * size), 1))
        return GlobalAccess(layout, tuple(strides), size, vector)

    def _registers(self, tensor: LaidOut) -> float:
        """Of a run of consecutive indices or pointers, a thread keeps only the first."""
        value, bits = tensor.value, bit_width(tensor.value.type)
        varying = self._samples[value].varying
        if varying and not is_float(element_of(value.type)):
            varying &= ~bits_within(shape_of(value.type), self._facts[value].contiguity)
        held = distinct_elements(tensor.layout.flat_bases(REGISTER), varying)
        return held * self._used(tensor)[1] * (1 if bits == 1 else bits / 32)

    def _used(self, tensor: LaidOut) -> tuple[float, float]:
        shape = shape_of(tensor.value.type)
        return used_shares(self._bounds, shape, tensor.layout) if self._bounds else (1, 1)

    def _price(
        self, op: Operation, operands: Sequence[LaidOut], results: Sequence[LaidOut]
    ) -> Price:
        if operands and isinstance(op, tt.ReduceOp | tt.ScanOp):
            once, scratch_bytes = work.reduction_price(op, operands[0].layout)
            return Price(once.without_padding(*self._used(operands[0])), scratch_bytes)
        if operands and results and isinstance(op, ttg.ConvertLayoutOp):
            return work.conversion_price(operands[0].type, results[0].type, self.gpu)
        once = self._work_without_scratch(op, tensors := (*results, *operands))
        return Price(once.without_padding(*self._used(tensors[0])) if tensors else once)

    def _work_without_scratch(self, op: Operation, tensors: Sequence[LaidOut]) -> Work:
        if isinstance(layout_rule(op), Elementwise):
            # The compiler computes once what a thread's elements have in common.
            registers = tensors[0].layout.flat_bases(REGISTER) if tensors else ()
            distinct = (
                distinct_elements(registers, self._samples[op.results[0]].varying)
                if op.results
                else 0
            )
            return Work(work.instructions_per_element(op) * distinct)
        if op.name in BARRIERS:
            return Work(barriers=1)
        if is_dot(op):
            return self._dot_work(op)
        if not tensors:
            return Work()
        if isinstance(op, tt.MakeRangeOp):
            return Work(work.RANGE_INSTRUCTIONS)
        if (addresses := addresses_of(op)) is not None:
            access = self.global_access(op, addresses, tensors[0].layout)
            return work.global_work(access, _kind_of_access(op))
        if isinstance(op, _STAGING):
            buffer = next(each for each in types_of(op) if isinstance(each, ttg.MemDescType))
            if isinstance(buffer.encoding, SharedEncoding):
                store = not isinstance(op, ttg.LocalLoadOp)
                return work.shared_work(tensors[0].type, buffer, self.gpu, store=store)
        if op.regions or op.next_op is None or not layout_rule(op).is_rigid(op):
            return Work()
        # Any other op, such as a gather or a descriptor's load, handles each element once.
        return Work(distinct_elements(tensors[0].layout.flat_bases(REGISTER)))

    def _dot_work(self, op: Operation) -> Work:
        (left, element, _), (result, _, encoding) = (contents_of(op.operands[at]) for at in (0, 2))
        products = prod(result) * prod(left[-1:]) / self.warps
        if isinstance(encoding, DistributedEncoding) and not isinstance(encoding, MmaEncoding):
            return Work(products / self.lanes)
        return Work(product_bytes=products * element_bytes(element))


def _kind_of_access(op: Operation) -> work.AccessKind:
    written = {effect.resource for effect in effects_of(op) or () if effect.kind is WRITE}
    if GLOBAL_MEMORY in written:
        return "atomic" if op.results else "store"
    if SHARED_MEMORY in written:
        return "copy"
    # Inductor asks for `evict_last` where other programs, or a later loop, read the same data.
    policy = getattr(op.properties.get("cachePolicy"), "eviction_policy", None)
    is_kept = policy == "evict_last" or op.properties.get("evict") == EVICTION_POLICY["evict_last"]
    return "cached load" if is_kept else "load"
