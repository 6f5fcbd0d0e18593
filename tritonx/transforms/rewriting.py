"""What a user's own pass builds on."""

from tritonx.rewrite.edits import replace
from tritonx.transforms.base import RewritePass

__all__ = ["RewritePass", "replace"]
