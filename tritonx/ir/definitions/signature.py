"""An op's IRDL definition, arranged for quick building and checking."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.irdl import (
    AttrConstraint,
    AttrSizedOperandSegments,
    AttrSizedResultSegments,
    BaseAttr,
    EqAttrConstraint,
    OpDef,
    OptionalDef,
    SingleBlockRegionDef,
    VariadicDef,
    VarSingleBlockRegionDef,
    VerificationContext,
)
from xdsl.traits import IsolatedFromAbove, OpTrait
from xdsl.utils.exceptions import VerifyException

from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.definitions.traits import Derivation, TypeRelation
from tritonx.ir.errors import Invalid
from tritonx.ir.internals import operands_of, successors_of
from tritonx.ir.text.attribute_writer import spell

_T = TypeVar("_T")

OPERAND_SEGMENTS = "operandSegmentSizes"
RESULT_SEGMENTS = "resultSegmentSizes"


@dataclass(slots=True)
class Parts:
    """An op in the making. Groups go by their names in the definition, and hold lists."""

    operands: dict[str, Sequence[Any]] = field(default_factory=dict)
    types: dict[str, Sequence[Attribute]] = field(default_factory=dict)
    properties: dict[str, Attribute] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: dict[str, Sequence[Region]] = field(default_factory=dict)
    successors: dict[str, Sequence[Block]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Group:
    """One named operand, result, region or successor, which may be optional or variadic."""

    name: str
    single: bool
    optional: bool
    constraint: Any

    @property
    def fixed_type(self) -> Attribute | None:
        return self.constraint.attr if isinstance(self.constraint, EqAttrConstraint) else None


def _member_constraint(definition: object) -> AttrConstraint | None:
    """What each value of a group must satisfy. xDSL wraps it in a range, and that in a length."""
    whole = getattr(definition, "constr", None)
    return getattr(getattr(whole, "constraint", whole), "constr", None)


class Groups:
    """The groups of one kind, and how an op's flat list divides among them."""

    def __init__(self, noun: str, defs: Sequence[tuple[str, Any]], segments: str | None) -> None:
        self.noun = noun
        self.segments = segments
        self.all = tuple(
            Group(
                name,
                not isinstance(definition, VariadicDef),
                isinstance(definition, OptionalDef),
                _member_constraint(definition),
            )
            for name, definition in defs
        )
        self.by_name = {group.name: group for group in self.all}
        self.singles = sum(group.single for group in self.all)

    def sizes(self, op: Operation, count: int) -> Sequence[int]:
        if self.segments is not None:
            return ints_of(op.properties[self.segments])
        share = (count - self.singles) // (len(self.all) - self.singles or 1)
        return [1 if group.single else share for group in self.all]

    def span(self, op: Operation, count: int, index: int) -> slice:
        sizes = self.sizes(op, count)
        start = sum(sizes[:index])
        return slice(start, start + sizes[index])

    def flatten(self, given: dict[str, Sequence[_T]], properties: dict[str, Attribute]) -> list[_T]:
        """Joins the groups in order, and notes their sizes where the op needs them."""
        flat: list[_T] = []
        for group in self.all:
            flat += given.get(group.name, ())
        if self.segments is not None:
            sizes = tuple([len(given.get(group.name, ())) for group in self.all])
            properties[self.segments] = int_array(sizes)
        return flat

    def checked_sizes(self, op: Operation, count: int) -> Sequence[int]:
        if self.segments is not None:
            found = op.properties.get(self.segments)
            if not isinstance(found, DenseArrayBase) or found.elt_type != i32:
                raise Invalid(f"expected the property '{self.segments}', an array of i32")
        sizes = self.sizes(op, count)
        fits = len(sizes) == len(self.all) and sum(sizes) == count
        if not fits or not all(
            size == 1 if group.single else 0 <= size <= (1 if group.optional else size)
            for group, size in zip(self.all, sizes)
        ):
            names = [g.name + ("" if g.single else "?" if g.optional else "...") for g in self.all]
            wanted = f"the {self.noun}s ({', '.join(names)})" if names else f"no {self.noun}s"
            found = f"{self.segments} = {list(sizes)} for {count}" if self.segments else count
            raise Invalid(f"expected {wanted}, found {found}")
        return sizes


