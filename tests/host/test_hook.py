"""`inside_triton`, on the CPU: kernels are compiled for an explicit target and never launched."""

import importlib
import re
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from wheel import LAYOUT_PASS, NO_TRITON, run_triton
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

import tritonx
from tritonx import inside_triton
from tritonx.host.hook.digest import pipeline_digest
from tritonx.host.triton.installed import parse_kernel, print_kernel

triton = pytest.importorskip("triton", reason=NO_TRITON)
tl = triton.language
libdevice = importlib.import_module("triton.language.extra.libdevice")
TARGET = triton.backends.compiler.GPUTarget("cuda", 90, 32)

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")


@dataclass(frozen=True)
class Stamp(ModulePass):
    name = "stamp"
    text: str = "here"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        earlier = op.attributes.get("stamp.text", StringAttr(""))
        assert isinstance(earlier, StringAttr)
        op.attributes["stamp.text"] = StringAttr(earlier.data + self.text)


def double(pointer):
    pointers = pointer + tl.arange(0, 128)
    tl.store(pointers, tl.load(pointers) * 2)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path: Path) -> Iterator[None]:
    with triton.knobs.cache.scope():
        triton.knobs.cache.dir = str(tmp_path / "cache")
        yield


def compile_double():
    source = triton.compiler.ASTSource(triton.jit(double), {"pointer": "*fp32"})
    return triton.compile(source, target=TARGET)


def compile_under(pipeline):
    with inside_triton(pipeline):
        return compile_double()


def test_a_users_pass_edits_the_kernel_and_line_information_survives():
    stock, stamped = compile_double(), compile_under([Stamp()])
    assert 'stamp.text = "here"' in stamped.asm["ttgir"]
    assert "stamp.text" not in stock.asm["ttgir"]
    assert stamped.asm["ptx"] == stock.asm["ptx"]
    assert "test_hook.py" in stamped.asm["ptx"]


def test_each_pipeline_has_its_own_entry_on_disk():
    pipelines = ["cse", "cse,canonicalize", [Stamp("a")], [Stamp("b")]]
    hashes = [compile_under(pipeline).hash for pipeline in pipelines]
    assert len({compile_double().hash, *hashes}) == len(pipelines) + 1
    assert [compile_under(pipeline).hash for pipeline in pipelines] == hashes


def test_each_pipeline_has_its_own_entry_in_memory(monkeypatch: pytest.MonkeyPatch):
    no_gpu = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: TARGET,
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", no_gpu)
    kernel = triton.jit(double)

    def warm_up():
        return kernel.warmup(triton.MockTensor(tl.float32), grid=(1,))

    stock = warm_up()
    with inside_triton([Stamp()]):
        stamped = warm_up()
        assert warm_up() is stamped
    assert "stamp.text" in stamped.asm["ttgir"]
    assert warm_up() is stock


@pytest.mark.parametrize("edited", ["my_pass.py", "my_patterns.py"])
def test_editing_a_pass_or_what_it_imports_changes_the_key(
    edited: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
):
    (tmp_path / "my_patterns.py").write_text("def rewrite(op): pass\n")
    (tmp_path / "my_pass.py").write_text(
        "from xdsl.passes import ModulePass\n"
        "from my_patterns import rewrite\n"
        "class Mine(ModulePass):\n"
        "    name = 'mine'\n"
        "    def apply(self, ctx, op): rewrite(op)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def key_in_a_new_session() -> str:
        try:
            return compile_under([importlib.import_module("my_pass").Mine()]).hash
        finally:
            del sys.modules["my_pass"], sys.modules["my_patterns"]

    before = key_in_a_new_session()
    assert key_in_a_new_session() == before
    with (tmp_path / edited).open("a") as file:
        file.write("LIMIT = 2\n")
    assert key_in_a_new_session() != before


def test_a_pass_that_closes_over_variables_is_never_taken_from_the_cache():
    def make_pass(text: str) -> ModulePass:
        class Closure(ModulePass):
            name = "closure"

            def apply(self, ctx: Context, op: ModuleOp) -> None:
                Stamp(text).apply(ctx, op)

        return Closure()

    for text in ("first", "second"):
        assert f'stamp.text = "{text}"' in compile_under([make_pass(text)]).asm["ttgir"]


def test_blocks_nest_and_the_outer_pipeline_runs_first():
    alone = compile_under([Stamp("inner")])
    with inside_triton([Stamp("outer ")]):
        assert 'stamp.text = "outer inner"' in compile_under([Stamp("inner")]).asm["ttgir"]
        assert 'stamp.text = "outer "' in compile_double().asm["ttgir"]
    assert compile_under([Stamp("inner")]).hash == alone.hash


def test_an_earlier_hook_runs_and_is_restored_after_an_error(monkeypatch: pytest.MonkeyPatch):
    seen = []

    def earlier(backend=None, stages=None, options=None, language=None, capability=None):
        seen.append(capability)
        return "key", "hash"

    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", earlier)
    before = compile_double().hash
    seen.clear()
    with pytest.raises(KeyError), inside_triton("cse"):
        compile_double()
        raise KeyError
    assert TARGET.arch in seen
    assert triton.knobs.runtime.add_stages_inspection_hook is earlier
    assert compile_double().hash == before


@pytest.mark.parametrize(("version", "changes_layout"), [("3.6.0", False), ("3.9.0", True)])
def test_no_broadcast_changes_layout_for_a_triton_that_forbids_it(
    version: str, changes_layout: bool, monkeypatch: pytest.MonkeyPatch
):
    if not triton.__version__.startswith("3.9."):
        pytest.skip("the example is IR of Triton 3.9")
    monkeypatch.setattr(triton, "__version__", version)
    path = Path(__file__).parents[2] / "examples/kernels/softmax.ttgir"
    text = run_triton(print_kernel(tritonx.run(parse_kernel(path.read_text(), ""), LAYOUT_PASS)))
    layouts = re.findall(r"tt.broadcast .*(#\w+)> -> .*(#\w+)>", text)
    assert any(source != result for source, result in layouts) == changes_layout
    assert "tritonx" not in text


def test_a_bad_pipeline_is_refused_before_anything_is_compiled():
    with pytest.raises(tritonx.PassError, match="no-such-pass"), inside_triton("no-such-pass"):
        pass
    assert triton.knobs.runtime.add_stages_inspection_hook is None


def test_a_missing_or_old_triton_is_a_clear_error(monkeypatch: pytest.MonkeyPatch):
    monkeypatch.setattr(triton, "__version__", "3.5.1")
    with pytest.raises(tritonx.PassError, match=r"not 3\.5\.1"), inside_triton("cse"):
        pass
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(tritonx.PassError, match="needs the `triton`"), inside_triton("cse"):
        pass


def test_the_key_reads_only_the_users_python_files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch):
    checkout = {name: ModuleType(name) for name in ("triton.editable", "my_extension")}
    for module, file in zip(checkout.values(), ("editable.py", "my_extension.so")):
        module.__file__ = str(tmp_path / file)
        Path(module.__file__).write_text("not the pass's own source")
        monkeypatch.setitem(globals(), module.__name__, module)
    before = pipeline_digest([Stamp()])
    for module in checkout.values():
        Path(module.__file__).write_text("rebuilt")
    assert pipeline_digest([Stamp()]) == before


