"""`tritonx memory`."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.wheel import NO_TRITON
from tritonx.cli.main import main
from tritonx.host.hook.blocks import Place

KERNEL = """
#rows = #ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [2, 16], warpsPerCTA = [4, 1],
  order = [1, 0]}>
#down = #ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4],
  order = [0, 1]}>
#plain = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>
!ring = !ttg.memdesc<3x64x64xf32, #plain, #ttg.shared_memory, mutable>
!slot = !ttg.memdesc<64x64xf32, #plain, #ttg.shared_memory, mutable>
!factor = !ttg.memdesc<64x64xf16, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false,
  elementBitWidth = 16}>, #ttg.shared_memory>
!product = tensor<64x64xf32, #ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0,
  warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>>
!pointers = tensor<64x64x!tt.ptr<f32>, #rows>
module attributes {"ttg.num-warps" = 4 : i32, ttg.target = "cuda:80"} {
  tt.func @k(%p: !pointers, %i: i32) {
    %ring = ttg.local_alloc : () -> !ring loc("k.py":1:1)
    %slot = ttg.memdesc_index %ring[%i] : !ring -> !slot
    %done = ttg.async_copy_global_to_local %p, %slot : !pointers -> !slot loc("x"("k.py":2:1))
    %x = ttg.local_load %slot : !slot -> tensor<64x64xf32, #down> loc("k.py":3:1)
    %y = ttg.convert_layout %x : tensor<64x64xf32, #down> -> tensor<64x64xf32, #rows>
      loc("k.py":4:1)
    tt.store %p, %y : !pointers
    ttg.local_dealloc %ring : !ring
    // MORE
    tt.return
  }
}
"""
ACCUMULATOR = """
    %acc = ttng.tmem_alloc : () -> !ttg.memdesc<3x128x32xf32, #ttng.tensor_memory_encoding<
      blockM = 128, blockN = 32, colStride = 1>, #ttng.tensor_memory, mutable>
    ttg.local_dealloc %acc : !ttg.memdesc<3x128x32xf32, #ttng.tensor_memory_encoding<
      blockM = 128, blockN = 32, colStride = 1>, #ttng.tensor_memory, mutable>
