"""Lets one of our writers and one of xDSL's printers take turns on the same module."""

from collections.abc import Callable
from io import StringIO
from typing import Any

from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.printer import Printer

from tritonx.definitions.attributes import Record
from tritonx.definitions.operations import Op
from tritonx.text.attribute_writer import AttributeWriter, spell
from tritonx.text.writer import Writer

_GAP = "\0"
"""Encloses the index of something that xDSL's printer will print. Strings escape it."""


def print_op_body(op: Op, printer: Printer) -> None:
    """Prints what follows the name of one of our ops."""
    writer = _GuestWriter(printer)
    for index, piece in enumerate(op.spell(writer).split(_GAP)):
        if index % 2:
            writer.deferred[int(piece)]()
        else:
            printer.print_string(piece)


def print_attribute_body(record: Record, printer: Printer) -> None:
    """Prints what follows the name of one of our attributes."""
    writer = printer.writer if isinstance(printer, _GuestPrinter) else AttributeWriter()
    printer.print_string(record.spell(writer))


def print_attribute(attribute: Attribute, printer: Printer) -> None:
    printer.print_string(spell(attribute))


def print_location(location: Attribute, printer: Printer) -> None:
    with printer.in_location():
        printer.print_string(spell(location).removeprefix("loc(").removesuffix(")"))


def spell_foreign_op(op: Operation, writer: Writer) -> str:
    """The text that follows the name of a foreign op."""
    printer = _GuestPrinter(writer)
    op.print(printer)
    return printer.text.getvalue()


def spell_foreign_attribute(attribute: Attribute, writer: AttributeWriter) -> str:
    printer = _GuestPrinter(writer)
    Printer.print_attribute(printer, attribute)
    return printer.text.getvalue()


class _GuestWriter(Writer):
    """Leaves gaps for values, blocks and regions, which xDSL's printer names in its own way."""

    def __init__(self, printer: Printer) -> None:
        super().__init__(locations=printer.print_debuginfo, aliases=False)
        self._printer = printer
        self.deferred: list[Callable[[], object]] = []

    def _gap(self, fill: Callable[[], object]) -> str:
        self.deferred.append(fill)
        return f"{_GAP}{len(self.deferred) - 1}{_GAP}"

    def value(self, value: SSAValue) -> str:
        return self._gap(lambda: self._printer.print_ssa_value(value))

    def label(self, block: Block) -> str:
        return self._gap(lambda: self._printer.print_block_name(block))

    def region(
        self, region: Region, *, entry_arguments: bool = True, terminators: bool = True
    ) -> str:
        return self._gap(
            lambda: self._printer.print_region(region, entry_arguments, False, terminators)
        )


class _GuestPrinter(Printer):
    """Takes names, aliases and regions from a writer."""

    def __init__(self, writer: AttributeWriter) -> None:
        self.text = StringIO()
        self.writer: Any = writer
        super().__init__(self.text)

    def print_attribute(self, attribute: Attribute) -> None:
        self.print_string(self.writer.attribute(attribute))

    def print_ssa_value(self, value: SSAValue) -> str:
        self.print_string(name := self.writer.value(value))
        return name[1:]

    def print_block_name(self, block: Block) -> str:
        self.print_string(label := self.writer.label(block))
        return label[1:]

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        self.print_string(self.writer.argument(arg) if print_type else self.writer.value(arg))

    def print_region(
        self,
        region: Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        text = self.writer.region(
            region, entry_arguments=print_entry_block_args, terminators=print_block_terminators
        )
        self.print_string(text, indent=0)
