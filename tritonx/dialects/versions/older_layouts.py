"""The layout rules that were different before Triton 3.9."""

from collections.abc import Mapping
from typing import Any

from xdsl.ir import Attribute

from tritonx.dialects.encodings import BlockedEncoding
from tritonx.dialects.layout_rules import LayoutRule, SameLayout
from tritonx.dialects.tt.shapes import ReshapeLayout, ReshapeOp
from tritonx.ir.types import shape_of


class _OlderReshapeLayout(ReshapeLayout):
    """A blocked layout whose threads overhang the tensor used to repeat registers, and 3.9's
    linear layouts cannot say so. Such a reshape is left as it is."""

    def infer(
        self, op: ReshapeOp, old: Attribute, encoding: Attribute, new: Attribute
    ) -> Attribute | None:
        inferred = super().infer(op, old, encoding, new)
        overhangs = isinstance(encoding, BlockedEncoding) and any(
            held > size for held, size in zip(encoding.size_per_thread, shape_of(old))
        )
        return None if overhangs and not isinstance(inferred, BlockedEncoding) else inferred


OLDER_LAYOUT_RULES: Mapping[str, LayoutRule[Any]] = {
    # The older verifiers refuse a broadcast whose result has another encoding than its operand.
    "tt.broadcast": SameLayout(),
    "tt.reshape": _OlderReshapeLayout(use_slices=False),
}
