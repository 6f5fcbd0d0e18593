"""How many elements a load or a store can move with one instruction, and what would widen it.

A thread moves a run of elements at once if their addresses are adjacent and aligned to the run's
size, their mask is the same, the thread holds them all, and the GPU has such an instruction.
`width_causes.py` follows a limit on the addresses or the mask back to where it arises.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr, bf16, f16, f32
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfo, AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import extents, pointee_bytes
from tritonx.analysis.axis_info.solver import MAX_ACCESS_BITS
from tritonx.analysis.bank_conflicts import bank_conflicts
from tritonx.analysis.gpus import gpu_of
from tritonx.analysis.pointers import is_address
from tritonx.dialects import tt
from tritonx.dialects.encodings.base import contiguous_run, has_layout, layout_of
from tritonx.dialects.tt.attributes import RMW_KIND
from tritonx.dialects.tt.base import num_ctas, num_warps, threads_per_warp
from tritonx.dialects.tt.types import pointee_like
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.effects import GLOBAL_MEMORY, effects_of
from tritonx.ir.internals import ops_under
from tritonx.ir.types import bit_width, element_count, element_of, is_integer, is_tensor, shape_of

ALIGNMENT = 16
"""The multiple that Triton's launcher looks for in an integer argument. No access needs more."""

_MOVES_DATA = re.compile(r"load|store|atomic|copy|gather|scatter|reduce").search

PointerAccess = tt.LoadOp | tt.StoreOp | tt.AtomicRMWOp


