"""On the example kernels, tritonx gives what the Triton wheel gives."""

from pathlib import Path

import pytest
from wheel import LAYOUT_PASS, NO_TRITON, run_triton

import tritonx

triton = pytest.importorskip("triton", reason=NO_TRITON)
if not triton.__version__.startswith("3.9."):
    pytest.skip("the layout pass follows Triton 3.9", allow_module_level=True)

from benchmarks.parity import difference  # noqa: E402
from benchmarks.stand_in import final_ttgir, verdict  # noqa: E402
from examples.kernels import regenerate  # noqa: E402
from examples.kernels.stages import KERNELS, TARGETS  # noqa: E402

each_file = pytest.mark.parametrize(
    "path", sorted(regenerate.FOLDER.glob("*.ttgir")), ids=lambda path: path.name
)


@each_file
def test_printing_gives_the_text_that_triton_wrote(path: Path):
    text = path.read_text()
    assert tritonx.to_text(tritonx.parse(text)).strip() == run_triton(text).strip()


@each_file
@pytest.mark.parametrize("name", [LAYOUT_PASS, "cse"])
def test_pass_gives_tritons_module(path: Path, name: str):
    assert difference(path.read_text(), name) is None


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_standing_in_for_the_layout_pass_changes_no_kernel(kernel: str, target: str):
    assert verdict(*final_ttgir(kernel, target)) != "DIFFERENT"


def test_the_ir_beside_the_kernels_is_what_triton_makes_of_them():
    for name, text in regenerate.generate().items():
        assert (regenerate.FOLDER / name).read_text() == text, f"regenerate {name}"
