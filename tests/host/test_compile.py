"""`tritonx.compile`, on the CPU: kernels are compiled for an explicit target and never launched."""

from dataclasses import dataclass, field

import pytest
from wheel import NO_TRITON
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i32
from xdsl.passes import ModulePass

import tritonx
from tritonx.dialects import tt
from tritonx.transforms.coalesce import CoalescePass

triton = pytest.importorskip("triton", reason=NO_TRITON)
pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")

POINTERS = "tensor<16x16x!tt.ptr<f16>>"


def kernel(body="%y = arith.addf %x, %x : tensor<16x16xf16>", name="f", arguments=""):
    """The body, which gives `%y` from `%x`, starts on line 7."""
    return f"""tt.func public @{name}(%p: !tt.ptr<f16> {{tt.divisibility = 16 : i32}}{arguments}) {{
  %r = tt.make_range {{start = 0 : i32, end = 256 : i32}} : tensor<256xi32>
  %o = tt.reshape %r : tensor<256xi32> -> tensor<16x16xi32>
  %s = tt.splat %p : !tt.ptr<f16> -> {POINTERS}
  %a = tt.addptr %s, %o : {POINTERS}, tensor<16x16xi32>
  %x = tt.load %a evictionPolicy = evict_last : {POINTERS}
  {body}
  tt.store %a, %y : {POINTERS}
  tt.return
}}
"""


DOT = """%zero = arith.constant dense<0.0> : tensor<16x16xf32>
  %d = tt.dot %x, %x, %zero : tensor<16x16xf16> * tensor<16x16xf16> -> tensor<16x16xf32>
  %y = arith.truncf %d : tensor<16x16xf32> to tensor<16x16xf16>"""


@pytest.fixture(autouse=True, scope="module")
def shared_cache(tmp_path_factory):
    with triton.knobs.cache.scope():
        triton.knobs.cache.dir = str(tmp_path_factory.mktemp("cache"))
        yield


def compiled(text, target="cuda:90", **options):
    return tritonx.compile(tritonx.parse(text, "k.ttir"), target, **options)["f"]


@dataclass(frozen=True)
class Look(ModulePass):
    name = "look"
    seen: list = field(default_factory=list)

    def apply(self, ctx, op):
        self.seen.append(tritonx.to_text(op))


def test_each_kernel_of_a_module_is_compiled_and_the_module_stays():
    helper = """tt.func private @twice(%x: tensor<16x16xf16>) -> tensor<16x16xf16> {
      %y = arith.addf %x, %x : tensor<16x16xf16>
      tt.return %y : tensor<16x16xf16>
    }
    func.func @host() {
      func.return
    }"""
    call = "%y = tt.call @twice(%x) : (tensor<16x16xf16>) -> tensor<16x16xf16>"
    module = tritonx.parse(helper + kernel(call, "double") + kernel(DOT, "square"))
    before = tritonx.to_text(module, locations=True)
    kernels = tritonx.compile(module, "cuda:80", num_warps=1)
    assert tritonx.to_text(module, locations=True) == before
    assert [*kernels] == [each.name for each in kernels.values()] == ["double", "square"]
    assert all(isinstance(each, triton.compiler.CompiledKernel) for each in kernels.values())
    assert "evict_last" in kernels["double"].asm["ptx"]
    assert "mma.sync" in kernels["square"].asm["ptx"]
    assert kernels["square"].metadata.num_warps == 1
    assert "tt.dot" in str(tritonx.explain(kernels["square"]))


def test_amd():
    assert compiled(kernel(), "hip:gfx942").asm["hsaco"]


def test_a_kernel_and_its_helper_may_be_made_of_xdsls_ops():
    helper = func.FuncOp("successor", ([i32], [i32]))
    with ImplicitBuilder(helper.body) as (number,):
        func.ReturnOp(arith.AddiOp(number, arith.ConstantOp(IntegerAttr(41, i32))))
    function = tt.FuncOp("f", [tt.PointerType(i32), i32])
    with ImplicitBuilder(function.body) as (pointer, number):
        tt.StoreOp(pointer, func.CallOp("successor", [number], [i32]).results[0])
        tt.ReturnOp()
    assert ", 41;" in tritonx.compile(ModuleOp([helper, function]), "cuda:90")["f"].asm["ptx"]
    assert [type(op) for op in helper.body.ops] == [arith.ConstantOp, arith.AddiOp, func.ReturnOp]


def test_the_launcher_is_told_each_arguments_type():
    descriptor = "%d: !tt.tensordesc<16x16xbf16>, %m: i32, %n: i32, %s0: i64, %s1: i64"
    found = compiled(kernel(arguments=f", %h: f16, {descriptor}, %l: i64, %q: !tt.ptr<f8E5M2>"))
    kinds = ["*fp16", "fp16", "tensordesc<bf16[16, 16]>", "i64", "*fp8e5"]
    assert [*found.src.signature.values()] == kinds


