"""Textual pipelines, and what `tritonx.run` does around each pass."""

import gc
from dataclasses import dataclass

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline

import tritonx
from tritonx.pipeline.pass_lists import NestedPass, name_of, parse_pipeline
from tritonx.transforms import PASS_NAMES, XDSL_NAMES, pass_class
from tritonx.transforms.cse import CSEPass
from tritonx.universe import UNIVERSE

LAYOUT = "tritongpu-remove-layout-conversions"
INTEL = "tritonintelgpu-remove-layout-conversions"
KERNEL = """tt.func @f(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
  %c = arith.addi %a, %a : i32
  %d = arith.muli %b, %c : i32
  tt.return %d : i32
}"""


@pytest.mark.parametrize(
    "text",
    [
        "cse,canonicalize",
        " builtin.module( cse , canonicalize{} ) ",
        "any(triton-cse,triton-canonicalize)",
        "builtin.module(tt.func(cse),tt.func(),any(canonicalize))",
    ],
)
def test_spellings_of_one_pipeline(text: str) -> None:
    assert [*map(name_of, parse_pipeline(text))] == ["cse", "canonicalize"]


def test_nesting_gives_paths() -> None:
    cse = pass_class("cse")()
    found = parse_pipeline("builtin.module(builtin.module(tt.func(cse), cse), cse)")
    outer = ("builtin.module",)
    assert found == [NestedPass((*outer, "tt.func"), cse), NestedPass(outer, cse), cse]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("slice-through-loops", {"slice_through_loops": True}),
        ("slice_through_loops=0", {"slice_through_loops": False}),
        (
            " max-backward-remat-iterations='7'  slice-through-loops=true ",
            {"slice_through_loops": True, "max_backward_remat_iterations": 7},
        ),
    ],
)
def test_options(options: str, expected: dict[str, object]) -> None:
    assert parse_pipeline(f"{INTEL}{{{options}}}") == [pass_class(INTEL)(**expected)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("csee", "unknown pass 'csee'; did you mean 'cse'?"),
        ("cse{fast}", "cse has no option 'fast'; it takes none"),
        ("canonicalize{speed=3}", "no option 'speed'; it takes older-triton, top-down"),
        ("canonicalize{test-convergence}", "tritonx supports only test-convergence=false"),
        ("canonicalize{max-iterations=0}", "max-iterations must be at least 1"),
        ("canonicalize{region-simplify=on}", "expected one of disabled, normal, aggressive"),
        (f"{LAYOUT}{{disable-remat}}", "did you mean 'disable-remat-splitting'?"),
        (f"{LAYOUT}{{disable-remat-splitting=2}}", "expected true or false"),
        (f"{INTEL}{{max-backward-remat-iterations=x}}", "expected an integer"),
        ("builtin.module(cse", "expected ')' to close 'builtin.module('"),
        ("cse)", "expected ',' at ')'"),
        ("cse,,cse", "expected a pass name at ',cse'"),
        ("tt.func(symbol-dce)", "symbol-dce runs on a module, not on tt.func"),
    ],
)
def test_mistakes(text: str, message: str) -> None:
    with pytest.raises(tritonx.PassError) as raised:
        parse_pipeline(text)
    assert message in raised.value.message


@pytest.mark.parametrize("name", PASS_NAMES)
def test_each_pass_has_its_registered_name(name: str) -> None:
    assert name_of(pass_class(name)()) == name
    assert issubclass(UNIVERSE.all_passes[XDSL_NAMES[name]](), pass_class(name))


@dataclass(frozen=True)
class SinkFirstOp(ModulePass):
    name = "sink-first-op"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _, _, first, _, user, _ = op.walk()
        first.detach()
        assert user.parent is not None
        user.parent.insert_op_after(first, user)


def test_a_pass_that_breaks_the_module_is_named() -> None:
    with pytest.raises(tritonx.VerifyError) as raised:
        tritonx.run(tritonx.parse(KERNEL, "k.mlir"), [SinkFirstOp(), "cse"])
    assert raised.value.position == tritonx.Position("k.mlir", 4, 8)
    assert raised.value.message.startswith("sink-first-op left invalid IR: arith.muli")
    assert gc.isenabled()


def test_a_mistake_in_the_pipeline_leaves_the_module_alone() -> None:
    module = tritonx.parse(KERNEL)
    with pytest.raises(tritonx.PassError):
        tritonx.run(module, "cse,nothing")
    assert tritonx.to_text(module).count("arith.addi") == 2
    assert tritonx.to_text(tritonx.run(module, "cse")).count("arith.addi") == 1


def test_a_paused_collector_stays_paused() -> None:
    gc.disable()
    try:
        tritonx.to_text(tritonx.run(tritonx.parse(KERNEL), "cse"))
        assert not gc.isenabled()
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "passes", [CSEPass, [CSEPass], PassPipeline((CSEPass(),)), ["", PassPipeline((CSEPass(),))]]
)
def test_classes_and_xdsls_pipelines_run(passes) -> None:
    assert tritonx.to_text(tritonx.run(tritonx.parse(KERNEL), passes)).count("arith.addi") == 1


@pytest.mark.parametrize(
    "passes", [None, 3, b"cse", [print], int, NestedPass, PassPipeline((CSEPass(),), print)]
)
def test_what_cannot_run_is_a_pass_error(passes) -> None:
    with pytest.raises(tritonx.PassError):
        tritonx.run(tritonx.parse(KERNEL), passes)
    with pytest.raises(tritonx.PassError, match="expected"), tritonx.inside_triton(passes):
        pass


def test_an_unknown_name_has_no_class() -> None:
    with pytest.raises(tritonx.PassError, match="did you mean 'cse'"):
        pass_class("csee")
