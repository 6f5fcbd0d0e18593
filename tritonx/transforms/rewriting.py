"""What a user's own pass builds on."""

from tritonx.dialects.adoption import adopted
from tritonx.rewrite.edits import replace
from tritonx.transforms.base import RewritePass

__all__ = ["RewritePass", "adopted", "replace"]
