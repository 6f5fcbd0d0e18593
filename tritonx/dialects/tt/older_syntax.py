"""How an op comes to be read as an older Triton writes it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from xdsl.ir import Attribute
from xdsl.irdl import OptionalDef
from xdsl.utils import exceptions

from tritonx.dialects.tt.base import TritonOp, declared_num_warps
from tritonx.dialects.tt.types import AnyTensorDescType
from tritonx.ir.definitions.constraints import require
from tritonx.ir.definitions.format import Format
from tritonx.ir.definitions.operations import Op
from tritonx.ir.errors import ParseError
from tritonx.ir.text.reader import Reader

_SYNTAX_ERRORS = (ParseError, exceptions.ParseError)
"""A reader that works for xDSL's parser fails with xDSL's error."""

OLDER_FORMS: dict[str, list[type[Op]]] = {}
"""By an op's name, in the order in which they are tried. Each dialect adds its own."""


class OlderOp(TritonOp):
    """An op, or a form of one, that Triton 3.9 does not read."""


class ChangedOp(TritonOp):
    """An op whose syntax has changed. Text that is not today's is offered to `OLDER_FORMS`."""

    OLDER_TEXT: ClassVar[re.Pattern[str] | None] = None
    """Matches, from the op's name on, older text that today's format would seem to accept."""

    @classmethod
    def read(cls, reader: Reader) -> Any:
        if issubclass(cls, OlderOp):
            return super().read(reader)
        start = reader.pos
        if cls.OLDER_TEXT and cls.OLDER_TEXT.match(reader.text, reader.op_start):
            return OLDER_FORMS[cls.name][0].read(reader)
        try:
            op = super().read(reader)
        except _SYNTAX_ERRORS:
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

    @classmethod
    def create(cls, **parts: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """The generic form is of the first version whose operands and properties it has."""
        op = super().create(**parts)
        if issubclass(cls, OlderOp) or op.regions or _fits_signature(op):
            return op
        for form in OLDER_FORMS.get(cls.name, ()):
            older = form.create(**parts)
            if _fits_signature(older):
                op.drop_all_references()
                return older
            older.drop_all_references()
        return op


def respelled(current: type[Op], today: str = "", earlier: str = "", name: str = "") -> type[Op]:
    """The same op with one piece of its format replaced, or under another name."""
    text = str(current.assembly_format).replace(today, earlier)
    bases = (current,) if OlderOp in current.__mro__ else (current, OlderOp)
    members = {"name": name or current.name, "assembly_format": text}
    form: Any = type(current.__name__, bases, members)
    form.FORMAT = Format(form, current.SIGNATURE, text)
    return form


def add_older_forms(*forms: type[Op]) -> None:
    for form in forms:
        OLDER_FORMS.setdefault(form.name, []).append(form)


def renamed(ops: Iterable[type[Any]], dialect: str) -> dict[str, object]:
    """The same ops in the dialect of another name, as a namespace for `collect_dialect`."""
    return {op.name: respelled(op, name=f"{dialect}.{op.name.partition('.')[2]}") for op in ops}


def verify_older_inputs(function: Op, inputs: Sequence[Attribute]) -> None:
    """An older Triton gives a descriptor a layout only in TTGIR, which states its warps.

    Anywhere else that spelling is taken for the mistake that it is in Triton 3.9.
    """
    for found in inputs:
        if isinstance(found, AnyTensorDescType) and found.wraps_tensor:
            require(
                found.shared_layout is None or declared_num_warps(function) is not None,
                "!tt.tensordesc<4x8xf32, #layout> without the tensor<...> around its block, "
                'or "ttg.num-warps" on the module if this is from Triton 3.4 to 3.7',
            )


def _is_complete(op: Op) -> bool:
    return all(
        name in op.properties or isinstance(definition, OptionalDef)
        for name, definition in op.SIGNATURE.properties.items()
    )


def _fits_signature(op: Op) -> bool:
    try:
        op.SIGNATURE.verify(op)
    except exceptions.VerifyException:
        return False
    return True


def _read_older(name: str, reader: Reader, start: int) -> Op | None:
    for form in OLDER_FORMS.get(name, ()):
        reader.pos = start
        try:
            op = form.read(reader)
        except _SYNTAX_ERRORS:
            continue
        if _is_complete(op):
            return op
        op.drop_all_references()
    return None
