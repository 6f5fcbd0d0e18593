"""Spells ops, blocks and regions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from xdsl.dialects.builtin import ModuleOp, UnrealizedConversionCastOp, UnregisteredOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import blocks_in, operands_of, ops_in, successors_of, type_of
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.text.literals import name_or_quoted, quoted
from tritonx.ir.text.names import Names

_UNREGISTERED_NAME = "op_name__"


class Writer(AttributeWriter):
    def __init__(
        self, *, generic: bool = False, locations: bool = False, aliases: bool = True
    ) -> None:
        super().__init__(aliases=aliases)
        self.generic = generic
        self.locations = locations
        self.newline = "\n"
        """A line break with the indentation of the op that is being spelled."""
        self._values: dict[SSAValue, str] = {}
        self._blocks: dict[Block, int] = {}

    def document(self, root: Operation) -> str:
        """The whole text of `root`, with its aliases."""
        names = Names(root, generic=self.generic, from_locations=self.locations)
        self._values, self._blocks = names.values, names.blocks
        return self.with_aliases(self.operation(root))

    def value(self, value: SSAValue) -> str:
        return self._values.get(value, "<<unknown value>>")

    def values(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(map(self.value, values))

    def types_of(self, values: Iterable[SSAValue]) -> str:
        return self.types(map(type_of, values))

    def label(self, block: Block) -> str:
        return f"^bb{self._blocks.get(block, '?')}"

    def argument(
        self, argument: BlockArgument, attributes: Mapping[str, Attribute] | None = None
    ) -> str:
        """`%name: type {attributes} loc(...)`"""
        text = f"{self.value(argument)}: {self.attribute(argument.type)}"
        if attributes:
            text += f" {self.dictionary(attributes)}"
        if self.locations:
            text += f" {self.location(argument.location, early=True)}"
        return text

    def attr_dict(
        self, op: Operation, elided: Collection[str] = (), *, keyword: bool = False
    ) -> str:
        """` {...}` with the attributes and the properties that are neither elided nor default."""
        entries = op.attributes
        if op.properties:
            signature = getattr(op, "SIGNATURE", None)
            defaults = {} if signature is None else signature.defaults
            entries = entries | {
                name: value
                for name, value in op.properties.items()
                if name not in elided and value != defaults.get(name)
            }
        if entries and elided:
            entries = {name: value for name, value in entries.items() if name not in elided}
        if not entries:
            return ""
        return f"{' attributes' if keyword else ''} {self.dictionary(entries)}"

    def region(
        self, region: Region, *, entry_arguments: bool = True, terminators: bool = True
    ) -> str:
        """`{ ... }`. The op may have spelled the entry's arguments, or imply the terminators."""
        outer = self.newline
        self.newline = inner = f"{outer}  "
        pieces = ["{"]
        for index, block in enumerate(blocks_in(region)):
            ops = ops_in(block)
            if index or (entry_arguments and (block.args or (self.generic and not ops))):
                pieces += (outer, self._block_header(block, is_entry=not index))
            if not terminators and ops and _is_implied(ops[-1]):
                ops.pop()
            for op in ops:
                pieces += (inner, self.operation(op))
        self.newline = outer
        return "".join((*pieces, outer, "}"))

    def operation(self, op: Any) -> str:
        # The location comes first because aliases are numbered in the order of their first use.
        location = f" {self.location(op.location)}" if self.locations else ""
        results = f"{self._results(op)} = " if op.results else ""
        if self.generic or has_unknown_property(op):
            body = self._generic(op)
        elif getattr(op, "HAS_SYNTAX", False):
            body = op.name + op.spell(self)
        else:
            body = self._stock(op)
        return f"{results}{body}{location}"

    def _results(self, op: Operation) -> str:
        """`%a:2, %b` for the values `%a#0`, `%a#1` and `%b`."""
        if "#" not in (names := self.values(op.results)):
            return names
        counts = Counter(name.partition("#")[0] for name in names.split(", "))
        return ", ".join(f"{name}:{count}" if count > 1 else name for name, count in counts.items())

    def _stock(self, op: Operation) -> str:
        if type(op) is ModuleOp:
            name = "" if op.sym_name is None else f" @{name_or_quoted(op.sym_name.data)}"
            attributes = self.attr_dict(op, ("sym_name",), keyword=True)
            return f"module{name}{attributes} {self.region(op.body)}"
        if type(op) is UnrealizedConversionCastOp:
            inputs = f" {self.values(op.inputs)} : {self.types_of(op.inputs)}" if op.inputs else ""
            return f"{op.name}{inputs} to {self.types_of(op.results)}{self.attr_dict(op)}"
        if type(op).print is Operation.print:
            return self._generic(op)
        from tritonx.ir.text.printer_link import spell_foreign_op

        return op.name + spell_foreign_op(op, self)

    def _generic(self, op: Operation) -> str:
        name, attributes = op.name, op.attributes
        if isinstance(op, UnregisteredOp):
            name = op.op_name.data
            attributes = {k: v for k, v in attributes.items() if k != _UNREGISTERED_NAME}
        regions = ", ".join(map(self.region, op.regions))
        signature = self.signature(map(type_of, operands_of(op)), op.result_types)
        text = f"{quoted(name)}({self.values(operands_of(op))})"
        if successors_of(op):
            text += f"[{', '.join(map(self.label, successors_of(op)))}]"
        if op.properties:
            text += f" <{self.dictionary(op.properties)}>"
        if regions:
            text += f" ({regions})"
        if attributes:
            text += f" {self.dictionary(attributes)}"
        return f"{text} : {signature}"

    def _block_header(self, block: Block, *, is_entry: bool) -> str:
        arguments = f"({', '.join(map(self.argument, block.args))})" if block.args else ""
        header = f"{self.label(block)}{arguments}:"
        if is_entry:
            return header
        sources = sorted(block.predecessors(), key=lambda source: self._blocks.get(source, 0))
        labels = ", ".join(map(self.label, sources))
        if len(sources) > 1:
            return f"{header}  // {len(sources)} preds: {labels}"
        return f"{header}  // pred: {labels}" if sources else f"{header}  // no predecessors"


def _is_implied(op: Operation) -> bool:
    return op.has_trait(IsTerminator, value_if_unregistered=False)
