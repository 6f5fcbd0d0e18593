"""Facts about encodings that need no Triton, Intel's and older spellings among them."""

import pytest

from tests.random_encodings import LAUNCHES, Encodings
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects.context import parse_attribute
from tritonx.dialects.encodings import (
    BlockedEncoding,
    DotOperandEncoding,
    GenericLinearEncoding,
    SliceEncoding,
    elements_per_thread,
    equivalent,
    unique_elements_per_thread,
)
from tritonx.dialects.encodings.inference import (
    infer_fp4_to_fp,
    infer_join,
    infer_reshape,
    infer_split,
    infer_trans,
    is_expensive_view,
)
from tritonx.dialects.encodings.intel import DpasEncoding, Subgroup2DBlockEncoding
from tritonx.ir.text.attribute_writer import spell
from tritonx.ir.types import integer_type, tensor_type
from tritonx.linear.tensors import reshape, select_dims

I8 = integer_type(8)
ROWS = BlockedEncoding((1, 4), (4, 8), (4, 1), (1, 0))
MMA = parse_attribute(
    "#ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [4, 1], instrShape = [16, 8]}>"
)
DPAS = DpasEncoding(8, 8, 16, 2, 16, warps_per_cta=(2, 2), rep_cluster=(2, 1))


def vector(size, register, lane, warp="[]", kind="linear"):
    def bases(steps):
        return steps if isinstance(steps, str) else [[step] for step in steps]

    fields = f"register = {bases(register)}, lane = {bases(lane)}, warp = {bases(warp)}, block = []"
    return parse_attribute(f"tensor<{size}xi8, #ttg.{kind}<{{{fields}}}>>")


@pytest.mark.parametrize("launch", LAUNCHES, ids=str)
def test_inferred_encodings_move_no_data(launch):
    source = Encodings(0, launch)
    for _ in range(60):
        shape = source.shape()
        encoding = source.any(shape)
        layout = encoding.linear_layout(shape)
        assert layout.is_surjective()
        encoding.verify_tensor(shape, I8, launch.warps, launch.lanes, launch.ctas)
        order = tuple(reversed(range(len(shape))))
        transposed = infer_trans(encoding, shape, order)
        assert transposed.linear_layout(shape[::-1]) == select_dims(layout, order)
        half = infer_split(infer_join(encoding, shape), (*shape, 2)).linear_layout(shape)
        assert half.without_broadcast("register") == layout.without_broadcast("register")
        if launch.ctas == 1:
            flat = infer_reshape(shape, encoding, shape[::-1])
            assert flat.linear_layout(shape[::-1]) == reshape(layout, shape[::-1])


def test_a_unit_dimension_relates_a_slice_to_its_parent():
    assert infer_reshape((64, 1), ROWS, (64,)) is SliceEncoding(1, ROWS)
    assert infer_reshape((64,), SliceEncoding(1, ROWS), (64, 1)) is ROWS


def test_a_reordering_reshape_keeps_a_hint_that_only_renames_registers():
    hint, wasteful = BlockedEncoding.spread((512,), 4, 32), BlockedEncoding((8,), (32,), (4,), (0,))
    assert infer_reshape((16, 32), ROWS, (512,), hint, True) is hint
    assert infer_reshape((16, 32), ROWS, (512,), hint, False) is not hint
    assert infer_reshape((16, 32), ROWS, (512,), wasteful, True) is not wasteful
    assert is_expensive_view(tensor_type((16, 32), I8, ROWS), tensor_type((512,), I8, wasteful))


def test_fp4_runs_backward():
    operand = DotOperandEncoding(0, MMA, 8)
    assert infer_fp4_to_fp(operand, (64, 64), 1, False) is DotOperandEncoding(0, MMA, 4)
    assert infer_fp4_to_fp(ROWS, (16, 32), 1, False).size_per_thread == (1, 2)
    unpacked = infer_fp4_to_fp(MMA, (64, 64), 0, True)
    assert equivalent((64, 64), infer_fp4_to_fp(unpacked, (128, 64), 0, False), MMA)


def test_no_answer_is_none():
    assert infer_split(BlockedEncoding((1, 1), (16, 2), (4, 1), (1, 0)), (64, 2)) is None
    assert infer_fp4_to_fp(MMA, (64, 64), 0, False) is None
    assert infer_reshape((16, 32), ROWS, (64,)) is None
    assert infer_trans(ROWS, (2, 2, 2), (2, 1, 0)) is None
    assert infer_join(DPAS, (32, 32)) is None


