"""Bank conflicts: worked cases, and seeded ones against the wheel."""

from random import Random

import pytest

from tests.random_encodings import Encodings, Launch
from tests.wheel import NO_TRITON
from tritonx.analysis.bank_conflicts import Access, bank_conflicts
from tritonx.analysis.gpus import Gpu
from tritonx.dialects.encodings import BlockedEncoding, DotOperandEncoding, NvidiaMmaEncoding
from tritonx.dialects.encodings.shared import NvmmaSharedEncoding, SwizzledSharedEncoding
from tritonx.linear.tensors import HARDWARE

AMPERE = Gpu("cuda:80")
SHAPE = (64, 64)
COLUMN = BlockedEncoding((1, 1), (32, 1), (1, 4), (0, 1)).linear_layout(SHAPE)


def rows(vec=1, phases=1):
    return SwizzledSharedEncoding(vec, 1, phases, (1, 0)).linear_layout(SHAPE)


def test_a_column_is_in_one_bank_unless_swizzled_or_padded():
    assert bank_conflicts(COLUMN, rows(), 32, AMPERE) == Access(32, 4, 4)
    assert bank_conflicts(COLUMN, rows(1, 8), 32, AMPERE).ways == 4
    assert bank_conflicts(COLUMN, rows(1, 32), 32, AMPERE).ways == 1
    assert bank_conflicts(COLUMN, rows(), 32, AMPERE, padding=((64, 1),)).ways == 1
    assert bank_conflicts(COLUMN, rows(), 32, AMPERE, padding=((64, 2),)).ways == 2


@pytest.mark.parametrize("operand", [0, 1])
def test_dot_operands_are_loaded_as_matrices(operand):
    parent = NvidiaMmaEncoding(2, 0, (2, 2), (16, 8))
    registers = DotOperandEncoding(operand, parent, 2).linear_layout(SHAPE)
    assert bank_conflicts(registers, rows(), 16, AMPERE) == Access(8, 16, 16, is_matrix=True)
    assert bank_conflicts(registers, rows(8, 8), 16, AMPERE) == Access(1, 16, 16, is_matrix=True)
    assert not bank_conflicts(registers, rows(8, 8), 16, AMPERE, store=True).is_matrix
    assert bank_conflicts(registers, rows(8, 8), 16, Gpu("cuda:90"), store=True).is_matrix


@pytest.fixture
def gluon():
    pytest.importorskip("triton", reason=NO_TRITON)
    from triton._C.libtriton import gluon_ir, ir

    context = ir.context()
    ir.load_dialects(context)
    builder = gluon_ir.GluonOpBuilder(context)
    module = builder.create_module()
    kernel = builder.get_or_insert_function(
        module, "k", builder.get_function_ty([], []), "public", False
    )
    module.push_back(kernel)
    builder.set_insertion_point_to_start(kernel.add_entry_block())
    yield builder


def test_plain_accesses_are_the_wheels(gluon):
    random, encodings, seen = Random(0), Encodings(0, Launch(4, 32, 1)), set()
    for _ in range(600):
        shape, bits = [1 << random.randint(4, 7) for _ in "mn"], random.choice((8, 16, 32, 64))
        registers = encodings.any(tuple(shape)).linear_layout(shape)
        width = random.choice((32, 64, 128))
        if random.random() < 0.3 and min(shape) * bits >= 8 * width:
            transposed = random.choice((False, True))
            ours = NvmmaSharedEncoding(width, transposed, bits)
            theirs = gluon.get_nvmma_shared_layout(width, bits, transposed, False, [], 2)
        else:
            swizzle = [1 << random.randint(0, 4) for _ in range(3)]
            order = random.choice(((0, 1), (1, 0)))
            ours = SwizzledSharedEncoding(*swizzle, order)
            theirs = gluon.get_swizzled_shared_layout(*swizzle, order, [])
        held = gluon.get_distributed_linear_layout(*map(registers.bases.get, HARDWARE), shape)
        ways = bank_conflicts(registers, ours.linear_layout(shape), bits, AMPERE, plain=True).ways
        assert ways - 1 == gluon.get_shared_bank_conflicts(held, theirs, shape, bits), (ours, held)
        seen.add(ways)
    assert seen == {1, 2, 4, 8, 16, 32}
