"""Reads a whole file into a verified module."""

import re

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation

from tritonx.ir.errors import ParseError, Position, VerifyError
from tritonx.ir.locations import file_location
from tritonx.syntax.context import new_context
from tritonx.syntax.source import find_module, other_format, split_sections, unclosed_bracket
from tritonx.syntax.verifier import find_fault
from tritonx.text.attribute_reader import AttributeReader
from tritonx.text.reader import Reader

_MISSING_LOCATION = re.compile(r"the location \S+ is never defined")


def parse_module(
    text: str, filename: str = "<string>", context: Context | None = None, *, first_line: int = 1
) -> ModuleOp:
    """Raises `ParseError` or `VerifyError`. Ops outside any module are put in one."""
    context = new_context() if context is None else context
    text = find_module(text, filename, first_line)
    return read_module(Reader(context, text, filename, 0, first_line))


def read_module(reader: Reader) -> ModuleOp:
    try:
        ops = _top_level_ops(reader)
    except ParseError as error:
        raise _with_likely_cause(error, reader) from None
    if len(ops) == 1 and isinstance(ops[0], ModuleOp):
        module = ops[0]
    else:
        module = ModuleOp(ops)
        module.location = file_location(StringAttr(reader.filename), 0, 0)
    if (fault := find_fault(module)) is not None:
        raise VerifyError(fault.message, *reader.place(_offset_of(fault.op, reader)))
    return module


def parse_attribute(text: str, context: Context | None = None) -> Attribute:
    """Reads one attribute or type, which alias definitions may precede."""
    reader = AttributeReader(new_context() if context is None else context, text, "<string>")
    while reader.peek_alias_definition():
        reader.alias_definition()
    attribute = reader.attribute()
    if not reader.at_end:
        reader.expected("nothing more")
    return attribute


def _top_level_ops(reader: Reader) -> list[Operation]:
    if "\0" in reader.text:
        reader.fail("expected text, found a NUL byte", reader.text.index("\0"))
    ops: list[Operation] = []
    try:
        while not reader.at_end:
            if reader.peek(("#", "!")):
                reader.alias_definition()
            elif reader.peek("{-#"):
                reader.skip_metadata()
            else:
                ops.append(reader.operation())
    except RecursionError:
        reader.fail("regions, attributes and locations together nest too deeply here")
    reader.require_all_defined()
    return ops


def _with_likely_cause(error: ParseError, reader: Reader) -> ParseError:
    if not reader.offsets and (found := other_format(reader.text)) is not None:
        message = f"expected MLIR's text, such as a .ttgir or .ttir file, but this is {found}"
        return ParseError(message, Position(reader.filename, reader.first_line, 1))
    sections = split_sections(reader.text[: reader.pos])
    if len(sections) > 1 and error.message.endswith("is already defined"):
        message = f"{error.message}; a file of sections needs tritonx-opt -split-input-file"
        return ParseError(message, error.position, error.source_line)
    return with_truncation(error, reader)


def with_truncation(error: ParseError, reader: Reader) -> ParseError:
    """Says so if the text seems cut short. A dump then lacks its locations."""
    last, last_line = reader.place(len(reader.text.rstrip()))
    lacks_location = _MISSING_LOCATION.fullmatch(error.message)
    if not lacks_location and error.position is not None and error.position.line < last.line:
        return error
    if (bracket := unclosed_bracket(reader.text)) is not None:
        opening = f"the '{reader.text[bracket]}' of line {reader.place(bracket)[0].line}"
        cause = f"the input ends before {opening} is closed, so it may be truncated"
        if lacks_location:
            return ParseError(cause, last, last_line)
    elif lacks_location:
        cause = "a dump defines its locations last, so it may be truncated"
    else:
        return error
    return ParseError(f"{error.message}; {cause}", error.position, error.source_line)


def _offset_of(op: Operation | None, reader: Reader) -> int:
    """An implied op, such as a loop's terminator, is reported at the op around it."""
    while op is not None and op not in reader.offsets:
        op = op.parent_op()
    return 0 if op is None else reader.offsets[op]
