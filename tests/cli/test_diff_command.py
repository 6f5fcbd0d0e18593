"""`tritonx diff` on files, folders, pipelines and logs."""

import json
from pathlib import Path

import pytest

from tritonx.cli import main

KERNELS = Path(__file__).parents[2] / "examples/kernels"
LAYOUT_PASS = "tritongpu-remove-layout-conversions"


def copy(name="copy", aligned=("x", "y"), line=3, warps=1, size=256, extra=""):
    """A kernel that loads on one line of Python and stores on the next."""
    hint = {each: "{tt.divisibility = 16 : i32}" * (each in aligned) for each in "xy"}
    layout = f"sizePerThread = [8], threadsPerWarp = [32], warpsPerCTA = [{warps}], order = [0]"
    return f"""
    !i = tensor<{size}xi32, #ttg.blocked<{{{layout}}}>>
    !p = tensor<{size}x!tt.ptr<f16>, #ttg.blocked<{{{layout}}}>>
    module attributes {{"ttg.num-warps" = {warps} : i32, ttg.target = "cuda:90"}} {{
      tt.func public @{name}(%x: !tt.ptr<f16> {hint["x"]}, %y: !tt.ptr<f16> {hint["y"]}) {{
        %r = tt.make_range {{start = 0 : i32, end = {size} : i32}} : !i
        %xs = tt.splat %x : !tt.ptr<f16> -> !p
        %ys = tt.splat %y : !tt.ptr<f16> -> !p
        %from = tt.addptr %xs, %r : !p, !i
        %to = tt.addptr %ys, %r : !p, !i
        %v = tt.load %from : !p loc("k.py":{line}:1)
        tt.store %to, %v : !p loc("k.py":{line + 1}:1)
        {extra}
        tt.return
      }}
    }}
    """


def log(*steps):
    """Each step is a pass and the module that it gets."""
    banner = "// -----// IR Dump Before Some ({}) ('builtin.module' operation) //----- //"
    return "".join(f"{banner.format(name)}\n{module}\n" for name, module in steps)


