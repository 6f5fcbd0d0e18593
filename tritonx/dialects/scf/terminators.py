"""The ops that end the regions of structured control flow, and the rules for such regions."""

from collections.abc import Iterable, Sequence
from typing import Any

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.traits import IsTerminator, Pure

from tritonx.dialects.checks import require_types
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.internals import append_op
from tritonx.ir.text.reader import Argument, Reader


class _Terminator(Op):
    traits = traits_def(IsTerminator(), Pure())

    def verify_(self) -> None:
        parent = self.parent_op()
        require(parent is None or parent.dialect_name() == "scf", "to end a region of an scf op")


class YieldOp(_Terminator):
    name = "scf.yield"
    values = var_operand_def()
    assembly_format = "attr-dict ($values^ `:` type($values))?"

    def __init__(self, *values: SSAValue) -> None:
        self.assemble(values=values)


class ConditionOp(_Terminator):
    name = "scf.condition"
    condition = operand_def(i1)
    args = var_operand_def()
    assembly_format = "`(` $condition `)` attr-dict ($args^ `:` type($args))?"

    def __init__(self, condition: SSAValue, *args: SSAValue) -> None:
        self.assemble(condition=condition, args=args)


def terminator_of(region: Region) -> Any:
    """The last op of a region that has one block."""
    return region.first_block.last_op  # pyright: ignore[reportOptionalMemberAccess]


def read_yielding_region(reader: Reader, arguments: Sequence[Argument] = ()) -> Region:
    """Reads a region, and adds the `scf.yield` that may go without saying."""
    region = reader.region(arguments)
    if (block := region.last_block) is None:
        region.add_block(block := Block())
    last = block.last_op
    if last is None or not last.has_trait(IsTerminator, value_if_unregistered=False):
        append_op(block, implied := YieldOp.make((), ()))
        reader.offsets[implied] = reader.op_start
    return region


def require_ending(region: Region, ending: type[Op], wanted: Iterable[Attribute]) -> None:
    """The region's one block must end in `ending`, which must pass on values of these types."""
    require(len(region.blocks) == 1, "one block in each region")
    last = terminator_of(region)
    require(last.name == ending.name, f"a region that ends in {ending.name}")
    passed = last.operand_types[1:] if ending is ConditionOp else last.operand_types
    require_types(passed, wanted, f"the values of its {ending.name}")
