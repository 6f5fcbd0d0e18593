"""-canonicalize, -cse and the loop clean-up on random programs."""

import re
from collections.abc import Callable

import pytest
import scalar_programs
from wheel import LAYOUT_PASS, NO_TRITON, fingerprint, run_triton
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, traits_def
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait

import tritonx
from tritonx.analysis.liveness import dead_ties

LOOP_PASS = "tritongpu-canonicalize-loops"
FROM_THE_C_LIBRARY = re.compile(r"math\.(exp|log|sin|cos|erf|tanh)")
"""Triton folds these with the C library that it runs on, so their last bit varies."""


def after(text: str, pipeline: str) -> str:
    module = tritonx.parse(text)
    tritonx.run(module, pipeline)
    return tritonx.to_text(module)


def assert_as_in_triton(text: str, pipeline: str) -> None:
    assert fingerprint(after(text, pipeline)) == fingerprint(run_triton(text, pipeline)), text


@pytest.mark.parametrize("pipeline", ["canonicalize", "cse"])
@pytest.mark.parametrize(
    "generate", [scalar_programs.arithmetic, scalar_programs.structured, scalar_programs.branching]
)
def test_result_is_tritons(generate: Callable[[int], str], pipeline: str) -> None:
    pytest.importorskip("triton", reason=NO_TRITON)
    for seed in range(80):
        if not FROM_THE_C_LIBRARY.search(text := generate(seed)):
            assert_as_in_triton(text, pipeline)


def test_identical_blocks_merge_in_the_layout_pass() -> None:
    pytest.importorskip("triton", reason=NO_TRITON)
    for text in map(scalar_programs.branching, range(60)):
        assert_as_in_triton(text, LAYOUT_PASS)


def test_one_run_of_the_loop_pass_is_enough() -> None:
    changed = 0
    for text in map(scalar_programs.structured, range(150)):
        once = after(text, LOOP_PASS)
        changed += once != tritonx.to_text(tritonx.parse(text))
        assert dead_ties(tritonx.parse(once)) == [], text
        assert after(once, LOOP_PASS) == once, text
        assert once.count("tt.store") == text.count("tt.store"), text
    assert changed > 50


class _Erase(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        rewriter.erase(op)


class _ErasesItself(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (_Erase(),)


@irdl_op_definition
class _VanishingOp(IRDLOperation):
    name = "mine.vanishing"
    traits = traits_def(_ErasesItself())


def test_canonicalize_runs_the_patterns_of_an_xdsl_op() -> None:
    module = ModuleOp([_VanishingOp()])
    tritonx.run(module, "canonicalize")
    assert list(module.ops) == []
