"""The layout rules that were different before Triton 3.9."""

from collections.abc import Mapping

from tritonx.dialects.layout_rules import LayoutRule, SameLayout
from tritonx.dialects.tt.layout_rules import ReshapeLayout

OLDER_LAYOUT_RULES: Mapping[str, LayoutRule] = {
    # The older verifiers refuse a broadcast whose result has another encoding than its operand.
    "tt.broadcast": SameLayout(),
    "tt.reshape": ReshapeLayout(use_slices=False),
}
