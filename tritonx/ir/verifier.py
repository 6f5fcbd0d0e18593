"""MLIR's structural rules, which xDSL checks only in part, and then each op's own."""

from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, UnregisteredOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, OpTrait, SymbolTable
from xdsl.utils.exceptions import VerifyException

from tritonx.ir.cfg import dominator_tree
from tritonx.ir.errors import FaultAt, VerifyError
from tritonx.ir.internals import blocks_in, operands_of, ops_in, successors_of, type_of
from tritonx.ir.interning import is_ours
from tritonx.ir.locations import position_of

_LEAST_SIZES = {
    **dict.fromkeys(("ttg.num-warps", "ttg.total-num-warps", "ttg.threads-per-warp"), 1),
    **dict.fromkeys(("ttg.num-ctas", "ttg.maxnreg", "ttig.min_sg_size"), 1),
    **dict.fromkeys(("ttg.shared", "ttg.tensor_memory_size"), 0),
    **{f"ttg.{kind}_scratch_memory_size": 0 for kind in ("global", "profile")},
    **{f"ttg.{kind}_scratch_memory_alignment": 1 for kind in ("global", "profile")},
}
"""The sizes that a module or a function may state, each with its least value."""


class LooksAtOthers(OpTrait):
    """The op's `verify_` looks at a callee or a neighbour, so it runs once all others are valid."""


class Fault(NamedTuple):
    op: Operation
    message: str


def verify_module(module: Operation) -> None:
    """Raises `VerifyError`, at the location of the first op that is not valid."""
    if (fault := find_fault(module)) is not None:
        raise VerifyError(fault.message, position_of(fault.op.location))


def find_fault(root: Operation) -> Fault | None:
    verifier = _Verifier()
    try:
        verifier.verify(root)
    except VerifyException as refusal:
        op = getattr(refusal, "op", verifier.current)
        name = op.op_name.data if isinstance(op, UnregisteredOp) else op.name
        return Fault(op, f"{name}: {' '.join(str(refusal).split())}")
    return None


class _Verifier:
    def __init__(self) -> None:
        self.current: Any = None
        self._visible: dict[SSAValue, None] = {}
        self._deferred: list[Operation] = []

    def verify(self, root: Operation) -> None:
        self._op_with_regions(root)
        for op in self._deferred:
            self.current = op
            op.verify_()

    def _op_with_regions(self, op: Operation) -> None:
        self.current = op
        for region in op.regions:
            for block in blocks_in(region):
                self._check_terminator(op, block)
        for name, found in op.attributes.items():
            least = _LEAST_SIZES.get(name)
            if least is not None and not (type(found) is IntegerAttr and found.value.data >= least):
                raise VerifyException(f"expected {name} to be an integer of at least {least}")
        if type(op) is ModuleOp:
            self._check_module(op)
        else:
            self._own_rules(op)
        outer = self._visible
        if op.has_trait(IsolatedFromAbove, value_if_unregistered=False):
            self._visible = {}
        for region in op.regions:
            self._region(region, is_graph=_may_hold_graphs(type(op)))
        self._visible = outer

    def _own_rules(self, op: Any) -> None:
        if _looks_at_others(type(op)):
            op.SIGNATURE.verify(op)
            self._deferred.append(op)
        else:
            op.verify_()

    def _check_module(self, module: ModuleOp) -> None:
        if module.operands or module.results or len(module.regions) != 1:
            raise VerifyException("expected one region, and no operands or results")
        if len(module.body.blocks) != 1 or module.body.block.args:
            raise VerifyException("expected one block, without arguments")
        names: set[object] = set()
        for op in ops_in(module.body.block):
            if (name := op.get_attr_or_prop("sym_name")) is not None:
                if name in names:
                    raise FaultAt(op, f"the symbol {name} is already defined")
                names.add(name)

    def _check_terminator(self, parent: Operation, block: Block) -> None:
        last = block.last_op
        if last is not None and last.has_trait(IsTerminator):
            return
        alone = block.prev_block is None and block.next_block is None
        if not (alone and (parent.has_trait(NoTerminator) or parent.has_trait(SymbolTable))):
            raise FaultAt(last or parent, "expected a terminator at the end of the block")

    def _region(self, region: Region, *, is_graph: bool) -> None:
        """Walks down the dominator tree, so that exactly the dominating values are visible."""
        blocks = blocks_in(region)
        if blocks and blocks[0].first_use is not None:
            raise FaultAt(blocks[0].first_use.operation, "the entry block cannot be a successor")
        children = dominator_tree(region) if len(blocks) > 1 else {block: [] for block in blocks}
        visible, outside = self._visible, len(self._visible)
        if is_graph and len(blocks) == 1:
            visible.update((result, None) for op in ops_in(blocks[0]) for result in op.results)
        pending = [(block, len(visible)) for block in blocks[:1]]
        while pending:
            block, inherited = pending.pop()
            while len(visible) > inherited:
                visible.popitem()
            self._block(block)
            pending += [(child, len(visible)) for child in reversed(children[block])]
        if len(children) < len(blocks):
            # Nothing reaches the remaining blocks, so every value of the region dominates them.
            for block in blocks:
                visible.update(dict.fromkeys(block.args))
                visible.update((result, None) for op in ops_in(block) for result in op.results)
            for block in blocks:
                if block not in children:
                    self._block(block)
        while len(visible) > outside:
            visible.popitem()

    def _block(self, block: Block) -> None:
        visible, last = self._visible, block.last_op
        visible.update(dict.fromkeys(block.args))
        passed: set[tuple[object, ...]] = set()
        for op in ops_in(block):
            self.current = op
            operands = operands_of(op)
            for value in operands:
                if value not in visible:
                    index = operands.index(value)
                    raise VerifyException(f"the definition of operand {index} does not dominate it")
            if successors_of(op) and op is not last:
                raise VerifyException("an op that branches must end its block")
            if op.regions:
                self._op_with_regions(op)
            elif op is last or op.attributes or not _depends_on_types_alone(type(op)):
                self._own_rules(op)
            else:
                key = (
                    type(op),
                    len(operands),
                    *map(id, map(type_of, operands)),
                    *map(id, map(type_of, op.results)),
                    *op.properties,
                    *map(id, op.properties.values()),
                )
                if key not in passed:
                    op.verify_()
                    passed.add(key)
            for result in op.results:
                visible[result] = None


@cache
def _may_hold_graphs(op_class: type[Operation]) -> bool:
    """xDSL does not say in which regions a use may precede its definition, as in `hw.module`."""
    is_known = is_ours(op_class) or op_class.name.startswith(("builtin.", "func.", "llvm.", "scf."))
    return not is_known


@cache
def _looks_at_others(op_class: type[Operation]) -> bool:
    return op_class.has_trait(LooksAtOthers, value_if_unregistered=False)


@cache
def _depends_on_types_alone(op_class: type[Operation]) -> bool:
    """Then one check serves all the ops of a block that agree in types and properties."""
    return is_ours(op_class) and not _looks_at_others(op_class)
