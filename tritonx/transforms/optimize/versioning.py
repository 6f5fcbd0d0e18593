"""Versioning on scalars: a fast path that knows more about the sizes than the kernel says."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import BlockArgument, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.ranges import Interval, whole_range
from tritonx.analysis.widths import (
    ALIGNMENT,
    PointerAccess,
    facts_if_aligned,
    possible_width,
    tensor_accesses,
    widening_arguments,
)
from tritonx.dialects import arith, scf, tt
from tritonx.ir.errors import PassError
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.edits import set_uses
from tritonx.ir.tracing import trace
from tritonx.ir.types import bit_width, element_count, is_integer
from tritonx.transforms.building import Builder
from tritonx.transforms.optimize.divisions import (
    misleading_division,
    require_bounds,
    sources_of,
    useful_bounds,
)
from tritonx.transforms.optimize.fast_path import FastPath, hot_ops, may_have_fast_path
from tritonx.transforms.optimize.kernels import KernelPass

_SMALL_ACCESS = 8
"""An access that is this many times smaller than the kernel's largest is not worth a guard."""


@dataclass(frozen=True)
class VersionScalarsPass(KernelPass):
    """Adds a guarded copy of a kernel that knows that its sizes are aligned and its indices fit."""

    name = "triton-version-scalars"
    moves_accesses = True

    multiple: int = ALIGNMENT
    """The greatest power of two that a size is tested to be a multiple of. 1 tests none."""
    arguments: tuple[int, ...] = ()
    """The positions of arguments that the copy takes as constants."""
    values: tuple[int, ...] = ()
    """Those constants."""

    def __post_init__(self) -> None:
        if self.multiple not in (1, 2, 4, 8, 16):
            raise ValueError("multiple must be 1, 2, 4, 8 or 16")
        if len(self.arguments) != len(self.values):
            raise ValueError("there must be as many values as arguments")

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        if not may_have_fast_path(kernel):
            trace(kernel, "refusal", "is not copied: it returns early, or has dots or opaque ops")
            return False
        constants = self._constants(kernel)
        bounds = useful_bounds(kernel)
        multiples = needed_multiples(kernel, self.multiple)
        known = {**bounds, **{key: Interval(value, value) for key, value in constants.items()}}
        if (multiples or constants) and (division := misleading_division(kernel, known)):
            trace(division, "refusal", "may divide a negative number, so no access is widened")
            multiples = constants = {}
        if not (bounds or multiples or constants):
            return False
        fast = FastPath(kernel, rewriter)
        for argument, value in constants.items():
            trace(kernel, "guard", "needs {arg} to be {value}", arg=argument, value=value)
            fast.require(fast.build.compare("eq", argument, value))
            set_uses(rewriter, fast.uses_of(argument), fast.build.constant(value, argument.type))
        for argument, multiple in multiples.items():
            if argument not in constants:
                trace(kernel, "guard", "needs {x} to be a multiple of {n}", x=argument, n=multiple)
                _require_multiple(fast, argument, multiple)
        require_bounds(fast, useful_bounds(kernel))
        return True

    def _constants(self, kernel: tt.FuncOp) -> Mapping[SSAValue, int]:
        arguments = kernel.body.block.args
        for index, value in zip(self.arguments, self.values):
            kind = arguments[index].type if 0 <= index < len(arguments) else None
            if not (kind and is_integer(kind) and Interval(value, value).within(whole_range(kind))):
                message = f"the kernel has no integer argument {index} that can be {value}"
                raise PassError(message, position_of(kernel.location))
        return {arguments[index]: value for index, value in zip(self.arguments, self.values)}


def large_accesses(kernel: tt.FuncOp) -> list[PointerAccess]:
    """The accesses of the hot region that move most of its data."""
    hot = set(hot_ops(kernel))
    sizes = {op: element_count(op.ptr.type) for op in tensor_accesses(kernel) if op in hot}
    largest = max(sizes.values(), default=0)
    return [op for op, size in sizes.items() if size * _SMALL_ACCESS > largest]


def index_arguments(kernel: tt.FuncOp) -> list[BlockArgument]:
    """The integer arguments that addresses, masks or the bounds of loops are computed from."""
    uses = [each for op in tensor_accesses(kernel) for each in (op.ptr, op.mask) if each]
    uses += (
        each for op in ops_under(kernel) if isinstance(op, scf.ForOp) for each in op.operands[:3]
    )
    found = sources_of(uses)
    arguments = (each for each in kernel.body.blocks[0].args if each in found)
    return [each for each in arguments if is_integer(each.type) and bit_width(each.type) > 1]


def needed_multiples(kernel: tt.FuncOp, most: int = ALIGNMENT) -> Mapping[BlockArgument, int]:
    """The arguments that keep large accesses narrow, and the least multiple that mends that."""
    accesses = large_accesses(kernel)
    arguments = [each for each in widening_arguments(kernel, accesses) if bit_width(each.type) > 8]
    if not arguments:
        return {}

    def widths(multiple: int) -> list[int]:
        facts = facts_if_aligned(kernel, arguments, multiple)
        return [possible_width(access, facts) for access in accesses]

    best = widths(most)
    least = next(multiple for multiple in (1, 2, 4, 8, 16) if widths(multiple) == best)
    return dict.fromkeys(arguments, least) if least > 1 else {}


def _require_multiple(fast: FastPath, argument: SSAValue, multiple: int) -> None:
    """The copy uses `argument / multiple * multiple`, in which axis info sees the multiple."""
    build = fast.build
    rest = build(arith.AndIOp(argument, build.constant(multiple - 1, argument.type)))
    fast.require(build.compare("eq", rest, 0))
    inside = Builder(build.rewriter, next(iter(fast.branch.then_region.block.ops)))
    uses, factor = fast.uses_of(argument), inside.constant(multiple, argument.type)
    aligned = inside(arith.MulIOp(inside(arith.DivSIOp(argument, factor)), factor))
    set_uses(build.rewriter, uses, aligned)
