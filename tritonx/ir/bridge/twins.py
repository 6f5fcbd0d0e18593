"""Turns an op into its twin: the op of the same name in the other project's classes.

xDSL and tritonx each define `arith`, `math`, `scf`, `cf`, `ub`, `gpu` and `llvm`. An op changes its
class in place, so it stays the same object with the same values and uses. Only its properties, and
types such as `!llvm.struct`, have to be translated.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DenseIntOrFPElementsAttr, FunctionType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation, OptionalDef

from tritonx.ir.constants import DenseAttr
from tritonx.ir.internals import retype
from tritonx.ir.interning import is_ours
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.text.parser_link import stock_constant

SHARED_DIALECTS = ("arith.", "math.", "scf.", "cf.", "ub.", "gpu.", "llvm.")


class Form(NamedTuple):
    """What a change of class changes."""

    op_class: type[Operation]
    properties: dict[str, Attribute]

    def apply_to(self, op: Operation) -> None:
        op.__class__, op.properties = self


def values_of(ops: Iterable[Operation]) -> Iterator[SSAValue]:
    """The values that these ops define: their results and the arguments of their regions."""
    for op in ops:
        yield from op.results
        yield from (arg for region in op.regions for block in region.blocks for arg in block.args)


class Twins:
    """Translates into the classes of one context."""

    def __init__(self, target: Context, leaf: Callable[[Attribute], Attribute]) -> None:
        self._target = target
        self._leaf = leaf
        self._known: dict[int, tuple[Attribute, Attribute]] = {}

    @staticmethod
    def ours(kernels: Context) -> "Twins":
        def leaf(attribute: Attribute) -> Attribute:
            if isinstance(attribute, DenseIntOrFPElementsAttr):
                # xDSL's `is_splat` takes -0.0 for 0.0, so the bytes are compared.
                data, elements = attribute.data.data, attribute.iter_attrs()
                is_splat = data == data[: len(data) // len(attribute)] * len(attribute)
                return DenseAttr.of(attribute.type, [next(elements)] if is_splat else [*elements])
            return AttributeReader(kernels, str(attribute), "").attribute()

        return Twins(kernels, leaf)

    @staticmethod
    def of_host(host: Context) -> "Twins":
        from xdsl.parser import Parser  # Most runs need not pay for this import.

        def leaf(attribute: Attribute) -> Attribute:
            if isinstance(attribute, DenseAttr | DenseIntOrFPElementsAttr):
                return stock_constant(attribute)
            return Parser(host, spell(attribute)).parse_attribute()

        return Twins(host, leaf)

    def attribute(self, attribute: Attribute) -> Attribute:
        """The attribute's twin; itself if it has none."""
        if id(attribute) not in self._known:
            self._known[id(attribute)] = attribute, self._translate(attribute)
        return self._known[id(attribute)][1]

    def _translate(self, attribute: Attribute) -> Attribute:
        if isinstance(attribute, FunctionType):
            twin = FunctionType.new([*map(self.attribute, attribute.parameters)])
        elif isinstance(attribute, ArrayAttr):
            twin = ArrayAttr(map(self.attribute, attribute))
        elif attribute.name.startswith(SHARED_DIALECTS) or attribute.name == "dense":
            try:
                twin = self._leaf(attribute)
            except Exception:  # xDSL's parser and constructors refuse with any kind of exception.
                return attribute
        else:
            return attribute
        return attribute if twin == attribute else twin

    def retype(self, values: Iterable[SSAValue]) -> dict[SSAValue, Attribute]:
        """Translates the types of these values. Gives the old ones."""
        old: dict[SSAValue, Attribute] = {}
        for value in values:
            if (twin := self.attribute(value.type)) is not value.type:
                old[value] = value.type
                retype(value, twin)
        return old

    def convert(self, ops: Iterable[Operation]) -> dict[Operation, Form]:
        """Converts the ops that their twins' rules accept, and gives their old forms.

        `ops` has inner ops first, since an op's rules may ask for a class of terminator.
        """
        old: dict[Operation, Form] = {}
        for op in ops:
            if (form := self._twin_form(op)) is not None:
                old[op] = Form(type(op), op.properties)
                form.apply_to(op)
        for op in [*old]:
            if refusal_of(op) is not None:
                old.pop(op).apply_to(op)
        return old

    def _twin_form(self, op: Operation) -> Form | None:
        twin: Any = self._target.get_optional_op(op.name)
        if twin is None or twin is type(op) or not issubclass(twin, IRDLOperation):
            return None
        own = op.get_irdl_definition().properties if isinstance(op, IRDLOperation) else {}
        wanted = twin.get_irdl_definition().properties
        properties = {
            name: definition.default_value
            for name, definition in wanted.items()
            if definition.default_value is not None and not isinstance(definition, OptionalDef)
        }
        for name, value in op.properties.items():
            is_needed = name in wanted and not isinstance(wanted[name], OptionalDef)
            if is_needed or name not in own or value != own[name].default_value:
                properties[name] = self.attribute(value)
        return Form(twin, properties)


def undo(types: dict[SSAValue, Attribute], forms: dict[Operation, Form]) -> None:
    """Takes back what `retype` and `convert` did."""
    for value, old in types.items():
        retype(value, old)
    for op, form in forms.items():
        form.apply_to(op)


def refusal_of(op: Any) -> Exception | None:
    """Why the op is not valid in its present class."""
    try:
        op.SIGNATURE.verify(op) if is_ours(type(op)) else op.verify_()
    except Exception as refusal:  # xDSL's verifiers refuse with any kind of exception.
        return refusal
    return None
