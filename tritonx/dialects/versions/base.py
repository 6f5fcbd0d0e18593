"""How an op comes to be read as an older Triton writes it."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from xdsl.ir import Attribute
from xdsl.irdl import OptionalDef

from tritonx.dialects.tt.base import TritonOp, declared_num_warps
from tritonx.dialects.tt.types import AnyTensorDescType
from tritonx.ir.constraints import require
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


def verify_older_inputs(function: Op, inputs: Sequence[Attribute]) -> None:
    """An older Triton gives a descriptor a layout only in TTGIR, which states its warps.

    Anywhere else that spelling is taken for the mistake that it is in Triton 3.9.
    """
    for found in inputs:
        if isinstance(found, AnyTensorDescType) and found.wraps_tensor:
            require(
                found.shared_layout is None or declared_num_warps(function) is not None,
                "!tt.tensordesc<4x8xf32, #layout> without the tensor<...> around its block, "
                'or "ttg.num-warps" on the module if this is from Triton 3.6 or 3.7',
            )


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
