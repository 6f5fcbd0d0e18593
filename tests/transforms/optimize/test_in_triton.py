"""What the real compiler, and a real GPU, make of the rewritten kernels."""

import re

import pytest
from rewrite_cases import ELEMENTS, GRID, KERNELS, changed_cases, inputs, rewritten, sizes_for

triton = pytest.importorskip("triton")


def compiled(text, folder, target=None):
    (path := folder / "kernel.ttir").write_text(text)
    return triton.compile(str(path), target, {"num_warps": 1})


def test_the_fast_path_is_wide_and_the_original_keeps_its_layouts(tmp_path):
    def loads(kernel):
        text = kernel.asm["ttgir"]
        names = re.findall(r"tt\.load .*, (#\w+)>", text)
        return [re.search(rf"{name} = (.*)", text)[1] for name in names]

    hopper = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    stock = compiled(KERNELS["rows"], tmp_path, hopper)
    ours = compiled(rewritten("rows", "triton-optimize"), tmp_path, hopper)
    assert "ld.global.v2" in ours.asm["ptx"] and "ld.global.v2" not in stock.asm["ptx"]
    assert loads(ours)[1:] == loads(stock)


@pytest.mark.parametrize(("name", "pipeline"), changed_cases())
def test_real_builds_agree_at_edge_sizes(name, pipeline, tmp_path):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this needs a GPU")
    builds = [compiled(text, tmp_path) for text in (KERNELS[name], rewritten(name, pipeline))]
    for seed, sizes in enumerate(sizes_for(name)):
        x, outputs = torch.from_numpy(inputs(seed)).cuda(), torch.full((2, ELEMENTS), 7.0).cuda()
        for build, y in zip(builds, outputs):
            build[GRID, 1, 1](x, y, *sizes)
        torch.testing.assert_close(outputs[1], outputs[0], rtol=1e-5, atol=1e-6, equal_nan=True)
