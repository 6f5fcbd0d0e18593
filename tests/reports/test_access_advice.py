"""Widths are compared with Triton's code, and each edit is made in the kernel and compiled."""

import importlib.util
import re
import textwrap

import pytest

import tritonx
from tests.wheel import NO_TRITON

triton = pytest.importorskip("triton", reason=NO_TRITON)

from triton.compiler import ASTSource  # noqa: E402

from tritonx.cli.main import main  # noqa: E402
from tritonx.host.triton.installed import gpu_target  # noqa: E402
from tritonx.reports.explain.formatting import as_text  # noqa: E402

SOURCE = """import triton
import triton.language as tl


@triton.jit
def kernel(A, B, Index, n, m):
{}


@triton.jit(noinline=True)
def helper(A, B):
    r, c = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    tl.store(B + c * 64 + r, tl.load(A + r * 64 + c))
"""
COPY = "i, pid = tl.arange(0, 1024), tl.program_id(0)\n{}\ntl.store(B + i, x)"
ROWS = (
    "r, c = tl.arange(0, 32)[:, None], tl.arange(0, 64)[None, :]\n{}\ntl.store(B + r * 64 + c, x)"
)
PRODUCT = """
i, total = tl.arange(0, 128), tl.zeros((128, 128), tl.float32)
for at in range(n):
    a = tl.load(A + at * 16384 + i[:, None] * 128 + i[None, :])
    b = tl.load(B + at * 16384 + i[:, None] + i[None, :] * 128)
    total = tl.dot(a, b, total)
tl.store(Index + i[:, None] * 128 + i[None, :], total.to(tl.int8))
"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Compiles a kernel with this body. Its integers are unaligned, and its pointers aligned."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")

    def compiled(body, target="cuda:90", *, element="fp16", aligned=(0, 1, 2), ones=(), **options):
        path = tmp_path / f"k{len([*tmp_path.iterdir()])}.py"
        path.write_text(SOURCE.format(textwrap.indent(body, "    ")))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        types = dict.fromkeys("AB", f"*{element}") | {"Index": "*i32", "n": "i32", "m": "i32"}
        hints = {(index,): [["tt.divisibility", 16]] for index in aligned}
        types |= dict.fromkeys(ones, "constexpr")
        source = ASTSource(module.kernel, types, dict.fromkeys(ones, 1), hints)
        return triton.compile(source, gpu_target(target), options)

    return compiled


def bytes_in_ptx(kernel, instruction=r"ld\.global"):
    """Of the last such instruction."""
    found = re.findall(rf"\b{instruction}\S*?(?:\.v(\d))?\.[a-z]+(\d+)(x2)?\s", kernel.asm["ptx"])
    count, bits, is_pair = found[-1]
    return int(count or 1) * int(bits) * (2 if is_pair else 1) // 8


def last_load(kernel):
    return [each for each in tritonx.explain(kernel).accesses if "load" in each.op][-1]


@pytest.mark.parametrize(
    ("body", "cause", "names", "old", "edit"),
    [
        (COPY.format("x = tl.load(A + pid * n + i)"), "alignment", "n", "", "n = n // 8 * 8"),
        (COPY.format("x = tl.load(A + 2 * n + i)"), "alignment", "n", "", "n = n // 4 * 4"),
        (COPY.format("x = tl.load(A + i, i < m)"), "mask", "m", "", "m = m // 8 * 8"),
        (
            COPY.format("x = tl.load(A + i % n + n * (i // n) * 2)"),
            *("alignment", "n", "", "n = n // 8 * 8"),
        ),
        (
            ROWS.format("x = tl.load(A + r * n + c, r < m)"),
            *("alignment", "n", "", "n = n // 8 * 8"),
        ),
        (
            COPY.format("p, x = A + i, i * 0.0\nfor _ in range(m):\n x += tl.load(p)\n p += n"),
            *("alignment", "n", "", "n = n // 8 * 8"),
        ),
        (
            COPY.format("start = tl.load(Index)\nx = tl.load(A + start + i)"),
            *("alignment", "start", "start + i", "tl.multiple_of(start, 8)"),
        ),
        (
            ROWS.format("rows = tl.load(Index + r)\nx = tl.load(A + rows + c)"),
            *("alignment", "rows", "rows + c", "tl.multiple_of(rows, [8, 8])"),
        ),
        (
            COPY.format("j = i % 768 % 64\nx = tl.load(A + j + pid * 64)"),
            *("op", "j", "j + pid", "tl.max_contiguous(tl.multiple_of(j, 8), 8)"),
        ),
        (
            COPY.format("j = i % 768 // 64\nx = tl.load(A + j * 64 + i)"),
            *("op", "j", "j * 64", "tl.max_constancy(j, 8)"),
        ),
    ],
    ids=range(10),
)
def test_the_advised_code_gives_the_promised_width(build, body, cause, names, old, edit):
    found = last_load(kernel := build(body))
    assert (found.bytes, found.cause, found.names) == (bytes_in_ptx(kernel), cause, (names,))
    assert f"`{edit}`; compiled so, it moves 16 bytes" in found.advice
    edited = body.replace(old, old.replace(names, edit)) if old else f"{edit}\n{body}"
    assert bytes_in_ptx(build(edited)) == found.advised_bytes > found.bytes


def test_the_optimizer_is_named_where_it_widens_an_access(build):
    kernel = build(COPY.format("x = tl.load(A + pid * n + i)"))
    assert "`-triton-optimize` widens it to 16 bytes" in last_load(kernel).advice
    assert "`-triton-optimize` can" in tritonx.explain(kernel, compile=False).accesses[0].advice
    loaded = build(COPY.format("x = tl.load(A + tl.load(Index) + i)"))
    assert "triton-optimize" not in last_load(loaded).advice


def test_a_stride_of_one_an_aligned_tensor_and_a_padded_size_widen_a_load(build):
    def check(advice, before, after):
        assert advice in (found := last_load(before)).advice
        assert (bytes_in_ptx(before), bytes_in_ptx(after)) == (found.bytes, found.advised_bytes)

    strided = ROWS.format("x = tl.load(A + r * 64 + c * m)")
    check("so that `m` is 1", build(strided), build(strided, ones="m"))
    plain = COPY.format("x = tl.load(A + i)")
    check("a tensor for `A` that starts", build(plain, aligned=(1,)), build(plain))
    odd = COPY.format("x = tl.load(A + pid * 50257 + i)")
    check("pad it to a multiple of 8", build(odd), build(odd.replace("50257", "50264")))


def test_a_size_in_the_addresses_and_the_mask_is_named_once(build):
    found = last_load(build(COPY.format("x = tl.load(A + pid * 1001 + i, i < 1001)")))
    assert (found.reason.count("1001"), found.advice.count("1001")) == (1, 1)


@pytest.mark.parametrize(
    ("load", "cause", "reason"),
    [
        ("A + i * 3", "stride", "the stride is 3"),
        ("A + i + 1", "constant", "the constant 1 is not a multiple of 2"),
        ("A + pid * 3 + i", "constant", "the constant 3 is not a multiple of 2"),
        ("A + pid * 9 + i, i < 9", "constant", "the constant 9 is not a multiple of 2"),
        ("A + tl.load(Index + i)", "indirect", "the load at"),
        ("A + i, i <= n", "mask", "the comparison at"),
        ("A + tl.max_contiguous(i + pid * 1024, 2)", "hint", "promises only shorter runs"),
    ],
)
def test_no_advice_is_given_where_none_would_work(build, load, cause, reason):
    found = last_load(kernel := build(COPY.format(f"x = tl.load({load})")))
    assert (found.bytes, found.cause) == (bytes_in_ptx(kernel), cause)
    assert reason in found.reason
    assert (found.advice, found.advised_bytes) == ("nothing simple", None)


@pytest.mark.parametrize("target", ["cuda:80", "cuda:90"])
@pytest.mark.parametrize("element", ["fp16", "bf16", "fp32", "i32"])
def test_an_atomic_is_as_wide_as_its_instruction(build, target, element):
    body = "i = tl.arange(0, 1024)\ntl.atomic_add(B + i, tl.load(A + i), sem='relaxed')"
    kernel = build(body, target, element=element)
    atomic = tritonx.explain(kernel, compile=False).accesses[-1]
    is_emulated = (target, element) == ("cuda:80", "bf16")
    assert atomic.bytes == (2 if is_emulated else bytes_in_ptx(kernel, r"(?:atom|red)\.global"))
    assert atomic.cause == "atomic"


def test_amds_buffer_loads_are_followed_too(build):
    body = COPY.format("x = tl.load(A + pid * n + i)")
    found = last_load(kernel := build(body, "hip:gfx942"))
    assert (found.bytes, found.advised_bytes) == (2, 8)
    assert "_load_ushort" in kernel.asm["amdgcn"]
    assert "_load_dwordx2" in build(f"n = n // 4 * 4\n{body}", "hip:gfx942").asm["amdgcn"]


@pytest.mark.parametrize(
    ("hint", "is_idle"),
    [
        ("n = tl.multiple_of(n, 16)", True),
        ("tl.assume(n % 16 == 0)", True),
        ("i = tl.max_contiguous(i, 1024)", True),
        ("n = tl.multiple_of(n * m, 16)", False),
    ],
)
def test_a_hint_without_effect_is_named(build, hint, is_idle):
    kernel = build(COPY.format(f"{hint}\nx = tl.load(A + n + i)"))
    hints = [each for each in tritonx.explain(kernel, compile=False).hints if "no effect" in each]
    assert len(hints) == is_idle
    assert bytes_in_ptx(kernel) == (2 if is_idle else 16)


def test_waste_is_stated_only_for_a_known_stride(build):
    def hints(stride):
        kernel = build(COPY.format(f"x = tl.load(A + i * {stride})"))
        return " ".join(tritonx.explain(kernel, compile=False).hints)

    assert "uses about 6% of the bytes" in hints(64)
    assert "may be badly coalesced, depending on `n` at run time" in hints("n")


@pytest.mark.parametrize("element", ["fp8e4nv", "fp32"])
def test_an_operand_that_is_contiguous_along_k_is_copied_in_wide_pieces(build, element):
    def explained(body):
        report = tritonx.explain(kernel := build(body, element=element), compile=False)
        advice = {each.advice for each in (*report.staged, *report.accesses)} - {"none needed"}
        sizes = re.findall(r"cp\.async\.c.\.shared\.global .*?\], (\w+)", kernel.asm["ptx"])
        return advice, "ld.global" not in kernel.asm["ptx"] and {*sizes} == {"0x10"}

    along_n = PRODUCT.replace("i[:, None] + i[None, :] * 128", "i[:, None] * 128 + i[None, :]")
    (advice,), is_wide = explained(along_n)
    assert "keep this one transposed" in advice and not is_wide
    assert explained(PRODUCT) == (set(), True)


def test_spills_are_the_compilers_and_go_with_the_advised_warps(build, capsys, monkeypatch):
    body = "i = tl.arange(0, 8192)\nx = tl.load(A + i)\ntl.store(B + i, x / tl.sum(x))"
    monkeypatch.setenv("TRITON_DUMP_PTXAS_LOG", "1")
    kernel, log = build(body, element="fp32", num_warps=1), capsys.readouterr().out
    found = (report := tritonx.explain(kernel)).registers
    assert f"Used {found.count} registers" in log and f" {found.spilled_bytes} bytes spill" in log
    assert (found.why_estimated, found.programs_per_sm, found.limited_by) == (
        None,
        8,
        ["registers"],
    )
    assert found.live[0].registers >= 256
    assert "1. Each thread takes 255 of 255 registers, and spills" in as_text("k", report)
    build(body, element="fp32", num_warps=int(re.search(r"num_warps=(\d+)", found.advice)[1]))
    assert " 0 bytes spill stores" in capsys.readouterr().out
    estimated = as_text("k", tritonx.explain(kernel, compile=False))
    assert "takes about" in estimated and "this is an estimate" in estimated


def test_a_higher_limit_or_a_smaller_block_ends_the_spills(build):
    def registers(size, **options):
        body = f"i = tl.arange(0, {size})\nx = tl.load(A + i)\ntl.store(B + i, x / tl.sum(x))"
        kernel = build(body, element="fp32", **options)
        return tritonx.explain(tritonx.parse(kernel.asm["ttgir"])).registers

    assert registers(4096, maxnreg=32).advice.startswith("raise maxnreg, or make the blocks")
    assert (
        registers(4096, maxnreg=128).spilled_bytes == registers(512, maxnreg=32).spilled_bytes == 0
    )


def test_amds_registers_are_llvms(build):
    kernel = build(COPY.format("x = tl.load(A + i)"), "hip:gfx942")
    count = tritonx.explain(kernel).registers.count
    assert re.search(rf"\.vgpr_count: +{count}\b", kernel.asm["amdgcn"])


@pytest.mark.parametrize(
    ("target", "stages", "flags", "said"),
    [
        ("hip:gfx942", 3, [], r"Compiled with num_stages=(\d), it takes (\d+) bytes, which fits"),
        ("cuda:86", 4, [], r"Compiled with num_stages=(\d), it takes (\d+) bytes, which fits"),
        ("cuda:90", 5, ["--no-compile"], r"=(\d) in place of 5, .* (\d+) bytes, which should fit"),
        ("cuda:86", 4, ["--no-compile"], r"=(\d) in place of 4, .* (\d+) bytes, which should fit"),
        ("hip:gfx950", 3, ["--no-compile"], r"=(\d) in place of 3, .* (\d+) bytes, which should"),
        ("hip:gfx942", 2, ["--no-compile"], r"num_stages=(1), it would take about (\d+) bytes"),
    ],
)
def test_the_advised_stages_fit(build, tmp_path, capsys, target, stages, flags, said):
    if "950" in target and triton.__version__ < "3.9":
        pytest.skip("this Triton does not copy straight to shared memory on gfx950")
    element = "fp32" if "942" in target else "fp16"
    build(PRODUCT, target, element=element, num_stages=stages, num_warps=8)
    assert main(["memory", *map(str, tmp_path.glob("cache/*/kernel.ttgir")), *flags]) == 0
    advised, size = map(int, re.search(said, capsys.readouterr().out).groups())
    kernel = build(PRODUCT, target, element=element, num_stages=advised, num_warps=8)
    assert kernel.metadata.shared == pytest.approx(size, rel=0.001)


def test_the_advised_block_size_fits(build, capsys, tmp_path):
    build(PRODUCT, "cuda:86", num_stages=4)
    assert main(["memory", *map(str, tmp_path.glob("cache/*/kernel.ttgir"))]) == 0
    said = r"With 64 for each block size of 128, it would take about (\d+) bytes, which should"
    size = int(re.search(said, capsys.readouterr().out)[1])
    assert build(PRODUCT.replace("128", "64"), "cuda:86", num_stages=4).metadata.shared == size


def test_amds_chained_dots_get_only_figures_that_hold(build, tmp_path, capsys):
    chained = PRODUCT.replace(
        "tl.dot(a, b, total)", "tl.dot(tl.dot(q, a).to(tl.float16), b, total)"
    )
    body = f"q = tl.full((64, 64), n, tl.float16){chained}".replace("128", "64")
    build(body, "hip:gfx942", num_stages=4)
    for flags in ([], ["--no-compile"]):
        main(["memory", *map(str, tmp_path.glob("cache/*/kernel.ttgir")), *flags])
    figures = re.findall(r"num_stages=(\d).*? (\d+) bytes", capsys.readouterr().out)
    assert len(figures) == 2
    for stages, size in figures:
        assert build(body, "hip:gfx942", num_stages=int(stages)).metadata.shared == int(size)


def test_one_warp_needs_no_scratch_for_a_reduction(build, tmp_path, capsys):
    body = "tl.store(B, tl.sum(tl.load(A + tl.arange(0, 1024))))"
    build(body)
    main(["memory", *map(str, tmp_path.glob("cache/*/kernel.ttgir"))])
    assert "it would be 0 bytes; it needs none if each warp" in capsys.readouterr().out
    assert build(body, num_warps=1).metadata.shared == 0


def test_a_helpers_buffers_get_advice_under_its_name(build, tmp_path, capsys):
    build("helper(A, B)")
    assert main(["memory", *map(str, tmp_path.glob("cache/*/kernel.ttgir"))]) == 0
    assert re.search(r"Without the conversion at \S+, in helper, it", capsys.readouterr().out)