@pytest.fixture
def diff(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRITONX_TRACEBACK", raising=False)

    def run(*arguments, **files):
        for name, text in files.items():
            (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return main.main(["diff", *map(str, arguments)]), *capsys.readouterr()

    return run


def changes(out):
    kernels = json.loads(out)["kernels"]
    fields = ("aspect", "location", "before", "after")
    return [tuple(map(change.get, fields)) for each in kernels for change in each["changes"]]


def test_names_and_moved_lines_are_no_change(diff):
    moved = copy(line=4).replace("%from", "%source")
    assert diff("a", "b", a=copy(), b=moved) == (0, "no change in 1 kernel\n", "")


def test_a_narrower_access_is_named_by_its_line(diff):
    status, out, _ = diff("a", "b", "--json", a=copy(), b=copy(aligned="x", line=4))
    assert status == 1
    assert changes(out) == [("access", "k.py:5:1", "16 bytes at a time", "2 bytes at a time")]
    assert "access: store of 256xf16: 16 bytes at a time -> 2 bytes at a time" in diff("a", "b")[1]


def test_a_change_that_no_figure_shows_still_counts(diff):
    status, out, _ = diff("a", "b", a=copy(), b=copy(extra="%id = tt.get_program_id x : i32"))
    assert status == 1 and "ops: +1 tt.get_program_id" in out


def test_a_pipeline_s_gain_comes_largest_first(diff):
    status, out, _ = diff(KERNELS / "attention.ttgir", "-p", "cse", "-p", LAYOUT_PASS, "--json")
    (kernel,) = json.loads(out)["kernels"]
    assert (
        status == 1 and kernel["after"]["estimated_cycles"] < kernel["before"]["estimated_cycles"]
    )
    assert kernel["changes"][0]["aspect"] == "conversion"
    assert kernel["changes"][0]["cycles"] == min(each["cycles"] for each in kernel["changes"])
    assert diff(KERNELS / "softmax.ttgir", "-p", "cse", "-p", "cse")[0] == 0


def test_pipelining_and_shared_memory(diff):
    out = diff(KERNELS / "attention.ttgir", KERNELS / "attention.final.ttgir", "--json")[1]
    found = {aspect: after for aspect, _, _, after in changes(out) if after}
    assert found["pipelining"].endswith("buffers by ttg.async_copy_global_to_local")
    assert found["shared memory"] == "24 KiB"


def test_a_dot_that_leaves_the_tensor_cores(diff):
    kernel = """
    !a = tensor<16x16xf16, #ttg.dot_op<{opIdx = 0, parent = #c WIDTH}>>
    !b = tensor<16x16xf16, #ttg.dot_op<{opIdx = 1, parent = #c WIDTH}>>
    !c = tensor<16x16xf32, #c>
    module attributes {"ttg.num-warps" = 1 : i32, ttg.target = "cuda:80"} {
      tt.func @f(%a: !a, %b: !b, %c: !c) -> !c {
        %d = tt.dot %a, %b, %c : !a * !b -> !c
        tt.return %d : !c
      }
    }"""
    mma = "nvidia_mma<{versionMajor = 2, warpsPerCTA = [1, 1], instrShape = [16, 8]}>"
    sizes = "sizePerThread = [1, 1], threadsPerWarp = [4, 8], warpsPerCTA = [1, 1]"
    first = f"#c = #ttg.{mma}" + kernel.replace("WIDTH", ", kWidth = 2")
    second = f"#c = #ttg.blocked<{{{sizes}, order = [1, 0]}}>" + kernel.replace("WIDTH", "")
    out = diff("a", "b", a=first, b=second)[1]
    assert "tt.dot, 16x8 instructions, 1x1 warps -> tt.dot on scalar units, 1x1 warps" in out


def test_the_builds_of_two_caches_are_paired_by_their_settings(diff):
    files = {
        "old/1/copy.ttgir": copy(warps=1),
        "old/2/copy.ttgir": copy(warps=2, size=512),
        "old/3/gone.ttgir": copy("gone"),
        "new/4/copy.ttgir": copy(warps=2, size=512, aligned="y"),
        "new/5/copy.ttgir": copy(warps=1),
    }
    status, out, _ = diff("old", "new", **files)
    assert status == 1 and out.startswith("@copy: old/2/copy.ttgir -> new/4/copy.ttgir\n")
    assert out.endswith("@gone is only in old/3/gone.ttgir\n\n2 of 3 kernels changed\n")


def test_every_kind_of_file_in_a_folder_counts(diff):
    files = {f"{side}/a.ttgir": copy() for side in ("old", "new")}
    files |= {"old/b.mlir": copy("b"), "new/b.mlir": copy("b", aligned="x")}
    files |= {"old/a.ttir": "is not read, as its TTGIR is there"}
    status, out, _ = diff("old", "new", **files)
    assert status == 1 and out.endswith("1 of 2 kernels changed\n")


def test_passes_on_ttir_get_the_ttir_of_a_cache(diff):
    files = {"c/k.ttgir": copy(), "c/k.ttir": (KERNELS / "row_sums.ttir").read_text()}
    convert = "convert-triton-to-tritongpu{target=cuda:90}"
    status, out, _ = diff("c", "-p", convert, "-p", f"{convert},tritongpu-coalesce", **files)
    assert status == 1 and "c/k.ttir" in out and "k.ttgir" not in out


def test_only_two_files_are_paired_whatever_their_kernels_are_called(diff):
    out = diff("old", "new", **{"old/a.ttgir": copy("a"), "new/b.ttgir": copy("b")})[1]
    assert "@a is only in" in out and "@b is only in" in out
    assert "only in" not in diff("old/a.ttgir", "new/b.ttgir")[1]


def test_a_compile_that_dies_is_a_change(diff):
    dumps = log(("convert-scf-to-cf", copy()), ("lower", copy()))
    whole = dumps + log(("cse", "llvm.func @copy() {\n  llvm.return\n}"))
    status, out, _ = diff("a", "b", a=whole, b=dumps + "LLVM ERROR: no luck\n")
    assert status == 1 and "stopped in: no pass -> lower" in out
    status, out, _ = diff("a", "b", b=log(("one", copy()), ("two", copy()))[:-99])
    assert status == 1 and "stopped in: no pass -> two" in out


def test_a_bad_file_costs_only_itself(diff):
    files = {"old/a.ttgir": copy(), "new/a.ttgir": copy(aligned=""), "new/b.ttgir": "module {"}
    status, out, err = diff("old", "new", **files)
    assert status == 2 and "2 bytes" in out and err.startswith("new/b.ttgir:1:")


def test_logs_part_at_the_pass_that_changes_only_one(diff):
    same, wider, other = copy(), copy(warps=2), copy(warps=4)
    early = copy(extra="%id = tt.get_program_id x : i32")
    first = log(("cse", early), ("new", same), ("cse", same), ("plan", wider), ("end", wider))
    second = log(("cse", same), ("plan", same), ("end", other))
    status, out, _ = diff("a", "b", a=first, b=second)
    assert status == 1 and "differ in the IR after cse:2, at a:" in out and "warps: 2 -> 4" in out
    assert diff("a", "a")[:2] == (0, "no change in 1 kernel\n")


def test_logs_that_differ_only_on_the_way(diff):
    first = log(("one", copy()), ("two", copy(warps=2)), ("end", copy()))
    status, out, _ = diff("a", "b", a=first, b=log(("one", copy()), ("end", copy())))
    assert status == 0 and "after one" in out and "but end alike" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a"], "expected two files"),
        (["a", "missing"], "cannot read missing"),
        (["a", "empty"], "the file is empty"),
        (["a", "."], "there is no .ttir or .ttgir or .mlir file"),
        (["a", "-p", "no-such-pass"], "unknown pass"),
        (["log", "-p", "cse"], "is a log of dumps"),
        (["-", "-"], "standard input"),
    ],
)
def test_refusals(diff, arguments, words):
    status, out, err = diff(*arguments, a=copy(), empty="", log=log(("cse", copy())))
    assert (status, out) == (2, "") and words in err
