"""How an op comes to be read as an older Triton writes it."""

from importlib import import_module
from typing import Any

from xdsl.irdl import OptionalDef

from tritonx.dialects.tt.base import TritonOp
from tritonx.ir.errors import ParseError
from tritonx.ir.operations import Op
from tritonx.ir.text.reader import Reader


class OlderOp(TritonOp):
    """An op, or a form of one, that Triton 3.9 does not read."""


class ChangedOp(TritonOp):
    """An op whose syntax has changed. Text that is not today's is offered to `older_forms`."""

    @classmethod
    def read(cls, reader: Reader) -> Any:
        if issubclass(cls, OlderOp):
            return super().read(reader)
        start = reader.pos
        try:
            op = super().read(reader)
        except ParseError:
            if (older := _read_older(cls.name, reader, start)) is None:
                raise
            return older
        if _is_complete(op):
            return op
        end = reader.pos
        if (older := _read_older(cls.name, reader, start)) is None:
            reader.pos = end
            return op
        op.drop_all_references()
        return older


def _is_complete(op: Op) -> bool:
    return all(
        name in op.properties or isinstance(definition, OptionalDef)
        for name, definition in op.SIGNATURE.properties.items()
    )


def _read_older(name: str, reader: Reader, start: int) -> Op | None:
    # These forms build on the dialects that ask for them, and are seldom needed.
    for form in import_module(f"{__package__}.older_forms").FORMS:
        if form.name != name:
            continue
        reader.pos = start
        try:
            op = form.read(reader)
        except ParseError:
            continue
        if _is_complete(op):
            return op
        op.drop_all_references()
    return None
