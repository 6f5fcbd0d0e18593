"""Each kind of advice is followed: `EDITED` makes the advised edit, and Triton compiles again."""

import re

import pytest

import tritonx
from tests.wheel import NO_TRITON

triton = pytest.importorskip("triton", reason=NO_TRITON)

import triton.language as tl  # noqa: E402
from triton.compiler import ASTSource  # noqa: E402
from triton.experimental import gluon  # noqa: E402
from triton.experimental.gluon import language as gl  # noqa: E402
from triton.experimental.gluon._runtime import GluonASTSource  # noqa: E402

from examples.kernels.stages import StopCompile  # noqa: E402
from tritonx.host.hook.blocks import Rewrite  # noqa: E402
from tritonx.host.hook.inside import rewriting  # noqa: E402
from tritonx.host.triton.installed import gpu_target  # noqa: E402
from tritonx.reports.explain.report import report_on  # noqa: E402

COSTLY = ("shared", "warp", "round-trip")


def source_of(kernel, edited=False, **types):
    """All arguments but `n` are multiples of 16."""
    signature = dict.fromkeys("AB", "*fp16") | {"n": "i32", "EDITED": "constexpr"} | types
    aligned = {(index,): [["tt.divisibility", 16]] for index in (0, 1)}
    source = GluonASTSource if kernel.is_gluon() else ASTSource
    return source(kernel, signature, {"EDITED": edited}, aligned)


def changes(source, target="cuda:90", kinds=COSTLY, *, in_loop=False, **options):
    def stop(text, _):
        raise StopCompile(text)

    with pytest.raises(StopCompile) as stopped, rewriting(Rewrite("stop", stop, None)):
        triton.compile(source, gpu_target(target), options)
    report = report_on(tritonx.parse(str(stopped.value)), with_hints=False)
    found = (*report, *report.staged)
    return [each for each in found if each.kind in kinds and each.loop_depth >= in_loop]


def advised_warps(change):
    return int(re.search(r"num_warps=(\d+)", change.advice)[1])


@triton.jit
def tile(ROWS: tl.constexpr = 64, COLUMNS: tl.constexpr = 64):
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def shifted_copy(A, B, n, EDITED: tl.constexpr):
    if EDITED:
        n = n // 8 * 8
    tl.store(B + n + tl.arange(0, 1024), tl.load(A + tl.arange(0, 1024)))


@triton.jit
def scaled_columns(A, B, n, EDITED: tl.constexpr):
    pointers = A + tl.arange(0, 512)[None, :]
    if EDITED:
        pointers = tl.broadcast_to(pointers, (16, 512))
    tl.store(B + tile(16, 512), tl.load(B + tile(16, 512)) * tl.load(pointers))


@triton.jit
def backward(A, B, n, EDITED: tl.constexpr):
    k, dv = tl.load(B + tile()), tl.zeros((64, 64), tl.float32)
    for step in range(n):
        q = tl.load(A + step * 4096 + tile())
        if EDITED:
            dv += tl.dot(tl.exp(tl.dot(k, tl.trans(q))).to(q.dtype), q)
        else:
            dv += tl.dot(tl.trans(tl.exp(tl.dot(q, tl.trans(k))).to(q.dtype)), q)
    tl.store(B + tile(), dv)


@triton.jit
def product_as_b(A, B, n, EDITED: tl.constexpr):
    k, total = tl.load(B + tile()), tl.zeros((64, 64), tl.float32)
    for step in range(n):
        q = tl.load(A + step * 4096 + tile())
        if EDITED:
            total += tl.dot(tl.exp(tl.dot(tl.trans(k), tl.trans(q))).to(q.dtype), tl.trans(q))
        else:
            total += tl.dot(q, tl.exp(tl.dot(q, k)).to(q.dtype))
    tl.store(B + tile(), tl.trans(total) if EDITED else total)


@triton.jit
def scaled_operand(A, B, n, EDITED: tl.constexpr):
    total = tl.zeros((64, 64), tl.float32)
    for step in range(n):
        a, b = tl.load(A + step * 4096 + tile()), tl.load(B + step * 4096 + tile())
        if EDITED:
            total += tl.dot(a, b) * n
        else:
            total += tl.dot((a * n).to(a.dtype), b)
    tl.store(B + tile(), total)


@triton.jit
def chain(A, B, n, EDITED: tl.constexpr):
    q, total = tl.load(B + tile()), tl.zeros((64, 64), tl.float32)
    for step in range(n):
        k = tl.load(A + step * 4096 + tile())
        total += tl.dot(tl.exp(tl.dot(q, k)).to(k.dtype), k)
    tl.store(B + tile(), total)


@triton.jit
def shifted_operand(A, B, n, EDITED: tl.constexpr):
    b, total = tl.load(B + tile()), tl.zeros((64, 64), tl.float32)
    if EDITED:
        n = n // 8 * 8
    for step in range(n):
        total += tl.dot(tl.load(A + step * n + tile()), b)
    tl.store(B + tile(), total)


@triton.jit
def copy(A, B, n, EDITED: tl.constexpr):
    offsets = tl.arange(0, 512 if EDITED else 1024)
    tl.store(B + offsets, tl.load(A + offsets))


@triton.jit
def scaled_rows(A, B, n, EDITED: tl.constexpr):
    scales = tl.load(A + tl.arange(0, 256))
    tl.store(B + tile(256, 16), tl.load(B + tile(256, 16)) * scales[:, None])


