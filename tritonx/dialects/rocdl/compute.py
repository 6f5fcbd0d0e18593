"""Thread indices, exchanges between lanes, and matrix instructions."""

from typing import ClassVar

from xdsl.dialects.builtin import i1, i32
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.families import define_ops
from tritonx.dialects.keywords import BareWordAttr, WordsOrNumber
from tritonx.ir.definitions.constraints import BOOL, I32, Kind, require
from tritonx.ir.definitions.operands import operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.types import is_float


class _Index(Op):
    res = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($res)"


class _FromLane(Op):
    """Like each exchange, it depends on which lanes are active, so it is not pure."""

    res = result_def()
    assembly_format = "operands attr-dict `:` functional-type(operands, $res)"


class DsBpermuteOp(_FromLane):
    name = "rocdl.ds_bpermute"
    index = operand_def(i32)
    src = operand_def(i32)
    res = result_def(i32)


class ReadlaneOp(_FromLane):
    name = "rocdl.readlane"
    src = operand_def()
    lane = operand_def(i32)
    traits = traits_def(SameType("src", "res"))


class ReadfirstlaneOp(Op):
    name = "rocdl.readfirstlane"
    src = operand_def()
    res = result_def()
    traits = traits_def(SameType("src", "res"))
    assembly_format = "$src attr-dict `:` type($res)"


class DPPUpdateOp(Op):
    name = "rocdl.update.dpp"
    old = operand_def()
    src = operand_def()
    res = result_def()
    dpp_ctrl = prop_def(I32, prop_name="dppCtrl")
    row_mask = prop_def(I32, prop_name="rowMask")
    bank_mask = prop_def(I32, prop_name="bankMask")
    bound_ctrl = prop_def(BOOL, prop_name="boundCtrl")
    traits = traits_def(SameType("old", "src", "res"))
    assembly_format = (
        "attr-dict $old `,` $src `with` $dppCtrl `,` $rowMask `,` $bankMask `,` $boundCtrl"
        " `:` type($src)"
    )


class PermlaneX16Op(Op):
    name = "rocdl.permlanex16"
    old = operand_def()
    src0 = operand_def()
    src1 = operand_def()
    src2 = operand_def()
    res = result_def()
    fi = prop_def(BOOL)
    bound_control = prop_def(BOOL, prop_name="boundControl")
    traits = traits_def(SameType("old", "src0", "res"), SameType("src1", "src2"))
    assembly_format = "attr-dict operands `,` $fi `,` $boundControl `:` type($src0) `,` type($src1)"


class BallotOp(Op):
    name = "rocdl.ballot"
    pred = operand_def(i1)
    res = result_def()
    assembly_format = "$pred attr-dict `:` type($res)"


class _OfTwoWords(_FromLane):
    first = operand_def(i32)
    second = operand_def(i32)


class FMed3Op(Op):
    name = "rocdl.fmed3"
    src0 = operand_def()
    src1 = operand_def()
    src2 = operand_def()
    res = result_def()
    traits = traits_def(Pure(), SameType("src0", "src1", "src2", "res"))
    assembly_format = "operands attr-dict `:` type($res)"


class _Math(Op):
    arg = operand_def(Kind("a float", is_float))
    res = result_def()
    traits = traits_def(Pure(), SameType("arg", "res"))
    assembly_format = "$arg type($arg) attr-dict `->` type($res)"


class MfmaPermBAttr(BareWordAttr):
    name = "rocdl.mfma_perm_b"
    WORDS: ClassVar = (
        *("none", "bcast_first_32", "bcast_second_32", "rotate_16_right"),
        *("bcast_first_16", "bcast_second_16", "bcast_third_16", "bcast_fourth_16"),
    )


