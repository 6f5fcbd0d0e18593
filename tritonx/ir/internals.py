"""Everything that reaches into the private members of xDSL's IR classes and parser.

xDSL's public ways to build, walk and edit IR allocate wrappers, carry name hints along and take
time linear in an op's operands for each edit. These do the same work directly.
"""

# pyright: reportPrivateUsage=false

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
    Use,
)

if TYPE_CHECKING:
    from xdsl.parser import AttrParser

_OpT = TypeVar("_OpT", bound=Operation)
_AttrT = TypeVar("_AttrT", bound=Attribute)
_new = object.__new__
_item: Callable[[Any, Any], Any] = tuple.__getitem__

operands_of: Callable[[Operation], tuple[SSAValue, ...]] = attrgetter("_operands")
"""An op's operands as a tuple."""

operand_uses: Callable[[Operation], tuple[Use, ...]] = attrgetter("_operand_uses")
"""An op's operands as uses."""

successors_of: Callable[[Operation], tuple[Block, ...]] = attrgetter("_successors")

type_of: Callable[[SSAValue], Attribute] = attrgetter("_type")


def operand_getter(index: int) -> Callable[[Operation], SSAValue]:
    return lambda op: _item(op._operands, index)


def result_getter(index: int) -> Callable[[Operation], OpResult]:
    return lambda op: _item(op.results, index)


def used_value(use: Use) -> SSAValue:
    return _item(use._operation._operands, use._index)


def defining_op(value: SSAValue) -> Operation | None:
    return value.op if type(value) is OpResult else None


def uses_of(value: SSAValue) -> list[Use]:
    """A snapshot of the uses, newest first as in MLIR."""
    found: list[Use] = []
    use = value.first_use
    while use is not None:
        found.append(use)
        use = use._next_use
    return found


def users_of(value: SSAValue) -> list[Operation]:
    """The op of each use, newest first."""
    found: list[Operation] = []
    use = value.first_use
    while use is not None:
        found.append(use._operation)
        use = use._next_use
    return found


def used_by_two_others(value: SSAValue, user: Operation) -> bool:
    """Whether at least two ops besides `user` use the value."""
    other, use = None, value.first_use
    while use is not None:
        if use._operation is not user and use._operation is not other:
            if other is not None:
                return True
            other = use._operation
        use = use._next_use
    return False


def ops_in(block: Block) -> list[Operation]:
    found: list[Operation] = []
    op = block._first_op
    while op is not None:
        found.append(op)
        op = op._next_op
    return found


def blocks_in(region: Region) -> list[Block]:
    found: list[Block] = []
    block = region._first_block
    while block is not None:
        found.append(block)
        block = block._next_block
    return found


def ops_under(root: Operation, *, post_order: bool = False) -> list[Operation]:
    """A snapshot of the ops nested in `root`, in program order, without `root` itself."""
    found: list[Operation] = []
    _collect(root, post_order, found)
    return found


def _collect(root: Operation, post_order: bool, found: list[Operation]) -> None:
    for region in root.regions:
        block = region._first_block
        while block is not None:
            op = block._first_op
            while op is not None:
                if not op.regions:
                    found.append(op)
                elif post_order:
                    _collect(op, post_order, found)
                    found.append(op)
                else:
                    found.append(op)
                    _collect(op, post_order, found)
                op = op._next_op
            block = block._next_block


def create_op(
    op_class: type[_OpT],
    operands: Sequence[SSAValue],
    result_types: Sequence[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
    location: LocationAttr = UNKNOWN_LOC,
    regions: Sequence[Region] = (),
    successors: Sequence[Block] = (),
) -> _OpT:
    """`op_class.create`, but it takes over both dictionaries and adds no default properties."""
    op = _new(op_class)
    op.parent = op._next_op = op._prev_op = None
    uses: list[Use] = []
    for value in operands:
        first = value.first_use
        value.first_use = use = Use(op, len(uses), None, first)
        if first is not None:
            first._prev_use = use
        uses.append(use)
    op._operands = SSAValues(operands)
    op._operand_uses = tuple(uses)
    results: list[OpResult] = []
    for result_type in result_types:
        results.append(result := OpResult(result_type, op, len(results)))
        result.first_use = None
    op.results = SSAValues(results)
    op.properties = properties
    op.attributes = attributes
    op.location = location
    op.regions = tuple(regions)
    for region in regions:
        region.parent = op
    if successors:
        op.successors = successors
    return op


def append_op(block: Block, op: Operation) -> None:
    """`block.add_op` for an op that is known to be detached and not to hold the block."""
    last = block._last_op
    op.parent = block
    op._prev_op = last
    if last is None:
        block._first_op = op
    else:
        last._next_op = op
    block._last_op = op


def retype(value: SSAValue, new_type: Attribute) -> None:
    """Changes a value's type, keeping its identity and the order of its uses."""
    value._type = new_type


def redirect_uses(uses: Iterable[Use], new: SSAValue) -> None:
    """Makes each use read `new`, without handing on the old value's name hint."""
    for use in uses:
        op, index = use._operation, use._index
        operands = list(op._operands)
        operands[index].remove_use(use)
        new.add_use(use)
        operands[index] = new
        op._operands = SSAValues(operands)


def keep_operands(op: Operation, indices: Sequence[int]) -> None:
    """Drops all other operands; those kept stay where they are in their values' use lists."""
    operands, uses, kept = tuple(op._operands), op._operand_uses, set(indices)
    for index, use in enumerate(uses):
        if index not in kept:
            operands[index].remove_use(use)
    op._operands = SSAValues(operands[index] for index in indices)
    op._operand_uses = tuple(uses[index] for index in indices)
    for index, use in enumerate(op._operand_uses):
        use._index = index


def append_operands(op: Operation, values: Sequence[SSAValue]) -> None:
    """Adds operands at the end; the old ones stay where they are in their values' use lists."""
    uses = [Use(op, index) for index in range(len(op._operands), len(op._operands) + len(values))]
    for value, use in zip(values, uses):
        value.add_use(use)
    op._operands = SSAValues((*op._operands, *values))
    op._operand_uses = (*op._operand_uses, *uses)


def set_results(op: Operation, results: Sequence[OpResult]) -> None:
    """Gives an op these results, old or new, in this order. Those dropped must be unused."""
    for index, result in enumerate(results):
        result.op, result.index = op, index
    op.results = SSAValues(results)


def set_arguments(block: Block, arguments: Sequence[BlockArgument]) -> None:
    """Gives a block these arguments, old or new, in this order. Those dropped must be unused."""
    for index, argument in enumerate(arguments):
        argument.block, argument.index = block, index
    block._args = tuple(arguments)


def resume_from(parser: "AttrParser", position: int) -> None:
    parser._resume_from(position)


def open_dialects(parser: "AttrParser") -> Sequence[str]:
    """The dialects of the ops that a parser has begun, the outermost first."""
    return parser._parser_state.dialect_stack


def unchecked(attr_class: type[_AttrT], **parameters: object) -> _AttrT:
    """An xDSL attribute built without its IRDL checks, for parameters known to be right."""
    attribute = _new(attr_class)
    vars(attribute).update(parameters)
    return attribute
