"""Dominance, against its definition."""

import random

import pytest
from xdsl.dialects.test import TestOp as AnyOp, TestTermOp as Branch
from xdsl.ir import Block, Region

import tritonx
from tritonx.analysis.dominance import Dominance


def reached(entry: Block, avoiding: Block | None) -> set[Block]:
    seen: set[Block] = set()
    pending = [entry]
    while pending:
        block = pending.pop()
        if block is not avoiding and block not in seen:
            seen.add(block)
            assert block.last_op is not None
            pending += block.last_op.successors
    return seen


@pytest.mark.parametrize("seed", range(40))
def test_a_block_dominates_those_that_no_path_reaches_without_it(seed: int) -> None:
    rng = random.Random(seed)
    blocks = [Block([AnyOp()]) for _ in range(9)]
    for block in blocks:
        block.add_op(Branch(successors=rng.choices(blocks[1:], k=rng.randint(1, 3))))
    AnyOp(regions=[Region(blocks)])
    dominance, live = Dominance(), reached(blocks[0], None)
    for upper in (block for block in blocks if block in live):
        around = reached(blocks[0], upper)
        for lower in (block for block in blocks if block in live):
            assert upper.first_op is not None and lower.last_op is not None
            assert dominance.op_dominates(upper.first_op, lower.last_op) == (lower not in around)


def test_order_holds_while_ops_are_inserted_at_one_place() -> None:
    first, last = AnyOp(), AnyOp()
    block, dominance = Block([first, last]), Dominance()
    for _ in range(200):
        block.insert_op_after(new := AnyOp(), first)
        assert new.next_op is not None
        assert dominance.is_before(first, new)
        assert dominance.is_before(new, new.next_op)
        assert not dominance.is_before(last, new)


def test_values_and_nested_regions() -> None:
    module = tritonx.parse(
        """tt.func @f(%c: i1, %a: i32) {
          %r = scf.if %c -> i32 {
            %then = arith.addi %a, %a : i32
            scf.yield %then : i32
          } else {
            scf.yield %a : i32
          }
          tt.return
        }"""
    )
    _, _, branch, add, then_yield, else_yield, end = module.walk()
    dominates = Dominance().dominates
    assert dominates(add.operands[0], else_yield)
    assert dominates(add.results[0], then_yield)
    assert dominates(branch.results[0], end)
    assert not dominates(add.results[0], add)
    assert not dominates(add.results[0], else_yield)
    assert not dominates(add.results[0], end)
    assert not dominates(branch.results[0], add)
