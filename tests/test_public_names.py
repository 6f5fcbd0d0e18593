"""Programs rely on these names. A release may add to them, and must not take any away."""

from importlib import import_module

import pytest

PUBLIC = {
    "tritonx": "Error ParseError PassError Position VerifyError check compile estimate explain "
    "inside_triton new_context optimized parse run to_text tune tuned verify",
    "tritonx.analysis.axis_info": "AxisInfo AxisInfoAnalysis",
    "tritonx.analysis.conversions": "ConversionKind conversion_kind",
    "tritonx.analysis.cost": "Estimate Part estimate",
    "tritonx.dialects.encodings": "AmdMfmaEncoding AmdWmmaEncoding BlockedEncoding CgaLayout "
    "DistributedEncoding DotOperandEncoding Encoding GenericLinearEncoding LinearEncoding "
    "MmaEncoding NvidiaMmaEncoding SliceEncoding elements_per_thread equivalent layout_of "
    "unique_elements_per_thread",
    "tritonx.dialects.layout_rules": "AnyLayout Elementwise LayoutRule SameLayout",
    "tritonx.interpreter": "CheckResult Difference Gap InterpreterError Observation Verdict check "
    "run_kernel",
    "tritonx.ir.constants": "DenseAttr float_attr int_attr",
    "tritonx.linear": "LayoutError LinearLayout",
    "tritonx.reports.explain": "Access Blame Explanation Layout Registers Report StagedChange "
    "explain",
    "tritonx.transforms": "PASS_NAMES pass_class",
    "tritonx.transforms.canonicalize_loops": "CanonicalizeLoopsPass RemoveDeadCarriedValues",
    "tritonx.transforms.forward_insertvalue": "FORWARDING_PATTERNS ForwardInsertValuePass",
    "tritonx.transforms.layouts": "CleanUpConversions CostModel HoistAboveWidening "
    "HoistIntoBranches HoistToLoads IntelRemoveLayoutConversionsPass Policy PropagateLayouts "
    "Refusal Rematerialize RemoveLayoutConversionsPass Slice TritonPolicy apply_layouts "
    "backward_slice phases",
    "tritonx.transforms.layouts.phases": "clean_up_control_flow clean_up_conversions "
    "detach_dead_iter_args in_rounds once propagate",
    "tritonx.transforms.rewriting": "RewritePass adopted is_tracing replace trace tracing",
    "tritonx.tuning": "Result Use format_results read_results record replay tune tuned",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_module_offers_just_its_public_names(name):
    module = import_module(name)
    assert set(module.__all__) == set(PUBLIC[name].split())
    assert all(hasattr(module, each) for each in module.__all__)
