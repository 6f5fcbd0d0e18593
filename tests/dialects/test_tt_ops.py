"""The constructors and the effects of `tt`'s ops, and what marks a module as older."""

import pytest
from xdsl.dialects.builtin import StringAttr, f32, i32
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.utils.exceptions import VerifyException

from tritonx.dialects import tt
from tritonx.dialects.encodings import BlockedEncoding, SliceEncoding
from tritonx.dialects.tt.base import num_ctas, num_warps, threads_per_warp
from tritonx.dialects.versions import predates_3_9
from tritonx.ir.effects import is_effect_free, only_reads
from tritonx.ir.internals import ops_under
from tritonx.ir.types import encoding_of, shape_of, tensor_type
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module

TILE = BlockedEncoding.spread((16, 32), 4, 32, 1)


def value(type: Attribute) -> SSAValue:
    return Block(arg_types=[type]).args[0]


def kernel(body: str, argument: str = "!tt.ptr<f32>"):
    return parse_module(f"tt.func @f(%p: {argument}) {{\n{body}\ntt.return\n}}")


def test_a_load_gives_the_pointee_in_the_layout_of_its_pointers():
    pointers = tt.SplatOp(value(tt.PointerType(f32)), (16, 32), TILE)
    moved = tt.AddPtrOp(pointers.result, value(tensor_type((16, 32), i32, TILE)))
    assert tt.LoadOp(moved.result).result.type == tensor_type((16, 32), f32, TILE)


def test_expand_dims_and_broadcast_undo_the_type_of_a_reduction():
    tile = value(tensor_type((16, 32), f32, TILE))
    reduction = tt.ReduceOp([tile], axis=1)
    (row,) = reduction.result
    assert row.type == tensor_type((16,), f32, SliceEncoding(1, TILE))
    assert reduction.combine_op.block.arg_types == (f32, f32)
    assert tt.BroadcastOp(tt.ExpandDimsOp(row, 1).result, (16, 32)).result.type == tile.type


def test_views_infer_layouts_that_verify():
    tile = value(tensor_type((16, 32), f32, TILE))
    joined = tt.JoinOp(tile, tile)
    views = [
        tt.TransOp(tile, (1, 0)),
        tt.ReshapeOp(tile, (512,)),
        joined,
        tt.SplitOp(joined.result),
    ]
    for view, shape in zip(views, [(32, 16), (512,), (16, 32, 2), (16, 32)], strict=True):
        view.verify()
        assert shape_of(view.results[0].type) == shape
        assert encoding_of(view.results[0].type) is not None


def test_a_constructor_refuses_what_has_no_result_type():
    with pytest.raises(VerifyException, match="a slice of dim 0"):
        tt.ExpandDimsOp(value(tensor_type((16, 32), f32, TILE)), 0)


def test_only_a_plain_load_may_be_repeated():
    pointer = value(tt.PointerType(f32))
    assert only_reads(tt.LoadOp(pointer))
    assert not only_reads(tt.LoadOp(pointer, is_volatile=True))
    assert not only_reads(tt.AtomicRMWOp("fadd", pointer, value(f32)))


@pytest.mark.parametrize("pure", [False, True])
def test_assembly_has_effects_unless_it_is_pure(pure: bool):
    properties = f'constraints = "=r", packed_element = 1 : i32, pure = {str(pure).lower()}'
    _, assembly, _ = ops_under(kernel(f'tt.elementwise_inline_asm "" {{{properties}}} -> i32'))
    assert is_effect_free(assembly) == pure


def test_the_nearest_warp_count_holds():
    module = parse_module("""
        module attributes {"ttg.num-warps" = 8 : i32, "ttg.threads-per-warp" = 64 : i32} {
          tt.func @f() attributes {"ttg.num-warps" = 2 : i32} { tt.return }
        }""")
    op = ops_under(module)[-1]
    assert (num_warps(module), num_warps(op), threads_per_warp(op), num_ctas(op)) == (8, 2, 64, 1)


@pytest.mark.parametrize(
    ("body", "argument", "is_older"),
    [
        ("tt.load %p : !tt.ptr<f32>", "!tt.ptr<f32>", False),
        ("tt.load %p {cache = 2 : i32} : !tt.ptr<f32>", "!tt.ptr<f32>", False),
        ("tt.load %p cacheModifier = ca : !tt.ptr<f32>", "!tt.ptr<f32>", True),
        ("ttg.local_barrier", "i32", True),
        ("rocdl.sched.barrier none", "i32", False),
        ("rocdl.sched.barrier 0", "i32", True),
        ("", '!tt.ptr<f32, "constant">', False),
        ("", "tensor<4x!tt.ptr<f32, 4>>", True),
        ("", "!tt.ptr<tensor<4xf32>>", True),
        ("", "!tt.tensordesc<4xf32>", False),
        ("", "!tt.tensordesc<tensor<4xf32>>", True),
    ],
)
def test_older_spellings_are_noticed_and_kept(body: str, argument: str, is_older: bool):
    module = kernel(body, argument)
    assert predates_3_9(module) == is_older
    printed = print_module(module)
    assert argument in printed
    assert body.replace("%p", "%arg0") in printed


def test_a_call_follows_edits_to_the_module():
    module = parse_module(
        "tt.func @f() { tt.call @g() : () -> () tt.return } tt.func @g() { tt.return }", "k.mlir"
    )
    (call,) = (op for op in ops_under(module) if isinstance(op, tt.CallOp))
    old, new = call.function(), tt.FuncOp("g", [])
    assert old is not None and old.sym_name.data == "g"
    old.detach()
    assert call.function() is None
    module.body.block.add_op(new)
    assert call.function() is new
    new.sym_name = StringAttr("h")
    assert call.function() is None
