"""How tritonx defines ops: xDSL's IRDL, with MLIR's assembly formats.

    class LoadOp(Op):
        name = "tt.load"
        ptr = operand_def(POINTER_LIKE)
        mask = opt_operand_def()
        result = result_def()
        is_volatile = prop_def(BOOL, FALSE, prop_name="isVolatile")
        traits = traits_def(
            DerivedType("result", "ptr", pointee_like),
            DerivedType("mask", "ptr", bool_like),
            Reads(GLOBAL_MEMORY),
        )
        assembly_format = "$ptr (`,` $mask^)? attr-dict `:` type($ptr)"

        def __init__(self, ptr: SSAValue, mask: SSAValue | None = None) -> None:
            self.assemble(ptr=ptr, mask=mask)

`tritonx.ir.definitions.format` describes the formats. An op that needs more overrides `read` and
`spell`; one with neither is written in generic form.

As with attributes, there is no decorator: a subclass that gives a `name` defines an op. One without
a name is a base, through which ops share fields, traits, a format and a verifier. A subclass of an
op keeps that op's signature.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, cast

from xdsl.ir import Attribute, Operation, OpTraits, Region, SSAValue, SSAValues
from xdsl.irdl import IRDLOperation, OpDef, get_accessors_from_op_def
from xdsl.traits import IsolatedFromAbove

from tritonx.ir.bridge.printing import print_op_body
from tritonx.ir.bridge.running_tool import for_xdsl
from tritonx.ir.bridge.takeover import read_op_body
from tritonx.ir.definitions.format import Format
from tritonx.ir.definitions.signature import Groups, Parts, Signature
from tritonx.ir.errors import VerifyError
from tritonx.ir.internals import create_op, operand_getter, operands_of, result_getter
from tritonx.ir.interning import QuickMeta, is_ours
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.writer import Writer
from tritonx.ir.verifier import verify_module


class Op(IRDLOperation, metaclass=QuickMeta):
    SIGNATURE: ClassVar[Signature]
    FORMAT: ClassVar[Format | None]
    HAS_SYNTAX: ClassVar[bool]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" in vars(cls) and not is_ours(cls):
            _define(cls)

    @classmethod
    def read(cls, reader: Reader) -> Self:
        """Reads what follows the op's name, up to its location."""
        if cls.FORMAT is None:
            reader.fail(f'{cls.name} has only the generic form, "{cls.name}"(...)', reader.op_start)
        return cls.FORMAT.read(reader)

    def spell(self, writer: Writer) -> str:
        """The text that follows the op's name, with its leading space."""
        return cast(Format, self.FORMAT).spell(self, writer)

    def result_name(self) -> str | None:
        """A name to print for the first result in place of a number, such as `cst`."""
        return None

    def verify_(self) -> None:
        """The op's own rules, raising `VerifyException`; runs after the constraints and traits.

        Ops of one block that agree in all types and attributes are checked only once, so an op
        that looks at a callee or at its neighbours needs the trait `LooksAtOthers`.
        """

    def verify(self, verify_nested_ops: bool = True) -> None:
        """xDSL's entry point. A function gets the strict checks, which xDSL's own walk lacks."""
        if verify_nested_ops and self.has_trait(IsolatedFromAbove) and not self.operands:
            try:
                verify_module(self)
            except VerifyError as error:
                raise for_xdsl(error) from None
            super().verify(verify_nested_ops=False)
        else:
            super().verify(verify_nested_ops)

    @classmethod
    def make(
        cls,
        operands: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        entries: Mapping[str, Attribute] | None = None,
        regions: Sequence[Region] = (),
        successors: Sequence[Any] = (),
    ) -> Self:
        """A quick `create`. Each entry becomes a property if the op has one of that name."""
        properties, attributes = cls.SIGNATURE.defaults.copy(), {}
        if entries:
            for name, value in entries.items():
                (properties if name in cls.SIGNATURE.properties else attributes)[name] = value
        return create_op(
            cls,
            operands,
            result_types,
            properties,
            attributes,
            regions=regions,
            successors=successors,
        )

    def assemble(self, **named: Any) -> None:
        """For constructors: takes operands, properties, regions and result types by name.

        None leaves one out. Result types that are left out are inferred from the traits.
        """
        signature, parts = self.SIGNATURE, Parts()
        for name, given in named.items():
            if given is None:
                continue
            if (property_name := signature.property_name(name)) is not None:
                parts.properties[property_name] = given
                continue
            items: Any = list(given) if isinstance(given, Sequence) else [given]
            if name in signature.operands.by_name:
                parts.operands[name] = values = [SSAValue.get(item) for item in items]
                parts.types[name] = [value.type for value in values]
            elif name in signature.results.by_name:
                parts.types[name] = items
            elif name in signature.regions.by_name:
                parts.regions[name] = items
            elif name in signature.successors.by_name:
                parts.successors[name] = items
            else:
                raise TypeError(f"{self.name} has no part named '{name}'")
        signature.type_inference(parts.types)(parts)
        for group in signature.results.all:
            if group.single and group.name not in parts.types:
                raise TypeError(f"{self.name} needs the type of '{group.name}'")
        Operation.__init__(
            self,
            operands=signature.operands.flatten(parts.operands, parts.properties),
            result_types=signature.results.flatten(parts.types, parts.properties),
            regions=signature.regions.flatten(parts.regions, parts.properties),
            successors=signature.successors.flatten(parts.successors, parts.properties),
            properties=parts.properties,
        )

    __eq__ = object.__eq__  # pyright: ignore[reportAssignmentType]
    # An op that turns into xDSL's twin of it must still be found in sets and dictionaries.
    __hash__ = Operation.__hash__


def _define(cls: type[Op]) -> None:
    """xDSL's `irdl_op_definition`, but the format is MLIR's and is compiled on first use."""
    definition = OpDef.from_pyrdl(cls)
    format_text, definition.assembly_format = definition.assembly_format, None
    # Sibling classes may share one set of traits, and each is to get its own folds and patterns.
    definition.traits = OpTraits(definition.traits.gen_traits)
    signature, own_rules = Signature(definition), cls.verify_

    def verify_(op: Op) -> None:
        signature.verify(op)
        own_rules(op)

    members = get_accessors_from_op_def(definition, None)
    members |= _accessors(signature.operands, operands_of, operand_getter)
    members |= _accessors(signature.results, lambda op: op.results, result_getter)
    members["verify_"] = verify_
    cls.SIGNATURE = signature
    cls.FORMAT = None if format_text is None else Format(cls, signature, format_text)
    cls.HAS_SYNTAX = format_text is not None or cls.spell is not Op.spell
    if cls.HAS_SYNTAX:
        members |= {"parse": classmethod(read_op_body), "print": print_op_body}
    for name, member in members.items():
        setattr(cls, name, member)


def _accessors(
    groups: Groups,
    values_of: Callable[[Operation], Sequence[SSAValue]],
    getter_at: Callable[[int], Callable[[Operation], SSAValue]],
) -> dict[str, property]:
    """Named accessors that take a fraction of the time of xDSL's."""

    def accessor(index: int) -> Callable[[Operation], Any]:
        group = groups.all[index]
        if all(earlier.single for earlier in groups.all[: index + 1]):
            return getter_at(index)

        def get(op: Operation) -> Any:
            values = values_of(op)
            found = tuple(values)[groups.span(op, len(values), index)]
            if group.single or group.optional:
                return found[0] if found else None
            return SSAValues(found)

        return get

    return {group.name: property(accessor(i)) for i, group in enumerate(groups.all)}