@triton.jit
def looked_up_rows(A, B, n, EDITED: tl.constexpr):
    """The indices reach their conversion through another, between equal layouts."""
    rows = tl.load(A + tl.arange(0, 128))
    tl.store(B + tile(128, 32), tl.load(B + rows[:, None] * 32 + tl.arange(0, 32)[None, :]))


@triton.jit
def operand_of_two_dots(A, B, n, EDITED: tl.constexpr):
    b, total = tl.load(B + tile()), tl.zeros((64, 64), tl.float32)
    for step in range(n):
        a = tl.load(A + step * 4096 + tile())
        total += tl.dot(tl.dot(a, b).to(a.dtype), a)
        total += tl.dot(tl.load(B + step * 4096 + tile()), b)
    tl.store(B + tile(), total)


@gluon.jit
def gluon_copy(A, B, n, EDITED: gl.constexpr):
    wide: gl.constexpr = gl.BlockedLayout([4], [32], [4], [0])
    narrow: gl.constexpr = gl.BlockedLayout([1], [32], [4], [0])
    values = gl.load(A + gl.arange(0, 512, wide))
    if EDITED:
        gl.store(B + gl.arange(0, 512, wide), values)
    else:
        gl.store(B + gl.arange(0, 512, narrow), gl.convert_layout(values, narrow))


@gluon.jit
def gluon_buffered_copy(A, B, n, EDITED: gl.constexpr):
    wide: gl.constexpr = gl.BlockedLayout([4], [32], [4], [0])
    narrow: gl.constexpr = gl.BlockedLayout([1], [32], [4], [0])
    buffer = gl.allocate_shared_memory(gl.float16, [512], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    values = gl.load(A + gl.arange(0, 512, wide)) * 2
    if EDITED:
        gl.store(B + gl.arange(0, 512, wide), values)
    else:
        buffer.store(values)
        gl.store(B + gl.arange(0, 512, narrow), buffer.load(narrow))


@pytest.mark.parametrize(
    ("kernel", "target", "in_loop", "advice"),
    [
        (shifted_copy, "cuda:90", False, "n = n // 8 * 8"),
        (shifted_copy, "hip:gfx942", False, "n = n // 4 * 4"),
        (scaled_columns, "cuda:90", False, "broadcast the pointers"),
        (backward, "cuda:90", True, "compute the value transposed"),
        (product_as_b, "cuda:90", True, "with the value computed transposed as its operand A"),
        (scaled_operand, "cuda:80", True, "give the tile to the dot as it is loaded"),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:12]),
)
def test_the_edit_removes_the_change(kernel, target, in_loop, advice):
    (change,) = changes(source_of(kernel), target, in_loop=in_loop)
    assert advice in change.advice
    assert not changes(source_of(kernel, edited=True), target, in_loop=in_loop)


@pytest.mark.parametrize(
    ("source", "target", "in_loop"),
    [
        (source_of(copy, B="*fp32"), "cuda:90", False),
        (source_of(scaled_rows), "cuda:90", False),
        (source_of(looked_up_rows, A="*i64"), "cuda:90", False),
        (source_of(chain), "hip:gfx942", True),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_the_advised_number_of_warps_removes_the_change(source, target, in_loop):
    (change,) = changes(source, target, in_loop=in_loop)
    assert not changes(source, target, in_loop=in_loop, num_warps=advised_warps(change))


def test_a_smaller_block_does_as_well_as_more_warps():
    (change,) = changes(source_of(copy, B="*fp32"))
    assert "make the block 2 times smaller" in change.advice
    assert not changes(source_of(copy, edited=True, B="*fp32"))


def test_narrower_operands_need_no_shuffles():
    (change,) = changes(source_of(chain, A="*fp32", B="*fp32"), "cuda:80", in_loop=True)
    assert "16-bit operands" in change.advice
    assert not changes(source_of(chain), "cuda:80", in_loop=True)


def test_a_load_is_pipelined_once_it_is_aligned_and_has_stages():
    def loads(edited, stages):
        source = source_of(shifted_operand, edited)
        return changes(source, kinds=("load", "pipelined-load"), in_loop=True, num_stages=stages)

    assert "n = n // 8 * 8" in loads(False, 3)[0].advice
    assert "num_stages" in loads(True, 1)[0].advice
    assert [each.kind for each in loads(True, 3)] == ["pipelined-load"]


def test_more_stages_are_not_advised_for_a_load_that_the_pipeliner_left_out():
    loads = changes(source_of(operand_of_two_dots), "hip:gfx942", ("load",), in_loop=True)
    assert {each.advice for each in loads} == {
        "nothing simple: Triton pipelines this loop, but leaves this load out"
    }


@pytest.mark.parametrize(
    ("kernel", "advice"),
    [(gluon_copy, "drop the convert_layout"), (gluon_buffered_copy, "drop the buffer")],
)
def test_a_compiled_gluon_kernel_leaves_the_layouts_to_its_author(
    kernel, advice, tmp_path, monkeypatch
):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))  # A cached kernel has its old places.

    def explained(edited):
        report = tritonx.explain(triton.compile(source_of(kernel, edited), gpu_target("cuda:90")))
        return [*report, *report.staged]

    (change,) = explained(edited=False)
    assert advice in change.advice
    assert change.location.file == __file__
    assert not explained(edited=True)
