"""From TTIR to layouts: random kernels against Triton, and what the passes refuse."""

import random

import pytest
from random_ttir import random_ttir
from wheel import NO_TRITON, run_triton

import tritonx
from tritonx.transforms.triton_to_tritongpu import ConvertTritonToTritonGPUPass

CONVERT = "convert-triton-to-tritongpu"
FOREIGN_USER = """tt.func @f(%x: tensor<32xf32>) -> tensor<32xf32> {
  %y = "other.op"(%x) : (tensor<32xf32>) -> tensor<32xf32>
  tt.return %y : tensor<32xf32>
}"""


@pytest.mark.parametrize("seed", range(30))
def test_a_random_kernel_gets_tritons_very_text(seed):
    pytest.importorskip("triton", reason=NO_TRITON)
    from triton._C.libtriton import passes

    text, choose = random_ttir(seed), random.Random(seed).choice
    target, lanes = choose([("cuda:80", 32), ("cuda:90", 32), ("hip:gfx942", 64)])
    options = target, choose([1, 4, 8]), lanes, choose([1, 1, 2])
    ours = [ConvertTritonToTritonGPUPass(*options), "tritongpu-coalesce"]
    theirs = [lambda pm: passes.ttir.add_convert_to_ttgpuir(pm, *options), "tritongpu-coalesce"]
    assert tritonx.to_text(tritonx.run(tritonx.parse(text), ours)) == run_triton(text, *theirs)


@pytest.mark.parametrize(
    ("text", "passes", "message"),
    [
        ("", CONVERT, "needs the option 'target'"),
        ("", f"{CONVERT}{{target=cuda:90 num-warps=3}}", "power of two for 'num-warps', found 3"),
        ("", f"{CONVERT}{{target=cuda:90 num-ctas=0}}", "power of two for 'num-ctas', found 0"),
        ("tt.func @f(%x: tensor<f32>) { tt.return }", f"{CONVERT}{{target=cuda:90}}", "rank above"),
        (FOREIGN_USER, f"{CONVERT}{{target=cuda:90}}", ":2:8: error: cannot convert 'other.op'"),
        (random_ttir(0), "tritongpu-coalesce", f"has no layout yet; run {CONVERT} first"),
    ],
    ids=["no target", "warps", "CTAs", "rank 0", "unknown op", "no layouts"],
)
def test_a_refusal_names_the_cause_and_changes_nothing(text, passes, message):
    module = tritonx.parse(text, context=tritonx.new_context(allow_unregistered=True))
    before = tritonx.to_text(module)
    with pytest.raises(tritonx.PassError, match=message):
        tritonx.run(module, passes)
    assert tritonx.to_text(module) == before


def test_source_remat_casts_around_an_unknown_op():
    module = tritonx.parse(FOREIGN_USER, context=tritonx.new_context(allow_unregistered=True))
    tritonx.run(module, f"{CONVERT}{{target=cuda:90 enable-source-remat}}")
    cast, unknown, conversion, _ = module.body.block.first_op.body.block.ops
    assert (cast.name, conversion.name) == (
        "builtin.unrealized_conversion_cast",
        "ttg.convert_layout",
    )
    assert str(unknown.operands[0].type) == str(unknown.results[0].type) == "tensor<32xf32>"


@pytest.mark.parametrize(("dim", "parts"), [(1, 2), (0, 1)])
def test_coalescing_a_slice_keeps_triton_35s_spelling_of_ctas(dim, parts):
    pointers = f"tensor<512x!tt.ptr<f32>, #ttg.slice<{{dim = {dim}, parent = #tile}}>>"
    text = f"""
    #tile = #ttg.blocked<{{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [4, 1],
      order = [1, 0], CTAsPerCGA = [2, 1], CTASplitNum = [2, 1], CTAOrder = [1, 0]}}>
    module attributes {{"ttg.num-ctas" = 2 : i32, "ttg.num-warps" = 4 : i32}} {{
      tt.func @f(%p: {pointers}) {{
        %0 = tt.load %p : {pointers}
        tt.return
      }}
    }}"""
    result = tritonx.to_text(tritonx.run(tritonx.parse(text), "tritongpu-coalesce"))
    assert f"order = [0], CTAsPerCGA = [2], CTASplitNum = [{parts}], CTAOrder = [0]" in result
    assert "CGALayout" not in result
