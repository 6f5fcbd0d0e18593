"""Programs rely on these names. A release may add to them, and must not take any away."""

from importlib import import_module

import pytest

PUBLIC = {
    "tritonx": "Error ParseError PassError Position VerifyError check explain inside_triton "
    "new_context parse run to_text verify",
    "tritonx.analysis.conversions": "ConversionKind conversion_kind",
    "tritonx.dialects.encodings": "AmdMfmaEncoding AmdWmmaEncoding BlockedEncoding CgaLayout "
    "DistributedEncoding DotOperandEncoding Encoding GenericLinearEncoding LinearEncoding "
    "MmaEncoding NvidiaMmaEncoding SliceEncoding elements_per_thread equivalent layout_of "
    "unique_elements_per_thread",
    "tritonx.dialects.layout_rules": "AnyLayout Elementwise LayoutRule SameLayout",
    "tritonx.interpreter": "CheckResult Difference Gap InterpreterError Observation Verdict check "
    "run_kernel",
    "tritonx.ir.constants": "DenseAttr float_attr int_attr",
    "tritonx.linear": "LayoutError LinearLayout",
    "tritonx.reports.explain": "Blame Explanation Layout explain",
    "tritonx.transforms": "PASS_NAMES pass_class",
    "tritonx.transforms.layouts": "IntelRemoveLayoutConversionsPass Refusal "
    "RemoveLayoutConversionsPass Slice backward_slice",
    "tritonx.transforms.rewriting": "replace",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_module_offers_its_public_names(name):
    module = import_module(name)
    assert set(module.__all__) >= set(PUBLIC[name].split())
    assert all(hasattr(module, each) for each in module.__all__)
