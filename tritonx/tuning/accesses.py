"""Finds which arguments a kernel reads and writes, or why it must not be run an extra time."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tritonx.analysis.calls import flow_through_calls
from tritonx.dialects import scf, tt
from tritonx.dialects.tt.types import AnyTensorDescType, PointerType
from tritonx.ir.definitions.operations import Op
from tritonx.ir.effects import READ, WRITE, effects_of, is_effect_free
from tritonx.ir.ties import tie_into
from tritonx.ir.types import element_of
from tritonx.reports.quoting import short_place, source_position
from tritonx.tuning.rehearsal import Accesses, Unfit

_FOREIGN_CODE = (tt.ElementwiseInlineAsmOp, tt.ExternElementwiseOp)


def find_accesses(ttir: ModuleOp) -> Accesses:
    """Raises `Unfit`. It takes TTIR, where every access still names its pointer or descriptor."""
    ops = list(ttir.walk())
    kernel = next(op for op in ops if isinstance(op, tt.FuncOp) and op.is_public)
    parameters: list[SSAValue] = [each for each in kernel.body.blocks[0].args if _is_address(each)]
    passed = flow_through_calls(ops).sources
    read, written, reinterpreted = set[int](), set[int](), set[int]()
    for op in ops:
        if hazard := _hazard(op):
            raise Unfit(f"it {hazard} at {short_place(source_position(op))}")
        address = next(filter(_is_address, op.operands), None)
        if address is None or op.regions or isinstance(op, tt.CallOp):
            continue
        kinds = {effect.kind for effect in effects_of(op) or ()}
        if not kinds:
            continue
        origins = set(_origins(address, passed))
        is_known = origins <= set(parameters)
        indices = {i for i, each in enumerate(parameters) if each in origins or not is_known}
        if READ in kinds:
            read |= indices
        if WRITE in kinds and not isinstance(op, tt.LoadOp):  # A volatile load claims to write.
            if not is_known:
                place = short_place(source_position(op))
                raise Unfit(f"it writes through a pointer that is not an argument, at {place}")
            written |= indices
            if isinstance(stored := element_of(address.type), PointerType):
                reinterpreted |= {i for i in indices if parameters[i].type != stored}
    return Accesses(len(parameters), read, written, reinterpreted)


def _is_address(value: SSAValue) -> bool:
    return isinstance(element_of(value.type), PointerType | AnyTensorDescType)


def _origins(address: SSAValue, passed: dict[SSAValue, list[SSAValue]]) -> Iterator[SSAValue]:
    """The values that an address is computed from, as far back as they can be followed."""
    pending, seen = [address], {address}
    while pending:
        value = pending.pop()
        if tie := tie_into(value):
            sources = [use.operation.operands[use.index] for use in tie.sources]
        elif isinstance(value.owner, Operation) and is_effect_free(value.owner):
            sources = [*filter(_is_address, value.owner.operands)]
        else:
            sources = passed.get(value, [])
        if not sources:
            yield value
        pending += (each for each in sources if each not in seen)
        seen.update(sources)


def _hazard(op: Operation) -> str | None:
    if isinstance(op, tt.PrintOp):
        return "prints"
    if isinstance(op, tt.AtomicPollOp) or (isinstance(op, scf.WhileOp) and _may_wait(op, op)):
        return "may wait on other programs or GPUs"
    if isinstance(op, _FOREIGN_CODE) and (
        not is_effect_free(op) or any(map(_is_address, op.operands))
    ):
        return "runs foreign code, whose writes cannot be found,"
    if not isinstance(op, Op | ModuleOp):
        return f"has an unknown op, {op.name},"
    return None


def _may_wait(loop: scf.WhileOp, code: Operation) -> bool:
    """Whether `code`, which `loop` runs, looks at memory that another program may change."""
    for op in code.walk():
        if isinstance(op, tt.CallOp):
            callee = op.function()
            if callee is None or callee is code or _may_wait(loop, callee):
                return True
        elif not op.regions and any(each.uses for each in op.results) and not is_effect_free(op):
            is_plain = isinstance(op, tt.LoadOp) and not op.is_volatile.value.data
            if not is_plain or not _moves_with(loop, op.operands[0]):
                return True
    return False


def _moves_with(loop: scf.WhileOp, address: SSAValue) -> bool:
    """Whether an address depends on a value that the loop, or one inside it, carries."""
    pending, seen = [address], {address}
    while pending:
        owner = pending.pop().owner
        if loop.is_ancestor(owner):
            if not isinstance(owner, Operation) or owner.regions:
                return True
            pending += (each for each in owner.operands if each not in seen)
            seen.update(owner.operands)
    return False
