"""Where values are defined and used, relative to the regions of an op.

The driver returns to an op after each edit inside it, so these answers must be cheap.
"""

from itertools import zip_longest

from xdsl.ir import Operation, OpResult, Region, SSAValue, Use

from tritonx.ir.internals import operand_uses, used_value, uses_of


def is_defined_in(value: SSAValue, op: Operation) -> bool:
    """True if a block of `op` itself, not a nested one, defines the value."""
    return value.owner.parent_op() is op


def computes_all_it_passes(terminator: Operation) -> bool:
    """True if the operands are distinct results of ops in the terminator's own block."""
    values, block = terminator.operands, terminator.parent
    computed = {id(v) for v in values if isinstance(v, OpResult) and v.op.parent is block}
    return len(computed) == len(values)


def uses_inside(value: SSAValue, region: Region) -> list[Use]:
    """Newest first. A small region is searched, in place of a long list of uses."""
    found: list[Use] = []
    for op, use in zip_longest(region.walk(), value.uses):
        if op is None and len(found) < 2:
            return found
        if op is None or use is None:
            break
        found += [each for each in operand_uses(op) if used_value(each) is value]
    return [use for use in uses_of(value) if _is_inside(use.operation, region)]


def _is_inside(op: Operation, region: Region) -> bool:
    around = op.parent_region()
    while around is not None and around is not region:
        around = around.parent_region()
    return around is region
