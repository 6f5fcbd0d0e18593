"""Finds what a kernel does with its arguments, or why it cannot be replayed on other memory."""

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tritonx.analysis.aliases import passed_on_to
from tritonx.analysis.pointers import (
    UNKNOWN,
    PointerOrigins,
    accesses_of,
    argument_accesses,
    is_address,
)
from tritonx.dialects import scf, tt
from tritonx.ir.definitions.operations import Op
from tritonx.ir.effects import is_effect_free
from tritonx.reports.quoting import short_place, source_position

_FOREIGN_CODE = (tt.ElementwiseInlineAsmOp, tt.ExternElementwiseOp)


class Unfit(Exception):
    """A kernel that is left alone. The message says why, and a `lasting` reason always holds."""

    def __init__(self, reason: str, lasting: bool = True) -> None:
        super().__init__(reason)
        self.lasting = lasting


class Roles(NamedTuple):
    """What a kernel does with each of its pointers and descriptors, which are counted from 0."""

    pointers: int
    read: set[int]
    written: set[int]
    reinterpreted: set[int]
    """Those that are written through a pointer of another type."""
    steering: set[int]
    """Those whose contents may decide an address, a mask, a branch or an assertion."""
    scalars: list[int]
    """Where the other arguments are in the signature."""


def find_roles(module: ModuleOp) -> Roles:
    """Raises `Unfit`."""
    ops = list(module.walk())
    kernel = next(op for op in ops if isinstance(op, tt.FuncOp) and op.is_public)
    origins, steering, deciding = PointerOrigins(module), set[int](), _deciding_values(ops)
    for op in ops:
        if hazard := _hazard(op, origins):
            raise Unfit(f"it {hazard} at {short_place(source_position(op))}")
        for access in accesses_of(op):
            if access.reads and not deciding.isdisjoint(op.results):
                steering.update(each.index for each in origins[access.address] if each)
    found = argument_accesses(kernel)
    groups = found.read, found.written, found.reinterpreted, steering
    read, written, reinterpreted, steering = ({*map(found.addresses.index, n)} for n in groups)
    scalars = [each.index for each in kernel.body.blocks[0].args if not is_address(each)]
    return Roles(len(found.addresses), read, written, reinterpreted, steering, scalars)


def _deciding_values(ops: list[Operation]) -> set[SSAValue]:
    """Those that an address, a mask, a branch or an assertion may depend on."""
    sources: dict[SSAValue, list[SSAValue]] = {}
    pending: list[SSAValue] = []
    for operand in {operand for op in ops for operand in op.operands}:
        for use in operand.uses:
            receivers = passed_on_to(use)
            if receivers is None and _decides(use.operation, use.index):
                pending.append(operand)
            for value in _results_of(use.operation) if receivers is None else receivers:
                sources.setdefault(value, []).append(operand)
    found = set(pending)
    while pending:
        new = set(sources.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _decides(op: Operation, index: int) -> bool:
    if isinstance(op, tt.StoreOp | tt.AtomicRMWOp | tt.DescriptorStoreOp):
        return index != 1  # That is the value which it writes.
    if isinstance(op, tt.GatherOp):
        return index == 1
    is_control = bool(op.regions or op.successors) and not isinstance(op, tt.ReduceOp | tt.ScanOp)
    return is_control or isinstance(op, tt.CallOp | scf.ConditionOp) or not is_effect_free(op)


def _results_of(op: Operation) -> Iterator[SSAValue]:
    """What a terminator hands on becomes the result of the op around it."""
    owner = op.parent_op() if op.next_op is None else op
    return iter(owner.results if owner else ())


def _hazard(op: Operation, origins: PointerOrigins) -> str | None:
    if isinstance(op, tt.PrintOp):
        return "prints"
    if isinstance(op, tt.AtomicPollOp) or (isinstance(op, scf.WhileOp) and _may_wait(op)):
        return "may wait on other programs or GPUs"
    if isinstance(op, _FOREIGN_CODE) and (
        not is_effect_free(op) or any(map(is_address, op.operands))
    ):
        return "runs foreign code, whose writes cannot be found,"
    if not isinstance(op, Op | ModuleOp):
        return f"has an unknown op, {op.name},"
    if any(UNKNOWN in origins[each.address] for each in accesses_of(op)):
        return "uses a pointer that is not an argument"
    return None


def _may_wait(loop: scf.WhileOp) -> bool:
    """Whether the loop, or what it calls, looks at memory that another program may change."""
    pending, entered = [*loop.walk()], set[Operation]()
    while pending:
        if isinstance(op := pending.pop(), tt.CallOp):
            if (callee := op.function()) is None or callee.is_ancestor(op):
                return True
            if callee not in entered:
                entered.add(callee)
                pending += callee.walk()
        elif not op.regions and any(each.uses for each in op.results) and not is_effect_free(op):
            is_plain = isinstance(op, tt.LoadOp) and not op.is_volatile.value.data
            if not is_plain or not _moves_with(loop, op.operands[0]):
                return True
    return False


def _moves_with(loop: scf.WhileOp, address: SSAValue) -> bool:
    """Whether an address depends on a value that the loop, or one inside it, carries."""
    pending, seen = [address], {address}
    while pending:
        owner = pending.pop().owner
        if loop.is_ancestor(owner):
            if not isinstance(owner, Operation) or owner.regions:
                return True
            pending += (each for each in owner.operands if each not in seen)
            seen.update(owner.operands)
    return False
