"""The estimate of messages that keeps Intel's pass from making a load slower."""

import pytest
from xdsl.dialects.builtin import ModuleOp, StringAttr, f16

from tritonx.dialects.encodings import BlockedEncoding, DotOperandEncoding
from tritonx.dialects.encodings.intel import DpasEncoding
from tritonx.ir.types import tensor_type
from tritonx.transforms.layouts.intel.block_io import (
    block_messages,
    coalesced_store_encoding,
    gather_messages,
    lane_dimension,
)

DPAS = DpasEncoding(8, 8, 16, 2, 16, warps_per_cta=(2, 2), rep_cluster=(4, 1))
A, B = DotOperandEncoding(0, DPAS, 1), DotOperandEncoding(1, DPAS, 2)
COLUMNS = BlockedEncoding((1, 1), (16, 1), (1, 4), (0, 1))
WIDE = BlockedEncoding((1, 8), (2, 8), (4, 1), (1, 0))


@pytest.mark.parametrize(
    ("mode", "encoding", "messages"),
    [
        ("row_major", A, 4),  # Two blocks of 32 by 16 at a time.
        ("column_major", B, 16),  # Transposed, 16 by 16 at a time.
        ("row_major", COLUMNS, 4096),  # Transposing needs whole dwords in each lane.
        ("row_major", WIDE, 512),  # Its rows are wider than a block.
        (None, A, 128),
    ],
)
def test_messages_of_a_64_by_64_load(mode, encoding, messages):
    load = ModuleOp([], {"ttig.block_io": StringAttr(mode)} if mode else {})
    tensor = tensor_type((64, 64), f16, encoding)
    assert (block_messages(load, tensor) or gather_messages(tensor)) == messages


def test_lanes_and_coalesced_stores():
    columns = tensor_type((64, 64), f16, COLUMNS)
    assert lane_dimension(columns) == 0
    assert lane_dimension(tensor_type((1, 64), f16, COLUMNS)) is None
    assert coalesced_store_encoding(columns, 4, 16) is WIDE
