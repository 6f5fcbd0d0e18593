"""Gives each global memory access a layout in which adjacent threads touch adjacent bytes.

1. Axis info gives the access its order of dimensions, the most contiguous first, and its width: how
   many elements a thread can move with one instruction.
2. A load takes the greatest width among related accesses of its shape and order, so that they share
   a layout and no conversion is left between them. A write keeps its own, since a thread that
   needs two instructions for its run leaves gaps in each, and only reads have a cache to fill them.
3. No thread gets more than its share of the tensor. Lanes and warps fill the dimensions in order.
4. The operands are converted to that layout, and the results back.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    ModuleOp,
    StringAttr,
    bf16,
    f16,
    f32,
    f64,
    i64,
)
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.traits import IsolatedFromAbove
from xdsl.utils.disjoint_set import DisjointSet

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import HINTS
from tritonx.analysis.axis_info.solver import MAX_ACCESS_BITS
from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings import (
    BlockedEncoding,
    CgaLayout,
    DotOperandEncoding,
    SliceEncoding,
    layout_of,
)
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.tt.attributes import RMW_KIND
from tritonx.dialects.tt.base import module_attribute, num_warps, threads_per_warp
from tritonx.dialects.tt.types import pointee_like
from tritonx.ir.constants import int_attr
from tritonx.ir.errors import PassError
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.edits import copy_op, insert_before, replace
from tritonx.ir.types import (
    Shape,
    bit_width,
    element_of,
    encoding_of,
    is_float,
    is_tensor,
    shape_of,
    with_encoding,
)
from tritonx.linear.tensors import BLOCK, row_major
from tritonx.transforms.rewriting import RewritePass

__all__ = ["CoalescePass"]

_THROUGH_POINTERS = (
    tt.LoadOp,
    tt.StoreOp,
    tt.AtomicLoadOp,
    tt.AtomicStoreOp,
    tt.AtomicRMWOp,
    tt.AtomicCASOp,
    ttg.AsyncCopyGlobalToLocalOp,
)
"""The first operand of each is its pointers."""

_VECTOR_ATOMICS_FROM = 90
"""The first compute capability that adds a vector of floats atomically."""


@dataclass(frozen=True)
class CoalescePass(RewritePass):
    """Gives loads, stores and atomics the layouts in which they use memory best."""

    name = "tritongpu-coalesce"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        facts = AxisInfoAnalysis(module, like_triton=True)
        for access, encoding in coalesced_layouts(module, facts).items():
            _convert_around(rewriter, access, encoding)
        _record_parameters(rewriter, module, facts)


class _Pattern(NamedTuple):
    """Accesses with the same pattern can share a layout."""

    shape: Shape
    order: tuple[int, ...]


def coalesced_layouts(root: Operation, facts: AxisInfoAnalysis) -> dict[Operation, BlockedEncoding]:
    """The layout that the pass gives each access under `root`. This changes nothing."""
    ops = list(root.walk())
    patterns: dict[Operation, _Pattern] = {}
    widths: dict[Operation, int] = {}
    for op in ops:
        if isinstance(op, _THROUGH_POINTERS) and is_tensor((pointers := op.operands[0]).type):
            contiguity = facts[pointers].contiguity
            order = sorted(row_major(len(contiguity)), key=lambda dim: -contiguity[dim])
            patterns[op] = _Pattern(shape_of(pointers.type), tuple(order))
            widths[op] = min(facts.aligned_run(pointers, order[0]), _widest_instruction(op))

    related = _greatest_related_widths(ops, patterns, widths)
    layouts: dict[Operation, BlockedEncoding] = {}
    for op, pattern in patterns.items():
        shares = isinstance(op, tt.LoadOp) and isinstance(op.ptr, OpResult)
        width = related[op] if shares else widths[op]
        layouts[op] = _layout(op, op.operands[0].type, pattern.order, width, fit=True)
    for op in ops:
        if (block := _block_of(op)) is not None:
            # The block passes through shared memory, where vectors pay too.
            order, width = row_major(len(shape_of(block))), MAX_ACCESS_BITS // bit_width(block)
            layouts[op] = _layout(op, block, order, width, fit=False)
    return layouts


def _block_of(op: Operation) -> Attribute | None:
    """The type of the tensor that an op moves through a descriptor."""
    if isinstance(op, tt.DescriptorLoadOp | tt.DescriptorGatherOp):
        return op.result.type
    if isinstance(op, tt.DescriptorStoreOp | tt.DescriptorReduceOp | tt.DescriptorScatterOp):
        return op.src.type
    return None


def _widest_instruction(op: Operation) -> int:
    """The most elements that one instruction of this op's kind moves on the module's target."""
    element = element_of(pointee_like(op.operands[0].type))
    widest = max(MAX_ACCESS_BITS // bit_width(element), 1)
    if not isinstance(op, tt.AtomicLoadOp | tt.AtomicStoreOp | tt.AtomicRMWOp | tt.AtomicCASOp):
        return widest
    target = module_attribute(op, "ttg.target")
    vendor, _, arch = (target.data if isinstance(target, StringAttr) else "").partition(":")
    if isinstance(op, tt.AtomicLoadOp | tt.AtomicStoreOp):
        return widest if vendor == "cuda" else 1
    if isinstance(op, tt.AtomicCASOp) or not is_float(element) or element == f64:
        return 1
    if vendor == "hip":
        return 32 // bit_width(element)
    is_older = vendor == "cuda" and arch.isdecimal() and int(arch) < _VECTOR_ATOMICS_FROM
    if is_older and op.atomic_rmw_op == RMW_KIND["fadd"]:
        return {f16: 2, bf16: 1, f32: 1}.get(element, widest)
    return widest


def _greatest_related_widths(
    ops: Sequence[Operation], patterns: dict[Operation, _Pattern], widths: dict[Operation, int]
) -> dict[Operation, int]:
    """For each access, the greatest width of those with its pattern that it is related to.

    A chain of definitions and uses relates ops to each other. An op with regions is also related
    to all that is inside them, but not the other way round.
    """
    groups = DisjointSet(ops)
    for op in ops:
        for source in _sources(op):
            groups.union(op, source)
    around: dict[Operation, set[Operation]] = defaultdict(set)
    for op in ops[1:]:
        if parent := op.parent_op():
            around[groups.find(op)].add(groups.find(parent))

    greatest: dict[tuple[Operation, _Pattern], int] = defaultdict(int)
    for op, pattern in patterns.items():
        pending = [groups.find(op)]
        while pending:
            if greatest[group := pending.pop(), pattern] < widths[op]:
                greatest[group, pattern] = widths[op]
                pending += around[group]
    return {op: greatest[groups.find(op), pattern] for op, pattern in patterns.items()}


def _sources(op: Operation) -> Iterator[Operation]:
    """The ops that give an op its operands. Of those with regions, only a loop like `scf.for`."""
    for operand in op.operands:
        if isinstance(operand, OpResult):
            yield operand.op
        elif isinstance(operand, BlockArgument) and (owner := operand.block.parent_op()):
            block = operand.block
            has_one_block = len(owner.regions) == 1 and block.prev_block is block.next_block is None
            if has_one_block and not owner.has_trait(IsolatedFromAbove):
                yield owner


def _layout(
    op: Operation, tensor: Attribute, order: tuple[int, ...], width: int, *, fit: bool
) -> BlockedEncoding:
    """A run of up to `width` for each thread. With `fit`, no longer than a CTA's part allows."""
    encoding = encoding_of(tensor)
    if encoding is None or not has_layout(tensor):
        message = f"'{op.name}' has no layout yet; run convert-triton-to-tritongpu first"
        raise PassError(message, position_of(op.location))
    cga, warps, lanes = _cga_of(encoding, tensor), num_warps(op), threads_per_warp(op)
    part = cga.shape_per_cta(shape_of(tensor))
    run = min(width, max(prod(part) // (warps * lanes), 1), part[order[0]] if fit else width)
    # A hint need not be a power of two.
    sizes = tuple(run & -run if dim == order[0] else 1 for dim in range(len(part)))
    return BlockedEncoding.spread(part, warps, lanes, 1, sizes, order).replace(cga=cga)


def _cga_of(encoding: Attribute, tensor: Attribute) -> CgaLayout:
    """How a tensor is divided among CTAs, which its new layout keeps."""
    if isinstance(own := getattr(encoding, "cga", None), CgaLayout):
        return own
    bases = layout_of(tensor).bases[BLOCK]
    units = [min(filter(None, steps), default=1) for steps in zip(*bases)]
    cga = CgaLayout(tuple(tuple(map(int.__floordiv__, basis, units)) for basis in bases))
    while isinstance(encoding, SliceEncoding | DotOperandEncoding):
        encoding = encoding.parent
    is_older = isinstance(root := getattr(encoding, "cga", None), CgaLayout) and root.legacy
    return cga.in_older_spelling(len(units)) if is_older and bases else cga


def _convert_around(rewriter: PatternRewriter, op: Operation, encoding: Attribute) -> None:
    def converted(value: SSAValue, to: Attribute | None) -> SSAValue:
        return insert_before(rewriter, ttg.ConvertLayoutOp(value, to), op).result

    is_by_rows = isinstance(op, tt.DescriptorGatherOp | tt.DescriptorScatterOp)
    operands = [
        converted(value, encoding)
        if is_tensor(value.type) and not (is_by_rows and index == 1)
        else value
        for index, value in enumerate(op.operands)
    ]
    types = [with_encoding(each, encoding) if is_tensor(each) else each for each in op.result_types]
    new = insert_before(rewriter, copy_op(op, operands, types), op)
    results = [
        result if result.type == old else converted(result, encoding_of(old))
        for result, old in zip(new.results, op.result_types)
    ]
    replace(rewriter, op, results)


def _record_parameters(
    rewriter: PatternRewriter, module: ModuleOp, facts: AxisInfoAnalysis
) -> None:
    """Writes what all calls pass to a function into its hints, as Triton's analysis does."""
    calls = (op for op in module.walk() if isinstance(op, tt.CallOp))
    for callee in dict.fromkeys(call.function() for call in calls):
        if callee is None or (entry := callee.body.first_block) is None:
            continue
        hints = [dict(each.data) for each in callee.arg_attrs or ()] or [{} for _ in entry.args]
        for parameter, own in zip(entry.args, hints):
            if len((info := facts[parameter]).contiguity) == 1:
                own |= {name: int_attr(fact[0], i64) for name, fact in zip(HINTS, info[:3])}
        if any(hints):
            callee.arg_attrs = ArrayAttr(DictionaryAttr(dict(sorted(own.items()))) for own in hints)
            rewriter.notify_op_modified(callee)
