"""Where in the pipeline a block's passes run, and which compiles get them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from wheel import LAYOUT_PASS, NO_TRITON
from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.passes import ModulePass

import tritonx
from tritonx import inside_triton
from tritonx.host.hook import inside as hook
from tritonx.host.hook.blocks import Rewrite
from tritonx.host.triton.installed import gpu_target

triton = pytest.importorskip("triton", reason=NO_TRITON)
tl = triton.language
SM90 = gpu_target("cuda:90")

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")


@dataclass(frozen=True)
class Note(ModulePass):
    """Appends its text to an attribute of the module, with the number of conversions there."""

    name = "note"
    text: str = "n"

    def apply(self, ctx, op):
        count = sum(each.name == "ttg.convert_layout" for each in op.walk())
        earlier = op.attributes.get("my.notes", ())
        op.attributes["my.notes"] = ArrayAttr([*earlier, StringAttr(f"{self.text}{count}")])


def notes(kernel):
    module = tritonx.parse(kernel.asm["ttgir"])
    return " ".join(note.data for note in module.attributes.get("my.notes", ()))


def double(pointer):
    pointers = pointer + tl.arange(0, 1024)
    tl.store(pointers, tl.load(pointers) * 2)


@pytest.fixture(autouse=True)
def no_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: SM90,
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)


@pytest.fixture
def warm_up():
    kernel = triton.jit(double)
    return lambda **options: kernel.warmup(triton.MockTensor(tl.float32), grid=(1,), **options)


@pytest.mark.parametrize("target", ["cuda:90", "hip:gfx942"])
def test_passes_run_before_after_and_in_place_of_tritons(target):
    aligned = {(0,): [["tt.divisibility", 16]]}
    source = triton.compiler.ASTSource(triton.jit(double), {"pointer": "*fp32"}, attrs=aligned)
    with (
        inside_triton(Note("last")),
        inside_triton(Note("after"), after="tritongpu-coalesce"),
        inside_triton(Note("before"), before="tritongpu-coalesce"),
        inside_triton(Note("instead"), replace=LAYOUT_PASS, occurrence=1),
        inside_triton(Note("second"), after=LAYOUT_PASS, occurrence=2),
        inside_triton(Note("ttir"), before="inline"),
        inside_triton(Note("each"), after="symbol-dce"),
    ):
        kernel = triton.compile(source, target=gpu_target(target))
    assert notes(kernel) == "ttir0 each0 before0 after4 instead4 second0 each0 last0"


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (
            {"before": "coalesce"},
            r"cuda:90 has no 'coalesce'(?s:.*)inline(?s:.*)tritongpu-coalesce",
        ),
        ({"after": "tritongpu-coalesce", "occurrence": 2}, "no run 2 of 'tritongpu-coalesce'"),
        ({"before": "cse", "after": "cse"}, "only one of"),
        ({"occurrence": 1}, "needs one of"),
        ({"before": "cse", "occurrence": 0}, "1 or more"),
    ],
)
def test_a_place_that_does_not_exist(place, message, warm_up):
    with pytest.raises(tritonx.PassError, match=message), inside_triton("cse", **place):
        warm_up()


def test_an_asynchronous_compile_gets_the_pipeline_of_its_request(warm_up):
    gate = threading.Event()
    with ThreadPoolExecutor(1) as pool, triton.AsyncCompileMode(pool):
        pool.submit(gate.wait, 60)
        pending = [warm_up()]
        with inside_triton(Note("a")):
            pending.append(warm_up())
        with inside_triton(Note("b")):
            pending.append(warm_up())
            gate.set()
            assert [notes(each.result()) for each in pending] == ["", "a0", "b0"]
    with inside_triton(Note("a")):
        assert notes(warm_up()) == "a0"
    assert notes(warm_up()) == ""


def test_blocks_of_two_threads_overlap_without_mixing(warm_up):
    all_inside = threading.Barrier(3, timeout=60)

    def compile_under(text):
        with inside_triton(Note(text)):
            all_inside.wait()
            kernel = warm_up()
            all_inside.wait()
        return notes(kernel)

    with ThreadPoolExecutor(2) as pool:
        results = pool.map(compile_under, "ab")
        all_inside.wait()
        meanwhile = notes(warm_up())
        all_inside.wait()
    assert [*results, meanwhile, notes(warm_up())] == ["a0", "b0", "", ""]


def test_the_main_threads_block_extends_to_the_threads_started_in_it(warm_up, monkeypatch):
    monkeypatch.setattr(threading, "main_thread", threading.current_thread)
    with ThreadPoolExecutor(1) as earlier, ThreadPoolExecutor(1) as later:
        earlier.submit(int)
        with inside_triton(Note()):
            assert notes(later.submit(warm_up).result()) == "n0"
            assert notes(earlier.submit(warm_up).result()) == ""
        assert notes(later.submit(warm_up).result()) == ""


def test_autotuning_is_kept_apart_in_memory_and_on_disk():
    timings = iter([1, 2, 2, 1])

    def tuner():
        configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
        decorate = triton.autotune(
            configs, [], do_bench=lambda *_, **__: [next(timings)], cache_results=True
        )
        return decorate(triton.jit(double))

    def choice(kernel):
        return kernel.run(triton.MockTensor(tl.float32), grid=(1,), warmup=True).metadata.num_warps

    first = tuner()
    for kernel in (first, first, tuner()):
        assert choice(kernel) == 1
        with inside_triton("cse"):
            assert choice(kernel) == 2


def test_ir_from_a_file_gets_a_warning_even_when_it_is_cached(warm_up, tmp_path):
    path = tmp_path / "k.ttgir"
    path.write_text(warm_up().asm["ttgir"])
    for build in 2 * [lambda: triton.compile(str(path))] + [lambda: warm_up(ir_override=str(path))]:
        with inside_triton(Note()), pytest.warns(match="not applied to double: its ttgir is taken"):
            assert notes(build()) == ""


def test_a_binary_from_a_file_gets_a_warning(warm_up, tmp_path):
    path = tmp_path / "k.cubin"
    path.write_bytes(warm_up(num_warps=1).asm["cubin"])
    with inside_triton(Note()), pytest.warns(match="its binary is taken from a file"):
        warm_up(ir_override=str(path))


def test_an_overridden_ttir_still_gets_the_later_passes(warm_up, tmp_path, recwarn):
    path = tmp_path / "k.ttir"
    path.write_text(warm_up().asm["ttir"])
    with inside_triton(Note()):
        assert notes(warm_up(ir_override=str(path))) == "n0"
    assert not [each for each in recwarn if "tritonx" in str(each.message)]


def test_a_ttir_file_skips_the_first_stage_with_a_warning(warm_up, tmp_path):
    path = tmp_path / "k.ttir"
    path.write_text(warm_up().asm["ttir"])
    with inside_triton(Note(), before="inline"), pytest.warns(match="no 'inline' follows"):
        assert notes(triton.compile(str(path))) == ""


def test_ir_that_we_cannot_parse_is_a_clear_error(warm_up, monkeypatch):
    parse = hook.parse_kernel
    monkeypatch.setattr(
        hook, "parse_kernel", lambda text, name: parse(text.replace("tt.load", "new.load"), name)
    )
    with pytest.raises(tritonx.PassError, match=r"cannot read.*'new'"), inside_triton("cse"):
        warm_up()


def test_only_a_block_that_edits_kernels_leaves_the_ordinary_cache(warm_up):
    ordinary = warm_up().hash
    for rewrite in (Rewrite("a", replace=lambda *_: None), Rewrite("b", lambda *_: None)):
        with hook.rewriting(rewrite):
            assert (warm_up().hash == ordinary) == (rewrite.edit is None)