def test_a_swizzled_layout_stays_generic():
    swizzled = vector(8, [1], [2], [5], "generic_linear").encoding
    assert type(infer_reshape((8,), swizzled, (2, 4))) is GenericLinearEncoding
    assert type(infer_join(swizzled, (8,))) is GenericLinearEncoding


def test_repeated_registers_count_once_as_elements():
    narrow = tensor_type((64, 1), I8, MMA)
    assert (elements_per_thread(narrow), unique_elements_per_thread(narrow)) == (4, 2)
    assert elements_per_thread(I8) == 1


@pytest.mark.parametrize(
    ("source", "target", "kind"),
    [
        (vector(8, [1, 2], [4]), vector(8, [2, 0, 1], [4]), "registers"),
        (vector(8, [1], [2, 4]), vector(8, [2], [1, 4]), "warp"),
        (vector(16, [1, 2], [4, 8]), vector(16, [4, 8], [1, 2]), "shared"),
        (vector(4, [], [1, 2]), vector(4, [1, 2], [0, 0]), "shared"),
        (vector(4, [], [1], [2]), vector(4, [], [2], [1]), "shared"),
        (vector(4, [], [1, 2], [0]), vector(4, [], [1, 0], [2]), "warp"),
        (vector(4, [2], [1], [0]), vector(4, [], [1], [2]), "shared"),
        (
            vector(16, [1], [2, 4], [9], "generic_linear"),
            vector(16, [1], [4, 2], [9], "generic_linear"),
            "shared",
        ),
    ],
)
def test_conversion_kinds(source, target, kind):
    assert conversion_kind(source, target) is ConversionKind(kind)


def test_dpas_layouts():
    def bases(encoding):
        return [list(each) for each in encoding.linear_layout((64, 64)).bases.values()][:3]

    row = [(0, 1), (0, 2), (0, 4), (0, 8)]
    down = [(1, 0), (2, 0), (4, 0), (8, 0)]
    assert bases(DPAS) == [[*down, (0, 32), (32, 0)], row, [(0, 16), (16, 0)]]
    assert bases(DotOperandEncoding(0, DPAS, 1)) == [
        [*down, (0, 16), (0, 32), (32, 0)],
        row,
        [(0, 0), (16, 0)],
    ]
    assert bases(DotOperandEncoding(1, DPAS, 2)) == [
        [*down, (16, 0), (32, 0), (0, 32)],
        row,
        [(0, 16), (0, 0)],
    ]


def test_a_wide_block_load_packs_each_lane():
    layout = Subgroup2DBlockEncoding((1, 1), (2, 32), 2, (1, 0), 1, 16).linear_layout((2, 64))
    assert layout.bases["register"] == ((0, 1), (1, 0), (0, 32))
    assert layout.bases["lane"] == ((0, 2), (0, 4), (0, 8), (0, 16))


def test_older_spellings_mean_the_same_and_are_inherited():
    start = spell(ROWS).removesuffix("}>")
    old = parse_attribute(
        start + ", CTAsPerCGA = [2, 2], CTASplitNum = [1, 2], CTAOrder = [1, 0]}>"
    )
    assert equivalent((64, 64), old, parse_attribute(start + ", CGALayout = [[0, 1], [0, 0]]}>"))
    assert spell(infer_trans(old, (64, 64), (1, 0))).endswith(
        "CTAsPerCGA = [2, 2], CTASplitNum = [2, 1], CTAOrder = [0, 1]}>"
    )
    assert infer_split(infer_join(old, (64, 64)), (64, 64, 2)) is old
    grid, tiling = "warpsPerCTA = [2, 2]", "ctaLayout = {warp = [[0, 1], [1, 0]]}"
    both = (parse_attribute(f"#ttg.amd_wmma<{{version = 2, {each}}}>") for each in (grid, tiling))
    assert equivalent((64, 64), *both)


def test_a_reshape_of_the_default_layout_keeps_the_older_spelling_of_its_ctas():
    start = spell(BlockedEncoding.spread((256,), 4, 32)).removesuffix("}>")
    old = parse_attribute(start + ", CTAsPerCGA = [2], CTASplitNum = [2], CTAOrder = [0]}>")
    assert spell(infer_reshape((256,), old, (128, 2))).endswith(
        "CTAsPerCGA = [2, 1], CTASplitNum = [2, 1], CTAOrder = [1, 0]}>"
    )


def test_the_older_wmma_finishes_a_row_before_its_second_tile():
    old = parse_attribute(
        "#ttg.amd_wmma<{version = 2, warpsPerCTA = [1, 1], tilesPerWarp = [2, 1]}>"
    )
    for encoding in (old, DotOperandEncoding(0, old, 8)):
        assert encoding.linear_layout((32, 32)).bases["register"][3:] == ((0, 16), (16, 0))
