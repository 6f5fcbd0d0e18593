"""Lets xDSL's printer print a foreign op or attribute for one of our writers.

The writers import this late, since most runs need not pay for xDSL's printer.
"""

from io import StringIO
from typing import Any

from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.printer import Printer


def spell_foreign_op(op: Operation, writer: Any) -> str:
    """The text that follows the name of a foreign op."""
    printer = _GuestPrinter(writer)
    op.print(printer)
    return printer.text.getvalue()


def spell_foreign_attribute(attribute: Attribute, writer: Any) -> str:
    printer = _GuestPrinter(writer)
    Printer.print_attribute(printer, attribute)
    return printer.text.getvalue()


class _GuestPrinter(Printer):
    """Takes names, aliases and regions from a writer."""

    def __init__(self, writer: Any) -> None:
        self.text = StringIO()
        self.writer = writer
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
