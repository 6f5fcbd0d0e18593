"""Where each pointer comes from, and so which arguments a kernel may read or write.

An *address* is a pointer, a tensor of pointers or a tensor descriptor. Its *origins* are the kernel
arguments that it may be computed from, through arithmetic, loops, branches and calls. The origin
`UNKNOWN` stands for anything else, such as a pointer that was loaded or cast from an integer.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.analysis.aliases import passed_on_to
from tritonx.analysis.calls import flow_through_calls
from tritonx.dialects import tt
from tritonx.dialects.tt.types import AnyTensorDescType, PointerType
from tritonx.ir.bridge.twins import values_of
from tritonx.ir.effects import ANYWHERE, GLOBAL_MEMORY, READ, WRITE, effects_of, is_effect_free
from tritonx.ir.internals import ops_under
from tritonx.ir.types import element_of

UNKNOWN = None
Origins = frozenset[BlockArgument | None]


class Access(NamedTuple):
    """An op may read or write global memory at an address."""

    op: Operation
    address: SSAValue
    reads: bool
    writes: bool


class ArgumentAccesses(NamedTuple):
    """What a kernel and its callees may do with its arguments, by their index in the signature."""

    addresses: list[int]
    """All the arguments that are pointers or descriptors."""
    read: set[int]
    written: set[int]
    reinterpreted: set[int]
    """Those that are written through a pointer of another type."""
    untraced_write: Operation | None
    """The first op that may write through an address of unknown origin."""


def is_address(value: SSAValue) -> bool:
    return isinstance(element_of(value.type), PointerType | AnyTensorDescType)


def accesses_of(op: Operation) -> list[Access]:
    """The op's own accesses, without those in its regions or its callee.

    Foreign code, and an op whose effects are unknown, may read and write each address it is given.
    """
    addresses = [*filter(is_address, op.operands)]
    if not addresses or op.regions or op.next_op is None or isinstance(op, tt.CallOp):
        return []
    effects = effects_of(op)
    if effects is None or isinstance(op, tt.ElementwiseInlineAsmOp | tt.ExternElementwiseOp):
        return [Access(op, address, True, True) for address in addresses]
    kinds = {effect.kind for effect in effects if effect.resource == GLOBAL_MEMORY} or {
        effect.kind for effect in effects if effect.resource == ANYWHERE
    }
    # Any later address is data, as in a store of pointers.
    access = Access(op, addresses[0], READ in kinds, WRITE in kinds)
    return [access] if access.reads or access.writes else []


class PointerOrigins:
    """`origins[address]`, for each address in a module."""

    def __init__(self, module: Operation) -> None:
        ops = ops_under(module)
        receivers: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for source, target in _flows(ops):
            receivers[source].append(target)
        derived = {target for targets in receivers.values() for target in targets}
        self._origins: dict[SSAValue, Origins] = {}
        for value in filter(is_address, values_of(ops)):
            if isinstance(value, BlockArgument) and _is_kernel_argument(value):
                self._origins[value] = frozenset([value])
            elif value not in derived:
                self._origins[value] = frozenset([UNKNOWN])
        pending = [*self._origins]
        while pending:
            origins = self._origins[source := pending.pop()]
            for target in receivers.get(source, ()):
                if not origins <= (known := self._origins.get(target, frozenset())):
                    self._origins[target] = known | origins
                    pending.append(target)

    def __getitem__(self, address: SSAValue) -> Origins:
        return self._origins.get(address) or frozenset([UNKNOWN])


def argument_accesses(kernel: tt.FuncOp) -> ArgumentAccesses:
    """An access of unknown origin counts as one of every argument."""
    module = kernel.parent_op() or kernel
    origins = PointerOrigins(module)
    arguments = [*filter(is_address, kernel.body.blocks[0].args)]
    read, written, reinterpreted, untraced = set[int](), set[int](), set[int](), None
    for op, address, reads, writes in chain.from_iterable(map(accesses_of, ops_under(module))):
        found = origins[address]
        touched = [each for each in arguments if each in found or UNKNOWN in found]
        if reads:
            read.update(each.index for each in touched)
        if writes:
            written.update(each.index for each in touched)
            if isinstance(pointer := element_of(address.type), PointerType):
                reinterpreted.update(each.index for each in touched if each.type != pointer)
            if UNKNOWN in found and untraced is None:
                untraced = op
    indices = [each.index for each in arguments]
    return ArgumentAccesses(indices, read, written, reinterpreted, untraced)


def _flows(ops: list[Operation]) -> Iterator[tuple[SSAValue, SSAValue]]:
    """Each address, with each that is computed from it or receives it."""
    for target, sources in flow_through_calls(ops).sources.items():
        yield from ((source, target) for source in sources if is_address(source))
    for source in filter(is_address, values_of(ops)):
        for use in source.uses:
            targets = passed_on_to(use)
            if targets is None and not use.operation.regions and is_effect_free(use.operation):
                targets = use.operation.results
            yield from ((source, target) for target in targets or () if is_address(target))


def _is_kernel_argument(value: BlockArgument) -> bool:
    function = value.block.parent_op()
    return (
        isinstance(function, tt.FuncOp)
        and function.is_public
        and value.block is function.body.first_block
    )
