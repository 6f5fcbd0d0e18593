"""The ops of GSan, which finds races in global memory."""

from xdsl.dialects.builtin import i1, i32
from xdsl.irdl import AttrSizedOperandSegments, prop_def, result_def, traits_def

from tritonx.dialects.families import BareOp, define_ops
from tritonx.dialects.tt.attributes import MEMORY_SCOPE, MEMORY_SEMANTIC, RMW_KIND
from tritonx.dialects.tt.types import (
    ANY_DESCRIPTOR,
    INT_TENSOR,
    POINTER_LIKE,
    PointerType,
    mask_like,
    pointee_like,
)
from tritonx.dialects.ttg.types import MemDescType
from tritonx.ir.constants import TRUE
from tritonx.ir.definitions.constraints import BOOL, I32, I32_ARRAY
from tritonx.ir.definitions.operands import operand_def, opt_operand_def, var_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import DerivedType, SameType

_GSAN = "tti.experimental_gsan_"
_MASKED = DerivedType("mask", "ptr", mask_like)
_FUNCTIONAL = "operands attr-dict `:` functional-type(operands, results)"


class _ClusterBarrier(Op):
    scratch = operand_def(PointerType)
    assembly_format = "$scratch attr-dict `:` type($scratch)"


FAMILIES = define_ops(
    _GSAN,
    {
        BareOp: "init kernel_exit grid_dependency_wait",
        _ClusterBarrier: "cluster_barrier_init cluster_barrier_sync",
    },
)


class MBarrierTableInitOp(Op):
    name = f"{_GSAN}mbarrier_table_init"
    scratch = operand_def(PointerType)
    capacity = prop_def(I32)
    assembly_format = "$scratch `,` $capacity attr-dict `:` type($scratch)"


_BARRIER_TYPES = "attr-dict `:` type($scratch) `,` qualified(type($barrier))"


class MBarrierInitOp(Op):
    name = f"{_GSAN}mbarrier_init"
    scratch = operand_def(PointerType)
    barrier = operand_def(MemDescType)
    expected_count = prop_def(I32, prop_name="expectedCount")
    assembly_format = f"operands `,` $expectedCount {_BARRIER_TYPES}"


class MBarrierArriveOp(Op):
    name = f"{_GSAN}mbarrier_arrive"
    scratch = operand_def(PointerType)
    barrier = operand_def(MemDescType)
    pred = operand_def(i1)
    count = prop_def(I32)
    multicast_masks = prop_def(I32_ARRAY, prop_name="multicastMasks")
    multicast = prop_def(BOOL)
    source_broadcast_mask = prop_def(I32, prop_name="sourceBroadcastMask")
    publish_clock = prop_def(BOOL, TRUE, prop_name="publishClock")
    assembly_format = f"operands `,` $count {_BARRIER_TYPES}"


class MBarrierWaitOp(Op):
    name = f"{_GSAN}mbarrier_wait"
    scratch = operand_def(PointerType)
    barrier = operand_def(MemDescType)
    phase = operand_def(i32)
    pred = operand_def(i1)
    assembly_format = f"operands {_BARRIER_TYPES}"


class _Access(Op):
    is_store = prop_def(BOOL, prop_name="isStore")


class TensorAccessOp(_Access):
    name = f"{_GSAN}tensor_access"
    ptr = operand_def(POINTER_LIKE)
    mask = opt_operand_def()
    traits = traits_def(_MASKED)
    assembly_format = "$ptr `,` $isStore (`,` $mask^)? attr-dict `:` type($ptr)"


class TensorDescAccessOp(_Access):
    name = f"{_GSAN}tensordesc_access"
    desc = operand_def(ANY_DESCRIPTOR)
    coords = var_operand_def(i32)
    pred = opt_operand_def(i1)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = "$desc `[` $coords `]` `,` $isStore (`,` $pred^)? attr-dict `:` type($desc)"


class IndexedTensorDescAccessOp(_Access):
    name = f"{_GSAN}indexed_tensordesc_access"
    desc = operand_def(ANY_DESCRIPTOR)
    indices = operand_def(INT_TENSOR)
    offset = operand_def(i32)
    pred = opt_operand_def(i1)
    assembly_format = (
        "$desc `[` $indices `,` $offset `]` `,` $isStore (`,` $pred^)? attr-dict"
        " `:` type($desc) `,` type($indices)"
    )


class _Atomic(Op):
    sem = prop_def(MEMORY_SEMANTIC)
    scope = prop_def(MEMORY_SCOPE)


class AtomicTensorDescAccessOp(_Atomic):
    name = f"{_GSAN}atomic_tensordesc_access"
    desc = operand_def(ANY_DESCRIPTOR)
    coords = var_operand_def(i32)
    assembly_format = "$desc `[` $coords `]` `,` $sem `,` $scope attr-dict `:` type($desc)"


class AtomicLoadOp(_Atomic):
    name = f"{_GSAN}atomic_load"
    ptr = operand_def(POINTER_LIKE)
    mask = opt_operand_def()
    result = result_def()
    traits = traits_def(_MASKED, DerivedType("result", "ptr", pointee_like))
    assembly_format = f"$sem `,` $scope `,` {_FUNCTIONAL}"


class AtomicStoreOp(_Atomic):
    name = f"{_GSAN}atomic_store"
    ptr = operand_def(POINTER_LIKE)
    value = operand_def()
    mask = opt_operand_def()
    traits = traits_def(_MASKED, DerivedType("value", "ptr", pointee_like))
    assembly_format = "$sem `,` $scope `,` operands attr-dict `:` type($ptr)"


class AtomicPollOp(_Atomic):
    name = f"{_GSAN}atomic_poll"
    ptr = operand_def(POINTER_LIKE)
    matched = operand_def()
    traits = traits_def(DerivedType("matched", "ptr", mask_like))
    assembly_format = AtomicStoreOp.assembly_format


class AtomicRMWOp(_Atomic):
    name = f"{_GSAN}atomic_rmw"
    ptr = operand_def(POINTER_LIKE)
    val = operand_def()
    mask = opt_operand_def()
    result = result_def()
    atomic_rmw_op = prop_def(RMW_KIND)
    traits = traits_def(_MASKED, DerivedType("val", "ptr", pointee_like))
    assembly_format = f"$atomic_rmw_op `,` $sem `,` $scope `,` {_FUNCTIONAL}"


class AtomicCASOp(_Atomic):
    name = f"{_GSAN}atomic_cas"
    ptr = operand_def(POINTER_LIKE)
    cmp = operand_def()
    val = operand_def()
    result = result_def()
    traits = traits_def(DerivedType("val", "ptr", pointee_like), SameType("cmp", "val"))
    assembly_format = f"$sem `,` $scope `,` {_FUNCTIONAL}"