class _Mfma(Op):
    """Triton 3.6 passes the three modifiers as operands."""

    a = operand_def()
    b = operand_def()
    c = operand_def()
    modifiers = var_operand_def(i32)
    res = result_def()
    cbsz = opt_prop_def(I32)
    abid = opt_prop_def(I32)
    blgp = opt_prop_def(WordsOrNumber("a permutation of B's lanes", MfmaPermBAttr))
    traits = traits_def(SameType("c", "res"))
    assembly_format = (
        "$a `,` $b `,` $c `,` ($cbsz^ `,` $abid `,` $blgp):($modifiers)? attr-dict"
        " `:` functional-type(operands, $res)"
    )

    def verify_(self) -> None:
        counts = sorted((len(self.modifiers), 3 - (self.cbsz, self.abid, self.blgp).count(None)))
        require(counts == [0, 3], "cbsz, abid and blgp, all as numbers or all as operands")


class MfmaNegModifierAttr(BareWordAttr):
    name = "rocdl.mfma_neg_modifier"
    WORDS: ClassVar = ("none", "neg_a", "neg_b", "neg_c")


class _DoubleMfma(_Mfma):
    blgp = opt_prop_def(WordsOrNumber("the operand to negate", MfmaNegModifierAttr))


class MatrixFormatAttr(BareWordAttr):
    name = "rocdl.matrix_format"
    WORDS: ClassVar = ("fp8_e4m3", "fp8_e5m2", "fp6_e2m3", "fp6_e3m2", "fp4_e2m1")


_FORMAT = WordsOrNumber("a format of small floats", MatrixFormatAttr)


class _ScaledMfma(Op):
    a = operand_def()
    b = operand_def()
    c = operand_def()
    scale_a = operand_def(i32)
    scale_b = operand_def(i32)
    res = result_def()
    cbsz = prop_def(_FORMAT)
    blgp = prop_def(_FORMAT)
    opsel_a = prop_def(I32, prop_name="opselA")
    opsel_b = prop_def(I32, prop_name="opselB")
    assembly_format = (
        "$a `,` $b `,` $c `,` $cbsz `,` $blgp `,` $opselA `,` $scale_a `,` $opselB `,` $scale_b"
        " attr-dict `:` functional-type(operands, $res)"
    )


_FLOAT_SHAPES = """32x32x2f32 16x16x4f32 32x32x4.xf32 16x16x8.xf32 32x32x8f16 16x16x16f16 4x4x4f16
    32x32x8bf16.1k 16x16x16bf16.1k 4x4x4bf16.1k 32x32x16.f16 16x16x32.f16 32x32x16.bf16
    16x16x32.bf16 32x32x4bf16 16x16x8bf16 4x4x2bf16 4x4x1f32"""
_INTEGER_SHAPES = "32x32x16.i8 16x16x32.i8 32x32x32.i8 16x16x64.i8 32x32x8i8 16x16x16i8 4x4x4i8"
_UNITS = ("workitem.id", "workgroup.id", "cluster.id", "cluster.workgroup.id", "grid.dim")
_NAMES = {
    _Index: ["wave.id", *(f"{unit}.{axis}" for unit in _UNITS for axis in "xyz")],
    _OfTwoWords: "mbcnt.lo mbcnt.hi ds_swizzle",
    _Math: "exp exp2 log rcp rsq sqrt sin cos tanh",
    _DoubleMfma: "mfma.f64.16x16x4f64 mfma.f64.4x4x4f64",
    _ScaledMfma: "mfma.scale.f32.16x16x128.f8f6f4 mfma.scale.f32.32x32x64.f8f6f4",
    _Mfma: [
        *(f"mfma.f32.{shape}" for shape in _FLOAT_SHAPES.split()),
        *(f"mfma.i32.{shape}" for shape in _INTEGER_SHAPES.split()),
        *(
            f"mfma.f32.{shape}.{a}.{b}"
            for shape in ("32x32x16", "16x16x32")
            for a in ("fp8", "bf8")
            for b in ("fp8", "bf8")
        ),
    ],
}

FAMILIES = define_ops("rocdl.", _NAMES)
