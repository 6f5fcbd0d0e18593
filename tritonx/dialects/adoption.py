"""Lets code that is written for our op classes work on xDSL's own `arith`, `scf`, `llvm` and so on.

    with adopted(module):
        ...  # Here an `xdsl.dialects.arith.AddiOp` is a `tritonx.dialects.arith.AddIOp`.

Afterwards each op has its old class again, and a new op among xDSL's ops is one of xDSL's too.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tritonx.dialects.context import new_context
from tritonx.ir.bridge.twins import SHARED_DIALECTS, Twins, refusal_of, undo, values_of
from tritonx.ir.errors import PassError, VerifyError
from tritonx.ir.internals import ops_under, retype
from tritonx.ir.interning import is_ours
from tritonx.ir.locations import position_of
from tritonx.ir.types import encoding_of
from tritonx.ir.verifier import verify_module

_REWRITTEN = ("scf.", "llvm.insertvalue", "llvm.extractvalue")
"""A pass that could not see these ops would seem to have found nothing to do."""


@contextmanager
def adopted(root: Operation, *, strict: bool = True) -> Iterator[None]:
    """With `strict`, raises `PassError` if our class cannot stand for an op that matters."""
    classes = {*map(type, ops_under(root))} - {ModuleOp}
    if all(is_ours(each) or each.name.startswith("builtin.") for each in classes):
        yield
        return
    adoptions = [_Adoption(scope) for scope in _scopes(root)]
    try:
        for adoption in adoptions if strict else ():
            adoption.require_complete()
        yield
    finally:
        refusals = [refusal for adoption in adoptions if (refusal := adoption.hand_back())]
    if refusals:
        raise refusals[0]


def verify_adopted(module: Operation) -> None:
    """`verify_module`, but by our rules where xDSL's class refuses a tensor with a layout."""
    try:
        verify_module(module)
    except VerifyError:
        with adopted(module, strict=False):
            verify_module(module)


def _scopes(op: Operation) -> list[Operation]:
    """Each function, and each module for the sake of the ops that stand loose in it."""
    if not isinstance(op, ModuleOp):
        return [op]
    inner = [scope for each in op.ops if _is_closed(each) for scope in _scopes(each)]
    return [*inner, op]


def _is_closed(op: Operation) -> bool:
    return bool(op.regions) and not op.operands and not op.results


def _ops_of(holder: Operation) -> list[Operation]:
    """Inner ops first."""
    loose = (
        [op for op in holder.ops if not _is_closed(op)]
        if isinstance(holder, ModuleOp)
        else [holder]
    )
    return [op for top in loose for op in (*ops_under(top, post_order=True), top)]


@cache
def _own_context() -> Context:
    return new_context()


@cache
def _stock_context() -> Context:
    context = Context()
    for name, factory in get_all_dialects().items():
        context.register_dialect(name, factory)
    return new_context(context)


class _Adoption:
    def __init__(self, holder: Operation) -> None:
        self._holder = holder
        ops = _ops_of(holder)
        self._old_ops = set(ops)
        shared = [op for op in ops if op.name.startswith(SHARED_DIALECTS)]
        self._guests = [op for op in shared if not is_ours(type(op))]
        is_foreign = not is_ours(type(holder)) and not isinstance(holder, ModuleOp)
        has_own = len(self._guests) < len(shared)
        # A host's function may hold a few ops of ours, which the host lacks or refuses.
        self._is_hosts = (is_foreign or not has_own) if self._guests else is_foreign and not has_own
        twins = Twins.ours(_own_context())
        values = [*values_of(ops)] if self._guests or self._is_hosts else []
        self._types = twins.retype(values)
        self._new_types = {value: value.type for value in values}
        self._forms = twins.convert(self._guests)
        self._new_properties = {op: op.properties.copy() for op in self._forms}

    def require_complete(self) -> None:
        for op in self._guests:
            has_layout = any(encoding_of(value.type) for value in (*op.operands, *op.results))
            matters = has_layout or op.name.startswith(_REWRITTEN)
            if matters and op not in self._forms and _own_context().get_optional_op(op.name):
                raise _refusal(op, "tritonx's passes cannot work on this form of xDSL's op")

    def hand_back(self) -> PassError | None:
        changed: list[Operation] = []
        for op, form in self._forms.items():
            if op.properties == self._new_properties[op]:
                form.apply_to(op)
            else:
                changed.append(op)
        untouched = {value for value, type in self._new_types.items() if value.type is type}
        for value, old in self._types.items():
            if value in untouched:
                retype(value, old)
        if not (self._forms or self._is_hosts):
            return None
        ops, twins = _ops_of(self._holder), Twins.of_host(_stock_context())
        names = {op.name for op in self._forms}
        new = [op for op in ops if op not in self._old_ops and op.name.startswith(SHARED_DIALECTS)]
        wanted = {*changed, *(op for op in new if self._is_hosts or op.name in names)}
        values = values_of(ops) if self._is_hosts or self._types else ()
        retyped = twins.retype(value for value in values if value not in untouched)
        converted = twins.convert(op for op in ops if op in wanted)
        for op in ops:
            if is_ours(type(op)) and (retyped or self._types) and refusal_of(op):
                if self._types:
                    return _refusal(op, "a pass made this op, which xDSL's dialect cannot hold")
                undo(retyped, converted)  # The op needs our types, and none of xDSL's were here.
                break
        return None


def _refusal(op: Operation, reason: str) -> PassError:
    return PassError(f"{op.name}: {reason}", position_of(op.location))
