"""Constructors infer what they can, and refuse the rest with a `tritonx.Error`."""

import pytest
from xdsl.dialects.builtin import IntegerType, Signedness, bf16, f32, i8, i32
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.utils.exceptions import VerifyException

import tritonx
from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.context import parse_attribute
from tritonx.dialects.encodings import BlockedEncoding, layout_of
from tritonx.ir.constants import DenseAttr, float_attr, int_attr
from tritonx.ir.types import tensor_type

ROW = BlockedEncoding((1,), (32,), (4,), (0,))
INTEGERS = tensor_type((128,), i32, ROW)
PAIR = tensor_type((2,), i32)


def value(type: Attribute) -> SSAValue:
    return Block(arg_types=[type]).args[0]


def tensor(element: Attribute, *shape: int) -> SSAValue:
    return value(tensor_type(shape, element))


REFUSED = {
    "reshape": lambda: tt.ReshapeOp(value(INTEGERS), (16, 9)),
    "axis": lambda: tt.ExpandDimsOp(value(INTEGERS), axis=5),
    "unpacked axis": lambda: ttg.Fp4ToFpOp(tensor(i8, 4), bf16, 1),
    "keyword": lambda: tt.FpToFpOp(value(f32), bf16, "upward"),
    "encoding": lambda: BlockedEncoding((3,), (32,), (4,), (0,)),
    "layout": lambda: layout_of(f32),
    "too large": lambda: int_attr(2**40 + 5),
    "too small": lambda: int_attr(-129, i8),
    "unsigned": lambda: int_attr(-1, IntegerType(8, Signedness.UNSIGNED)),
    "fraction": lambda: DenseAttr.of(PAIR, [1.5]),
    "integer of a float type": lambda: int_attr(1, f32),
    "float of an integer type": lambda: float_attr(1, i32),
    "count": lambda: DenseAttr.of(INTEGERS, [1, 2]),
    "element type": lambda: DenseAttr.of(PAIR, [int_attr(1, i8)]),
    "dense scalar": lambda: DenseAttr.of(i32, [1]),
}


@pytest.mark.parametrize("build", REFUSED.values(), ids=REFUSED)
def test_a_refusal_is_both_ours_and_xdsls(build) -> None:
    with pytest.raises(tritonx.VerifyError) as raised:
        build()
    assert isinstance(raised.value, VerifyException)
    assert str(raised.value) == raised.value.message


def test_encodings_take_lists() -> None:
    assert ROW.replace(size_per_thread=[1], order=[0]) is ROW
    assert ROW.replace(size_per_thread=[64]).size_per_thread == (64,)


def test_a_dense_constant_takes_numbers() -> None:
    assert DenseAttr.of(PAIR, [1, 2**32 - 1]) is parse_attribute("dense<[1, -1]> : tensor<2xi32>")
    assert DenseAttr.of(tensor_type((2,), f32), [3, 3.0]).splat == float_attr(3, f32)


def test_a_cast_to_an_element_type_keeps_shape_and_encoding() -> None:
    floats = tensor_type((128,), f32, ROW)
    assert arith.SIToFPOp(value(INTEGERS), f32).result.type == floats
    assert arith.SIToFPOp(value(INTEGERS), floats).result.type == floats
    assert arith.SIToFPOp(value(i32), f32).result.type == f32


def test_results_are_inferred_and_valid() -> None:
    pointers, integers = tensor(tt.PointerType(i32), 8), tensor(i32, 8)
    a, b, c = tensor(i8, 32, 32), tensor(bf16, 64, 32), tensor(f32, 32, 32)
    wanted = {
        tt.HistogramOp(integers, 4): tensor_type((4,), i32),
        tt.AtomicCASOp(pointers, integers, integers): integers.type,
        tt.ExternElementwiseOp("__nv_int2float_rn", [integers], f32): tensor_type((8,), f32),
        tt.DotScaledOp(a, b, c, "e2m1", "bf16", a_scale=tensor(i8, 32, 2)): c.type,
        ttg.Fp4ToFpOp(a, bf16, 1): tensor_type((32, 64), bf16),
    }
    for op, result in wanted.items():
        op.verify_()
        assert op.result_types == (result,)
    unpacked = ttg.Fp4ToFpOp(value(tensor_type((128,), i8, ROW)), bf16, 0).result
    assert unpacked.type == tensor_type((256,), bf16, ROW.replace(size_per_thread=(2,)))
