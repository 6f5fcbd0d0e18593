"""Loads, stores and atomics through pointers."""

from typing import ClassVar

from xdsl.dialects.builtin import UnitAttr, i64
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import AttrSizedOperandSegments, opt_prop_def, prop_def, result_def, traits_def
from xdsl.traits import EffectInstance, MemoryEffect

from tritonx.dialects.layout_rules import AccessLayout, SameLayout
from tritonx.dialects.tt.attributes import (
    LOAD_POLICY,
    MEMORY_SCOPE,
    MEMORY_SEMANTIC,
    RMW_KIND,
    STORE_POLICY,
    CachePolicyAttr,
)
from tritonx.dialects.tt.base import TritonOp
from tritonx.dialects.tt.cache_hints import ATTRIBUTES, HINTS, BlockPointerAccessOp
from tritonx.dialects.tt.traits import SameEncoding, SameShape
from tritonx.dialects.tt.types import (
    INT_LIKE,
    POINTER_LIKE,
    SCALAR_OR_TENSOR,
    mask_like,
    pointee_like,
    pointer_like,
)
from tritonx.ir.constants import FALSE, bool_attr
from tritonx.ir.definitions.constraints import BOOL, require
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.traits import DerivedType
from tritonx.ir.effects import ANYWHERE, GLOBAL_MEMORY, READ, WRITE, Effects, Reads, Writes
from tritonx.ir.types import bit_width, bool_like

_PLAIN_LOAD = frozenset((EffectInstance(READ, None, GLOBAL_MEMORY),))
_VOLATILE_LOAD = _PLAIN_LOAD | {EffectInstance(WRITE, None, ANYWHERE)}
_READS_AND_WRITES = (Reads(GLOBAL_MEMORY), Writes(GLOBAL_MEMORY))


class _LoadEffects(MemoryEffect):
    """A volatile load counts as a write too, so that it is neither merged nor dropped."""

    @classmethod
    def get_effects(cls, op: Operation) -> Effects:
        volatile = op.properties.get("isVolatile", FALSE)
        return _PLAIN_LOAD if volatile is FALSE or volatile == FALSE else _VOLATILE_LOAD


class LoadOp(BlockPointerAccessOp):
    name = "tt.load"
    ptr = operand_def(POINTER_LIKE)
    mask = opt_operand_def()
    other = opt_operand_def()
    result = result_def(SCALAR_OR_TENSOR)
    cache_policy = opt_prop_def(LOAD_POLICY, prop_name="cachePolicy")
    is_volatile = prop_def(BOOL, FALSE, prop_name="isVolatile")
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(
        DerivedType("result", "ptr", pointee_like),
        DerivedType("mask", "ptr", mask_like),
        DerivedType("other", "ptr", pointee_like),
        _LoadEffects(),
        AccessLayout(),
    )
    assembly_format = f"$ptr (`,` $mask^)? (`,` $other^)? {HINTS} {ATTRIBUTES} `:` type($ptr)"

    def __init__(
        self,
        ptr: SSAValue,
        mask: SSAValue | None = None,
        other: SSAValue | None = None,
        *,
        cache_policy: CachePolicyAttr | None = None,
        is_volatile: bool = False,
    ) -> None:
        volatile = bool_attr(is_volatile)
        self.assemble(
            ptr=ptr, mask=mask, other=other, cache_policy=cache_policy, is_volatile=volatile
        )

    def verify_(self) -> None:
        require(self.other is None or self.mask is not None, "a mask along with 'other'")


class StoreOp(BlockPointerAccessOp):
    name = "tt.store"
    ptr = operand_def(POINTER_LIKE)
    value = operand_def(SCALAR_OR_TENSOR)
    mask = opt_operand_def()
    cache_policy = opt_prop_def(STORE_POLICY, prop_name="cachePolicy")
    ignore_cta = opt_prop_def(UnitAttr)
    traits = traits_def(
        DerivedType("value", "ptr", pointee_like),
        DerivedType("mask", "ptr", mask_like),
        Writes(GLOBAL_MEMORY),
        AccessLayout(),
    )
    assembly_format = f"$ptr `,` $value (`,` $mask^)? {HINTS} {ATTRIBUTES} `:` type($ptr)"

    def __init__(
        self,
        ptr: SSAValue,
        value: SSAValue,
        mask: SSAValue | None = None,
        *,
        cache_policy: CachePolicyAttr | None = None,
    ) -> None:
        self.assemble(ptr=ptr, value=value, mask=mask, cache_policy=cache_policy)


class _AtomicOp(TritonOp):
    SEMANTICS: ClassVar[tuple[str, ...]] = ("relaxed", "acquire", "release", "acq_rel")

    sem = prop_def(MEMORY_SEMANTIC)
    scope = prop_def(MEMORY_SCOPE)

    def verify_(self) -> None:
        allowed = self.SEMANTICS
        require(MEMORY_SEMANTIC.word(self.sem) in allowed, f"{' or '.join(allowed)} semantics")


class _OrderedAccessOp(_AtomicOp):
    def verify_(self) -> None:
        super().verify_()
        require(bit_width(pointee_like(self.operands[0].type)) >= 8, "elements of 8 bits or more")


