"""Which conversions the pass would keep, move or remove, found by running it on a copy."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.ir.internals import defining_op, operands_of, ops_under, used_value, uses_of
from tritonx.ir.locations import file_location
from tritonx.ir.ties import tie_from, tie_into
from tritonx.ir.types import encoding_of
from tritonx.transforms.layouts.planner import is_conversion, wanted_by
from tritonx.transforms.layouts.policy import Policy


class Fates(NamedTuple):
    kept: set[Operation]
    moved: dict[Operation, Operation]
    """For a conversion that goes, the op whose value is converted in its place."""


def fates_of_conversions(module: ModuleOp, policy: Policy) -> Fates:
    copy = module.clone()
    originals = _number_values(module, copy)
    pairs = zip(ops_under(module), ops_under(copy))
    before = {op: _identity(twin) for op, twin in pairs if is_conversion(op)}
    policy.run(copy, PatternRewriter(InsertPoint.at_end(copy.body.block)))
    after = {_identity(op): op for op in ops_under(copy) if is_conversion(op)}

    fates = Fates({op for op, identity in before.items() if identity in after}, {})
    gone: set[Operation] = {op for op in before if op not in fates.kept}
    known = set(before.values())
    for identity, new in after.items():
        if identity not in known and (value := originals.get(identity[0])) is not None:
            nearby = [*_conversions_near(value, gone)]
            alike = [op for op in nearby if wanted_by(op)[1] == wanted_by(new)[1]]
            for replaced in (alike or nearby)[:1]:
                fates.moved[replaced] = defining_op(value) or value.owner.parent_op() or module
                gone.remove(replaced)
    return fates


def _number_values(module: ModuleOp, copy: ModuleOp) -> dict[Attribute, SSAValue]:
    """Gives each op and argument of `copy` a location of its own, which every rewrite hands on."""
    originals: dict[Attribute, SSAValue] = {}
    filename = StringAttr("")
    for number, (op, twin) in enumerate(zip(ops_under(module), ops_under(copy))):
        twin.location = file_location(filename, number, 0)
        for result in op.results:
            if encoding_of(result.type) is not None:
                originals.setdefault(twin.location, result)
        for index, (argument, its_twin) in enumerate(zip(_arguments(op), _arguments(twin)), 1):
            its_twin.location = file_location(filename, number, index)
            originals[its_twin.location] = argument
    return originals


def _arguments(op: Operation) -> list[Any]:
    return [argument for region in op.regions for block in region.blocks for argument in block.args]


def _identity(conversion: Any) -> tuple[Attribute, Attribute, Attribute]:
    """Where a conversion's operand comes from, and between which types it converts."""
    source = conversion.src
    place = (source.owner if defining_op(source) else source).location
    return place, source.type, conversion.result.type


def _conversions_near(value: SSAValue, among: Collection[Operation]) -> Iterator[Operation]:
    """Those that tensors connect to `value`, the nearest first."""
    reached, seen = [value], {value}
    for each in reached:
        if (op := defining_op(each)) is not None and op in among:
            yield op
        for neighbour in _neighbours(each):
            if neighbour not in seen and encoding_of(neighbour.type) is not None:
                seen.add(neighbour)
                reached.append(neighbour)


def _neighbours(value: SSAValue) -> Iterator[SSAValue]:
    """What it flows into, then what it comes from, then what it is used with."""
    uses = uses_of(value)
    for use in uses:
        yield from use.operation.results if (tie := tie_from(use)) is None else tie.targets
    if (tie := tie_into(value)) is not None:
        yield from map(used_value, tie.sources)
    elif (op := defining_op(value)) is not None:
        yield from operands_of(op)
    for use in uses:
        if tie_from(use) is None:
            yield from operands_of(use.operation)
