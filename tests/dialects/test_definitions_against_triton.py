"""Our dialects against the definitions that Triton's wheel ships, and against its printer."""

import re
from pathlib import Path

import pytest
from wheel import NO_TRITON, run_triton

from tritonx.dialects import dialect_factories
from tritonx.pipeline.printing import print_module
from tritonx.pipeline.reading import parse_module

triton = pytest.importorskip("triton", reason=NO_TRITON)

FOLDERS = {"tt": "Triton", "ttg": "TritonGPU", "ttng": "TritonNvidiaGPU"}
SMALL_FOLDERS = {"tti": "TritonInstrument", "gluon": "Gluon"}
FILECHECK = Path(__file__).parents[1] / "filecheck"

OP = r'def\s+\w+\s*:\s*(?:TT\w*|Gluon)_Op<\s*"([\w.]+)"'
TYPE = r'def\s+\w+\s*:\s*\w+_?TypeDef<\s*"\w+",\s*"([\w.]+)"'
ATTRIBUTE = r'let mnemonic = "([\w.]+)"'
ENUM_ATTRIBUTE = r'\bEnumAttr<\s*\w+_Dialect,\s*\w+,\s*"([\w.]+)"'


def defined_names(dialect: str, *patterns: str) -> set[str]:
    folder = (
        Path(triton.__file__).parent
        / "include/triton/Dialect"
        / (FOLDERS | SMALL_FOLDERS)[dialect]
        / "IR"
    )
    text = "".join(path.read_text() for path in folder.glob("*.td"))
    return {f"{dialect}.{name}" for pattern in patterns for name in re.findall(pattern, text)}


@pytest.mark.parametrize("dialect", FOLDERS | SMALL_FOLDERS)
def test_every_op_is_defined(dialect: str):
    wanted = defined_names(dialect, OP)
    assert len(wanted) > (0 if dialect == "gluon" else 25)
    assert wanted - {op.name for op in dialect_factories()[dialect]().operations} == set()


@pytest.mark.parametrize("dialect", FOLDERS)
def test_every_type_and_attribute_is_defined(dialect: str):
    wanted = defined_names(dialect, TYPE, ATTRIBUTE, ENUM_ATTRIBUTE)
    assert len(wanted) > 2
    assert wanted - {each.name for each in dialect_factories()[dialect]().attributes} == set()


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("folder", ["Triton", "TritonGPU/amd"])
def test_triton_reads_what_we_print(folder: str, generic: bool):
    module = parse_module((FILECHECK / folder / "ops.mlir").read_text())
    theirs = run_triton(print_module(module, generic=generic))
    assert theirs.strip() == print_module(module).strip()