class AtomicLoadOp(_OrderedAccessOp):
    SEMANTICS: ClassVar[tuple[str, ...]] = ("relaxed", "acquire")

    name = "tt.atomic_load"
    ptr = operand_def(POINTER_LIKE)
    mask = opt_operand_def()
    result = result_def(SCALAR_OR_TENSOR)
    traits = traits_def(
        DerivedType("result", "ptr", pointee_like),
        DerivedType("mask", "ptr", mask_like),
        *_READS_AND_WRITES,
        AccessLayout(),
    )
    assembly_format = (
        "$sem `,` $scope `,` $ptr (`,` $mask^)? attr-dict `:` functional-type(operands, $result)"
    )


class AtomicStoreOp(_OrderedAccessOp):
    SEMANTICS: ClassVar[tuple[str, ...]] = ("relaxed", "release")

    name = "tt.atomic_store"
    ptr = operand_def(POINTER_LIKE)
    value = operand_def(SCALAR_OR_TENSOR)
    mask = opt_operand_def()
    traits = traits_def(
        DerivedType("value", "ptr", pointee_like),
        DerivedType("mask", "ptr", mask_like),
        Writes(GLOBAL_MEMORY),
        AccessLayout(),
    )
    assembly_format = "$sem `,` $scope `,` $ptr `,` $value (`,` $mask^)? attr-dict `:` type($ptr)"


class AtomicPollOp(_AtomicOp):
    SEMANTICS: ClassVar[tuple[str, ...]] = ("relaxed", "acquire")

    name = "tt.atomic_poll"
    ptr = operand_def(POINTER_LIKE)
    expected = operand_def(INT_LIKE)
    timeout = opt_operand_def(i64)
    result = result_def()
    traits = traits_def(
        DerivedType("ptr", "expected", pointer_like),
        DerivedType("result", "expected", bool_like),
        *_READS_AND_WRITES,
        SameLayout(),
    )
    assembly_format = (
        "$sem `,` $scope `,` $ptr `,` $expected (`timeout` $timeout^)? attr-dict"
        " `:` type($ptr) `,` type($expected) `->` type($result)"
    )

    def verify_(self) -> None:
        super().verify_()
        require(bit_width(self.expected.type) >= 16, "integers of 16, 32 or 64 bits")


class AtomicRMWOp(_AtomicOp):
    name = "tt.atomic_rmw"
    ptr = operand_def(POINTER_LIKE)
    val = operand_def(SCALAR_OR_TENSOR)
    mask = opt_operand_def()
    result = result_def(SCALAR_OR_TENSOR)
    atomic_rmw_op = prop_def(RMW_KIND)
    traits = traits_def(
        DerivedType("ptr", "val", pointer_like),
        DerivedType("mask", "val", bool_like),
        SameShape(),
        SameEncoding(),
        *_READS_AND_WRITES,
        SameLayout(),
    )
    assembly_format = (
        "$atomic_rmw_op `,` $sem `,` $scope `,` $ptr `,` $val (`,` $mask^)? attr-dict"
        " `:` functional-type(operands, $result)"
    )

    def __init__(
        self,
        kind: str,
        ptr: SSAValue,
        val: SSAValue,
        mask: SSAValue | None = None,
        *,
        sem: str = "acq_rel",
        scope: str = "gpu",
    ) -> None:
        order = {"sem": MEMORY_SEMANTIC[sem], "scope": MEMORY_SCOPE[scope]}
        self.assemble(
            atomic_rmw_op=RMW_KIND[kind], ptr=ptr, val=val, mask=mask, result=val.type, **order
        )


class AtomicCASOp(_AtomicOp):
    name = "tt.atomic_cas"
    ptr = operand_def(POINTER_LIKE)
    cmp = operand_def(SCALAR_OR_TENSOR)
    val = operand_def(SCALAR_OR_TENSOR)
    result = result_def(SCALAR_OR_TENSOR)
    traits = traits_def(
        DerivedType("ptr", "cmp", pointer_like),
        DerivedType("ptr", "val", pointer_like),
        SameShape(),
        SameEncoding(),
        *_READS_AND_WRITES,
        SameLayout(),
    )
    assembly_format = (
        "$sem `,` $scope `,` $ptr `,` $cmp `,` $val attr-dict"
        " `:` functional-type(operands, $result)"
    )

    def __init__(
        self,
        ptr: SSAValue,
        cmp: SSAValue,
        val: SSAValue,
        *,
        sem: str = "acq_rel",
        scope: str = "gpu",
    ) -> None:
        order = {"sem": MEMORY_SEMANTIC[sem], "scope": MEMORY_SCOPE[scope]}
        self.assemble(ptr=ptr, cmp=cmp, val=val, result=val.type, **order)


class GridDependencyWaitOp(TritonOp):
    name = "tt.grid_dependency_wait"
    traits = traits_def(*_READS_AND_WRITES)
    assembly_format = "attr-dict"


class GridDependencyLaunchDependentsOp(TritonOp):
    name = "tt.grid_dependency_launch_dependents"
    traits = traits_def(Writes(GLOBAL_MEMORY))
    assembly_format = "attr-dict"
