"""`nvgpu`: what Triton 3.4 and 3.5 call `nvg`, with the ops that later moved to `nvvm`."""

from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.irdl import opt_prop_def, prop_def, result_def

from tritonx.dialects import nvg
from tritonx.dialects.context import collect_dialect
from tritonx.dialects.families import define_ops
from tritonx.dialects.llvm.types import POINTER
from tritonx.dialects.tt.older_syntax import OlderOp, renamed
from tritonx.ir.definitions.constraints import BOOL, I32, Keywords
from tritonx.ir.definitions.operands import operand_def, var_operand_def

__all__ = ["DIALECT"]


class _Bare(OlderOp):
    assembly_format = "attr-dict"


class FenceAsyncSharedOp(_Bare):
    name = "nvgpu.fence_async_shared"
    cluster = prop_def(BOOL, prop_name="bCluster")


class ClusterArriveOp(_Bare):
    name = "nvgpu.cluster_arrive"
    relaxed = prop_def(BOOL)


class LoadMatrixOp(OlderOp):
    name = "nvgpu.ldmatrix"
    addr = operand_def(POINTER)
    result = result_def()
    shape = opt_prop_def(Keywords(("m8n8", "m16n16")))
    bit_width = opt_prop_def(I32)
    trans = opt_prop_def(UnitAttr)
    assembly_format = (
        "$addr (`,` $shape^ `,` $bit_width)? attr-dict `:` functional-type($addr, $result)"
    )


class StoreMatrixOp(OlderOp):
    name = "nvgpu.stmatrix"
    addr = operand_def(POINTER)
    values = var_operand_def(i32)
    trans = opt_prop_def(UnitAttr)
    assembly_format = "operands attr-dict `:` type(operands)"


DIALECT = collect_dialect(
    "nvgpu",
    globals(),
    define_ops("nvgpu.", {_Bare: "wgmma_fence wgmma_commit_group cluster_wait"}),
    renamed(nvg.DIALECT.operations, "nvgpu"),
)