class Signature:
    def __init__(self, definition: OpDef) -> None:
        self.definition = definition
        options = {type(option) for option in definition.options}
        self.operands = Groups(
            "operand",
            definition.operands,
            OPERAND_SEGMENTS if AttrSizedOperandSegments in options else None,
        )
        self.results = Groups(
            "result",
            definition.results,
            RESULT_SEGMENTS if AttrSizedResultSegments in options else None,
        )
        self.regions = Groups("region", definition.regions, None)
        self.successors = Groups("successor", definition.successors, None)
        self.properties = definition.properties
        self.defaults = {
            name: prop.default_value
            for name, prop in self.properties.items()
            if prop.default_value is not None and not isinstance(prop, OptionalDef)
        }

    @cached_property
    def traits(self) -> tuple[OpTrait, ...]:
        """In the order of their declaration, which xDSL's set loses."""
        return tuple(dict.fromkeys(self.definition.traits.gen_traits()))

    def typed_group(self, name: str) -> Group | None:
        return self.operands.by_name.get(name) or self.results.by_name.get(name)

    def property_name(self, name: str) -> str | None:
        """The name in the IR of the property with this Python or IR name."""
        if name in self.properties:
            return name
        return self.definition.accessor_names.get(name, (None,))[0]

    def sort_attributes(self, entries: dict[str, Attribute], parts: Parts) -> None:
        """Files each entry of an attribute dictionary as a property or as an attribute."""
        for name, value in entries.items():
            (parts.properties if name in self.properties else parts.attributes)[name] = value

    def type_inference(self, known: Collection[str]) -> Callable[[Parts], None]:
        """A function that fills in the types of all other groups that can be inferred."""
        known = set(known)
        groups = (*self.operands.all, *self.results.all)
        fixed = [
            (group.name, group.fixed_type, group.name in self.operands.by_name)
            for group in groups
            if group.name not in known and group.fixed_type is not None
            if group.single or group.name in self.operands.by_name
        ]
        known.update(name for name, _, _ in fixed)
        rules = [d for t in self.traits if isinstance(t, TypeRelation) for d in t.derivations()]
        steps: list[Derivation] = []
        while step := next((d for d in rules if d[0] not in known and d[1] in known), None):
            steps.append(step)
            known.add(step[0])

        def infer(parts: Parts) -> None:
            types = parts.types
            for name, fixed_type, is_operand in fixed:
                types[name] = [fixed_type] * (
                    len(parts.operands.get(name, ())) if is_operand else 1
                )
            for target, source, derive in steps:
                found = types.get(source, ())
                if target in self.operands.by_name and len(found) == 1:
                    found = [*found] * len(parts.operands.get(target, ()))
                types[target] = found if derive is None else [derive(each) for each in found]

        return infer

    def verify(self, op: Operation) -> None:
        context = VerificationContext()
        for groups, values in ((self.operands, operands_of(op)), (self.results, op.results)):
            remaining = iter(values)
            for group, size in zip(groups.all, groups.checked_sizes(op, len(values))):
                for _ in range(size):
                    _check(group.constraint, next(remaining).type, groups.noun, group.name, context)
        if op.regions or self.regions.all:
            self._verify_regions(op)
        if successors_of(op) or self.successors.all:
            self.successors.checked_sizes(op, len(successors_of(op)))
        for name, value in op.properties.items():
            if name in self.properties:  # Any other is a fork's.
                _check(self.properties[name].constr, value, "property", name, context)
        for name, prop in self.properties.items():
            if name not in op.properties and not isinstance(prop, OptionalDef):
                raise Invalid(f"expected the property '{name}'")
        for trait in self.traits:
            # The module's verifier sees to isolation, without a second walk over the regions.
            if type(trait) is not IsolatedFromAbove:
                trait.verify(op)

    def _verify_regions(self, op: Operation) -> None:
        remaining = iter(op.regions)
        sizes = self.regions.checked_sizes(op, len(op.regions))
        for (name, definition), size in zip(self.definition.regions, sizes):
            for region in [next(remaining) for _ in range(size)]:
                one_block = isinstance(definition, SingleBlockRegionDef | VarSingleBlockRegionDef)
                if one_block and len(region.blocks) != 1:
                    raise Invalid(f"expected one block in the region '{name}'")


def _check(
    constraint: AttrConstraint | None,
    found: Attribute,
    noun: str,
    name: str,
    context: VerificationContext,
) -> None:
    if constraint is None:
        return
    try:
        constraint.verify(found, context)
    except VerifyException as refusal:
        reason = " ".join(str(refusal).split())
        if isinstance(constraint, EqAttrConstraint):
            reason = f"expected {spell(constraint.attr)}, found {spell(found)}"
        elif isinstance(constraint, BaseAttr):
            wanted = getattr(constraint.attr, "name", constraint.attr.__name__)
            reason = f"expected a {wanted}, found {spell(found)}"
        raise Invalid(f"{noun} '{name}': {reason}") from None
