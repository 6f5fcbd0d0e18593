"""Conversions to and from packed floats of 4, 8 and 16 bits."""

from xdsl.dialects.builtin import VectorType, bf16, f16, f32, i32
from xdsl.ir import Attribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.ir.definitions.constraints import BOOL, I32, IntOf
from tritonx.ir.definitions.operands import operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType


def _conversion(
    name: str, syntax: str, selector: tuple[str, IntOf] | None = None, **operands: Attribute | None
) -> type[Op]:
    """The text gives only the result's type. An operand without a type has the same."""
    members = {
        "name": f"rocdl.cvt.{name}",
        **{
            each: operand_def(found) if found else operand_def() for each, found in operands.items()
        },
        "res": result_def(),
        "traits": traits_def(Pure(), SameType("res", *(n for n in operands if not operands[n]))),
        "assembly_format": f"attr-dict {syntax} `:` type($res)",
    }
    if selector is not None:
        members["part"] = prop_def(selector[1], prop_name=selector[0])
    return type("ConversionOp", (Op,), members)


_FROM_PART, _INTO_PART = "$src `[` $part `]`", "`->` $old `[` $part `]`"


def _of_small_float(small: str) -> list[type[Op]]:
    """A register has two halves for pairs of 8-bit floats, or four bytes for pairs of fp4."""
    is_fp4 = small == "fp4"
    source, target = (
        (f"{side}SelIndex", I32) if is_fp4 else (f"{side}LoHiSel", BOOL) for side in ("src", "dst")
    )
    eight = i32 if is_fp4 else VectorType(i32, [2])
    ops: list[type[Op]] = []
    if not is_fp4:
        word = "wordSel", BOOL
        ops += [
            _conversion(f"pk.f32.{small}", _FROM_PART, word, src=i32),
            _conversion(f"pk.{small}.f32", f"$a `,` $b {_INTO_PART}", word, a=f32, b=f32, old=i32),
        ]
    for wide in (f32, f16, bf16):
        up, down = f"{wide.name}.{small}", f"{small}.{wide.name}"
        pair = {"a": f32, "b": f32} if wide == f32 else {"a": VectorType(wide, [2])}
        pack = " `,` ".join(f"${each}" for each in (*pair, "scale")) + f" {_INTO_PART}"
        ops += [
            _conversion(
                f"scalef32.pk.{up}", f"{_FROM_PART} `,` $scale", source, src=i32, scale=f32
            ),
            _conversion(f"scalef32.pk.{down}", pack, target, old=None, **pair, scale=f32),
            _conversion(f"scalef32.pk8.{down}", "operands", src=VectorType(wide, [8]), scale=f32),
            _conversion(
                f"scale.pk8.{up}", "operands `[` $part `]`", ("scaleSel", I32), src=eight, scale=i32
            ),
        ]
    return ops


CONVERSIONS = {
    op.name: op
    for op in (
        _conversion("pkrtz", "operands", a=f32, b=f32),
        *(op for small in ("fp8", "bf8", "fp4") for op in _of_small_float(small)),
    )
}
