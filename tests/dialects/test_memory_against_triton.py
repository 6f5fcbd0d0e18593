"""Buffers have the wheel's linear layouts, and tensor memory allows the wheel's accesses.

Asking the wheel for a shared layout's bases makes its bindings report a harmless leak at exit.
"""

from itertools import product
from random import Random

import pytest
from xdsl.dialects.builtin import f16, f32, i8

from tests.wheel import NO_TRITON, run_triton
from tritonx.dialects.encodings import CgaLayout, LinearEncoding
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding, SwizzledSharedEncoding
from tritonx.dialects.encodings.tensor_memory import (
    TENSOR_MEMORY_SPACE,
    TensorMemoryEncoding,
    TensorMemoryScalesEncoding,
)
from tritonx.dialects.ttg import MemDescType
from tritonx.dialects.ttng.tmem_access import access_packing
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import tensor_type
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import HARDWARE, named_shape

pytest.importorskip("triton", reason=NO_TRITON)

CLUSTERS = [(), ((1, 0),), ((0, 1), (0, 0)), ((1, 0), (0, 1))]


@pytest.fixture
def gluon():
    from triton._C.libtriton import gluon_ir, ir

    context = ir.context()
    ir.load_dialects(context)
    yield gluon_ir.GluonOpBuilder(context)


def frozen(*bases):
    return [tuple(map(tuple, each)) for each in bases]


def assert_same_offsets(gluon, theirs, ours, shape):
    layout = gluon.to_linear_layout(theirs, shape)
    wanted = frozen(layout.offset_bases, layout.block_bases)
    assert [*ours.linear_layout(shape).bases.values()] == wanted, (ours, shape)
    assert ours.alignment == layout.alignment


def assert_same_cells(gluon, theirs, ours, shape):
    layout, bases = gluon.to_linear_layout(theirs, shape), ours.linear_layout(shape).bases
    assert [bases["row"], bases["col"]] == frozen(layout.rows, layout.cols), (ours, shape)


def test_swizzled_layouts(gluon):
    random = Random(1)
    for _ in range(200):
        rank = random.randint(1, 3)
        shape = tuple(1 << random.randint(2, 6) for _ in range(rank))
        order = tuple(random.sample(range(rank), rank))
        swizzle = [1 << random.randint(0, 3) for _ in range(3)]
        cluster = random.choice(CLUSTERS) if rank == 2 else ()
        theirs = gluon.get_swizzled_shared_layout(*swizzle, order, cluster)
        ours = SwizzledSharedEncoding(*swizzle, order, CgaLayout(cluster))
        assert_same_offsets(gluon, theirs, ours, shape)


@pytest.mark.parametrize("width", [0, 32, 64, 128])
def test_nvmma_layouts(gluon, width):
    elements = [(8, False), (8, True), (16, False), (32, False)]
    shapes = [(256, 256), (1024, 512), (128, 2, 128), (128, 512, 2, 256)]
    for (bits, padded), transposed, shape in product(elements, (False, True), shapes):
        for cluster in CLUSTERS if len(shape) == 2 else [()]:
            rank = len(shape)
            theirs = gluon.get_nvmma_shared_layout(width, bits, transposed, padded, cluster, rank)
            ours = NvmmaSharedEncoding(width, transposed, bits, padded, rank, CgaLayout(cluster))
            assert_same_offsets(gluon, theirs, ours, shape)


def test_tensor_memory_layouts(gluon):
    blocks, shapes = product((64, 128), (2, 32, 256)), [(256, 64), (512, 512), (128, 4)]
    columns = [(1, False), (1, True), (2, False), (4, False)]
    for block, (stride, padded), cluster, shape in product(blocks, columns, CLUSTERS, shapes):
        if CgaLayout(cluster).shape_per_cta(shape)[0] < block[0]:
            continue
        for paired in (False, True) if (1, 0) in cluster else (False,):
            theirs = gluon.get_tensor_memory_layout(block, stride, cluster, paired, padded)
            ours = TensorMemoryEncoding(CgaLayout(cluster), *block, stride, paired, padded)
            assert_same_cells(gluon, theirs, ours, shape)


def test_scale_layouts(gluon):
    shapes = product((16, 64, 128, 512), (2, 4, 16))
    for shape, cluster, order in product(shapes, CLUSTERS, ("mnThenK", "kThenMn")):
        theirs = gluon.get_tensor_memory_scales_layout(cluster, order)
        ours = TensorMemoryScalesEncoding(CgaLayout(cluster), order)
        assert_same_cells(gluon, theirs, ours, shape)


def triton_loads(tensor, view):
    text = f"""module attributes {{"ttg.num-warps" = 4 : i32}} {{
      tt.func @load(%view: {spell(view)}) {{
        %0 = ttng.tmem_load %view : {spell(view)} -> {spell(tensor)}
        tt.return
      }}
    }}"""
    try:
        run_triton(text)
    except RuntimeError:
        return False
    return True


@pytest.mark.parametrize(
    "element, stride, bits_within_register",
    [(f32, 1, 0), (f16, 1, 1), (f16, 2, 1), (i8, 1, 2), (i8, 4, 0)],
)
def test_which_register_layouts_can_be_loaded(element, stride, bits_within_register):
    """Starts from the cells of each instruction, and then swaps bases at random."""
    random, verdicts, shape = Random(2), set(), (128, 64)
    encoding = TensorMemoryEncoding(CgaLayout(), *shape, stride)
    view = MemDescType(shape, element, encoding, TENSOR_MEMORY_SPACE, True, shape)
    rows = [(1 << bit, 0) for bit in range(7)]
    columns = [(0, 1 << bit) for bit in range(6)]
    words = columns[bits_within_register:]
    instructions = [
        rows[:5],
        [*rows[:4], words[-1]],
        [rows[3], words[0], *rows[:3]],
        [*words[:2], *rows[:3]],
        [*words[1:3], *rows[:3]],
    ]
    for lanes, swaps in product(instructions, (0, 1, 1, 2)):
        bases = [cell for cell in columns + rows[:5] if cell not in lanes] + lanes + rows[5:]
        for _ in range(swaps):
            a, b = random.sample(range(len(bases)), 2)
            bases[a], bases[b] = bases[b], bases[a]
        by_input = dict(zip(HARDWARE, (bases[:-7], bases[-7:-2], bases[-2:], [])))
        layout = LinearEncoding(LinearLayout(by_input, named_shape(shape)))
        tensor = tensor_type(shape, element, layout)
        verdicts.add(verdict := triton_loads(tensor, view))
        assert (access_packing(tensor, view) is not None) == verdict, spell(tensor)
    assert verdicts == {False, True}
