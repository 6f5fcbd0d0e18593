"""Reads a whole file into a verified module."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from tritonx.dialects.context import KernelContext, OwnContext, new_context
from tritonx.ir.bridge.hosted_reader import HostedReader
from tritonx.ir.collector import collector_paused
from tritonx.ir.errors import ParseError, Position, VerifyError
from tritonx.ir.locations import file_location
from tritonx.ir.text.reader import Reader
from tritonx.ir.text.truncation import with_truncation
from tritonx.ir.verifier import find_fault
from tritonx.pipeline.source import (
    XLA_CALL,
    find_module,
    has_module,
    other_format,
    sign_of_age,
    split_sections,
    starts_as_ir,
)


@collector_paused()
def parse_module(
    text: str,
    filename: str = "<string>",
    context: Context | None = None,
    *,
    first_line: int = 1,
    verify: bool = True,
) -> ModuleOp:
    """Raises `ParseError` or `VerifyError`. Ops outside any module are put in one."""
    context = new_context() if context is None else context
    text = find_module(text, filename, first_line)
    if isinstance(context, OwnContext):
        return read_module(Reader(context, text, filename, 0, first_line), verify=verify)
    reader = HostedReader(KernelContext(context), context, text, filename, 0, first_line)
    return read_module(reader, verify=verify)


def read_module(reader: Reader, *, verify: bool = True) -> ModuleOp:
    try:
        ops = _top_level_ops(reader)
    except ParseError as error:
        raise _with_likely_cause(error, reader) from None
    if len(ops) == 1 and isinstance(ops[0], ModuleOp):
        module = ops[0]
    else:
        module = ModuleOp(ops)
        module.location = file_location(StringAttr(reader.filename), 0, 0)
    if verify and (fault := find_fault(module)) is not None:
        place = reader.place(_offset_of(fault.op, reader))
        raise _too_old(reader) or VerifyError(fault.message, *place)
    return module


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


def _too_old(reader: Reader) -> ParseError | None:
    if (sign := sign_of_age(reader.text)) is None:
        return None
    message = (
        f"this '{sign[1]}' is from Triton 3.3 or older, and tritonx reads the IR of 3.4 to 3.9; "
        "compile the kernel again with one of those"
    )
    return ParseError(message, *reader.place(sign.start()))


def _with_likely_cause(error: ParseError, reader: Reader) -> ParseError:
    if not reader.offsets and (found := other_format(reader.text)) is not None:
        message = f"expected MLIR's text, such as a .ttgir or .ttir file, but this is {found}"
        return ParseError(message, Position(reader.filename, reader.first_line, 1))
    if (call := XLA_CALL.search(reader.text)) is not None:
        message = (
            "this is XLA's call of a Triton kernel, whose TTIR is the string `ir`; "
            "tritonx explain and tritonx memory read it from there, given --target"
        )
        return ParseError(message, *reader.place(call.start(1)))
    if (cause := _cause_in_the_whole(error, reader)) is not None:
        return ParseError(f"{error.message}; {cause}", error.position, error.source_line)
    return _too_old(reader) or with_truncation(error, reader)


def _cause_in_the_whole(error: ParseError, reader: Reader) -> str | None:
    above, below = reader.text[: reader.pos], reader.text[reader.pos :]
    if error.message.endswith("is already defined"):
        if len(split_sections(above)) > 1:
            return "a file of sections needs tritonx-opt -split-input-file"
        if error.message.startswith(("#", "!")) and has_module(above) and has_module(below):
            return "this seems to be a second module, so keep only the one that you mean"
    if not starts_as_ir(reader.text) and not has_module(reader.text):
        return "no line of this text opens a module or a function"
    return None


def _offset_of(op: Operation | None, reader: Reader) -> int:
    """An implied op, such as a loop's terminator, is reported at the op around it."""
    while op is not None and op not in reader.offsets:
        op = op.parent_op()
    return 0 if op is None else reader.offsets[op]
