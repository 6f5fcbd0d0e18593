"""Op definitions: assembly formats, inferred types and interned attributes, on a toy dialect."""

import pickle
from typing import Self

import pytest
from xdsl.dialects.builtin import UnitAttr, f32, i32
from xdsl.ir import Block, SSAValue, TypeAttribute
from xdsl.irdl import (
    AttrSizedOperandSegments,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)

import tritonx
from tritonx.dialects.context import collect_dialect
from tritonx.ir.constants import FALSE, int_attr
from tritonx.ir.definitions.attributes import Record
from tritonx.ir.definitions.constraints import BOOL, Keywords, Kind, like
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType
from tritonx.ir.text.attribute_reader import AttributeReader
from tritonx.ir.text.attribute_writer import AttributeWriter
from tritonx.ir.types import bool_like, is_float, tensor_type


class LaneType(Record, TypeAttribute):
    name = "toy.lane"
    width: int

    @classmethod
    def read(cls, reader: AttributeReader) -> Self:
        return cls(*reader.list_in("<", ">", reader.integer))

    def spell(self, writer: AttributeWriter) -> str:
        return f"<{self.width}>"


class PickOp(Op):
    name = "toy.pick"
    src = operand_def(like(Kind("a float", is_float)))
    mask = opt_operand_def()
    indices = var_operand_def(i32)
    result = result_def()
    side = prop_def(Keywords(["low", "high"]))
    is_eager = prop_def(BOOL, FALSE, prop_name="isEager")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(SameType("src", "result"), DerivedType("mask", "src", bool_like))
    assembly_format = "$side $src (`,` $mask^)? `[` $indices `]` attr-dict `:` type($src)"

    def __init__(self, src: SSAValue, mask: SSAValue | None = None) -> None:
        self.assemble(src=src, mask=mask, side=int_attr(1))


class MixOp(Op):
    name = "toy.mix"
    inputs = var_operand_def()
    outputs = var_result_def()
    fast = opt_prop_def(UnitAttr)
    rounds = opt_prop_def(Keywords(["once", "twice"]))
    assembly_format = (
        "`(` $inputs `)` oilist(`fast` $fast | `rounds` $rounds) attr-dict "
        "`:` functional-type($inputs, $outputs)"
    )


def reprinted(line: str, *, generic: bool = False) -> str:
    context = tritonx.new_context()
    context.load_dialect(collect_dialect("toy", globals()))
    arguments = "%arg0: tensor<4xf32>, %arg1: tensor<4xi1>, %arg2: i32"
    text = f"tt.func @f({arguments}) {{\n{line}\ntt.return }}"
    module = tritonx.parse(text, context=context)
    if generic:
        module = tritonx.parse(tritonx.to_text(module, generic=True), context=context)
    return tritonx.to_text(module).splitlines()[2].strip()


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        "%0 = toy.pick low %arg0[] : tensor<4xf32>",
        "%0 = toy.pick high %arg0, %arg1[%arg2, %arg2] {isEager = true, x} : tensor<4xf32>",
        "toy.mix() : () -> ()",
        "%0:2 = toy.mix(%arg2) fast rounds twice : (i32) -> (!toy.lane<8>, i1)",
    ],
)
def test_round_trip(line: str, generic: bool) -> None:
    assert reprinted(line, generic=generic) == line


def test_defaults_are_elided_and_clauses_are_put_in_order() -> None:
    assert "{" not in reprinted("%0 = toy.pick low %arg0[] {isEager = false} : tensor<4xf32>")
    assert "fast rounds once" in reprinted("toy.mix() rounds once fast : () -> ()")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("toy.pick middle %arg0[] : tensor<4xf32>", "expected one of low, high"),
        ("toy.pick low %arg0, %arg2[] : tensor<4xf32>", "%arg2 is used as tensor<4xi1>"),
        ("toy.pick low %arg2[] : i32", "expected a float"),
        ("toy.mix(%arg2) : () -> ()", "expected 1 operand type"),
        ('"toy.mix"() <{rounds = 5 : i32}> : () -> ()', "rounds"),
    ],
)
def test_mistakes(line: str, message: str) -> None:
    with pytest.raises(tritonx.Error) as raised:
        reprinted(line)
    assert message in raised.value.message


def test_a_constructor_infers_the_result_and_sizes_the_groups() -> None:
    values = tensor_type((4,), f32)
    src, mask = Block(arg_types=[values, bool_like(values)]).args
    op = PickOp(src, mask)
    op.verify()
    assert (op.result.type, op.mask, len(op.indices)) == (values, mask, 0)
    assert PickOp(src).mask is None


def test_equal_records_are_one_immutable_object() -> None:
    lane = LaneType(8)
    assert lane is LaneType(width=8) is LaneType(4).replace(width=8)
    assert pickle.loads(pickle.dumps(lane)) is lane
    with pytest.raises(AttributeError):
        lane.width = 4  # pyright: ignore[reportAttributeAccessIssue]
