"""The fast path: a copy of a kernel's body that runs only where a guard holds.

    %guard = ...                     conditions on scalar arguments and program ids
    scf.if %guard {
      ...                            the copy, which passes may rewrite using the conditions
    } else {
      ...                            the body as it was, for all other programs
    } {tritonx.fast_path}

A kernel has one fast path, to whose guard each pass adds, so passes do not multiply its size. All
threads of a program take the same branch, so barriers stay safe.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeGuard, cast

from xdsl.ir import Block, Operation, Region, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, scf, tt
from tritonx.dialects.arith.constant import integer_behind
from tritonx.dialects.dots import DOTS
from tritonx.ir.constants import TRUE, UNIT
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import defining_op, ops_in, ops_under
from tritonx.ir.rewrite.edits import (
    inline_before,
    insert_before,
    is_dead,
    move_before,
    set_operand,
)
from tritonx.ir.types import is_tensor
from tritonx.transforms.building import Builder

_GUARD = "tritonx.guard"
"""Keeps `cse` from merging a condition with an equal one in the original, which `canonicalize`
would then take to be false. That would no longer hold once a pass had added to the guard."""
_COPYABLE_DIALECTS = ("tt", "arith", "math", "scf", "ub")
_COPYABLE_OPS = ("gpu.barrier", "ttg.barrier", "llvm.intr.assume")
_UNCOPYABLE_OPS = DOTS | {"tt.make_tensor_descriptor", "tt.elementwise_inline_asm"}
"""Triton sets memory or warps aside for the first two, which a second copy could exhaust.
Assembly may declare a register or a label, which `ptxas` takes only once."""


def find_fast_path(kernel: tt.FuncOp) -> scf.IfOp | None:
    last = kernel.body.blocks[0].last_op
    return branch if _is_fast_path(branch := last and last.prev_op) else None


def _is_fast_path(op: Operation | None) -> TypeGuard[scf.IfOp]:
    return (
        isinstance(op, scf.IfOp) and scf.FAST_PATH in op.attributes and bool(op.else_region.blocks)
    )


def hot_region(kernel: tt.FuncOp) -> Region:
    """Where a rewrite pays: the fast path if there is one, and else the whole body."""
    return kernel.body if (branch := find_fast_path(kernel)) is None else branch.then_region


def hot_ops(kernel: tt.FuncOp) -> list[Operation]:
    return [*hot_region(kernel).walk()]


def is_copyable(root: Operation) -> bool:
    return all(
        (op.dialect_name() in _COPYABLE_DIALECTS or op.name in _COPYABLE_OPS)
        and op.name not in _UNCOPYABLE_OPS
        for op in ops_under(root)
    )


def may_have_fast_path(kernel: tt.FuncOp) -> bool:
    """An `scf.if` cannot hold the several blocks of a kernel that returns early."""
    is_straight = len(kernel.body.blocks) == 1 and not kernel.function_type.outputs
    return kernel.is_public and is_straight and is_copyable(kernel)


class FastPath:
    """The kernel's fast path, made if it has none. The body's present ops stay in the fast copy."""

    def __init__(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> None:
        self.branch = find_fast_path(kernel) or _split(kernel, rewriter)
        self.build = Builder(rewriter, self.branch)
        """Builds ops for the guard."""
        self._hoisted: dict[SSAValue, SSAValue] = {}

    def require(self, *conditions: SSAValue) -> None:
        for condition in conditions:
            cast(Operation, condition.owner).attributes[_GUARD] = UNIT
            both = self.build(arith.AndIOp(self.branch.condition, condition))
            set_operand(self.build.rewriter, self.branch, 0, both)

    def uses_of(self, value: SSAValue) -> list[Use]:
        return [use for use in value.uses if self.branch.then_region.is_ancestor(use.operation)]

    def hoisted(self, scalar: SSAValue) -> SSAValue:
        """One of the `launch_scalars`, computed again for the guard."""
        missing = _computation([scalar], lambda op: op.results[0] not in self._hoisted)
        clone_before(self.build.rewriter, missing, self.branch, self._hoisted)
        return self._hoisted.get(scalar, scalar)


def launch_scalars(kernel: tt.FuncOp) -> dict[SSAValue, bool]:
    """The scalars that follow from the arguments and the grid, and whether each is per program."""
    varies: dict[SSAValue, bool] = dict.fromkeys(kernel.body.blocks[0].args, False)
    for op in ops_under(kernel):
        if _is_safe_anywhere(op) and all(each in varies for each in op.operands):
            is_id = isinstance(op, tt.GetProgramIdOp)
            varies[op.results[0]] = is_id or any(varies[each] for each in op.operands)
    return varies


def _is_safe_anywhere(op: Operation) -> bool:
    """Whether the op gives a scalar, and may run where the kernel would not have run it."""
    if isinstance(op, arith.DivSIOp | arith.RemSIOp | arith.DivUIOp | arith.RemUIOp):
        divisor = integer_behind(op.rhs)
        return divisor is not None and divisor.value.data > 0
    kinds = (
        tt.GetProgramIdOp | tt.GetNumProgramsOp | arith.ConstantOp | arith.ExtSIOp | arith.TruncIOp,
        arith.AddIOp | arith.SubIOp | arith.MulIOp | arith.MinSIOp | arith.MaxSIOp,
    )
    return isinstance(op, kinds) and not is_tensor(op.results[0].type)


def _computation(
    values: Sequence[SSAValue], wanted: Callable[[Operation], bool]
) -> list[Operation]:
    """The wanted ops that the values depend on, each after those that it uses."""
    ordered: dict[Operation, None] = {}
    pending = [(defining_op(value), False) for value in reversed(values)]
    while pending:
        op, is_ready = pending.pop()
        if op is None or op in ordered or not wanted(op):
            continue
        if is_ready:
            ordered[op] = None
        else:
            pending += [(op, True), *((defining_op(each), False) for each in op.operands[::-1])]
    return [*ordered]


def _split(kernel: tt.FuncOp, rewriter: PatternRewriter) -> scf.IfOp:
    *body, end = ops_in(kernel.body.block)
    fast, slow = scf.YieldOp(), scf.YieldOp()
    fast.location = slow.location = end.location
    always = Builder(rewriter, end)(arith.ConstantOp(TRUE))
    branch = scf.IfOp(always, (), Region(Block([fast])), Region(Block([slow])))
    branch.attributes[scf.FAST_PATH] = UNIT
    insert_before(rewriter, branch, end)
    clone_before(rewriter, body, slow, {})
    for op in body:
        move_before(rewriter, op, fast)
    return branch


def clone_before(
    rewriter: PatternRewriter,
    ops: Iterable[Operation],
    anchor: Operation,
    copies: dict[SSAValue, SSAValue],
) -> None:
    """`copies` says what to use in place of a value, and gains the results of the ops."""
    for op in ops:
        insert_before(rewriter, op.clone(copies), anchor)


def separate_copies(kernel: tt.FuncOp, rewriter: PatternRewriter) -> None:
    """Gives each branch its own constants and program ids.

    Triton's coalescing gives one width to all the loads that are connected through any op. Were
    the branches connected, the original would get the layouts of the fast path, and be slower.
    """
    for branch in filter(_is_fast_path, ops_under(kernel)):
        before = (ops := ops_in(cast(Block, branch.parent)))[: ops.index(branch)]
        shared = {*filter(is_effect_free, before)}
        for region in branch.regions:
            inside = [*region.walk()]
            operands = [each for op in inside for each in op.operands]
            copies: dict[SSAValue, SSAValue] = {}
            clone_before(rewriter, _computation(operands, shared.__contains__), inside[0], copies)
            for op in inside:
                for index, operand in enumerate(op.operands):
                    if operand in copies:
                        set_operand(rewriter, op, index, copies[operand])
        for op in filter(is_dead, reversed(before)):
            rewriter.erase(op)


def discard_fast_path(kernel: tt.FuncOp, rewriter: PatternRewriter) -> None:
    """Leaves only the branch that serves all launches."""
    if (branch := find_fast_path(kernel)) is not None:
        inline_before(rewriter, branch.else_region.block, branch)
        rewriter.erase(branch)


def replace_original(kernel: tt.FuncOp, twin: tt.FuncOp, rewriter: PatternRewriter) -> None:
    """The branch that serves all launches gets the body of a function that does the same."""
    if (branch := find_fast_path(kernel)) is not None:
        *old, end = ops_in(branch.else_region.block)
        for op in reversed(old):
            rewriter.erase(op)
        inline_before(rewriter, twin.body.block, end, kernel.body.block.args)
