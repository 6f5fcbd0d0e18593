"""`scf.for` and `scf.while`."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue, Use
from xdsl.irdl import opt_prop_def, region_def, traits_def, var_result_def
from xdsl.traits import RecursiveMemoryEffect

from tritonx.dialects import arith
from tritonx.dialects.arith.constant import integer_behind
from tritonx.dialects.checks import INTEGER_OR_INDEX, require_types
from tritonx.dialects.scf.terminators import (
    ConditionOp,
    YieldOp,
    read_yielding_region,
    require_ending,
    terminator_of,
)
from tritonx.ir.constants import UNIT, bits_of
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.internals import defining_op, operand_uses
from tritonx.ir.text.reader import Argument, Operand, Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.ties import Tie, TiedOp
from tritonx.ir.types import INDEX

_BOUNDS = 3


class ForOp(TiedOp, Op):
    """The body's arguments are the induction variable, then one for each of `init_args`."""

    name = "scf.for"
    lower_bound = operand_def(INTEGER_OR_INDEX)
    upper_bound = operand_def(INTEGER_OR_INDEX)
    step = operand_def(INTEGER_OR_INDEX)
    init_args = var_operand_def()
    outputs = var_result_def()
    unsigned_cmp = opt_prop_def(UnitAttr, prop_name="unsignedCmp")
    body = region_def("single_block")
    traits = traits_def(SameType("lower_bound", "upper_bound", "step"), RecursiveMemoryEffect())

    def __init__(
        self,
        lower_bound: SSAValue,
        upper_bound: SSAValue,
        step: SSAValue,
        init_args: Sequence[SSAValue],
        body: Region,
        *,
        unsigned: bool = False,
    ) -> None:
        self.assemble(
            lower_bound=lower_bound,
            upper_bound=upper_bound,
            step=step,
            init_args=init_args,
            outputs=[value.type for value in init_args],
            unsigned_cmp=UNIT if unsigned else None,
            body=body,
        )

    @property
    def block(self) -> Block:
        return self.regions[0].block

    @property
    def induction_var(self) -> BlockArgument:
        return self.block.args[0]

    @property
    def iter_args(self) -> tuple[BlockArgument, ...]:
        return self.block.args[1:]

    @property
    def yield_op(self) -> YieldOp:
        return terminator_of(self.regions[0])

    def ties(self) -> list[Tie]:
        sources = zip(operand_uses(self)[_BOUNDS:], operand_uses(self.yield_op))
        return [Tie(self, *ends) for ends in zip(sources, zip(self.iter_args, self.results))]

    def tie_into(self, target: Any) -> Tie | None:
        return self._tie(target.index - (type(target) is BlockArgument))

    def tie_from(self, source: Use) -> Tie | None:
        return self._tie(source.index - (_BOUNDS if source.operation is self else 0))

    def targets_reached(self, tie: Tie, source: Use) -> tuple[SSAValue, ...]:
        trips, (argument, result) = self.trip_count(), tie.targets
        if source.operation is self and trips is not None:
            return (argument,) if trips else (result,)
        return (result,) if trips == 1 else tie.targets

    def regions_never_run(self) -> tuple[Region, ...]:
        return (self.body,) if self.trip_count() == 0 else ()

    def trip_count(self) -> int | None:
        """How often the body runs, if the bounds show it."""
        lower, upper = self.lower_bound, self.upper_bound
        if lower is upper:
            return 0
        first, last, stride = map(self._number, (lower, upper, self.step))
        if first == 0 and upper is self.step and last is None:
            return 1
        distance = None if first is None or last is None else last - first
        end = defining_op(upper)
        if type(end) is arith.AddIOp and end.lhs is lower:
            no_wrap = "nsw" if self.unsigned_cmp is None else "nuw"
            distance = self._number(end.rhs) if no_wrap in end.overflow.flags else None
        if distance is not None and distance <= 0:
            return 0
        if distance is None or stride is None or stride <= 0:
            return None
        return -(-distance // stride)

    def _number(self, value: SSAValue) -> int | None:
        if (number := integer_behind(value)) is None:
            return None
        return number.value.data if self.unsigned_cmp is None else bits_of(number)

    def _tie(self, slot: int) -> Tie | None:
        if slot < 0:
            return None
        sources = operand_uses(self)[_BOUNDS + slot], operand_uses(self.yield_op)[slot]
        return Tie(self, sources, (self.block.args[1 + slot], self.results[slot]))

    @classmethod
    def read(cls, reader: Reader) -> Self:
        entries: dict[str, Attribute] = {}
        if reader.accept_word("unsigned"):
            entries["unsignedCmp"] = UNIT
        counter, lower_bound = _read_assignment(reader)
        reader.expect_word("to")
        upper_bound = reader.operand()
        reader.expect_word("step")
        step, carried, types = reader.operand(), [], []
        if reader.accept_word("iter_args"):
            carried = reader.list_in("(", ")", lambda: _read_assignment(reader))
            reader.expect("->")
            types = reader.result_types()
        counter_type = reader.type() if reader.accept(":") else INDEX
        bounds = reader.resolve_all((lower_bound, upper_bound, step), [counter_type] * _BOUNDS)
        inits, arguments = _bind(reader, carried, types)
        body = read_yielding_region(reader, [Argument(counter, counter_type), *arguments])
        return cls.make(bounds + inits, types, reader.dictionary() | entries, (body,))

    def spell(self, writer: Writer) -> str:
        counter, inits = self.induction_var, self.init_args
        lower, upper, step = map(writer.value, self.operands[:_BOUNDS])
        text = " unsigned" if self.unsigned_cmp is not None else ""
        text += f" {writer.value(counter)} = {lower} to {upper} step {step}"
        if inits:
            carried = _spell_assignments(self.iter_args, inits, writer)
            text += f" iter_args{carried} -> ({writer.types_of(inits)})"
        if counter.type != INDEX:
            text += f"  : {writer.attribute(counter.type)}"
        body = writer.region(self.body, entry_arguments=False, terminators=bool(inits))
        return f"{text} {body}{writer.attr_dict(self, ('unsignedCmp',))}"

    def verify_(self) -> None:
        carried = [value.type for value in self.init_args]
        require_types(self.result_types, carried, "the results")
        require_types(self.block.arg_types, [self.step.type, *carried], "the body's arguments")
        require_ending(self.body, YieldOp, carried)


class WhileOp(TiedOp, Op):
    """`before` decides whether to go on; what it passes on goes to `after` or to the results."""

    name = "scf.while"
    inits = var_operand_def()
    outputs = var_result_def()
    before = region_def("single_block")
    after = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def __init__(
        self,
        inits: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        before: Region,
        after: Region,
    ) -> None:
        self.assemble(inits=inits, outputs=result_types, before=before, after=after)

    @property
    def condition_op(self) -> ConditionOp:
        return terminator_of(self.regions[0])

    @property
    def yield_op(self) -> YieldOp:
        return terminator_of(self.regions[1])

    def ties(self) -> list[Tie]:
        entering = map(self._entering, range(len(self.operands)))
        return [*entering, *map(self._leaving, range(len(self.results)))]

    def tie_into(self, target: Any) -> Tie | None:
        entering = target.owner is self.regions[0].first_block
        return self._entering(target.index) if entering else self._leaving(target.index)

    def tie_from(self, source: Use) -> Tie | None:
        if source.operation is not self.condition_op:
            return self._entering(source.index)
        return self._leaving(source.index - 1) if source.index else None

    def regions_never_run(self) -> tuple[Region, ...]:
        truth = integer_behind(self.condition_op.operands[0])
        return () if truth is None or truth.value.data else (self.after,)

    def _entering(self, slot: int) -> Tie:
        sources = operand_uses(self)[slot], operand_uses(self.yield_op)[slot]
        return Tie(self, sources, (self.regions[0].block.args[slot],))

    def _leaving(self, slot: int) -> Tie:
        targets = self.regions[1].block.args[slot], self.results[slot]
        return Tie(self, (operand_uses(self.condition_op)[1 + slot],), targets)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        carried = []
        if reader.peek("("):
            carried = reader.list_in("(", ")", lambda: _read_assignment(reader))
        reader.expect(":")
        types, result_types = reader.signature()
        inits, arguments = _bind(reader, carried, types)
        before = reader.region(arguments)
        reader.expect_word("do")
        after = reader.region()
        return cls.make(inits, result_types, reader.keyword_dictionary(), (before, after))

    def spell(self, writer: Writer) -> str:
        inits = self.inits
        text = f" {_spell_assignments(self.before.block.args, inits, writer)}" if inits else ""
        signature = writer.signature(self.operand_types, self.result_types)
        before, after = writer.region(self.before, entry_arguments=False), writer.region(self.after)
        return f"{text} : {signature} {before} do {after}{writer.attr_dict(self, keyword=True)}"

    def verify_(self) -> None:
        carried = [value.type for value in self.inits]
        require_types(self.before.block.arg_types, carried, "the first region's arguments")
        require_types(
            self.after.block.arg_types, self.result_types, "the second region's arguments"
        )
        require_ending(self.before, ConditionOp, self.result_types)
        require_ending(self.after, YieldOp, carried)


def _read_assignment(reader: Reader) -> tuple[Operand, Operand]:
    name = reader.argument_name()
    reader.expect("=")
    return name, reader.operand()


def _bind(
    reader: Reader, carried: Sequence[tuple[Operand, Operand]], types: Sequence[Attribute]
) -> tuple[list[SSAValue], list[Argument]]:
    """The initial values and the region's arguments of a list such as `(%a = %x, %b = %y)`."""
    inits = reader.resolve_all([init for _, init in carried], types)
    return inits, [Argument(name, type) for (name, _), type in zip(carried, types)]


def _spell_assignments(
    arguments: Sequence[SSAValue], inits: Sequence[SSAValue], writer: Writer
) -> str:
    pairs = zip(map(writer.value, arguments), map(writer.value, inits))
    return f"({', '.join(map(' = '.join, pairs))})"
