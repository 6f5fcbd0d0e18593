"""Each layer of the package imports only the layers before it, and the core stays light."""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import tritonx

PACKAGE = Path(tritonx.__file__).parent
KERNEL = Path(__file__).parents[1] / "examples/kernels/attention.ttgir"
LAYERS = (
    "processes linear ir dialects analysis transforms pipeline interpreter host api reports "
    "reduce tuning universe __init__ cli"
)
RANK = {name: rank for rank, name in enumerate(LAYERS.split())}
BY_NAME = re.compile(r'import_module\(\s*f?"([\w.]+)')
SUB_LAYERS = {
    "tritonx.ir": "text bridge definitions rewrite",
    "tritonx.dialects": "encodings arith tt ttg ttng amdg versions",
    "tritonx.transforms.layouts": "assignment engine phases triton intel search",
    "tritonx.host": "triton hook compiler",
}
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


@cache
def imports_of(path: Path) -> list[str]:
    return [*_imports_in(path), *BY_NAME.findall(path.read_text(encoding="utf-8"))]


def _imports_in(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def home_of(name: str) -> str:
    """The module of an imported name."""
    return name if name in FILES else name.rpartition(".")[0]


def layer_of(module: str) -> int:
    name = [*module.split("."), ""][1]
    return RANK.get(name, RANK["__init__"])


def test_layers_import_only_earlier_ones() -> None:
    upward = [
        f"{path.relative_to(PACKAGE)} imports {module}"
        for path in sorted(PACKAGE.rglob("*.py"))
        for module in imports_of(path)
        if module.split(".")[0] == "tritonx"
        and layer_of(module) > RANK[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    ]
    assert upward == []


def test_no_files_import_each_other() -> None:
    graph = {name: {*map(home_of, imports_of(path))} for name, path in FILES.items()}
    assert len([*TopologicalSorter(graph).static_order()]) >= len(graph)


@pytest.mark.parametrize("folder", sorted({name.rpartition(".")[0] for name in FILES} - {""}))
def test_the_parts_of_a_folder_have_an_order(folder: str) -> None:
    """No sub-folder or file imports one that imports it, however indirectly."""

    def part_of(module: str) -> str | None:
        is_inside = module.startswith(f"{folder}.")
        return module.removeprefix(f"{folder}.").partition(".")[0] if is_inside else None

    graph: dict[str, set[str]] = {}
    for name, path in FILES.items():
        if (part := part_of(name)) is not None:
            used = {part_of(home_of(module)) for module in imports_of(path)}
            graph.setdefault(part, set()).update(each for each in used if each and each != part)
    assert graph.keys() <= {*TopologicalSorter(graph).static_order()}
    if order := SUB_LAYERS.get(folder, "").split():
        upward = {part: graph[part] & {*order[order.index(part) :]} for part in order}
        assert {part: used for part, used in upward.items() if used} == {}


def test_linear_layouts_need_no_xdsl() -> None:
    modules = [module for path in PACKAGE.glob("linear/*.py") for module in imports_of(path)]
    assert [module for module in modules if module.startswith("xdsl")] == []


def modules_after(code: str) -> set[str]:
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_the_plugin_loads_only_its_tables() -> None:
    loaded = modules_after("import xdsl.universe; xdsl.universe.Universe.get_multiverse()")
    ours = {name for name in loaded if name.startswith("tritonx")}
    assert [
        name for name in ours if name.startswith(("tritonx.dialects.", "tritonx.transforms."))
    ] == []
    assert len(ours) <= 12


@pytest.fixture(scope="module")
def main_job_modules() -> set[str]:
    return modules_after(
        "import tritonx\n"
        f"module = tritonx.parse(open({str(KERNEL)!r}).read())\n"
        "tritonx.to_text(tritonx.run(module, 'tritongpu-remove-layout-conversions,cse'))"
    )


@pytest.mark.parametrize("name", ["triton", "numpy", "xdsl.dialects.arith", "xdsl.dialects.llvm"])
def test_the_main_job_does_not_load(name: str, main_job_modules: set[str]) -> None:
    assert name not in main_job_modules


def test_only_calling_check_needs_numpy() -> None:
    loaded = modules_after(
        "sys.modules['numpy'] = sys.modules['ml_dtypes'] = None\n"
        "from tritonx import *\n"
        "try: check(parse(''), parse(''))\n"
        "except ModuleNotFoundError as error: print(error)"
    )
    assert {"pip", "install"} < loaded


def test_only_searching_needs_the_extra_for_tuning(tmp_path: Path) -> None:
    loaded = modules_after(
        "sys.modules.update(numpy=None, tqdm=None, filelock=None)\n"
        "from tritonx.tuning import *\n"
        "import tritonx.cli.tune\n"
        f"try: tune({str(tmp_path / 'tuning.json')!r}).__enter__()\n"
        "except tritonx.Error as error: print(error)"
    )
    assert {"install", "filelock", "numpy", "tqdm"} <= loaded


def test_amds_scheduling_ops_do_not_load_the_llvm_dialect() -> None:
    loaded = modules_after("import tritonx; tritonx.parse('rocdl.s.barrier')")
    assert "xdsl.dialects.llvm" not in loaded
