"""Reads a whole file into a verified module."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation

from tritonx.ir.errors import VerifyError
from tritonx.ir.locations import file_location
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.reader import Reader
from tritonx.syntax.context import new_context
from tritonx.syntax.verifier import find_fault


def parse_module(
    text: str, filename: str = "<string>", context: Context | None = None, *, first_line: int = 1
) -> ModuleOp:
    """Raises `ParseError` or `VerifyError`. Ops outside any module are put in one."""
    reader = Reader(new_context() if context is None else context, text, filename, 0, first_line)
    ops: list[Operation] = []
    while not reader.at_end:
        if reader.peek(("#", "!")):
            reader.alias_definition()
        elif reader.peek("{-#"):
            _skip_metadata(reader)
        else:
            ops.append(reader.operation())
    reader.require_all_defined()
    if len(ops) == 1 and isinstance(ops[0], ModuleOp):
        module = ops[0]
    else:
        module = ModuleOp(ops)
        module.location = file_location(StringAttr(filename), 0, 0)
    if (fault := find_fault(module)) is not None:
        raise VerifyError(fault.message, *reader.place(_offset_of(fault.op, reader)))
    return module


def parse_attribute(text: str, context: Context | None = None) -> Attribute:
    """Reads one attribute or type, which alias definitions may precede."""
    reader = AttributeReader(new_context() if context is None else context, text, "<string>")
    while (
        reader.peek(("#", "!")) and text[reader.pos :].partition("=")[0][1:].strip().isidentifier()
    ):
        if "=" not in text[reader.pos :]:
            break
        reader.alias_definition()
    attribute = reader.attribute()
    if not reader.at_end:
        reader.expected("nothing more")
    return attribute


def _skip_metadata(reader: Reader) -> None:
    """A crash reproducer ends in `{-# ... #-}`, which names the pipeline and is no part of the IR."""
    end = reader.text.find("#-}", reader.pos)
    if end < 0:
        reader.fail("this '{-#' is never closed by '#-}'")
    reader.move_to(end + len("#-}"))


def _offset_of(op: Operation | None, reader: Reader) -> int:
    """An implied op, such as a loop's terminator, is reported at the op around it."""
    while op is not None and op not in reader.offsets:
        op = op.parent_op()
    return 0 if op is None else reader.offsets[op]
