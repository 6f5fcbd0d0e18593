"""The passes as xDSL's patterns, and what their rewriter tells a listener."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)

import tritonx
from tritonx.dialects import math
from tritonx.pipeline.source import split_sections
from tritonx.transforms import layouts, pass_class
from tritonx.transforms.rewriting import tracing

ROOT = Path(__file__).parents[2]
KERNELS, LIT = ROOT / "examples/kernels", ROOT / "tests/filecheck"
LAYOUT = "tritongpu-remove-layout-conversions"


def state_of(op):
    blocks = [(block, block.args, block.arg_types) for r in op.regions for block in r.blocks]
    entries = {**op.properties, **op.attributes}
    results = (*op.results, *op.result_types)
    return (*op.operands,), results, entries, (*op.successors,), blocks, op.location, op.parent


def modules_in(path):
    for section in split_sections(path.read_text()):
        yield tritonx.parse(section.text, context=tritonx.new_context(allow_unregistered=True))


@pytest.mark.parametrize(
    ("passes", "path"),
    [
        (LAYOUT, KERNELS / "attention.ttgir"),
        (LAYOUT, LIT / "TritonGPU/RemoveLayoutConversions/clean-up.mlir"),
        (LAYOUT, LIT / "TritonGPU/RemoveLayoutConversions/hoist-into-branches.mlir"),
        (LAYOUT, LIT / "TritonGPU/RemoveLayoutConversions/hoist-above-widening.mlir"),
        (LAYOUT, LIT / "TritonGPU/RemoveLayoutConversions/hoist-dot-operands.mlir"),
        (
            "tritonintelgpu-remove-layout-conversions",
            LIT / "TritonIntelGPU/RemoveLayoutConversions/loop.mlir",
        ),
        ("tritongpu-canonicalize-loops", LIT / "TritonGPU/canonicalize-loops.mlir"),
        ("llvm-forward-insertvalue", LIT / "LLVMIR/forward-insertvalue.mlir"),
        ("tritongpu-lower-register-ops", LIT / "Conversion/lower-register-ops.mlir"),
        ("cse", LIT / "Transforms/cse.mlir"),
        ("symbol-dce", LIT / "Transforms/symbol-dce.mlir"),
        ("canonicalize", LIT / "Triton/canonicalize-pointers.mlir"),
        ("canonicalize", LIT / "TritonGPU/canonicalize-conversions.mlir"),
        ("canonicalize", LIT / "TritonGPU/canonicalize-warp-specialize.mlir"),
        *(
            ("canonicalize", LIT / f"{folder}/canonicalize.mlir")
            for folder in (
                "Dialect/Arith",
                "Dialect/ControlFlow",
                "Dialect/SCF",
                "Triton",
                "TritonGPU",
            )
        ),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_listener_hears_of_every_edit(passes, path):
    edits = 0
    for module in modules_in(path):
        before = {op: state_of(op) for op in module.walk()}
        placed, erased, changed = set(), set(), set()
        listener = PatternRewriterListener(
            operation_insertion_handler=[lambda op, placed=placed: placed.update(op.walk())],
            operation_removal_handler=[lambda op, erased=erased: erased.update(op.walk())],
            operation_modification_handler=[changed.add],
        )
        after = {op: state_of(op) for op in tritonx.run(module, passes, listener=listener).walk()}
        assert after.keys() - before.keys() <= placed
        assert before.keys() - after.keys() <= erased
        unheard = [op for op in before.keys() & after.keys() if op not in changed | placed]
        assert [op.name for op in unheard if before[op] != after[op]] == []
        edits += len(placed | erased | changed)
    assert edits


@dataclass(frozen=True)
class Silent(ModulePass):
    name = "silent"

    def apply(self, ctx, op):
        pass


def test_a_listener_is_not_left_unaware():
    with pytest.raises(tritonx.PassError, match="would not hear of silent"):
        tritonx.run(tritonx.parse(""), Silent(), listener=PatternRewriterListener())


def conversions(module):
    return sum(op.name == "ttg.convert_layout" for op in module.walk())


PATTERNS = (
    layouts.PropagateLayouts,
    layouts.Rematerialize,
    layouts.HoistAboveWidening,
    layouts.HoistIntoBranches,
    layouts.HoistToLoads,
)


@pytest.mark.parametrize("name", ["softmax.ttgir", "attention.ttgir"])
def test_the_layout_patterns_end_under_xdsls_walker(name):
    text = (KERNELS / name).read_text()
    for chosen in (*([each] for each in PATTERNS), PATTERNS):
        module = tritonx.parse(text)
        policy = layouts.RemoveLayoutConversionsPass().policy(module)
        patterns = [pattern(policy) for pattern in chosen]
        together = GreedyRewritePatternApplier([*patterns, layouts.CleanUpConversions()])
        PatternRewriteWalker(together if len(patterns) > 1 else patterns[0]).rewrite_module(module)
        tritonx.verify(module)
    assert conversions(module) < conversions(tritonx.parse(text)) / 2


def after_walkers(module_pass, module, own_pattern=None):
    for walker in module_pass.walkers(module):
        assert type(walker) is PatternRewriteWalker
        if own_pattern is not None:
            walker.pattern.rewrite_patterns.insert(0, own_pattern)
        walker.rewrite_module(module)
    tritonx.verify(module)
    return tritonx.to_text(module, locations=True)


SAMPLES = {
    LAYOUT: [KERNELS / "attention.ttgir", *LIT.glob("TritonGPU/RemoveLayoutConversions/*.mlir")],
    "tritonintelgpu-remove-layout-conversions": LIT.glob("TritonIntelGPU/RemoveLayout*/*.mlir"),
    "tritongpu-canonicalize-loops": [LIT / "TritonGPU/canonicalize-loops.mlir"],
    "llvm-forward-insertvalue": [
        KERNELS / "scan.llvm.mlir",
        LIT / "LLVMIR/forward-insertvalue.mlir",
    ],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_walkers_give_the_result_of_their_pass(name):
    module_pass, changed = pass_class(name)(), 0
    for path in SAMPLES[name]:
        for walked, passed in zip(modules_in(path), modules_in(path)):
            before = tritonx.to_text(passed, locations=True)
            after = tritonx.to_text(tritonx.run(passed, module_pass), locations=True)
            assert after_walkers(module_pass, walked) == after, path
            changed += before != after
    assert changed


class ExpToExp2(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if op.name == "math.exp":
            rewriter.replace(op, math.Exp2Op(op.operands[0]))


@pytest.mark.parametrize("dce", [False, True])
def test_a_hosts_pattern_runs_among_the_passs_own(dce):
    text, layout = (KERNELS / "softmax.ttgir").read_text(), layouts.RemoveLayoutConversionsPass()
    module, own = tritonx.parse(text), GreedyRewritePatternApplier([ExpToExp2()], dce_enabled=dce)
    result = after_walkers(layout, module, own)
    assert "math.exp " in text and "math.exp " not in result and "math.exp2" in result
    assert conversions(module) == conversions(tritonx.run(tritonx.parse(text), layout))


def test_the_decisions_are_traced_in_words():
    module, lines = tritonx.parse((KERNELS / "attention.ttgir").read_text()), []
    with tracing(module, lines.append) as counts:
        tritonx.run(module, LAYOUT)
    assert {"anchor", "tie", "slice", "cost", "refusal", "removal"} <= counts.keys()
    assert all(re.match(r"\S+:\d+:\d+: \w+: |#\w+ = ", line) for line in lines)
    assert not any(" at 0x" in line or "{blamed}" in line for line in lines)


class CheapConversions(layouts.RemoveLayoutConversionsPass):
    def policy(self, module):
        policy = super().policy(module)
        return replace(policy, costs=replace(policy.costs, convert_per_byte=1))


def test_a_changed_cost_changes_the_decision():
    text = """
    #a = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
    #b = #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
    module attributes {"ttg.num-warps" = 4 : i32} {
      tt.func @f(%x: f32) -> (tensor<512xf32, #a>, tensor<512xf32, #b>) {
        %xs = tt.splat %x : f32 -> tensor<512xf32, #a>
        %e = math.exp %xs : tensor<512xf32, #a>
        %c = ttg.convert_layout %e : tensor<512xf32, #a> -> tensor<512xf32, #b>
        tt.return %e, %c : tensor<512xf32, #a>, tensor<512xf32, #b>
      }
    }"""
    assert conversions(tritonx.run(tritonx.parse(text), LAYOUT)) == 0
    assert conversions(tritonx.run(tritonx.parse(text), CheapConversions())) == 1
