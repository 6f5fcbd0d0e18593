"""`tritonx layout`, and layouts in words."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from tritonx.cli.main import main
from tritonx.dialects.context import parse_attribute
from tritonx.reports.layouts.words import describe

ROWS = (
    "#ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [8, 4], warpsPerCTA = [2, 1], "
    "order = [1, 0]}>"
)
COLUMNS = ROWS.replace("[1, 2]", "[1, 1]").replace("[1, 0]", "[0, 1]")
MMA = "#ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [2, 1], instrShape = [16, 8]}>"
SWIZZLED = "#ttg.swizzled_shared<{vec = 4, perPhase = 1, maxPhase = 8, order = [1, 0]}>"
KERNEL = f"""#rows = {ROWS}
#mma = {MMA}
module attributes {{"ttg.num-warps" = 2 : i32}} {{
  tt.func @f(%x: tensor<32x8xf32, #rows>, %n: i32) {{
    %y = ttg.convert_layout %x : tensor<32x8xf32, #rows> -> tensor<32x8xf32, #mma>
    tt.return
  }}
  tt.func @g(%y: tensor<4x8xf32, #rows>) {{
    tt.return
  }}
}}
"""


@pytest.fixture
def layout(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    Path("k.ttgir").write_text(KERNEL)

    def run(*arguments, status=0):
        assert main(["layout", *arguments]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def table_row(output, label):
    return next(line.split()[1:] for line in output.splitlines()[5:] if line.split()[:1] == [label])


@pytest.mark.parametrize(
    ("shape", "encoding", "words"),
    [
        ("16x8", ROWS, "2 contiguous elements a thread along dim 1, 8x4 lanes"),
        ("16x4", COLUMNS, "single elements, 8x4 lanes running along dim 0"),
        ("1x1", ROWS, "all lanes of a warp hold the same elements"),
        ("16", f"#ttg.slice<{{dim = 1, parent = {ROWS}}}>", "single elements, each in 4 threads"),
        ("32x8", MMA, "MMA accumulator"),
        ("32", f"#ttg.slice<{{dim = 1, parent = {MMA}}}>", "MMA accumulator without dim 1"),
        ("16x8", f"#ttg.dot_op<{{opIdx = 1, parent = {MMA}, kWidth = 2}}>", "dot operand B"),
    ],
)
def test_words(shape, encoding, words):
    assert describe(parse_attribute(f"tensor<{shape}xf32, {encoding}>")) == words


def test_a_table_names_warp_lane_and_register(layout):
    output = layout(f"tensor<16x8xf32, {ROWS}>")
    assert table_row(output, "9")[:3] == ["1:04:0", "1:04:1", "1:05:0"]
    assert "Showing" not in output


def test_copies_and_ctas_are_shown(layout):
    output = layout(ROWS.replace("}>", ", CGALayout = [[1, 0]]}>"), "--shape", "16x8")
    assert "Each element is in 2 warps." in output
    assert table_row(output, "8")[0] == "1:0:00:0"


def test_bases(layout):
    assert "lane     4    -> [1, 0]" in layout("k.ttgir", "#mma", "--format", "bases")


def test_a_file_lists_its_aliases_with_their_largest_tensors(layout):
    assert [line.split()[:2] for line in layout("k.ttgir").splitlines()] == [
        ["#rows", "32x8"],
        ["#mma", "32x8"],
    ]


def test_two_layouts_get_their_conversion(layout):
    assert "Conversion: shared" in layout("k.ttgir", "%x", "%y@5")
    assert "Conversion: registers (the layouts are equal)" in layout("k.ttgir", "%y@8", "#rows")


def test_shared_memory_shows_bank_and_offset(layout):
    output = layout(f"!ttg.memdesc<2x8x64xf16, {SWIZZLED}, #ttg.shared_memory>")
    assert "Elements are f16, in 1024 bytes." in output
    assert table_row(output, "1")[3:5] == ["03:071", "00:064"]
    padded = layout(
        "#ttg.padded_shared<[32:+1] {order = [1, 0], shape = [4, 32]}>", "--shape", "4x32"
    )
    assert table_row(padded, "3")[0] == "03:099"


def test_tensor_memory_shows_row_and_column(layout):
    encoding = "#ttng.tensor_memory_encoding<blockM = 64, blockN = 8, colStride = 1>"
    output = layout(f"tensor<64x8xf16, {encoding}>", "--at", "15,0")
    assert "Elements are f16, in 64 rows x 4 columns." in output
    assert table_row(output, "16")[:3] == ["032:0", "032:0", "032:1"]


def test_registers_beside_shared_memory_get_their_conflicts(layout):
    tensor, plain = f"tensor<32x32xf32, {COLUMNS}>", SWIZZLED.replace("= 8", "= 1")
    assert "Bank conflicts of a load: 8-way, with 4 bytes a lane." in layout(tensor, plain)
    layout(f"tensor<32x32xf32, {SWIZZLED}>", COLUMNS, "-o", "out.svg")
    assert "Bank conflicts of a store: none" in Path("out.svg").read_text()


@pytest.mark.parametrize("form", ["table", "bases", "svg"])
def test_a_huge_shape_gives_bounded_output(layout, form):
    assert len(layout(f"tensor<{1 << 40}x{1 << 40}xf32, {ROWS}>", "--format", form)) < 150_000


def test_a_window_can_move(layout):
    output = layout(ROWS, "--shape", "64x64", "--at", "62,60", "--window", "4x2")
    assert "Showing [62:64, 60:62] of 64x64." in output


def test_text_stays_text_in_a_picture(layout):
    name = ROWS + " // <script>&\x01"
    layout(name, MMA, "--shape", "32x8", "-o", "out.svg")
    picture = ElementTree.parse("out.svg").getroot()
    assert {each.tag.split("}")[1] for each in picture.iter()} == {"svg", "g", "rect", "text"}
    assert "<script>&?" in "".join(picture.itertext())
    assert "Conversion: shared" in "".join(picture.itertext())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ROWS], "give one with --shape"),
        ([ROWS, "--shape", "16"], "expected an encoding of rank 1"),
        ([ROWS, "--shape", "3x8"], "expected powers of two in the shape"),
        ([ROWS, "--shape", "8x8", "--at", "8,0"], "an index into a 8x8 tensor"),
        (["tensor<8xf32>"], "expected an encoding, or a type"),
        (["tensor<8xf32"], "<argument>:1:13: error: expected '>'"),
        (["%x"], "a value needs a file"),
        (["missing.ttgir"], "cannot read missing.ttgir"),
        (["k.ttgir", "#nope"], "the alias #nope is not defined"),
        (["k.ttgir", "%nope"], "k.ttgir has no such value"),
        (["k.ttgir", "%n"], "or a type that has one, found i32"),
        (["k.ttgir", "%x_3"], "k.ttgir has no such value; try %x"),
        (["k.ttgir", "-o", "list.svg"], "expected a layout to show as svg"),
        (["k.ttgir", "--format", "bases"], "expected a layout to show as bases"),
        (["k.ttgir", "-o", "k.ttgir"], "k.ttgir"),
        ([SWIZZLED, "--shape", "8"], "expected an encoding of rank 1"),
        (["k.ttgir", "%y"], "try %y@5, %y@8"),
        (["k.ttgir", "%x", "%y@8"], "the shapes 32x8 and 4x8 differ"),
        (["k.ttgir", "%x", "%x", "%x"], "one or two layouts"),
    ],
)
def test_mistakes_are_named(layout, arguments, message):
    assert message in layout(*arguments, status=1)


def test_a_scalar_points_to_the_tensors_of_its_variable(layout):
    Path("k.ttgir").write_text(KERNEL.replace("%x", "%n_4"))
    assert "found i32; try %n_4\n" in layout("k.ttgir", "%n", status=1)
