"""How many elements a load or a store can move with one instruction, and what would widen it."""

from collections.abc import Collection, Sequence

from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfo, AxisInfoAnalysis
from tritonx.analysis.axis_info.solver import MAX_ACCESS_BITS
from tritonx.dialects import tt
from tritonx.dialects.tt.types import pointee_like
from tritonx.ir.internals import ops_under
from tritonx.ir.types import bit_width, is_integer, shape_of

ALIGNMENT = 16
"""The multiple that Triton's launcher looks for in an integer argument. No access needs more."""

PointerAccess = tt.LoadOp | tt.StoreOp | tt.AtomicRMWOp


def tensor_accesses(root: Operation) -> list[PointerAccess]:
    """The accesses through tensors of pointers, in program order."""
    return [op for op in ops_under(root) if isinstance(op, PointerAccess) and shape_of(op.ptr.type)]


def possible_width(access: PointerAccess, facts: AxisInfoAnalysis, *, masked: bool = True) -> int:
    """The elements that one instruction can move in the layout that suits the access best."""
    contiguity = facts[access.ptr].contiguity
    dim = max(reversed(range(len(contiguity))), key=contiguity.__getitem__)
    widest = max(MAX_ACCESS_BITS // bit_width(pointee_like(access.ptr.type)), 1)
    width = min(facts.aligned_run(access.ptr, dim), widest)
    return min(width, facts[access.mask].constancy[dim]) if masked and access.mask else width


def facts_if_aligned(kernel: tt.FuncOp, arguments: Collection[SSAValue]) -> AxisInfoAnalysis:
    """The kernel's axis info if these scalar arguments were multiples of `ALIGNMENT`."""
    return AxisInfoAnalysis(kernel, dict.fromkeys(arguments, AxisInfo((1,), (ALIGNMENT,), (1,))))


def widening_arguments(kernel: tt.FuncOp, accesses: Sequence[PointerAccess]) -> list[BlockArgument]:
    """The fewest integer arguments whose alignment widens these accesses as far as any can."""

    def widths(arguments: Collection[SSAValue]) -> list[int]:
        facts = facts_if_aligned(kernel, arguments)
        return [possible_width(access, facts) for access in accesses]

    stated = AxisInfoAnalysis(kernel)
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
