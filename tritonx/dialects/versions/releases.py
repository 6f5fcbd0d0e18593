"""Which of the releases 3.6 to 3.9 have which ops, attributes and properties.

The tables come from offering each name to each release's parser.
"""

from importlib import import_module

from tritonx.ir.errors import PassError

Version = tuple[int, ...]
"""The major and the minor version."""

RELEASES: tuple[Version, ...] = ((3, 6), (3, 7), (3, 8), (3, 9))

_ADDED = {
    (3, 7): """
        amdg.async_copy_local_to_global amdg.async_tdm_gather amdg.async_tdm_intrinsic_wait
        amdg.async_tdm_scatter amdg.cluster_barrier_arrive amdg.cluster_barrier_wait
        amdg.tdm_prefetch math.sincos ttg.barrier ttg.local_gather ttg.local_scatter ttg.warp_id
        ttng.async_tma_copy_global_to_local:multicast ttng.fence_mbarrier_init_release_cluster
        ttng.tc_gen5_mma:multicast ttng.tensordesc_im2col ttng.tmem_load:redOp ub.unreachable""",
    (3, 8): """
        amdg.update_tensor_descriptor arith.addf:roundingmode arith.convertf
        arith.divf:roundingmode arith.flush_denormals arith.mulf:roundingmode
        arith.subf:roundingmode arith.subui_extended math.fma:roundingmode tt.store:ignore_cta
        ttg.generic_linear ttg.global_scratch_alloc:shared_cluster_state
        ttg.global_scratch_alloc:third_party_allocation ttg.local_atomic_scatter_rmw
        ttg.partitioned_shared ttng.async_shared_store ttng.clc_get_program_id
        ttng.clc_is_canceled ttng.clc_load_result ttng.clc_try_cancel ttng.cluster_barrier
        ttng.packed_arith ttng.tc_gen5_mma:is_unsigned ttng.tc_gen5_mma_scaled:multicast
        ttng.tc_gen5_mma_scaled:two_ctas""",
    (3, 9): """
        amdg.async_tdm_fused_copy_global_to_local amdg.local_load_packed_transposed
        amdg.masked_load:isVolatile amdg.scaled_downcast_fp4 amdg.scaled_downcast_fp8
        nvws.aref.phi nvws.clc_try_cancel tt.approx_divf tt.atomic_load tt.atomic_poll
        tt.atomic_store tt.cache_policy tt.grid_dependency_launch_dependents
        tt.grid_dependency_wait ttg.inline_asm ttng.arrive_barrier:fromCTA
        ttng.arrive_barrier:multicastCTA ttng.barrier_expect:fromCTA ttng.cache_policy
        ttng.clc_try_cancel_sync ttng.tmem_subslice:dim ttng.tmem_wait""",
}
"""`op:property` is a property, which an earlier release would take for an attribute and ignore."""

_DROPPED = {
    (3, 5): "ttg.memdesc_subview",
    (3, 7): "ttg.local_barrier",
    (3, 8): """
        amdg.instruction_sched_hint amdg.upcast_mxfp tt.advance tt.load:boundaryCheck
        tt.load:padding tt.make_tensor_ptr tt.store:boundaryCheck""",
    (3, 9): "amdg.memory_counter_wait ttng.cluster_arrive ttng.cluster_wait",
}


def missing_from(version: Version) -> set[str]:
    """The names that tritonx knows and this release does not."""
    lists = [names for release, names in _ADDED.items() if release > version]
    lists += [names for release, names in _DROPPED.items() if release <= version]
    return set(" ".join(lists).split())


def triton_version() -> Version:
    """Of the installed Triton. Raises `PassError` if it is missing or too old."""
    try:
        found = import_module("triton").__version__
    except ImportError as error:
        raise PassError(f"this needs the `triton` package, version 3.6 or newer: {error}") from None
    version = tuple(int(part) for part in found.split(".")[:2])
    if version < RELEASES[0]:
        raise PassError(f"this needs Triton 3.6 or newer, not {found}")
    return version
