"""The llvm, nvvm and nvg dialects print what the wheel prints."""

from pathlib import Path

import pytest
from wheel import NO_TRITON, run_triton

import tritonx

ROOT = Path(__file__).parents[2]
FILES = [
    "tests/filecheck/LLVMIR/ops.mlir",
    "tests/filecheck/LLVMIR/NVVM/ops.mlir",
    "examples/kernels/scan.llvm.mlir",
]


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("generic", [False, True])
def test_triton_reads_our_text_as_the_same_module(file, generic):
    pytest.importorskip("triton", reason=NO_TRITON)
    text = (ROOT / file).read_text()
    ours = tritonx.to_text(tritonx.parse(text), generic=generic)
    assert (run_triton(ours) if generic else ours).strip() == run_triton(text).strip()
