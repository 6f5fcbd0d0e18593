"""Prints our ops and attributes for xDSL's printer."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from xdsl.ir import Block, Operation, Region, SSAValue

from tritonx.ir.forks import has_unknown_property
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.text.writer import Writer
from tritonx.ir.xdsl_patches import stand_in

if TYPE_CHECKING:
    from xdsl.printer import Printer

_GAP = "\0"
"""Encloses the index of something that xDSL's printer will print. Strings escape it."""


def print_op_body(op: Any, printer: Printer) -> None:
    """Prints what follows the name of one of our ops."""
    if "print_op" not in vars(printer):
        _keep_unknown_properties(printer)
    writer = _GuestWriter(printer)
    try:
        text = op.spell(writer)
    except Exception:  # The syntax of an invalid op may fail in any way.
        return printer.print_op_with_default_format(op)
    for index, piece in enumerate(text.split(_GAP)):
        if index % 2:
            writer.deferred[int(piece)]()
        else:
            printer.print_string(piece)


def print_attribute_body(record: Any, printer: Printer) -> None:
    """Prints what follows the name of one of our attributes."""
    # A printer that works for one of our writers shares that writer's aliases.
    writer = getattr(printer, "writer", None) or AttributeWriter()
    printer.print_string(record.spell(writer))


def _keep_unknown_properties(printer: Printer) -> None:
    """Has the printer write a fork's op in generic form, where alone a property stays one."""
    print_op = printer.print_op

    def print_any_op(op: Operation) -> None:
        generic = printer.print_generic_format
        printer.print_generic_format = generic or has_unknown_property(op)
        try:
            print_op(op)
        finally:
            printer.print_generic_format = generic

    stand_in(printer, "print_op", print_any_op)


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
