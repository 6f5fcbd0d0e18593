"""Triton's own ops at the level of NVVM, which a later pass turns into inline PTX."""

from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Attribute
from xdsl.irdl import prop_def, result_def, traits_def
from xdsl.traits import Pure

from tritonx.dialects.context import collect_dialect
from tritonx.dialects.llvm.types import STRUCT, pointer_into, pointer_type
from tritonx.ir.definitions.constraints import I32, Keywords, Kind
from tritonx.ir.definitions.operands import operand_def, opt_operand_def
from tritonx.ir.definitions.operations import Op
from tritonx.ir.definitions.traits import SameType
from tritonx.ir.effects import Reads, Writes
from tritonx.ir.types import is_float, is_integer

_GLOBAL_MEMORY, _TENSOR_MEMORY = 1, 6
_LAYOUTS = Keywords(("row", "col"))
_ELEMENTS = Keywords(("s8", "s32", "e4m3", "e5m2", "f16", "bf16", "tf32", "f32"))
_MATRIX = Kind[Attribute](
    "registers in an !llvm.struct, or a descriptor in an i64",
    lambda found: found == i64 or STRUCT.accepts(found),
)


class WGMMAOp(Op):
    name = "nvg.wgmma"
    op_a = operand_def(_MATRIX)
    op_b = operand_def(_MATRIX)
    use_c = operand_def(i1)
    op_c = opt_operand_def(STRUCT)
    res = result_def(STRUCT)
    m = prop_def(I32)
    n = prop_def(I32)
    k = prop_def(I32)
    elt_type_a = prop_def(_ELEMENTS, prop_name="eltTypeA")
    elt_type_b = prop_def(_ELEMENTS, prop_name="eltTypeB")
    elt_type_c = prop_def(_ELEMENTS, prop_name="eltTypeC")
    layout_a = prop_def(_LAYOUTS, prop_name="layoutA")
    layout_b = prop_def(_LAYOUTS, prop_name="layoutB")
    assembly_format = "operands attr-dict `:` functional-type(operands, results)"


class WGMMAWaitGroupOp(Op):
    """Gives back its operand once the products in it are ready."""

    name = "nvg.wgmma_wait_group"
    input = operand_def(STRUCT)
    output = result_def()
    pendings = prop_def(I32)
    traits = traits_def(SameType("input", "output"))
    assembly_format = "$input attr-dict `:` type($input)"


class ClusterCTAIdOp(Op):
    name = "nvg.cluster_id"
    result = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "attr-dict"


class WarpIdOp(Op):
    """Of Triton 3.6. Not pure: its value depends on the partition that it stands in."""

    name = "nvg.warp_id"
    result = result_def(i32)
    assembly_format = "attr-dict"


class WarpGroupBarrierIdOp(Op):
    """Not pure: its value depends on the partition that it stands in."""

    name = "nvg.warp_group_barrier_id"
    result = result_def(i32)
    assembly_format = "attr-dict"


class TensorMemoryBaseOp(Op):
    name = "nvg.tensor_memory_base"
    result = result_def(pointer_type(_TENSOR_MEMORY))
    traits = traits_def(Pure())
    assembly_format = "attr-dict"


class LoadAcquireOp(Op):
    name = "nvg.ld_acquire"
    addr = operand_def(pointer_into(_GLOBAL_MEMORY))
    mask = opt_operand_def(i1)
    result = result_def(Kind("a number", lambda found: is_integer(found) or is_float(found)))
    sem = prop_def(Keywords({"relaxed": 1, "acquire": 2, "release": 3, "acq_rel": 4}))
    scope = prop_def(Keywords({"gpu": 1, "cta": 2, "sys": 3}))
    traits = traits_def(Reads(), Writes())
    assembly_format = (
        "$sem `,` $scope `,` $addr (`,` $mask^)? attr-dict `:` functional-type($addr, $result)"
    )


DIALECT = collect_dialect("nvg", globals())
