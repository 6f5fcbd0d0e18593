"""Forwarding and the packing helpers, against a model of what aggregates hold."""

import random

import pytest
from xdsl.builder import Builder
from xdsl.dialects.builtin import f32, i32
from xdsl.ir import Block
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker
from xdsl.rewriter import InsertPoint

import tritonx
from tritonx.dialects import llvm
from tritonx.dialects.llvm import forwarding_patterns as forwarding
from tritonx.transforms.forward_insertvalue import FORWARDING_PATTERNS

PASS = "llvm-forward-insertvalue"
ROW = llvm.LLVMArrayType(2, i32)
PAIR = llvm.StructType((ROW, i32))
NEST = llvm.StructType((PAIR, ROW, i32))
TYPES = (i32, ROW, PAIR, NEST)


def members(aggregate):
    return [llvm.member_type(aggregate, [i]) for i in range(llvm.member_count(aggregate))]


def filled(type, leaf, path=()):
    """Nested tuples in the shape of the type."""
    parts = tuple(filled(member, leaf, (*path, i)) for i, member in enumerate(members(type)))
    return parts or leaf(path)


def replaced(held, position, value):
    if not position:
        return value
    at = position[0]
    return (*held[:at], replaced(held[at], position[1:], value), *held[at + 1 :])


def stored_values(module):
    """What each store of the first function writes, in terms of the arguments."""
    block = module.body.block.first_op.body.block
    held = {arg: filled(arg.type, lambda path, n=arg.index: f"{n}{path}") for arg in block.args}
    for op in block.ops:
        if isinstance(op, llvm.UniformOp):
            held[op.res] = filled(op.res.type, lambda _, name=op.name: name)
        elif isinstance(op, llvm.InsertValueOp):
            held[op.res] = replaced(held[op.container], op.indices, held[op.value])
        elif isinstance(op, llvm.ExtractValueOp):
            held[op.res] = held[op.container]
            for index in op.indices:
                held[op.res] = held[op.res][index]
    return [held[op.value] for op in block.ops if isinstance(op, llvm.StoreOp)]


def random_module(seed):
    rng = random.Random(seed)
    inputs = ", ".join(f"%a{i}: {type}" for i, type in enumerate((llvm.pointer_type(), *TYPES * 2)))
    module = tritonx.parse(f"llvm.func @f({inputs}) {{ llvm.return }}")
    block = module.body.block.first_op.body.block
    builder, (pointer, *values) = Builder(InsertPoint.before(block.last_op)), block.args
    for uniform in (llvm.UndefOp, llvm.PoisonOp, llvm.ZeroOp):
        values.append(builder.insert(uniform(rng.choice(TYPES))).res)
    for _ in range(60):
        container = rng.choice([value for value in values if value.type != i32][-6:])
        position, member = [], container.type
        while members(member) and (not position or rng.random() < 0.5):
            position.append(rng.randrange(llvm.member_count(member)))
            member = llvm.member_type(container.type, position)
        if (choice := rng.random()) < 0.5:
            value = rng.choice([value for value in values if value.type == member])
            values.append(builder.insert(llvm.InsertValueOp(value, container, position)).res)
        elif choice < 0.9:
            values.append(builder.insert(llvm.ExtractValueOp(container, position)).res)
        else:
            parts = llvm.unpack_struct(builder, container, forward=False)
            values.append(llvm.pack_struct(builder, parts, container.type))
        if rng.random() < 0.4:
            builder.insert(llvm.StoreOp(values[-1], pointer))
    return module


def walk_with_xdsl(module):
    patterns = [*FORWARDING_PATTERNS]
    PatternRewriteWalker(GreedyRewritePatternApplier(patterns)).rewrite_module(module)


@pytest.mark.parametrize("driver", [PASS, "canonicalize", walk_with_xdsl])
def test_every_driver_keeps_the_values_and_forwards_all_it_can(driver):
    for seed in range(40):
        module = random_module(seed)
        before = stored_values(module)
        driver(module) if callable(driver) else tritonx.run(module, driver)
        tritonx.verify(module)
        assert stored_values(module) == before, seed
        for op in module.walk():
            if isinstance(op, llvm.ExtractValueOp):
                source = op.container.owner
                assert not isinstance(source, llvm.UniformOp), seed
                if isinstance(source, llvm.InsertValueOp):
                    assert source.indices[:-1][: len(op.indices)] == op.indices, seed


def long_struct(count):
    lines = [f"!s = !llvm.struct<({', '.join(['i32'] * count)})>"]
    lines += ["llvm.func @f(%s0: !s, %x: i32, %p: !llvm.ptr) {"]
    lines += [f"%s{i + 1} = llvm.insertvalue %x, %s{i}[{i}] : !s" for i in range(count)]
    for i in range(count):
        lines += [f"%e{i} = llvm.extractvalue %s{count}[{i}] : !s"]
        lines += [f"llvm.store %e{i}, %p : i32, !llvm.ptr"]
    return "\n".join([*lines, "llvm.return", "}"])


@pytest.mark.parametrize("name", [PASS, "canonicalize"])
def test_a_chain_is_walked_once_for_all_its_extracts(name, monkeypatch):
    walks, walk = [], forwarding._reads_in_tree
    monkeypatch.setattr(forwarding, "_reads_in_tree", lambda root: walks.append(root) or walk(root))
    text = tritonx.to_text(tritonx.run(tritonx.parse(long_struct(1500)), name))
    assert len(walks) == 1
    assert text.count("llvm.store %arg1, %arg2") == 1500
    assert "insertvalue" not in text


def test_a_long_struct_is_printed_once():
    text = tritonx.to_text(tritonx.parse(long_struct(1500)))
    assert text.count("!llvm.struct<") == 1
    assert tritonx.to_text(tritonx.parse(text)) == text


def test_unpacking_what_was_packed_builds_nothing():
    block = Block(arg_types=[i32, f32])
    builder = Builder(InsertPoint.at_end(block))
    struct = llvm.pack_struct(builder, block.args)
    assert struct.type == llvm.StructType((i32, f32))
    assert llvm.unpack_struct(builder, struct) == list(block.args)
    assert block.last_op is struct.owner


def test_unpacking_extracts_only_what_it_cannot_reach():
    block = Block(arg_types=[NEST, i32, ROW])
    builder, (base, number, row) = Builder(InsertPoint.at_end(block)), block.args
    whole = builder.insert(llvm.InsertValueOp(row, base, [1])).res
    part = builder.insert(llvm.InsertValueOp(number, whole, [1, 0])).res
    last = builder.insert(llvm.InsertValueOp(number, part, [2])).res
    untouched, changed, inserted = llvm.unpack_struct(builder, last)
    assert (untouched.owner.container, untouched.owner.indices) == (base, (0,))
    assert (changed.owner.container, changed.owner.indices) == (part, (1,))
    assert inserted is number


def test_the_helpers_refuse_other_types():
    block = Block(arg_types=[f32])
    builder = Builder(InsertPoint.at_end(block))
    with pytest.raises(ValueError, match="found f32"):
        llvm.unpack_struct(builder, block.args[0])
    with pytest.raises(ValueError, match=r"make no !llvm\.array<2 x i32>"):
        llvm.pack_struct(builder, block.args, ROW)
    assert block.first_op is None