def test_finished_ttgir_gives_the_same_code():
    first = compiled(kernel(DOT), num_warps=2)
    second = compiled(first.asm["ttgir"])
    assert second.metadata.num_warps == 2
    assert second.asm["ptx"] == first.asm["ptx"]
    with pytest.raises(tritonx.Error, match=r"ttg\.num-warps = 2"):
        compiled(first.asm["ttgir"], num_warps=8)
    with pytest.raises(tritonx.Error, match="cuda:90"):
        compiled(first.asm["ttgir"], "cuda:80")


def test_ttir_may_state_its_warps():
    found = compiled(f'module attributes {{"ttg.num-warps" = 2 : i32}} {{\n{kernel()}}}')
    assert found.metadata.num_warps == 2


def test_a_second_compile_comes_from_the_cache(monkeypatch):
    first = compiled(kernel())
    monkeypatch.delattr("os.fork")
    assert compiled(kernel()).hash == first.hash


@pytest.mark.parametrize("options", [{}, {"passes": "cse", "before": "tritongpu-coalesce"}])
def test_our_passes_stand_in_for_tritons(options, monkeypatch):
    def refuse(*_):
        raise tritonx.PassError("it is ours", tritonx.Position("k.ttir", 1, 1))

    monkeypatch.setattr(CoalescePass, "rewrite", refuse)
    with pytest.raises(tritonx.Error, match="it is ours"):
        compiled(kernel(), num_warps=8, **options)


def test_the_callers_passes_run_in_the_callers_process():
    compiled(kernel(DOT), passes=(late := Look()))
    assert "#ttg.nvidia_mma" in late.seen[0]


def test_a_pass_may_stand_among_tritons():
    compiled(kernel(DOT), passes=(early := Look()), before="convert-triton-to-tritongpu")
    assert "#ttg" not in early.seen[0]


def test_an_overridden_stage_is_obeyed(tmp_path):
    ptx = compiled(kernel()).asm["ptx"].replace("evict_last", "evict_first")
    (override := tmp_path / "f.ptx").write_text(ptx)
    assert compiled(kernel(), ir_override=str(override)).kernel != compiled(kernel()).kernel


def test_an_abort_is_an_error_at_the_line_that_causes_it():
    module = tritonx.parse(kernel(DOT), "k.ttir")
    tritonx.run(module, "convert-triton-to-tritongpu{target=cuda:90}")  # The dot is left unready.
    with pytest.raises(tritonx.Error, match=r"^k\.ttir:8:.*tt\.dot"):
        tritonx.compile(module, "cuda:90")


ASSEMBLY = """%y = tt.elementwise_inline_asm "nonsense $0, $1;"
    {constraints = "=h,h", packed_element = 1 : i32, pure = true} %x
    : tensor<16x16xf16> -> tensor<16x16xf16>"""


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (kernel("%y = math.tanh %x : tensor<16x16xf16>"), {}, r"k\.ttir:7:.*tanh"),
        (kernel(ASSEMBLY), {}, r"k\.ttir:7:.*ptxas.*nonsense"),
        (kernel(), {"num_wraps": 4}, "did you mean 'num_warps'"),
        (kernel(), {"num_warps": 3}, "power of 2"),
        (kernel(), {"extern_libs": {"libdevice": "missing.bc"}}, "No such file"),
        (kernel(arguments=", %t: tensor<4xf32>"), {}, r"k\.ttir:1:.*launched.*tensor<4xf32>"),
        (kernel(arguments=", %d: !tt.tensordesc<16x16xf16>"), {}, "shape and i64 strides"),
        ("tt.func @f(%x: i32) -> i32 {\n tt.return %x : i32\n}", {}, "make @f private"),
        (kernel(name="f.1"), {}, "letters, digits"),
        (kernel().replace("public", "private"), {}, "expected a kernel"),
    ],
    ids=[
        "lowering",
        "ptxas",
        "option",
        "value",
        "library",
        "argument",
        "descriptor",
        "result",
        "name",
        "none",
    ],
)
def test_what_cannot_be_compiled_is_an_error(text, options, message, capfd):
    with pytest.raises(tritonx.Error, match=message):
        compiled(text, **options)
    assert capfd.readouterr() == ("", "")


def test_an_op_without_a_location_is_quoted():
    function = tt.FuncOp("f", [tt.PointerType(i32)])
    with ImplicitBuilder(function.body) as (pointer,):
        tt.StoreOp(pointer, tt.ExternElementwiseOp("nowhere", [pointer], i32).result)
        tt.ReturnOp()
    with pytest.raises(tritonx.Error, match=r"(?s)^<f>:\d+:.*nowhere.*\^"):
        tritonx.compile(ModuleOp([function]), "cuda:90")


def test_an_op_of_the_host_must_be_lowered_first():
    text = kernel('%y = "nn.gelu"(%x) : (tensor<16x16xf16>) -> tensor<16x16xf16>')
    module = tritonx.parse(text, "k.ttir", context=tritonx.new_context(allow_unregistered=True))
    with pytest.raises(tritonx.Error, match=r"^k\.ttir:7:.*nn\.gelu"):
        tritonx.compile(module, "cuda:90")
