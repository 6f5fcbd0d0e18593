"""Ops that move data between the threads of a warp, or between the blocks of a cluster.

Every thread that is named must take part, so as in MLIR none is dropped for being unused.
"""

from xdsl.dialects.builtin import UnitAttr, f32, i1, i32
from xdsl.ir import Attribute
from xdsl.irdl import opt_prop_def, prop_def, result_def, traits_def

from tritonx.dialects.llvm.types import INTEGER, POINTER, VALUE, StructType, pointer_into
from tritonx.dialects.nvvm import attributes
from tritonx.ir.constants import FALSE
from tritonx.ir.definitions.constraints import BOOL, I32, Kind, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.text.attribute_writer import spell

_SHARED_POINTER = pointer_into(3)
_WORD = Kind[Attribute]("i32 or f32", lambda found: found in (i32, f32))
_MATRIX_COUNTS = (1, 2, 4)


class ShflOp(Op):
    name = "nvvm.shfl.sync"
    thread_mask = operand_def(i32)
    val = operand_def(_WORD)
    offset = operand_def(i32)
    mask_and_clamp = operand_def(i32)
    res = result_def()
    kind = prop_def(attributes.ShflKindAttr)
    return_value_and_is_valid = opt_prop_def(UnitAttr)
    assembly_format = (
        "$kind $thread_mask `,` $val `,` $offset `,` $mask_and_clamp attr-dict "
        "`:` type($val) `->` type($res)"
    )

    def verify_(self) -> None:
        wanted = self.val.type
        if self.return_value_and_is_valid is not None:
            wanted = StructType((wanted, i1))
        require(self.res.type == wanted, f"a result of type {spell(wanted)}")


class ReduxOp(Op):
    name = "nvvm.redux.sync"
    val = operand_def(_WORD)
    mask_and_clamp = operand_def(i32)
    res = result_def()
    kind = prop_def(attributes.ReductionKindAttr)
    abs = prop_def(BOOL, FALSE)
    nan = prop_def(BOOL, FALSE)
    traits = traits_def(SameType("val", "res"))
    assembly_format = "$kind $val `,` $mask_and_clamp attr-dict `:` type($val) `->` type($res)"

    def verify_(self) -> None:
        wanted = f32 if self.kind.word in ("fmin", "fmax") else i32
        require(self.val.type == wanted, f"{spell(wanted)} for '{self.kind.word}'")


class VoteSyncOp(Op):
    name = "nvvm.vote.sync"
    mask = operand_def(i32)
    pred = operand_def(i1)
    res = result_def()
    kind = prop_def(attributes.VoteSyncKindAttr)
    assembly_format = "$kind $mask `,` $pred attr-dict `->` type($res)"

    def verify_(self) -> None:
        wanted = i32 if self.kind.word == "ballot" else i1
        require(self.res.type == wanted, f"a result of type {spell(wanted)}")


class MatchSyncOp(Op):
    name = "nvvm.match.sync"
    thread_mask = operand_def(i32)
    val = operand_def(INTEGER)
    res = result_def(VALUE)
    kind = prop_def(attributes.MatchSyncKindAttr)
    assembly_format = "$kind $thread_mask `,` $val attr-dict `:` type($val) `->` type($res)"


class ElectSyncOp(Op):
    name = "nvvm.elect.sync"
    membermask = opt_operand_def(i32)
    pred = result_def(i1)
    assembly_format = "($membermask^)? attr-dict `->` type($pred)"


class MapaOp(Op):
    """The address of the same place in the shared memory of another block."""

    name = "nvvm.mapa"
    a = operand_def(POINTER)
    b = operand_def(i32)
    res = result_def(POINTER)
    assembly_format = "$a `,` $b attr-dict `:` type($a) `->` type($res)"


class _MatrixOp(Op):
    shape = prop_def(attributes.MatrixShapeAttr)
    elt_type = prop_def(attributes.MatrixElementAttr, prop_name="eltType")
    layout = prop_def(attributes.MmaLayoutAttr)


class LdMatrixOp(_MatrixOp):
    name = "nvvm.ldmatrix"
    ptr = operand_def(_SHARED_POINTER)
    res = result_def(VALUE)
    num = prop_def(I32)
    assembly_format = "$ptr attr-dict `:` functional-type($ptr, $res)"

    def verify_(self) -> None:
        require(self.num.value.data in _MATRIX_COUNTS, "1, 2 or 4 matrices")
        count = self.num.value.data * (2 if ("m", "16") in self.shape.entries else 1)
        wanted = i32 if count == 1 else StructType((i32,) * count)
        require(self.res.type == wanted, f"a result of type {spell(wanted)}")


class StMatrixOp(_MatrixOp):
    name = "nvvm.stmatrix"
    ptr = operand_def(_SHARED_POINTER)
    sources = var_operand_def(i32)
    assembly_format = "operands attr-dict `:` type(operands)"

    def verify_(self) -> None:
        require(len(self.sources) in _MATRIX_COUNTS, "1, 2 or 4 matrices")


class MovMatrixOp(_MatrixOp):
    name = "nvvm.movmatrix"
    src = operand_def(i32)
    dst = result_def(i32)
    layout = prop_def(attributes.MmaLayoutAttr, attributes.MmaLayoutAttr("col"))
    assembly_format = "$src attr-dict `:` type($src)"