@dataclass(frozen=True)
class Holder(ModulePass):
    name = "holder"
    held: object = None

    def apply(self, ctx, op):
        pass


class Settings:
    def __init__(self, factor):
        self.factor = factor


@pytest.mark.parametrize(
    "make", [Settings, lambda n: lambda: n, lambda n: np.eye(1, 2000, 1000 + n)]
)
def test_the_key_tells_fields_apart_that_print_alike(make):
    assert len({pipeline_digest([Holder(make(n))]) for n in range(4)}) == 4


def test_the_key_follows_the_source_of_a_function_in_a_field(tmp_path, monkeypatch):
    (file := tmp_path / "my_rule.py").write_text("import functools\n@functools.cache\ndef f(): 1")
    monkeypatch.syspath_prepend(tmp_path)
    passes = [Holder((importlib.import_module("my_rule").f, Settings(1)))]
    before = pipeline_digest(passes)
    assert pipeline_digest(passes) == before
    file.write_text(file.read_text() + "0")
    assert pipeline_digest(passes) != before


def test_a_function_from_an_archive_gives_a_new_key_each_time(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "rules.zip", "w") as archive:
        archive.writestr("zipped_rule.py", "def f(): 1")
    monkeypatch.syspath_prepend(tmp_path / "rules.zip")
    passes = [Holder(importlib.import_module("zipped_rule").f)]
    assert pipeline_digest(passes) != pipeline_digest(passes)


def exponential(pointer):
    pointers = pointer + tl.arange(0, 128)
    tl.store(pointers, libdevice.exp(tl.load(pointers)))


def test_optimized_approximates_only_with_fast_math():
    def ttgir():
        source = triton.compiler.ASTSource(triton.jit(exponential), {"pointer": "*fp32"})
        return triton.compile(source, target=TARGET).asm["ttgir"]

    with tritonx.optimized():
        assert "__nv_expf" in ttgir()
    with tritonx.optimized(fast_math=True):
        assert "__nv_expf" not in ttgir()
    assert "__nv_expf" in ttgir()


def read_back(rows, out, width, stride):
    """With a stride of 1, each thread of Triton's own build reads only what it has written."""
    row, i = rows + tl.program_id(0) * width, tl.arange(0, 512)
    tl.store(row + i, i)
    tl.store(out + i * stride, tl.load(row + i * stride))


def test_optimized_orders_the_accesses_that_one_thread_no_longer_makes():
    def ptx():
        signature = {"rows": "*i32", "out": "*i32", "width": "i32", "stride": "i32"}
        aligned = {(0,): [["tt.divisibility", 16]]}
        source = triton.compiler.ASTSource(triton.jit(read_back), signature, attrs=aligned)
        return triton.compile(source, target=TARGET).asm["ptx"]

    assert "bar.sync" not in ptx()
    with tritonx.optimized():
        assert re.search(r"(?s)st\.global\.v4((?!ld\.global).)*bar\.sync", ptx())


def copy(source, target, size):
    i = tl.program_id(0) * 512 + tl.arange(0, 512)
    tl.store(target + i, tl.load(source + i, i < size), i < size)


def test_optimized_adds_no_barrier_where_only_a_mask_goes():
    signature = {"source": "*i32", "target": "*i32", "size": "i32"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in (0, 1)}
    with tritonx.optimized():
        source = triton.compiler.ASTSource(triton.jit(copy), signature, attrs=aligned)
        ptx = triton.compile(source, target=TARGET).asm["ptx"]
    assert "st.global.v4" in ptx and "bar.sync" not in ptx