class VectorAccess(NamedTuple):
    """An op that reads or writes global memory through pointers. Its limits count elements."""

    op: Operation
    pointers: SSAValue
    addresses: SSAValue
    """The pointers again or, for AMD's buffer ops, the offsets from their one pointer."""
    mask: SSAValue | None

    @property
    def element(self) -> Attribute:
        return element_of(pointee_like(self.pointers.type))

    @property
    def element_bytes(self) -> int:
        return pointee_bytes(self.pointers.type)

    @property
    def instruction_limit(self) -> int:
        """The most that Triton aims for with this kind of op, on the module's GPU."""
        gpu, widest = gpu_of(self.op), max(MAX_ACCESS_BITS // 8 // self.element_bytes, 1)
        if "atomic" not in self.op.name:
            return widest
        if isinstance(self.op, tt.AtomicLoadOp | tt.AtomicStoreOp):
            return 1 if gpu.is_amd else widest
        adds = getattr(self.op, "atomic_rmw_op", None) == RMW_KIND["fadd"]
        if not adds or self.element not in (f16, bf16, f32):
            return 1
        if gpu.is_amd:
            return 1 if self.element == f32 else 2
        return widest if not 0 < gpu.capability < 90 else 2 if self.element == f16 else 1

    @property
    def block_limit(self) -> int:
        """Each thread's share of the tensor."""
        threads = num_ctas(self.op) * num_warps(self.op) * threads_per_warp(self.op)
        return max(element_count(self.addresses.type) // threads, 1)

    def address_limit(self, facts: AxisInfoAnalysis, dim: int) -> int:
        if self.addresses is self.pointers:
            return facts.aligned_run(self.pointers, dim)
        offsets, base = facts[self.addresses], facts[self.pointers].divisibility[0]
        aligned = min(offsets.divisibility[dim], max(base // self.element_bytes, 1))
        return min(aligned, offsets.contiguity[dim], extents(self.addresses.type)[dim])

    def mask_limit(self, facts: AxisInfoAnalysis, dim: int) -> int:
        if self.mask is None or not is_tensor(self.mask.type):
            return MAX_ACCESS_BITS
        return facts[self.mask].constancy[dim]

    def most_contiguous_dim(self, facts: AxisInfoAnalysis) -> int:
        contiguity = facts[self.addresses].contiguity
        return max(reversed(range(len(contiguity))), key=contiguity.__getitem__)

    def present_width(self, facts: AxisInfoAnalysis) -> int:
        """What Triton's lowering makes of it in the layout that it has."""
        if not has_layout(self.addresses.type):
            return 1
        (dim, held), gpu = contiguous_run(layout_of(self.addresses.type)), gpu_of(self.op)
        addresses, mask = self.address_limit(facts, dim), self.mask_limit(facts, dim)
        # A pass that makes an op of a `tt.load` may note on it what was known at the time.
        stated = self.op.properties.get("contiguity")
        noted = stated.value.data if isinstance(stated, IntegerAttr) else 1
        width = max(min(addresses, mask, held), min(noted, mask) if gpu.is_amd else noted)
        for buffer in self.op.operand_types:
            if isinstance(buffer, MemDescType) and buffer.shape == shape_of(self.addresses.type):
                layouts = layout_of(self.addresses.type), buffer.layout
                bits = 8 * self.element_bytes
                run = bank_conflicts(*layouts, bits, gpu, store=True, plain=True).vector_bytes
                width = min(width, run // self.element_bytes)  # It must be adjacent there too.
        has_wider = gpu.capability >= 100 and isinstance(self.op, tt.LoadOp | tt.StoreOp)
        return min(width, self.instruction_limit * (2 if has_wider else 1))


def is_global_access(op: Operation) -> bool:
    if op.regions or isinstance(op, tt.AssertOp | tt.PrintOp):
        return False
    return any(effect.resource == GLOBAL_MEMORY for effect in effects_of(op) or ())


def is_access(op: Operation) -> bool:
    """Whether it is a load, a store or an atomic, through pointers or a descriptor."""
    return bool(_MOVES_DATA(op.name)) and is_global_access(op) and any(map(is_address, op.operands))


def vector_accesses(ops: Sequence[Operation]) -> list[Operation]:
    """The accesses through pointers to single elements."""
    addresses = {op: next(filter(is_address, op.operands)).type for op in filter(is_access, ops)}
    pointers = {op: element_of(each) for op, each in addresses.items()}
    return [
        op
        for op, p in pointers.items()
        if isinstance(p, tt.PointerType) and not is_tensor(p.pointee)
    ]


def vector_access(op: Operation) -> VectorAccess:
    """`op` accesses global memory through pointers, and not through a descriptor."""
    pointers = getattr(op, "ptr", None) or next(filter(is_address, op.operands))
    return VectorAccess(op, pointers, getattr(op, "offsets", pointers), getattr(op, "mask", None))


def tensor_accesses(root: Operation) -> list[PointerAccess]:
    """The accesses through tensors of pointers, in program order."""
    return [op for op in ops_under(root) if isinstance(op, PointerAccess) and shape_of(op.ptr.type)]


def possible_width(op: Operation, facts: AxisInfoAnalysis, *, masked: bool = True) -> int:
    """The elements that one instruction can move in the layout that suits the access best."""
    access = vector_access(op)
    dim = access.most_contiguous_dim(facts)
    width = min(access.address_limit(facts, dim), access.instruction_limit)
    return min(width, access.mask_limit(facts, dim)) if masked else width


def facts_if_aligned(
    kernel: Operation, arguments: Collection[SSAValue], multiple: int = ALIGNMENT
) -> AxisInfoAnalysis:
    """What Triton would find if these scalar arguments were multiples of `multiple`."""
    assumed = dict.fromkeys(arguments, AxisInfo((1,), (multiple,), (1,)))
    return AxisInfoAnalysis(kernel, assumed, like_triton=True)


def widening_arguments(kernel: tt.FuncOp, accesses: Sequence[PointerAccess]) -> list[BlockArgument]:
    """The fewest integer arguments whose alignment widens these accesses as far as any can."""

    def widths(arguments: Collection[SSAValue]) -> list[int]:
        facts = facts_if_aligned(kernel, arguments)
        return [possible_width(access, facts) for access in accesses]

    stated = AxisInfoAnalysis(kernel, like_triton=True)
    needed = [
        argument
        for argument in kernel.body.blocks[0].args
        if is_integer(argument.type) and bit_width(argument.type) > 1 and argument.first_use
        if stated[argument].divisibility[0] < ALIGNMENT
    ]
    if not needed or (best := widths(needed)) == [possible_width(op, stated) for op in accesses]:
        return []
    for argument in needed[::-1]:
        if widths(others := [each for each in needed if each is not argument]) == best:
            needed = others
    return needed
