"""The passes, by name. Each loads when first needed."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

__all__ = ["PASS_NAMES", "pass_class"]

_PASSES = {
    "canonicalize": "canonicalize.CanonicalizePass",
    "cse": "cse.CSEPass",
    "symbol-dce": "symbol_dce.SymbolDCEPass",
    "triton-respell": "respell.RespellPass",
    "convert-triton-to-tritongpu": "triton_to_tritongpu.ConvertTritonToTritonGPUPass",
    "tritongpu-coalesce": "coalesce.CoalescePass",
    "tritongpu-remove-layout-conversions": "layouts.RemoveLayoutConversionsPass",
    "tritonintelgpu-remove-layout-conversions": "layouts.IntelRemoveLayoutConversionsPass",
    "tritongpu-assign-layouts": "assign_layouts.AssignLayoutsPass",
    "tritongpu-canonicalize-loops": "canonicalize_loops.CanonicalizeLoopsPass",
    "llvm-forward-insertvalue": "forward_insertvalue.ForwardInsertValuePass",
    "allocate-shared-memory": "allocate_shared_memory.AllocateSharedMemoryPass",
    "tritongpu-lower-register-ops": "lowering.LowerRegisterOpsPass",
    "triton-loop-unroll": "loop_unroll.LoopUnrollPass",
    "triton-optimize": "optimize.rules.OptimizePass",
    "triton-version-scalars": "optimize.versioning.VersionScalarsPass",
    "triton-peel-masks": "optimize.peeling.PeelMasksPass",
    "triton-simplify-indices": "optimize.indices.SimplifyIndicesPass",
    "triton-widen-products": "optimize.indices.WidenProductsPass",
    "triton-sink-splats": "optimize.splats.SinkSplatsPass",
    "triton-share-exponentials": "optimize.exponentials.ShareExponentialsPass",
    "triton-batch-softmax": "optimize.softmax.BatchSoftmaxPass",
    "triton-merge-maxima": "optimize.maxima.MergeMaximaPass",
    "triton-reuse-loads": "optimize.reuse.ReuseLoadsPass",
    "triton-fuse-reductions": "optimize.reductions.FuseReductionsPass",
    "triton-unroll-loads": "optimize.loops.UnrollLoadsPass",
    "triton-pipeline-loads": "optimize.loops.PipelineLoadsPass",
    "triton-drop-eviction-hints": "optimize.evictions.DropEvictionHintsPass",
    "triton-fast-math": "optimize.fast_math.FastMathPass",
}

PASS_NAMES = tuple(_PASSES)
"""The name of each pass in `tritonx-opt` and `tritonx.run`."""

XDSL_NAMES = {name: name for name in _PASSES} | {
    name: f"triton-{name}" for name in ("canonicalize", "cse", "symbol-dce")
}
"""The name of each pass in `xdsl-opt`, which has passes of its own under some of MLIR's names."""

MLIR_NAMES = {xdsl_name: name for name, xdsl_name in XDSL_NAMES.items()}


def pass_class(name: str) -> type[ModulePass]:
    """The class of the pass with this name, in either spelling. Raises `PassError`."""
    if name not in _PASSES and name not in MLIR_NAMES:
        from tritonx.ir.errors import PassError, suggestion  # `xdsl-opt` always loads this module.

        raise PassError(f"unknown pass '{name}'{suggestion(name, PASS_NAMES)}")
    module, _, class_name = _PASSES[MLIR_NAMES.get(name, name)].rpartition(".")
    return getattr(import_module(f"{__name__}.{module}"), class_name)
