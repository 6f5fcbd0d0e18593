"""Encodings: the attributes that say where a tensor's elements are kept."""

from tritonx.dialects.encodings.amd import AmdMfmaEncoding, AmdWmmaEncoding
from tritonx.dialects.encodings.base import (
    DistributedEncoding,
    Encoding,
    MmaEncoding,
    elements_per_thread,
    equivalent,
    layout_of,
    unique_elements_per_thread,
)
from tritonx.dialects.encodings.blocked import BlockedEncoding
from tritonx.dialects.encodings.cga import CgaLayout
from tritonx.dialects.encodings.derived import DotOperandEncoding, SliceEncoding
from tritonx.dialects.encodings.linear import GenericLinearEncoding, LinearEncoding
from tritonx.dialects.encodings.nvidia import NvidiaMmaEncoding

__all__ = [
    "AmdMfmaEncoding",
    "AmdWmmaEncoding",
    "BlockedEncoding",
    "CgaLayout",
    "DistributedEncoding",
    "DotOperandEncoding",
    "Encoding",
    "GenericLinearEncoding",
    "LinearEncoding",
    "MmaEncoding",
    "NvidiaMmaEncoding",
    "SliceEncoding",
    "elements_per_thread",
    "equivalent",
    "layout_of",
    "unique_elements_per_thread",
]