"""
OPERAND = "#ttg.dot_op<{opIdx = 0, parent = #rows}>"
UNFENCED_DOT = """
    %h = arith.constant dense<1.0> : tensor<64x64xf16, #rows>
    %c = arith.constant dense<0.0> : !product
    %a = ttg.local_alloc %h : (tensor<64x64xf16, #rows>) -> !factor
    %d = ttng.warp_group_dot %a, %a, %c : !factor * !factor -> !product
"""


def converted(value, source, target):
    types = f"tensor<64x64xf32, {source}> -> tensor<64x64xf32, {target}>"
    return f"%z = ttg.convert_layout {value} : {types}"


@pytest.fixture
def memory(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.py").write_text("ring = allocate()\nx = tl.load(p)\ny = tl.trans(x)\ntl.store(p, y)\n")

    def run(*arguments, text=KERNEL, status=0):
        Path("k.ttgir").write_text(text)
        assert main(["memory", *(arguments or ["k.ttgir"])]) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return run


def test_json(memory):
    found = json.loads(memory("k.ttgir", "--json"))
    assert (found["shared_bytes"], found["limit_bytes"]) == (57344, 163 * 1024)
    assert not found["is_estimate"]
    assert found["peak"] == {"bytes": 57344, "op": 4, "location": "k.py:4:1"}
    ring, scratch = found["buffers"]
    assert (ring["bytes"], ring["offset"], ring["lifetime"]) == (49152, 0, [0, 6])
    assert (ring["purpose"], ring["location"]) == ("3 stages of a load (x), 64x64xf32", "k.py:2:1")
    accesses = [(each["direction"], each["ways"], each["location"]) for each in ring["accesses"]]
    assert accesses == [("store", 1, "k.py:2:1"), ("load", 32, "k.py:3:1")]
    assert (scratch["kind"], scratch["bytes"], scratch["offset"]) == ("conversion", 8192, 49152)


def test_text_says_where_to_look_and_what_would_help(memory):
    output = memory()
    assert "Shared memory: 57344 bytes, 34% of the 166912 that cuda:80 allows." in output
    assert "2 | x = tl.load(p)" in output
    assert "With num_stages=3 in place of 4, it would take about 40960 bytes." in output
    assert "Without the conversion at k.py:4, it would be 49152 bytes" in output
    assert "32-way load of 4 bytes an address, by ttg.local_load at k.py:3" in output
    assert "Tensor memory" not in output


def test_too_much(memory):
    output = memory(text=KERNEL.replace("<3x", "<12x"))
    assert "TOO MUCH for the 166912" in output
    assert (
        "num_stages=10 in place of 13, it would take about 155648 bytes, which should fit" in output
    )


def test_an_operand_is_not_named_after_the_result_of_its_line(memory):
    dot = """
      %w = arith.constant dense<1.0> : tensor<64x64xf32, #rows> loc("w"("k.py":1:1))
      %h = arith.truncf %w : tensor<64x64xf32, #rows> to tensor<64x64xf16, #rows> loc(#y)
      %c = arith.constant dense<0.0> : !product
      %a = ttg.local_alloc %h : (tensor<64x64xf16, #rows>) -> !factor loc(#y)
      %d = ttng.warp_group_dot %a, %a, %c : !factor * !factor -> !product loc(#y)
      tt.print "d" {hex = false, isSigned = array<i32: 0>} : %d : !product"""
    text = '#y = loc("y"("k.py":3:1))' + KERNEL.replace("// MORE", dot)
    assert "a dot's operand (w), 64x64xf16" in memory(text=text)


@pytest.mark.parametrize(("target", "loads"), [("hip:gfx942", 1), ("hip:gfx950", 0)])
def test_a_transposing_load_is_not_counted_as_a_plain_one(memory, target, loads):
    tile = "!ttg.memdesc<64x64xf16, #plain, #ttg.shared_memory, mutable>"
    unit = "version = 3, warpsPerCTA = [2, 2], instrShape = [32, 32, 8], isTransposed = true"
    parent = f"#ttg.amd_mfma<{{{unit}}}>"
    b = f"tensor<64x64xf16, #ttg.dot_op<{{opIdx = 1, parent = {parent}, kWidth = 4}}>>"
    text = f"""{KERNEL.partition("!factor")[0]}
      module attributes {{"ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 64 : i32,
                          ttg.target = "{target}"}} {{
        tt.func @k() -> {b} {{
          %tile = ttg.local_alloc : () -> {tile}
          %b = ttg.local_load %tile : {tile} -> {b}
          tt.return %b : {b}
        }}
      }}"""
    (buffer,) = json.loads(memory("k.ttgir", "--json", text=text))["buffers"]
    assert len(buffer["accesses"]) == loads


def test_what_the_compiler_drops_is_not_counted(memory):
    assert "Shared memory: 49152 bytes" in memory(text=KERNEL.replace("tt.store", "// tt.store"))


def test_tensor_memory_is_granted_in_powers_of_two(memory):
    text = KERNEL.replace("// MORE", ACCUMULATOR).replace("cuda:80", "cuda:100")
    found = json.loads(memory("k.ttgir", "--json", text=text))["tensor_memory"]
    assert (found["columns"], [each["columns"] for each in found["buffers"]]) == (128, [96])
    assert "Tensor memory: 128 columns, of the 512" in memory(text=text)


def test_buffers_in_half_the_rows_share_their_columns_at_the_peak(memory):
    half = ACCUMULATOR.replace("3x128x", "64x").replace("blockM = 128", "blockM = 64")
    both = half.replace("ttg.local_dealloc", f"{half.replace('%acc', '%other')} ttg.local_dealloc")
    text = KERNEL.replace("// MORE", both).replace("cuda:80", "cuda:100")
    found = json.loads(memory("k.ttgir", "--json", text=text))["tensor_memory"]
    assert (len(found["buffers"]), found["columns"], found["peak"]["columns"]) == (2, 32, 32)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("cuda:80", "xpu", "the allocator for xpu is not known"),
        (', ttg.target = "cuda:80"', "", "it has no ttg.target"),
        ("// MORE", "ttg.local_barrier", "a Triton before 3.9"),
        ("// MORE", "%z = tt.splat %i : i32 -> tensor<4xi32>", "the compiler has not finished"),
        ("// MORE", converted("%y", "#rows", "#down"), "the compiler has not finished"),
        ("// MORE", converted("%x", "#down", "#down"), "the compiler has not finished"),
        ("// MORE", converted("%x", "#down", OPERAND), "the compiler has not finished"),
        ("// MORE", UNFENCED_DOT, "the compiler has not finished"),
    ],
)
def test_an_estimate_says_why(memory, old, new, reason):
    output = memory(text=KERNEL.replace(old, new))
    assert "Shared memory: about " in output
    assert f"This is an estimate: {reason}" in output


@pytest.mark.parametrize(("size", "is_noted"), [(57344, False), (60000, True)])
def test_a_cache_entry_is_compared_with_its_record(memory, size, is_noted):
    Path("k.json").write_text(json.dumps({"shared": size, "triton_version": "3.6.0"}))
    assert (f"Triton 3.6.0 compiled this kernel and recorded {size}" in memory()) == is_noted


def test_a_folder_is_ranked(memory):
    Path("more.ttgir").write_text(KERNEL.replace("<3x", "<11x"))
    lines = memory(".").splitlines()
    assert [line.split()[-1] for line in lines[1:3]] == ["more.ttgir", "k.ttgir"]
    assert lines[-1] == "2 files, 1 over a limit"
    assert len(json.loads(memory(".", "--json"))["files"]) == 2


def test_a_picture_has_a_box_for_each_buffer(memory):
    memory("k.ttgir", "-o", "out.svg", text=KERNEL.replace('"x"', '"<x>"'))
    boxes = ElementTree.parse("out.svg").findall(".//{*}title/..")
    ring, scratch = ({name: int(box.get(name)) for name in ("y", "height")} for box in boxes)
    assert (scratch["y"] + scratch["height"], ring["height"]) == (ring["y"], 6 * scratch["height"])
    assert boxes[0][0].text == "48 KiB: 3 stages of a load (<x>), 64x64xf32, k.py:2"


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ([], "llvm.func @f()", "the module has no tt.func"),
        ([], 'tt.func @f() { tt.return } loc("k.py":2:1)', "k.ttgir:1:1: error: this is TTIR"),
        ([".", "-o", "out.svg"], KERNEL, "a picture is of one file"),
        (["k.ttgir", "-o", "k.ttgir"], KERNEL, "k.ttgir"),
        ([".", "-o", "k.ttgir"], KERNEL, "k.ttgir"),
    ],
)
def test_mistakes_are_named(memory, arguments, text, message):
    assert message in memory(*arguments, text=text, status=1)
    assert Path("k.ttgir").read_text() == text


def test_ttir_is_compiled_with_the_stages_asked_for(memory):
    pytest.importorskip("triton", reason=NO_TRITON)
    from examples.kernels.stages import ir_at

    ttir = ir_at("matmul", "sm90", Place("before", "convert-triton-to-tritongpu"))
    flags = ["k.ttgir", "--target", "cuda:90", "--num-stages"]
    assert "5 stages of a load" in memory(*flags, "5", text=ttir)
    assert "1 to 64 stages" in memory(*flags, "0", text=ttir, status=1)


@pytest.mark.parametrize(("pad", "is_misaligned"), [(1, True), (2, True), (4, False)])
def test_padding_that_misaligns_a_vector_is_named(memory, pad, is_misaligned):
    padded = f"#plain = #ttg.padded_shared<[64:+{pad}] {{order = [1, 0], shape = [64, 64]}}>"
    text = re.sub(r"#plain = .*", padded, KERNEL)
    assert ("pad by a multiple of 16 bytes" in " ".join(memory(text=text).split())) == is_misaligned
    (ring, _) = json.loads(memory("k.ttgir", "--json", text=text))["buffers"]
    assert ring["accesses"][0]["alignment"] == 4 * pad
    assert (ring["accesses"][0]["ways"] > 1) <= is_misaligned
