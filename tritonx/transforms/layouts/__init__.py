"""The passes that remove layout conversions: one engine, with a policy for each vendor."""

from tritonx.transforms.layouts.assignment import apply_layouts
from tritonx.transforms.layouts.intel import IntelRemoveLayoutConversionsPass
from tritonx.transforms.layouts.refusals import Refusal
from tritonx.transforms.layouts.slice import Slice
from tritonx.transforms.layouts.slice_query import backward_slice
from tritonx.transforms.layouts.triton import RemoveLayoutConversionsPass

__all__ = [
    "IntelRemoveLayoutConversionsPass",
    "Refusal",
    "RemoveLayoutConversionsPass",
    "Slice",
    "apply_layouts",
    "backward_slice",
]
